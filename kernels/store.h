/* Working values to stored samples, for a run of texels as in kernels/load.h. */
#pragma once

#include "kernels/load.h"

/* An output is missing if less than this share of its weight is valid. */
#define TX_LEAST_VALID 0.499

/* Undoes TX_HEADROOM. */
TX_KERNEL void tx_raise_sums(real *sums, int samples)
{
    for (int s = 0; s < samples; s++)
        sums[s] *= TX_HEADROOM;
}

TX_OUTLINED void tx_join_missing(real *restrict values, const real *restrict missing, int samples)
{
    for (int s = 0; s < samples; s++) {
        real valid = 1 - missing[s];
        values[s] = valid >= (real)TX_LEAST_VALID ? values[s] / valid : TX_REAL_NAN;
    }
}

/* Rec. 709 luma, in place of a run of texels. */
TX_KERNEL void tx_take_luma(real *values, int count, int bands)
{
    for (int x = 0; x < count; x++) {
        const real *rgb = values + x * bands;
        values[x] = tx_keep_finite(
            tx_fma((real)0.2126, rgb[0], tx_fma((real)0.7152, rgb[1], (real)0.0722 * rgb[2])));
    }
}

/* What is missing is wholly transparent. */
TX_KERNEL void tx_lay_over(const struct tx_task *task, real *values, int count)
{
    const struct tx_stage *stage = &task->stage;
    const double *colour = TX_TABLE(double, task, stage->border);
    const real *texel = values;
    for (int x = 0; x < count; x++, texel += stage->load.bands) {
        real alpha =
            stage->mixed_alpha < 0 ? 1 : texel[stage->mixed_alpha] / (real)stage->load.full;
        alpha = tx_is_nan(alpha) ? 0 : tx_clip(alpha, 0, 1);
        for (int c = 0; c < stage->load.bands; c++) {
            if (c == stage->mixed_alpha)
                continue;
            real under = (real)colour[c], own = stage->mixing == TX_MIX_OVER ? alpha : 1;
            *values++ = tx_is_nan(under)      ? texel[c]
                        : tx_is_nan(texel[c]) ? under
                                              : tx_fma(own, texel[c], (1 - alpha) * under);
        }
    }
}

/* In place; the results lie closer together than the texels did. */
TX_KERNEL void tx_mix(const struct tx_task *task, real *values, int count)
{
    if (task->stage.mixing == TX_MIX_LUMA)
        tx_take_luma(values, count, task->stage.load.bands);
    else if (task->stage.mixing != TX_MIX_NOTHING)
        tx_lay_over(task, values, count);
}

TX_KERNEL real tx_scale_value(const struct tx_scale *scale, real value)
{
    return (value - (real)scale->from) * (real)scale->multiplier / (real)scale->divisor;
}

/* The greatest working alpha that is stored as 0. */
TX_KERNEL real tx_unseen_limit(const struct tx_store *store)
{
    if (tx_type_is_float(store->type))
        return 0;
    return (real)(store->scaled ? 0.5 * store->opacity.divisor / store->opacity.multiplier : 0.5);
}

/* The working alphas, both ends included, under which colour becomes 0. */
TX_KERNEL void tx_unseen_range(const struct tx_store *store, real *low, real *high)
{
    *high = store->clear_unseen ? tx_unseen_limit(store) : 0;
    *low = store->clear_unseen && store->low == 0 ? -(real)INFINITY : -*high;
}

TX_KERNEL void tx_divide_alpha(const struct tx_store *store, real *values, int count, int bands,
                               int alpha)
{
    bool divide = store->alpha_unit != 0;
    real unit = divide ? (real)store->alpha_unit : 1;
    real unseen_low, unseen_high;
    tx_unseen_range(store, &unseen_low, &unseen_high);
    for (int x = 0; x < count; x++, values += bands) {
        real opacity = values[alpha];
        bool unseen = (opacity >= unseen_low) & (opacity <= unseen_high);
        real divisor = divide ? opacity : 1;
        for (int c = 0; c < bands; c++) {
            real colour = unseen ? 0 : values[c] * unit / divisor;
            values[c] = c == alpha ? opacity : colour;
        }
    }
}

TX_OUTLINED void tx_scale_values(const struct tx_store *store, real *values, int count, int bands)
{
    struct tx_scale colour = store->colour;
    if (store->alpha < 0) {
        for (int s = 0; s < count * bands; s++)
            values[s] = tx_scale_value(&colour, values[s]);
        return;
    }
    for (int c = 0; c < bands; c++) {
        struct tx_scale scale = c == store->alpha ? store->opacity : colour;
        for (int x = 0; x < count; x++)
            values[x * bands + c] = tx_scale_value(&scale, values[x * bands + c]);
    }
}

