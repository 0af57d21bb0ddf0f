#include "base/context.h"
#include "base/io.h"
#include "format/picture.h"
#include "format/webp/webp.h"
#include "meta/exif/block.h"
#include "meta/exif/texts.h"

#include <stdlib.h>
#include <webp/encode.h>

/* About what libwebp holds for each texel while it codes, the picture included. */
enum { LOSSY_TEXEL_COST = 10, LOSSLESS_TEXEL_COST = 40 };

struct webp_writer {
    struct tx_writer writer;
    struct tx_row_encoder rows;
    struct tx_output_file file;
    struct tx_write_options options;
    WebPPicture picture;
    int rows_put;
};

static bool encode(const struct tx_encoder *encoder, struct tx_rect rect, struct tx_buffer *samples,
                   struct tx_chunk *chunk, struct tx_error *)
{
    const struct tx_image *image = ((const struct tx_row_encoder *)encoder)->image;
    tx_chunk_take(chunk, samples, rect.height * tx_image_row_size(image));
    return true;
}

static bool plan_page(struct tx_writer *writer, const struct tx_image *image, int,
                      struct tx_encoder **encoder, struct tx_error *err)
{
    struct webp_writer *self = (struct webp_writer *)writer;
    size_t need = (size_t)image->width * image->height *
                  (self->options.lossy.quality ? LOSSY_TEXEL_COST : LOSSLESS_TEXEL_COST);
    if (TX_MAX(image->width, image->height) > WEBP_MAX_DIMENSION)
        return tx_fail(err, "%dx%d is past WebP's limit of 16,383 texels a side", image->width,
                       image->height);
    if (need > self->options.memory && !self->options.same_samples)
        return tx_fail(err, "encoding this WebP needs %zu MB; raise --memory", need / 1000000 + 1);
    self->rows = tx_row_encoder(image, encode);
    *encoder = &self->rows.encoder;
    return true;
}

static bool begin_page(struct tx_writer *writer, struct tx_encoder *, struct tx_error *err)
{
    struct webp_writer *self = (struct webp_writer *)writer;
    self->picture.use_argb = true;
    self->picture.width = self->rows.image->width;
    self->picture.height = self->rows.image->height;
    return self->options.same_samples || WebPPictureAlloc(&self->picture) || tx_fail_memory(err);
}

/* WebP has no grey, so that becomes RGB. */
static bool put(struct tx_writer *writer, struct tx_chunk *chunk, struct tx_error *)
{
    struct webp_writer *self = (struct webp_writer *)writer;
    int channels = self->rows.image->channels, step = channels >= 3;
    const uint8_t *texel = chunk->bytes.data;
    while (self->picture.argb && texel < chunk->bytes.data + chunk->size) {
        uint32_t *row = self->picture.argb + (size_t)self->rows_put++ * self->picture.argb_stride;
        for (int x = 0; x < self->picture.width; x++, texel += channels)
            row[x] = (uint32_t)(channels % 2 ? UINT8_MAX : texel[channels - 1]) << 24 |
                     texel[0] << 16 | texel[step] << 8 | texel[2 * step];
    }
    return true;
}

static int keep_going(int, const WebPPicture *)
{
    return !tx_interruption();
}

static bool code_picture(struct webp_writer *self, WebPMux *chunks, struct tx_error *err)
{
    WebPConfig config;
    WebPMemoryWriter coded;
    WebPMemoryWriterInit(&coded);
    bool ok = WebPConfigInit(&config);
    config.lossless = config.exact = !self->options.lossy.quality;
    if (!config.lossless)
        config.quality = (float)self->options.lossy.quality;
    self->picture.writer = WebPMemoryWrite;
    self->picture.custom_ptr = &coded;
    self->picture.progress_hook = keep_going;
    ok = ok && WebPEncode(&config, &self->picture) &&
         WebPMuxSetImage(chunks, &(WebPData){coded.mem, coded.size}, true) == WEBP_MUX_OK;
    WebPMemoryWriterClear(&coded);
    self->picture.custom_ptr = NULL;
    return ok || tx_fail(err, "cannot write it as WebP: libwebp gives error %d",
                         (int)self->picture.error_code);
}

