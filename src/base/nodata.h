/* Which samples a nodata value stands for. */
#pragma once

#include "base/image.h"

/* The samples of `type` that match `nodata`, by GDAL's rule: f32 and f64 match within two steps of
 * an f32, and other types exactly. Nothing lies in the span of NaN. */
struct tx_span tx_nodata_span(enum tx_type type, double nodata);

/* The same for an image, which may have no nodata value. */
static inline struct tx_span tx_image_nodata(const struct tx_image *image)
{
    return tx_nodata_span(image->type, image->has_nodata ? image->nodata : NAN);
}
