/* The two predictions of kernels/png_filter.h that take more than one instruction, on 32 bytes. */
#pragma once

#include "kernels/png_filter.h"

#include <immintrin.h>

TX_KERNEL __m256i tx_average_32(__m256i left, __m256i above)
{
    __m256i odd = _mm256_and_si256(_mm256_xor_si256(left, above), _mm256_set1_epi8(1));
    return _mm256_sub_epi8(_mm256_avg_epu8(left, above), odd);
}

TX_KERNEL __m256i tx_at_most_half_32(__m256i a, __m256i b)
{
    return _mm256_cmpeq_epi8(_mm256_min_epu8(a, _mm256_subs_epu8(b, a)), a);
}

TX_KERNEL __m256i tx_paeth_32(__m256i left, __m256i above, __m256i corner)
{
    __m256i rise = _mm256_subs_epu8(_mm256_max_epu8(left, above), corner);
    __m256i fall = _mm256_subs_epu8(corner, _mm256_min_epu8(left, above));
    __m256i up = _mm256_and_si256(tx_at_most_half_32(fall, rise), rise);
    __m256i down = _mm256_and_si256(tx_at_most_half_32(rise, fall), fall);
    return _mm256_sub_epi8(_mm256_add_epi8(corner, up), down);
}
