#include "format/tiff/raster.h"

#include "base/io.h"
#include "codec/inflate.h"
#include "codec/predictor.h"
#include "format/damage.h"

#include <stdlib.h>

enum {
    BATCH_SIZE = 256 << 10, /* of rows handled at a time, so that they stay in cache */
    CALL_COST = 4 << 10,    /* a system call takes about as long as copying this many bytes */
};

/* What one thread needs to decode blocks. */
struct tx_tiff_decoder {
    struct tx_tiff_decoder *next;
    const struct tx_input *input;
    struct tx_buffer compressed, rows, row;

    struct tx_tiff_handle *handle;
    TIFFRGBAImage converter;
    bool converting;

    struct tx_inflater *inflater;
    uint64_t position, end; /* of the inflater's input */
    size_t broken_block;    /* plus one: where a salvaged stream has failed */
};

/* What a read wants of one block. */
struct part {
    size_t block;
    int plane;
    int left, top, rows; /* the block's place in the image, and the rows that it stores */
    struct tx_rect rect; /* within the block */
    uint8_t *dst;        /* the plane's first sample */
    size_t pitch;
};

static void free_decoder(struct tx_tiff_decoder *decoder)
{
    if (!decoder)
        return;
    if (decoder->converting)
        TIFFRGBAImageEnd(&decoder->converter);
    tx_tiff_handle_close(decoder->handle);
    tx_inflater_close(decoder->inflater);
    tx_buffer_free(&decoder->compressed);
    tx_buffer_free(&decoder->rows);
    tx_buffer_free(&decoder->row);
    free(decoder);
}

/* Asks libtiff's codecs for samples in the form that the layout describes. */
static bool configure(const struct tx_tiff_layout *layout, struct tx_tiff_decoder *decoder,
                      struct tx_error *err)
{
    TIFF *tiff = decoder->handle->tiff;
    decoder->handle->pads = decoder->input->salvage;
    decoder->handle->counts_bad_lines = layout->compression == COMPRESSION_CCITTFAX3 ||
                                        (decoder->input->salvage && layout->image.bits == 1);
    if (layout->method == TX_TIFF_YCBCR) {
        char cause[1024];
        if (!TIFFRGBAImageBegin(&decoder->converter, tiff, 1, cause))
            return tx_fail(err, "this kind of YCbCr is not supported: %s", cause);
        decoder->converting = true;
        decoder->converter.req_orientation = decoder->converter.orientation;
        return true;
    }
    if (layout->libtiff_predicts)
        TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_NONE);
    if (layout->compression == COMPRESSION_JPEG && layout->photometric == PHOTOMETRIC_YCBCR)
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    if (layout->compression == COMPRESSION_SGILOG || layout->compression == COMPRESSION_SGILOG24)
        TIFFSetField(tiff, TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT);
    uint64_t row_size = layout->tiled ? TIFFTileRowSize64(tiff) : TIFFScanlineSize64(tiff);
    return row_size == layout->row_size ||
           tx_fail(err, "this layout of %s data is not supported", layout->encoding);
}

static bool needs_libtiff(const struct tx_tiff_layout *layout)
{
    return layout->method != TX_TIFF_STORED && layout->method != TX_TIFF_INFLATE;
}

/* Takes over `handle`, which may be NULL. */
static bool make_decoder(const struct tx_tiff_raster *raster, struct tx_tiff_handle *handle,
                         struct tx_tiff_decoder **result, struct tx_error *err)
{
    struct tx_tiff_decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder) {
        tx_tiff_handle_close(handle);
        return tx_fail_memory(err);
    }
    decoder->input = raster->input;
    decoder->handle = handle;
    if (needs_libtiff(&raster->layout) &&
        !((handle || tx_tiff_handle_open(raster->input, raster->directory_offset, raster->memory,
                                         &decoder->handle, err)) &&
          configure(&raster->layout, decoder, err))) {
        free_decoder(decoder);
        return false;
    }
    *result = decoder;
    return true;
}

