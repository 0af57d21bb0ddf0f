/* The working type. A file defines TX_PRECISE as 0 or 1 before it includes any kernel, and so
 * gets every kernel in float or in double. */
#pragma once

#include "kernels/types.h"

#include <float.h>

#if TX_PRECISE
typedef double real;
#define TX_LIBM(name) name
#define TX_REAL_TYPE TX_F64
#define TX_REAL_MAX DBL_MAX
#define TX_REAL_NAN tx_double_from_bits(0x7ff8000000000000U)
#else
typedef float real;
#define TX_LIBM(name) name##f
#define TX_REAL_TYPE TX_F32
#define TX_REAL_MAX FLT_MAX
#define TX_REAL_NAN tx_float_from_bits(0x7fc00000U)
#endif

/* IEEE 754 fixes the result of each of these, so they are the same everywhere. */
#define tx_fma TX_LIBM(fma)
#define tx_abs TX_LIBM(fabs)
#define tx_rint TX_LIBM(rint)
#define tx_sqrt TX_LIBM(sqrt)

TX_KERNEL bool tx_is_nan(real x)
{
    return x != x;
}

TX_KERNEL bool tx_is_finite(real x)
{
    return tx_abs(x) < (real)INFINITY;
}

/* Keeps NaN. */
TX_KERNEL real tx_clip(real value, real low, real high)
{
    value = low > value ? low : value;
    return high < value ? high : value;
}

TX_KERNEL real tx_keep_finite(real value)
{
    return tx_clip(value, -TX_REAL_MAX, TX_REAL_MAX);
}
