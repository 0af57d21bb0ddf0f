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

#if !TX_PRECISE
#define ZIPPED(lane, half) (((lane) & ~3) + (half) + (lane) % 4 / 2 + (lane) % 2 * TX_LANES)

TX_KERNEL tx_lanes join_quads(const tx_quad quads[TX_LANES / 4])
{
#if TX_LANES == 16
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_setr_m128(quads[0], quads[1])),
                              _mm256_setr_m128(quads[2], quads[3]), 1);
#elif TX_LANES == 8
    return _mm256_setr_m128(quads[0], quads[1]);
#else
    return quads[0];
#endif
}

/* Transposes each four lanes of four rows. Two exchanges would, but one of those takes a processor
 * two instructions where interleaving takes one. */
TX_KERNEL void transpose_quads(tx_lanes four[4])
{
    TX_UNROLL
    for (int pass = 0; pass < 2; pass++) {
        tx_lanes a = four[0], b = four[1], c = four[2], d = four[3];
        four[0] = __builtin_shufflevector(a, c, EACH_LANE(ZIPPED, 0));
        four[1] = __builtin_shufflevector(a, c, EACH_LANE(ZIPPED, 2));
        four[2] = __builtin_shufflevector(b, d, EACH_LANE(ZIPPED, 0));
        four[3] = __builtin_shufflevector(b, d, EACH_LANE(ZIPPED, 2));
    }
}
#endif

TX_KERNEL void transpose_square(const real *src, ptrdiff_t src_stride, real *dst,
                                ptrdiff_t dst_stride)
{
    tx_lanes rows[TX_LANES];
    TX_UNROLL
    for (int r = 0; r < TX_LANES; r++)
        rows[r] = tx_lanes_load(src + r * src_stride);
#if TX_LANES > 8
    EXCHANGE(rows, 8)
#endif
#if TX_LANES > 4
    EXCHANGE(rows, 4)
#endif
#if TX_PRECISE && TX_LANES > 2
    EXCHANGE(rows, 2)
#endif
#if TX_PRECISE
    EXCHANGE(rows, 1)
#else
    TX_UNROLL
    for (int r = 0; r < TX_LANES; r += 4)
        transpose_quads(rows + r);
#endif
    TX_UNROLL
    for (int r = 0; r < TX_LANES; r++)
        tx_lanes_store(dst + r * dst_stride, rows[r]);
}
