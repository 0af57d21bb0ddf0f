/* A stand-in for the CUDA device, linked into texel_mock_gpu. It computes on the CPU but keeps its
 * result apart as a GPU does, so the code that drives GPUs runs without one.
 *
 * MOCK_GPU_FAILS=open:N, run:N or fetch:N makes that kind of call fail from the Nth on,
 * and MOCK_GPU_FAILS=gpu:N makes that one GPU unusable. */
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

double tx_gpu_start_seconds(void)
{
    return 0;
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

bool tx_gpu_open(int index, enum tx_binding binding, struct tx_device **device,
                 struct tx_error *err)
{
    (void)binding;
    struct tx_device *cpu;
    const char *plan = getenv("MOCK_GPU_FAILS");
    if (plan && strncmp(plan, "gpu:", 4) == 0 && strtol(plan + 4, NULL, 10) == index)
        return tx_fail(err, "the GPU is too old: injected");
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
        .tile_size = 128 << 20,
        .launch_cost = 1 << 19,
        .row_alignment = 16,
        .max_window = {4096, 1024},
        .reserve = reserve,
        .run = run,
        .reserve_result = reserve_result,
        .download = download,
        .deflate = deflate,
        .probe = probe,
        .close = close_mock,
    };
    snprintf(mock->device.name, sizeof mock->device.name, "gpu:%d (mock)", index);
    *device = &mock->device;
    return true;
}
