#include "codec/inflate.h"
#include "codec/predictor.h"
#include "codec/unfilter.h"
#include "format/damage.h"
#include "format/png/file.h"
#include "kernels/png_filter.h"

#include <stdlib.h>

/* Rows are inflated and unfiltered about this many bytes at a time, which stay in the cache. */
enum { STEP_SIZE = 128 << 10 };

struct png_page {
    struct tx_page page;
    const struct tx_png_file *file;
    bool started;
    int lost_rows; /* under --salvage */

    struct tx_png_data data;
    struct tx_inflater *inflater;
    int step_rows;
    struct tx_buffer filtered;
    struct tx_buffer above;
    struct tx_buffer stored; /* a step's rows before conversion; all rows if interlaced */
};

TX_KERNEL void unpack_bits(uint8_t *restrict dst, const uint8_t *restrict src, int width,
                           unsigned scale, int depth)
{
    const int per_byte = 8 / depth;
    const unsigned highest = (1U << depth) - 1;
    int whole = width / per_byte;
    for (int i = 0; i < whole; i++)
        for (int k = 0; k < per_byte; k++)
            dst[i * per_byte + k] = (uint8_t)((src[i] >> (8 - depth * (k + 1)) & highest) * scale);
    for (int k = 0; k < width % per_byte; k++)
        dst[whole * per_byte + k] =
            (uint8_t)((src[whole] >> (8 - depth * (k + 1)) & highest) * scale);
}

static uint8_t scale_of(const struct tx_png_file *file)
{
    return file->palette ? 1 : UINT8_MAX / ((1U << file->depth) - 1);
}

static void unpack(const struct tx_png_file *file, uint8_t *dst, const uint8_t *src)
{
    int width = file->image.width;
    unsigned scale = scale_of(file);
    if (file->depth == 1)
        unpack_bits(dst, src, width, scale, 1);
    else if (file->depth == 2)
        unpack_bits(dst, src, width, scale, 2);
    else
        unpack_bits(dst, src, width, scale, 4);
}

/* Spreads a row in place, from its end, to make room for alpha. */
TX_KERNEL void spread(uint8_t *row, int width, const uint16_t *key, int channels, size_t sample)
{
    size_t colour_size = channels * sample;
    uint8_t key_bytes[6];
    for (int c = 0; c < channels; c++)
        memcpy(key_bytes + c * sample, &key[c], sample);
    for (int x = width - 1; x >= 0; x--) {
        uint8_t texel[8];
        memcpy(texel, row + x * colour_size, colour_size);
        memset(texel + colour_size, memcmp(texel, key_bytes, colour_size) ? 0xff : 0, sample);
        memcpy(row + x * (colour_size + sample), texel, colour_size + sample);
    }
}

static void key_to_alpha(const struct tx_png_file *file, uint8_t *row)
{
    int width = file->image.width;
    if (file->depth == 16)
        spread(row, width, file->key, file->channels == 1 ? 1 : 3, 2);
    else if (file->channels == 1)
        spread(row, width, file->key, 1, 1);
    else
        spread(row, width, file->key, 3, 1);
}

static void check_indices(const struct tx_png_file *file, const uint8_t *row)
{
    if (file->palette->size >= 1 << file->depth)
        return;
    uint8_t highest = 0;
    for (int x = 0; x < file->image.width; x++)
        highest = TX_MAX(highest, row[x]);
    if (highest >= file->palette->size)
        tx_notice(file->input->path,
                  "it has indices past the %d colours of its palette, which show as black",
                  file->palette->size);
}

