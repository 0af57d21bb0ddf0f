#include "format/tiff/packed.h"

#include "base/io.h"

static size_t block_count(const struct tx_tiff_layout *layout)
{
    return (size_t)layout->across * layout->down * layout->planes;
}

static bool has_plain_samples(const struct tx_tiff_layout *layout)
{
    const struct tx_image *image = &layout->image;
    int bits = layout->packing.bits;
    bool whole = bits == 8 * tx_type_size(image->type) || (image->type == TX_U8 && 8 % bits == 0);
    return whole && layout->packing.samples * layout->planes == image->channels &&
           layout->photometric != PHOTOMETRIC_ICCLAB &&
           (image->channels == 1 || !tx_is_held_inverted(image));
}

bool tx_tiff_describe_packed(const struct tx_tiff_layout *layout, struct tx_page *page)
{
    const struct tx_image *image = &layout->image;
    if (!layout->plain_codec || !has_plain_samples(layout))
        return false;
    page->packed = (struct tx_packed_layout){
        .codec = layout->compression == COMPRESSION_LZW ? TX_CODEC_LZW : TX_CODEC_DEFLATE,
        .prediction = layout->predictor == PREDICTOR_HORIZONTAL      ? TX_PREDICT_TIFF_LEFT
                      : layout->predictor == PREDICTOR_FLOATINGPOINT ? TX_PREDICT_TIFF_FLOAT
                                                                     : TX_PREDICT_TIFF_NONE,
        .width = image->width,
        .height = image->height,
        .channels = image->channels,
        .block_width = layout->block_width,
        .block_height = layout->block_height,
        .padded = layout->tiled,
        .planes = layout->planes,
        .bits = layout->packing.bits,
        .big_endian = layout->big_endian,
        .scale = (uint8_t)layout->packing.scale,
        .flip = tx_is_held_inverted(image) ? (uint8_t)tx_image_full_scale(image) : 0,
        .highest = UINT8_MAX,
    };
    /* No coder doubles its data, and libtiff distrusts a size far beyond that. */
    uint64_t most = 2 * (uint64_t)tx_block_size(&page->packed) + 1024;
    for (size_t block = 0; block < block_count(layout); block++) {
        if (!layout->offsets[block] || layout->sizes[block] > most)
            return false;
        page->packed_size += layout->sizes[block];
    }
    return true;
}

/* Blocks that follow each other in the file are read in one call. */
bool tx_tiff_read_packed(const struct tx_tiff_layout *layout, const struct tx_input *input,
                         uint8_t *bytes, struct tx_packed_block *blocks, struct tx_error *err)
{
    uint32_t end = 0;
    for (size_t block = 0, first = 0; block < block_count(layout); block++) {
        blocks[block] = (struct tx_packed_block){end, (uint32_t)layout->sizes[block]};
        end += blocks[block].size;
        if (block + 1 < block_count(layout) &&
            layout->offsets[block + 1] == layout->offsets[block] + layout->sizes[block])
            continue;
        if (!tx_read_at(input->fd, bytes + blocks[first].offset, end - blocks[first].offset,
                        layout->offsets[first], err))
            return false;
        first = block + 1;
    }
    return true;
}
