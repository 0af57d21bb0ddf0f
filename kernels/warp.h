/* A filtered warp. Its input is a tile of the window, with the border texel. */
#pragma once

#include "kernels/footprint.h"
#include "kernels/lanes.h"
#include "kernels/load.h"

/* What the weights along axis `a` of an unwidened filter are multiplied by. Dividing by their sum
 * undoes it. */
TX_KERNEL real tx_unit_share(int a)
{
    return a ? 1 : (real)1 / TX_HEADROOM;
}

/* The same for a widened filter, whose weights add up to about TX_MAX_EXACT_AREA at most. */
#define TX_WIDE_SHARE ((real)0x1p-13)

/* The weights of an unwidened filter along one axis, `step` apart; returns their sum. */
TX_KERNEL real tx_unit_weights(enum tx_filter_id filter, real fraction, real share, real *weights,
                               int step)
{
    int radius = tx_filter_radius(filter);
    real sum = 0;
    TX_UNROLL
    for (int t = 0; t < 2 * radius; t++) {
        int offset = t + 1 - radius;
        real distance = offset > 0 ? (real)offset - fraction : fraction - (real)offset;
        weights[t * step] = share * tx_filter_piece(filter, distance, offset == 0 || offset == 1);
        sum += weights[t * step];
    }
    return sum;
}

/* Works out an unwidened filter at a point: its first tap, the weights of each axis (y's after
 * x's) and the factor that makes them sum to 1. False unless every tap is inside the image. */
TX_KERNEL bool tx_unit_taps(enum tx_filter_id filter, const int size[2], const double point[2],
                            int first[2], real *weights, int step, real *scale)
{
    int radius = tx_filter_radius(filter);
    bool inside = true;
    real total = 1;
    TX_UNROLL
    for (int a = 0; a < 2; a++) {
        double shifted = point[a] - 0.5;
        shifted = shifted > -1 ? shifted : -1; /* also if it is NaN */
        shifted = shifted < size[a] ? shifted : size[a];
        double base = floor(shifted);
        first[a] = (int)base + 1 - radius;
        inside &= (first[a] >= 0) & (first[a] + 2 * radius <= size[a]);
        total *= tx_unit_weights(filter, (real)(shifted - base), tx_unit_share(a),
                                 weights + a * 2 * radius * step, step);
    }
    *scale = 1 / total;
    return inside;
}

/* Sums the taps that tx_unit_taps described. `tap(i, j)` gives a quad. */
#define TX_UNIT_SUM(sum, taps, weights, step, scale, tap)                    \
    do {                                                                     \
        (sum) = tx_quad_zero();                                              \
        TX_UNROLL                                                            \
        for (int j = 0; j < (taps); j++) {                                   \
            tx_quad row = tx_quad_scale((weights)[0], tap(0, j));            \
            TX_UNROLL                                                        \
            for (int i = 1; i < (taps); i++)                                 \
                row = tx_quad_fma((weights)[i * (step)], tap(i, j), row);    \
            (sum) = tx_quad_fma((weights)[((taps) + j) * (step)], row, sum); \
        }                                                                    \
        (sum) = tx_quad_scale(scale, sum);                                   \
    } while (0)

/* Applies an unwidened filter to one plane, from the texel at `first` on. */
TX_KERNEL void tx_unit_apply(enum tx_filter_id filter, const real *first, ptrdiff_t stride,
                             int bands, const real *weights, int step, real scale, real *result)
{
    for (int c = 0; c < bands; c += 4) {
        tx_quad sum;
#define TX_TAP(i, j) tx_quad_load(first + (j) * stride + (i) * bands + c, bands - c)
        TX_UNIT_SUM(sum, 2 * tx_filter_radius(filter), weights, step, scale, TX_TAP);
#undef TX_TAP
        tx_quad_store(result + c, sum, bands - c);
    }
}

/* Weights are worked out a batch at a time, apart from the sum, so that they vectorise. */
enum { TX_TAP_BATCH = TX_LANES > 1 ? 8 : 1 };

TX_KERNEL void tx_tap_batch(enum tx_filter_id filter, const struct tx_taps *taps, int i, int j,
                            real *weights)
{
    TX_NO_UNROLL
    for (int k = 0; k < TX_TAP_BATCH; k++)
        weights[k] = TX_WIDE_SHARE * tx_tap_weight(filter, taps, i + k, j);
}

