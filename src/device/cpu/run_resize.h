/* Resizing. Both passes are tx_weigh_taps down columns: the horizontal one on transposed strips of
 * TX_LANES rows. */
#pragma once

#include "device/cpu/down_pairs.h"
#include "device/cpu/tiles.h"
#include "device/cpu/transpose.h"
#include "kernels/resize.h"

/* One part of the output, and the scratch that its passes share. */
struct resize {
    const struct tx_task *task;
    struct tx_rect part, taps;
    int input_samples, output_samples; /* in one row */
    real *turned_input, *turned_output;
};

/* Runs `call(taps)` with the taps of an enlargement as a constant, so that their loop unrolls. */
#define WITH_CONSTANT_TAPS(taps, call) (taps) == 2 ? call(2) : (taps) == 4 ? call(4) : call(taps)

static int first_row(const struct resize *r, int y)
{
    return TX_TABLE(int, r->task, r->task->stage.axis[1].first)[y] - r->taps.y;
}

TX_KERNEL void weigh_row(const real *src, ptrdiff_t stride, const real *restrict weights, int taps,
                         int samples, real *restrict dst)
{
    for (int s = 0; s < samples; s += 4 * TX_LANES)
        tx_weigh_taps(src + s, stride, weights, taps, 4, dst + s);
}

/* Makes output row `y` from rows that are filtered along x, from input row r->taps.y on. */
static void filter_down(const struct resize *r, const real *src, ptrdiff_t stride, int y, real *dst)
{
    src += first_row(r, y) * stride;
#define WEIGH(taps) \
    weigh_row(src, stride, tx_weights_of(r->task, 1, y), taps, r->output_samples, dst)
    WITH_CONSTANT_TAPS(r->task->stage.axis[1].taps, WEIGH);
#undef WEIGH
}

TX_KERNEL void weigh_turned(const struct resize *r, int bands, int taps)
{
    const struct tx_axis *axis = &r->task->stage.axis[0];
    int width = r->part.width, left = r->taps.x;
    const int *first = TX_TABLE(int, r->task, axis->first) + r->part.x;
    const int *phases = TX_TABLE(int, r->task, axis->phases) + r->part.x;
    const real *weights = TX_TABLE(real, r->task, axis->weights);
    const real *input = r->turned_input;
    real *output = r->turned_output;
    ptrdiff_t stride = (ptrdiff_t)bands * TX_LANES;
    int together = __builtin_constant_p(bands) ? bands : 1;
    for (int x = 0; x < width; x++)
        for (int c = 0; c < bands; c += together)
            tx_weigh_taps(input + (first[x] - left) * stride + c * TX_LANES, stride,
                          weights + (size_t)phases[x] * taps, taps, together,
                          output + x * stride + c * TX_LANES);
}

TX_KERNEL void weigh_bands(const struct resize *r, int taps)
{
#define WEIGH(bands) weigh_turned(r, bands, taps)
    TX_WITH_CONSTANT_BANDS(r->task->stage.load.bands, WEIGH)
#undef WEIGH
}

/* Takes in TX_LANES rows, from sample `first` of them on, that are in the order of `type`. */
static void turn_in(const struct resize *r, const real *src, enum tx_type type, ptrdiff_t stride,
                    ptrdiff_t first, int samples)
{
    int step = lane_step(type);
    real *dst = r->turned_input + first * TX_LANES;
    for (ptrdiff_t s = 0; s < samples; s += step * TX_LANES)
        for (int v = 0; v < step; v++)
            transpose_square(src + s + v * TX_LANES, stride, dst + (s + v) * TX_LANES,
                             step * TX_LANES);
}

/* Filters the rows that were taken in along x. */
static void filter_across(const struct resize *r, real *dst, ptrdiff_t stride)
{
#define WEIGH(taps) weigh_bands(r, taps)
    WITH_CONSTANT_TAPS(r->task->stage.axis[0].taps, WEIGH);
#undef WEIGH
    for (ptrdiff_t s = 0; s < r->output_samples; s += TX_LANES)
        transpose_square(r->turned_output + s * TX_LANES, TX_LANES, dst + s, stride);
}

