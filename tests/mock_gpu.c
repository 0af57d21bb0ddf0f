/* A stand-in for the CUDA device, linked into texel_mock_gpu. It computes on the CPU but keeps its
 * result apart as a GPU does, so the code that drives GPUs runs without one.
 *
 * MOCK_GPU_FAILS=open:N, run:N, fetch:N, decode:N or allocate:N makes that kind of call fail from
 * the Nth on, and MOCK_GPU_FAILS=gpu:N makes that one GPU unusable. MOCK_GPU_MEMORY is its bytes.
 */
#include "decode_on_cpu.h"
#include "device/cpu.h"
#include "device/gpu.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

struct mock {
    struct tx_device device;
    struct tx_device *cpu;
    struct tx_buffer result;
};

struct mock_card {
    struct tx_card card;
    int index, slab_count;
    struct tx_buffer slabs[128];
};

static bool works(const char *kind, struct tx_error *err)
{
    static atomic_long calls;
    const char *plan = getenv("MOCK_GPU_FAILS");
    if (!plan || strncmp(plan, kind, strlen(kind)) != 0 ||
        ++calls < strtol(plan + strlen(kind) + 1, NULL, 10))
        return true;
    return tx_fail(err, "the GPU failed to %s: injected", kind);
}

static bool reserve(struct tx_device *device, int slot, size_t size, uint8_t **data,
                    struct tx_error *err)
{
    struct tx_device *cpu = ((struct mock *)device)->cpu;
    return cpu->reserve(cpu, slot, size, data, err);
}

static bool run(struct tx_device *device, int slot, const struct tx_pass *pass,
                struct tx_task *task, bool fresh, struct tx_error *err)
{
    struct tx_device *cpu = ((struct mock *)device)->cpu;
    return works("run", err) && cpu->run(cpu, slot, pass, task, fresh, err);
}

static bool reserve_result(struct tx_device *device, size_t size, uint8_t **data,
                           struct tx_error *err)
{
    struct tx_buffer *result = &((struct mock *)device)->result;
    bool reserved = tx_buffer_reserve(result, size, err);
    *data = result->data;
    return reserved;
}

/* A failing GPU may leave anything behind. */
static bool download(struct tx_device *device, uint8_t *dst, size_t size, struct tx_error *err)
{
    memset(dst, 0x55, size);
    return works("fetch", err) && memcpy(dst, ((struct mock *)device)->result.data, size);
}

static bool copy(struct tx_device *, uint8_t *dst, size_t dst_pitch, const uint8_t *src,
                 size_t src_pitch, size_t row_size, int rows, struct tx_error *)
{
    tx_copy_rows(dst, dst_pitch, src, src_pitch, row_size, rows);
    return true;
}

static bool deflate(struct tx_device *device, const struct tx_coding *coding, size_t row_size,
                    int rows, int chunk_rows, struct tx_chunk *const *chunks, struct tx_error *err)
{
    const uint8_t *samples = ((struct mock *)device)->result.data;
    bool ok = true;
    for (int y = 0; ok && y < rows; y += chunk_rows)
        ok = works("fetch", err) && tx_deflate_chunk(coding, samples + y * row_size, row_size,
                                                     TX_MIN(chunk_rows, rows - y), *chunks++, err);
    return ok;
}

static bool probe(struct tx_device *device, const struct tx_probe *request, struct tx_error *err)
{
    struct tx_device *cpu = ((struct mock *)device)->cpu;
    return cpu->probe(cpu, request, err);
}

static void close_mock(struct tx_device *device)
{
    struct mock *mock = (struct mock *)device;
    mock->cpu->close(mock->cpu);
    tx_buffer_free(&mock->result);
    free(mock);
}

int tx_gpu_runtime_version(void)
{
    return 1;
}

struct tx_gpu_costs tx_gpu_costs(void)
{
    return (struct tx_gpu_costs){};
}

bool tx_gpu_count(int *count, struct tx_error *err)
{
    (void)err;
    *count = 2;
    return true;
}

bool tx_gpu_describe(int index, struct tx_gpu_facts *facts, struct tx_error *err)
{
    (void)index;
    (void)err;
    *facts = (struct tx_gpu_facts){.name = "mock"};
    return true;
}

static bool open_device(struct tx_card *card, enum tx_binding binding, struct tx_device **device,
                        struct tx_error *err)
{
    struct tx_device *cpu;
    if (!works("open", err) || !tx_cpu_open(tx_isa_chosen(), &cpu, err))
        return false;
    struct mock *mock = calloc(1, sizeof *mock);
    if (!mock) {
        cpu->close(cpu);
        return tx_fail_memory(err);
    }
    mock->cpu = cpu;
    mock->device = (struct tx_device){
        .is_gpu = true,
        .binding = binding,
        .tile_size = 128 << 20,
        .launch_cost = 1 << 19,
        .row_alignment = 16,
        .max_window = {4096, 1024},
        .reserve = reserve,
        .run = run,
        .reserve_result = reserve_result,
        .download = download,
        .copy = copy,
        .deflate = deflate,
        .probe = probe,
        .close = close_mock,
    };
    snprintf(mock->device.name, sizeof mock->device.name, "gpu:%d (mock)",
             ((struct mock_card *)card)->index);
    *device = &mock->device;
    return true;
}

static bool allocate(struct tx_card *card, bool, size_t size, uint8_t **data, struct tx_error *err)
{
    struct mock_card *self = (struct mock_card *)card;
    struct tx_buffer *slab = &self->slabs[self->slab_count++];
    bool allocated = works("allocate", err) && tx_buffer_reserve(slab, size, err);
    *data = slab->data;
    return allocated;
}

static bool decode(struct tx_card *, int, const struct tx_decoding *const *pages, int count,
                   struct tx_error *err)
{
    if (!works("decode", err))
        return false;
    for (int i = 0; i < count; i++)
        decode_on_cpu(pages[i]);
    return true;
}

static bool poll(struct tx_card *, int, bool *idle, struct tx_error *)
{
    return *idle = true;
}

static void close_card(struct tx_card *card)
{
    struct mock_card *self = (struct mock_card *)card;
    for (int i = 0; i < self->slab_count; i++)
        tx_buffer_free(&self->slabs[i]);
    free(self);
}

bool tx_card_open(int index, struct tx_card **card, struct tx_error *err)
{
    const char *plan = getenv("MOCK_GPU_FAILS"), *memory = getenv("MOCK_GPU_MEMORY");
    if (plan && strncmp(plan, "gpu:", 4) == 0 && strtol(plan + 4, NULL, 10) == index)
        return tx_fail(err, "the GPU is too old: injected");
    struct mock_card *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    *self = (struct mock_card){
        .card = {.free_memory = memory ? strtoull(memory, NULL, 10) : (size_t)4 << 30,
                 .open_device = open_device,
                 .allocate = allocate,
                 .decode = decode,
                 .poll = poll,
                 .close = close_card},
        .index = index,
    };
    *card = &self->card;
    return true;
}
