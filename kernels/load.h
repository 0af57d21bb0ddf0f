/* Stored samples to working values. Each function takes a run of `count` texels: a row on a CPU,
 * one texel on a GPU. */
#pragma once

#include "kernels/fetch.h"
#include "kernels/maths.h"

/* Working values for a rectangle of texels. */
struct tx_tile {
    real *values;
    real *missing;    /* laid out alike: 1 for a missing sample, else 0. NULL if none is. */
    ptrdiff_t stride; /* values from one row to the next */
    ptrdiff_t border; /* for a warp, where the border texel lies */
};

/* The numbers of the texel for which tx_window_address gave (i, j). NaN stands for hidden. */
TX_DEVICE void tx_load_texel(const struct tx_task *task, int i, int j, real *values)
{
    const struct tx_load *load = &task->stage.load;
    if (i == TX_OUTSIDE || j == TX_OUTSIDE) {
        /* Only the gradient tells a skipped texel from a missing one by its value. */
        bool hidden = task->stage.kind == TX_STAGE_GRADIENT && tx_is_skipped(&task->stage, i, j);
        for (int c = 0; c < load->bands; c++)
            values[c] = hidden ? TX_REAL_NAN : (real)TX_TABLE(double, task, task->stage.border)[c];
        return;
    }
    bool hidden = load->mask && tx_fetch_value(task, i, j, load->bands) == 0;
    for (int c = 0; c < load->bands; c++)
        values[c] = hidden ? TX_REAL_NAN : (real)tx_fetch_value(task, i, j, c);
}

TX_KERNEL bool tx_is_within(real value, real low, real high)
{
    return (value >= low) & (value <= high);
}

TX_KERNEL void tx_mark_nodata(const struct tx_load *load, real *values, int count, int bands)
{
    real low = (real)load->nodata.low, high = (real)load->nodata.high;
    for (int s = 0; !load->joint && s < count * bands; s++)
        values[s] = tx_is_within(values[s], low, high) ? TX_REAL_NAN : values[s];
    for (int x = 0; load->joint && x < count; x++, values += bands) {
        bool all = true;
        for (int c = 0; c < 3; c++)
            all &= tx_is_within(values[c], low, high);
        for (int c = 0; c < bands; c++)
            values[c] =
                (c < 3 ? all : tx_is_within(values[c], low, high)) ? TX_REAL_NAN : values[c];
    }
}

/* Turns every missing sample into NaN, and tells whether there is one. */
TX_KERNEL bool tx_mark_missing(const struct tx_load *load, real *values, int count, int bands)
{
    if (load->has_nodata)
        tx_mark_nodata(load, values, count, bands);
    real infinity = load->keep_infinite ? TX_REAL_NAN : (real)INFINITY;
    int any = 0;
    for (int s = 0; s < count * bands; s++) {
        bool missing = tx_is_nan(values[s]) | (tx_abs(values[s]) == infinity);
        values[s] = missing ? TX_REAL_NAN : values[s];
        any |= missing;
    }
    return any;
}

/* Applies the sRGB curve or its inverse to the first `curved` bands. */
TX_OUTLINED void tx_apply_curve(real *values, int count, int bands, int curved, real full,
                                bool to_linear)
{
    if (curved == bands) {
        count *= bands;
        bands = curved = 1;
    }
    real unit = 1 / full;
    for (int c = 0; c < curved; c++) {
        for (int x = 0; x < count; x++) {
            real value = values[x * bands + c] * unit;
            values[x * bands + c] =
                full * (to_linear ? tx_srgb_to_linear(value) : tx_linear_to_srgb(value));
        }
    }
}

TX_OUTLINED void tx_invert(real *values, int count, int bands, int inverted, real full)
{
    for (int x = 0; x < count; x++)
        for (int c = 0; c < inverted; c++)
            values[x * bands + c] = full - values[x * bands + c];
}

/* tx_apply_curve for samples that may count down from white. */
TX_KERNEL void tx_change_light(real *values, int count, int bands, int curved, real full,
                               bool min_is_white, bool to_linear)
{
    if (min_is_white)
        tx_invert(values, count, bands, curved, full);
    tx_apply_curve(values, count, bands, curved, full, to_linear);
    if (min_is_white)
        tx_invert(values, count, bands, curved, full);
}

TX_KERNEL void tx_multiply_alpha(real *values, int count, int bands, int alpha)
{
    for (int x = 0; x < count; x++, values += bands) {
        real opacity = values[alpha];
        for (int c = 0; c < bands; c++)
            values[c] *= c == alpha ? 1 : opacity;
    }
}

/* Colour and alpha are divided in the end, so they must have been summed over the same texels. */
TX_OUTLINED void tx_miss_together(real *values, int count, int bands)
{
    for (int x = 0; x < count; x++, values += bands) {
        bool any = false;
        for (int c = 0; c < bands; c++)
            any |= tx_is_nan(values[c]);
        for (int c = 0; any && c < bands; c++)
            values[c] = TX_REAL_NAN;
    }
}

/* Turns stored numbers into what is filtered, with NaN for missing. Tells whether any is. */
TX_KERNEL bool tx_prepare(const struct tx_load *load, real *values, int count, int bands)
{
    bool any = load->may_miss && tx_mark_missing(load, values, count, bands);
    if (load->curved)
        tx_change_light(values, count, bands, load->curved, (real)load->full, load->min_is_white,
                        true);
    if (load->alpha >= 0 && any)
        tx_miss_together(values, count, bands);
    if (load->alpha == bands - 1) /* the usual place, as a constant */
        tx_multiply_alpha(values, count, bands, bands - 1);
    else if (load->alpha >= 0)
        tx_multiply_alpha(values, count, bands, load->alpha);
    return any;
}

/* Missing samples count as zero, and a second plane sums the weight that they had. Where that is
 * zero the result is divided by exactly 1, so leaving the plane out changes no bit. */
TX_KERNEL void tx_split_missing(real *restrict values, real *restrict missing, int samples)
{
    for (int s = 0; s < samples; s++) {
        missing[s] = tx_is_nan(values[s]) ? 1 : 0;
        values[s] = tx_is_nan(values[s]) ? 0 : values[s];
    }
}
