/* Filtered warps, a run of outputs at a time. */
#pragma once

#include "device/cpu/warp_unit.h"
#include "device/cpu/warp_upright.h"
#include "device/cpu/warp_wide.h"

/* Loads the whole window, and the border in a row after it. */
static bool load_warp_tile(const struct tx_task *task, struct tx_workspace *space,
                           struct tx_tile *tile, struct tx_error *err)
{
    const struct tx_load *load = &task->stage.load;
    int width = task->input.rect.width, height = task->input.rect.height;
    *tile = (struct tx_tile){.stride = padded_stride((ptrdiff_t)width * load->bands)};
    tile->border = height * tile->stride;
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
    real *border = tile->values + tile->border;
    tx_load_texel(task, TX_OUTSIDE, TX_OUTSIDE, border);
    space->any_missing |= prepare_row(load, border, 1);
    return split_tile(tile, width * load->bands, height + 1, space, err);
}

static bool run_warp(const struct tx_task *task, struct tx_workspace *space, struct tx_error *err)
{
    struct tx_rect rect = task->rect;
    ptrdiff_t stride = padded_stride((ptrdiff_t)WARP_RUN * task->stage.load.bands);
    const struct tx_warp *warp = &task->stage.warp;
    void (*run)(const struct tx_task *, const struct tx_tile *, int, int, int, real *, real *) =
        warp->varying                     ? warp_wide_run
        : warp->footprint.unit            ? warp_unit_run
        : suits_upright(&warp->footprint) ? warp_upright_run
                                          : warp_wide_run;
    struct tx_tile tile;
    real *results;
    if (!load_warp_tile(task, space, &tile, err) ||
        !reserve_reals(&space->scratch[0], 2 * stride, &results, err))
        return false;
    for (int x = rect.x; x < rect.x + rect.width; x += WARP_RUN) {
        int count = TX_MIN(WARP_RUN, rect.x + rect.width - x);
        for (int y = rect.y; y < rect.y + rect.height; y++) {
            run(task, &tile, x, y, count, results, results + stride);
            store_row(task, results, tile.missing ? results + stride : NULL, count, x, y);
        }
    }
    return true;
}
