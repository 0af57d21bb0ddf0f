/* Colour is a sum divided by the sum of alpha. Where negative weights nearly cancel that, the
 * quotient can be anything, so it is held near the colours of the visible texels under the filter.
 */
#pragma once

#include "kernels/footprint.h"
#include "kernels/store.h"

/* How far a colour may overshoot those texels, as a share of their range. */
#define TX_FAINT_OVERSHOOT 0.25

/* The inputs of output (x, y), before addressing, of which every `stride`th is looked at. Empty if
 * the output is just the border. */
TX_KERNEL struct tx_rect tx_texels_under(const struct tx_task *task, int x, int y, int *stride)
{
    struct tx_rect rect = {x, y, 1, 1}, none = {0, 0, 0, 0};
    *stride = 1;
    if (task->stage.kind == TX_STAGE_RESIZE)
        return tx_tap_rect(&task->stage, task->tables, rect);
    double point[2];
    tx_warp_point(task, task->stage.warp.mapping, x, y, point);
    if (!tx_point_is_finite(point))
        return none;
    struct tx_footprint footprint = tx_warp_footprint(task, x, y, point);
    if (!tx_warp_settle(&task->stage, footprint.reach, point))
        return none;
    struct tx_taps taps = tx_taps_of(&footprint, point);
    *stride = taps.stride;
    rect.x = taps.base[0] + taps.low[0];
    rect.y = taps.base[1] + taps.low[1];
    rect.width = taps.high[0] - taps.low[0] + 1;
    rect.height = taps.high[1] - taps.low[1] + 1;
    return rect;
}

/* The working value of band `c` at (x, y), before addressing; NaN if it cannot be seen. */
TX_DEVICE real tx_visible_colour(const struct tx_task *task, int x, int y, int c)
{
    const struct tx_load *load = &task->stage.load;
    const double *border = TX_TABLE(double, task, task->stage.border);
    int i = tx_window_address(task, 0, x), j = tx_window_address(task, 1, y);
    bool outside = i == TX_OUTSIDE || j == TX_OUTSIDE;
    if (outside ? tx_is_skipped(&task->stage, i, j)
                : load->mask && tx_fetch_value(task, i, j, load->bands) == 0)
        return TX_REAL_NAN;
    double alpha = outside ? border[load->alpha] : tx_fetch_value(task, i, j, load->alpha);
    double stored = outside ? border[c] : tx_fetch_value(task, i, j, c);
    real colour = (real)stored;
    if (!(alpha > 0) || !tx_is_finite(colour) || tx_span_holds(load->nodata, alpha) ||
        (!load->joint && tx_span_holds(load->nodata, stored)))
        return TX_REAL_NAN;
    if (c < load->curved)
        tx_change_light(&colour, 1, 1, 1, (real)load->full, load->min_is_white, true);
    return colour;
}

/* Takes texels from opposite corners in turn, as two are often enough to show that all is well. */
TX_DEVICE real tx_held_near(const struct tx_task *task, struct tx_rect under, int stride, int c,
                            real colour)
{
    int columns = (int)tx_divide_up(under.width, stride);
    int count = columns * (int)tx_divide_up(under.height, stride);
    real low = (real)INFINITY, high = -(real)INFINITY, held = colour;
    for (int k = 0; k < count; k++) {
        int at = k % 2 ? count - 1 - k / 2 : k / 2;
        real seen = tx_visible_colour(task, under.x + at % columns * stride,
                                      under.y + at / columns * stride, c);
        if (tx_is_nan(seen))
            continue;
        low = TX_MIN(low, seen);
        high = TX_MAX(high, seen);
        real rounding = (real)0x1p-18 * TX_MAX(tx_abs(low), tx_abs(high));
        real margin = tx_fma((real)TX_FAINT_OVERSHOOT, high - low, rounding);
        held = tx_clip(colour, low - margin, high + margin);
        if (held == colour)
            break;
    }
    return held;
}

TX_KERNEL bool tx_is_faint(const struct tx_store *store, real alpha)
{
    return (alpha != 0) & (alpha < (real)store->full / 2);
}

/* Corrects the sums of output (x, y), whose alpha is faint. */
TX_DEVICE void tx_steady_colours(const struct tx_task *task, int x, int y, real *sums)
{
    const struct tx_store *store = &task->stage.store;
    int stride;
    struct tx_rect under = tx_texels_under(task, x, y, &stride);
    real alpha = sums[store->alpha];
    for (int c = 0; c < store->bands; c++) {
        real colour = sums[c] / alpha;
        real held = c == store->alpha ? colour : tx_held_near(task, under, stride, c, colour);
        sums[c] = held == colour ? sums[c] : held * alpha;
    }
}
