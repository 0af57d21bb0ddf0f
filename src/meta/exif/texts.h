/* Text that PNG keeps under a keyword and TIFF in a tag. */
#pragma once

#include "meta/core/content.h"

#include <stddef.h>

/* The PNG keyword for a tag, or NULL. */
const char *tx_keyword_of_tag(int id);

/* Adds a text whose encoding is not stated. */
bool tx_add_plain_text(struct tx_metadata *metadata, const char *keyword, const char *value,
                       struct tx_error *err);

/* Copies the texts that EXIF has a tag for into those tags. */
bool tx_texts_to_exif(struct tx_metadata *metadata, struct tx_error *err);

/* Tells what only a PNG could have kept. A text with the keyword `held` has a place, if that is not
 * NULL. */
void tx_mention_unheld(const struct tx_metadata *metadata, const char *held, const char *path,
                       const char *format);
