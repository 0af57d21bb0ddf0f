/* Filtered warps. Where the filter is not widened, the taps of a run of outputs are worked out
 * together, which vectorises; any other output is tx_warp_texel's. */
#pragma once

#include "device/cpu/tiles.h"
#include "kernels/warp.h"

enum { WARP_RUN = 64 };

struct unit_run {
    int first[2][WARP_RUN];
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

TX_KERNEL void find_unit_taps(enum tx_filter_id filter, const struct tx_task *task, int x, int y,
                              int count, struct unit_run *restrict run)
{
    double points[2][WARP_RUN];
    enum tx_mapping mapping = task->stage.warp.mapping;
    for (int k = 0; k < WARP_RUN; k++) {
        double point[2];
        if (mapping == TX_AFFINE)
            tx_warp_point(task, TX_AFFINE, x + k, y, point);
        else
            tx_warp_point(task, mapping, x + TX_MIN(k, count - 1), y, point);
        points[0][k] = point[0];
        points[1][k] = point[1];
    }
    int size[2] = {task->stage.axis[0].size, task->stage.axis[1].size};
    for (int k = 0; k < WARP_RUN; k++) {
        int first[2];
        run->inside[k] = tx_unit_taps(filter, size, (double[]){points[0][k], points[1][k]}, first,
                                      run->weights + k, WARP_RUN, run->scale + k);
        run->first[0][k] = tx_window_index(task, 0, first[0]);
        run->first[1][k] = tx_window_index(task, 1, first[1]);
    }
}

/* Not inlined, so that the large general code exists once. */
__attribute__((noinline)) static void warp_one(const struct tx_task *task,
                                               const struct tx_tile *tile, int x, int y,
                                               real *values, real *missing)
{
    tx_warp_texel(task, tile, x, y, values, missing);
}

TX_KERNEL void warp_unit_run(enum tx_filter_id filter, const struct tx_task *task,
                             const struct tx_tile *tile, int x, int y, int count, real *values,
                             real *missing)
{
    struct unit_run run;
    find_unit_taps(filter, task, x, y, count, &run);
    int bands = task->stage.load.bands;
    struct tx_tile input = *tile;
    for (int k = 0; k < count; k++, values += bands, missing += bands) {
        if (!run.inside[k]) {
            warp_one(task, tile, x + k, y, values, missing);
            continue;
        }
        ptrdiff_t offset = run.first[1][k] * input.stride + run.first[0][k] * bands;
        tx_unit_apply(filter, input.values + offset, input.stride, bands, run.weights + k, WARP_RUN,
                      run.scale[k], values);
        if (input.missing)
            tx_unit_apply(filter, input.missing + offset, input.stride, bands, run.weights + k,
                          WARP_RUN, run.scale[k], missing);
    }
}

static void warp_run(const struct tx_task *task, const struct tx_tile *tile, int x, int y,
                     int count, real *values, real *missing)
{
    const struct tx_warp *warp = &task->stage.warp;
    if (!warp->varying && warp->footprint.unit) {
#define WARP(filter) warp_unit_run(filter, task, tile, x, y, count, values, missing)
        TX_WITH_CONSTANT_FILTER(warp->filter, WARP)
#undef WARP
        return;
    }
    int bands = task->stage.load.bands;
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
