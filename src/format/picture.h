/* What formats share that hold one picture and no more. */
#pragma once

#include "format/writer.h"

/* All but its functions. */
struct tx_reader tx_picture_reader(const struct tx_format *format, const struct tx_input *input);

/* Reads the files beside the input into the metadata, and makes that the image's. */
bool tx_picture_finish_metadata(const struct tx_input *input, struct tx_metadata *metadata,
                                struct tx_image *image, struct tx_error *err);

/* For a writer whose library takes whole rows in order: a chunk is just their samples. */
struct tx_row_encoder {
    struct tx_encoder encoder;
    const struct tx_image *image;
};

/* It lies within the writer, so closing it frees nothing. `encode` ends with tx_chunk_take. */
struct tx_row_encoder tx_row_encoder(const struct tx_image *image,
                                     typeof((struct tx_encoder){}.encode) encode);
