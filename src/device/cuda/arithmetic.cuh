/* The stages that compute, for any type and channels: the window is read through its texture into
 * tiles of working values, as on the CPU. Define TX_PRECISE and TX_LAUNCHER first. */
#pragma once

#include "device/cuda/grid.cuh"
#include "kernels/faint.h"
#include "kernels/gradient.h"
#include "kernels/resize.h"
#include "kernels/store.h"
#include "kernels/warp.h"

static tx_tile take_tile(tx_launch *launch, int width, int height, int bands, bool with_missing)
{
    size_t stride = (size_t)width * bands;
    real *values = take_scratch<real>(launch, stride * height);
    return {values, with_missing ? take_scratch<real>(launch, stride * height) : nullptr,
            (ptrdiff_t)stride, (ptrdiff_t)stride * (height - 1)};
}

TX_DEVICE void load_texel(const tx_task *task, int i, int j, const tx_tile &tile, int x, int y)
{
    int bands = task->stage.load.bands;
    ptrdiff_t offset = y * tile.stride + (ptrdiff_t)x * bands;
    tx_load_texel(task, i, j, tile.values + offset);
    tx_prepare(&task->stage.load, tile.values + offset, 1, bands);
    if (tile.missing)
        tx_split_missing(tile.values + offset, tile.missing + offset, bands);
}

static void load_tile(const tx_task *task, cudaStream_t stream, tx_rect rect, tx_tile tile)
{
    for_each_cell(
        task, stream, rect.width, rect.height, CELL {
            load_texel(task, tx_window_address(task, 0, rect.x + x),
                       tx_window_address(task, 1, rect.y + y), tile, x, y);
        });
}

/* Steadying takes registers, which would slow every other store. */
template <bool STEADIES>
static void store_tile_as(const tx_task *task, cudaStream_t stream, tx_tile tile)
{
    for_each_cell(
        task, stream, task->rect.width, task->rect.height, CELL {
            const tx_store *store = &task->stage.store;
            bool mixes = task->stage.mixing != TX_MIX_NOTHING;
            ptrdiff_t offset =
                y * tile.stride + (ptrdiff_t)x * (mixes ? task->stage.load.bands : store->bands);
            real *values = tile.values + offset;
            tx_mix(task, values, 1);
            uint8_t *dst = tx_task_texel(task, task->rect.x + x, task->rect.y + y);
            real *missing = tile.missing ? tile.missing + offset : nullptr;
            if (store->lowered)
                tx_raise_sums(values, store->bands);
            if (store->lowered && missing)
                tx_raise_sums(missing, store->bands);
            if (STEADIES && tx_is_faint(store, values[store->alpha]))
                tx_steady_colours(task, task->rect.x + x, task->rect.y + y, values);
            tx_finish(store, values, missing, 1, store->bands);
            if (store->mask >= 0)
                tx_narrow_masked(store, store->type, values, dst);
            else
                tx_narrow(store, store->type, values, store->bands, dst);
        });
}

static void store_tile(const tx_task *task, cudaStream_t stream, tx_tile tile)
{
    (task->stage.store.steadies ? store_tile_as<true> : store_tile_as<false>)(task, stream, tile);
}

static void convert(const tx_task *task, tx_launch *launch)
{
    tx_tile tile =
        take_tile(launch, task->rect.width, task->rect.height, task->stage.load.bands, false);
    if (!launch->scratch)
        return;
    load_tile(task, launch->stream, task->rect, tile);
    store_tile(task, launch->stream, tile);
}

/* Filters along axis `a`, on which `from` starts at input `origin`. */
static void filter_axis(const tx_task *task, cudaStream_t stream, int a, int origin, tx_tile from,
                        tx_tile to, int rows)
{
    for_each_cell(
        task, stream, (int)to.stride, rows, CELL {
            const tx_axis *axis = &task->stage.axis[a];
            int bands = task->stage.load.bands;
            int output = a ? task->rect.y + y : task->rect.x + x / bands;
            ptrdiff_t first = TX_TABLE(int, task, axis->first)[output] - origin;
            ptrdiff_t offset =
                a ? first * from.stride + x : y * from.stride + first * bands + x % bands;
            const real *weights = tx_weights_of(task, a, output);
            for (int plane = 0; plane < (from.missing ? 2 : 1); plane++)
                tx_weigh_taps((plane ? from.missing : from.values) + offset,
                              a ? from.stride : bands, weights, axis->taps, 1,
                              (plane ? to.missing : to.values) + y * to.stride + x);
        });
}

