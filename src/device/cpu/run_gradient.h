#pragma once

#include "device/cpu/tiles.h"
#include "kernels/gradient.h"

TX_KERNEL void difference_row(const real *centre, ptrdiff_t step, const real *restrict weights,
                              int radius, int samples, real *restrict dst)
{
    for (int s = 0; s < samples; s += TX_LANES)
        tx_lanes_store(dst + s, tx_difference(centre + s, step, weights, radius));
}

TX_KERNEL void smooth_row(const real *centre, ptrdiff_t step, const real *restrict weights,
                          int radius, const real *input, int samples, real *restrict dst)
{
    for (int s = 0; s < samples; s += TX_LANES)
        tx_lanes_store(dst + s,
                       tx_smooth(centre + s, step, weights, radius, tx_lanes_load(input + s)));
}

TX_KERNEL bool any_marked(const real *gx, const real *gy, int samples)
{
    int any = 0;
    TX_NO_UNROLL
    for (int s = 0; s < samples; s++)
        any |= tx_needs_plane(gx[s], gy[s]);
    return any;
}

static void fit_marked_planes(const struct tx_task *task, const real *input, ptrdiff_t stride,
                              int samples, struct tx_column *columns, real *gx, real *gy)
{
    enum { GROUP = 4 * TX_LANES };
    int rim = task->stage.gradient.radius * task->stage.load.bands, cleared = 0;
    for (int first = 0; first < samples; first += GROUP) {
        if (!any_marked(gx + first, gy + first, GROUP))
            continue;
        int end = TX_MIN(first + GROUP, samples);
        for (cleared = TX_MAX(cleared, first); columns && cleared < end + 2 * rim; cleared++)
            columns[cleared].total = -1;
        for (int s = first; s < end; s++)
            if (tx_needs_plane(gx[s], gy[s]))
                tx_fit_plane(task, input + s, stride, columns ? columns + rim + s : NULL, gx + s,
                             gy + s);
    }
}

static void store_gradients(const struct tx_task *task, const real *gx, const real *gy, int count,
                            int x, int y, real *results)
{
#define RESULTS(kind) \
    tx_gradient_results(kind, task, x, y, gx, gy, count * task->stage.load.bands, results)
    TX_WITH_CONSTANT_KIND(task->stage.gradient.kind, RESULTS)
#undef RESULTS
    store_row(task, results, NULL, count, x, y);
}

/* `rows` has room for the differences along x of every row of the tile, and six more rows. */
TX_KERNEL void gradient_rows(const struct tx_task *task, const struct tx_tile *tile,
                             struct tx_rect part, int radius, int smooth_radius, real *rows,
                             struct tx_column *columns)
{
    const real *difference = TX_TABLE(real, task, task->stage.gradient.difference);
    const real *smooth = TX_TABLE(real, task, task->stage.gradient.smooth);
    int bands = task->stage.load.bands, samples = part.width * bands, rim = radius * bands;
    ptrdiff_t stride = tile->stride;
    real *dy = rows, *gx = dy + stride, *gy = gx + stride, *results = gy + stride;
    real *dx = results + 3 * stride;

    for (int j = 0; j < part.height + 2 * radius; j++) {
        difference_row(tile->values + j * stride + rim, bands, difference, radius, samples,
                       dx + j * stride);
        int row = j - radius;
        if (row < radius)
            continue;
        const real *input = tile->values + row * stride + rim;
        difference_row(input - rim, stride, difference, radius, samples + 2 * rim, dy);
        smooth_row(dx + row * stride, stride, smooth, smooth_radius, input, samples, gx);
        smooth_row(dy + rim, bands, smooth, smooth_radius, input, samples, gy);
        fit_marked_planes(task, input, stride, samples, columns, gx, gy);
        store_gradients(task, gx, gy, part.width, part.x, part.y + row - radius, results);
    }
}

static bool gradient_part(const struct tx_task *task, struct tx_rect part,
                          struct tx_workspace *space, struct tx_error *err)
{
    const struct tx_gradient *gradient = &task->stage.gradient;
    struct tx_rect taps = tx_tap_rect(&task->stage, task->tables, part);
    struct tx_tile tile;
    real *rows;
    if (!load_tile(task, taps, space, &tile, err) ||
        !reserve_reals(&space->scratch[0], tile.stride * (taps.height + 6), &rows, err) ||
        !tx_buffer_reserve(&space->scratch[1], tile.stride * sizeof(struct tx_column), err))
        return false;
    if (gradient->smooth_radius == 1)
        gradient_rows(task, &tile, part, 1, 1, rows, NULL);
    else
        gradient_rows(task, &tile, part, gradient->radius, gradient->smooth_radius, rows,
                      gradient->radius > 1 ? (struct tx_column *)space->scratch[1].data : NULL);
    return true;
}

static bool run_gradient(const struct tx_task *task, struct tx_workspace *space,
                         struct tx_error *err)
{
    int least = 8 * task->stage.gradient.radius;
    int width = TX_MAX(ROW_SAMPLES / task->stage.load.bands, least);
    return run_in_tiles(task, width, TX_MAX(TILE_SAMPLES / ROW_SAMPLES, least), gradient_part,
                        space, err);
}
