#include "device/cuda/texture.h"

#include <stdlib.h>

/* Sides grow in steps of this, which divides every device's limits. */
enum { SIDE_STEP = 8 };

enum { MOST_KEPT = 16, MOST_KEPT_SIZE = 96 << 20, DOUBLING_SIDE = 4096 };

struct cudaChannelFormatDesc tx_element_format(int size, int count, enum cudaChannelFormatKind kind)
{
    int bits = 8 * size;
    return cudaCreateChannelDesc(bits, count > 1 ? bits : 0, count > 2 ? bits : 0,
                                 count > 2 ? bits : 0, kind);
}

size_t tx_element_size(struct cudaChannelFormatDesc format)
{
    return (size_t)(format.x + format.y + format.z + format.w) / 8;
}

void tx_texture_free(struct tx_texture *texture)
{
    if (texture->object)
        (void)cudaDestroyTextureObject(texture->object);
    if (texture->array)
        (void)cudaFreeArray(texture->array);
    if (texture->memory)
        (void)cudaFree(texture->memory);
    if (texture->earlier)
        tx_texture_free(texture->earlier);
    free(texture->earlier);
    *texture = (struct tx_texture){0};
}

static bool is_alike(const struct tx_texture_form *a, const struct tx_texture_form *b)
{
    return !a->exact && !b->exact && a->binding == b->binding && a->gather == b->gather &&
           memcmp(&a->format, &b->format, sizeof a->format) == 0;
}

/* cudaMallocPitch takes the pitch and the alignment that textures need from the device. */
static bool allocate(struct tx_texture *texture, struct cudaResourceDesc *resource,
                     struct tx_error *err)
{
    const struct tx_texture_form *form = &texture->form;
    size_t width = form->width, height = form->height;
    if (form->binding == TX_BIND_ARRAY) {
        resource->resType = cudaResourceTypeArray;
        bool made = tx_cuda_ok(cudaMallocArray(&texture->array, &form->format, width, height,
                                               form->gather ? cudaArrayTextureGather : 0),
                               "to allocate an array", err);
        resource->res.array.array = texture->array;
        return made;
    }
    if (!tx_cuda_ok(cudaMallocPitch(&texture->memory, &texture->pitch,
                                    width * tx_element_size(form->format), height),
                    "to allocate memory", err))
        return false;
    if (form->binding == TX_BIND_PITCH)
        *resource = (struct cudaResourceDesc){
            cudaResourceTypePitch2D,
            .res.pitch2D = {texture->memory, form->format, width, height, texture->pitch}};
    else
        *resource = (struct cudaResourceDesc){
            cudaResourceTypeLinear,
            .res.linear = {texture->memory, form->format, texture->pitch * height}};
    return true;
}

/* Makes a kept texture that can hold the form the one in use. */
static bool recall(struct tx_texture *texture, const struct tx_texture_form *form)
{
    for (struct tx_texture *kept = texture; kept; kept = kept->earlier) {
        if (!kept->object || !is_alike(&kept->form, form) || form->width > kept->form.width ||
            form->height > kept->form.height)
            continue;
        struct tx_texture found = *kept, *second = texture->earlier;
        *kept = *texture;
        kept->earlier = found.earlier;
        *texture = found;
        texture->earlier = second;
        return true;
    }
    return false;
}

static bool set_aside(struct tx_texture *texture, cudaStream_t stream, struct tx_error *err)
{
    size_t count = 0, size = 0;
    for (const struct tx_texture *kept = texture; kept; kept = kept->earlier, count++)
        size += tx_element_size(kept->form.format) * kept->form.width * kept->form.height;
    struct tx_texture *kept = texture->object && count < MOST_KEPT && size <= MOST_KEPT_SIZE
                                  ? malloc(sizeof *kept)
                                  : NULL;
    if (kept) {
        *kept = *texture;
        *texture = (struct tx_texture){.earlier = kept};
        return true;
    }
    if (texture->object && !tx_cuda_ok(cudaStreamSynchronize(stream), "in a kernel", err))
        return false;
    tx_texture_free(texture);
    return true;
}

static int grown_side(int side, int old)
{
    return side <= old ? old : TX_MAX(side, TX_MIN(2 * old, DOUBLING_SIDE));
}

static bool reserve(struct tx_texture *texture, const struct tx_texture_form *form,
                    cudaStream_t stream, struct tx_error *err)
{
    if (recall(texture, form))
        return true;
    struct tx_texture_form grown = *form;
    int64_t width = grown_side(form->width, texture->form.width),
            height = grown_side(form->height, texture->form.height);
    if (texture->object && is_alike(&texture->form, form) &&
        width * height <= TX_MAX(2 * (int64_t)form->width * form->height, 1 << 23)) {
        grown.width = (int)width;
        grown.height = (int)height;
    }
    if (!form->exact) {
        grown.width = (int)tx_round_up(grown.width, SIDE_STEP);
        grown.height = (int)tx_round_up(grown.height, SIDE_STEP);
    }
    if (!set_aside(texture, stream, err))
        return false;
    texture->form = grown;
    struct cudaResourceDesc resource = {0};
    return allocate(texture, &resource, err) &&
           tx_cuda_ok(cudaCreateTextureObject(&texture->object, &resource, &form->sampling, NULL),
                      "to make a texture", err);
}

bool tx_texture_fill(struct tx_texture *texture, const struct tx_texture_form *form,
                     const uint8_t *rows, size_t pitch, cudaStream_t stream, struct tx_error *err)
{
    if (!reserve(texture, form, stream, err))
        return false;
    size_t row_size = form->width * tx_element_size(form->format);
    return tx_cuda_ok(texture->array
                          ? cudaMemcpy2DToArrayAsync(texture->array, 0, 0, rows, pitch, row_size,
                                                     form->height, cudaMemcpyDefault, stream)
                          : cudaMemcpy2DAsync(texture->memory, texture->pitch, rows, pitch,
                                              row_size, form->height, cudaMemcpyDefault, stream),
                      "to fill a texture", err);
}
