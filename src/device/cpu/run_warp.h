/* Filtered warps. Where the filter is not widened, the taps of a run of outputs are worked out
 * together, which vectorises; any other output is tx_warp_texel's. */
#pragma once

#include "device/cpu/tiles.h"
#include "kernels/warp.h"

enum { WARP_RUN = 64 };

struct unit_run {
    double points[2][WARP_RUN];
    int column[WARP_RUN], row[WARP_RUN]; /* of the first tap, in the window */
    int inside[WARP_RUN];
    real scale[WARP_RUN];
    real weights[4 * TX_MAX_RADIUS * WARP_RUN];
};

/* Loads the whole window, and the border in a row after it. */
static bool load_warp_tile(const struct tx_task *task, struct tx_workspace *space,
                           struct tx_tile *tile, struct tx_error *err)
{
    const struct tx_load *load = &task->stage.load;
    int width = task->input.rect.width, height = task->input.rect.height;
    *tile = (struct tx_tile){.stride = padded_stride((ptrdiff_t)width * load->bands)};
    if (!reserve_reals(&space->values, tile_samples(tile, height + 1), &tile->values, err))
        return false;
    if (!space->fresh) {
        tile->missing = space->any_missing ? (real *)space->missing.data : NULL;
        return true;
    }
    space->any_missing = false;
    for (int j = 0; j < height; j++) {
        widen_run(task, 0, j, width, tile->values + j * tile->stride);
        space->any_missing |= prepare_row(load, tile->values + j * tile->stride, width);
    }
    real *border = tile->values + height * tile->stride;
    tx_load_texel(task, TX_OUTSIDE, TX_OUTSIDE, border);
    space->any_missing |= prepare_row(load, border, 1);
    return split_tile(tile, width * load->bands, height + 1, space, err);
}

static void find_points(const struct tx_task *task, int x, int y, int count,
                        struct unit_run *restrict run)
{
    double point[2];
    enum tx_mapping mapping = task->stage.warp.mapping;
    for (int k = 0; mapping == TX_AFFINE && k < WARP_RUN; k++) {
        tx_warp_point(task, TX_AFFINE, x + k, y, point);
        run->points[0][k] = point[0];
        run->points[1][k] = point[1];
    }
    for (int k = 0; mapping != TX_AFFINE && k < WARP_RUN; k++) {
        tx_warp_point(task, mapping, x + TX_MIN(k, count - 1), y, point);
        run->points[0][k] = point[0];
        run->points[1][k] = point[1];
    }
}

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

/* Not inlined, so that the large general code exists once. */
__attribute__((noinline)) static void warp_one(const struct tx_task *task,
                                               const struct tx_tile *tile, int x, int y,
                                               real *values, real *missing)
{
    tx_warp_texel(task, tile, x, y, values, missing);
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
    find_points(task, x, y, count, &run);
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

static void warp_run(const struct tx_task *task, const struct tx_tile *tile, int x, int y,
                     int count, real *values, real *missing)
{
    int bands = task->stage.load.bands;
    if (!task->stage.warp.varying && task->stage.warp.footprint.unit)
        warp_unit_run(task, tile, x, y, count, values, missing);
    else
        for (int k = 0; k < count; k++)
            warp_one(task, tile, x + k, y, values + k * bands, missing + k * bands);
}

static bool run_warp(const struct tx_task *task, struct tx_workspace *space, struct tx_error *err)
{
    struct tx_rect rect = task->rect;
    ptrdiff_t stride = padded_stride((ptrdiff_t)WARP_RUN * task->stage.load.bands);
    struct tx_tile tile;
    real *results;
    if (!load_warp_tile(task, space, &tile, err) ||
        !reserve_reals(&space->scratch[0], 2 * stride, &results, err))
        return false;
    for (int x = rect.x; x < rect.x + rect.width; x += WARP_RUN) {
        int count = TX_MIN(WARP_RUN, rect.x + rect.width - x);
        for (int y = rect.y; y < rect.y + rect.height; y++) {
            warp_run(task, &tile, x, y, count, results, results + stride);
            store_row(task, results, tile.missing ? results + stride : NULL, count, x, y);
        }
    }
    return true;
}
