/* Files that libpng writes, of every colour type, depth and filter, are read as libpng reads them;
 * and libpng reads what is written again from them as the same. */
#include "base/io.h"
#include "codec/trial.h"
#include "format/format.h"
#include "tests/unit/expect.h"

#include <png.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct layout {
    int colour_type, depth;
} layouts[] = {
    {PNG_COLOR_TYPE_GRAY, 1},       {PNG_COLOR_TYPE_GRAY, 2},        {PNG_COLOR_TYPE_GRAY, 4},
    {PNG_COLOR_TYPE_GRAY, 8},       {PNG_COLOR_TYPE_GRAY, 16},       {PNG_COLOR_TYPE_PALETTE, 1},
    {PNG_COLOR_TYPE_PALETTE, 2},    {PNG_COLOR_TYPE_PALETTE, 4},     {PNG_COLOR_TYPE_PALETTE, 8},
    {PNG_COLOR_TYPE_GRAY_ALPHA, 8}, {PNG_COLOR_TYPE_GRAY_ALPHA, 16}, {PNG_COLOR_TYPE_RGB, 8},
    {PNG_COLOR_TYPE_RGB, 16},       {PNG_COLOR_TYPE_RGB_ALPHA, 8},   {PNG_COLOR_TYPE_RGB_ALPHA, 16},
};

static struct tx_error err;
static uint64_t state;

static int random_below(int limit)
{
    return (int)(tx_trial_random(&state) % (uint32_t)limit);
}

static FILE *new_file(void)
{
    FILE *file = fdopen(memfd_create("png", 0), "w+");
    EXPECT(file != NULL);
    return file;
}

static void set_colours(png_structp png, png_infop info, struct layout layout)
{
    bool transparent = random_below(2) && !(layout.colour_type & PNG_COLOR_MASK_ALPHA);
    if (layout.colour_type != PNG_COLOR_TYPE_PALETTE) {
        png_uint_16 white = (png_uint_16)((1 << layout.depth) - 1);
        if (transparent)
            png_set_tRNS(png, info, NULL, 0, &(png_color_16){0, white, 0, white, white});
        return;
    }
    png_color colours[256];
    png_byte alphas[256];
    for (int i = 0; i < 256; i++) {
        colours[i] = (png_color){(png_byte)i, (png_byte)random_below(256), (png_byte)(7 * i)};
        alphas[i] = (png_byte)random_below(256);
    }
    png_set_PLTE(png, info, colours, 1 << layout.depth);
    if (transparent)
        png_set_tRNS(png, info, alphas, 1 + random_below(1 << layout.depth), NULL);
}

static FILE *write_with_libpng(struct layout layout, int width, int height, bool interlaced)
{
    FILE *file = new_file();
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_IHDR(png, info, width, height, layout.depth, layout.colour_type, interlaced, 0, 0);
    set_colours(png, info, layout);
    png_set_compression_level(png, 1);
    png_set_compression_buffer_size(png, (size_t)8 << random_below(15));
    png_set_filter(png, 0, PNG_ALL_FILTERS);
    png_write_info(png, info);

    size_t row_size = png_get_rowbytes(png, info);
    uint8_t *rows = allocate(row_size * height);
    bool extremes = random_below(2); /* these hit the key colour, and Paeth's ties */
    for (size_t i = 0; i < row_size * height; i++)
        rows[i] = (uint8_t)(extremes ? random_below(3) - 1 : random_below(256));
    for (int pass = png_set_interlace_handling(png); pass > 0; pass--) {
        for (int y = 0; y < height; y++) {
            png_write_row(png, rows + y * row_size);
            if (!interlaced && width > 1 && height > 1)
                png_set_filter(png, 0, PNG_FILTER_NONE << random_below(5));
        }
    }
    png_write_end(png, info);
    png_destroy_write_struct(&png, &info);
    free(rows);
    EXPECT(fflush(file) == 0);
    return file;
}

/* Gives packed rows of `row_size` bytes. */
static uint8_t *read_with_libpng(FILE *file, bool keep_indices, size_t *row_size)
{
    int fd = dup(fileno(file));
    EXPECT(fd >= 0);
    FILE *unbuffered = fdopen(fd, "r");
    EXPECT(unbuffered && fseek(unbuffered, 0, SEEK_SET) == 0);
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, unbuffered);
    png_set_benign_errors(png, 0);
    png_read_png(png, info,
                 PNG_TRANSFORM_SWAP_ENDIAN |
                     (keep_indices ? PNG_TRANSFORM_PACKING : PNG_TRANSFORM_EXPAND),
                 NULL);
    *row_size = png_get_rowbytes(png, info);
    size_t height = png_get_image_height(png, info);
    uint8_t *rows = allocate(*row_size * height);
    for (size_t y = 0; y < height; y++)
        memcpy(rows + y * *row_size, png_get_rows(png, info)[y], *row_size);
    png_destroy_read_struct(&png, &info, NULL);
    fclose(unbuffered);
    return rows;
}

