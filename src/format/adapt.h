/* Pages made from other pages, on the host. Each adapter replaces *page with one that owns it; on
 * failure *page is as it was. */
#pragma once

#include "format/reader.h"

/* A palette's colours for its indices: RGB or RGBA, then any other channels. */
bool tx_page_expand(struct tx_page **page, struct tx_error *err);

/* CMYK or Lab as sRGB, through the profile if there is one, else by the plain formula with a
 * notice on `path`. Alpha, other bands and the mask are kept. */
bool tx_page_to_srgb(struct tx_page **page, const char *path, struct tx_error *err);

/* Lab with a and b offset by half the range, so that they can be filtered as numbers. Flipping
 * their top bits is its own inverse. */
bool tx_page_flip_lab(struct tx_page **page, struct tx_error *err);
void tx_flip_lab(const struct tx_image *image, uint8_t *texels, size_t count);

enum tx_projection { TX_PROJECT_NONE, TX_PROJECT_MAX, TX_PROJECT_MEAN };

/* Opens the maximum or mean of `count` pages, from `first` on and `stride` apart, leaving out
 * missing samples. The maximum has the pages' own type. The mean is not rounded: it is f32 (f64
 * for 32-bit integers and f64) in the pages' units, with NaN for missing and no mask. */
bool tx_page_project(struct tx_reader *reader, int first, int count, int stride,
                     enum tx_projection projection, size_t memory, struct tx_page **page,
                     struct tx_error *err);
