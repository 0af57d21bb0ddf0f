/* One page's samples as TIFF strips or tiles, and the tags that describe them. */
#pragma once

#include "format/tiff/samples.h"
#include "format/writer.h"
#include "meta/core/tags.h"

struct tx_tiff_encoder {
    struct tx_encoder encoder;
    const struct tx_image *image;
    int level;
    bool tiled;
    int compression, predictor, photometric;
    struct tx_packing packing;
    struct tx_coding coding;
};

/* Which samples get a predictor if they are compressed. */
struct tx_tiff_predictors {
    bool integers, floats;
};

bool tx_tiff_encoder_open(const struct tx_image *image, int level,
                          const struct tx_write_options *options,
                          struct tx_tiff_predictors predictors, struct tx_encoder **encoder,
                          struct tx_error *err);

/* Each sets all the tags that a reader needs, but for where the chunks lie. */
void tx_tiff_describe_samples(const struct tx_tiff_encoder *encoder, struct tx_tags *tags);
void tx_tiff_describe_mask(const struct tx_tiff_encoder *encoder, struct tx_tags *tags);