static bool take_decoder(struct tx_tiff_raster *raster, struct tx_tiff_decoder **decoder,
                         struct tx_error *err)
{
    pthread_mutex_lock(&raster->lock);
    *decoder = raster->idle;
    if (*decoder)
        raster->idle = (*decoder)->next;
    pthread_mutex_unlock(&raster->lock);
    return *decoder || make_decoder(raster, NULL, decoder, err);
}

static void return_decoder(struct tx_tiff_raster *raster, struct tx_tiff_decoder *decoder)
{
    pthread_mutex_lock(&raster->lock);
    decoder->next = raster->idle;
    raster->idle = decoder;
    pthread_mutex_unlock(&raster->lock);
}

/* Whether decompressed rows can land in the part's own memory, and be finished there. */
static bool lands_in_place(const struct tx_tiff_layout *layout, const struct part *part)
{
    return tx_packing_is_plain(&layout->packing) && part->rect.width == layout->block_width &&
           part->pitch == layout->row_size && layout->predictor != PREDICTOR_FLOATINGPOINT;
}

/* Gives the part its samples from a decompressed row, which may be `dst` itself. */
static bool place_row(const struct tx_tiff_layout *layout, struct tx_tiff_decoder *decoder,
                      const struct part *part, uint8_t *row, uint8_t *dst, struct tx_error *err)
{
    const struct tx_predictor_ops *ops = TX_ISA_PICK(tx_predictor);
    const struct tx_packing *packing = &layout->packing;
    size_t size = layout->row_size;
    bool whole = tx_packing_is_plain(packing) && part->rect.width == layout->block_width;

    if (layout->swap_bytes)
        ops->swap_bytes(row, row, size, packing->bits / 8);
    if (layout->predictor != PREDICTOR_NONE) {
        if (!whole && !tx_buffer_reserve(&decoder->row, size, err))
            return false;
        uint8_t *undone = whole ? dst : decoder->row.data;
        if (layout->predictor == PREDICTOR_HORIZONTAL)
            ops->undo_left(undone, row, size, packing->bits / 8, packing->samples);
        else
            ops->undo_float(undone, row, size, packing->bits / 8, packing->samples);
        row = undone;
    }
    size_t skip = (size_t)part->rect.x * packing->samples * packing->bits;
    return row == dst || tx_unpack_row(packing, row, skip, part->rect.width, dst, err);
}

static bool place_rows(const struct tx_tiff_layout *layout, struct tx_tiff_decoder *decoder,
                       const struct part *part, uint8_t *rows, struct tx_error *err)
{
    for (int y = 0; y < part->rect.height; y++)
        if (!place_row(layout, decoder, part, rows + y * layout->row_size,
                       part->dst + y * part->pitch, err))
            return false;
    return true;
}

/* Reads only the bytes that are wanted of each row, for parts far narrower than their block or
 * rows so long that a call for each costs less than a copy. */
static bool read_stored_spans(const struct tx_tiff_layout *layout, struct tx_tiff_decoder *decoder,
                              const struct part *part, uint64_t offset, struct tx_error *err)
{
    const struct tx_packing *packing = &layout->packing;
    size_t skip = (size_t)part->rect.x * packing->samples * packing->bits;
    size_t size = tx_packed_size(packing, part->rect.x + part->rect.width) - skip / 8;
    bool plain = tx_packing_is_plain(packing);
    if (!plain && !tx_buffer_reserve(&decoder->row, size, err))
        return false;
    offset += skip / 8;
    for (int y = 0; y < part->rect.height; y++, offset += layout->row_size) {
        uint8_t *dst = part->dst + y * part->pitch, *span = plain ? dst : decoder->row.data;
        if (!tx_read_at(decoder->input->fd, span, size, offset, err))
            return false;
        if (layout->reverse_bits)
            TIFFReverseBits(span, (tmsize_t)size);
        if (layout->swap_bytes)
            TX_ISA_PICK(tx_predictor)->swap_bytes(span, span, size, packing->bits / 8);
        if (!plain && !tx_unpack_row(packing, span, skip % 8, part->rect.width, dst, err))
            return false;
    }
    return true;
}

