/* An RGB image to draw on. Whatever falls outside it is left out. */
#pragma once

#include "base/error.h"
#include "kernels/types.h"

enum { TX_GLYPH_WIDTH = 12, TX_GLYPH_HEIGHT = 14 };

struct tx_canvas {
    int width, height;
    uint8_t *rgb;
};

void tx_fill_rect(struct tx_canvas *canvas, struct tx_rect rect, const uint8_t colour[3]);

/* Knows digits, "+-.ex" and the capitals of the picture's labels; the rest are spaces. */
void tx_draw_text(struct tx_canvas *canvas, int x, int y, const char *text,
                  const uint8_t colour[3]);

/* A PNG is signed, in its Software text. */
bool tx_save_canvas(const struct tx_canvas *canvas, const char *path, const char *temp,
                    struct tx_error *err);

/* Whether `path` is a regular file, not a link, that has the signature. */
bool tx_is_saved_canvas(const char *path, size_t memory);