struct tx_tap_sums {
    tx_quad values, missing;
    real weight;
};

/* Where in a tile the texel that tx_window_address gave as (i, j) starts. */
TX_KERNEL ptrdiff_t tx_tile_offset(const struct tx_task *task, const struct tx_tile *tile, int i,
                                   int j)
{
    if (i == TX_OUTSIDE || j == TX_OUTSIDE)
        return tile->border;
    return j * tile->stride + (ptrdiff_t)i * task->stage.load.bands;
}

TX_KERNEL void tx_add_tap(struct tx_tap_sums *sums, const struct tx_tile *tile, ptrdiff_t offset,
                          int count, real weight)
{
    sums->weight += weight;
    sums->values = tx_quad_fma(weight, tx_quad_load(tile->values + offset, count), sums->values);
    if (tile->missing)
        sums->missing =
            tx_quad_fma(weight, tx_quad_load(tile->missing + offset, count), sums->missing);
}

TX_KERNEL void tx_add_tap_row(struct tx_tap_sums *sums, const struct tx_tap_sums *row)
{
    sums->values = tx_quad_fma(1, row->values, sums->values);
    sums->missing = tx_quad_fma(1, row->missing, sums->missing);
    sums->weight += row->weight;
}

TX_KERNEL void tx_put_tap_sums(const struct tx_tap_sums *sums, const struct tx_tile *tile,
                               int count, real *values, real *missing)
{
    tx_quad_store(values, tx_quad_scale(1 / sums->weight, sums->values), count);
    if (tile->missing)
        tx_quad_store(missing, tx_quad_scale(1 / sums->weight, sums->missing), count);
}

/* Sums one row of a footprint, for the four bands from `c` on. */
TX_KERNEL struct tx_tap_sums tx_sum_tap_row(enum tx_filter_id filter, const struct tx_task *task,
                                            const struct tx_tile *tile, const struct tx_taps *taps,
                                            int j, int c)
{
    int bands = task->stage.load.bands, low, high;
    tx_tap_row(filter, taps, j, &low, &high);
    struct tx_tap_sums sums = {tx_quad_zero(), tx_quad_zero(), 0};

    int left = taps->base[0] + low, row = tx_window_address(task, 1, taps->base[1] + j);
    if (taps->stride == 1 && row != TX_OUTSIDE && left >= 0 &&
        taps->base[0] + high < task->stage.axis[0].size) {
        ptrdiff_t offset = tx_tile_offset(task, tile, tx_window_index(task, 0, left), row) + c;
        for (int i = low; i <= high; i += TX_TAP_BATCH) {
            real weights[TX_TAP_BATCH];
#define TX_WEIGH(filter) tx_tap_batch(filter, taps, i, j, weights)
            TX_WITH_CONSTANT_FILTER(filter, TX_WEIGH)
#undef TX_WEIGH
            for (int k = 0; k < TX_TAP_BATCH && i + k <= high; k++, offset += bands)
                tx_add_tap(&sums, tile, offset, bands - c, weights[k]);
        }
        return sums;
    }

    for (int i = low; i <= high; i += taps->stride) {
        int x = i, y = j;
        if (taps->stride > 1)
            tx_jitter_tap(taps, &x, &y);
        real weight = TX_WIDE_SHARE * tx_tap_weight(filter, taps, x, y);
        x = tx_window_address(task, 0, taps->base[0] + x);
        y = taps->stride > 1 ? tx_window_address(task, 1, taps->base[1] + y) : row;
        if (!tx_is_skipped(&task->stage, x, y))
            tx_add_tap(&sums, tile, tx_tile_offset(task, tile, x, y) + c, bands - c, weight);
    }
    return sums;
}

