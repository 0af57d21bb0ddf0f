/* Moving stored bits: flips, turns, crops, picked channels and nearest texels. */
#pragma once

#include "device/cpu/runners.h"
#include "kernels/move.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

enum { STRIP = 256 };

/* Copies `count` units of `size` bytes, each from `src` plus its offset. A negative offset means
 * `border`, unless that is NULL; then packed units of an odd size go as `wide` bytes, which the
 * next one overwrites. */
TX_KERNEL void gather(const uint8_t *src, const ptrdiff_t *offsets, const uint8_t *border,
                      size_t size, size_t wide, int count, size_t dst_step, uint8_t *restrict dst)
{
    int x = 0;
    if (!border && dst_step == size) {

#pragma GCC unroll 4
        for (; x < count - 1; x++)
            memcpy(dst + x * size, src + offsets[x], wide);
    }
    for (; x < count; x++)
        memcpy(dst + x * dst_step, border && offsets[x] < 0 ? border : src + offsets[x], size);
}

static void gather_units(const uint8_t *src, const ptrdiff_t *offsets, const uint8_t *border,
                         size_t size, int count, size_t dst_step, uint8_t *dst)
{
    switch (size) {
#define CASE(constant, wide)                                                \
    case constant:                                                          \
        gather(src, offsets, border, constant, wide, count, dst_step, dst); \
        break
        CASE(1, 1);
        CASE(2, 2);
        CASE(3, 4);
        CASE(4, 4);
        CASE(6, 8);
        CASE(8, 8);
        CASE(12, 16);
        CASE(16, 16);
#undef CASE
    default:
        gather(src, offsets, border, size, size, count, dst_step, dst);
    }
}

/* Bytes from the window's start along the input's axis `a`; negative for the border. */
static ptrdiff_t window_offset(const struct tx_task *task, int a, int index)
{
    return index * (ptrdiff_t)(a ? task->input.pitch : tx_load_texel_size(&task->stage.load));
}

