/* Sample types and rectangles. Samples are interleaved and in the machine's byte order. */
#pragma once

#include "kernels/target.h"

enum tx_type { TX_U8, TX_U16, TX_U32, TX_I8, TX_I16, TX_I32, TX_F16, TX_F32, TX_F64 };
enum { TX_TYPE_COUNT = TX_F64 + 1 };

struct tx_rect {
    int x, y, width, height;
};

/* Values from `low` to `high`, both included. */
struct tx_span {
    double low, high;
};

TX_KERNEL bool tx_span_holds(struct tx_span span, double value)
{
    return (value >= span.low) & (value <= span.high);
}

TX_KERNEL int64_t tx_area(struct tx_rect rect)
{
    return (int64_t)rect.width * rect.height;
}

TX_KERNEL int tx_type_size(enum tx_type type)
{
    if (type == TX_U8 || type == TX_I8)
        return 1;
    if (type == TX_U16 || type == TX_I16 || type == TX_F16)
        return 2;
    return type == TX_F64 ? 8 : 4;
}

TX_KERNEL bool tx_type_is_float(enum tx_type type)
{
    return type >= TX_F16;
}

TX_KERNEL bool tx_type_is_signed_integer(enum tx_type type)
{
    return type >= TX_I8 && type <= TX_I32;
}

TX_KERNEL uint32_t tx_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TX_KERNEL float tx_float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

TX_KERNEL uint64_t tx_double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TX_KERNEL double tx_double_from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

TX_KERNEL float tx_half_to_float(uint16_t half)
{
    uint32_t sign = (uint32_t)(half & 0x8000) << 16;
    uint32_t magnitude = half & 0x7fffU;
    uint32_t bias = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
    uint32_t normal = (magnitude << 13) + (bias << 23);
    uint32_t subnormal = tx_float_bits((float)(int)magnitude * 0x1p-24F);
    return tx_float_from_bits(sign | (magnitude < 0x400 ? subnormal : normal));
}

/* Rounds to nearest, ties to even. Every NaN becomes the positive quiet one. */
TX_KERNEL uint16_t tx_half_from_double(double value)
{
    if (value != value)
        return 0x7e00;
    uint64_t bits = tx_double_bits(value);
    int sign = (int)(bits >> 48) & 0x8000;
    int exponent = TX_CLAMP((int)(bits >> 52 & 0x7ff) - 1023, -14, 16);
    double steps = rint(fabs(value) * tx_double_from_bits((uint64_t)(1023 + 10 - exponent) << 52));
    /* The implicit leading bit in `steps` adds the last 1 to the exponent field. */
    int magnitude = ((exponent + 14) << 10) + (int)TX_MIN(steps, 2048.0);
    return (uint16_t)(sign | TX_MIN(magnitude, 0x7c00));
}

/* Sample `i` of an array, exactly. */
TX_KERNEL double tx_sample_get(const void *samples, enum tx_type type, size_t i)
{
    switch (type) {
    case TX_U8:
        return ((const uint8_t *)samples)[i];
    case TX_U16:
        return ((const uint16_t *)samples)[i];
    case TX_U32:
        return ((const uint32_t *)samples)[i];
    case TX_I8:
        return ((const int8_t *)samples)[i];
    case TX_I16:
        return ((const int16_t *)samples)[i];
    case TX_I32:
        return ((const int32_t *)samples)[i];
    case TX_F16:
        return tx_half_to_float(((const uint16_t *)samples)[i]);
    case TX_F32:
        return ((const float *)samples)[i];
    default:
        return ((const double *)samples)[i];
    }
}

/* For an integer type, `value` must be whole and in range. */
TX_KERNEL void tx_sample_set(void *samples, enum tx_type type, size_t i, double value)
{
    switch (type) {
    case TX_U8:
    case TX_I8:
        ((uint8_t *)samples)[i] = (uint8_t)(int)value;
        break;
    case TX_U16:
    case TX_I16:
        ((uint16_t *)samples)[i] = (uint16_t)(int)value;
        break;
    case TX_U32:
    case TX_I32:
        ((uint32_t *)samples)[i] = (uint32_t)(int64_t)value;
        break;
    case TX_F16:
        ((uint16_t *)samples)[i] = tx_half_from_double(value);
        break;
    case TX_F32:
        ((float *)samples)[i] = (float)value;
        break;
    default:
        ((double *)samples)[i] = value;
    }
}
