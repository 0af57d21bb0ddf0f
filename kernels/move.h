/* Stages that copy stored bits: no working values, no rounding. */
#pragma once

#include "kernels/fetch.h"
#include "kernels/footprint.h"

/* The rows of a stage's `texels` table. */
enum { TX_BORDER_TEXEL, TX_MISSING_TEXEL };

TX_KERNEL const uint8_t *tx_table_texel(const struct tx_task *task, int index)
{
    return task->tables + task->stage.texels + index * tx_store_texel_size(&task->stage.store);
}

TX_KERNEL void tx_put_table_texel(const struct tx_task *task, int index, uint8_t *dst)
{
    int size = tx_type_size(task->stage.store.type);
    for (int c = 0; c < tx_store_channels(&task->stage.store); c++)
        tx_put_bits(dst, size, c, tx_get_bits(tx_table_texel(task, index), size, c));
}

/* Output channel `c` of the texel for which tx_window_address gave (i, j). */
TX_DEVICE uint64_t tx_moved_bits(const struct tx_task *task, int i, int j, int c)
{
    int from = task->stage.picks ? TX_TABLE(int, task, task->stage.channels)[c] : c;
    if (i != TX_OUTSIDE && j != TX_OUTSIDE && from >= 0)
        return tx_fetch(task, i, j, from);
    return tx_get_bits(tx_table_texel(task, TX_BORDER_TEXEL), tx_type_size(task->stage.store.type),
                       c);
}

TX_DEVICE void tx_put_moved(const struct tx_task *task, int i, int j, uint8_t *dst)
{
    for (int c = 0; c < tx_store_channels(&task->stage.store); c++)
        tx_put_bits(dst, tx_type_size(task->stage.store.type), c, tx_moved_bits(task, i, j, c));
}

/* Where in the window, along the input's axis `a`, output index `position` comes from. */
TX_KERNEL int tx_move_index(const struct tx_task *task, int a, int position)
{
    const struct tx_axis *axis = &task->stage.axis[a];
    return tx_window_address(task, a,
                             axis->taps ? TX_TABLE(int, task, axis->first)[position] : position);
}

TX_DEVICE void tx_move_texel(const struct tx_task *task, int x, int y)
{
    bool transposed = task->stage.transposed;
    tx_put_moved(task, tx_move_index(task, 0, transposed ? y : x),
                 tx_move_index(task, 1, transposed ? x : y), tx_task_texel(task, x, y));
}

TX_DEVICE void tx_lookup_texel(const struct tx_task *task, int x, int y)
{
    uint64_t index = tx_fetch(task, tx_window_index(task, 0, x), tx_window_index(task, 1, y), 0);
    tx_put_table_texel(task, (int)index, tx_task_texel(task, x, y));
}

/* What is added to a coordinate before its floor is taken. hw-point rounds to 256ths, and a point
 * that a matrix puts on an edge must not fall short of it by rounding. */
TX_KERNEL double tx_nearest_nudge(const struct tx_warp *warp)
{
    return warp->filter == TX_HW_POINT ? 0x1p-9 : warp->mapping == TX_MAP ? 0 : 0x1p-28;
}

/* Where in the window, along axis `a`, the texel under a finite coordinate lies. */
TX_KERNEL int tx_nearest_index(const struct tx_task *task, int a, double x)
{
    x = tx_address_reduce(task->stage.axis[a].address, x, task->stage.axis[a].size);
    return tx_window_address(task, a, (int)floor(x + tx_nearest_nudge(&task->stage.warp)));
}

TX_DEVICE void tx_warp_nearest_texel(const struct tx_task *task, int x, int y)
{
    double point[2];
    tx_warp_point(task, task->stage.warp.mapping, x, y, point);
    if (tx_point_is_finite(point))
        tx_put_moved(task, tx_nearest_index(task, 0, point[0]), tx_nearest_index(task, 1, point[1]),
                     tx_task_texel(task, x, y));
    else
        tx_put_table_texel(task, TX_MISSING_TEXEL, tx_task_texel(task, x, y));
}
