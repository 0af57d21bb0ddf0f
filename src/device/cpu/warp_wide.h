/* A run of outputs whose filter may be widened. Those with few taps go TX_TAP_BATCH at a time: each
 * tap's weight is worked out for all of them at once. */
#pragma once

#include "device/cpu/warp_unit.h"

struct wide_run {
    struct unit_run plain; /* the points, and the taps of the outputs that are not widened */
    double jacobians[4][WARP_RUN], reach[2][WARP_RUN];
    int unit[WARP_RUN];
    int base[2][WARP_RUN], low[2][WARP_RUN], high[2][WARP_RUN];
    real fraction[2][WARP_RUN], box[2][WARP_RUN], uu[WARP_RUN], uv[WARP_RUN], vv[WARP_RUN];
    int batched[WARP_RUN]; /* it is widened, but has few taps, all inside the image */
};

/* The weights of a batch, by row and column from each output's own first tap. */
typedef real batch_weights[TX_NARROW_TAPS][TX_NARROW_TAPS][TX_TAP_BATCH];

TX_KERNEL void note_jacobian(const struct tx_task *task, int x, int y, int k,
                             struct wide_run *restrict run)
{
    double jacobian[2][2];
    tx_warp_jacobian(task, x, y, (double[]){run->plain.points[0][k], run->plain.points[1][k]},
                     jacobian);
    TX_UNROLL
    for (int i = 0; i < 4; i++)
        run->jacobians[i][k] = jacobian[i / 2][i % 2];
}

/* The test of the mapping lets the first loop vectorise. */
static void find_jacobians(const struct tx_task *task, int x, int y, int count,
                           struct wide_run *restrict run)
{
    if (task->stage.warp.mapping != TX_MAP)
        for (int k = 0; k < WARP_RUN; k++)
            note_jacobian(task, x + k, y, k, run);
    else
        for (int k = 0; k < WARP_RUN; k++)
            note_jacobian(task, x + TX_MIN(k, count - 1), y, k, run);
}

TX_KERNEL void note_taps(struct wide_run *restrict run, int k, const struct tx_footprint *footprint,
                         const int size[2])
{
    double point[2];
    int batched = !footprint->unit;
    TX_UNROLL
    for (int a = 0; a < 2; a++) {
        bool inside = (run->plain.points[a][k] >= 0) & (run->plain.points[a][k] < size[a]);
        point[a] = inside ? run->plain.points[a][k] : 0;
        batched &= inside;
    }
    struct tx_taps taps = tx_tap_box(footprint, point);
    TX_UNROLL
    for (int a = 0; a < 2; a++) {
        batched &= (taps.base[a] + taps.low[a] >= 0) & (taps.base[a] + taps.high[a] < size[a]) &
                   (taps.high[a] - taps.low[a] < TX_NARROW_TAPS);
        run->base[a][k] = taps.base[a];
        run->low[a][k] = taps.low[a];
        run->high[a][k] = taps.high[a];
        run->fraction[a][k] = taps.fraction[a];
        run->box[a][k] = taps.box[a];
        run->reach[a][k] = footprint->reach[a];
    }
    run->uu[k] = taps.uu;
    run->uv[k] = taps.uv;
    run->vv[k] = taps.vv;
    run->batched[k] = batched;
    run->unit[k] = footprint->unit;
}

TX_KERNEL void find_varying_taps(enum tx_filter_id filter, const int size[2],
                                 struct wide_run *restrict run)
{
    for (int k = 0; k < WARP_RUN; k++) {
        const double jacobian[2][2] = {{run->jacobians[0][k], run->jacobians[1][k]},
                                       {run->jacobians[2][k], run->jacobians[3][k]}};
        struct tx_footprint footprint = tx_footprint_of(filter, jacobian);
        note_taps(run, k, &footprint, size);
    }
}

static void find_wide_taps(const struct tx_task *task, int x, int y, int count,
                           struct wide_run *restrict run)
{
    const struct tx_warp *warp = &task->stage.warp;
    const int size[2] = {task->stage.axis[0].size, task->stage.axis[1].size};
    find_points(task, x, y, count, run->plain.points);
    if (!warp->varying) {
        struct tx_footprint footprint = warp->footprint;
        for (int k = 0; k < WARP_RUN; k++)
            note_taps(run, k, &footprint, size);
        return;
    }
    find_jacobians(task, x, y, count, run);
    /* Only the support matters here, so one filter stands for all of its radius. */
    int radius = tx_filter_radius(warp->filter);
    if (warp->filter == TX_AREA)
        find_varying_taps(TX_AREA, size, run);
    else if (radius == 1)
        find_varying_taps(TX_LINEAR, size, run);
    else if (radius == 2)
        find_varying_taps(TX_CUBIC, size, run);
    else
        find_varying_taps(TX_LANCZOS3, size, run);
}

