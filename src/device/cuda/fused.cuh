/* What the fused kernels share. Each does a whole stage in one launch for the commonest images,
 * with tiles in shared memory, and sums in the order of the general kernels, so the bits are the
 * same. */
#pragma once

#define TX_PRECISE 0
#include "device/cuda/grid.cuh"
#include "kernels/store.h"

/* Whether a stage takes u8, u16 or f32 to the same type, with nothing to do but filter. */
static bool is_plain(const tx_stage *stage)
{
    const tx_load *load = &stage->load;
    const tx_store *store = &stage->store;
    bool floats = load->type == TX_F32;
    return !stage->precise && (floats || load->type <= TX_U16) && store->type == load->type &&
           (floats || !load->may_miss) && !load->has_nodata && !load->mask && load->alpha < 0 &&
           !load->curved && store->mask < 0 && store->alpha_unit == 0 && !store->clear_unseen &&
           !store->scaled && !store->bilevel && !store->reserve_fill &&
           (!floats || (isinf(store->high) && isnan(store->fill)));
}

/* Runs `call(T)` with the C type of a plain stage's samples. */
#define WITH_SAMPLE_TYPE(stage, call)                \
    ((stage)->load.type == TX_U8    ? call(uint8_t)  \
     : (stage)->load.type == TX_U16 ? call(uint16_t) \
                                    : call(float))

static bool can_fetch_samples(const tx_task *task)
{
    return task->input.group == 4 && !task->input.linear && task->rect.height <= 65535;
}

/* Four samples, from element `x` of row `y` of the window. */
template <typename T> TX_DEVICE float4 fetch_samples(const tx_task *task, int x, int y)
{
    uint4 bits = tex2D<uint4>(task->input.texture, (float)x + 0.5F, (float)y + 0.5F);
    if (sizeof(T) == sizeof(float))
        return {__uint_as_float(bits.x), __uint_as_float(bits.y), __uint_as_float(bits.z),
                __uint_as_float(bits.w)};
    return {(float)bits.x, (float)bits.y, (float)bits.z, (float)bits.w};
}

TX_DEVICE float4 weigh(float weight, float4 x, float4 sum)
{
    return {fmaf(weight, x.x, sum.x), fmaf(weight, x.y, sum.y), fmaf(weight, x.z, sum.z),
            fmaf(weight, x.w, sum.w)};
}

/* tx_quantise. Adding 2^23 rounds ties to even and leaves the integer in the low bits. */
template <typename T> TX_DEVICE T quantise(float value, float high)
{
    if (sizeof(T) == sizeof(float))
        return (T)(tx_is_nan(value) ? TX_REAL_NAN : value);
    return (T)__float_as_uint(fminf(fmaxf(value, 0), high) + 0x1p23F);
}

/* Stores the first `count` of four samples, in one piece if it can. */
template <typename T> TX_DEVICE void store_samples(T *dst, float4 values, int count, float high)
{
    struct alignas(4 * sizeof(T)) four {
        T samples[4];
    } packed = {{quantise<T>(values.x, high), quantise<T>(values.y, high),
                 quantise<T>(values.z, high), quantise<T>(values.w, high)}};
    if (count >= 4 && (uintptr_t)dst % sizeof packed == 0) {
        *(four *)dst = packed;
        return;
    }
    TX_UNROLL
    for (int i = 0; i < 4; i++)
        if (i < count)
            dst[i] = packed.samples[i];
}

/* The most shared memory that every GPU gives a block unasked. */
enum { SHARED_SIZE = 48 << 10 };
