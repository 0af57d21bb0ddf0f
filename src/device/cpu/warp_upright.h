/* A run of outputs whose filter is widened along x and y, as when an affine warp shrinks evenly. A
 * weight is then a column's factor times a row's, and the filter is worked out once for each. */
#pragma once

#include "device/cpu/warp_one.h"

enum { MOST_UPRIGHT_TAPS = 256 };

/* With few taps, it is faster to take several outputs at once. */
static bool suits_upright(const struct tx_footprint *footprint)
{
    return footprint->uv == 0 && footprint->excess <= 1 &&
           footprint->reach[0] * footprint->reach[1] > 5 &&
           2 * TX_MAX(footprint->reach[0], footprint->reach[1]) < MOST_UPRIGHT_TAPS - 1;
}

struct factors {
    int count[2];
    real along[2][MOST_UPRIGHT_TAPS + TX_TAP_BATCH]; /* a quad can be read from any tap on */
};

TX_KERNEL void find_factors(enum tx_filter_id filter, const struct tx_taps *taps,
                            struct factors *restrict factors)
{
    for (int a = 0; a < 2; a++) {
        real slope = a ? taps->vv : taps->uu, share = a ? TX_WIDE_SHARE : 1;
        factors->count[a] = taps->high[a] - taps->low[a] + 1;
        for (int first = 0; first < factors->count[a] + 3; first += TX_TAP_BATCH) {
            TX_NO_UNROLL
            for (int k = 0; k < TX_TAP_BATCH; k++) {
                real distance = (real)(taps->low[a] + first + k) - taps->fraction[a];
                factors->along[a][first + k] =
                    share * tx_tap_factor(filter, taps, a, slope * distance);
            }
        }
    }
}

/* Adds `rows` rows from row `j` on, at most four, as tx_warp_general does one after the other. */
TX_KERNEL void add_upright_rows(const struct factors *factors, const real *texel, ptrdiff_t stride,
                                int bands, int j, int rows, tx_quad *sum, real *total)
{
    tx_quad down = tx_quad_load(factors->along[1] + j, 4), totals = {0}, sums[4] = {0};
    texel += j * stride;
    for (int i = 0; i < factors->count[0]; i++, texel += bands) {
        tx_quad weights = tx_quad_scale(factors->along[0][i], down);
        totals += weights;
        TX_UNROLL
        for (int r = 0; r < rows; r++)
            sums[r] = tx_quad_fma(weights[r], tx_quad_load(texel + r * stride, 4), sums[r]);
    }
    TX_UNROLL
    for (int r = 0; r < rows; r++) {
        *sum += sums[r];
        *total += totals[r];
    }
}

static void sum_upright(const struct factors *factors, const real *first, ptrdiff_t stride,
                        int bands, real *result)
{
    for (int c = 0; c < bands; c += 4) {
        tx_quad sum = {0};
        real total = 0;
        int j = 0, rows = factors->count[1];
        for (; j + 4 <= rows; j += 4)
            add_upright_rows(factors, first + c, stride, bands, j, 4, &sum, &total);
        if (rows & 2)
            add_upright_rows(factors, first + c, stride, bands, j, 2, &sum, &total);
        if (rows & 1)
            add_upright_rows(factors, first + c, stride, bands, rows - 1, 1, &sum, &total);
        tx_quad_store(result + c, tx_quad_scale(1 / total, sum), 4);
    }
}

/* False unless every tap is inside the image. */
static bool warp_upright(const struct tx_task *task, const struct tx_tile *tile,
                         const double point[2], real *values, real *missing)
{
    const struct tx_stage *stage = &task->stage;
    for (int a = 0; a < 2; a++) {
        double margin = stage->warp.footprint.reach[a];
        if (!(point[a] > margin && point[a] < stage->axis[a].size - margin))
            return false;
    }
    struct tx_taps taps = tx_tap_box(&stage->warp.footprint, point);
    struct factors factors;
#define FIND(filter) find_factors(filter, &taps, &factors)
    TX_WITH_CONSTANT_FILTER(stage->warp.filter, FIND)
#undef FIND
    ptrdiff_t first =
        tx_tile_offset(task, tile, tx_window_index(task, 0, taps.base[0] + taps.low[0]),
                       tx_window_index(task, 1, taps.base[1] + taps.low[1]));
    sum_upright(&factors, tile->values + first, tile->stride, stage->load.bands, values);
    if (tile->missing)
        sum_upright(&factors, tile->missing + first, tile->stride, stage->load.bands, missing);
    return true;
}

static void warp_upright_run(const struct tx_task *task, const struct tx_tile *tile, int x, int y,
                             int count, real *values, real *missing)
{
    double points[2][WARP_RUN];
    const double *reach = task->stage.warp.footprint.reach;
    find_points(task, x, y, count, points);
    for (int k = 0, bands = task->stage.load.bands; k < count; k++) {
        double point[2] = {points[0][k], points[1][k]};
        if (tx_point_is_finite(point) && !tx_warp_settle(&task->stage, reach, point))
            tx_warp_outside(task, tile, true, values + k * bands, missing + k * bands);
        else if (!warp_upright(task, tile, point, values + k * bands, missing + k * bands))
            warp_one(task, tile, x + k, y, values + k * bands, missing + k * bands);
    }
}
