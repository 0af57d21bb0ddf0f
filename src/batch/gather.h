/* Finding a batch's inputs. */
#pragma once

#include "batch/items.h"

/* Adds an item for each named file, each file below a named folder and each listed file, in a fixed
 * order. A walk does not enter `output_folder`, which may be NULL. */
bool tx_gather(const struct tx_batch_options *options, const char *output_folder,
               struct tx_items *items, struct tx_error *err);

/* The length of the folders, with the last slash, that two paths start with; at most `length`. */
size_t tx_common_folders(const char *a, const char *b, size_t length);
