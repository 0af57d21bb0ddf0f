/* WebP, through libwebp. It codes a picture whole, and its muxer handles the container. */
#pragma once

#include "format/writer.h"

#include <webp/mux.h>

/* A whole file and its chunks. Starts zeroed. */
struct tx_webp_file {
    struct tx_buffer bytes;
    WebPData data;
    WebPMux *chunks;
};

/* Free it even after a failure. */
bool tx_webp_load(struct tx_webp_file *file, const struct tx_input *input, size_t memory,
                  struct tx_error *err);
void tx_webp_free(struct tx_webp_file *file);

bool tx_webp_open_writer(const struct tx_output_file *file, const struct tx_write_options *options,
                         struct tx_writer **writer, struct tx_error *err);
