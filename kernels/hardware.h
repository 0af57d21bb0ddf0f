/* hw-linear in image commands. A texture holds only a window, where the hardware would address at
 * the wrong edges, so the input is padded first until both taps of every point are neighbours. */
#pragma once

#include "kernels/footprint.h"

/* The index in the unpadded image at which the padded one starts. */
TX_KERNEL int tx_padded_origin(enum tx_address mode)
{
    return mode == TX_BORDER ? -1 : 0;
}

TX_KERNEL int tx_padded_size(enum tx_address mode, int size)
{
    int period = tx_address_period(mode, size);
    return period ? period + 1 : mode == TX_BORDER ? size + 3 : size + 1;
}

/* A point in 256ths of a texel from the centre of the window's first texel. */
TX_KERNEL int tx_hardware_position(const struct tx_task *task, int a, double x)
{
    enum tx_address mode = task->stage.warp.unpadded_address[a];
    int size = task->stage.warp.unpadded_size[a], period = tx_address_period(mode, size);
    int position = (int)floor((tx_address_reduce(mode, x, size) - 0.5) * 256 + 0.5);
    position -= 256 * tx_padded_origin(mode);
    position = period ? tx_modulo(position, 256 * period)
                      : TX_CLAMP(position, 0, 256 * (task->stage.axis[a].size - 2));
    return 256 * tx_window_index(task, a, position >> 8) + (position & 255);
}

TX_KERNEL void tx_hardware_put(const struct tx_task *task, int x, int y, int c, double value)
{
    tx_sample_set(tx_task_texel(task, x, y), task->stage.store.type == TX_F64 ? TX_F64 : TX_F32, c,
                  value);
}

/* Finds where output (x, y) samples. If nowhere, stores its bands from `first` on and is false. */
TX_KERNEL bool tx_hardware_point(const struct tx_task *task, int x, int y, int first, int count,
                                 int position[2])
{
    const struct tx_warp *warp = &task->stage.warp;
    double point[2];
    tx_warp_point(task, warp->mapping, x, y, point);
    bool finite = tx_point_is_finite(point), sampled = finite;
    for (int a = 0; finite && a < 2; a++) {
        if (warp->unpadded_address[a] == TX_SKIP)
            sampled &= point[a] >= 0 && point[a] < warp->unpadded_size[a];
        position[a] = tx_hardware_position(task, a, point[a]);
    }
    for (int c = first; !sampled && c < first + count; c++)
        tx_hardware_put(task, x, y, c,
                        finite ? TX_TABLE(double, task, task->stage.border)[c] : TX_REAL_NAN);
    return sampled;
}

/* What the texture unit returned, in stored units. It reads integers as 16-bit fractions. */
TX_KERNEL double tx_hardware_units(enum tx_type type, float reading)
{
    switch (type) {
    case TX_U8:
        return rintf(reading * 65535) / 257.0;
    case TX_U16:
        return rintf(reading * 65535);
    case TX_I8:
        return rintf(reading * 32767) * 127 / 32767;
    case TX_I16:
        return rintf(reading * 32767);
    default:
        return reading == reading ? reading : tx_float_from_bits(0x7fc00000U);
    }
}
