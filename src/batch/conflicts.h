/* What must hold before any work, so that a batch loses nothing. */
#pragma once

#include "batch/items.h"

/* Tells whether an earlier run made the item's output. */
typedef bool tx_was_made(void *context, const struct tx_item *item);

/* Notes which outputs exist, and which are their own inputs. Drops walked inputs that an earlier
 * run made from other inputs. Fails if two items have one output, or if an output would replace an
 * input other than its own under --in-place. */
bool tx_check_conflicts(struct tx_items *items, const struct tx_batch_options *options,
                        tx_was_made *was_made, void *context, struct tx_worker *worker,
                        struct tx_error *err);
