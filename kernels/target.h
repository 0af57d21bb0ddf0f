/* What lets one kernel source compile as C and as CUDA. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define TX_KERNEL static __host__ __device__ __forceinline__
#define TX_DEVICE static __device__ __forceinline__
#define TX_OUTLINED TX_KERNEL
#define TX_UNROLL _Pragma("unroll")
#define TX_NO_UNROLL
#define restrict __restrict__
#else
#define TX_KERNEL static inline __attribute__((always_inline))
#define TX_DEVICE TX_KERNEL /* for what reads a texture, and so cannot run on a GPU's host */
#define TX_OUTLINED static __attribute__((noinline, unused)) /* large, not worth specialising */
#define TX_UNROLL _Pragma("GCC unroll 32")
#define TX_NO_UNROLL _Pragma("GCC unroll 1") /* so that a short loop is vectorised instead */
#endif

#define TX_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TX_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TX_CLAMP(v, low, high) TX_MIN(TX_MAX(v, low), high)
#define TX_COUNT(array) (sizeof(array) / sizeof((array)[0]))

TX_KERNEL int64_t tx_divide_up(int64_t n, int64_t d)
{
    return (n + d - 1) / d;
}

TX_KERNEL int64_t tx_round_up(int64_t n, int64_t multiple)
{
    return tx_divide_up(n, multiple) * multiple;
}
