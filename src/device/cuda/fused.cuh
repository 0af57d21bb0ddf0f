/* What the fused kernels share. Each does a whole stage in one launch for the commonest images, and
 * sums in the order of the general kernels, so the bits are the same. */
#pragma once

#define TX_PRECISE 0
#include "device/cuda/grid.cuh"
#include "kernels/store.h"

/* Whether a stage takes u8, u16 or f32 to the same type, with nothing to do but filter. */
static bool is_plain(const tx_stage *stage)
{
    const tx_load *load = &stage->load;
    const tx_store *store = &stage->store;
    bool fits = load->type == TX_F32
                    ? load->may_miss && store->high == FLT_MAX && isnan(store->fill)
                    : load->type <= TX_U16 && !load->may_miss &&
                          store->high == (load->type == TX_U8 ? UINT8_MAX : UINT16_MAX);
    return fits && !stage->precise && store->type == load->type && !load->has_nodata &&
           !load->mask && load->alpha < 0 && !load->curved && store->mask < 0 &&
           store->alpha_unit == 0 && !store->clear_unseen && !store->scaled && !store->bilevel &&
           !store->reserve_fill && !store->inverted;
}

/* Runs `call(T)` with the C type of a plain stage's samples. */
#define WITH_SAMPLE_TYPE(stage, call)                \
    ((stage)->load.type == TX_U8    ? call(uint8_t)  \
     : (stage)->load.type == TX_U16 ? call(uint16_t) \
                                    : call(float))

template <typename T> constexpr bool IS_FLOAT = sizeof(T) == sizeof(float);

/* Integers are never converted. The bits of n are the subnormal float n / 2^149, which a GPU
 * multiplies at full speed. The first weights that meet them are raised by GAIN, so that all sums
 * are normal floats, SCALE times the true ones, and round as those do. Dividing by GAIN again
 * rounds a sum to the bits of an integer, ties to even. */
template <typename T> constexpr float GAIN = IS_FLOAT<T> ? 1 : 0x1p126F;
template <typename T> constexpr float SCALE = IS_FLOAT<T> ? 1 : 0x1p-23F;

TX_DEVICE float stored_float(float value)
{
    return tx_quantise(value, TX_F32, -FLT_MAX, FLT_MAX, TX_REAL_NAN);
}

/* tx_quantise on four sums. A float with its sign set is a negative int, and saturates to 0. */
template <typename T> struct alignas(4 * sizeof(T)) four_samples {
    uint32_t words[sizeof(T)];

    __device__ explicit four_samples(float4 sums)
    {
        const float values[] = {sums.x, sums.y, sums.z, sums.w};
        uint32_t bits[4];
        TX_UNROLL
        for (int i = 0; i < 4; i++)
            bits[i] =
                __float_as_uint(IS_FLOAT<T> ? stored_float(values[i]) : values[i] * (1 / GAIN<T>));
        if constexpr (IS_FLOAT<T>) {
            memcpy(words, bits, sizeof words);
        } else if constexpr (sizeof(T) == 2) {
            TX_UNROLL
            for (int i = 0; i < 2; i++)
                asm("cvt.pack.sat.u16.s32 %0, %2, %1;"
                    : "=r"(words[i])
                    : "r"(bits[2 * i]), "r"(bits[2 * i + 1]));
        } else {
            words[0] = 0;
            TX_UNROLL
            for (int i = 1; i >= 0; i--)
                asm("cvt.pack.sat.u8.s32.b32 %0, %2, %1, %0;"
                    : "+r"(words[0])
                    : "r"(bits[2 * i]), "r"(bits[2 * i + 1]));
        }
    }

    __device__ T operator[](int i) const
    {
        if constexpr (IS_FLOAT<T>)
            return __uint_as_float(words[i]);
        else
            return (T)(words[i * sizeof(T) / 4] >> i * sizeof(T) % 4 * 8);
    }
};

/* Stores the first `count` of four sums; in one piece if `whole`, which needs `dst` aligned. */
template <typename T> TX_DEVICE void store_samples(T *dst, float4 sums, int count, bool whole)
{
    four_samples<T> samples(sums);
    if (whole) {
        *(four_samples<T> *)dst = samples;
        return;
    }
    TX_UNROLL
    for (int i = 0; i < 4; i++)
        if (i < count)
            dst[i] = samples[i];
}

/* Whether each row of the result starts where four samples can be stored in one piece. */
template <typename T> TX_KERNEL bool rows_are_aligned(const tx_task *task)
{
    return ((uintptr_t)task->dst | task->pitch) % sizeof(four_samples<T>) == 0;
}

TX_DEVICE bool are_finite(float4 x)
{
    return tx_is_finite(x.x + x.y + x.z + x.w);
}
