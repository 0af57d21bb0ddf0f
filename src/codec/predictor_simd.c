#include "codec/predictor.h"

#include "kernels/target.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "samples are taken apart low byte first");

/* Calls a function whose last parameter is the sample size with that size as a constant. */
#define FOR_SAMPLE_SIZE(sample_size, function, ...)  \
    ((sample_size) == 1   ? function(__VA_ARGS__, 1) \
     : (sample_size) == 2 ? function(__VA_ARGS__, 2) \
     : (sample_size) == 4 ? function(__VA_ARGS__, 4) \
                          : function(__VA_ARGS__, 8))

typedef uint8_t u8x16 __attribute__((vector_size(16)));
typedef uint16_t u16x8 __attribute__((vector_size(16)));
typedef uint32_t u32x4 __attribute__((vector_size(16)));
typedef uint64_t u64x2 __attribute__((vector_size(16)));

TX_KERNEL u8x16 load(const uint8_t *bytes)
{
    u8x16 vector;
    memcpy(&vector, bytes, sizeof vector);
    return vector;
}

TX_KERNEL void store(uint8_t *bytes, u8x16 vector)
{
    memcpy(bytes, &vector, sizeof vector);
}

TX_KERNEL uint64_t get_sample(const uint8_t *bytes, int sample_size)
{
    uint64_t sample = 0;
    memcpy(&sample, bytes, (size_t)sample_size);
    return sample;
}

TX_KERNEL void put_sample(uint8_t *bytes, uint64_t sample, int sample_size)
{
    memcpy(bytes, &sample, (size_t)sample_size);
}

/* a + sign * b, sample by sample. */
TX_KERNEL u8x16 combine(u8x16 a, int sign, u8x16 b, int sample_size)
{
    if (sample_size == 1)
        return sign > 0 ? a + b : a - b;
    if (sample_size == 2)
        return (u8x16)(sign > 0 ? (u16x8)a + (u16x8)b : (u16x8)a - (u16x8)b);
    if (sample_size == 4)
        return (u8x16)(sign > 0 ? (u32x4)a + (u32x4)b : (u32x4)a - (u32x4)b);
    return (u8x16)(sign > 0 ? (u64x2)a + (u64x2)b : (u64x2)a - (u64x2)b);
}

TX_KERNEL void subtract_left(uint8_t *dst, const uint8_t *src, size_t size, size_t texel,
                             int sample_size)
{
    memcpy(dst, src, texel);
    size_t i = texel;
    for (; i + 16 <= size; i += 16)
        store(dst + i, combine(load(src + i), -1, load(src + i - texel), sample_size));
    for (; i < size; i += (size_t)sample_size)
        put_sample(dst + i,
                   get_sample(src + i, sample_size) - get_sample(src + i - texel, sample_size),
                   sample_size);
}

static void apply_left(uint8_t *dst, const uint8_t *src, size_t size, int sample_size, int channels)
{
    FOR_SAMPLE_SIZE(sample_size, subtract_left, dst, src, size, (size_t)sample_size * channels);
}

#ifdef __AVX2__
TX_KERNEL u8x16 shuffle(u8x16 bytes, u8x16 order)
{
    return (u8x16)_mm_shuffle_epi8((__m128i)bytes, (__m128i)order);
}

/* Running sums of texels of at most 16 bytes: within a vector by doubling, and then from the last
 * texel of the vector before. Gives the bytes done. */
TX_KERNEL size_t sum_vectors(uint8_t *dst, const uint8_t *src, size_t size, size_t texel,
                             int sample_size)
{
    const u8x16 lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    u8x16 back[4]; /* a negative index gives zero */
    u8x16 within_texel = lane;
    for (int step = 3; step >= 0; step--) {
        uint8_t distance = (uint8_t)(texel << step);
        back[step] = lane - distance;
        within_texel -= (u8x16)(within_texel >= distance) & distance;
    }
    u8x16 last_texel = within_texel + (uint8_t)(16 - texel);

    u8x16 before = {0};
    size_t i = 0;
    for (; i + 16 <= size; i += 16) {
        u8x16 sums = load(src + i);
        for (int step = 0; sample_size << step < 16; step++)
            sums = combine(sums, 1, shuffle(sums, back[step]), sample_size);
        before = combine(sums, 1, shuffle(before, last_texel), sample_size);
        store(dst + i, before);
    }
    return i;
}
#endif