/* Any filter shape, anywhere. Summing each row apart keeps long sums accurate. */
TX_OUTLINED void tx_warp_general(enum tx_filter_id filter, const struct tx_task *task,
                                 const struct tx_tile *tile, const struct tx_taps *taps,
                                 real *values, real *missing)
{
    int bands = task->stage.load.bands;
    for (int c = 0; c < bands; c += 4) {
        struct tx_tap_sums sums = {tx_quad_zero(), tx_quad_zero(), 0};
        for (int j = taps->low[1]; j <= taps->high[1]; j += taps->stride) {
            struct tx_tap_sums row = tx_sum_tap_row(filter, task, tile, taps, j, c);
            tx_add_tap_row(&sums, &row);
        }
        tx_put_tap_sums(&sums, tile, bands - c, values + c, missing + c);
    }
}

/* The border value, or a missing texel. */
TX_KERNEL void tx_warp_outside(const struct tx_task *task, const struct tx_tile *tile, bool finite,
                               real *values, real *missing)
{
    ptrdiff_t border = tx_tile_offset(task, tile, TX_OUTSIDE, TX_OUTSIDE);
    for (int c = 0; c < task->stage.load.bands; c++) {
        values[c] = finite ? tile->values[border + c] : TX_REAL_NAN;
        if (tile->missing)
            missing[c] = tile->missing[border + c];
    }
}

/* Like tx_unit_taps, but anywhere: each column and row of taps is addressed once. Gives the
 * factor. */
TX_KERNEL real tx_unit_address(enum tx_filter_id filter, const struct tx_task *task,
                               const double point[2], int index[2][2 * TX_MAX_RADIUS],
                               real *weights)
{
    int taps = 2 * tx_filter_radius(filter);
    real total = 1;
    TX_UNROLL
    for (int a = 0; a < 2; a++) {
        double base = floor(point[a] - 0.5);
        real *row = weights + a * taps, sum = 0;
        tx_unit_weights(filter, (real)(point[a] - 0.5 - base), tx_unit_share(a), row, 1);
        TX_UNROLL
        for (int t = 0; t < taps; t++) {
            index[a][t] = tx_window_address(task, a, (int)base + 1 - taps / 2 + t);
            row[t] =
                index[a][t] == TX_OUTSIDE && task->stage.axis[a].address == TX_SKIP ? 0 : row[t];
            sum += row[t];
        }
        total *= sum;
    }
    return 1 / total;
}

TX_KERNEL void tx_warp_unit(enum tx_filter_id filter, const struct tx_task *task,
                            const struct tx_tile *tile, const double point[2], real *values,
                            real *missing)
{
    int taps = 2 * tx_filter_radius(filter), bands = task->stage.load.bands,
        index[2][2 * TX_MAX_RADIUS];
    real weights[4 * TX_MAX_RADIUS], scale = tx_unit_address(filter, task, point, index, weights);
    for (int plane = 0; plane < (tile->missing ? 2 : 1); plane++) {
        for (int c = 0; c < bands; c += 4) {
            const real *input = (plane ? tile->missing : tile->values) + c;
            tx_quad sum;
#define TX_TAP(i, j) \
    tx_quad_load(input + tx_tile_offset(task, tile, index[0][i], index[1][j]), bands - c)
            TX_UNIT_SUM(sum, taps, weights, 1, scale, TX_TAP);
#undef TX_TAP
            tx_quad_store((plane ? missing : values) + c, sum, bands - c);
        }
    }
}

/* The working values of output (x, y). `missing` is written only if the tile has that plane. */
TX_KERNEL void tx_warp_texel(const struct tx_task *task, const struct tx_tile *tile, int x, int y,
                             real *values, real *missing)
{
    const struct tx_stage *stage = &task->stage;
    double point[2];
    tx_warp_point(task, stage->warp.mapping, x, y, point);
    if (!tx_point_is_finite(point)) {
        tx_warp_outside(task, tile, false, values, missing);
        return;
    }
    struct tx_footprint footprint = tx_warp_footprint(task, x, y, point);
    if (!tx_warp_settle(stage, footprint.reach, point)) {
        tx_warp_outside(task, tile, true, values, missing);
        return;
    }

    if (footprint.unit) {
#define TX_UNIT(filter) tx_warp_unit(filter, task, tile, point, values, missing)
        TX_WITH_CONSTANT_FILTER(stage->warp.filter, TX_UNIT)
#undef TX_UNIT
        return;
    }
    struct tx_taps taps = tx_taps_of(&footprint, point);
    tx_warp_general(stage->warp.filter, task, tile, &taps, values, missing);
}
