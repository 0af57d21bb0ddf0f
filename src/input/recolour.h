/* Changes of colour that no pass makes, as they need Little CMS or come before a projection. Each
 * replaces *page with one that owns it; on failure *page is as it was. */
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
