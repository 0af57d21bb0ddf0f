/* The `mode` filter. Most outputs of a label mask cover one value only, and need no vote. */
#pragma once

#include "device/cpu/run_move.h"
#include "kernels/mode.h"

/* The first texel of a box of the input; NULL unless it all lies inside. */
static const uint8_t *box_start(const struct tx_task *task, struct tx_rect box)
{
    const struct tx_axis *axis = task->stage.axis;
    if (box.x < 0 || box.y < 0 || box.x + box.width > axis[0].size ||
        box.y + box.height > axis[1].size)
        return NULL;
    return task->input.data + window_offset(task, 0, tx_window_index(task, 0, box.x)) +
           window_offset(task, 1, tx_window_index(task, 1, box.y));
}

/* How many of `count` texels in a row are the same as the one at `texel`. */
TX_KERNEL int count_same(const uint8_t *row, const uint8_t *texel, size_t size, int count)
{
    int i = 0;
    while (i < count && memcmp(row + i * size, texel, size) == 0)
        i++;
    return i;
}

/* Stores the texel that fills a box, if one does. */
TX_KERNEL bool put_if_uniform(const struct tx_task *task, const uint8_t *first, struct tx_rect box,
                              size_t size, uint8_t *dst)
{
    for (int j = 0; j < box.height; j++)
        if (count_same(first + j * task->input.pitch, first, size, box.width) < box.width)
            return false;
    memcpy(dst, first, size);
    return true;
}

/* As tx_resize_mode_texel where none is missing, but equal neighbours vote together. */
TX_KERNEL void vote_by_runs(const struct tx_task *task, const uint8_t *row, struct tx_rect box,
                            size_t size, int x, int y, struct tx_vote *votes)
{
    const struct tx_stage *stage = &task->stage;
    struct tx_ballot ballot = tx_ballot_open(task, votes, tx_area(box));
    for (int j = 0; j < box.height; j++, row += task->input.pitch) {
        int64_t height = tx_overlap(box.y + j, y, stage->axis[1].size, stage->height);
        for (int i = 0, run; i < box.width; i += run) {
            run = count_same(row + i * size, row + i * size, size, box.width - i);
            int64_t width = 0;
            for (int k = i; k < i + run; k++)
                width += tx_overlap(box.x + k, x, stage->axis[0].size, stage->width);
            tx_ballot_cast(&ballot, task, box.x + i, box.y + j, height * width);
        }
    }
    tx_ballot_close(&ballot, task, tx_task_texel(task, x, y));
}

/* False if the output needs the general vote. */
TX_KERNEL bool resize_mode_quickly(const struct tx_task *task, size_t size, int x, int y,
                                   struct tx_vote *votes)
{
    const struct tx_axis *axis = task->stage.axis;
    struct tx_rect box = {TX_TABLE(int, task, axis[0].first)[x],
                          TX_TABLE(int, task, axis[1].first)[y], axis[0].taps, axis[1].taps};
    const uint8_t *first = box_start(task, box);
    if (!first || put_if_uniform(task, first, box, size, tx_task_texel(task, x, y)))
        return first;
    if (!task->stage.load.may_miss)
        vote_by_runs(task, first, box, size, x, y, votes);
    return !task->stage.load.may_miss;
}

static void resize_mode_texel(const struct tx_task *task, int x, int y, struct tx_vote *votes)
{
    size_t size = tx_load_texel_size(&task->stage.load);
    if (!(size == 1   ? resize_mode_quickly(task, 1, x, y, votes)
          : size == 2 ? resize_mode_quickly(task, 2, x, y, votes)
                      : resize_mode_quickly(task, size, x, y, votes)))
        tx_resize_mode_texel(task, x, y, votes);
}

static void warp_mode_texel(const struct tx_task *task, int x, int y, struct tx_vote *votes)
{
    double point[2];
    tx_warp_point(task, task->stage.warp.mapping, x, y, point);
    if (point[0] >= 0 && point[0] < task->stage.axis[0].size && point[1] >= 0 &&
        point[1] < task->stage.axis[1].size) {
        struct tx_footprint footprint = tx_warp_footprint(task, x, y, point);
        struct tx_taps taps = tx_tap_box(&footprint, point);
        struct tx_rect box = {taps.base[0] + taps.low[0], taps.base[1] + taps.low[1],
                              taps.high[0] - taps.low[0] + 1, taps.high[1] - taps.low[1] + 1};
        const uint8_t *first = footprint.excess <= 1 ? box_start(task, box) : NULL;
        if (first && put_if_uniform(task, first, box, tx_load_texel_size(&task->stage.load),
                                    tx_task_texel(task, x, y)))
            return;
    }
    tx_warp_mode_texel(task, x, y, votes);
}

static bool run_mode(const struct tx_task *task, struct tx_workspace *space, struct tx_error *err)
{
    if (!tx_buffer_reserve(&space->values, task->stage.vote_slots * sizeof(struct tx_vote), err))
        return false;
    struct tx_vote *votes = (struct tx_vote *)space->values.data;
    bool resizes = task->stage.kind == TX_STAGE_RESIZE_MODE;
    for (int y = task->rect.y; y < task->rect.y + task->rect.height; y++)
        for (int x = task->rect.x; x < task->rect.x + task->rect.width; x++)
            (resizes ? resize_mode_texel : warp_mode_texel)(task, x, y, votes);
    return true;
}
