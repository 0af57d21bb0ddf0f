#include "base/cuda/memory.h"

#include "base/buffer.h"
#include "kernels/target.h"

#include <stdlib.h>

enum { PAGE = 4 << 10, HUGE_PAGE = 2 << 20, LARGEST_KEPT = 16 << 20 };

bool tx_cuda_ok(cudaError_t result, const char *doing, struct tx_error *err)
{
    if (result == cudaSuccess)
        return true;
    cudaGetLastError(); /* or the thread's next launch would report it again */
    return tx_fail(err, "the GPU failed %s: %s", doing, cudaGetErrorString(result));
}

static bool can_register(void)
{
    int index, same_pointer = 0;
    return cudaGetDevice(&index) == cudaSuccess &&
           cudaDeviceGetAttribute(&same_pointer, cudaDevAttrCanUseHostPointerForRegisteredMem,
                                  index) == cudaSuccess &&
           same_pointer;
}

/* Pinning huge pages that have been touched is over ten times as quick as cudaMallocHost. */
static bool register_pages(struct tx_cuda_buffer *buffer, size_t size, struct tx_error *err)
{
    struct tx_buffer pages = {};
    size = (size_t)tx_round_up((int64_t)size, HUGE_PAGE);
    if (!tx_buffer_reserve(&pages, size, err))
        return false;
    for (size_t i = 0; i < size; i += PAGE)
        pages.data[i] = 0;
    buffer->registered = tx_cuda_ok(cudaHostRegister(pages.data, size, cudaHostRegisterMapped),
                                    "to allocate memory", err);
    if (buffer->registered)
        buffer->data = pages.data;
    else
        tx_buffer_free(&pages);
    return buffer->registered;
}

bool tx_cuda_allocate(struct tx_cuda_buffer *buffer, size_t size, struct tx_error *err)
{
    buffer->capacity = size;
    buffer->registered = false;
    size += TX_BUFFER_SLACK;
    if (buffer->pinned && size > HUGE_PAGE / 4 && can_register())
        return register_pages(buffer, size, err);
    void *data;
    if (!tx_cuda_ok(buffer->pinned ? cudaMallocHost(&data, size) : cudaMalloc(&data, size),
                    "to allocate memory", err))
        return false;
    buffer->data = data;
    return true;
}

bool tx_cuda_reserve(struct tx_cuda_buffer *buffer, size_t size, cudaStream_t stream,
                     struct tx_error *err)
{
    if (buffer->data && size <= buffer->capacity)
        return true;
    size += size / 4; /* allocating stalls every worker, so it should be rare */
    struct tx_cuda_buffer *kept =
        buffer->data && buffer->capacity <= LARGEST_KEPT ? malloc(sizeof *kept) : NULL;
    if (kept) {
        *kept = *buffer;
        *buffer = (struct tx_cuda_buffer){.pinned = kept->pinned, .outgrown = kept};
        size = TX_MAX(size, 2 * kept->capacity);
    } else if (buffer->data) {
        if (!tx_cuda_ok(cudaStreamSynchronize(stream), "in a kernel", err))
            return false;
        tx_cuda_free(buffer);
    }
    return tx_cuda_allocate(buffer, size, err);
}

/* Releasing can only repeat an error that an earlier call has reported. */
void tx_cuda_free(struct tx_cuda_buffer *buffer)
{
    if (buffer->registered) {
        (void)cudaHostUnregister(buffer->data);
        free(buffer->data);
    } else if (buffer->data) {
        (void)(buffer->pinned ? cudaFreeHost(buffer->data) : cudaFree(buffer->data));
    }
    if (buffer->outgrown)
        tx_cuda_free(buffer->outgrown);
    free(buffer->outgrown);
    *buffer = (struct tx_cuda_buffer){.pinned = buffer->pinned};
}
