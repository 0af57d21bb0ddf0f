#include "codec/row_filter.h"

#include "codec/predictor.h"
#include "kernels/deflate_runs.h"
#include "kernels/png_filter.h"

enum { GROUP = TX_FILTER_GROUP, LARGEST_TEXEL = 8 };

/* Where a group of a row starts, and the same group of the row above. */
struct group {
    const uint8_t *here, *above;
    size_t texel;
};

#ifdef __AVX2__
#include "codec/png_filter_avx2.h"

typedef __m256i cost_sum;

TX_KERNEL __m256i residues(enum tx_png_filter filter, struct group group)
{
    __m256i here = _mm256_loadu_si256((const __m256i *)group.here);
    __m256i left = _mm256_loadu_si256((const __m256i *)(group.here - group.texel));
    __m256i above = _mm256_loadu_si256((const __m256i *)group.above);
    __m256i corner = _mm256_loadu_si256((const __m256i *)(group.above - group.texel));
    if (filter == TX_PNG_NONE)
        return here;
    return _mm256_sub_epi8(here, filter == TX_PNG_SUB       ? left
                                 : filter == TX_PNG_UP      ? above
                                 : filter == TX_PNG_AVERAGE ? tx_average_32(left, above)
                                                            : tx_paeth_32(left, above, corner));
}

/* Of the first `count` bytes. */
TX_KERNEL cost_sum group_cost(enum tx_png_filter filter, struct group group, size_t count,
                              uint8_t cap)
{
    const __m256i lanes = _mm256_setr_epi64x(0x0706050403020100, 0x0f0e0d0c0b0a0908,
                                             0x1716151413121110, 0x1f1e1d1c1b1a1918);
    __m256i caps = _mm256_and_si256(_mm256_cmpgt_epi8(_mm256_set1_epi8((char)count), lanes),
                                    _mm256_set1_epi8((char)cap));
    return _mm256_sad_epu8(_mm256_min_epu8(_mm256_abs_epi8(residues(filter, group)), caps),
                           _mm256_setzero_si256());
}

TX_KERNEL uint32_t total(cost_sum sum)
{
    return (uint32_t)(sum[0] + sum[1] + sum[2] + sum[3]);
}

TX_KERNEL void filter_group(enum tx_png_filter filter, struct group group, bool swap, uint8_t *dst)
{
    __m256i bytes = residues(filter, group);
    if (swap)
        bytes = _mm256_slli_epi16(bytes, 8) | _mm256_srli_epi16(bytes, 8);
    _mm256_storeu_si256((__m256i *)dst, bytes);
}
#else
typedef uint32_t cost_sum;

TX_KERNEL void filter_group(enum tx_png_filter filter, struct group group, bool swap,
                            uint8_t *restrict dst)
{
    const uint8_t *left = group.here - group.texel;
    const uint8_t *corner = group.above - group.texel;
    uint16_t pairs[GROUP / 2];
#pragma GCC unroll 1
    for (int i = 0; i < GROUP; i++)
        ((uint8_t *)pairs)[i] =
            group.here[i] - tx_png_predict(filter, left[i], group.above[i], corner[i]);
    for (int i = 0; swap && i < GROUP / 2; i++)
        pairs[i] = (uint16_t)(pairs[i] << 8 | pairs[i] >> 8);
    memcpy(dst, pairs, sizeof pairs);
}

TX_KERNEL cost_sum group_cost(enum tx_png_filter filter, struct group group, size_t count,
                              uint8_t cap)
{
    uint8_t residues[GROUP];
    filter_group(filter, group, false, residues);
    uint16_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += tx_residue_cost(residues[i], cap);
    return sum;
}

TX_KERNEL uint32_t total(cost_sum sum)
{
    return sum;
}
#endif

/* The first group is read from copies, which have zeros on their left. */
struct row {
    struct group first, rest;
    size_t size;
};

