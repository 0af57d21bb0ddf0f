/* The filters that weigh texels by distance. */
#pragma once

#include "kernels/maths.h"
#include "kernels/stage.h"

/* Mitchell and Netravali's two-parameter family, for x below 2. */
TX_KERNEL real tx_cubic(real x, bool inner, double b, double c)
{
    real k3 = inner ? (real)(2 - 1.5 * b - c) : (real)(-b / 6 - c);
    real k2 = inner ? (real)(2 * b + c - 3) : (real)(b + 5 * c);
    real k1 = inner ? 0 : (real)(-2 * b - 8 * c);
    real k0 = inner ? (real)(1 - b / 3) : (real)(4 * b / 3 + 4 * c);
    return tx_fma(tx_fma(tx_fma(k3, x, k2), x, k1), x, k0);
}

TX_KERNEL real tx_lanczos(real x, int lobes)
{
    real sines = tx_sin_pi(x) * tx_sin_pi(x * (real)(1.0 / lobes));
    return x < (real)1e-9 ? 1 : sines * (real)(lobes / (TX_PI * TX_PI)) / (x * x);
}

/* Each gives the weight at a distance from 0 to its radius, before the weights are scaled to sum to
 * 1. `inner` says on which side of 1 that lies, which a caller may know without looking. */
TX_KERNEL real tx_tent(real x, bool)
{
    return 1 - x;
}

TX_KERNEL real tx_catmull_rom(real x, bool inner)
{
    return tx_cubic(x, inner, 0, 0.5);
}

TX_KERNEL real tx_mitchell(real x, bool inner)
{
    return tx_cubic(x, inner, 1.0 / 3, 1.0 / 3);
}

TX_KERNEL real tx_lanczos2(real x, bool)
{
    return tx_lanczos(x, 2);
}

TX_KERNEL real tx_lanczos3(real x, bool)
{
    return tx_lanczos(x, 3);
}

TX_KERNEL real tx_gaussian(real x, bool)
{
    return x < 2 ? tx_exp2(x * x * (real)(-2 / TX_LN2)) : 0;
}

#define TX_FILTER_PIECE(filter, id, name, function, ...) (filter) == (id) ? function(x, inner):
TX_KERNEL real tx_filter_piece(enum tx_filter_id filter, real x, bool inner)
{
    return TX_SMOOTH_FILTERS(TX_FILTER_PIECE, filter) tx_tent(x, inner);
}

/* The same at any offset. */
TX_KERNEL real tx_filter_weight(enum tx_filter_id filter, real x)
{
    x = tx_abs(x);
    real weight = tx_filter_piece(filter, x, x < 1);
    return x < (real)tx_filter_radius(filter) ? weight : 0;
}

/* How much of a texel `x` box widths from the centre of a box `width` texels wide lies in it. */
TX_KERNEL real tx_box_overlap(real x, real width)
{
    real overlap = tx_fma((real)0.5 - tx_abs(x), width, (real)0.5);
    return TX_CLAMP(overlap, 0, 1);
}

/* Runs `call(filter)` with the filter as a constant, so that loops inside it vectorise. */
#define TX_FILTER_CASE(call, id, ...) \
    case id:                          \
        call(id);                     \
        break;
#define TX_WITH_CONSTANT_FILTER(filter, call)                            \
    switch (filter) {                                                    \
        TX_SMOOTH_FILTERS(TX_FILTER_CASE, call) default : call(TX_AREA); \
    }
