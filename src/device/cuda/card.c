/* Finding GPUs, and what all threads share of one. */
#include "codec/cuda/decode.h"
#include "device/cuda/gpu_state.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* Streams beyond CUDA_DEVICE_MAX_CONNECTIONS share a connection, where the short kernels of devices
 * would wait behind the decoder's long ones. */
enum { DEVICE_STREAMS = 4 };

struct allocation {
    struct tx_cuda_buffer buffer;
    struct allocation *next;
};

struct cuda_card {
    struct tx_card card;
    int index;
    struct tx_gpu_facts facts;
    cudaStream_t streams[DEVICE_STREAMS + TX_DECODER_LANES];
    atomic_uint devices;
    struct allocation *allocations;
};

int tx_gpu_runtime_version(void)
{
    return CUDART_VERSION;
}

/* About 0.3 s that the run grows by, and what the CPU gets through while CUDA starts. */
struct tx_gpu_costs tx_gpu_costs(void)
{
    return (struct tx_gpu_costs){.start_seconds = 0.55, .least_page = 256 << 10};
}

bool tx_gpu_count(int *count, struct tx_error *err)
{
    cudaError_t result = cudaGetDeviceCount(count);
    if (result == cudaSuccess)
        return true;
    *count = 0;
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return tx_fail(err, "CUDA finds no NVIDIA driver");
    return tx_fail(err, "%s", cudaGetErrorString(result));
}

bool tx_gpu_describe(int index, struct tx_gpu_facts *facts, struct tx_error *err)
{
    struct cudaDeviceProp properties;
    if (!tx_cuda_ok(cudaGetDeviceProperties(&properties, index), "to describe itself", err))
        return false;
    *facts = (struct tx_gpu_facts){
        .major = properties.major, .minor = properties.minor, .memory = properties.totalGlobalMem};
    snprintf(facts->name, sizeof facts->name, "%.63s", properties.name);
    memcpy(facts->max_texture, properties.maxTexture2D, sizeof facts->max_texture);
    memcpy(facts->max_pitched, properties.maxTexture2DLinear, sizeof facts->max_pitched);
    return true;
}

static bool enter(const struct cuda_card *self, struct tx_error *err)
{
    return tx_cuda_ok(cudaSetDevice(self->index), "to start", err);
}

static bool open_device(struct tx_card *card, enum tx_binding binding, struct tx_device **device,
                        struct tx_error *err)
{
    struct cuda_card *self = (struct cuda_card *)card;
    cudaStream_t stream = self->streams[TX_DECODER_LANES + self->devices++ % DEVICE_STREAMS];
    return tx_gpu_open(self->index, &self->facts, binding, stream, device, err);
}

static bool allocate(struct tx_card *card, bool on_host, size_t size, uint8_t **data,
                     struct tx_error *err)
{
    struct cuda_card *self = (struct cuda_card *)card;
    struct allocation *allocation = malloc(sizeof *allocation);
    if (!allocation)
        return tx_fail_memory(err);
    *allocation = (struct allocation){{.pinned = on_host}, self->allocations};
    self->allocations = allocation;
    bool allocated = enter(self, err) && tx_cuda_allocate(&allocation->buffer, size, err);
    *data = allocation->buffer.data;
    return allocated;
}

static bool decode(struct tx_card *card, int lane, const struct tx_decoding *const *pages,
                   int count, struct tx_error *err)
{
    struct cuda_card *self = (struct cuda_card *)card;
    return enter(self, err) && tx_cuda_ok(tx_prepare_decoder(), "to start a kernel", err) &&
           tx_cuda_ok(tx_launch_decoder(pages, count, self->streams[lane]), "to start a kernel",
                      err);
}

static bool poll(struct tx_card *card, int lane, bool *idle, struct tx_error *err)
{
    cudaError_t state = cudaStreamQuery(((struct cuda_card *)card)->streams[lane]);
    *idle = state != cudaErrorNotReady;
    if (!*idle)
        (void)cudaGetLastError(); /* or the next launch would report it */
    return !*idle || tx_cuda_ok(state, "while decoding", err);
}

static void close_card(struct tx_card *card)
{
    struct cuda_card *self = (struct cuda_card *)card;
    for (size_t i = 0; i < TX_COUNT(self->streams) && self->streams[i]; i++) {
        (void)cudaStreamSynchronize(self->streams[i]);
        (void)cudaStreamDestroy(self->streams[i]);
    }
    for (struct allocation *allocation = self->allocations, *next; allocation; allocation = next) {
        next = allocation->next;
        tx_cuda_free(&allocation->buffer);
        free(allocation);
    }
    free(self);
}

bool tx_card_open(int index, struct tx_card **card, struct tx_error *err)
{
    struct tx_gpu_facts facts;
    if (!tx_gpu_describe(index, &facts, err))
        return false;
    if (facts.major * 10 + facts.minor < 75)
        return tx_fail(err, "the GPU has compute capability %d.%d, and texel needs 7.5",
                       facts.major, facts.minor);
    struct cuda_card *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    *self = (struct cuda_card){
        .card = {.open_device = open_device,
                 .allocate = allocate,
                 .decode = decode,
                 .poll = poll,
                 .close = close_card},
        .index = index,
        .facts = facts,
    };
    size_t total;
    bool ok =
        tx_cuda_ok(cudaInitDevice(index, cudaDeviceScheduleYield, cudaInitDeviceFlagsAreValid),
                   "to start", err) &&
        enter(self, err) &&
        tx_cuda_ok(cudaMemGetInfo(&self->card.free_memory, &total), "to start", err);
    for (int i = 0; ok && i < TX_DECODER_LANES + DEVICE_STREAMS; i++)
        ok = tx_cuda_ok(cudaStreamCreateWithFlags(&self->streams[i], cudaStreamNonBlocking),
                        "to start", err);
    if (ok)
        *card = &self->card;
    else
        close_card(&self->card);
    return ok;
}