static bool copy_picture(const struct webp_writer *self, WebPMux *chunks, struct tx_error *err)
{
    struct tx_webp_file source = {};
    bool ok = tx_webp_load(&source, self->options.same_samples, self->options.memory, err) &&
              (WebPMuxSetImage(chunks, &source.data, true) == WEBP_MUX_OK || tx_fail_memory(err));
    tx_webp_free(&source);
    return ok;
}

static bool add_chunk(WebPMux *chunks, const char *name, const void *data, size_t size,
                      struct tx_error *err)
{
    return !size || WebPMuxSetChunk(chunks, name, &(WebPData){data, size}, true) == WEBP_MUX_OK ||
           tx_fail_memory(err);
}

static bool add_metadata(const struct tx_image *image, WebPMux *chunks, const char *path,
                         struct tx_error *err)
{
    const struct tx_tags *tags = &image->metadata->tags[TX_TAGS_MAIN];
    const struct tx_tag *profile = tx_tags_find(tags, TIFFTAG_ICCPROFILE);
    const char *xmp = tx_tags_text(tags, TIFFTAG_XMLPACKET);
    tx_mention_unheld(image->metadata, NULL, path, "WebP");
    if (tx_tags_find(tags, TIFFTAG_PHOTOSHOP) || tx_tags_find(tags, TIFFTAG_RICHTIFFIPTC))
        tx_notice(path, "dropped the IPTC and Photoshop's resources: WebP cannot hold them");
    if (profile && image->model == TX_MODEL_GREY) {
        tx_notice(path, "dropped the colour profile: it is for grey, and WebP holds only RGB");
        profile = NULL;
    }
    char *exif;
    size_t exif_size;
    bool ok = tx_exif_write(image, 0, &exif, &exif_size, err) &&
              add_chunk(chunks, "EXIF", exif, exif_size, err) &&
              (!xmp || add_chunk(chunks, "XMP ", xmp, strlen(xmp), err)) &&
              (!profile || add_chunk(chunks, "ICCP", profile->data, tx_tag_size(profile), err));
    free(exif);
    return ok;
}

static bool end_page(struct tx_writer *writer, struct tx_error *err)
{
    struct webp_writer *self = (struct webp_writer *)writer;
    const struct tx_image *image = self->rows.image;
    WebPMux *chunks = WebPMuxNew();
    WebPData whole = {};
    bool ok = (chunks || tx_fail_memory(err)) &&
              (self->options.same_samples ? copy_picture(self, chunks, err)
                                          : code_picture(self, chunks, err)) &&
              (!image->metadata || add_metadata(image, chunks, self->file.path, err)) &&
              (WebPMuxAssemble(chunks, &whole) == WEBP_MUX_OK || tx_fail_memory(err)) &&
              tx_write_at(self->file.fd, whole.bytes, whole.size, 0, err);
    WebPDataClear(&whole);
    WebPMuxDelete(chunks);
    return ok;
}

static bool finish(struct tx_writer *, struct tx_error *)
{
    return true;
}

static void close_writer(struct tx_writer *writer)
{
    WebPPictureFree(&((struct webp_writer *)writer)->picture);
    free(writer);
}

bool tx_webp_open_writer(const struct tx_output_file *file, const struct tx_write_options *options,
                         struct tx_writer **writer, struct tx_error *err)
{
    struct webp_writer *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    *self = (struct webp_writer){
        .writer = {plan_page, begin_page, put, end_page, finish, close_writer},
        .file = *file,
        .options = *options,
    };
    *writer = &self->writer;
    return WebPPictureInit(&self->picture) || tx_fail(err, "the installed libwebp is too old");
}
