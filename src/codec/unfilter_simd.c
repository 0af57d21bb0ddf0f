#include "codec/unfilter.h"

#include "codec/predictor.h"
#include "kernels/png_filter.h"

TX_KERNEL void undo_serially(enum tx_png_filter filter, uint8_t *restrict dst, const uint8_t *src,
                             const uint8_t *above, size_t size, size_t texel)
{
    for (size_t i = 0; i < texel; i++)
        dst[i] = src[i] + tx_png_predict(filter, 0, above[i], 0);
    for (size_t i = texel; i < size; i++)
        dst[i] = src[i] + tx_png_predict(filter, dst[i - texel], above[i], above[i - texel]);
}

static void undo_one_by_one(const struct tx_filtered_rows *rows, uint8_t *dst, size_t pitch)
{
    size_t size = rows->row_size;
    size_t texel = (size_t)rows->texel_size;
    const uint8_t *above = rows->above;
    for (int y = 0; y < rows->count; y++, above = dst, dst += pitch) {
        const uint8_t *src = rows->data + y * (size + 1) + 1;
        switch (src[-1]) {
        case TX_PNG_NONE:
            memcpy(dst, src, size);
            break;
        case TX_PNG_SUB:
            TX_ISA_NAME(tx_predictor).undo_left(dst, src, size, 1, rows->texel_size);
            break;
        case TX_PNG_UP:
            undo_serially(TX_PNG_UP, dst, src, above, size, texel);
            break;
        case TX_PNG_AVERAGE:
            undo_serially(TX_PNG_AVERAGE, dst, src, above, size, texel);
            break;
        default:
            undo_serially(TX_PNG_PAETH, dst, src, above, size, texel);
        }
    }
}

#ifdef __AVX2__
#include "codec/png_filter_avx2.h"

/* Average and Paeth need the texel to the left, so a row offers nothing to do in parallel. But a
 * row may run as soon as the one above is a texel ahead: a wave moves along several rows at once.
 *
 * Each texel is widened to a cell of 4 or 8 bytes, so half a vector holds `side` = 4 or 2 cells. A
 * block is `side` texels of 2 x `side` rows, transposed so that a vector has a texel of each row.
 * The rows of the upper half lag a further block, which keeps the move between halves, a slow one,
 * out of the chain from one texel to the next. */
struct wave {
    const uint8_t *src[TX_UNFILTER_ROWS];
    uint8_t *dst[TX_UNFILTER_ROWS];
    const uint8_t *above;
    ptrdiff_t row_size;
    int count;

    /* Paeth with some neighbours zeroed is None, Sub or Up. */
    __m256i uses_left, uses_above, uses_corner, averages;
    __m256i widen, narrow;
};

struct crest {
    __m256i done[4]; /* the last block's texels */
    __m256i above;   /* those above its last */
};

TX_KERNEL int side_of(int texel)
{
    return texel <= 4 ? 4 : 2;
}

/* How many texels a row is behind the first. */
TX_KERNEL int lag_of(int row, int side)
{
    return row < side ? row : row + side - 1;
}

/* The 16 bytes at `offset` in a row; at its edges, with zeros for what lies outside. */
TX_KERNEL __m128i load_part(const uint8_t *row, ptrdiff_t offset, ptrdiff_t size, bool at_edge)
{
    if (!at_edge || (offset >= 0 && offset + 16 <= size))
        return _mm_loadu_si128((const __m128i *)(row + offset));
    ptrdiff_t inside = TX_CLAMP(offset, 0, size - 16);
    uint8_t padded[48] = {0};
    memcpy(padded + 16, row + inside, 16);
    return _mm_loadu_si128((const __m128i *)(padded + 16 + TX_CLAMP(offset - inside, -16, 16)));
}

