/* Finding a batch's inputs. */
#pragma once

#include "batch/items.h"

/* Adds an item for each named file, each file below a named folder and each listed file, in a fixed
 * order. A walk does not enter `output_folder`, which may be NULL. */
bool tx_gather(const struct tx_batch_options *options, const char *output_folder,
               struct tx_items *items, struct tx_error *err);

/* Looks at each item's input: whether it is an image, and which version. */
void tx_inspect(struct tx_items *items, const struct tx_recipe *recipe, struct tx_worker *worker);

/* Gives a notice if an inspected walk passed over a JPEG or the like. */
void tx_mention_foreign_images(const struct tx_items *items);

/* The length of the folders, with the last slash, that two paths start with; at most `length`. */
size_t tx_common_folders(const char *a, const char *b, size_t length);
