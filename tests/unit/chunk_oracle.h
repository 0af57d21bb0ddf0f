/* Decodes a chunk with zlib and the formulas of the PNG and TIFF specifications. */
#pragma once

#include "tests/unit/library_oracle.h"
#include <zlib.h>

static inline int specified_prediction(int filter, int a, int b, int c)
{
    int p = a + b - c;
    int pa = abs(p - a), pb = abs(p - b), pc = abs(p - c);
    int predictions[] = {0, a, b, (a + b) / 2, pa <= pb && pa <= pc ? a : pb <= pc ? b : c};
    return predictions[filter];
}

static inline void expect_png_row(const struct tx_coding *coding, const uint8_t *row,
                                  const uint8_t *above, size_t size, const uint8_t *filtered)
{
    int filter = *filtered++;
    EXPECT(filter <= (coding->prediction == TX_PREDICT_PNG_NONE ? 0 : above ? 4 : 1));
    size_t texel = (size_t)coding->sample_size * coding->channels;
    for (size_t i = 0; i < size; i++) {
        size_t at = i ^ (size_t)(coding->sample_size - 1);
        int predicted =
            specified_prediction(filter, at >= texel ? row[at - texel] : 0, above ? above[at] : 0,
                                 above && at >= texel ? above[at - texel] : 0);
        EXPECT((uint8_t)(filtered[i] + predicted) == row[at]);
    }
}

/* Undoes the predictor in place. */
static inline void expect_tiff_row(const struct tx_coding *coding, const uint8_t *row, size_t size,
                                   uint8_t *filtered)
{
    bool planes = coding->prediction == TX_PREDICT_TIFF_FLOAT;
    size_t sample = (size_t)coding->sample_size;
    size_t number = planes ? 1 : sample;
    size_t back = number * coding->channels;
    unsigned sum = 0;
    for (size_t i = back; coding->prediction != TX_PREDICT_TIFF_NONE && i < size; i++) {
        sum = (i % number ? sum >> 8 : 0) + filtered[i] + filtered[i - back];
        filtered[i] = (uint8_t)sum;
    }
    for (size_t i = 0; i < size; i++)
        EXPECT(row[i] ==
               filtered[planes ? (sample - 1 - i % sample) * (size / sample) + i / sample : i]);
}

static inline void inflate_idat(const struct tx_chunk *chunk, uint8_t *filtered)
{
    uint8_t *bytes = chunk->bytes.data;
    uInt size = png_get_uint_32(bytes);
    EXPECT(size + 12 == chunk->size && memcmp(bytes + 4, "IDAT", 4) == 0);
    EXPECT(png_get_uint_32(bytes + 8 + size) == crc32(0, bytes + 4, size + 4));
    z_stream stream = {.next_in = bytes + 8, .avail_in = size};
    stream.next_out = filtered;
    stream.avail_out = (uInt)chunk->filtered_size + 1;
    EXPECT(inflateInit2(&stream, -MAX_WBITS) == Z_OK);
    EXPECT(inflate(&stream, Z_SYNC_FLUSH) == Z_OK);
    enum { BETWEEN_BLOCKS_ON_A_BYTE = 128 };
    EXPECT(stream.avail_in == 0 && stream.avail_out == 1);
    EXPECT(stream.data_type == BETWEEN_BLOCKS_ON_A_BYTE);
    inflateEnd(&stream);
}

static inline void expect_chunk_holds(const struct tx_coding *coding, const uint8_t *samples,
                                      size_t row_size, int rows, const struct tx_chunk *chunk)
{
    bool png = tx_coding_is_png(coding);
    size_t size = (row_size + png) * rows;
    EXPECT(chunk->filtered_size == size);
    uint8_t *filtered = allocate(size + 1);
    if (png) {
        inflate_idat(chunk, filtered);
    } else {
        uLongf made = size;
        uLong used = chunk->size;
        EXPECT(uncompress2(filtered, &made, chunk->bytes.data, &used) == Z_OK);
        EXPECT(made == size && used == chunk->size);
    }
    EXPECT(chunk->adler == adler32(1, filtered, (uInt)size));
    for (int y = 0; y < rows; y++) {
        const uint8_t *row = samples + y * row_size;
        if (png)
            expect_png_row(coding, row, y ? row - row_size : NULL, row_size,
                           filtered + y * (row_size + 1));
        else
            expect_tiff_row(coding, row, row_size, filtered + y * row_size);
    }
    free(filtered);
}

/* Codes the rows with every instruction set, and gives the size of the one right result. */
static inline size_t expect_exact_coding(const struct tx_coding *coding, struct tx_buffer *samples,
                                         size_t row_size, int rows)
{
    struct tx_error err = {0};
    struct tx_chunk first = {0};
    struct tx_chunk other = {0};
    for (int isa = 0; use_isa(isa); isa++) {
        memset(samples->data + row_size * rows, 99 * isa, TX_BUFFER_SLACK);
        EXPECT(
            tx_deflate_chunk(coding, samples->data, row_size, rows, isa ? &other : &first, &err));
        if (isa == 0)
            expect_chunk_holds(coding, samples->data, row_size, rows, &first);
        else
            EXPECT(other.size == first.size &&
                   memcmp(other.bytes.data, first.bytes.data, first.size) == 0);
    }
    size_t size = first.size;
    expect_library_decodes(&(struct coded_rows){coding, &first, row_size, rows}, samples->data);
    tx_buffer_free(&first.bytes);
    tx_buffer_free(&other.bytes);
    return size;
}
