/* The texture unit's own filter and address modes, four channels at a time. */
#include "device/cuda/gpu_state.h"

static struct tx_channel_group group_from(int first, int channels)
{
    int count = TX_MIN(4, channels - first);
    return (struct tx_channel_group){first, count, count == 3 ? 4 : count};
}

/* Linear memory cannot be filtered, so that binding gets an array here. */
static struct tx_texture_form filtering_form(const struct tx_gpu *gpu, const struct tx_task *task,
                                             struct tx_channel_group group)
{
    enum tx_type type = task->stage.load.type;
    enum cudaChannelFormatKind kind = tx_type_is_float(type) ? cudaChannelFormatKindFloat
                                      : tx_type_is_signed_integer(type)
                                          ? cudaChannelFormatKindSigned
                                          : cudaChannelFormatKindUnsigned;
    return (struct tx_texture_form){
        .binding = gpu->device.binding == TX_BIND_PITCH ? TX_BIND_PITCH : TX_BIND_ARRAY,
        .format = tx_element_format(tx_type_size(type), group.held, kind),
        .sampling = {.addressMode = {cudaAddressModeClamp, cudaAddressModeClamp},
                     .filterMode = cudaFilterModeLinear,
                     .readMode = tx_type_is_float(type) ? cudaReadModeElementType
                                                        : cudaReadModeNormalizedFloat},
        .width = task->input.rect.width,
        .height = task->input.rect.height,
    };
}

static bool fill_group(struct tx_gpu *gpu, const struct tx_task *task,
                       struct tx_channel_group group, const struct tx_texture_form *form,
                       struct tx_error *err)
{
    size_t pitch = form->width * tx_element_size(form->format);
    return tx_cuda_reserve(&gpu->scratch, pitch * form->height, gpu->stream, err) &&
           tx_cuda_ok(tx_launch_split(task, group, gpu->scratch.data, gpu->stream),
                      "to start a kernel", err) &&
           tx_texture_fill(&gpu->filtering, form, gpu->scratch.data, pitch, gpu->stream, err);
}

bool tx_gpu_filter(struct tx_gpu *gpu, const struct tx_task *task, struct tx_error *err)
{
    for (int first = 0; first < task->stage.load.bands; first += 4) {
        struct tx_channel_group group = group_from(first, task->stage.load.bands);
        struct tx_texture_form form = filtering_form(gpu, task, group);
        if (!fill_group(gpu, task, group, &form, err) ||
            !tx_cuda_ok(tx_launch_hardware(task, group, gpu->filtering.object, gpu->stream),
                        "to start a kernel", err))
            return false;
    }
    return true;
}

static struct tx_texture_form probing_form(const struct tx_gpu *gpu, const struct tx_task *task,
                                           const struct tx_probe *probe,
                                           struct tx_channel_group group)
{
    static const enum cudaTextureAddressMode modes[TX_ADDRESS_COUNT] = {
        [TX_CLAMP_EDGE] = cudaAddressModeClamp,
        [TX_WRAP] = cudaAddressModeWrap,
        [TX_MIRROR] = cudaAddressModeMirror,
        [TX_BORDER] = cudaAddressModeBorder};
    struct tx_texture_form form = filtering_form(gpu, task, group);
    form.exact = true;
    form.sampling.filterMode = probe->linear ? cudaFilterModeLinear : cudaFilterModePoint;
    form.sampling.normalizedCoords = probe->normalized;
    for (int a = 0; a < 2; a++)
        form.sampling.addressMode[a] = modes[probe->address[a]];
    enum tx_type type = probe->image->type;
    for (int c = 0; c < group.count; c++)
        form.sampling.borderColor[c] =
            (float)(probe->border[group.first + c] /
                    (tx_type_is_float(type) ? 1 : tx_type_highest(type)));
    return form;
}

bool tx_gpu_probe(struct tx_device *device, const struct tx_probe *probe, struct tx_error *err)
{
    struct tx_gpu *gpu = (struct tx_gpu *)device;
    const struct tx_image *image = probe->image;
    if (image->width > gpu->max_texture[0] || image->height > gpu->max_texture[1])
        return tx_fail(err, "it is larger than this GPU's largest texture, %dx%d",
                       gpu->max_texture[0], gpu->max_texture[1]);
    struct tx_task task = {
        .stage.load = {.type = image->type, .bands = image->channels},
        .input = {.rect = {0, 0, image->width, image->height},
                  .data = probe->samples,
                  .pitch = tx_image_row_size(image)},
    };
    size_t points_size = 2 * sizeof(float) * probe->count,
           readings_size = sizeof(float) * probe->count * image->channels;
    if (!tx_gpu_bind(gpu, TX_MAX_PASSES - 1, &task, err) ||
        !tx_cuda_reserve(&gpu->result, points_size + readings_size, gpu->stream, err))
        return false;
    task.input = gpu->slots[TX_MAX_PASSES - 1].bound;
    float *points = (float *)gpu->result.data, *readings = points + 2 * (size_t)probe->count;
    bool ok = tx_cuda_ok(
        cudaMemcpyAsync(points, probe->points, points_size, cudaMemcpyDefault, gpu->stream),
        "to upload", err);
    for (int first = 0; ok && first < image->channels; first += 4) {
        struct tx_channel_group group = group_from(first, image->channels);
        struct tx_texture_form form = probing_form(gpu, &task, probe, group);
        ok = fill_group(gpu, &task, group, &form, err) &&
             tx_cuda_ok(tx_launch_probe(gpu->filtering.object, group, points, probe->count,
                                        image->channels, readings, gpu->stream),
                        "to start a kernel", err);
    }
    return ok &&
           tx_cuda_ok(cudaMemcpyAsync(probe->readings, readings, readings_size, cudaMemcpyDefault,
                                      gpu->stream),
                      "to download", err) &&
           tx_cuda_ok(cudaStreamSynchronize(gpu->stream), "in a kernel", err);
}
