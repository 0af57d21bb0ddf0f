/* Finding the way among the chunks of a PNG file. */
#pragma once

#include "format/reader.h"

/* A chunk is its length and type, its data, and a CRC of the type and the data. */
enum { TX_PNG_SIGNATURE_SIZE = 8, TX_PNG_HEAD_SIZE = 8, TX_PNG_FRAME_SIZE = 12 };

struct tx_png_map {
    uint64_t data_start, data_end; /* the run of IDAT chunks */
    uint64_t end;                  /* where IEND starts */
    bool has_profile, has_transparency;
    bool unended;     /* the file stops without IEND */
    char unknown[32]; /* the first few kinds of chunk that texel does not carry over */
};

/* Fails if the file is cut short or animated, or if a chunk is past the limit for metadata. */
bool tx_png_map_chunks(const struct tx_input *input, struct tx_png_map *map, struct tx_error *err);

/* Reads the file as if the text and EXIF that follow the samples came before them, so that libpng
 * meets all metadata without decoding. Starts zeroed but for `input` and `map`. */
struct tx_png_reordered {
    const struct tx_input *input;
    const struct tx_png_map *map;
    uint64_t position, limit; /* the stretch of the file being read */
};

bool tx_png_read_reordered(struct tx_png_reordered *file, uint8_t *data, size_t size,
                           struct tx_error *err);

/* Reads the zlib stream out of the IDAT chunks, and verifies their CRCs. */
struct tx_png_data {
    const struct tx_input *input;
    uint64_t position, end;
    uint32_t left; /* in the present chunk */
    uint32_t crc;
};

bool tx_png_data_start(struct tx_png_data *stream, const struct tx_input *input,
                       const struct tx_png_map *map, struct tx_error *err);

/* A tx_inflate_source. `capacity` must be more than TX_PNG_FRAME_SIZE. */
bool tx_png_data_read(void *context, uint8_t *data, size_t capacity, size_t *size,
                      struct tx_error *err);

/* Verifies what is left. */
bool tx_png_data_finish(struct tx_png_data *stream, struct tx_error *err);
