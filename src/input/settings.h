/* Where and with what the work runs. None of it changes a sample. */
#pragma once

#include "device/device.h"

enum tx_device_choice { TX_DEVICE_AUTO, TX_DEVICE_CPU, TX_DEVICE_GPU };

enum { TX_MAX_THREADS = 1024 };

enum { TX_ANY_GPU = -1 };

struct tx_settings {
    enum tx_device_choice device;
    int gpu; /* for TX_DEVICE_GPU */
    enum tx_binding binding;
    int threads;
    size_t memory;
    const char *temp; /* NULL for beside the output */
};

/* The memory that each of `count` files may use while as many as possible run at once. */
static inline size_t tx_memory_share(const struct tx_settings *settings, size_t count)
{
    return settings->memory / TX_CLAMP(count, 1, (size_t)settings->threads);
}