TX_KERNEL void add_left(uint8_t *dst, const uint8_t *src, size_t size, size_t texel,
                        int sample_size)
{
    size_t i = 0;
#ifdef __AVX2__
    if (texel <= 16)
        i = sum_vectors(dst, src, size, texel, sample_size);
#endif
    if (i == 0) {
        memmove(dst, src, texel);
        i = texel;
    }
    for (; texel >= 16 && i + 16 <= size; i += 16)
        store(dst + i, combine(load(src + i), 1, load(dst + i - texel), sample_size));
    for (; i < size; i += (size_t)sample_size)
        put_sample(dst + i,
                   get_sample(src + i, sample_size) + get_sample(dst + i - texel, sample_size),
                   sample_size);
}

static void undo_left(uint8_t *dst, const uint8_t *src, size_t size, int sample_size, int channels)
{
    FOR_SAMPLE_SIZE(sample_size, add_left, dst, src, size, (size_t)sample_size * channels);
}

/* Predictor 3 lays a row out as planes, the most significant byte of every sample first, and
 * subtracts from each byte the one `channels` before it, across the ends of planes too. */
TX_KERNEL void split_planes(uint8_t *restrict dst, const uint8_t *restrict src, size_t count,
                            size_t channels, int sample_size)
{
    size_t size = (size_t)sample_size;
    for (size_t plane = 0; plane < size; plane++) {
        uint8_t *out = dst + plane * count;
        const uint8_t *in = src + size - 1 - plane;
        for (size_t i = 0; i < channels; i++)
            out[i] = in[i * size] - (plane ? in[(count - channels + i) * size + 1] : 0);
        for (size_t i = channels; i < count; i++)
            out[i] = in[i * size] - in[(i - channels) * size];
    }
}

static void apply_float(uint8_t *dst, const uint8_t *src, size_t size, int sample_size,
                        int channels)
{
    FOR_SAMPLE_SIZE(sample_size, split_planes, dst, src, size / sample_size, (size_t)channels);
}

TX_KERNEL void join_planes(uint8_t *restrict dst, const uint8_t *restrict src, size_t count,
                           int sample_size)
{
    size_t size = (size_t)sample_size;
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < size; byte++)
            dst[i * size + byte] = src[(size - 1 - byte) * count + i];
}

static void undo_float(uint8_t *dst, uint8_t *src, size_t size, int sample_size, int channels)
{
    undo_left(src, src, size, 1, channels);
    FOR_SAMPLE_SIZE(sample_size, join_planes, dst, src, size / sample_size);
}

TX_KERNEL void reverse(uint8_t *dst, const uint8_t *src, size_t size, int sample_size)
{
    size_t i = 0;
    for (; sample_size == 2 && i + 16 <= size; i += 16) {
        u16x8 samples = (u16x8)load(src + i);
        store(dst + i, (u8x16)(samples << 8 | samples >> 8));
    }
    for (; i < size; i += (size_t)sample_size)
        put_sample(dst + i,
                   __builtin_bswap64(get_sample(src + i, sample_size)) >> (64 - 8 * sample_size),
                   sample_size);
}

static void swap_bytes(uint8_t *dst, const uint8_t *src, size_t size, int sample_size)
{
    FOR_SAMPLE_SIZE(sample_size, reverse, dst, src, size);
}

const struct tx_predictor_ops TX_ISA_NAME(tx_predictor) = {
    .apply_left = apply_left,
    .undo_left = undo_left,
    .apply_float = apply_float,
    .undo_float = undo_float,
    .swap_bytes = swap_bytes,
};
