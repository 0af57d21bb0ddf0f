#include "base/io.h"
#include "codec/frame.h"
#include "format/png/metadata.h"
#include "format/png/png.h"

#include <png.h>
#include <stdlib.h>
#include <zlib.h>

/* A chunk's first row cannot be predicted from above, which costs about a row more, while small
 * chunks stay in cache and are shared out evenly. A chunk has the most rows that one of these
 * allows. */
enum { LARGEST_CHUNK = 4 << 20 };
static const struct {
    int size, rows;
} chunk_limits[] = {{512 << 10, INT_MAX}, {1280 << 10, 128}, {LARGEST_CHUNK, 32}};

struct png_encoder {
    struct tx_encoder encoder;
    const struct tx_image *image;
    struct tx_coding coding;
    int depth;
    size_t row_size; /* as stored */
};

struct png_writer {
    struct tx_writer writer;
    struct tx_output_file file;
    enum tx_effort effort;
    uint64_t size;
    uLong adler;
    int chunk_count, chunks_put;

    /* Small writes gather here. */
    uint8_t pending[4096];
    size_t pending_size;

    struct tx_error *err; /* while libpng runs */
};

static int choose_depth(const struct tx_image *image)
{
    if (image->type == TX_U16)
        return 16;
    if (image->model != TX_MODEL_PALETTE)
        return image->channels == 1 && 8 % image->bits == 0 ? image->bits : 8;
    int depth = 1;
    while (depth < 8 && (depth < image->bits || 1 << depth < image->palette->size))
        depth *= 2;
    return depth;
}

/* In place. Scaled grey repeats its bits, so its low ones are the stored value, as in an index. */
TX_KERNEL void pack_bits(uint8_t *samples, int width, int rows, int depth)
{
    const int per_byte = 8 / depth;
    const unsigned highest = (1U << depth) - 1;
    uint8_t *dst = samples;
    for (int y = 0; y < rows; y++, samples += width) {
        for (int x = 0; x < width; x += per_byte) {
            unsigned byte = 0;
            for (int k = 0; k < per_byte; k++)
                byte = byte << depth | (samples[x + k] & highest);
            int unused = TX_MAX(x + per_byte - width, 0) * depth;
            *dst++ = (uint8_t)(byte >> unused << unused);
        }
    }
}

static bool encode(const struct tx_encoder *encoder, struct tx_rect rect, struct tx_buffer *samples,
                   struct tx_chunk *chunk, struct tx_error *err)
{
    const struct png_encoder *self = (const struct png_encoder *)encoder;
    if (self->depth == 1)
        pack_bits(samples->data, rect.width, rect.height, 1);
    else if (self->depth == 2)
        pack_bits(samples->data, rect.width, rect.height, 2);
    else if (self->depth == 4)
        pack_bits(samples->data, rect.width, rect.height, 4);
    return tx_deflate_chunk(&self->coding, samples->data, self->row_size, rect.height, chunk, err);
}

static void close_encoder(struct tx_encoder *encoder)
{
    free(encoder);
}

static bool plan_page(struct tx_writer *writer, const struct tx_image *image, int,
                      struct tx_encoder **encoder, struct tx_error *err)
{
    struct png_encoder *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    enum tx_effort effort = ((struct png_writer *)writer)->effort;
    int depth = choose_depth(image);
    bool filtered = depth >= 8 && image->model != TX_MODEL_PALETTE;
    int held = (int)tx_image_row_size(image);
    int rows = 1;
    for (size_t i = 0; i < TX_COUNT(chunk_limits); i++)
        rows = TX_MAX(rows, TX_MIN(chunk_limits[i].size / held, chunk_limits[i].rows));
    if (effort == TX_EFFORT_BEST)
        rows = TX_MAX(rows, LARGEST_CHUNK / held);
    *self = (struct png_encoder){
        .encoder = {.chunk_width = image->width,
                    .chunk_height = TX_MIN(rows, image->height),
                    .coding = depth >= 8 ? &self->coding : NULL,
                    .encode = encode,
                    .close = close_encoder},
        .image = image,
        .coding = {.prediction = filtered ? TX_PREDICT_PNG : TX_PREDICT_PNG_NONE,
                   .effort = effort,
                   .sample_size = tx_type_size(image->type),
                   .channels = image->channels},
        .depth = depth,
        .row_size = ((size_t)image->width * image->channels * depth + 7) / 8,
    };
    *encoder = &self->encoder;
    return true;
}

static bool write_out(struct png_writer *self, const void *data, size_t size, struct tx_error *err)
{
    self->size += size;
    return tx_write_at(self->file.fd, data, size, self->size - size, err);
}

static bool flush(struct png_writer *self, struct tx_error *err)
{
    size_t size = self->pending_size;
    self->pending_size = 0;
    return write_out(self, self->pending, size, err);
}

static bool append(struct png_writer *self, const void *data, size_t size, struct tx_error *err)
{
    if (size > sizeof self->pending - self->pending_size)
        return flush(self, err) && write_out(self, data, size, err);
    memcpy(self->pending + self->pending_size, data, size);
    self->pending_size += size;
    return true;
}

