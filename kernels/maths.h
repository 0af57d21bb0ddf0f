/* Elementary functions. Each platform's own round differently, so these are Taylor series over
 * a reduced range, cut where the next term falls below the working type's precision. */
#pragma once

#include "kernels/real.h"

#define TX_PI 3.14159265358979323846
#define TX_LN2 0.69314718055994530942

TX_KERNEL real tx_inverse_factorial(int n)
{
    double factorial = 1;
    TX_UNROLL
    for (int k = 2; k <= n; k++)
        factorial *= k;
    return (real)(1 / factorial);
}

/* sin(pi x), exactly 0 at whole numbers. */
TX_KERNEL real tx_sin_pi(real x)
{
    real whole = tx_rint(x);
    real angle = (x - whole) * (real)TX_PI;
    real sum = 0;
    TX_UNROLL
    for (int k = TX_PRECISE ? 10 : 5; k >= 0; k--)
        sum = tx_fma(sum, -(angle * angle), tx_inverse_factorial(2 * k + 1));
    return (int)whole & 1 ? -(sum * angle) : sum * angle;
}

/* 2^x, saturating at the ends of the type's normal range. */
TX_KERNEL real tx_exp2(real x)
{
    const real limit = TX_PRECISE ? 1022 : 126;
    x = TX_CLAMP(x, -limit, limit);
    real whole = tx_rint(x);
    real rest = (x - whole) * (real)TX_LN2;
    real sum = 0;
    TX_UNROLL
    for (int k = TX_PRECISE ? 13 : 6; k >= 0; k--)
        sum = tx_fma(sum, rest, tx_inverse_factorial(k));
#if TX_PRECISE
    return sum * tx_double_from_bits((uint64_t)((int)whole + 1023) << 52);
#else
    return sum * tx_float_from_bits((uint32_t)((int)whole + 127) << 23);
#endif
}

/* x + x s/3 + x s^2/5 + ..., which is atanh x for s = x^2 and atan x for s = -x^2. */
TX_KERNEL real tx_odd_series(real x, real s, int terms)
{
    real sum = 0;
    TX_UNROLL
    for (int k = terms - 1; k >= 0; k--)
        sum = tx_fma(sum, s, (real)(1.0 / (2 * k + 1)));
    return sum * x;
}

/* For normal, positive x. The mantissa is taken from sqrt(1/2) up, to keep it near 1. */
TX_KERNEL real tx_log2(real x)
{
#if TX_PRECISE
    int exponent = (int)((uint32_t)(tx_double_bits(x) >> 32) - 0x3fe6a09eU) >> 20;
    real mantissa = tx_double_from_bits(tx_double_bits(x) - ((uint64_t)exponent << 52));
#else
    int exponent = (int)(tx_float_bits(x) - 0x3f3504f3U) >> 23;
    real mantissa = tx_float_from_bits(tx_float_bits(x) - ((uint32_t)exponent << 23));
#endif
    real s = (mantissa - 1) / (mantissa + 1);
    return tx_fma(tx_odd_series(s, s * s, TX_PRECISE ? 11 : 5), (real)(2 / TX_LN2), (real)exponent);
}

/* In degrees, above -180 and up to 180; 0 for (0, 0). */
TX_KERNEL real tx_atan2_degrees(real y, real x)
{
    real small = TX_MIN(tx_abs(x), tx_abs(y));
    real large = TX_MAX(tx_abs(x), tx_abs(y));
    bool steep = small > large * (real)0.41421356237; /* beyond 22.5 degrees: measure from 45 */
    real t = (steep ? small - large : small) / (steep ? small + large : large);
    real angle = tx_fma(tx_odd_series(t, -(t * t), TX_PRECISE ? 20 : 9), (real)(180 / TX_PI),
                        steep ? (real)45 : 0);
    angle = x == 0 && y == 0 ? 0 : angle;
    angle = tx_abs(y) > tx_abs(x) ? 90 - angle : angle;
    angle = x < 0 ? 180 - angle : angle;
    angle = y < 0 ? -angle : angle;
    return tx_is_nan(x + y) ? TX_REAL_NAN : angle;
}

/* sqrt(x^2 + y^2), scaled by a power of two where the squares would leave the type's range. */
TX_KERNEL real tx_hypot(real x, real y)
{
    const real huge = (real)(TX_PRECISE ? 0x1p500 : 0x1p60);
    const real shrink = (real)(TX_PRECISE ? 0x1p-600 : 0x1p-90);
    real size = tx_abs(x) + tx_abs(y);
    real scale = size > huge ? shrink : size < 1 / huge ? 1 / shrink : 1;
    real unscale = size > huge ? 1 / shrink : size < 1 / huge ? shrink : 1;
    x *= scale;
    y *= scale;
    return tx_sqrt(tx_fma(x, x, y * y)) * unscale;
}

/* The sRGB curve on 0..1. It continues straight below 0, and NaN stays NaN. */
TX_KERNEL real tx_srgb_to_linear(real x)
{
    real power = tx_exp2((real)2.4 * tx_log2((x + (real)0.055) * (real)(1 / 1.055)));
    return x > (real)0.04045 ? power : x * (real)(1 / 12.92);
}

TX_KERNEL real tx_linear_to_srgb(real x)
{
    real root = tx_exp2((real)(1 / 2.4) * tx_log2(x));
    return x > (real)(0.04045 / 12.92) ? tx_fma((real)1.055, root, (real)-0.055) : x * (real)12.92;
}
