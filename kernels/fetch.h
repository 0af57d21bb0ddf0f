/* The bits of one stored sample: through a texture on a GPU, from memory on a CPU. */
#pragma once

#include "kernels/stage.h"

#ifdef __CUDACC__

/* Every texture holds unsigned words and is read in point mode, so nothing is converted. */
TX_DEVICE uint4 tx_fetch_element(const struct tx_window *window, int x, int y)
{
    if (window->linear)
        return tex1Dfetch<uint4>(window->texture, y * (int)window->pitch + x);
    return tex2D<uint4>(window->texture, (float)x + 0.5F, (float)y + 0.5F);
}

/* Sample `s` of row `y` of the window. A double travels as two words. */
TX_DEVICE uint64_t tx_fetch_bits(const struct tx_window *window, int size, int s, int y)
{
    int word = size == 8 ? 2 * s : s;
    uint4 element = tx_fetch_element(window, word >> (window->group >> 1), y);
    int part = word & (window->group - 1);
    if (size == 8)
        return part ? (uint64_t)element.w << 32 | element.z : (uint64_t)element.y << 32 | element.x;
    return part == 0 ? element.x : part == 1 ? element.y : part == 2 ? element.z : element.w;
}

#endif

TX_KERNEL uint64_t tx_get_bits(const uint8_t *samples, int size, size_t i)
{
    if (size == 1)
        return samples[i];
    if (size == 2)
        return ((const uint16_t *)samples)[i];
    return size == 4 ? ((const uint32_t *)samples)[i] : ((const uint64_t *)samples)[i];
}

TX_KERNEL void tx_put_bits(uint8_t *samples, int size, size_t i, uint64_t bits)
{
    if (size == 1)
        samples[i] = (uint8_t)bits;
    else if (size == 2)
        ((uint16_t *)samples)[i] = (uint16_t)bits;
    else if (size == 4)
        ((uint32_t *)samples)[i] = (uint32_t)bits;
    else
        ((uint64_t *)samples)[i] = bits;
}

#ifndef __CUDACC__
TX_DEVICE uint64_t tx_fetch_bits(const struct tx_window *window, int size, int s, int y)
{
    return tx_get_bits(window->data + (size_t)y * window->pitch, size, s);
}
#endif

TX_KERNEL double tx_bits_value(uint64_t bits, enum tx_type type)
{
    switch (type) {
    case TX_I8:
        return (int8_t)bits;
    case TX_I16:
        return (int16_t)bits;
    case TX_I32:
        return (int32_t)bits;
    case TX_F16:
        return tx_half_to_float((uint16_t)bits);
    case TX_F32:
        return tx_float_from_bits((uint32_t)bits);
    case TX_F64:
        return tx_double_from_bits(bits);
    default:
        return (uint32_t)bits;
    }
}

/* Channel `c` of the input texel at (i, j) of the window. */
TX_DEVICE uint64_t tx_fetch(const struct tx_task *task, int i, int j, int c)
{
    const struct tx_load *load = &task->stage.load;
    return tx_fetch_bits(&task->input, tx_type_size(load->type), i * tx_load_channels(load) + c, j);
}

TX_DEVICE double tx_fetch_value(const struct tx_task *task, int i, int j, int c)
{
    return tx_bits_value(tx_fetch(task, i, j, c), task->stage.load.type);
}
