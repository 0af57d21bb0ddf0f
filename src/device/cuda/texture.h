/* Texture objects with their storage, recycled from window to window. */
#pragma once

#include "base/cuda/memory.h"
#include "device/device.h"

struct tx_texture_form {
    enum tx_binding binding;
    struct cudaChannelFormatDesc format;
    struct cudaTextureDesc sampling;
    int width, height; /* in elements */
    bool gather;       /* an array from which one fetch can take 2x2 elements */
    bool exact;        /* the hardware will address at its edges, so it may not be larger */
};

/* Starts zeroed. */
struct tx_texture {
    struct tx_texture_form form;
    cudaTextureObject_t object;
    cudaArray_t array;
    void *memory;
    size_t pitch;
    struct tx_texture *earlier; /* kept for windows of another form, as freeing stalls the GPU */
};

/* `count` components of `size` bytes. */
struct cudaChannelFormatDesc tx_element_format(int size, int count,
                                               enum cudaChannelFormatKind kind);
size_t tx_element_size(struct cudaChannelFormatDesc format);

/* Queues a copy of `rows`, from the host or the GPU, into a texture of at least this form. */
bool tx_texture_fill(struct tx_texture *texture, const struct tx_texture_form *form,
                     const uint8_t *rows, size_t pitch, cudaStream_t stream, struct tx_error *err);
void tx_texture_free(struct tx_texture *texture);
