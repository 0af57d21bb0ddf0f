/* Reading. A reader is an open file; a page gives its samples in the layout of base/image.h.
 * Formats embed these structures as the first member of their own. */
#pragma once

#include "base/buffer.h"
#include "base/image.h"
#include "base/shape.h"
#include "kernels/decode/packed.h"

/* A regular file, read only through tx_read_at. The caller owns `fd`. */
struct tx_input {
    int fd;
    uint64_t size;
    const char *path;  /* for notices; errors get their path from the caller */
    unsigned sidecars; /* a bit for each enum tx_sidecar that lies beside it */
    bool salvage;      /* read what a damaged file still holds, and tell what is lost */
};

struct tx_raw_layout {
    int width, height, channels; /* width is 0 unless --raw was given */
    enum tx_type type;
    uint64_t pitch; /* 0 for packed rows */
    uint64_t offset;
    bool may_be_longer; /* what follows the array in the file is passed over */
};

struct tx_read_options {
    struct tx_raw_layout raw;
    const char *axes; /* --axes: distinct letters of "phwc", with h and w; or NULL */
    size_t memory;    /* the most that decoding one page may hold; beyond it, fail with the need */
};

/* Which rectangles a page can give. */
enum tx_access {
    /* Any, on any thread, each for about the cost of a copy. */
    TX_ACCESS_DIRECT,
    /* Any that are made of whole blocks, cut off at the image's edge, on any thread. */
    TX_ACCESS_BLOCKS,
    /* Runs of whole rows, each starting where the last ended, one call at a time. The call that
     * gives the last row also verifies the checksums and the end of the data. */
    TX_ACCESS_SEQUENTIAL,
};

struct tx_page {
    struct tx_image image;
    enum tx_access access;
    int block_width, block_height; /* for TX_ACCESS_BLOCKS */

    /* Fills `rect.width` texels in each row and nothing else. `dst` and `pitch` are multiples of
     * the sample size, and the rows lie in a tx_buffer, so reading past them is safe. */
    bool (*read)(struct tx_page *page, struct tx_rect rect, uint8_t *dst, size_t pitch,
                 struct tx_error *err);
    void (*close)(struct tx_page *page);

    /* The same samples still compressed, for a GPU to decode; NULL if the page has no such form.
     * Fills `packed_size` bytes at most, and tells where each block lies among them. It leaves
     * `read` as it was, and gives no notice. */
    bool (*read_packed)(struct tx_page *page, uint8_t *bytes, struct tx_packed_block *blocks,
                        struct tx_error *err);
    struct tx_packed_layout packed;
    uint64_t packed_size;

    /* How the file stores it, which decides how an output is stored by default. */
    const char *encoding; /* for people: "none", "deflate", "lzw", "ccitt g4"... */
    bool uncompressed_tiff;
    bool predicted;              /* it is a TIFF that uses the float predictor */
    bool plain_strips;           /* a TIFF compressed in a way that every ImageJ reads */
    int tile_width, tile_height; /* 0 unless it is a tiled TIFF */
};

struct tx_reader {
    const struct tx_format *format;
    struct tx_shape shape;
    const char *other_images; /* names images that are neither pages nor overviews, or NULL */

    /* Safe on any thread. Any number of pages may be open, the same one twice too; all must be
     * closed before the reader. Opening one reads no samples, and takes the same time whatever its
     * index. */
    bool (*open_page)(struct tx_reader *reader, int index, struct tx_page **page,
                      struct tx_error *err);
    void (*close)(struct tx_reader *reader);
};
