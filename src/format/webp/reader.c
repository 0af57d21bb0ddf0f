#include "format/format.h"
#include "format/picture.h"
#include "format/webp/webp.h"
#include "meta/exif/block.h"

#include <stdlib.h>
#include <webp/decode.h>

enum { LOSSLESS_FORMAT = 2 }; /* as WebPBitstreamFeatures has it */

struct webp_reader {
    struct tx_reader reader;
    size_t memory;
    struct tx_webp_file file;
    struct tx_image image;
    struct tx_metadata *metadata;
    bool lossless;
};

struct webp_page {
    struct tx_page page;
    const struct webp_reader *reader;
    struct tx_buffer samples;
};

static bool recognise(const uint8_t *head, size_t size)
{
    return size >= 12 && memcmp(head, "RIFF", 4) == 0 && memcmp(head + 8, "WEBP", 4) == 0;
}

static bool decode(struct webp_page *self, struct tx_error *err)
{
    const struct tx_image *image = &self->page.image;
    const WebPData *data = &self->reader->file.data;
    size_t pitch = tx_image_row_size(image), size = pitch * image->height;
    /* The lossless decoder keeps four bytes a texel of its own. */
    size_t need = size + (size_t)4 * self->reader->lossless * image->width * image->height;
    if (need > self->reader->memory)
        return tx_fail(err, "decoding this WebP needs %zu MB; raise --memory", need / 1000000 + 1);
    return tx_buffer_reserve(&self->samples, size, err) &&
           ((image->channels == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto)(
                data->bytes, data->size, self->samples.data, size, (int)pitch) ||
            tx_fail(err, "damaged: libwebp cannot decode the image"));
}

static bool read_rows(struct tx_page *page, struct tx_rect rect, uint8_t *dst, size_t pitch,
                      struct tx_error *err)
{
    struct webp_page *self = (struct webp_page *)page;
    size_t row_size = tx_image_row_size(&page->image);
    if (rect.y == 0 && !decode(self, err))
        return false;
    tx_copy_rows(dst, pitch, self->samples.data + rect.y * row_size, row_size, row_size,
                 rect.height);
    return true;
}

static void close_page(struct tx_page *page)
{
    tx_buffer_free(&((struct webp_page *)page)->samples);
    free(page);
}

static bool open_page(struct tx_reader *reader, int, struct tx_page **page, struct tx_error *err)
{
    const struct webp_reader *file = (struct webp_reader *)reader;
    struct webp_page *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    *self =
        (struct webp_page){.page = {.image = file->image,
                                    .access = TX_ACCESS_SEQUENTIAL,
                                    .read = read_rows,
                                    .close = close_page,
                                    .encoding = file->lossless ? "webp, lossless" : "webp, lossy"},
                           .reader = file};
    *page = &self->page;
    return true;
}

static void close_reader(struct tx_reader *reader)
{
    struct webp_reader *self = (struct webp_reader *)reader;
    tx_webp_free(&self->file);
    tx_metadata_free(self->metadata);
    free(self);
}

static void read_metadata(const WebPMux *chunks, struct tx_metadata *metadata, const char *path)
{
    struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN];
    WebPData block;
    metadata->from_picture = true;
    if (WebPMuxGetChunk(chunks, "EXIF", &block) == WEBP_MUX_OK && block.size)
        tx_exif_read(metadata, block.bytes, block.size, path);
    if (WebPMuxGetChunk(chunks, "XMP ", &block) == WEBP_MUX_OK && block.size)
        tx_tags_set(tags, TIFFTAG_XMLPACKET, TIFF_BYTE, block.size, block.bytes);
    if (WebPMuxGetChunk(chunks, "ICCP", &block) == WEBP_MUX_OK && block.size)
        tx_tags_set(tags, TIFFTAG_ICCPROFILE, TIFF_UNDEFINED, block.size, block.bytes);
}

static bool describe(struct webp_reader *self, const struct tx_input *input, struct tx_error *err)
{
    WebPBitstreamFeatures features;
    if (WebPGetFeatures(self->file.data.bytes, self->file.data.size, &features) != VP8_STATUS_OK)
        return tx_fail(err, "damaged: libwebp cannot read its header");
    if (features.has_animation)
        return tx_fail(err, "an animated WebP, of which texel would lose all but one frame; save "
                            "the frames as separate files");
    self->lossless = features.format == LOSSLESS_FORMAT;
    self->image =
        tx_image_plain(features.width, features.height, features.has_alpha ? 4 : 3, TX_U8);
    self->image.model = TX_MODEL_RGB;
    self->image.alpha = features.has_alpha ? 3 : -1;
    if (!tx_metadata_create(&self->metadata, err))
        return false;
    read_metadata(self->file.chunks, self->metadata, input->path);
    return tx_picture_finish_metadata(input, self->metadata, &self->image, err);
}

static bool open_reader(const struct tx_input *input, const struct tx_read_options *options,
                        struct tx_reader **reader, struct tx_error *err)
{
    struct webp_reader *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    *self = (struct webp_reader){.reader = tx_picture_reader(&tx_webp_format, input),
                                 .memory = options->memory};
    self->reader.open_page = open_page;
    self->reader.close = close_reader;
    bool ok = tx_webp_load(&self->file, input, options->memory, err) && describe(self, input, err);
    if (ok)
        *reader = &self->reader;
    else
        close_reader(&self->reader);
    return ok;
}

const struct tx_format tx_webp_format = {
    "webp",
    {"webp"},
    {"WebP", TX_TYPE_BIT(TX_U8), .picture = true, .quality = true, .palettes = TX_NO_PALETTES,
     .metadata = TX_PICTURE_METADATA},
    recognise,
    open_reader,
    tx_webp_open_writer,
};