/* Rows of working values, or of stored u8 or u16. */
struct plane {
    const uint8_t *samples;
    enum tx_type type;
    size_t pitch;
};

/* The vertical sums are transposed this many samples at a time, from the first-level cache. */
enum { BLOCK_SAMPLES = ROW_SAMPLES / 4, BLOCK_STRIDE = BLOCK_SAMPLES + 2 * TX_LANES };

/* Makes output rows `y` and `next`, from sample `first` on. */
static void filter_pair_down(const struct resize *r, const struct plane *plane, int y, int next,
                             int first, int samples, real *dst)
{
    const struct tx_stage *stage = &r->task->stage;
    struct row_pair pair = {{tx_weights_of(r->task, 1, y), tx_weights_of(r->task, 1, next)},
                            stage->axis[1].taps,
                            first_row(r, next) - first_row(r, y),
                            plane->pitch};
    const uint8_t *src =
        plane->samples + first_row(r, y) * plane->pitch + first * tx_type_size(plane->type);
#define WEIGH(type, weighed) weigh_pair(pair, src, type, weighed, samples, dst, BLOCK_STRIDE)
    if (plane->type == TX_REAL_TYPE)
        WEIGH(TX_REAL_TYPE, 0);
    else if (stage->load.alpha < 0)
        plane->type == TX_U8 ? WEIGH(TX_U8, 0) : WEIGH(TX_U16, 0);
    else if (stage->load.bands == 2)
        plane->type == TX_U8 ? WEIGH(TX_U8, 2) : WEIGH(TX_U16, 2);
    else
        WEIGH(TX_U8, 4);
#undef WEIGH
}

/* Filters output rows from `y` on along y, and takes them in. */
static void filter_strip_down(const struct resize *r, const struct plane *plane, int y, int rows,
                              real *block)
{
    for (int s = 0; s < r->input_samples; s += BLOCK_SAMPLES) {
        int samples = TX_MIN(BLOCK_SAMPLES, r->input_samples - s);
        for (int row = 0; row < rows; row += 2)
            filter_pair_down(r, plane, y + row, y + TX_MIN(row + 1, rows - 1), s, samples,
                             block + row * BLOCK_STRIDE);
        turn_in(r, block, plane->type, BLOCK_STRIDE, s, samples);
    }
}

/* `planes` are the values and, unless it has no samples, the missing ones. */
static bool resize_columns_first(const struct resize *r, const struct plane planes[2],
                                 struct tx_workspace *space, struct tx_error *err)
{
    ptrdiff_t stride = padded_stride(r->output_samples);
    real *block, *results;
    if (!reserve_reals(&space->scratch[2], TX_LANES * BLOCK_STRIDE, &block, err) ||
        !reserve_reals(&space->scratch[3], stride * TX_LANES * 2, &results, err))
        return false;

    for (int top = 0; top < r->part.height; top += TX_LANES) {
        int rows = TX_MIN(TX_LANES, r->part.height - top), y = r->part.y + top;
        for (int p = 0; p < 2 && planes[p].samples; p++) {
            filter_strip_down(r, &planes[p], y, rows, block);
            filter_across(r, results + p * stride * TX_LANES, stride);
        }
        for (int row = 0; row < rows; row++)
            store_row(r->task, results + row * stride,
                      planes[1].samples ? results + (TX_LANES + row) * stride : NULL, r->part.width,
                      r->part.x, y + row);
    }
    return true;
}

static bool resize_rows_first(const struct resize *r, const struct tx_tile *tile,
                              struct tx_workspace *space, struct tx_error *err)
{
    const real *planes[2] = {tile->values, tile->missing};
    ptrdiff_t stride = padded_stride(r->output_samples);
    ptrdiff_t plane_size = stride * tx_round_up(r->taps.height, TX_LANES);
    real *middle, *results;
    if (!reserve_reals(&space->scratch[2], plane_size * (planes[1] ? 2 : 1), &middle, err) ||
        !reserve_reals(&space->scratch[3], stride * 2, &results, err))
        return false;

