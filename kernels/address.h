/* Address modes: which texel an index outside the image means. */
#pragma once

#include "kernels/target.h"

enum tx_address { TX_CLAMP_EDGE, TX_WRAP, TX_MIRROR, TX_MIRROR101, TX_BORDER, TX_SKIP };
enum { TX_ADDRESS_COUNT = TX_SKIP + 1, TX_OUTSIDE = -1 };

TX_KERNEL int tx_modulo(int i, int period)
{
    int rest = i % TX_MAX(period, 1);
    return rest < 0 ? rest + period : rest;
}

/* How many texels a mode takes to repeat itself, or 0 if it never does. */
TX_KERNEL int tx_address_period(enum tx_address mode, int size)
{
    if (mode == TX_WRAP)
        return size;
    if (mode == TX_MIRROR)
        return 2 * size;
    return mode == TX_MIRROR101 ? TX_MAX(1, 2 * size - 2) : 0;
}

TX_KERNEL bool tx_address_has_outside(enum tx_address mode)
{
    return mode == TX_BORDER || mode == TX_SKIP;
}

/* The texel that index `i` means, or TX_OUTSIDE. */
TX_KERNEL int tx_address_index(enum tx_address mode, int i, int size)
{
    if (i >= 0 && i < size)
        return i;
    if (tx_address_has_outside(mode))
        return TX_OUTSIDE;
    if (mode == TX_CLAMP_EDGE)
        return i < 0 ? 0 : size - 1;
    int period = tx_address_period(mode, size);
    i = tx_modulo(i, period);
    return i < size ? i : period - i - (mode == TX_MIRROR);
}

/* No filter reaches this far from its sample point. */
enum { TX_FAR_OUTSIDE = 4096 };

/* A finite coordinate that means the same as `x` and whose texel index fits an int. Exact. */
TX_KERNEL double tx_address_reduce(enum tx_address mode, double x, int size)
{
    if (x >= 0 && x < size)
        return x;
    double period = tx_address_period(mode, size);
    if (period == 0)
        return TX_CLAMP(x, -TX_FAR_OUTSIDE + 0.5, size + TX_FAR_OUTSIDE + 0.5);
    return fabs(x) < 0x1p50 ? x - period * floor(x / period) : fmod(x, period);
}
