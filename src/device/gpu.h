/* The CUDA device. In a build without CUDA every call fails and says so. */
#pragma once

#include "device/device.h"

struct tx_gpu_facts {
    char name[64];
    int major, minor; /* compute capability */
    size_t memory;
    int max_texture[2], max_pitched[2];
};

/* The CUDA runtime that is built in, as 1000 major + 10 minor; 0 if there is none. */
int tx_gpu_runtime_version(void);

/* About what starting and stopping CUDA costs a run, and so what a GPU must be able to save. */
double tx_gpu_start_seconds(void);

/* Starts the driver, which takes much of a second. Without a GPU it fails, and says why. */
bool tx_gpu_count(int *count, struct tx_error *err);
bool tx_gpu_describe(int index, struct tx_gpu_facts *facts, struct tx_error *err);

/* The device belongs to the calling thread. */
bool tx_gpu_open(int index, enum tx_binding binding, struct tx_device **device,
                 struct tx_error *err);
