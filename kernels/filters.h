/* The filters that weigh texels by distance. */
#pragma once

#include "kernels/maths.h"
#include "kernels/stage.h"

enum { TX_MAX_RADIUS = 3 };

TX_KERNEL int tx_filter_radius(enum tx_filter_id filter)
{
    if (filter == TX_LANCZOS3)
        return 3;
    return filter >= TX_CUBIC && filter <= TX_GAUSSIAN ? 2 : 1;
}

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

/* The weight at a distance from 0 to the radius, before the weights are scaled to sum to 1. `inner`
 * says on which side of 1 it lies, which a caller may know without looking. */
TX_KERNEL real tx_filter_piece(enum tx_filter_id filter, real x, bool inner)
{
    switch (filter) {
    case TX_CUBIC:
        return tx_cubic(x, inner, 0, 0.5);
    case TX_MITCHELL:
        return tx_cubic(x, inner, 1.0 / 3, 1.0 / 3);
    case TX_LANCZOS2:
        return tx_lanczos(x, 2);
    case TX_LANCZOS3:
        return tx_lanczos(x, 3);
    case TX_GAUSSIAN:
        return x < 2 ? tx_exp2(x * x * (real)(-2 / TX_LN2)) : 0;
    default:
        return 1 - x;
    }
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
#define TX_WITH_CONSTANT_FILTER(filter, call) \
    switch (filter) {                         \
    case TX_CUBIC:                            \
        call(TX_CUBIC);                       \
        break;                                \
    case TX_MITCHELL:                         \
        call(TX_MITCHELL);                    \
        break;                                \
    case TX_LANCZOS2:                         \
        call(TX_LANCZOS2);                    \
        break;                                \
    case TX_LANCZOS3:                         \
        call(TX_LANCZOS3);                    \
        break;                                \
    case TX_GAUSSIAN:                         \
        call(TX_GAUSSIAN);                    \
        break;                                \
    case TX_LINEAR:                           \
        call(TX_LINEAR);                      \
        break;                                \
    default:                                  \
        call(TX_AREA);                        \
    }
