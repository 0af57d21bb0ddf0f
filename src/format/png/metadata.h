/* PNG's ancillary chunks to and from struct tx_metadata. */
#pragma once

#include "base/image.h"

#include <png.h>

/* Call before libpng reads: asks it to keep the chunks that it may not know. */
void tx_png_keep_metadata(png_structp png);

/* Call once libpng has read all the chunks. The caller frees *metadata, even after a failure. */
bool tx_png_read_metadata(png_structp png, png_infop info, const char *path,
                          struct tx_metadata **metadata, struct tx_error *err);

/* Call after png_set_IHDR and before png_write_info. */
bool tx_png_write_metadata(png_structp png, png_infop info, const struct tx_image *image,
                           const char *path, struct tx_error *err);