static bool feed_inflater(void *context, uint8_t *data, size_t capacity, size_t *size,
                          struct tx_error *err)
{
    struct tx_tiff_decoder *decoder = context;
    *size = TX_MIN(capacity, decoder->end - decoder->position);
    decoder->position += *size;
    return tx_read_at(decoder->input->fd, data, *size, decoder->position - *size, err);
}

static bool inflate_rows(const struct tx_tiff_layout *layout, struct tx_tiff_decoder *decoder,
                         const struct part *part, uint8_t *rows, struct tx_error *err)
{
    if (part->rect.y == 0) {
        tx_inflater_close(decoder->inflater);
        decoder->inflater = NULL;
        decoder->position = layout->offsets[part->block];
        decoder->end = decoder->position + layout->sizes[part->block];
        if (!tx_inflater_open(feed_inflater, decoder, &decoder->inflater, err))
            return false;
    }
    return tx_inflater_read(decoder->inflater, rows, part->rect.height * layout->row_size, err) &&
           (part->rect.y + part->rect.height < part->rows ||
            tx_inflater_finish(decoder->inflater, err));
}

/* The part's rows, at their full width, of a block that is stored or streamed. */
static bool fetch_rows(const struct tx_tiff_layout *layout, struct tx_tiff_decoder *decoder,
                       const struct part *part, uint64_t offset, uint8_t *rows,
                       struct tx_error *err)
{
    if (layout->method == TX_TIFF_INFLATE)
        return inflate_rows(layout, decoder, part, rows, err);
    if (layout->method == TX_TIFF_STORED) {
        size_t size = part->rect.height * layout->row_size;
        if (!tx_read_at(decoder->input->fd, rows, size, offset, err))
            return false;
        if (layout->reverse_bits)
            TIFFReverseBits(rows, (tmsize_t)size);
        return true;
    }
    for (int y = 0; y < part->rect.height; y++) {
        int result = TIFFReadScanline(decoder->handle->tiff, rows + y * layout->row_size,
                                      part->top + part->rect.y + y, part->plane);
        if (!tx_tiff_handle_check(decoder->handle, result > 0, err))
            return false;
    }
    return true;
}

static bool read_in_batches(const struct tx_tiff_layout *layout, struct tx_tiff_decoder *decoder,
                            const struct part *part, uint64_t shift, struct tx_error *err)
{
    uint64_t offset = layout->offsets[part->block] + shift + part->rect.y * layout->row_size;
    bool in_place = lands_in_place(layout, part);
    if (layout->method == TX_TIFF_STORED && !in_place && layout->row_size > 4 * CALL_COST)
        return read_stored_spans(layout, decoder, part, offset, err);

    int batch = TX_MIN((int)tx_divide_up(BATCH_SIZE, (int64_t)layout->row_size), part->rect.height);
    if (!in_place && !tx_buffer_reserve(&decoder->rows, batch * layout->row_size, err))
        return false;
    for (int y = 0; y < part->rect.height; y += batch) {
        struct part piece = *part;
        piece.rect.y += y;
        piece.rect.height = TX_MIN(batch, part->rect.height - y);
        piece.dst += y * part->pitch;
        uint8_t *rows = in_place ? piece.dst : decoder->rows.data;
        if (!fetch_rows(layout, decoder, &piece, offset + y * layout->row_size, rows, err) ||
            !place_rows(layout, decoder, &piece, rows, err))
            return false;
    }
    return true;
}

