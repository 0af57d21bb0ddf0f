#include "base/image.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

const char tx_type_names[TX_TYPE_COUNT][4] = {"u8",  "u16", "u32", "i8", "i16",
                                              "i32", "f16", "f32", "f64"};

struct tx_image tx_image_plain(int width, int height, int channels, enum tx_type type)
{
    return (struct tx_image){
        .width = width,
        .height = height,
        .channels = channels,
        .type = type,
        .bits = 8 * tx_type_size(type),
        .model = channels == 3 ? TX_MODEL_RGB : TX_MODEL_GREY,
        .alpha = -1,
        .orientation = 1,
    };
}

bool tx_check_size(int64_t width, int64_t height, int64_t channels, struct tx_error *err)
{
    if (width < 1 || height < 1 || channels < 1)
        return tx_fail(err, "the image is empty: %" PRId64 "x%" PRId64 " with %" PRId64 " channels",
                       width, height, channels);
    if (width > TX_MAX_SIDE || height > TX_MAX_SIDE)
        return tx_fail(err, "%" PRId64 "x%" PRId64 " is past the limit of 2,000,000 texels a side",
                       width, height);
    if (width * height > TX_MAX_TEXELS)
        return tx_fail(err, "%" PRId64 "x%" PRId64 " is past the limit of 2^36 texels a page",
                       width, height);
    if (channels > TX_MAX_CHANNELS)
        return tx_fail(err, "%" PRId64 " channels are past the limit of 1,024 channels", channels);
    return true;
}

bool tx_palette_copy(const struct tx_palette *palette, struct tx_palette **copy,
                     struct tx_error *err)
{
    size_t size = sizeof *palette + palette->size * sizeof palette->colours[0];
    *copy = malloc(size);
    if (!*copy)
        return tx_fail_memory(err);
    memcpy(*copy, palette, size);
    return true;
}

int tx_model_channels(enum tx_model model)
{
    if (model == TX_MODEL_GREY || model == TX_MODEL_PALETTE)
        return 1;
    return model == TX_MODEL_CMYK ? 4 : 3;
}

double tx_image_full_scale(const struct tx_image *image)
{
    if (tx_type_is_float(image->type))
        return 1;
    if (image->model == TX_MODEL_GREY && image->type == TX_U8 && 8 % image->bits == 0)
        return 255;
    return ldexp(1, image->bits - tx_type_is_signed_integer(image->type)) - 1;
}

double tx_type_highest(enum tx_type type)
{
    static const double highest[TX_TYPE_COUNT] = {
        UINT8_MAX, UINT16_MAX, UINT32_MAX, INT8_MAX, INT16_MAX, INT32_MAX, 65504, FLT_MAX, DBL_MAX,
    };
    return highest[type];
}

double tx_type_lowest(enum tx_type type)
{
    if (tx_type_is_float(type))
        return -tx_type_highest(type);
    return tx_type_is_signed_integer(type) ? -tx_type_highest(type) - 1 : 0;
}

double tx_stored_value(enum tx_type type, double value)
{
    if (type == TX_F16)
        return tx_half_to_float(tx_half_from_double(value));
    return type == TX_F32 ? (float)value : value;
}
