/* Resizing. Both passes are tx_weigh_taps down columns: the horizontal one on transposed strips of
 * TX_LANES rows. */
#pragma once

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

TX_KERNEL void weigh_row(const void *src, enum tx_type type, ptrdiff_t stride, const real *weights,
                         int taps, int samples, real *dst)
{
    for (int s = 0; s < samples; s += 4 * TX_LANES)
        tx_weigh_taps((const uint8_t *)src + s * tx_type_size(type), type, stride, weights, taps, 4,
                      dst + s);
}

/* Makes output row `y` from rows of `samples`, the first of which is input row r->taps.y. */
static void filter_down(const struct resize *r, const void *src, enum tx_type type,
                        ptrdiff_t stride, int samples, int y, real *dst)
{
    const struct tx_axis *axis = &r->task->stage.axis[1];
    const real *weights = tx_weights_of(r->task, 1, y);
    int first = TX_TABLE(int, r->task, axis->first)[y] - r->taps.y;
    src = (const uint8_t *)src + first * stride * tx_type_size(type);
    if (type == TX_U8)
        weigh_row(src, TX_U8, stride, weights, axis->taps, samples, dst);
    else if (type == TX_U16)
        weigh_row(src, TX_U16, stride, weights, axis->taps, samples, dst);
    else
        weigh_row(src, TX_REAL_TYPE, stride, weights, axis->taps, samples, dst);
}

TX_KERNEL void weigh_turned(const struct resize *r, int bands)
{
    const struct tx_axis *axis = &r->task->stage.axis[0];
    int taps = axis->taps, width = r->part.width, left = r->taps.x;
    const int *first = TX_TABLE(int, r->task, axis->first) + r->part.x;
    const int *phases = TX_TABLE(int, r->task, axis->phases) + r->part.x;
    const real *weights = TX_TABLE(real, r->task, axis->weights);
    const real *input = r->turned_input;
    real *output = r->turned_output;
    ptrdiff_t stride = (ptrdiff_t)bands * TX_LANES;
    int together = __builtin_constant_p(bands) ? bands : 1;
    for (int x = 0; x < width; x++)
        for (int c = 0; c < bands; c += together)
            tx_weigh_taps(input + (first[x] - left) * stride + c * TX_LANES, TX_REAL_TYPE, stride,
                          weights + (size_t)phases[x] * taps, taps, together,
                          output + x * stride + c * TX_LANES);
}

/* Filters TX_LANES rows along x. */
static void filter_across(const struct resize *r, const real *src, ptrdiff_t src_stride, real *dst,
                          ptrdiff_t dst_stride)
{
    for (ptrdiff_t s = 0; s < r->input_samples; s += TX_LANES)
        transpose_square(src + s, src_stride, r->turned_input + s * TX_LANES, TX_LANES);
#define WEIGH(bands) weigh_turned(r, bands)
    TX_WITH_CONSTANT_BANDS(r->task->stage.load.bands, WEIGH)
#undef WEIGH
    for (ptrdiff_t s = 0; s < r->output_samples; s += TX_LANES)
        transpose_square(r->turned_output + s * TX_LANES, TX_LANES, dst + s, dst_stride);
}

/* `planes` are the values and, unless NULL, the missing samples. */
static bool resize_columns_first(const struct resize *r, const void *const planes[2],
                                 enum tx_type type, ptrdiff_t stride, struct tx_workspace *space,
                                 struct tx_error *err)
{
    ptrdiff_t wide = padded_stride(r->input_samples), narrow = padded_stride(r->output_samples);
    real *strip, *results;
    if (!reserve_reals(&space->scratch[2], wide * TX_LANES, &strip, err) ||
        !reserve_reals(&space->scratch[3], narrow * TX_LANES * 2, &results, err))
        return false;

    for (int top = 0; top < r->part.height; top += TX_LANES) {
        int rows = TX_MIN(TX_LANES, r->part.height - top), y = r->part.y + top;
        for (int p = 0; p < 2 && planes[p]; p++) {
            for (int row = 0; row < rows; row++)
                filter_down(r, planes[p], type, stride, r->input_samples, y + row,
                            strip + row * wide);
            filter_across(r, strip, wide, results + p * narrow * TX_LANES, narrow);
        }
        for (int row = 0; row < rows; row++)
            store_row(r->task, results + row * narrow,
                      planes[1] ? results + (TX_LANES + row) * narrow : NULL, r->part.width,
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

    for (int p = 0; p < 2 && planes[p]; p++)
        for (int top = 0; top < r->taps.height; top += TX_LANES)
            filter_across(r, planes[p] + top * tile->stride, tile->stride,
                          middle + p * plane_size + top * stride, stride);
    for (int y = r->part.y; y < r->part.y + r->part.height; y++) {
        for (int p = 0; p < 2 && planes[p]; p++)
            filter_down(r, middle + p * plane_size, TX_REAL_TYPE, stride, r->output_samples, y,
                        results + p * stride);
        store_row(r->task, results, planes[1] ? results + stride : NULL, r->part.width, r->part.x,
                  y);
    }
    return true;
}

/* Whether the vertical pass can take stored samples as they are, if they lie inside the image. */
static bool reads_stored_samples(const struct tx_stage *stage)
{
    return stage->columns_first && tx_load_is_plain(&stage->load) &&
           (stage->load.type == TX_U8 || stage->load.type == TX_U16);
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
        return resize_columns_first(&r, (const void *[]){first, NULL}, stage->load.type,
                                    (ptrdiff_t)task->input.pitch / tx_type_size(stage->load.type),
                                    space, err);
    }
    struct tx_tile tile;
    if (!load_tile(task, taps, space, &tile, err) ||
        !split_tile(&tile, r.input_samples, taps.height, space, err))
        return false;
    if (!stage->columns_first)
        return resize_rows_first(&r, &tile, space, err);
    return resize_columns_first(&r, (const void *[]){tile.values, tile.missing}, TX_REAL_TYPE,
                                tile.stride, space, err);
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
