/* The stages that move stored bits, and hw-linear through the model of the texture unit. */
#define TX_PRECISE 1
#include "device/cpu/runners.h"
#include "device/texture_unit.h"
#include "kernels/hardware.h"
#include "kernels/mode.h"

enum { STRIP = 256 };

/* Copies `count` units of `size` bytes, each from `src` plus its offset, or from `border`. */
TX_KERNEL void gather(const uint8_t *src, const ptrdiff_t *offsets, const uint8_t *border,
                      size_t size, int count, size_t dst_step, uint8_t *restrict dst)
{
    for (int x = 0; x < count; x++)
        memcpy(dst + x * dst_step, offsets[x] < 0 ? border : src + offsets[x], size);
}

static void gather_units(const uint8_t *src, const ptrdiff_t *offsets, const uint8_t *border,
                         size_t size, int count, size_t dst_step, uint8_t *dst)
{
    switch (size) {
#define CASE(constant)                                                \
    case constant:                                                    \
        gather(src, offsets, border, constant, count, dst_step, dst); \
        break
        CASE(1);
        CASE(2);
        CASE(3);
        CASE(4);
        CASE(6);
        CASE(8);
        CASE(12);
        CASE(16);
#undef CASE
    default:
        gather(src, offsets, border, size, count, dst_step, dst);
    }
}

/* Bytes from the window's start along the input's axis `a`; negative for the border. */
static ptrdiff_t window_offset(const struct tx_task *task, int a, int index)
{
    return index * (ptrdiff_t)(a ? task->input.pitch : tx_load_texel_size(&task->stage.load));
}

static void move_row(const struct tx_task *task, const uint8_t *src, const ptrdiff_t *offsets,
                     int count, uint8_t *dst)
{
    const struct tx_stage *stage = &task->stage;
    const uint8_t *border = tx_table_texel(task, TX_BORDER_TEXEL);
    size_t texel_size = tx_store_texel_size(&stage->store), size = tx_type_size(stage->store.type);
    if (!stage->picks) {
        gather_units(src, offsets, border, texel_size, count, texel_size, dst);
        return;
    }
    for (int c = 0; c < tx_store_channels(&stage->store); c++) {
        int from = TX_TABLE(int, task, stage->channels)[c];
        if (from >= 0)
            gather_units(src + from * size, offsets, border + c * size, size, count, texel_size,
                         dst + c * size);
        for (int x = 0; from < 0 && x < count; x++)
            tx_put_bits(dst + x * texel_size, (int)size, c, tx_get_bits(border, (int)size, c));
    }
}

/* Goes down strips of columns, so that a transposing move reads few rows at a time. */
static bool run_move(const struct tx_task *task, struct tx_workspace *space, struct tx_error *err)
{
    (void)space;
    (void)err;

    struct tx_rect rect = task->rect;
    int across = task->stage.transposed, down = !across;
    ptrdiff_t texel_size = (ptrdiff_t)tx_store_texel_size(&task->stage.store);
    ptrdiff_t offsets[STRIP] = {0}, outside[STRIP];
    memset(outside, -1, sizeof outside);

    for (int x = rect.x; x < rect.x + rect.width; x += STRIP) {
        int count = TX_MIN(STRIP, rect.x + rect.width - x);
        bool contiguous = !task->stage.picks;
        for (int k = 0; k < count; k++) {
            offsets[k] = window_offset(task, across, tx_move_index(task, across, x + k));
            contiguous &= offsets[0] >= 0 && offsets[k] == offsets[0] + k * texel_size;
        }
        for (int y = rect.y; y < rect.y + rect.height; y++) {
            ptrdiff_t row = window_offset(task, down, tx_move_index(task, down, y));
            uint8_t *dst = tx_task_texel(task, x, y);
            if (row < 0)
                move_row(task, task->input.data, outside, count, dst);
            else if (contiguous)
                memcpy(dst, task->input.data + row + offsets[0], count * texel_size);
            else
                move_row(task, task->input.data + row, offsets, count, dst);
        }
    }
    return true;
}

static void lookup_strip(const struct tx_task *task, int x, int y, int count)
{
    size_t size = tx_store_texel_size(&task->stage.store);
    const uint16_t *indices =
        (const uint16_t *)(task->input.data + window_offset(task, 1, tx_window_index(task, 1, y))) +
        tx_window_index(task, 0, x);
    ptrdiff_t offsets[STRIP];
    for (int k = 0; k < count; k++)
        offsets[k] = (ptrdiff_t)(indices[k] * size);
    gather_units(tx_table_texel(task, 0), offsets, tx_table_texel(task, 0), size, count, size,
                 tx_task_texel(task, x, y));
}