static void on_error(png_structp png, png_const_charp message)
{
    struct png_writer *self = png_get_error_ptr(png);
    tx_describe(self->err, false, "cannot write it as PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp, png_const_charp)
{
}

static void on_write(png_structp png, png_bytep data, size_t size)
{
    struct png_writer *self = png_get_io_ptr(png);
    if (!append(self, data, size, self->err))
        png_longjmp(png, 1);
}

static void set_palette(png_structp png, png_infop info, const struct tx_palette *palette)
{
    png_color colours[PNG_MAX_PALETTE_LENGTH];
    png_byte alphas[PNG_MAX_PALETTE_LENGTH];
    int size = TX_MIN(palette->size, PNG_MAX_PALETTE_LENGTH);
    int alpha_count = 1;
    for (int i = 0; i < size; i++) {
        png_byte rgba[4];
        for (int c = 0; c < 4; c++) {
            unsigned value = palette->colours[i][c];
            rgba[c] = (png_byte)(palette->type == TX_U16 ? (value + 128) / 257 : value);
        }
        colours[i] = (png_color){rgba[0], rgba[1], rgba[2]};
        alphas[i] = rgba[3];
        alpha_count = rgba[3] < UINT8_MAX ? i + 1 : alpha_count;
    }
    png_set_PLTE(png, info, colours, size);
    if (palette->has_alpha)
        png_set_tRNS(png, info, alphas, alpha_count, NULL);
}

static void set_samples(png_structp png, png_infop info, const struct png_encoder *encoder)
{
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    const struct tx_image *image = encoder->image;
    bool indexed = image->model == TX_MODEL_PALETTE;
    png_set_user_limits(png, TX_MAX_SIDE, TX_MAX_SIDE);
    png_set_IHDR(png, info, (png_uint_32)image->width, (png_uint_32)image->height, encoder->depth,
                 indexed ? PNG_COLOR_TYPE_PALETTE : colour_types[image->channels - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    png_byte bits = (png_byte)image->significant_bits;
    if (indexed)
        set_palette(png, info, image->palette);
    else if (bits && bits < encoder->depth)
        png_set_sBIT(png, info, &(png_color_8){bits, bits, bits, bits, bits});
}

static bool write_header(struct png_writer *self, png_structp png, png_infop info,
                         const struct png_encoder *encoder)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_write_fn(png, self, on_write, NULL);
    set_samples(png, info, encoder);
    if (!tx_png_write_metadata(png, info, encoder->image, self->file.path, self->err))
        return false;
    png_write_info(png, info);
    return true;
}

static bool begin_page(struct tx_writer *writer, struct tx_encoder *encoder, struct tx_error *err)
{
    struct png_writer *self = (struct png_writer *)writer;
    const struct png_encoder *page = (const struct png_encoder *)encoder;
    self->chunk_count = (int)tx_divide_up(page->image->height, encoder->chunk_height);
    self->err = err;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, self, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    bool ok = info ? write_header(self, png, info, page) : tx_fail_memory(err);
    png_destroy_write_struct(&png, &info);
    return ok;
}

/* The first and last chunks take the two ends of the zlib stream into their own IDAT chunk. */
static bool put(struct tx_writer *writer, struct tx_chunk *chunk, struct tx_error *err)
{
    struct png_writer *self = (struct png_writer *)writer;
    self->adler = adler32_combine(self->adler, chunk->adler, (z_off_t)chunk->filtered_size);
    bool first = self->chunks_put++ == 0;
    bool last = self->chunks_put == self->chunk_count;
    if (first || last)
        tx_frame_stream_ends(chunk, first, last, (uint32_t)self->adler);
    return append(self, chunk->bytes.data, chunk->size, err);
}

static bool end_page(struct tx_writer *writer, struct tx_error *err)
{
    static const uint8_t end_chunk[] = {0, 0, 0, 0, 'I', 'E', 'N', 'D', 0xae, 0x42, 0x60, 0x82};
    return append((struct png_writer *)writer, end_chunk, sizeof end_chunk, err);
}

static bool finish(struct tx_writer *writer, struct tx_error *err)
{
    return flush((struct png_writer *)writer, err);
}

static void close_writer(struct tx_writer *writer)
{
    free(writer);
}

bool tx_png_open_writer(const struct tx_output_file *file, const struct tx_write_options *options,
                        struct tx_writer **writer, struct tx_error *err)
{
    enum tx_compression compression = options->compression;
    if (compression == TX_COMPRESS_LZW || compression == TX_COMPRESS_ZSTD)
        return tx_fail_usage(err,
                             "PNG has only Deflate: use --compress none, fast, best or deflate");
    struct png_writer *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    *self = (struct png_writer){
        .writer = {plan_page, begin_page, put, end_page, finish, close_writer},
        .file = *file,
        .effort = compression == TX_COMPRESS_NONE   ? TX_EFFORT_STORE
                  : compression == TX_COMPRESS_FAST ? TX_EFFORT_FAST
                  : compression == TX_COMPRESS_BEST ? TX_EFFORT_BEST
                                                    : TX_EFFORT_DEFAULT,
        .adler = 1,
    };
    *writer = &self->writer;
    return true;
}