/* Moves valid values off nodata, to the side that they lay on. */
TX_OUTLINED void tx_avoid_nodata(const struct tx_store *store, real *values, int count, int bands)
{
    real low = (real)store->low, high = (real)store->high, nodata = (real)store->fill;
    real below = (real)store->below, above = (real)store->above;
    real first = (real)store->reserved.low, last = (real)store->reserved.high;
    real near_low = TX_MIN(first, below / 2 + first / 2);
    real near_high = TX_MAX(last, above / 2 + last / 2);
    if (!store->joint) {
        count *= bands;
        bands = 1;
    }
    for (int x = 0; x < count; x++, values += bands) {
        int near = 0, missing = 0;
        for (int c = 0; store->joint && c < 3; c++) {
            real value = tx_clip(values[c], low, high);
            near += value >= near_low && value <= near_high;
            missing += tx_is_nan(value);
        }
        for (int c = 0; c < bands; c++) {
            real value = tx_clip(values[c], low, high);
            bool joined = store->joint && c < 3;
            if (joined ? near == 3 : value >= near_low && value <= near_high)
                value = value < nodata ? below : above;
            values[c] = joined && missing ? TX_REAL_NAN : value;
        }
    }
}

/* Everything but rounding. Missing samples come out as NaN. */
TX_KERNEL void tx_finish(const struct tx_store *store, real *values, const real *missing, int count,
                         int bands)
{
    if (missing)
        tx_join_missing(values, missing, count * bands);
    if (store->alpha_unit != 0 || store->clear_unseen) {
        if (store->alpha == bands - 1)
            tx_divide_alpha(store, values, count, bands, bands - 1);
        else
            tx_divide_alpha(store, values, count, bands, store->alpha);
    }
    if (store->curved)
        tx_change_light(values, count, bands, store->curved, (real)store->full, store->min_is_white,
                        false);
    if (store->scaled)
        tx_scale_values(store, values, count, bands);
    if (store->inverted)
        tx_invert(values, count, bands, store->inverted, (real)store->high);
    if (store->bilevel)
        for (int s = 0; s < count * bands; s++)
            values[s] = values[s] >= (real)127.5 ? 255 : values[s] * 0;
    if (store->reserve_fill)
        tx_avoid_nodata(store, values, count, bands);
}

/* The number that is stored for a value: rounding, ties to even, is defined here alone. */
TX_KERNEL real tx_quantise(real value, enum tx_type type, real low, real high, real fill)
{
    value = tx_is_nan(value) ? fill : tx_clip(value, low, high);
    return tx_type_is_float(type) ? value : tx_rint(value);
}

TX_KERNEL void tx_narrow(const struct tx_store *store, enum tx_type type,
                         const real *restrict values, int samples, uint8_t *restrict dst)
{
    real low = (real)store->low, high = (real)store->high, fill = (real)store->fill;
    for (int s = 0; s < samples; s++)
        tx_sample_set(dst, type, s, tx_quantise(values[s], type, low, high, fill));
}

/* Like tx_narrow for one texel, when a channel says which texels are missing. */
TX_KERNEL void tx_narrow_masked(const struct tx_store *store, enum tx_type type, const real *values,
                                uint8_t *dst)
{
    bool missing = false;
    for (int c = 0; c < store->bands; c++)
        missing |= tx_is_nan(values[c]);
    tx_narrow(store, type, values, store->bands, dst);
    if (missing || store->mask != store->alpha)
        tx_sample_set(dst, type, store->mask, missing ? 0 : store->opaque);
}

/* Runs `call(type)` with the sample type as a constant, so that loops inside it vectorise. */
#define TX_WITH_CONSTANT_TYPE(type, call) \
    switch (type) {                       \
    case TX_U8:                           \
        call(TX_U8);                      \
        break;                            \
    case TX_U16:                          \
        call(TX_U16);                     \
        break;                            \
    case TX_I16:                          \
        call(TX_I16);                     \
        break;                            \
    case TX_F32:                          \
        call(TX_F32);                     \
        break;                            \
    case TX_F64:                          \
        call(TX_F64);                     \
        break;                            \
    default:                              \
        call(type);                       \
    }

/* The same for a number of bands. */
#define TX_WITH_CONSTANT_BANDS(bands, call) \
    switch (bands) {                        \
    case 1:                                 \
        call(1);                            \
        break;                              \
    case 2:                                 \
        call(2);                            \
        break;                              \
    case 3:                                 \
        call(3);                            \
        break;                              \
    case 4:                                 \
        call(4);                            \
        break;                              \
    default:                                \
        call(bands);                        \
    }
