/* tx_narrow to u8, u16 and f16 with the processor's conversions, which compilers do not find. */
#pragma once

#include "kernels/lanes.h"
#include "kernels/store.h"

#ifdef __AVX2__

/* Converting rounds ties to even, and turns NaN into the lowest integer, which packs to 0. */
TX_KERNEL __m256i round_eight(const real *values, real high)
{
#if TX_PRECISE
    __m256d limit = _mm256_set1_pd(high);
    return _mm256_setr_m128i(_mm256_cvtpd_epi32(_mm256_min_pd(limit, _mm256_loadu_pd(values))),
                             _mm256_cvtpd_epi32(_mm256_min_pd(limit, _mm256_loadu_pd(values + 4))));
#else
    return _mm256_cvtps_epi32(_mm256_min_ps(_mm256_set1_ps(high), _mm256_loadu_ps(values)));
#endif
}

TX_KERNEL __m256i pack_pair(const real *values, real high, bool to_bytes)
{
    __m256i a = round_eight(values, high), b = round_eight(values + 8, high);
    return to_bytes ? _mm256_packs_epi32(a, b) : _mm256_packus_epi32(a, b);
}

static void pack_halves(const struct tx_store *store, const real *values, int samples, uint8_t *dst)
{
    for (int next = 0; next < samples; next += 32) {
        int s = TX_MIN(next, samples - 32);
        float clipped[32];
        tx_narrow(store, TX_F32, values + s, 32, (uint8_t *)clipped);
        for (int i = 0; i < 32; i += 8) {
            __m256 x = _mm256_loadu_ps(clipped + i);
            x = _mm256_blendv_ps(x, _mm256_set1_ps(NAN), _mm256_cmp_ps(x, x, _CMP_UNORD_Q));
            _mm_storeu_si128((__m128i_u *)(dst + 2 * (s + i)),
                             _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
        }
    }
}

/* False if the row is not of a kind that this can do. The last step overlaps the one before. */
TX_KERNEL bool pack_row(const struct tx_store *store, const real *values, int samples, uint8_t *dst)
{
    if (store->type == TX_F16 && !TX_PRECISE && samples >= 32) {
        pack_halves(store, values, samples, dst);
        return true;
    }
    if (store->type > TX_U16 || store->fill != 0 || samples < 32)
        return false;
    real high = (real)store->high;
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
