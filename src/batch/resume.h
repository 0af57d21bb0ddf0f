/* What an earlier run has done, as its record tells. */
#pragma once

#include "batch/state.h"

/* An item's entry in the record, but for its `output`. */
struct tx_record_entry tx_batch_entry(const struct tx_batch *batch, const struct tx_item *item);

/* Whether the record has the item's output as made from another file; `context` is the batch. */
bool tx_is_recorded(void *context, const struct tx_item *item);

/* Marks the items that need not be done again. Without --resume or --overwrite, fails if any output
 * is there already. */
bool tx_skip_done(struct tx_batch *batch, struct tx_worker *worker, struct tx_error *err);
