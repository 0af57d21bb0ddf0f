#include "base/cuda/memory.h"

#include "base/buffer.h"

bool tx_cuda_ok(cudaError_t result, const char *doing, struct tx_error *err)
{
    if (result == cudaSuccess)
        return true;
    cudaGetLastError(); /* or the thread's next launch would report it again */
    return tx_fail(err, "the GPU failed %s: %s", doing, cudaGetErrorString(result));
}

bool tx_cuda_reserve(struct tx_cuda_buffer *buffer, size_t size, cudaStream_t stream,
                     struct tx_error *err)
{
    if (buffer->data && size <= buffer->capacity)
        return true;
    if (!tx_cuda_ok(cudaStreamSynchronize(stream), "in a kernel", err))
        return false;
    tx_cuda_free(buffer);
    size += size / 4; /* allocating stalls every worker, so it should be rare */
    void *data;
    if (!tx_cuda_ok(buffer->pinned ? cudaMallocHost(&data, size + TX_BUFFER_SLACK)
                                   : cudaMalloc(&data, size + TX_BUFFER_SLACK),
                    "to allocate memory", err))
        return false;
    buffer->data = data;
    buffer->capacity = size;
    return true;
}

/* Releasing can only repeat an error that an earlier call has reported. */
void tx_cuda_free(struct tx_cuda_buffer *buffer)
{
    if (buffer->data)
        (void)(buffer->pinned ? cudaFreeHost(buffer->data) : cudaFree(buffer->data));
    *buffer = (struct tx_cuda_buffer){.pinned = buffer->pinned};
}
