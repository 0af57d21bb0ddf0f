/* Giving each input its outputs in a folder. */
#pragma once

#include "batch/items.h"

/* Fails if a --name template cannot work. */
bool tx_check_name_template(const char *template, struct tx_error *err);

/* Sets the output and format of each pending item, with an item for each page where an input is
 * split. `folder` may be empty for the current one. */
bool tx_name_outputs(struct tx_items *items, const char *folder,
                     const struct tx_batch_options *options, const struct tx_job_spec *spec,
                     struct tx_worker *worker, struct tx_error *err);