/* Reads in runs of any length, and demands that the gaps between rows stay untouched. */
static void expect_page_holds(struct tx_page *page, const uint8_t *expected)
{
    size_t row_size = tx_image_row_size(&page->image);
    size_t pitch = row_size + 2;
    struct tx_buffer rows = {0};
    for (int y = 0, count; y < page->image.height; y += count) {
        count = 1 + random_below(page->image.height - y);
        EXPECT(tx_buffer_reserve(&rows, count * pitch, &err));
        memset(rows.data, 0x5a, count * pitch);
        EXPECT(page->read(page, (struct tx_rect){0, y, page->image.width, count}, rows.data, pitch,
                          &err));
        for (int i = 0; i < count; i++) {
            EXPECT(memcmp(rows.data + i * pitch, expected + (y + i) * row_size, row_size) == 0);
            EXPECT(memcmp(rows.data + i * pitch + row_size, "\x5a\x5a", 2) == 0);
        }
    }
    tx_buffer_free(&rows);
}

static FILE *write_again(const struct tx_image *image, const uint8_t *rows)
{
    FILE *file = new_file();
    struct tx_output_file output = {.fd = fileno(file), .path = "out.png", .page_count = 1};
    struct tx_write_options options = {.compression = random_below(TX_COMPRESS_FAST + 1)};
    struct tx_writer *writer;
    struct tx_encoder *encoder;
    EXPECT(tx_png_format.open_writer(&output, &options, &writer, &err));
    EXPECT(writer->plan_page(writer, image, 0, &encoder, &err));
    EXPECT(writer->begin_page(writer, encoder, &err));
    struct tx_buffer samples = {0};
    struct tx_chunk chunk = {0};
    size_t row_size = tx_image_row_size(image);
    for (int y = 0; y < image->height; y += encoder->chunk_height) {
        struct tx_rect rect = {0, y, image->width,
                               TX_MIN(encoder->chunk_height, image->height - y)};
        EXPECT(tx_buffer_reserve(&samples, row_size * rect.height, &err));
        memcpy(samples.data, rows + y * row_size, row_size * rect.height);
        EXPECT(encoder->encode(encoder, rect, &samples, &chunk, &err));
        EXPECT(writer->put(writer, &chunk, &err));
    }
    EXPECT(writer->end_page(writer, &err) && writer->finish(writer, &err));
    encoder->close(encoder);
    writer->close(writer);
    tx_buffer_free(&samples);
    tx_buffer_free(&chunk.bytes);
    return file;
}

static void expect_same_colours(FILE *a, FILE *b, int height)
{
    size_t row_size_a, row_size_b;
    uint8_t *rows_a = read_with_libpng(a, false, &row_size_a);
    uint8_t *rows_b = read_with_libpng(b, false, &row_size_b);
    EXPECT(row_size_a == row_size_b && memcmp(rows_a, rows_b, row_size_a * height) == 0);
    free(rows_a);
    free(rows_b);
}

static void test_file(struct layout layout, int width, int height, bool interlaced)
{
    FILE *file = write_with_libpng(layout, width, height, interlaced);
    struct tx_input input = {fileno(file), (uint64_t)ftell(file), "in.png", 0, false};
    struct tx_read_options options = {.memory = 1 << 24};
    struct tx_reader *reader;
    EXPECT(tx_reader_open(&input, &options, &reader, &err));
    size_t row_size;
    uint8_t *rows = read_with_libpng(file, layout.colour_type == PNG_COLOR_TYPE_PALETTE, &row_size);
    for (int isa = 0; use_isa(isa); isa++) {
        struct tx_page *page;
        EXPECT(reader->open_page(reader, 0, &page, &err));
        EXPECT(tx_image_row_size(&page->image) == row_size && page->image.height == height);
        expect_page_holds(page, rows);
        if (isa == 0) {
            FILE *again = write_again(&page->image, rows);
            expect_same_colours(file, again, height);
            uint8_t depth;
            EXPECT(tx_read_at(fileno(again), &depth, 1, 24, &err));
            EXPECT(depth == (page->image.alpha < 0 ? layout.depth : TX_MAX(layout.depth, 8)));
            fclose(again);
        }
        page->close(page);
    }
    reader->close(reader);
    free(rows);
    fclose(file);
}

int main(void)
{
    const int count = TX_COUNT(layouts);
    for (case_number = 0; case_number < 40 * count; case_number++)
        test_file(layouts[case_number % count], 1 + random_below(2 << random_below(9)),
                  1 + random_below(40), random_below(5) == 0);
    for (int i = 0; i < count; i += 4, case_number++) /* of several chunks */
        test_file(layouts[i], 1201, i ? 450 : 1000, false);
}