static bool decompress_block(const struct tx_tiff_layout *layout, struct tx_tiff_decoder *decoder,
                             size_t block, uint8_t *rows, size_t size, struct tx_error *err)
{
    if (layout->method == TX_TIFF_INFLATE) {
        size_t stored = layout->sizes[block];
        struct tx_buffer *input = &decoder->compressed;
        return (stored <= input->capacity || tx_buffer_reserve(input, stored + stored / 4, err)) &&
               tx_read_at(decoder->input->fd, input->data, stored, layout->offsets[block], err) &&
               tx_inflate(input->data, stored, rows, size, err);
    }
    TIFF *tiff = decoder->handle->tiff;
    tmsize_t decoded = layout->tiled
                           ? TIFFReadEncodedTile(tiff, (uint32_t)block, rows, (tmsize_t)size)
                           : TIFFReadEncodedStrip(tiff, (uint32_t)block, rows, (tmsize_t)size);
    return tx_tiff_handle_check(decoder->handle, decoded == (tmsize_t)size, err);
}

static bool read_whole_block(const struct tx_tiff_layout *layout, struct tx_tiff_decoder *decoder,
                             const struct part *part, struct tx_error *err)
{
    size_t size = part->rows * layout->row_size;
    bool in_place = lands_in_place(layout, part) && part->rect.height == part->rows;
    if (!in_place && !tx_buffer_reserve(&decoder->rows, size, err))
        return false;
    uint8_t *rows = in_place ? part->dst : decoder->rows.data;
    return decompress_block(layout, decoder, part->block, rows, size, err) &&
           place_rows(layout, decoder, part, rows + part->rect.y * layout->row_size, err);
}

static bool read_ycbcr_block(const struct tx_tiff_layout *layout, struct tx_tiff_decoder *decoder,
                             const struct part *part, struct tx_error *err)
{
    int width = TX_MIN(layout->block_width, layout->image.width - part->left);
    int height = TX_MIN(part->rows, layout->image.height - part->top);
    if (!tx_buffer_reserve(&decoder->rows, (size_t)width * height * sizeof(uint32_t), err))
        return false;
    uint32_t *rgba = (uint32_t *)decoder->rows.data;
    decoder->converter.col_offset = part->left;
    decoder->converter.row_offset = part->top;
    if (!tx_tiff_handle_check(decoder->handle,
                              TIFFRGBAImageGet(&decoder->converter, rgba, width, height), err))
        return false;
    for (int y = 0; y < part->rect.height; y++) {
        const uint32_t *src = rgba + (size_t)(part->rect.y + y) * width + part->rect.x;
        for (int x = 0; x < part->rect.width; x++)
            memcpy(part->dst + y * part->pitch + (size_t)x * layout->image.channels, src + x, 3);
    }
    return true;
}

static void fill_blank(const struct tx_tiff_layout *layout, const struct part *part)
{
    const struct tx_packing *packing = &layout->packing;
    for (int y = 0; y < part->rect.height; y++)
        for (size_t x = 0; x < (size_t)part->rect.width; x++)
            for (int s = 0; s < packing->samples; s++)
                tx_sample_set(part->dst + y * part->pitch, packing->type, x * packing->channels + s,
                              layout->blank);
}

static bool read_part(const struct tx_tiff_layout *layout, struct tx_tiff_decoder *decoder,
                      const struct part *part, uint64_t shift, struct tx_error *err)
{
    if (layout->compression != COMPRESSION_OJPEG && !layout->offsets[part->block]) {
        fill_blank(layout, part);
        return true;
    }
    if (layout->method == TX_TIFF_STORED || layout->streamed)
        return read_in_batches(layout, decoder, part, shift, err);
    if (layout->method == TX_TIFF_YCBCR)
        return read_ycbcr_block(layout, decoder, part, err);
    return read_whole_block(layout, decoder, part, err);
}

