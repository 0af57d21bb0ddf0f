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

TX_KERNEL void tx_mark_joint_nodata(real *values, int count, int bands, real nodata)
{
    for (int x = 0; x < count; x++, values += bands) {
        bool all = (values[0] == nodata) & (values[1] == nodata) & (values[2] == nodata);
        for (int c = 0; c < bands; c++)
            values[c] = (c < 3 ? all : values[c] == nodata) ? TX_REAL_NAN : values[c];
    }
}

/* Turns every missing sample into NaN, and tells whether there is one. */
TX_KERNEL bool tx_mark_missing(const struct tx_load *load, real *values, int count, int bands)
{
    if (load->has_nodata && load->joint)
        tx_mark_joint_nodata(values, count, bands, (real)load->nodata);
    real nodata = load->has_nodata && !load->joint ? (real)load->nodata : TX_REAL_NAN;
    real infinity = load->keep_infinite ? TX_REAL_NAN : (real)INFINITY;
    int any = 0;
    for (int s = 0; s < count * bands; s++) {
        bool missing =
            tx_is_nan(values[s]) | (values[s] == nodata) | (tx_abs(values[s]) == infinity);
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
        tx_apply_curve(values, count, bands, load->curved, (real)load->full, true);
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