TX_KERNEL void store_part(uint8_t *row, ptrdiff_t offset, ptrdiff_t size, __m128i bytes,
                          bool at_edge)
{
    if (!at_edge || (offset >= 0 && offset + 16 <= size)) {
        _mm_storeu_si128((__m128i *)(row + offset), bytes);
        return;
    }
    ptrdiff_t first = TX_MAX(offset, 0);
    ptrdiff_t end = TX_MIN(offset + 16, size);
    if (first < end)
        memcpy(row + first, (const uint8_t *)&bytes + (first - offset), (size_t)(end - first));
}

TX_KERNEL void transpose(__m256i cells[4], int side)
{
    __m256i a = cells[0];
    __m256i b = cells[1];
    if (side == 4) {
        __m256i c = _mm256_unpackhi_epi32(cells[0], cells[1]);
        __m256i d = _mm256_unpackhi_epi32(cells[2], cells[3]);
        a = _mm256_unpacklo_epi32(cells[0], cells[1]);
        b = _mm256_unpacklo_epi32(cells[2], cells[3]);
        cells[2] = _mm256_unpacklo_epi64(c, d);
        cells[3] = _mm256_unpackhi_epi64(c, d);
    }
    cells[0] = _mm256_unpacklo_epi64(a, b);
    cells[1] = _mm256_unpackhi_epi64(a, b);
}

/* Moves cell `i` into the last. */
TX_KERNEL __m128i cell_to_end(__m128i cells, int i, int side)
{
    if (i == side - 1)
        return cells;
    if (side == 2 || i == 1)
        return _mm_slli_si128(cells, 8);
    return i == 0 ? _mm_slli_si128(cells, 12) : _mm_slli_si128(cells, 4);
}

/* Undoes the block that starts at texel `x` of the first row. */
TX_KERNEL void advance(const struct wave *wave, struct crest *crest, ptrdiff_t x, int texel,
                       bool at_edge)
{
    const int side = side_of(texel);
    const bool padded = texel * side != 16;
    ptrdiff_t size = wave->row_size;

    __m256i cells[4];
#pragma GCC unroll 4
    for (int r = 0; r < side; r++) {
        cells[r] = _mm256_setr_m128i(
            load_part(wave->src[r], (x - lag_of(r, side)) * texel, size, at_edge),
            load_part(wave->src[side + r], (x - lag_of(side + r, side)) * texel, size, at_edge));
        if (padded)
            cells[r] = _mm256_shuffle_epi8(cells[r], wave->widen);
    }
    transpose(cells, side);
    __m128i top = _mm_shuffle_epi8(load_part(wave->above, x * texel, size, at_edge),
                                   _mm256_castsi256_si128(wave->widen));

    __m256i left = crest->done[side - 1];
#pragma GCC unroll 4
    for (int i = 0; i < side; i++) {
        __m256i entering =
            _mm256_setr_m128i(cell_to_end(top, i, side), _mm256_castsi256_si128(crest->done[i]));
        __m256i above = side == 4 ? _mm256_alignr_epi8(left, entering, 12)
                                  : _mm256_alignr_epi8(left, entering, 8);
        __m256i paeth = tx_paeth_32(_mm256_and_si256(left, wave->uses_left),
                                    _mm256_and_si256(above, wave->uses_above),
                                    _mm256_and_si256(crest->above, wave->uses_corner));
        __m256i average = _mm256_and_si256(tx_average_32(left, above), wave->averages);
        left = _mm256_add_epi8(_mm256_add_epi8(cells[i], average), paeth);
        crest->above = above;
        crest->done[i] = cells[i] = left;
    }

    transpose(cells, side);
#pragma GCC unroll 4
    for (int r = 0; r < side; r++) {
        __m256i bytes = padded ? _mm256_shuffle_epi8(cells[r], wave->narrow) : cells[r];
        if (r < wave->count)
            store_part(wave->dst[r], (x - lag_of(r, side)) * texel, size,
                       _mm256_castsi256_si128(bytes), at_edge);
        if (side + r < wave->count)
            store_part(wave->dst[side + r], (x - lag_of(side + r, side)) * texel, size,
                       _mm256_extracti128_si256(bytes, 1), at_edge);
    }
}

