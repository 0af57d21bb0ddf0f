/* A device on a GPU. */
#include "device/cuda/gpu_state.h"

#include <stdio.h>
#include <stdlib.h>

/* Float coordinates name every 256th of a texel only up to here, and gathers reach as far. */
enum { MAX_WINDOW_SIDE = 32768 };

static bool reserve(struct tx_device *device, int slot, size_t size, uint8_t **data,
                    struct tx_error *err)
{
    struct tx_gpu *gpu = (struct tx_gpu *)device;
    struct tx_cuda_buffer *window = &gpu->slots[slot].window;
    bool reserved =
        (slot > 0 || tx_cuda_ok(cudaEventSynchronize(gpu->uploaded), "to upload", err)) &&
        tx_cuda_reserve(window, size, gpu->stream, err);
    *data = window->data;
    return reserved;
}

static void describe_texture(struct tx_gpu *gpu, const struct tx_texture_form *form, int word_size,
                             int group)
{
    static const char *const bindings[] = {"a cudaArray", "pitched memory", "linear memory"};
    snprintf(gpu->device.texture, sizeof gpu->device.texture, "a texture on %s of %s%d",
             bindings[form->binding],
             word_size == 1   ? "uchar"
             : word_size == 2 ? "ushort"
                              : "uint",
             group);
}

/* Rows go up as they are, four samples to an element whatever the channels. A double is a uint2,
 * and an element for gathers is any four bytes. */
bool tx_gpu_bind(struct tx_gpu *gpu, int slot, const struct tx_task *task, struct tx_error *err)
{
    struct tx_gpu_slot *held = &gpu->slots[slot];
    struct tx_rect rect = task->input.rect;
    bool gather = gpu->device.binding == TX_BIND_ARRAY && tx_can_fuse_warp(&task->stage);
    int word_size = gather ? 4 : TX_MIN(tx_type_size(task->stage.load.type), 4);
    int group = task->stage.load.type == TX_F64                               ? 2
                : !gather && task->input.pitch % (4 * (size_t)word_size) == 0 ? 4
                                                                              : 1;
    struct tx_texture_form form = {
        .binding = gpu->device.binding,
        .format = tx_element_format(word_size, group, cudaChannelFormatKindUnsigned),
        .sampling.addressMode = {cudaAddressModeClamp, cudaAddressModeClamp},
        .width = (int)tx_divide_up((int64_t)(rect.width * tx_load_texel_size(&task->stage.load)),
                                   (int64_t)word_size * group),
        .height = rect.height,
        .gather = gather,
    };
    if (form.width > gpu->max_texture[0] || form.height > gpu->max_texture[1])
        form.binding = TX_BIND_LINEAR; /* the window of a single output cannot be split */
    if (!tx_texture_fill(&held->texture, &form, task->input.data, task->input.pitch, gpu->stream,
                         err))
        return false;
    held->bound = (struct tx_window){.rect = rect,
                                     .pitch = held->texture.pitch / tx_element_size(form.format),
                                     .texture = held->texture.object,
                                     .group = group,
                                     .linear = form.binding == TX_BIND_LINEAR};
    if (slot == 0 || !*gpu->device.texture)
        describe_texture(gpu, &form, word_size, group);
    return slot > 0 || tx_cuda_ok(cudaEventRecord(gpu->uploaded, gpu->stream), "to upload", err);
}

static bool upload_tables(struct tx_gpu *gpu, struct tx_gpu_slot *held, const struct tx_pass *pass,
                          struct tx_error *err)
{
    if (held->tables_of == pass->id)
        return true;
    held->tables_of = pass->id;
    return tx_cuda_reserve(&held->tables, pass->tables_size, gpu->stream, err) &&
           tx_cuda_ok(cudaMemcpyAsync(held->tables.data, pass->tables, pass->tables_size,
                                      cudaMemcpyDefault, gpu->stream),
                      "to upload", err);
}

