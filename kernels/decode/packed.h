/* A page as its file holds it: compressed blocks, which teams decode independently. */
#pragma once

#include "kernels/coding.h"

enum tx_codec { TX_CODEC_DEFLATE, TX_CODEC_LZW };

/* A block is a strip, a tile, or the whole of a PNG. They run across, then down, then by plane. */
struct tx_packed_layout {
    enum tx_codec codec;
    enum tx_prediction prediction;
    int width, height, channels;
    int block_width, block_height;
    bool padded; /* blocks at the bottom are stored at their full height */
    int planes;  /* 1, or one for each channel */
    int bits;    /* of a sample: 1, 2, 4, 8, 16, 32 or 64 */
    bool big_endian;

    /* These are for samples of at most 8 bits, which become bytes. */
    uint8_t scale;   /* multiplies those of fewer */
    uint8_t flip;    /* is then added without carries, to turn min-is-white round */
    uint8_t highest; /* a stored number above this is refused */
};

/* Positions in a stream count bits in 32. */
enum { TX_MAX_PACKED_BLOCK = 192 << 20 };

enum { TX_PAGES_AT_ONCE = 128 }; /* in one launch */

struct tx_packed_block {
    uint32_t offset, size;
};

/* A refusal says nothing of the cause. The libraries have the last word, and word the error. */
enum tx_block_outcome { TX_PENDING, TX_DECODED, TX_REFUSED };

/* One page to decode. The three arrays of bytes start at multiples of 16, and end at one. */
struct tx_decoding {
    struct tx_packed_layout layout;
    const struct tx_packed_block *blocks;
    const uint8_t *bytes;
    uint8_t *scratch;  /* tx_block_scratch for each block */
    uint8_t *samples;  /* rows of tx_decoded_pitch */
    uint8_t *outcomes; /* for each block */
};

TX_KERNEL bool tx_layout_is_png(const struct tx_packed_layout *layout)
{
    return layout->prediction == TX_PREDICT_PNG;
}

TX_KERNEL int64_t tx_blocks_across(const struct tx_packed_layout *layout)
{
    return tx_divide_up(layout->width, layout->block_width);
}

TX_KERNEL int64_t tx_blocks_down(const struct tx_packed_layout *layout)
{
    return tx_divide_up(layout->height, layout->block_height);
}

TX_KERNEL int64_t tx_block_count(const struct tx_packed_layout *layout)
{
    return tx_blocks_across(layout) * tx_blocks_down(layout) * layout->planes;
}

/* Without PNG's filter byte. */
TX_KERNEL int64_t tx_block_row_size(const struct tx_packed_layout *layout)
{
    return tx_divide_up(
        (int64_t)layout->block_width * (layout->channels / layout->planes) * layout->bits, 8);
}

/* Of a whole block, once it is decompressed. */
TX_KERNEL int64_t tx_block_size(const struct tx_packed_layout *layout)
{
    return (tx_block_row_size(layout) + tx_layout_is_png(layout)) * layout->block_height;
}

TX_KERNEL int64_t tx_decoded_pitch(const struct tx_packed_layout *layout)
{
    return tx_round_up((int64_t)layout->width * layout->channels * TX_MAX(layout->bits / 8, 1), 16);
}

/* Whether a PNG's rows are its samples as soon as they are unfiltered. */
TX_KERNEL bool tx_unfilters_into_place(const struct tx_packed_layout *layout)
{
    return layout->bits >= 8 && layout->highest == UINT8_MAX;
}

/* Room for a decompressed block, and for loads that reach past its end. */
TX_KERNEL int64_t tx_block_room(const struct tx_packed_layout *layout)
{
    return tx_round_up(tx_block_size(layout), 16) + 32;
}

TX_KERNEL int64_t tx_block_scratch(const struct tx_packed_layout *layout)
{
    bool unfilters_apart = tx_layout_is_png(layout) && !tx_unfilters_into_place(layout);
    return tx_block_room(layout) +
           unfilters_apart * tx_round_up(tx_block_row_size(layout), 16) * layout->height;
}
