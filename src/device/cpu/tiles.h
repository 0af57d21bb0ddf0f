/* Loading tiles of working values and storing rows of them. */
#pragma once

#include "device/cpu/alpha.h"
#include "device/cpu/pack.h"
#include "device/cpu/runners.h"
#include "kernels/faint.h"
#include "kernels/lanes.h"

/* A row of this many working values stays in the first-level cache with a few of its neighbours;
 * a tile of TILE_SAMPLES stays in the second. */
enum { ROW_SAMPLES = 4096 / sizeof(real), TILE_SAMPLES = 160 * 1024 / sizeof(real) };

static bool reserve_reals(struct tx_buffer *buffer, size_t count, real **values,
                          struct tx_error *err)
{
    if (!tx_buffer_reserve(buffer, count * sizeof(real), err))
        return false;
    *values = (real *)buffer->data;
    return true;
}

/* Leaves room for vector loops to overrun a row, and keeps rows out of each other's cache sets. */
static ptrdiff_t padded_stride(ptrdiff_t samples)
{
    return tx_round_up(samples + 4, 4 * TX_LANES) + TX_LANES;
}

/* Transposing takes whole strips of TX_LANES rows. */
static size_t tile_samples(const struct tx_tile *tile, int rows)
{
    return (size_t)(tile->stride * tx_round_up(rows, TX_LANES));
}

TX_KERNEL void widen_samples(const uint8_t *restrict src, enum tx_type type, int count,
                             real *restrict values)
{
    for (int s = 0; s < count; s++)
        values[s] = (real)tx_sample_get(src, type, s);
}

TX_KERNEL void widen_masked(const uint8_t *restrict src, enum tx_type type, int count, int bands,
                            real *restrict values)
{
    for (size_t x = 0; x < (size_t)count; x++) {
        bool hidden = tx_sample_get(src, type, x * (bands + 1) + bands) == 0;
        for (int c = 0; c < bands; c++) {
            real value = (real)tx_sample_get(src, type, x * (bands + 1) + c);
            values[x * bands + c] = hidden ? TX_REAL_NAN : value;
        }
    }
}

/* The numbers of `count` texels from (i, j) of the window on, as tx_load_texel gives them. */
static void widen_run(const struct tx_task *task, int i, int j, int count, real *values)
{
    const struct tx_load *load = &task->stage.load;
    const uint8_t *src = task->input.data + j * task->input.pitch + i * tx_load_texel_size(load);
#define WIDEN(type)                                                            \
    !load->mask        ? widen_samples(src, type, count * load->bands, values) \
    : load->bands == 1 ? widen_masked(src, type, count, 1, values)             \
    : load->bands == 3 ? widen_masked(src, type, count, 3, values)             \
                       : widen_masked(src, type, count, load->bands, values)
    TX_WITH_CONSTANT_TYPE(load->type, WIDEN)
#undef WIDEN
}

static bool prepare_row(const struct tx_load *load, real *restrict values, int count)
{
    bool any = false;
    if (!load->may_miss && !load->curved && alpha_suits_lanes(load->alpha, load->bands)) {
        multiply_alpha(values, count, load->bands);
        return false;
    }
#define PREPARE(bands) any = tx_prepare(load, values, count, bands)
    if (!tx_load_is_plain(load))
        TX_WITH_CONSTANT_BANDS(load->bands, PREPARE)
#undef PREPARE
    return any;
}

/* Loads the inputs in `rect`, which may reach outside the image. Missing samples are NaN. */
static bool load_tile(const struct tx_task *task, struct tx_rect rect, struct tx_workspace *space,
                      struct tx_tile *tile, struct tx_error *err)
{
    int bands = task->stage.load.bands, right = rect.x + rect.width,
        size = task->stage.axis[0].size;
    *tile = (struct tx_tile){.stride = padded_stride((ptrdiff_t)rect.width * bands)};
    if (!reserve_reals(&space->values, tile_samples(tile, rect.height), &tile->values, err))
        return false;