TX_KERNEL struct group group_at(const struct row *row, size_t x)
{
    return (struct group){row->rest.here + x, row->rest.above + x, row->rest.texel};
}

static enum tx_png_filter choose_filter(const struct row *row, int y, enum tx_effort effort)
{
    cost_sum sums[TX_PNG_FILTER_COUNT];
    memset(sums, 0, sizeof sums);
    struct tx_filter_rule rule = tx_filter_rule_for(effort, row->size);
    for (size_t x = (uint32_t)y % rule.step * GROUP; x < row->size; x += rule.step * GROUP) {
        struct group group = x ? group_at(row, x) : row->first;
        size_t count = TX_MIN(row->size - x, GROUP);
#pragma GCC unroll 5
        for (int filter = 0; filter < TX_PNG_FILTER_COUNT; filter++)
            sums[filter] += group_cost((enum tx_png_filter)filter, group, count, rule.cap);
    }
    uint32_t costs[TX_PNG_FILTER_COUNT];
    for (int filter = 0; filter < TX_PNG_FILTER_COUNT; filter++)
        costs[filter] = total(sums[filter]);
    return tx_cheapest_filter(costs, y == 0);
}

/* Filters work on each byte alone, so samples may turn big-endian afterwards. */
TX_KERNEL void filter_row(enum tx_png_filter filter, struct row row, bool swap, uint8_t *dst)
{
    filter_group(filter, row.first, swap, dst);
    for (size_t x = GROUP; x < row.size; x += GROUP)
        filter_group(filter, group_at(&row, x), swap, dst + x);
}

static void filter_png_row(const struct tx_coding *coding, const uint8_t *src, size_t size, int y,
                           uint8_t *dst)
{
    const uint8_t *above = y ? src - size : src;
    size_t texel = (size_t)coding->sample_size * coding->channels;
    uint8_t starts[2][LARGEST_TEXEL + GROUP] = {0};
    memcpy(starts[0] + LARGEST_TEXEL, src, GROUP);
    memcpy(starts[1] + LARGEST_TEXEL, above, GROUP);
    struct row row = {
        {starts[0] + LARGEST_TEXEL, starts[1] + LARGEST_TEXEL, texel}, {src, above, texel}, size};

    bool swap = coding->sample_size == 2;
    *dst =
        coding->prediction == TX_PREDICT_PNG ? choose_filter(&row, y, coding->effort) : TX_PNG_NONE;
    switch (*dst++) {
    case TX_PNG_NONE:
        filter_row(TX_PNG_NONE, row, swap, dst);
        break;
    case TX_PNG_SUB:
        filter_row(TX_PNG_SUB, row, swap, dst);
        break;
    case TX_PNG_UP:
        filter_row(TX_PNG_UP, row, swap, dst);
        break;
    case TX_PNG_AVERAGE:
        filter_row(TX_PNG_AVERAGE, row, swap, dst);
        break;
    default:
        filter_row(TX_PNG_PAETH, row, swap, dst);
    }
}

static void apply(const struct tx_coding *coding, const uint8_t *samples, size_t row_size, int rows,
                  uint8_t *dst)
{
    const struct tx_predictor_ops *predictor = &TX_ISA_NAME(tx_predictor);
    for (int y = 0; y < rows;
         y++, samples += row_size, dst += row_size + tx_coding_is_png(coding)) {
        if (tx_coding_is_png(coding))
            filter_png_row(coding, samples, row_size, y, dst);
        else if (coding->prediction == TX_PREDICT_TIFF_LEFT)
            predictor->apply_left(dst, samples, row_size, coding->sample_size, coding->channels);
        else if (coding->prediction == TX_PREDICT_TIFF_FLOAT)
            predictor->apply_float(dst, samples, row_size, coding->sample_size, coding->channels);
        else
            memcpy(dst, samples, row_size);
    }
}

const struct tx_row_filter_ops TX_ISA_NAME(tx_row_filter) = {apply};
