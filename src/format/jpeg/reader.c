#include "base/io.h"
#include "format/format.h"
#include "format/jpeg/jpeg.h"
#include "format/jpeg/metadata.h"
#include "format/picture.h"
#include "meta/core/content.h"

#include <stdlib.h>

enum { ROWS_AT_ONCE = 16 };

struct jpeg_reader {
    struct tx_reader reader;
    const struct tx_input *input;
    size_t memory;
    struct tx_image image;
    struct tx_metadata *metadata;
    const char *encoding;
};

struct jpeg_page {
    struct tx_page page;
    const struct jpeg_reader *reader;
    struct tx_jpeg_decoder *decoder; /* from the first read on */

    /* Of the read under way. */
    struct tx_rect rect;
    uint8_t *dst;
    size_t pitch;
};

static bool recognise(const uint8_t *head, size_t size)
{
    return size >= 3 && memcmp(head, "\xff\xd8\xff", 3) == 0;
}

static bool decode_rows(void *context, struct tx_error *err)
{
    struct jpeg_page *self = context;
    j_decompress_ptr jpeg = &self->decoder->jpeg;
    if (self->rect.y == 0) {
        if (jpeg->image_width != (unsigned)self->page.image.width ||
            jpeg->image_height != (unsigned)self->page.image.height ||
            jpeg->num_components != self->page.image.channels)
            return tx_fail(err, "it changed while it was being read");
        if (jpeg_has_multiple_scans(jpeg) &&
            !tx_jpeg_check_memory(&self->page.image, self->reader->memory, err))
            return false;
        jpeg_start_decompress(jpeg);
    }
    for (int y = 0; y < self->rect.height;) {
        JSAMPROW rows[ROWS_AT_ONCE];
        int count = TX_MIN(self->rect.height - y, ROWS_AT_ONCE);
        for (int i = 0; i < count; i++)
            rows[i] = self->dst + (y + i) * self->pitch;
        y += (int)jpeg_read_scanlines(jpeg, rows, count);
    }
    if (jpeg->output_scanline < jpeg->output_height)
        return true;
    jpeg_finish_decompress(jpeg);
    if (self->decoder->ended && !self->decoder->damaged)
        tx_notice(self->reader->input->path, "it has no end marker, but every row is there");
    return true;
}

static bool read_rows(struct tx_page *page, struct tx_rect rect, uint8_t *dst, size_t pitch,
                      struct tx_error *err)
{
    struct jpeg_page *self = (struct jpeg_page *)page;
    if (!self->decoder) {
        self->decoder = calloc(1, sizeof *self->decoder);
        if (!self->decoder)
            return tx_fail_memory(err);
        if (!tx_jpeg_decoder_open(self->decoder, self->reader->input, false, err))
            return false;
    }
    self->rect = rect;
    self->dst = dst;
    self->pitch = pitch;
    if (!tx_jpeg_try(&self->decoder->errors, decode_rows, self, err))
        return false;
    /* Every program stores inks as Photoshop does, with 255 for none. */
    for (int y = 0; page->image.model == TX_MODEL_CMYK && y < rect.height; y++)
        for (size_t i = 0, size = tx_image_row_size(&page->image); i < size; i++)
            dst[y * pitch + i] ^= UINT8_MAX;
    return true;
}

static void close_page(struct tx_page *page)
{
    struct jpeg_page *self = (struct jpeg_page *)page;
    if (self->decoder)
        tx_jpeg_decoder_close(self->decoder);
    free(self->decoder);
    free(self);
}

static bool open_page(struct tx_reader *reader, int, struct tx_page **page, struct tx_error *err)
{
    const struct jpeg_reader *file = (struct jpeg_reader *)reader;
    struct jpeg_page *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    *self = (struct jpeg_page){.page = {.image = file->image,
                                        .access = TX_ACCESS_SEQUENTIAL,
                                        .read = read_rows,
                                        .close = close_page,
                                        .encoding = file->encoding},
                               .reader = file};
    *page = &self->page;
    return true;
}

static void close_reader(struct tx_reader *reader)
{
    tx_metadata_free(((struct jpeg_reader *)reader)->metadata);
    free(reader);
}

/* Whether anything but padding follows the end marker, as a motion photo's video does. Coded data
 * never looks like that marker, so the first one after the header is it. */
static bool has_trailer(const struct tx_jpeg_decoder *decoder)
{
    static const uint8_t end[] = {0xff, JPEG_EOI};
    const struct tx_input *input = decoder->input;
    uint8_t block[1 << 16];
    struct tx_error ignored;
    if (!tx_read_at(input->fd, block, sizeof end, input->size - sizeof end, &ignored) ||
        memcmp(block, end, sizeof end) == 0)
        return false;
    bool ended = false;
    uint8_t last = 0;
    for (uint64_t at = decoder->position - decoder->source.bytes_in_buffer; at < input->size;
         at += sizeof block) {
        size_t size = TX_MIN(sizeof block, input->size - at);
        if (!tx_read_at(input->fd, block, size, at, &ignored))
            return false;
        for (size_t i = 0; i < size; last = block[i++]) {
            if (ended && block[i] > ' ' && block[i] != UINT8_MAX)
                return true;
            ended |= last == end[0] && block[i] == end[1];
        }
    }
    return false;
}

static bool describe(struct jpeg_reader *self, struct tx_jpeg_decoder *decoder,
                     struct tx_error *err)
{
    j_decompress_ptr jpeg = &decoder->jpeg;
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return tx_fail(err, "a JPEG of %d components is not grey, RGB or CMYK",
                       jpeg->num_components);
    self->image = tx_image_plain((int)jpeg->image_width, (int)jpeg->image_height,
                                 jpeg->num_components, TX_U8);
    if (jpeg->out_color_space == JCS_CMYK)
        self->image.model = TX_MODEL_CMYK;
    self->encoding = jpeg->arith_code         ? "jpeg, arithmetic"
                     : jpeg->progressive_mode ? "jpeg, progressive"
                                              : "jpeg";
    if (!tx_metadata_create(&self->metadata, err))
        return false;
    if (has_trailer(decoder))
        tx_metadata_lose(self->metadata, "a video or other data after the image");
    return tx_jpeg_read_metadata(decoder, self->metadata, err) &&
           tx_picture_finish_metadata(self->input, self->metadata, &self->image, err);
}

static bool open_reader(const struct tx_input *input, const struct tx_read_options *options,
                        struct tx_reader **reader, struct tx_error *err)
{
    struct jpeg_reader *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    *self = (struct jpeg_reader){.reader = tx_picture_reader(&tx_jpeg_format, input),
                                 .input = input,
                                 .memory = options->memory};
    self->reader.open_page = open_page;
    self->reader.close = close_reader;
    struct tx_jpeg_decoder decoder = {};
    bool ok = tx_jpeg_decoder_open(&decoder, input, true, err) && describe(self, &decoder, err);
    tx_jpeg_decoder_close(&decoder);
    if (ok)
        *reader = &self->reader;
    else
        close_reader(&self->reader);
    return ok;
}

const struct tx_format tx_jpeg_format = {
    "jpeg",
    {"jpg", "jpeg", "jfif"},
    {"JPEG", TX_TYPE_BIT(TX_U8), .picture = true, .cmyk = true, .quality = true, .scans = true,
     .palettes = TX_NO_PALETTES, .metadata = TX_PICTURE_METADATA},
    recognise,
    open_reader,
    tx_jpeg_open_writer,
};
