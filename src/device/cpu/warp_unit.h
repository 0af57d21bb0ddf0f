/* A run of outputs whose filter is not widened. */
#pragma once

#include "device/cpu/warp_points.h"

struct unit_run {
    double points[2][WARP_RUN];
    int column[WARP_RUN], row[WARP_RUN]; /* of the first tap, in the window */
    int inside[WARP_RUN];
    real scale[WARP_RUN];
    real weights[4 * TX_MAX_RADIUS * WARP_RUN];
};

TX_KERNEL void find_unit_taps(enum tx_filter_id filter, const struct tx_task *task,
                              struct unit_run *restrict run)
{
    int size[2] = {task->stage.axis[0].size, task->stage.axis[1].size};
    for (int k = 0; k < WARP_RUN; k++) {
        int first[2];
        run->inside[k] =
            tx_unit_taps(filter, size, (double[]){run->points[0][k], run->points[1][k]}, first,
                         run->weights + k, WARP_RUN, run->scale + k);
        run->column[k] = tx_window_index(task, 0, first[0]);
        run->row[k] = tx_window_index(task, 1, first[1]);
    }
}

/* An output with taps outside the image. Most such are simply the border. */
static void warp_at_edge(const struct tx_task *task, const struct tx_tile *tile, double point[2],
                         int x, int y, real *values, real *missing)
{
    if (tx_point_is_finite(point) &&
        !tx_warp_settle(&task->stage, task->stage.warp.footprint.reach, point))
        tx_warp_outside(task, tile, true, values, missing);
    else
        warp_one(task, tile, x, y, values, missing);
}

/* Does one plane of the outputs from `k` on that are inside, and returns the first that is not. */
TX_KERNEL int apply_while_inside(enum tx_filter_id filter, const struct unit_run *run, int k,
                                 int count, const real *plane, ptrdiff_t stride, int bands,
                                 real *results)
{
    for (; k < count && run->inside[k]; k++)
        tx_unit_apply(filter, plane + run->row[k] * stride + (ptrdiff_t)run->column[k] * bands,
                      stride, bands, run->weights + k, WARP_RUN, run->scale[k],
                      results + k * bands);
    return k;
}

__attribute__((noinline)) static int apply_unit_taps(const struct tx_stage *stage,
                                                     const struct unit_run *run, int k, int count,
                                                     const real *plane, ptrdiff_t stride,
                                                     real *results)
{
    /* Only the number of taps matters here, so one filter stands for all of its radius. */
    int radius = tx_filter_radius(stage->warp.filter);
#define APPLY(bands)                                                                              \
    k = radius == 1 ? apply_while_inside(TX_LINEAR, run, k, count, plane, stride, bands, results) \
        : radius == 2                                                                             \
            ? apply_while_inside(TX_CUBIC, run, k, count, plane, stride, bands, results)          \
            : apply_while_inside(TX_LANCZOS3, run, k, count, plane, stride, bands, results)
    TX_WITH_CONSTANT_BANDS(stage->load.bands, APPLY)
#undef APPLY
    return k;
}

static void warp_unit_run(const struct tx_task *task, const struct tx_tile *tile, int x, int y,
                          int count, real *values, real *missing)
{
    struct unit_run run;
    find_points(task, x, y, count, run.points);
#define FIND(filter) find_unit_taps(filter, task, &run)
    TX_WITH_CONSTANT_FILTER(task->stage.warp.filter, FIND)
#undef FIND
    int bands = task->stage.load.bands;
    for (int k = 0; k < count;) {
        if (tile->missing)
            apply_unit_taps(&task->stage, &run, k, count, tile->missing, tile->stride, missing);
        k = apply_unit_taps(&task->stage, &run, k, count, tile->values, tile->stride, values);
        for (; k < count && !run.inside[k]; k++)
            warp_at_edge(task, tile, (double[]){run.points[0][k], run.points[1][k]}, x + k, y,
                         values + k * bands, missing + k * bands);
    }
}