static bool upload_map(struct tx_gpu *gpu, struct tx_gpu_slot *held, struct tx_task *task,
                       struct tx_error *err)
{
    struct tx_window whole = task->map;
    struct tx_rect rect = {TX_MAX(task->rect.x - TX_MAP_MARGIN, 0),
                           TX_MAX(task->rect.y - TX_MAP_MARGIN, 0), 0, 0};
    rect.width = TX_MIN(task->rect.x + task->rect.width + TX_MAP_MARGIN, whole.rect.width) - rect.x;
    rect.height =
        TX_MIN(task->rect.y + task->rect.height + TX_MAP_MARGIN, whole.rect.height) - rect.y;
    size_t point_size = 2 * (size_t)tx_type_size(task->stage.warp.map_type),
           pitch = rect.width * point_size;
    if (!tx_cuda_reserve(&held->map, pitch * rect.height, gpu->stream, err))
        return false;
    task->map = (struct tx_window){.rect = rect, .data = held->map.data, .pitch = pitch};
    return tx_cuda_ok(cudaMemcpy2DAsync(held->map.data, pitch,
                                        whole.data + rect.y * whole.pitch + rect.x * point_size,
                                        whole.pitch, pitch, rect.height, cudaMemcpyDefault,
                                        gpu->stream),
                      "to upload", err);
}

static bool launch(struct tx_gpu *gpu, const struct tx_task *task, struct tx_rect taps,
                   struct tx_error *err)
{
    if (task->stage.kind == TX_STAGE_WARP_HARDWARE)
        return tx_gpu_filter(gpu, task, err);
    tx_launcher *launcher = !tx_stage_computes(&task->stage) ? tx_launch_bits
                            : task->stage.precise            ? tx_launch_double
                                                             : tx_launch_float;
    struct tx_launch sizing = {.stream = gpu->stream, .taps = taps};
    if (task->stage.kind == TX_STAGE_RESIZE && tx_launch_fused_resize(task, &sizing))
        return tx_cuda_ok(cudaGetLastError(), "to start a kernel", err);
    return tx_cuda_ok(launcher(task, &sizing), "in a kernel", err) &&
           tx_cuda_reserve(&gpu->scratch, sizing.scratch_size, gpu->stream, err) &&
           tx_cuda_ok(launcher(task, &(struct tx_launch){.stream = gpu->stream,
                                                         .taps = taps,
                                                         .scratch = gpu->scratch.data}),
                      "to start a kernel", err);
}

static bool run(struct tx_device *device, int slot, const struct tx_pass *pass,
                struct tx_task *task, bool fresh, struct tx_error *err)
{
    struct tx_gpu *gpu = (struct tx_gpu *)device;
    struct tx_gpu_slot *held = &gpu->slots[slot];
    if ((fresh && !tx_gpu_bind(gpu, slot, task, err)) || !upload_tables(gpu, held, pass, err) ||
        (pass->map && !upload_map(gpu, held, task, err)))
        return false;
    task->input = held->bound;
    task->tables = held->tables.data;
    if (held->texture.form.gather)
        return tx_cuda_ok(tx_launch_fused_warp(task, gpu->stream), "to start a kernel", err);
    return launch(gpu, task, tx_tap_rect(&pass->stage, pass->tables, task->rect), err);
}

static bool reserve_result(struct tx_device *device, size_t size, uint8_t **data,
                           struct tx_error *err)
{
    struct tx_gpu *gpu = (struct tx_gpu *)device;
    bool reserved = tx_cuda_ok(cudaSetDevice(gpu->index), "to start", err) &&
                    tx_cuda_reserve(&gpu->result, size, gpu->stream, err);
    *data = gpu->result.data;
    return reserved;
}

static bool download(struct tx_device *device, uint8_t *dst, size_t size, struct tx_error *err)
{
    struct tx_gpu *gpu = (struct tx_gpu *)device;
    if (!tx_cuda_reserve(&gpu->staging, size, gpu->stream, err) ||
        !tx_cuda_ok(cudaMemcpyAsync(gpu->staging.data, gpu->result.data, size, cudaMemcpyDefault,
                                    gpu->stream),
                    "to download", err) ||
        !tx_cuda_ok(cudaStreamSynchronize(gpu->stream), "in a kernel", err))
        return false;
    memcpy(dst, gpu->staging.data, size);
    return true;
}

