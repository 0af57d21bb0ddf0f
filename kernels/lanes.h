/* Vectors of working values. Every lane is a separate output, so their number cannot change a bit.
 *
 * tx_lanes: neighbouring samples of a row; as many as the processor has, and one on a GPU.
 * tx_quad: up to four bands of one texel. */
#pragma once

#include "kernels/real.h"

#ifdef __CUDACC__

enum { TX_LANES = 1 };
typedef real tx_lanes;

TX_KERNEL tx_lanes tx_lanes_splat(real x)
{
    return x;
}

TX_KERNEL tx_lanes tx_lanes_load(const real *values)
{
    return *values;
}

TX_KERNEL void tx_lanes_store(real *values, tx_lanes x)
{
    *values = x;
}

TX_KERNEL tx_lanes tx_lanes_fma(real weight, tx_lanes x, tx_lanes sum)
{
    return tx_fma(weight, x, sum);
}

struct tx_quad {
    real lane[4];
};

TX_KERNEL tx_quad tx_quad_zero(void)
{
    return {};
}

TX_KERNEL tx_quad tx_quad_load(const real *values, int count)
{
    return {values[0], count > 1 ? values[1] : 0, count > 2 ? values[2] : 0,
            count > 3 ? values[3] : 0};
}

TX_KERNEL void tx_quad_store(real *values, tx_quad x, int count)
{
    TX_UNROLL
    for (int c = 0; c < 4; c++)
        if (c < count)
            values[c] = x.lane[c];
}

TX_KERNEL tx_quad tx_quad_fma(real weight, tx_quad x, tx_quad sum)
{
    TX_UNROLL
    for (int c = 0; c < 4; c++)
        sum.lane[c] = tx_fma(weight, x.lane[c], sum.lane[c]);
    return sum;
}

TX_KERNEL tx_quad tx_quad_scale(real weight, tx_quad x)
{
    TX_UNROLL
    for (int c = 0; c < 4; c++)
        x.lane[c] *= weight;
    return x;
}

#else

#ifdef __AVX512F__
#define TX_VECTOR_SIZE 64
#define TX_INTRINSIC(name) _mm512_##name
#elifdef __AVX2__
#define TX_VECTOR_SIZE 32
#define TX_INTRINSIC(name) _mm256_##name
#else
#define TX_VECTOR_SIZE 16
#endif
#ifdef TX_INTRINSIC
#include <immintrin.h>
#endif

#define TX_LANES (TX_VECTOR_SIZE / (TX_PRECISE ? 8 : 4))
typedef real tx_lanes __attribute__((vector_size(TX_VECTOR_SIZE)));
typedef real tx_quad __attribute__((vector_size(4 * sizeof(real))));

TX_KERNEL tx_lanes tx_lanes_splat(real x)
{
    return x - (tx_lanes){0};
}

TX_KERNEL tx_lanes tx_lanes_load(const real *values)
{
    tx_lanes x;
    memcpy(&x, values, sizeof x);
    return x;
}

TX_KERNEL void tx_lanes_store(real *values, tx_lanes x)
{
    typedef tx_lanes unaligned __attribute__((aligned(sizeof(real))));
    *(unaligned *)values = x;
}

/* With a weight for each lane. */
TX_KERNEL tx_lanes tx_lanes_fma_each(tx_lanes weights, tx_lanes x, tx_lanes sum)
{
#if defined TX_INTRINSIC && TX_PRECISE
    return TX_INTRINSIC(fmadd_pd)(weights, x, sum);
#elifdef TX_INTRINSIC
    return TX_INTRINSIC(fmadd_ps)(weights, x, sum);
#else
    for (int lane = 0; lane < TX_LANES; lane++)
        sum[lane] = tx_fma(weights[lane], x[lane], sum[lane]);
    return sum;
#endif
}

TX_KERNEL tx_lanes tx_lanes_fma(real weight, tx_lanes x, tx_lanes sum)
{
    return tx_lanes_fma_each(tx_lanes_splat(weight), x, sum);
}

TX_KERNEL tx_quad tx_quad_zero(void)
{
    return (tx_quad){0};
}

/* Reads four values whatever `count` is, and the store writes four: callers leave room, and fill
 * a row from left to right. */
TX_KERNEL tx_quad tx_quad_load(const real *values, int count)
{
    (void)count;
    tx_quad x;
    memcpy(&x, values, sizeof x);
    return x;
}

TX_KERNEL void tx_quad_store(real *values, tx_quad x, int count)
{
    typedef tx_quad unaligned __attribute__((aligned(sizeof(real))));
    (void)count;
    *(unaligned *)values = x;
}

TX_KERNEL tx_quad tx_quad_fma(real weight, tx_quad x, tx_quad sum)
{
#if defined TX_INTRINSIC && TX_PRECISE
    return _mm256_fmadd_pd(_mm256_set1_pd(weight), x, sum);
#elifdef TX_INTRINSIC
    return _mm_fmadd_ps(_mm_set1_ps(weight), x, sum);
#else
    for (int c = 0; c < 4; c++)
        sum[c] = tx_fma(weight, x[c], sum[c]);
    return sum;
#endif
}

TX_KERNEL tx_quad tx_quad_scale(real weight, tx_quad x)
{
    return weight * x;
}

#endif
