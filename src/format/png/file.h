/* An open PNG file: what png_reader.c learns through libpng, and png_page.c decodes by. */
#pragma once

#include "format/png/chunks.h"

struct tx_png_file {
    struct tx_reader reader;
    const struct tx_input *input;
    size_t memory;
    struct tx_png_map map;

    struct tx_image image;
    struct tx_palette *palette;
    struct tx_metadata *metadata;

    /* How rows are stored. */
    size_t row_size;
    int channels, depth;
    bool interlaced;
    bool has_key; /* texels of this colour are transparent */
    uint16_t key[3];
};

/* Decodes all the stored rows of an interlaced file. */
bool tx_png_deinterlace(const struct tx_png_file *file, uint8_t *rows, struct tx_error *err);

bool tx_png_open_page(struct tx_reader *reader, int index, struct tx_page **page,
                      struct tx_error *err);