    space->any_missing = false;
    for (int y = 0; y < rect.height; y++) {
        real *row = tile->values + y * tile->stride;
        int j = tx_window_address(task, 1, rect.y + y);
        for (int x = rect.x, count; x < right; x += count) {
            real *values = row + (ptrdiff_t)(x - rect.x) * bands;
            bool inside = x >= 0 && x < size && j != TX_OUTSIDE;
            count = inside ? TX_MIN(right, size) - x : 1;
            if (inside)
                widen_run(task, tx_window_index(task, 0, x), j, count, values);
            else
                tx_load_texel(task, tx_window_address(task, 0, x), j, values);
        }
        space->any_missing |= prepare_row(&task->stage.load, row, rect.width);
    }
    return true;
}

/* Gives a tile its plane of missing samples, if it has any. */
static bool split_tile(struct tx_tile *tile, int samples, int rows, struct tx_workspace *space,
                       struct tx_error *err)
{
    if (!space->any_missing)
        return true;
    if (!reserve_reals(&space->missing, tile_samples(tile, rows), &tile->missing, err))
        return false;
    for (int y = 0; y < rows; y++)
        tx_split_missing(tile->values + y * tile->stride, tile->missing + y * tile->stride,
                         samples);
    return true;
}

__attribute__((noinline)) static void steady_row(const struct tx_task *task, real *values,
                                                 int count, int x, int y)
{
    const struct tx_store *store = &task->stage.store;
    for (int i = 0; i < count; i++, values += store->bands)
        if (tx_is_faint(store, values[store->alpha]))
            tx_steady_colours(task, x + i, y, values);
}

/* Stores `count` texels from output (x, y) on. Changes `values` and `missing`. */
static void store_row(const struct tx_task *task, real *restrict values, real *missing, int count,
                      int x, int y)
{
    const struct tx_store *store = &task->stage.store;
    if (store->lowered)
        tx_raise_sums(values, count * store->bands);
    if (store->lowered && missing)
        tx_raise_sums(missing, count * store->bands);
    if (store->steadies)
        steady_row(task, values, count, x, y);
    struct tx_store rest;
    if (!missing && store->alpha_unit != 0 && alpha_suits_lanes(store->alpha, store->bands)) {
        divide_alpha(store, values, count);
        rest = *store;
        rest.alpha_unit = 0;
        rest.clear_unseen = false;
        store = &rest;
    }
#define FINISH(bands) tx_finish(store, values, missing, count, bands)
    TX_WITH_CONSTANT_BANDS(store->bands, FINISH)
#undef FINISH

    uint8_t *dst = tx_task_texel(task, x, y);
    if (store->mask >= 0) {
        size_t texel_size = tx_store_texel_size(store);
        for (int i = 0; i < count; i++)
            tx_narrow_masked(store, store->type, values + i * store->bands, dst + i * texel_size);
        return;
    }
    if (pack_row(store, values, count * store->bands, dst))
        return;
#define NARROW(type) tx_narrow(store, type, values, count * store->bands, dst)
    TX_WITH_CONSTANT_TYPE(store->type, NARROW)
#undef NARROW
}

/* Calls `run` on parts of the task's rectangle whose inputs stay in cache. */
typedef bool tile_runner(const struct tx_task *task, struct tx_rect part,
                         struct tx_workspace *space, struct tx_error *err);

static bool run_in_tiles(const struct tx_task *task, int width, int height, tile_runner *run,
                         struct tx_workspace *space, struct tx_error *err)
{
    struct tx_rect rect = task->rect;
    width = (int)tx_divide_up(rect.width, tx_divide_up(rect.width, width));
    for (int y = 0; y < rect.height; y += height) {
        for (int x = 0; x < rect.width; x += width) {
            struct tx_rect part = {rect.x + x, rect.y + y, TX_MIN(width, rect.width - x),
                                   TX_MIN(height, rect.height - y)};
            if (!run(task, part, space, err))
                return false;
        }
    }
    return true;
}
