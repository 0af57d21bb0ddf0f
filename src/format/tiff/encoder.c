#include "format/tiff/encoder.h"

#include "base/text.h"
#include "codec/predictor.h"
#include "format/tiff/handle.h"

#include <stdlib.h>

enum {
    STRIP_SIZE = 512 << 10,
    BILEVEL_STRIP_SIZE = 2 << 20, /* before packing; G4 starts afresh in each strip */
    ZSTD_LEVEL = 3,               /* zstd's own default; libtiff's is several times slower */
};

static const struct tx_coding mask_coding = {TX_PREDICT_TIFF_NONE, TX_EFFORT_DEFAULT, 1, 1};

/* A tile is stored whole even at the image's edge. */
static int stored_rows(const struct tx_tiff_encoder *encoder, struct tx_rect rect)
{
    return encoder->tiled ? encoder->encoder.chunk_height : rect.height;
}

static bool reserve_zeros(struct tx_buffer *buffer, size_t size, struct tx_error *err)
{
    if (!tx_buffer_reserve(buffer, size, err))
        return false;
    memset(buffer->data, 0, size);
    return true;
}

static bool pack_chunk(const struct tx_tiff_encoder *encoder, struct tx_rect rect, uint8_t *samples,
                       struct tx_buffer *packed, struct tx_error *err)
{
    size_t row_size = tx_packed_size(&encoder->packing, encoder->encoder.chunk_width);
    size_t size = stored_rows(encoder, rect) * row_size;
    if (!reserve_zeros(packed, size, err))
        return false;
    size_t pitch = rect.width * tx_image_texel_size(encoder->image);
    for (int y = 0; y < rect.height; y++, samples += pitch) {
        if (tx_is_held_inverted(encoder->image))
            tx_invert_texels(encoder->image, samples, rect.width);
        tx_pack_row(&encoder->packing, samples, rect.width, packed->data + y * row_size);
    }
    return true;
}

static bool predict(const struct tx_tiff_encoder *encoder, uint8_t *rows, size_t row_size,
                    int count, struct tx_error *err)
{
    const struct tx_predictor_ops *ops = TX_ISA_PICK(tx_predictor);
    struct tx_buffer plain = {0};
    if (encoder->predictor == PREDICTOR_NONE)
        return true;
    if (!tx_buffer_reserve(&plain, row_size, err))
        return false;
    for (int y = 0; y < count; y++, rows += row_size) {
        memcpy(plain.data, rows, row_size);
        (encoder->predictor == PREDICTOR_HORIZONTAL ? ops->apply_left : ops->apply_float)(
            rows, plain.data, row_size, encoder->coding.sample_size, encoder->coding.channels);
    }
    tx_buffer_free(&plain);
    return true;
}

/* libtiff compresses the rows as the only strip of a file that goes nowhere. */
static bool compress_with_libtiff(const struct tx_tiff_encoder *encoder, uint8_t *rows,
                                  size_t row_size, int count, struct tx_chunk *chunk,
                                  struct tx_error *err)
{
    struct tx_tiff_handle *handle;
    if (!predict(encoder, rows, row_size, count, err) || !tx_tiff_handle_create(&handle, err))
        return false;
    TIFF *tiff = handle->tiff;
    bool fax = encoder->compression == COMPRESSION_CCITTFAX4;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH,
                 fax ? encoder->encoder.chunk_width : (int)TX_MIN(row_size, INT_MAX));
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, count);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, count);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, fax ? 1 : 8);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, encoder->compression);
    if (encoder->compression == COMPRESSION_ZSTD)
        TIFFSetField(tiff, TIFFTAG_ZSTD_LEVEL, ZSTD_LEVEL);

    chunk->size = 0;
    handle->capture = chunk;
    tmsize_t size = (tmsize_t)(count * row_size);
    bool ok = tx_tiff_handle_check(handle, TIFFWriteEncodedStrip(tiff, 0, rows, size) == size, err);
    tx_tiff_handle_close(handle);
    return ok;
}

static bool compress(const struct tx_tiff_encoder *encoder, struct tx_buffer *rows, int count,
                     struct tx_chunk *chunk, struct tx_error *err)
{
    size_t row_size = tx_packed_size(&encoder->packing, encoder->encoder.chunk_width);
    if (encoder->compression == COMPRESSION_ADOBE_DEFLATE)
        return tx_deflate_chunk(&encoder->coding, rows->data, row_size, count, chunk, err);
    if (encoder->compression != COMPRESSION_NONE)
        return compress_with_libtiff(encoder, rows->data, row_size, count, chunk, err);

    tx_chunk_take(chunk, rows, count * row_size);
    return true;
}