static bool copy(struct tx_device *device, uint8_t *dst, size_t dst_pitch, const uint8_t *src,
                 size_t src_pitch, size_t row_size, int rows, struct tx_error *err)
{
    return tx_cuda_ok(cudaMemcpy2DAsync(dst, dst_pitch, src, src_pitch, row_size, rows,
                                        cudaMemcpyDeviceToDevice,
                                        ((struct tx_gpu *)device)->stream),
                      "to copy", err);
}

static bool deflate(struct tx_device *device, const struct tx_coding *coding, size_t row_size,
                    int rows, int chunk_rows, struct tx_chunk *const *chunks, struct tx_error *err)
{
    struct tx_gpu *gpu = (struct tx_gpu *)device;
    return (gpu->coder || tx_gpu_coder_open(&gpu->coder, err)) &&
           tx_gpu_deflate_chunks(
               gpu->coder, gpu->stream, coding,
               &(struct tx_gpu_rows){gpu->result.data, row_size, rows, chunk_rows}, chunks, err);
}

static bool check_deflate(struct tx_device *device, struct tx_error *err)
{
    return tx_cuda_ok(cudaSetDevice(((struct tx_gpu *)device)->index), "to start", err) &&
           tx_gpu_coder_check(err);
}

static void close_gpu(struct tx_device *device)
{
    struct tx_gpu *gpu = (struct tx_gpu *)device;
    (void)cudaStreamSynchronize(gpu->stream);
    for (struct tx_gpu_slot *held = gpu->slots; held < gpu->slots + TX_MAX_PASSES; held++) {
        tx_texture_free(&held->texture);
        tx_cuda_free(&held->window);
        tx_cuda_free(&held->tables);
        tx_cuda_free(&held->map);
    }
    tx_gpu_coder_close(gpu->coder);
    tx_texture_free(&gpu->filtering);
    tx_cuda_free(&gpu->scratch);
    tx_cuda_free(&gpu->result);
    tx_cuda_free(&gpu->staging);
    if (gpu->uploaded)
        (void)cudaEventDestroy(gpu->uploaded);
    free(gpu);
}

bool tx_gpu_open(int index, const struct tx_gpu_facts *facts, enum tx_binding binding,
                 cudaStream_t stream, struct tx_device **device, struct tx_error *err)
{
    struct tx_gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        return tx_fail_memory(err);
    gpu->device = (struct tx_device){
        .is_gpu = true,
        .binding = binding,
        .tile_size = 128 << 20,
        .launch_cost = 1 << 19,
        .row_alignment = 16,
        .max_window = {TX_MIN(facts->max_texture[0] / 2, MAX_WINDOW_SIDE),
                       TX_MIN(facts->max_texture[1], MAX_WINDOW_SIDE)},
        .reserve = reserve,
        .run = run,
        .reserve_result = reserve_result,
        .download = download,
        .copy = copy,
        .deflate = deflate,
        .check_deflate = check_deflate,
        .probe = tx_gpu_probe,
        .close = close_gpu,
    };
    snprintf(gpu->device.name, sizeof gpu->device.name, "gpu:%d (%s)", index, facts->name);
    gpu->index = index;
    gpu->stream = stream;
    memcpy(gpu->max_texture, binding == TX_BIND_PITCH ? facts->max_pitched : facts->max_texture,
           sizeof gpu->max_texture);
    gpu->slots[0].window.pinned = gpu->staging.pinned = true;
    if (tx_cuda_ok(cudaSetDevice(index), "to start", err) &&
        tx_cuda_ok(cudaEventCreateWithFlags(&gpu->uploaded, cudaEventDisableTiming), "to start",
                   err)) {
        *device = &gpu->device;
        return true;
    }
    close_gpu(&gpu->device);
    return false;
}
