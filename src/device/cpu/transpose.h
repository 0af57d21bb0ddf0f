/* Transposing a square of vectors, which turns a horizontal filter into a vertical one. */
#pragma once

#include "kernels/lanes.h"

#if TX_LANES == 2
#define EACH_LANE(f, b) f(0, b), f(1, b)
#elif TX_LANES == 4
#define EACH_LANE(f, b) f(0, b), f(1, b), f(2, b), f(3, b)
#elif TX_LANES == 8
#define EACH_LANE(f, b) f(0, b), f(1, b), f(2, b), f(3, b), f(4, b), f(5, b), f(6, b), f(7, b)
#else
#define EACH_LANE(f, b)                                                                       \
    f(0, b), f(1, b), f(2, b), f(3, b), f(4, b), f(5, b), f(6, b), f(7, b), f(8, b), f(9, b), \
        f(10, b), f(11, b), f(12, b), f(13, b), f(14, b), f(15, b)
#endif

#define LOW_HALF(lane, bit) ((lane) & (bit) ? TX_LANES + (lane) - (bit) : (lane))
#define HIGH_HALF(lane, bit) ((lane) & (bit) ? TX_LANES + (lane) : (lane) + (bit))

/* Exchanges one bit of the row's number with the same bit of the lane's. */
#define EXCHANGE(rows, bit)                                                           \
    TX_UNROLL                                                                         \
    for (int r = 0; r < TX_LANES; r++) {                                              \
        if (r & (bit))                                                                \
            continue;                                                                 \
        tx_lanes a = (rows)[r], b = (rows)[r + (bit)];                                \
        (rows)[r] = __builtin_shufflevector(a, b, EACH_LANE(LOW_HALF, bit));          \
        (rows)[r + (bit)] = __builtin_shufflevector(a, b, EACH_LANE(HIGH_HALF, bit)); \
    }

TX_KERNEL void transpose_square(const real *src, ptrdiff_t src_stride, real *dst,
                                ptrdiff_t dst_stride)
{
    tx_lanes rows[TX_LANES];
    TX_UNROLL
    for (int r = 0; r < TX_LANES; r++)
        rows[r] = tx_lanes_at(src + r * src_stride);
#if TX_LANES > 8
    EXCHANGE(rows, 8)
#endif
#if TX_LANES > 4
    EXCHANGE(rows, 4)
#endif
#if TX_LANES > 2
    EXCHANGE(rows, 2)
#endif
    EXCHANGE(rows, 1)
    TX_UNROLL
    for (int r = 0; r < TX_LANES; r++)
        tx_lanes_store(dst + r * dst_stride, rows[r]);
}
