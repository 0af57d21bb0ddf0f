/* Telling which of a batch's inputs are images. */
#pragma once

#include "batch/items.h"

/* Looks at each item's input: whether it is an image, and which version. */
void tx_inspect(struct tx_items *items, const struct tx_recipe *recipe, struct tx_worker *worker);

/* Gives a notice if an inspected walk passed over a JPEG or the like. */
void tx_mention_foreign_images(const struct tx_items *items);