TX_KERNEL struct tx_taps taps_at(const struct wide_run *run, int k)
{
    return (struct tx_taps){.fraction = {run->fraction[0][k], run->fraction[1][k]},
                            .low = {run->low[0][k], run->low[1][k]},

                            .uu = run->uu[k],
                            .uv = run->uv[k],
                            .vv = run->vv[k],
                            .box = {run->box[0][k], run->box[1][k]}};
}

TX_KERNEL void weigh_batch(enum tx_filter_id filter, const struct wide_run *restrict run, int first,
                           const int extent[2],
                           real (*restrict weights)[TX_NARROW_TAPS][TX_TAP_BATCH])
{
    for (int j = 0; j < extent[1]; j++) {
        for (int i = 0; i < extent[0]; i++) {
            TX_NO_UNROLL
            for (int lane = 0; lane < TX_TAP_BATCH; lane++) {
                struct tx_taps taps = taps_at(run, first + lane);
                weights[j][i][lane] =
                    TX_WIDE_SHARE * tx_tap_weight(filter, &taps, taps.low[0] + i, taps.low[1] + j);
            }
        }
    }
}

TX_KERNEL void sum_batched(const struct tx_task *task, struct tx_tile tile,
                           const struct wide_run *run, int k, batch_weights weights, real *values,
                           real *missing)
{
    int bands = task->stage.load.bands;
    int columns = run->high[0][k] - run->low[0][k] + 1, rows = run->high[1][k] - run->low[1][k] + 1;
    ptrdiff_t first = tx_window_index(task, 1, run->base[1][k] + run->low[1][k]) * tile.stride +
                      (ptrdiff_t)tx_window_index(task, 0, run->base[0][k] + run->low[0][k]) * bands;
    for (int c = 0; c < bands; c += 4) {
        struct tx_tap_sums sums = {0};
        for (int j = 0; j < rows; j++) {
            struct tx_tap_sums row = {0};
            for (int i = 0; i < columns; i++)
                tx_add_tap(&row, &tile, first + j * tile.stride + i * bands + c, bands - c,
                           weights[j][i][k % TX_TAP_BATCH]);
            tx_add_tap_row(&sums, &row);
        }
        tx_put_tap_sums(&sums, &tile, bands - c, values + c, missing + c);
    }
}

static void warp_batch(const struct tx_task *task, const struct tx_tile *tile,
                       const struct wide_run *run, int first, int end, int x, int y, real *values,
                       real *missing)
{
    batch_weights weights;

    int extent[2] = {0, 0}, bands = task->stage.load.bands;
    for (int k = first; k < end; k++)
        for (int a = 0; run->batched[k] && a < 2; a++)
            extent[a] = TX_MAX(extent[a], run->high[a][k] - run->low[a][k] + 1);
#define WEIGH(filter) weigh_batch(filter, run, first, extent, weights)
    TX_WITH_CONSTANT_FILTER(task->stage.warp.filter, WEIGH)
#undef WEIGH
    for (int k = first; k < end; k++) {
        if (run->batched[k] && tile->missing)
            sum_batched(task, *tile, run, k, weights, values + k * bands, missing + k * bands);
        else if (run->batched[k])
            sum_batched(task, (struct tx_tile){tile->values, NULL, tile->stride, tile->border}, run,
                        k, weights, values + k * bands, missing);
        else if (run->unit[k] && run->plain.inside[k])
            apply_to_planes(&task->stage, tile, &run->plain, k, k + 1, values, missing);
        else
            warp_at_edge(task, tile, (double[]){run->plain.points[0][k], run->plain.points[1][k]},
                         (double[]){run->reach[0][k], run->reach[1][k]}, x + k, y,
                         values + k * bands, missing + k * bands);
    }
}

static void warp_wide_run(const struct tx_task *task, const struct tx_tile *tile, int x, int y,
                          int count, real *values, real *missing)
{
    struct wide_run run;
    find_wide_taps(task, x, y, count, &run);
    int any_unit = 0;
    for (int k = 0; k < WARP_RUN; k++)
        any_unit |= run.unit[k];
    if (any_unit)
        find_unit_run(task, &run.plain);
    for (int first = 0; first < count; first += TX_TAP_BATCH)
        warp_batch(task, tile, &run, first, TX_MIN(first + TX_TAP_BATCH, count), x, y, values,
                   missing);
}