static bool append_mask(const struct tx_tiff_encoder *encoder, struct tx_rect rect,
                        const uint8_t *samples, struct tx_chunk *chunk, struct tx_error *err)
{
    const struct tx_image *image = encoder->image;
    size_t row_size = tx_divide_up(encoder->encoder.chunk_width, 8), i = image->channels - 1;
    int rows = stored_rows(encoder, rect);
    struct tx_buffer bits = {0};
    struct tx_chunk mask = {0};
    bool ok = reserve_zeros(&bits, rows * row_size, err);
    for (int y = 0; ok && y < rect.height; y++)
        for (int x = 0; x < rect.width; x++, i += image->channels)
            if (tx_sample_get(samples, image->type, i) != 0)
                bits.data[y * row_size + x / 8] |= 0x80 >> x % 8;
    ok = ok && tx_deflate_chunk(&mask_coding, bits.data, row_size, rows, &mask, err) &&
         tx_chunk_append(chunk, mask.bytes.data, mask.size, err);
    chunk->mask_size = mask.size;
    tx_buffer_free(&mask.bytes);
    tx_buffer_free(&bits);
    return ok;
}

static bool encode(const struct tx_encoder *base, struct tx_rect rect, struct tx_buffer *samples,
                   struct tx_chunk *chunk, struct tx_error *err)
{
    const struct tx_tiff_encoder *encoder = (const struct tx_tiff_encoder *)base;
    int rows = stored_rows(encoder, rect);
    chunk->mask_size = 0;
    if (tx_packing_is_plain(&encoder->packing) && rect.width == base->chunk_width &&
        rect.height == rows)
        return compress(encoder, samples, rows, chunk, err);

    struct tx_buffer packed = {0};
    bool ok = pack_chunk(encoder, rect, samples->data, &packed, err) &&
              compress(encoder, &packed, rows, chunk, err) &&
              (!encoder->image->mask || append_mask(encoder, rect, samples->data, chunk, err));
    tx_buffer_free(&packed);
    return ok;
}

static void close_encoder(struct tx_encoder *encoder)
{
    free(encoder);
}

static int compression_of(enum tx_compression asked, bool bilevel)
{
    switch (asked) {
    case TX_COMPRESS_NONE:
        return COMPRESSION_NONE;
    case TX_COMPRESS_LZW:
        return COMPRESSION_LZW;
    case TX_COMPRESS_ZSTD:
        return COMPRESSION_ZSTD;
    case TX_COMPRESS_DEFLATE:
        return COMPRESSION_ADOBE_DEFLATE;
    default:
        return bilevel ? COMPRESSION_CCITTFAX4 : COMPRESSION_ADOBE_DEFLATE;
    }
}

static void choose_coding(struct tx_tiff_encoder *encoder, enum tx_compression asked,
                          struct tx_tiff_predictors predictors)
{
    const struct tx_image *image = encoder->image;
    int size = tx_type_size(image->type);
    bool words = image->bits == 8 * size, is_float = tx_type_is_float(image->type);
    encoder->coding = (struct tx_coding){
        .prediction = TX_PREDICT_TIFF_NONE,
        .effort = asked == TX_COMPRESS_FAST   ? TX_EFFORT_FAST
                  : asked == TX_COMPRESS_BEST ? TX_EFFORT_BEST
                                              : TX_EFFORT_DEFAULT,
        .sample_size = words ? size : 1,
        .channels = words ? tx_image_bands(image) : 1,
    };
    encoder->predictor = PREDICTOR_NONE;
    if (words && encoder->compression != COMPRESSION_NONE && image->model != TX_MODEL_PALETTE &&
        (is_float ? predictors.floats : predictors.integers)) {
        encoder->predictor = is_float ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL;
        encoder->coding.prediction = is_float ? TX_PREDICT_TIFF_FLOAT : TX_PREDICT_TIFF_LEFT;
    }
    if (encoder->compression == COMPRESSION_ADOBE_DEFLATE && tx_packing_is_plain(&encoder->packing))
        encoder->encoder.coding = &encoder->coding;
}

bool tx_tiff_encoder_open(const struct tx_image *image, int level,
                          const struct tx_write_options *options,
                          struct tx_tiff_predictors predictors, struct tx_encoder **result,
                          struct tx_error *err)
{
    static const int photometrics[] = {
        [TX_MODEL_GREY] = PHOTOMETRIC_MINISBLACK, [TX_MODEL_RGB] = PHOTOMETRIC_RGB,
        [TX_MODEL_PALETTE] = PHOTOMETRIC_PALETTE, [TX_MODEL_CMYK] = PHOTOMETRIC_SEPARATED,
        [TX_MODEL_LAB] = PHOTOMETRIC_CIELAB,
    };
    if (image->model == TX_MODEL_PALETTE && image->palette->has_alpha)
        return tx_fail(err, "a TIFF palette cannot hold transparency; use --expand");
    struct tx_tiff_encoder *encoder = malloc(sizeof *encoder);
    if (!encoder)
        return tx_fail_memory(err);

