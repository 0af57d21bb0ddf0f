/* Puts a chunk in the least file that holds it, and has libpng or libtiff read that. */
#pragma once

#include "codec/frame.h"
#include "kernels/deflate_runs.h"
#include "tests/unit/expect.h"

#include <png.h>
#include <sys/mman.h>
#include <tiffio.h>
#include <unistd.h>

struct coded_rows {
    const struct tx_coding *coding;
    struct tx_chunk *chunk;
    size_t row_size;
    int count;
};

static inline uint32_t width_of(const struct coded_rows *rows)
{
    return (uint32_t)(rows->row_size / rows->coding->sample_size / rows->coding->channels);
}

/* Any error in libpng aborts, since no jump is set. This completes the chunk's stream. */
static inline void decode_with_libpng(const struct coded_rows *rows, int fd, uint8_t *samples)
{
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    FILE *file = fdopen(fd, "w+b");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    EXPECT(file && info);
    png_init_io(png, file);
    png_set_IHDR(png, info, width_of(rows), rows->count, 8 * rows->coding->sample_size,
                 colour_types[rows->coding->channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    png_write_info(png, info);
    tx_frame_stream_ends(rows->chunk, true, true, rows->chunk->adler);
    EXPECT(fwrite(rows->chunk->bytes.data, rows->chunk->size, 1, file) == 1);
    png_write_chunk(png, (png_const_bytep) "IEND", NULL, 0);
    png_destroy_write_struct(&png, &info);

    EXPECT(fseek(file, 0, SEEK_SET) == 0);
    png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    info = png_create_info_struct(png);
    EXPECT(info);
    png_init_io(png, file);
    png_set_benign_errors(png, false);
    png_read_info(png, info);
    png_set_swap(png);
    for (int y = 0; y < rows->count; y++)
        png_read_row(png, samples + y * rows->row_size, NULL);
    png_read_end(png, NULL);
    png_destroy_read_struct(&png, &info, NULL);
    EXPECT(fclose(file) == 0);
}

static inline void decode_with_libtiff(const struct coded_rows *rows, int fd, uint8_t *samples)
{
    const struct tx_coding *coding = rows->coding;
    bool floats = coding->prediction == TX_PREDICT_TIFF_FLOAT;
    const uint32_t fields[][2] = {
        {TIFFTAG_IMAGEWIDTH, width_of(rows)},
        {TIFFTAG_IMAGELENGTH, rows->count},
        {TIFFTAG_ROWSPERSTRIP, rows->count},
        {TIFFTAG_BITSPERSAMPLE, 8 * coding->sample_size},
        {TIFFTAG_SAMPLESPERPIXEL, coding->channels},
        {TIFFTAG_SAMPLEFORMAT, floats ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT},
        {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
        {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
        {TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE},
        {TIFFTAG_PREDICTOR, floats                                       ? PREDICTOR_FLOATINGPOINT
                            : coding->prediction == TX_PREDICT_TIFF_LEFT ? PREDICTOR_HORIZONTAL
                                                                         : PREDICTOR_NONE},
    };
    TIFF *tiff = TIFFFdOpen(dup(fd), "chunk", "w");
    EXPECT(tiff);
    for (size_t i = 0; i < TX_COUNT(fields); i++)
        EXPECT(TIFFSetField(tiff, fields[i][0], fields[i][1]));
    EXPECT(TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, coding->channels - 1, (uint16_t[8]){0}));
    EXPECT(TIFFWriteRawStrip(tiff, 0, rows->chunk->bytes.data, (tmsize_t)rows->chunk->size) > 0);
    TIFFClose(tiff);

    EXPECT(lseek(fd, 0, SEEK_SET) == 0);
    tiff = TIFFFdOpen(fd, "chunk", "r");
    tmsize_t size = (tmsize_t)rows->row_size * rows->count;
    EXPECT(tiff && TIFFReadEncodedStrip(tiff, 0, samples, size) == size);
    TIFFClose(tiff);
}

static inline void expect_library_decodes(const struct coded_rows *rows, const uint8_t *samples)
{
    const struct tx_coding *coding = rows->coding;
    if (coding->prediction == TX_PREDICT_TIFF_FLOAT && coding->sample_size == 1)
        return; /* TIFF has no such floats */
    size_t size = rows->row_size * rows->count;
    uint8_t *decoded = allocate(size);
    int fd = memfd_create("chunk", 0);
    EXPECT(fd >= 0);
    (tx_coding_is_png(coding) ? decode_with_libpng : decode_with_libtiff)(rows, fd, decoded);
    EXPECT(memcmp(decoded, samples, size) == 0);
    free(decoded);
}