/* Points inside the image are found together, which vectorises; the others are done again. */
TX_KERNEL void nearest_strip_by(const struct tx_task *task, enum tx_mapping mapping, int x, int y,
                                int count)
{
    const struct tx_stage *stage = &task->stage;
    ptrdiff_t offsets[STRIP];
    for (int k = 0; k < count; k++) {
        double point[2];
        tx_warp_point(task, mapping, x + k, y, point);
        double i = tx_nearest_texel(&stage->warp, point[0]),
               j = tx_nearest_texel(&stage->warp, point[1]);
        bool inside = (i >= 0) & (j >= 0) & (i < stage->axis[0].size) & (j < stage->axis[1].size);
        ptrdiff_t offset = window_offset(task, 0, tx_window_index(task, 0, (int)(inside ? i : 0))) +
                           window_offset(task, 1, tx_window_index(task, 1, (int)(inside ? j : 0)));
        offsets[k] = inside ? offset : -1;
    }
    move_row(task, task->input.data, offsets, count, tx_task_texel(task, x, y));
    for (int k = 0; k < count; k++)
        if (offsets[k] < 0)
            tx_warp_nearest_texel(task, x + k, y);
}

static void nearest_strip(const struct tx_task *task, int x, int y, int count)
{
    if (task->stage.warp.mapping == TX_AFFINE)
        nearest_strip_by(task, TX_AFFINE, x, y, count);
    else
        nearest_strip_by(task, task->stage.warp.mapping, x, y, count);
}

static void hardware_texel(const struct tx_task *task, int x, int y)
{
    const struct tx_load *load = &task->stage.load;
    int position[2];
    if (!tx_hardware_point(task, x, y, 0, load->bands, position))
        return;
    float *dst = (float *)tx_task_texel(task, x, y);
    for (int c = 0; c < load->bands; c++) {
        double taps[4];
        for (int t = 0; t < 4; t++)
            taps[t] =
                tx_fetch_value(task, (position[0] >> 8) + t % 2, (position[1] >> 8) + t / 2, c);
        float reading = tx_texture_blend(load->type, taps, position[0] & 255, position[1] & 255);
        dst[c] = tx_hardware_units(load->type, reading);
    }
}

static void hardware_strip(const struct tx_task *task, int x, int y, int count)
{
    for (int k = 0; k < count; k++)
        hardware_texel(task, x + k, y);
}

static bool run_strips(const struct tx_task *task, struct tx_workspace *space, struct tx_error *err)
{
    (void)space;
    (void)err;
    enum tx_stage_kind kind = task->stage.kind;
    void (*run)(const struct tx_task *, int, int, int) = kind == TX_STAGE_LOOKUP ? lookup_strip
                                                         : kind == TX_STAGE_WARP_NEAREST
                                                             ? nearest_strip
                                                             : hardware_strip;
    struct tx_rect rect = task->rect;
    for (int y = rect.y; y < rect.y + rect.height; y++)
        for (int x = rect.x; x < rect.x + rect.width; x += STRIP)
            run(task, x, y, TX_MIN(STRIP, rect.x + rect.width - x));
    return true;
}

static bool run_mode(const struct tx_task *task, struct tx_workspace *space, struct tx_error *err)
{
    if (!tx_buffer_reserve(&space->values, task->stage.vote_slots * sizeof(struct tx_vote), err))
        return false;
    struct tx_vote *votes = (struct tx_vote *)space->values.data;
    for (int y = task->rect.y; y < task->rect.y + task->rect.height; y++) {
        for (int x = task->rect.x; x < task->rect.x + task->rect.width; x++) {
            if (task->stage.kind == TX_STAGE_RESIZE_MODE)
                tx_resize_mode_texel(task, x, y, votes);
            else
                tx_warp_mode_texel(task, x, y, votes);
        }
    }
    return true;
}

const struct tx_runners TX_ISA_NAME(tx_bit_runners) = {{
    [TX_STAGE_MOVE] = run_move,
    [TX_STAGE_LOOKUP] = run_strips,
    [TX_STAGE_RESIZE_MODE] = run_mode,
    [TX_STAGE_WARP_NEAREST] = run_strips,
    [TX_STAGE_WARP_MODE] = run_mode,
    [TX_STAGE_WARP_HARDWARE] = run_strips,
}};
