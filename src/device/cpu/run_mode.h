/* The `mode` filter. Most outputs of a label mask cover one value only, and need no vote. */
#pragma once

#include "device/cpu/run_move.h"
#include "kernels/mode.h"

/* Stores the texel that fills a box of the input, if it lies inside and one does. */
static bool put_if_uniform(const struct tx_task *task, struct tx_rect box, uint8_t *dst)
{
    const struct tx_axis *axis = task->stage.axis;
    if (box.x < 0 || box.y < 0 || box.x + box.width > axis[0].size ||
        box.y + box.height > axis[1].size)
        return false;
    size_t size = tx_load_texel_size(&task->stage.load), row_size = box.width * size;
    const uint8_t *first = task->input.data +
                           window_offset(task, 0, tx_window_index(task, 0, box.x)) +
                           window_offset(task, 1, tx_window_index(task, 1, box.y));
    if (memcmp(first, first + size, row_size - size) != 0)
        return false;
    for (int j = 1; j < box.height; j++)
        if (memcmp(first, first + j * task->input.pitch, row_size) != 0)
            return false;
    memcpy(dst, first, size);
    return true;
}

static void resize_mode_texel(const struct tx_task *task, int x, int y, struct tx_vote *votes)
{
    const struct tx_axis *axis = task->stage.axis;
    struct tx_rect box = {TX_TABLE(int, task, axis[0].first)[x],
                          TX_TABLE(int, task, axis[1].first)[y], axis[0].taps, axis[1].taps};
    if (!put_if_uniform(task, box, tx_task_texel(task, x, y)))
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
        if (footprint.excess <= 1 && put_if_uniform(task, box, tx_task_texel(task, x, y)))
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