static void resize(const tx_task *task, tx_launch *launch)
{
    const tx_stage *stage = &task->stage;
    tx_rect rect = task->rect, taps = launch->taps;
    int bands = stage->load.bands, first = stage->columns_first;
    int middle_rows = first ? rect.height : taps.height;
    tx_tile input = take_tile(launch, taps.width, taps.height, bands, stage->load.may_miss);
    tx_tile middle = take_tile(launch, first ? taps.width : rect.width, middle_rows, bands,
                               stage->load.may_miss);
    tx_tile output = take_tile(launch, rect.width, rect.height, bands, stage->load.may_miss);
    if (!launch->scratch)
        return;
    load_tile(task, launch->stream, taps, input);
    filter_axis(task, launch->stream, first, first ? taps.y : taps.x, input, middle, middle_rows);
    filter_axis(task, launch->stream, !first, first ? taps.x : taps.y, middle, output, rect.height);
    store_tile(task, launch->stream, output);
}

static void warp(const tx_task *task, tx_launch *launch)
{
    const tx_load *load = &task->stage.load;
    tx_rect window = task->input.rect;
    tx_tile input = take_tile(launch, window.width, window.height + 1, load->bands, load->may_miss);
    tx_tile output =
        take_tile(launch, task->rect.width, task->rect.height, load->bands, load->may_miss);
    if (!launch->scratch)
        return;
    for_each_cell(
        task, launch->stream, window.width, window.height + 1,
        CELL { load_texel(task, x, y < window.height ? y : TX_OUTSIDE, input, x, y); });
    for_each_cell(
        task, launch->stream, task->rect.width, task->rect.height, CELL {
            ptrdiff_t offset = y * output.stride + (ptrdiff_t)x * task->stage.load.bands;
            tx_warp_texel(task, &input, task->rect.x + x, task->rect.y + y, output.values + offset,
                          output.missing + offset);
        });
    store_tile(task, launch->stream, output);
}

static void gradient(const tx_task *task, tx_launch *launch)
{
    tx_rect rect = task->rect, taps = launch->taps;
    int bands = task->stage.load.bands, radius = task->stage.gradient.radius, rim = radius * bands;
    tx_tile input = take_tile(launch, taps.width, taps.height, bands, false);
    real *dx = take_tile(launch, taps.width, taps.height, bands, false).values;
    real *dy = take_tile(launch, taps.width, taps.height, bands, false).values;
    tx_tile gx = take_tile(launch, rect.width, rect.height, bands, false);
    real *gy = take_tile(launch, rect.width, rect.height, bands, false).values;
    tx_tile output = take_tile(launch, rect.width, rect.height, task->stage.store.bands, false);
    if (!launch->scratch)
        return;
    load_tile(task, launch->stream, taps, input);
    for_each_cell(
        task, launch->stream, (int)input.stride, taps.height, CELL {
            const real *weights = TX_TABLE(real, task, task->stage.gradient.difference);
            ptrdiff_t at = y * input.stride + x;
            if (x >= rim && x < input.stride - rim)
                dx[at] = tx_difference(input.values + at, bands, weights, radius);
            if (y >= radius && y < taps.height - radius)
                dy[at] = tx_difference(input.values + at, input.stride, weights, radius);
        });
    for_each_cell(
        task, launch->stream, (int)gx.stride, rect.height, CELL {
            const tx_gradient *stage = &task->stage.gradient;
            const real *weights = TX_TABLE(real, task, stage->smooth);
            ptrdiff_t at = (y + radius) * input.stride + rim + x, to = y * gx.stride + x;
            gx.values[to] =
                tx_smooth(dx + at, input.stride, weights, stage->smooth_radius, input.values[at]);
            gy[to] = tx_smooth(dy + at, bands, weights, stage->smooth_radius, input.values[at]);
            if (tx_needs_plane(gx.values[to], gy[to]))
                tx_fit_plane(task, input.values + at, input.stride, nullptr, gx.values + to,
                             gy + to);
        });
    for_each_cell(
        task, launch->stream, rect.width, rect.height, CELL {
            ptrdiff_t at = y * gx.stride + (ptrdiff_t)x * bands;
            tx_gradient_results(
                task->stage.gradient.kind, task, rect.x + x, rect.y + y, gx.values + at, gy + at,
                bands, output.values + y * output.stride + (ptrdiff_t)x * task->stage.store.bands);
        });
    store_tile(task, launch->stream, output);
}

cudaError_t TX_LAUNCHER(const tx_task *task, tx_launch *launch)
{
    tx_stage_kind kind = task->stage.kind;
    (kind == TX_STAGE_CONVERT  ? convert
     : kind == TX_STAGE_RESIZE ? resize
     : kind == TX_STAGE_WARP   ? warp
                               : gradient)(task, launch);
    return cudaGetLastError();
}
