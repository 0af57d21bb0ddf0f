/* tx_narrow to u8 and u16 with the processor's saturating packs, which compilers do not find. */
#pragma once

#include "kernels/lanes.h"
#include "kernels/stage.h"

#if defined __AVX2__ && !TX_PRECISE

/* Converting rounds ties to even, and turns NaN into the lowest integer, which packs to 0. */
TX_KERNEL __m256i pack_pair(const float *values, __m256 high, bool to_bytes)
{
    __m256i a = _mm256_cvtps_epi32(_mm256_min_ps(high, _mm256_loadu_ps(values)));
    __m256i b = _mm256_cvtps_epi32(_mm256_min_ps(high, _mm256_loadu_ps(values + 8)));
    return to_bytes ? _mm256_packs_epi32(a, b) : _mm256_packus_epi32(a, b);
}

/* False if the row is not of a kind that this can do. The last step overlaps the one before. */
TX_KERNEL bool pack_row(const struct tx_store *store, const float *values, int samples,
                        uint8_t *dst)
{
    if (store->type > TX_U16 || store->fill != 0 || samples < 32)
        return false;
    __m256 high = _mm256_set1_ps((float)store->high);
    if (store->type == TX_U8) {
        for (int next = 0; next < samples; next += 32) {
            int s = TX_MIN(next, samples - 32);
            __m256i bytes = _mm256_packus_epi16(pack_pair(values + s, high, true),
                                                pack_pair(values + s + 16, high, true));
            _mm256_storeu_si256(
                (__m256i_u *)(dst + s),
                _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
        }
        return true;
    }
    for (int next = 0; next < samples; next += 16) {
        int s = TX_MIN(next, samples - 16);
        _mm256_storeu_si256((__m256i_u *)(dst + 2 * s),
                            _mm256_permute4x64_epi64(pack_pair(values + s, high, false), 0xd8));
    }
    return true;
}

#else

#define pack_row(store, values, samples, dst) false

#endif