/* Stored rows to samples. At 8 bits and more `dst` may be `src`. */
static void convert(const struct tx_png_file *file, uint8_t *dst, size_t dst_pitch,
                    const uint8_t *src, size_t src_pitch, int rows)
{
    for (int y = 0; y < rows; y++, dst += dst_pitch, src += src_pitch) {
        if (file->depth < 8)
            unpack(file, dst, src);
        else if (file->depth == 16)
            TX_ISA_PICK(tx_predictor)->swap_bytes(dst, src, file->row_size, 2);
        else if (dst != src)
            memcpy(dst, src, file->row_size);
        if (file->has_key)
            key_to_alpha(file, dst);
        if (file->palette)
            check_indices(file, dst);
    }
}

static bool check_memory(const struct tx_png_file *file, size_t need, const char *what,
                         struct tx_error *err)
{
    if (need > file->memory)
        return tx_fail(err, "decoding %s needs %zu MB; raise --memory", what, need / 1000000 + 1);
    return true;
}

static bool open_stream(struct png_page *self, struct tx_error *err)
{
    return tx_png_data_start(&self->data, self->file->input, &self->file->map, err) &&
           tx_inflater_open(tx_png_data_read, &self->data, &self->inflater, err);
}

static bool verify_stream(struct png_page *self, struct tx_error *err)
{
    const struct tx_png_file *file = self->file;
    if (!tx_inflater_finish(self->inflater, err) || !tx_png_data_finish(&self->data, err))
        return tx_salvages_without(file->input, "knowing which rows are wrong", err);
    if (file->map.unended)
        tx_notice(file->input->path, "it ends without IEND, but every row is there");
    return true;
}

/* libpng only warns of a bad checksum that comes after the last row. */
static bool start_interlaced(struct png_page *self, struct tx_error *err)
{
    const struct tx_png_file *file = self->file;
    size_t size = file->row_size * file->image.height;
    if (!check_memory(file, size, "this interlaced PNG", err) || !open_stream(self, err) ||
        !verify_stream(self, err) || !tx_buffer_reserve(&self->stored, size, err))
        return false;
    if (file->input->salvage)
        memset(self->stored.data, 0, size);
    return tx_png_deinterlace(file, self->stored.data, err) ||
           tx_salvages_without(file->input, "the texels of its later passes, which are blank", err);
}

static bool read_interlaced(struct tx_page *page, struct tx_rect rect, uint8_t *dst, size_t pitch,
                            struct tx_error *err)
{
    struct png_page *self = (struct png_page *)page;
    const struct tx_png_file *file = self->file;
    self->started = self->started || start_interlaced(self, err);
    if (self->started)
        convert(file, dst, pitch, self->stored.data + rect.y * file->row_size, file->row_size,
                rect.height);
    return self->started;
}

static bool start(struct png_page *self, struct tx_error *err)
{
    const struct tx_png_file *file = self->file;
    size_t stride = file->row_size + 1;
    size_t rows = (size_t)tx_round_up(tx_divide_up(STEP_SIZE, (int64_t)stride), TX_UNFILTER_ROWS);
    size_t copies = file->depth < 8 ? 2 : 1;
    if (!check_memory(file, (copies + 1) * stride, "one row", err))
        return false;
    self->step_rows =
        file->input->salvage ? 1 : (int)TX_MIN(rows, (file->memory / stride - 1) / copies);
    size_t size = TX_MIN(self->step_rows, file->image.height) * stride;
    if (!tx_buffer_reserve(&self->filtered, size, err) ||
        !tx_buffer_reserve(&self->above, stride, err) ||
        (file->depth < 8 && !tx_buffer_reserve(&self->stored, size, err)))
        return false;
    memset(self->above.data, 0, stride);
    return open_stream(self, err);
}

static bool read_step(struct png_page *self, uint8_t *dst, size_t pitch, int count,
                      struct tx_error *err)
{
    const struct tx_png_file *file = self->file;
    size_t stride = file->row_size + 1;
    if (!tx_inflater_read(self->inflater, self->filtered.data, count * stride, err))
        return false;
    for (int y = 0; y < count; y++)
        if (self->filtered.data[y * stride] >= TX_PNG_FILTER_COUNT)
            return tx_fail(err, "corrupt: a row has an unknown filter");

