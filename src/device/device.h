/* A device runs stages. One thread at a time uses it, so nothing here takes a lock. */
#pragma once

#include "codec/chunk.h"
#include "program/program.h"

/* How a GPU holds the texture of a window. */
enum tx_binding { TX_BIND_ARRAY, TX_BIND_PITCH, TX_BIND_LINEAR };
enum { TX_BINDING_COUNT = TX_BIND_LINEAR + 1 };

/* Readings of tex2D<float> on a whole image, with the hardware's own addressing. */
struct tx_probe {
    const struct tx_image *image;
    const uint8_t *samples; /* packed rows */
    bool linear, normalized;
    enum tx_address address[2];
    const double *border; /* for each channel, in stored units */
    int count;
    const float *points; /* x and y of each */
    float *readings;     /* the channels of each */
};

struct tx_device {
    char name[96];    /* "cpu (avx2)", "gpu:0 (NVIDIA H100)" */
    char texture[96]; /* the last texture that samples were read through, if any */
    bool is_gpu;
    enum tx_binding binding;

    size_t tile_size;    /* the bytes that one run of a stage had best touch */
    int64_t launch_cost; /* of one more run, in texels of window */
    int row_alignment;   /* of windows, in bytes */
    int max_window[2];   /* in samples across and rows down */

    /* Memory for the window of pass `slot`, kept until the next call for that slot. The host
     * fills slot 0; the device itself fills the others. */
    bool (*reserve)(struct tx_device *device, int slot, size_t size, uint8_t **data,
                    struct tx_error *err);

    /* Runs a pass. Only `input`, `rect`, `dst` and `pitch` of the task are the device's yet.
     * `fresh` is false if the window is as it was in the slot's last run. */
    bool (*run)(struct tx_device *device, int slot, const struct tx_pass *pass,
                struct tx_task *task, bool fresh, struct tx_error *err);

    /* Memory for a result, and its way to the host. NULL if runs write to host memory. */
    bool (*reserve_result)(struct tx_device *device, size_t size, uint8_t **data,
                           struct tx_error *err);
    bool (*download)(struct tx_device *device, uint8_t *dst, size_t size, struct tx_error *err);

    /* tx_copy_rows within a GPU's memory, in order with its runs. */
    bool (*copy)(struct tx_device *device, uint8_t *dst, size_t dst_pitch, const uint8_t *src,
                 size_t src_pitch, size_t row_size, int rows, struct tx_error *err);

    /* tx_deflate_chunk on each `chunk_rows` of the result, so that only compressed bytes come back.
     * May be NULL. */
    bool (*deflate)(struct tx_device *device, const struct tx_coding *coding, size_t row_size,
                    int rows, int chunk_rows, struct tx_chunk *const *chunks, struct tx_error *err);
    bool (*check_deflate)(struct tx_device *device, struct tx_error *err);

    bool (*probe)(struct tx_device *device, const struct tx_probe *probe, struct tx_error *err);
    void (*close)(struct tx_device *device);
};
