/* Where and with what the work runs. None of it changes a sample. */
#pragma once

#include "device/device.h"

enum tx_device_choice { TX_DEVICE_AUTO, TX_DEVICE_CPU, TX_DEVICE_GPU };

enum { TX_MAX_THREADS = 1024 };

struct tx_settings {
    enum tx_device_choice device;
    int gpu; /* for TX_DEVICE_GPU */
    enum tx_binding binding;
    int threads;
    size_t memory;
    const char *temp; /* NULL for beside the output */
};