TX_KERNEL void sweep(const struct wave *wave, int texel)
{
    const int side = side_of(texel);
    const int lag = lag_of(2 * side - 1, side);
    ptrdiff_t width = wave->row_size / texel;
    ptrdiff_t last_inside = (wave->row_size - 16) / texel;
    struct crest crest = {0};
    for (ptrdiff_t x = 0; x < width + lag; x += side) {
        for (; x >= lag && x <= last_inside; x += side)
            advance(wave, &crest, x, texel, false);
        advance(wave, &crest, x, texel, true);
    }
}

static void undo_as_wave(const struct tx_filtered_rows *rows, uint8_t *dst, size_t pitch)
{
    int texel = rows->texel_size;
    int cell = 16 / side_of(texel);
    struct wave wave = {
        .above = rows->above, .row_size = (ptrdiff_t)rows->row_size, .count = rows->count};
    uint8_t filters[32];
    for (int r = 0; r < 32 / cell; r++) {
        int y = TX_MIN(r, rows->count - 1);
        wave.src[r] = rows->data + y * (rows->row_size + 1) + 1;
        wave.dst[r] = dst + y * pitch;
        memset(filters + (ptrdiff_t)r * cell, wave.src[r][-1], (size_t)cell);
    }
    __m256i filter = _mm256_loadu_si256((const __m256i *)filters);
    wave.uses_corner = _mm256_cmpeq_epi8(filter, _mm256_set1_epi8(TX_PNG_PAETH));
    wave.uses_left = _mm256_cmpeq_epi8(filter, _mm256_set1_epi8(TX_PNG_SUB)) | wave.uses_corner;
    wave.uses_above = _mm256_cmpeq_epi8(filter, _mm256_set1_epi8(TX_PNG_UP)) | wave.uses_corner;
    wave.averages = _mm256_cmpeq_epi8(filter, _mm256_set1_epi8(TX_PNG_AVERAGE));

    uint8_t widen[16];
    uint8_t narrow[16];
    for (int i = 0; i < 16; i++) {
        widen[i] = (uint8_t)(i / cell * texel + i % cell);
        narrow[i] = (uint8_t)(i / texel * cell + i % texel);
    }
    wave.widen = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)widen));
    wave.narrow = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)narrow));

    switch (texel) {
    case 1:
        sweep(&wave, 1);
        break;
    case 2:
        sweep(&wave, 2);
        break;
    case 3:
        sweep(&wave, 3);
        break;
    case 4:
        sweep(&wave, 4);
        break;
    case 6:
        sweep(&wave, 6);
        break;
    default:
        sweep(&wave, 8);
    }
}

static bool needs_wave(const struct tx_filtered_rows *rows)
{
    bool serial = false;
    for (int y = 0; y < rows->count; y++)
        serial |= rows->data[y * (rows->row_size + 1)] >= TX_PNG_AVERAGE;
    return serial && rows->row_size >= 32;
}

static void undo(const struct tx_filtered_rows *rows, uint8_t *dst, size_t pitch)
{
    int most = 2 * side_of(rows->texel_size);
    struct tx_filtered_rows group = *rows;
    for (int y = 0; y < rows->count; y += most) {
        group.data = rows->data + y * (rows->row_size + 1);
        group.above = y ? dst + (y - 1) * pitch : rows->above;
        group.count = TX_MIN(most, rows->count - y);
        (needs_wave(&group) ? undo_as_wave : undo_one_by_one)(&group, dst + y * pitch, pitch);
    }
}

const struct tx_unfilter_ops TX_ISA_NAME(tx_unfilter) = {undo};
#else
const struct tx_unfilter_ops TX_ISA_NAME(tx_unfilter) = {undo_one_by_one};
#endif