    int bands = tx_image_bands(image);
    bool bilevel = image->bits == 1 && bands == 1 && image->model == TX_MODEL_GREY;
    int64_t strip_rows =
        tx_divide_up(bilevel ? BILEVEL_STRIP_SIZE : STRIP_SIZE, (int64_t)tx_image_row_size(image));
    bool tiled = options->tile_width > 0;
    *encoder = (struct tx_tiff_encoder){
        .encoder.chunk_width = tiled ? options->tile_width : image->width,
        .encoder.chunk_height =
            tiled ? options->tile_height : (int)TX_MIN(strip_rows, image->height),
        .encoder.encode = encode,
        .encoder.close = close_encoder,
        .image = image,
        .level = level,
        .tiled = tiled,
        .compression = compression_of(options->compression, bilevel),
        .photometric = photometrics[image->model],
        .packing = {image->type, image->bits, bands, image->channels, tx_packing_scale(image),
                    true},
    };
    if (image->min_is_white && image->model == TX_MODEL_GREY)
        encoder->photometric = PHOTOMETRIC_MINISWHITE;
    choose_coding(encoder, options->compression, predictors);
    *result = &encoder->encoder;
    return true;
}

static void describe_grid(const struct tx_tiff_encoder *encoder, uint32_t kind,
                          struct tx_tags *tags)
{
    kind |= encoder->level ? FILETYPE_REDUCEDIMAGE : 0;
    if (kind)
        tx_tags_set_long(tags, TIFFTAG_SUBFILETYPE, kind);
    tx_tags_set_long(tags, TIFFTAG_IMAGEWIDTH, encoder->image->width);
    tx_tags_set_long(tags, TIFFTAG_IMAGELENGTH, encoder->image->height);
    tx_tags_set_short(tags, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    if (encoder->tiled)
        tx_tags_set_long(tags, TIFFTAG_TILEWIDTH, encoder->encoder.chunk_width);
    tx_tags_set_long(tags, encoder->tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                     encoder->encoder.chunk_height);
}

static uint16_t *set_shorts(struct tx_tags *tags, int id, int count, int value)
{
    uint16_t *values = tx_tags_set(tags, id, TIFF_SHORT, count, NULL);
    for (int i = 0; values && i < count; i++)
        values[i] = (uint16_t)value;
    return values;
}

static void describe_palette(const struct tx_image *image, struct tx_tags *tags)
{
    const struct tx_palette *palette = image->palette;
    int size = 1 << image->bits, factor = palette->type == TX_U8 ? 257 : 1;
    uint16_t *map = set_shorts(tags, TIFFTAG_COLORMAP, 3 * size, 0);
    for (int i = 0; map && i < TX_MIN(size, palette->size); i++)
        for (int c = 0; c < 3; c++)
            map[c * size + i] = (uint16_t)(palette->colours[i][c] * factor);
}

void tx_tiff_describe_samples(const struct tx_tiff_encoder *encoder, struct tx_tags *tags)
{
    const struct tx_image *image = encoder->image;
    int bands = tx_image_bands(image), colours = tx_model_channels(image->model);
    describe_grid(encoder, 0, tags);
    set_shorts(tags, TIFFTAG_BITSPERSAMPLE, bands, image->bits);
    tx_tags_set_short(tags, TIFFTAG_SAMPLESPERPIXEL, bands);
    tx_tags_set_short(tags, TIFFTAG_COMPRESSION, encoder->compression);
    tx_tags_set_short(tags, TIFFTAG_PHOTOMETRIC, encoder->photometric);
    if (encoder->predictor != PREDICTOR_NONE)
        tx_tags_set_short(tags, TIFFTAG_PREDICTOR, encoder->predictor);
    if (image->type > TX_U32)
        set_shorts(tags, TIFFTAG_SAMPLEFORMAT, bands,
                   tx_type_is_float(image->type) ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_INT);
    if (image->model == TX_MODEL_PALETTE)
        describe_palette(image, tags);
    if (bands > colours) {
        uint16_t *kinds =
            set_shorts(tags, TIFFTAG_EXTRASAMPLES, bands - colours, EXTRASAMPLE_UNSPECIFIED);
        if (kinds && image->alpha >= colours)
            kinds[image->alpha - colours] =
                image->premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
    }
    if (image->orientation != ORIENTATION_TOPLEFT)
        tx_tags_set_short(tags, TIFFTAG_ORIENTATION, image->orientation);
    if (image->has_nodata) {
        char text[TX_NUMBER_SIZE];
        double nodata =
            tx_is_held_inverted(image) ? tx_inverted(image, image->nodata) : image->nodata;
        tx_format_number(text, nodata / encoder->packing.scale, false);
        tx_tags_set_text(tags, TX_TAG_GDAL_NODATA, text);
    }
}

void tx_tiff_describe_mask(const struct tx_tiff_encoder *encoder, struct tx_tags *tags)
{
    describe_grid(encoder, FILETYPE_MASK, tags);
    tx_tags_set_short(tags, TIFFTAG_BITSPERSAMPLE, 1);
    tx_tags_set_short(tags, TIFFTAG_SAMPLESPERPIXEL, 1);
    tx_tags_set_short(tags, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    tx_tags_set_short(tags, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MASK);
}
