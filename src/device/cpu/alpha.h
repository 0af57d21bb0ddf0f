/* tx_multiply_alpha and tx_divide_alpha on whole vectors of texels whose last band is alpha.
 * Compilers take such texels apart first, which costs several times the arithmetic. */
#pragma once

#include "device/cpu/transpose.h"
#include "kernels/store.h"

typedef typeof((tx_lanes){0} < (tx_lanes){0}) lane_flags;

TX_KERNEL bool alpha_suits_lanes(int alpha, int bands)
{
    return alpha == bands - 1 && (bands == 2 || bands == 4) && bands <= TX_LANES;
}

#define ALPHA_LANE(lane, bands) (((lane) | ((bands) - 1)) % TX_LANES)
#define ALPHA_FROM_SECOND(lane, bands) \
    (ALPHA_LANE(lane, bands) == (lane) ? TX_LANES + (lane) : (lane))

/* Gives every band the texel's alpha. */
TX_KERNEL tx_lanes spread_alpha(tx_lanes x, int bands)
{
    return bands == 2 ? __builtin_shufflevector(x, x, EACH_LANE(ALPHA_LANE, 2))
                      : __builtin_shufflevector(x, x, EACH_LANE(ALPHA_LANE, 4));
}

TX_KERNEL tx_lanes with_alpha(tx_lanes colour, tx_lanes alpha, int bands)
{
    return bands == 2 ? __builtin_shufflevector(colour, alpha, EACH_LANE(ALPHA_FROM_SECOND, 2))
                      : __builtin_shufflevector(colour, alpha, EACH_LANE(ALPHA_FROM_SECOND, 4));
}

/* These two go on to the end of a vector. */
static void multiply_alpha(real *values, int count, int bands)
{
    for (int s = 0; s < count * bands; s += TX_LANES) {
        tx_lanes x = tx_lanes_load(values + s);
        tx_lanes_store(values + s, with_alpha(x * spread_alpha(x, bands), x, bands));
    }
}

static void divide_alpha(const struct tx_store *store, real *values, int count)
{
    real unit = (real)store->alpha_unit, low, high;
    tx_unseen_range(store, &low, &high);
    for (int s = 0, bands = store->bands; s < count * bands; s += TX_LANES) {
        tx_lanes x = tx_lanes_load(values + s), opacity = spread_alpha(x, bands);
        lane_flags unseen = (opacity >= low) & (opacity <= high);
        tx_lanes colour = (tx_lanes)((lane_flags)(x * unit / opacity) & ~unseen);
        tx_lanes_store(values + s, with_alpha(colour, x, bands));
    }
}
