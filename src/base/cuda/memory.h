/* Checked CUDA calls, and memory that only grows. */
#pragma once

#include "base/error.h"

#include <cuda_runtime_api.h>
#include <stdint.h>

/* Whether a call succeeded. `doing` completes "the GPU failed ...". */
bool tx_cuda_ok(cudaError_t result, const char *doing, struct tx_error *err);

/* Starts zeroed, but for `pinned`. */
struct tx_cuda_buffer {
    uint8_t *data;
    size_t capacity;
    bool pinned;     /* on the host, where the GPU can use it too */
    bool registered; /* pinned where it lay, rather than allocated by CUDA */

    /* Freeing waits for every kernel on the GPU, so small memory that was outgrown stays. */
    struct tx_cuda_buffer *outgrown;
};

/* For a buffer that holds nothing. */
bool tx_cuda_allocate(struct tx_cuda_buffer *buffer, size_t size, struct tx_error *err);

/* Growing may wait for `stream`, whose work may still use the old memory. */
bool tx_cuda_reserve(struct tx_cuda_buffer *buffer, size_t size, cudaStream_t stream,
                     struct tx_error *err);
void tx_cuda_free(struct tx_cuda_buffer *buffer);
