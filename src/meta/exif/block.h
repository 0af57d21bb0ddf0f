/* EXIF as PNG, JPEG and WebP hold it: a little TIFF without an image. */
#pragma once

#include "meta/core/content.h"

#define TX_EXIF_PREFIX "Exif\0" /* with its closing zero, it comes first in a JPEG */

/* Takes the block with or without that prefix. A damaged one is left out, with a notice. */
void tx_exif_read(struct tx_metadata *metadata, const uint8_t *bytes, size_t size,
                  const char *path);

/* What else the format has a place for, so that the block need not hold it. */
enum { TX_HAS_TEXTS = 1, TX_HAS_RESOLUTION = 2 };

/* The block, for the caller to free; its size is 0 if there is nothing to say. */
bool tx_exif_write(const struct tx_image *image, unsigned places, char **bytes, size_t *size,
                   struct tx_error *err);
