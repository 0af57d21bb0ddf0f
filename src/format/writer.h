/* Writing. A page is cut into a grid of chunks, which are encoded on any thread in any order and
 * then put in order. Formats embed these structures as the first member of their own. */
#pragma once

#include "codec/chunk.h"
#include "format/reader.h"

enum tx_compression {
    TX_COMPRESS_DEFAULT,
    TX_COMPRESS_NONE,
    TX_COMPRESS_FAST,
    TX_COMPRESS_BEST,
    TX_COMPRESS_DEFLATE,
    TX_COMPRESS_LZW,
    TX_COMPRESS_ZSTD,
};

/* An empty regular file, open for reading and writing. The caller owns `fd`. */
struct tx_output_file {
    int fd;
    const char *path;     /* for notices; errors get their path from the caller */
    int page_count;       /* overviews not counted; 1 for PNG */
    uint64_t sample_size; /* of all pages and overviews together, uncompressed, in bytes */
};

enum tx_chroma { TX_CHROMA_DEFAULT, TX_CHROMA_444, TX_CHROMA_420 };

/* All zero means the defaults. */
struct tx_lossy_options {
    int quality; /* 1 to 100 */
    enum tx_chroma chroma;
    bool progressive;
};

struct tx_write_options {
    enum tx_compression compression; /* the default: G4 for a bilevel TIFF, else Deflate */
    int tile_width, tile_height;     /* TIFF: multiples of 16, or 0 for strips */
    int overview_count;              /* TIFF: how many overviews follow each page */
    bool input_predicted;            /* TIFF: the input was one that uses the float predictor */
    bool stays_plain; /* TIFF: every ImageJ reads the input, and no compression was asked for */

    struct tx_lossy_options lossy;
    size_t memory; /* the most that the writer may hold */

    /* If not NULL, a file in the output's own format that has exactly the samples to be written. A
     * lossy writer takes their coding from there, and loses nothing more. */
    const struct tx_input *same_samples;
};

/* How one page is encoded. The grid depends on the image and the options alone. */
struct tx_encoder {
    int chunk_width, chunk_height;

    /* If not NULL, `encode` is exactly tx_deflate_chunk with this coding for every chunk that the
     * image's edge does not cut short at the right (nor, if it is a TIFF tile, at the bottom, where
     * it is padded), so a GPU may do it instead. */
    const struct tx_coding *coding;

    /* Encodes the chunk that covers `rect`, a cell of the grid cut off at the image's edge.
     * `samples` holds its packed rows; the encoder may change them, or swap the buffer with the
     * chunk's own. `chunk` is recycled from any earlier use. */
    bool (*encode)(const struct tx_encoder *encoder, struct tx_rect rect, struct tx_buffer *samples,
                   struct tx_chunk *chunk, struct tx_error *err);
    void (*close)(struct tx_encoder *encoder);
};

/* `plan_page` is called in page order, but may run ahead of the other calls and at the same time
 * as one of them. The others come one at a time: begin_page, put for each chunk row by row,
 * end_page, and the same for each further page; then finish. `close` may come at any point. */
struct tx_writer {
    /* `image` is one that the format can hold (see plan/output.h), and outlives the encoder.
     * `level` is 0 for a page and 1, 2... for its overviews. */
    bool (*plan_page)(struct tx_writer *writer, const struct tx_image *image, int level,
                      struct tx_encoder **encoder, struct tx_error *err);
    bool (*begin_page)(struct tx_writer *writer, struct tx_encoder *encoder, struct tx_error *err);
    bool (*put)(struct tx_writer *writer, struct tx_chunk *chunk, struct tx_error *err);
    bool (*end_page)(struct tx_writer *writer, struct tx_error *err);
    bool (*finish)(struct tx_writer *writer, struct tx_error *err);
    void (*close)(struct tx_writer *writer);
};
