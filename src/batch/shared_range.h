#pragma once

#include "batch/items.h"

/* Finds the window of percentiles over every pending item's input. An input that cannot be read is
 * left out, and marked. */
bool tx_find_shared_range(struct tx_items *items, const struct tx_job_spec *spec,
                          struct tx_worker *worker, struct tx_range *range, struct tx_error *err);
