/* What one TIFF directory's samples mean, and where and how they are stored. */
#pragma once

#include "format/tiff/handle.h"
#include "format/tiff/samples.h"
#include "meta/core/directory.h"

enum tx_tiff_method {
    TX_TIFF_STORED,  /* read as it lies */
    TX_TIFF_INFLATE, /* through codec/inflate.h */
    TX_TIFF_LIBTIFF, /* through libtiff's codecs */
    TX_TIFF_YCBCR,   /* through libtiff's conversion to RGBA */
};

/* A block is a strip or a tile. They are numbered across, then down, then by plane. */
struct tx_tiff_layout {
    struct tx_image image; /* without metadata; owns its palette */
    struct tx_packing packing;
    double blank; /* what a block that is not stored holds, before any inversion */
    int photometric, compression;
    const char *encoding;

    enum tx_tiff_method method;
    int predictor;         /* left for texel to undo */
    bool libtiff_predicts; /* so it must be told not to */
    bool swap_bytes, reverse_bits;
    bool plain_codec, big_endian; /* Deflate or LZW, with nothing that only libtiff undoes */
    bool streamed;                /* the strips are too large to be decoded whole */

    bool tiled;
    int block_width, block_height;
    int across, down, planes;
    size_t row_size;           /* of a block, decompressed */
    uint64_t *offsets, *sizes; /* both 0 for a block that is not stored; NULL for old JPEG */
};

/* Fails, by the codec's name, if libtiff lacks it. */
bool tx_tiff_check_codec(const struct tx_directory *directory, struct tx_error *err);

/* With `masked`, texels get one more channel, which reading leaves alone. Whether or not it fails,
 * the caller frees the layout. */
bool tx_tiff_layout_read(struct tx_tiff_layout *layout, TIFF *tiff, const struct tx_input *input,
                         const struct tx_directory *directory, bool masked, size_t memory,
                         struct tx_error *err);
void tx_tiff_layout_free(struct tx_tiff_layout *layout);

/* The rows that are stored in a block of this row of blocks. */
int tx_tiff_block_rows(const struct tx_tiff_layout *layout, int block_row);