/* What cannot be decoded is left blank: a row at a time where rows come apart, else the block. */
static bool salvage_part(struct tx_tiff_raster *raster, struct tx_tiff_decoder *decoder,
                         const struct part *part, uint64_t shift, struct tx_error *err)
{
    const struct tx_tiff_layout *layout = &raster->layout;
    struct part piece = *part;
    if (layout->streamed || layout->method == TX_TIFF_STORED)
        piece.rect.height = 1;
    for (; piece.rect.y < part->rect.y + part->rect.height;
         piece.rect.y += piece.rect.height, piece.dst += part->pitch) {
        bool broken = layout->streamed && decoder->broken_block == part->block + 1;
        if (!broken && read_part(layout, decoder, &piece, shift, err))
            continue;
        if (!broken && !tx_salvages(raster->input, err))
            return false;
        if (decoder->handle)
            decoder->handle->failed = false;
        decoder->broken_block = part->block + 1;
        raster->lost_texels += tx_area(piece.rect);
        fill_blank(layout, &piece);
    }
    return true;
}

/* A fax machine takes a page with a few bad lines for received. */
static bool count_bad_lines(struct tx_tiff_raster *raster, struct tx_tiff_handle *handle,
                            struct tx_error *err)
{
    if (!handle || !handle->bad_lines)
        return true;
    int count = raster->bad_lines += handle->bad_lines;
    handle->bad_lines = 0;
    if (count <= raster->layout.image.height / 100 || raster->input->salvage)
        return true;
    return tx_fail(err, "damaged: more than 1 in 100 of the fax's lines are bad");
}

/* ICC's Lab offsets a and b by half the range, and at 16 bits its L ends at 65280. */
static void convert_icc_lab_row(const struct tx_image *image, uint8_t *row, size_t texels)
{
    for (size_t i = 0; i < texels * image->channels; i += image->channels) {
        if (image->type == TX_U8) {
            row[i + 1] ^= 0x80;
            row[i + 2] ^= 0x80;
        } else if (image->type == TX_U16) {
            uint16_t *lab = (uint16_t *)row + i;
            lab[0] = (uint16_t)TX_MIN((lab[0] * 257 + 128) / 256, UINT16_MAX);
            lab[1] ^= 0x8000;
            lab[2] ^= 0x8000;
        }
    }
}

static void apply_photometric(const struct tx_tiff_layout *layout, const struct part *part)
{
    for (int y = 0; y < part->rect.height; y++) {
        uint8_t *row = part->dst + y * part->pitch;
        if (tx_is_held_inverted(&layout->image))
            tx_invert_texels(&layout->image, row, part->rect.width);
        else if (layout->photometric == PHOTOMETRIC_ICCLAB && layout->image.model == TX_MODEL_LAB)
            convert_icc_lab_row(&layout->image, row, part->rect.width);
    }
}

/* Reads the same part of each plane's block. */
static bool read_planes(struct tx_tiff_raster *raster, struct tx_tiff_decoder *decoder,
                        const struct part *first, uint64_t shift, struct tx_error *err)
{
    const struct tx_tiff_layout *layout = &raster->layout;
    int planes = layout->method == TX_TIFF_YCBCR ? 1 : layout->planes;
    for (struct part part = *first; part.plane < planes; part.plane++) {
        if (layout->streamed) {
            struct tx_tiff_decoder **stream = &raster->streams[part.plane];
            if (!*stream && !take_decoder(raster, stream, err))
                return false;
            decoder = *stream;
        }
        if (!(raster->input->salvage ? salvage_part(raster, decoder, &part, shift, err)
                                     : read_part(layout, decoder, &part, shift, err)) ||
            !count_bad_lines(raster, decoder->handle, err)) {
            tx_salvages(raster->input, err);
            return false;
        }
        part.block += (size_t)layout->across * layout->down;
        part.dst += tx_type_size(layout->image.type);
    }
    apply_photometric(layout, first);
    return true;
}

static struct part part_of(const struct tx_tiff_layout *layout, struct tx_rect rect, int x, int y)
{
    int column = x / layout->block_width, row = y / layout->block_height;
    struct part part = {
        .block = (size_t)row * layout->across + column,
        .left = column * layout->block_width,
        .top = row * layout->block_height,
        .rows = tx_tiff_block_rows(layout, row),
    };
    part.rect = (struct tx_rect){
        .x = x - part.left,
        .y = y - part.top,
        .width = TX_MIN(part.left + layout->block_width, rect.x + rect.width) - x,
        .height = TX_MIN(part.top + layout->block_height, rect.y + rect.height) - y,
    };
    return part;
}