static void move_row(const struct tx_task *task, const uint8_t *src, const ptrdiff_t *offsets,
                     bool any_outside, int count, uint8_t *dst)
{
    const struct tx_stage *stage = &task->stage;
    const uint8_t *border = tx_table_texel(task, TX_BORDER_TEXEL);
    size_t texel_size = tx_store_texel_size(&stage->store), size = tx_type_size(stage->store.type);
    if (!stage->picks) {
        gather_units(src, offsets, any_outside ? border : NULL, texel_size, count, texel_size, dst);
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

/* Small texels that lie evenly apart are moved a group at a time, by one shuffle of 16 bytes. */
struct shuffle {
    int group, groups; /* texels in one, and how many such fit the strip with 16 bytes to write */
    ptrdiff_t first, input_step, output_step;
    uint8_t order[16];
};

#ifdef __AVX2__

static struct shuffle plan_shuffle(const struct tx_task *task, ptrdiff_t first, ptrdiff_t step,
                                   int count)
{
    const struct tx_stage *stage = &task->stage;
    int input = (int)tx_load_texel_size(&stage->load), size = tx_type_size(stage->store.type);
    int output = (int)tx_store_texel_size(&stage->store);
    if (input > 16 || output > 16 || step == 0 || count * output < 16)
        return (struct shuffle){0};
    int group = (int)TX_MIN(16 / output, (16 - input) / TX_MAX(step, -step) + 1);
    ptrdiff_t lowest = TX_MIN(0, (group - 1) * step);
    struct shuffle shuffle = {group,
                              (count * output - 16) / (group * output) + 1,
                              first + lowest,
                              group * step,
                              (ptrdiff_t)group * output,
                              {0}};
    for (int i = 0; i < group * output; i++) {
        int c = i % output / size,
            from = stage->picks ? TX_TABLE(int, task, stage->channels)[c] : c;
        if (from < 0 || (group == 1 && !stage->picks))
            return (struct shuffle){0};
        shuffle.order[i] = (uint8_t)(i / output * step - lowest + from * size + i % size);
    }
    return shuffle;
}

static void shuffle_row(struct shuffle shuffle, const uint8_t *src, uint8_t *dst)
{
    __m128i order = _mm_loadu_si128((const __m128i_u *)shuffle.order);
    for (int g = 0; g < shuffle.groups; g++) {
        __m128i bytes =
            _mm_loadu_si128((const __m128i_u *)(src + shuffle.first + g * shuffle.input_step));
        _mm_storeu_si128((__m128i_u *)(dst + g * shuffle.output_step),
                         _mm_shuffle_epi8(bytes, order));
    }
}

#else

#define plan_shuffle(task, first, step, count) ((struct shuffle){0})
#define shuffle_row(shuffle, src, dst) ((void)0)

#endif

/* Fills in where along axis `a` outputs from `x` on come from. False if some are the border. */
static bool find_offsets(const struct tx_task *task, int a, int x, int count,
                         ptrdiff_t *restrict offsets)
{
    const struct tx_axis *axis = &task->stage.axis[a];
    const int *first = TX_TABLE(int, task, axis->first) + (axis->taps ? x : 0);
    /* A table is in order, so its ends tell whether any of it needs addressing. */
    bool inside = axis->taps && TX_MIN(first[0], first[count - 1]) >= 0 &&
                  TX_MAX(first[0], first[count - 1]) < axis->size;
    ptrdiff_t step = window_offset(task, a, 1), any = 0;
    for (int k = 0; inside && k < count; k++)
        offsets[k] = tx_window_index(task, a, first[k]) * step;
    for (int k = 0; !inside && k < count; k++)
        any |= offsets[k] = tx_move_index(task, a, x + k) * step;
    return any >= 0;
}

/* The distance between neighbours, or 0 unless it is always the same. */
static ptrdiff_t even_step(const ptrdiff_t *offsets, int count)
{
    ptrdiff_t step = count > 1 ? offsets[1] - offsets[0] : 0, uneven = 0;
    for (int k = 1; k < count; k++)
        uneven |= offsets[k] - offsets[k - 1] - step;
    return uneven ? 0 : step;
}

static void move_strip(const struct tx_task *task, int x, int count)
{
    int across = task->stage.transposed, down = !across;
    ptrdiff_t texel_size = (ptrdiff_t)tx_store_texel_size(&task->stage.store);
    ptrdiff_t offsets[STRIP] = {0}, outside[STRIP];
    memset(outside, -1, sizeof outside);
    bool any_outside = !find_offsets(task, across, x, count, offsets);
    ptrdiff_t step = any_outside ? 0 : even_step(offsets, count);
    bool contiguous = step == texel_size && !task->stage.picks;
    struct shuffle shuffle = plan_shuffle(task, offsets[0], step, count);
    int shuffled = shuffle.group * shuffle.groups;

    for (int y = task->rect.y; y < task->rect.y + task->rect.height; y++) {
        ptrdiff_t row = window_offset(task, down, tx_move_index(task, down, y));
        uint8_t *dst = tx_task_texel(task, x, y);
        if (row < 0) {
            move_row(task, task->input.data, outside, true, count, dst);
        } else if (contiguous) {
            memcpy(dst, task->input.data + row + offsets[0], count * texel_size);
        } else {
            shuffle_row(shuffle, task->input.data + row, dst);
            move_row(task, task->input.data + row, offsets + shuffled, any_outside,
                     count - shuffled, dst + shuffled * texel_size);
        }
    }
}

/* Goes down strips of columns, so that a transposing move reads few rows at a time. */
static bool run_move(const struct tx_task *task, struct tx_workspace *, struct tx_error *)
{
    int right = task->rect.x + task->rect.width;
    for (int x = task->rect.x; x < right; x += STRIP)
        move_strip(task, x, TX_MIN(STRIP, right - x));
    return true;
}