    for (int p = 0; p < 2 && planes[p]; p++) {
        for (int top = 0; top < r->taps.height; top += TX_LANES) {
            turn_in(r, planes[p] + top * tile->stride, TX_REAL_TYPE, tile->stride, 0,
                    r->input_samples);
            filter_across(r, middle + p * plane_size + top * stride, stride);
        }
    }
    for (int y = r->part.y; y < r->part.y + r->part.height; y++) {
        for (int p = 0; p < 2 && planes[p]; p++)
            filter_down(r, middle + p * plane_size, stride, y, results + p * stride);
        store_row(r->task, results, planes[1] ? results + stride : NULL, r->part.width, r->part.x,
                  y);
    }
    return true;
}

/* Whether the vertical pass can take stored samples as they are, if they lie inside the image. */
static bool reads_stored_samples(const struct tx_stage *stage)
{
    const struct tx_load *load = &stage->load;
    return stage->columns_first && load->type <= TX_U16 && !load->may_miss && !load->curved &&
           (load->alpha < 0 || alpha_suits_groups(load));
}

static bool resize_part(const struct tx_task *task, struct tx_rect part, struct tx_workspace *space,
                        struct tx_error *err)
{
    const struct tx_stage *stage = &task->stage;
    struct tx_rect taps = tx_tap_rect(stage, task->tables, part);
    int bands = stage->load.bands;
    struct resize r = {task, part, taps, taps.width * bands, part.width * bands, NULL, NULL};
    if (!reserve_reals(&space->scratch[0], padded_stride(r.input_samples) * TX_LANES,
                       &r.turned_input, err) ||
        !reserve_reals(&space->scratch[1], padded_stride(r.output_samples) * TX_LANES,
                       &r.turned_output, err))
        return false;

    if (reads_stored_samples(stage) && taps.x >= 0 && taps.x + taps.width <= stage->axis[0].size &&
        taps.y >= 0 && taps.y + taps.height <= stage->axis[1].size) {
        const uint8_t *first = task->input.data +
                               tx_window_index(task, 1, taps.y) * task->input.pitch +
                               tx_window_index(task, 0, taps.x) * tx_load_texel_size(&stage->load);
        struct plane planes[2] = {{first, stage->load.type, task->input.pitch}};
        return resize_columns_first(&r, planes, space, err);
    }
    struct tx_tile tile;
    if (!load_tile(task, taps, space, &tile, err) ||
        !split_tile(&tile, r.input_samples, taps.height, space, err))
        return false;
    if (!stage->columns_first)
        return resize_rows_first(&r, &tile, space, err);
    size_t pitch = tile.stride * sizeof(real);
    struct plane planes[2] = {{(const uint8_t *)tile.values, TX_REAL_TYPE, pitch},
                              {(const uint8_t *)tile.missing, TX_REAL_TYPE, pitch}};
    return resize_columns_first(&r, planes, space, err);
}

static bool run_resize(const struct tx_task *task, struct tx_workspace *space, struct tx_error *err)
{
    const struct tx_stage *stage = &task->stage;
    double scale_x = (double)stage->axis[0].size / stage->width;
    double scale_y = (double)stage->axis[1].size / stage->height;
    /* Neighbouring parts share their outer taps, so a part spans the filter several times. */
    double span = TX_MAX((double)ROW_SAMPLES / stage->load.bands, 4.0 * stage->axis[0].taps);
    double rows = TX_MAX(TILE_SAMPLES / (span * stage->load.bands), 4.0 * stage->axis[1].taps);
    int width = (int)TX_MAX(1, span / TX_MAX(scale_x, 1));
    int height = (int)tx_round_up((int64_t)TX_MIN(rows / scale_y, task->rect.height) + 1, TX_LANES);
    return run_in_tiles(task, width, height, resize_part, space, err);
}
