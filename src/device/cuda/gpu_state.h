/* What one device keeps on a GPU. Its transfers overlap with the work of the others. */
#pragma once

#include "codec/cuda/coder.h"
#include "device/cuda/launch.h"
#include "device/cuda/texture.h"
#include "device/gpu.h"

struct tx_gpu_slot {
    struct tx_cuda_buffer window, tables, map;
    uint64_t tables_of; /* the id of the pass */
    struct tx_texture texture;
    struct tx_window bound; /* the texture, as kernels see it */
};

struct tx_gpu {
    struct tx_device device;
    int index;
    int max_texture[2];
    cudaStream_t stream;  /* the card's; other devices may share it */
    cudaEvent_t uploaded; /* slot 0's pinned window may be filled again */
    struct tx_gpu_slot slots[TX_MAX_PASSES];
    struct tx_cuda_buffer scratch, result, staging;
    struct tx_texture filtering;
    struct tx_gpu_coder *coder;
};

bool tx_gpu_open(int index, const struct tx_gpu_facts *facts, enum tx_binding binding,
                 cudaStream_t stream, struct tx_device **device, struct tx_error *err);

/* Puts the window of a task into its slot's texture. */
bool tx_gpu_bind(struct tx_gpu *gpu, int slot, const struct tx_task *task, struct tx_error *err);

/* The two uses of the texture unit's own filter. */
bool tx_gpu_filter(struct tx_gpu *gpu, const struct tx_task *task, struct tx_error *err);
bool tx_gpu_probe(struct tx_device *device, const struct tx_probe *probe, struct tx_error *err);