bool tx_tiff_raster_read(struct tx_tiff_raster *raster, uint64_t shift, struct tx_rect rect,
                         uint8_t *dst, size_t pitch, struct tx_error *err)
{
    const struct tx_tiff_layout *layout = &raster->layout;
    struct tx_tiff_decoder *decoder = NULL;
    if (!layout->streamed && !take_decoder(raster, &decoder, err))
        return false;

    struct part part = {0};
    for (int y = 0; y < rect.height; y += part.rect.height) {
        for (int x = 0; x < rect.width; x += part.rect.width) {
            part = part_of(layout, rect, rect.x + x, rect.y + y);
            part.dst = dst + y * pitch + x * tx_image_texel_size(&layout->image);
            part.pitch = pitch;
            if (!read_planes(raster, decoder, &part, shift, err)) {
                free_decoder(decoder);
                return false;
            }
        }
    }
    if (decoder)
        return_decoder(raster, decoder);
    return true;
}

bool tx_tiff_raster_open(struct tx_tiff_raster *raster, const struct tx_input *input,
                         const struct tx_directory *directory, bool masked, size_t memory,
                         struct tx_error *err)
{
    *raster = (struct tx_tiff_raster){
        .input = input,
        .directory_offset = directory->offset,
        .memory = memory,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    /* Before libtiff, whose own complaint would not name the limit. */
    uint64_t width = tx_directory_number(directory, TIFFTAG_IMAGEWIDTH);
    uint64_t height = tx_directory_number(directory, TIFFTAG_IMAGELENGTH);
    if (!tx_check_size(TX_CLAMP(width, 1, UINT32_MAX), TX_CLAMP(height, 1, UINT32_MAX), 1, err) ||
        !tx_tiff_check_codec(directory, err))
        return false;

    struct tx_tiff_handle *handle;
    if (!tx_tiff_handle_open(input, directory->offset, memory, &handle, err))
        return false;
    bool ok =
        tx_tiff_layout_read(&raster->layout, handle->tiff, input, directory, masked, memory, err);
    if (ok && needs_libtiff(&raster->layout))
        ok = make_decoder(raster, handle, &raster->idle, err);
    else
        tx_tiff_handle_close(handle);
    if (!ok || !raster->layout.streamed)
        return ok;
    raster->streams = calloc(raster->layout.planes, sizeof(struct tx_tiff_decoder *));
    return raster->streams || tx_fail_memory(err);
}

static void mention_damage(const struct tx_tiff_raster *raster)
{
    const struct tx_image *image = &raster->layout.image;
    int lines = raster->bad_lines;
    if (lines && (lines <= image->height / 100 || raster->input->salvage))
        tx_notice(raster->input->path, "the fax has %d bad line%s in %d", lines,
                  lines == 1 ? "" : "s", image->height);
    if (raster->lost_texels)
        tx_notice(raster->input->path,
                  "salvaged without %lld of a page's %lld texels, which are blank; others in the "
                  "same %s may be wrong",
                  (long long)tx_divide_up(raster->lost_texels, raster->layout.planes),
                  (long long)image->width * image->height,
                  raster->layout.tiled ? "tiles" : "strips");
}

void tx_tiff_raster_close(struct tx_tiff_raster *raster)
{
    mention_damage(raster);
    for (int plane = 0; raster->streams && plane < raster->layout.planes; plane++)
        free_decoder(raster->streams[plane]);
    free(raster->streams);
    while (raster->idle) {
        struct tx_tiff_decoder *decoder = raster->idle;
        raster->idle = decoder->next;
        free_decoder(decoder);
    }
    tx_tiff_layout_free(&raster->layout);
}
