/* JPEG's segments to and from struct tx_metadata. */
#pragma once

#include "format/jpeg/library.h"

/* The decoder has kept them. */
bool tx_jpeg_read_metadata(struct tx_jpeg_decoder *decoder, struct tx_metadata *metadata,
                           struct tx_error *err);

/* Before compression starts, within tx_jpeg_try. */
void tx_jpeg_set_density(j_compress_ptr jpeg, const struct tx_metadata *metadata);

/* After it has. */
bool tx_jpeg_write_metadata(struct tx_jpeg_encoder *encoder, const struct tx_image *image,
                            const char *path, struct tx_error *err);