    struct tx_filtered_rows rows = {
        .data = self->filtered.data,
        .above = self->above.data,
        .row_size = file->row_size,
        .texel_size = (file->channels * file->depth + 7) / 8,
        .count = count,
    };
    uint8_t *stored = file->depth < 8 ? self->stored.data : dst;
    size_t stored_pitch = file->depth < 8 ? file->row_size : pitch;
    TX_ISA_PICK(tx_unfilter)->undo(&rows, stored, stored_pitch);
    memcpy(self->above.data, stored + (count - 1) * stored_pitch, file->row_size);
    convert(file, dst, pitch, stored, stored_pitch, count);
    return true;
}

static bool read_rows(struct tx_page *page, struct tx_rect rect, uint8_t *dst, size_t pitch,
                      struct tx_error *err)
{
    struct png_page *self = (struct png_page *)page;
    self->started = self->started || start(self, err);
    if (!self->started)
        return false;
    const struct tx_input *input = self->file->input;
    for (int y = 0; y < rect.height; y += self->step_rows) {
        if (!self->lost_rows &&
            read_step(self, dst + y * pitch, pitch, TX_MIN(self->step_rows, rect.height - y), err))
            continue;
        if (!self->lost_rows && !tx_salvages(input, err))
            return false;
        if (!self->lost_rows++)
            tx_notice(input->path,
                      "%s; salvaged without the last %d of its %d rows, which are blank",
                      err->cause, page->image.height - rect.y - y, page->image.height);
        memset(dst + y * pitch, 0, tx_image_row_size(&page->image));
    }
    return rect.y + rect.height < page->image.height || self->lost_rows || verify_stream(self, err);
}

static bool read_packed(struct tx_page *page, uint8_t *bytes, struct tx_packed_block *blocks,
                        struct tx_error *err)
{
    const struct tx_png_file *file = ((struct png_page *)page)->file;
    struct tx_png_data data;
    bool ok = tx_png_data_start(&data, file->input, &file->map, err);
    *blocks = (struct tx_packed_block){};
    for (size_t size = 1; ok && size; blocks->size += size)
        ok = tx_png_data_read(&data, bytes + blocks->size, page->packed_size - blocks->size, &size,
                              err);
    return ok;
}

static void offer_packed(struct tx_page *page, const struct tx_png_file *file)
{
    if (file->interlaced || file->has_key || file->map.unended || file->input->salvage)
        return;
    page->read_packed = read_packed;
    page->packed_size = file->map.data_end - file->map.data_start + 1;
    page->packed = (struct tx_packed_layout){
        .codec = TX_CODEC_DEFLATE,
        .prediction = TX_PREDICT_PNG,
        .width = page->image.width,
        .height = page->image.height,
        .channels = file->channels,
        .block_width = page->image.width,
        .block_height = page->image.height,
        .planes = 1,
        .bits = file->depth,
        .scale = scale_of(file),
        .highest = file->palette ? file->palette->size - 1 : UINT8_MAX,
    };
}

static void close_page(struct tx_page *page)
{
    struct png_page *self = (struct png_page *)page;
    tx_inflater_close(self->inflater);
    tx_buffer_free(&self->filtered);
    tx_buffer_free(&self->above);
    tx_buffer_free(&self->stored);
    free(self);
}

bool tx_png_open_page(struct tx_reader *reader, int, struct tx_page **page, struct tx_error *err)
{
    struct png_page *self = calloc(1, sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    self->file = (const struct tx_png_file *)reader;
    self->page = (struct tx_page){
        .image = self->file->image,
        .access = TX_ACCESS_SEQUENTIAL,
        .read = self->file->interlaced ? read_interlaced : read_rows,
        .close = close_page,
        .encoding = self->file->interlaced ? "deflate, interlaced" : "deflate",
    };
    offer_packed(&self->page, self->file);
    *page = &self->page;
    return true;
}
