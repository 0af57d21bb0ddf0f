/* Telling which of a batch's inputs are images. */
#pragma once

#include "batch/items.h"

/* Looks at each item's input: whether it is an image, and which version. */
void tx_inspect(struct tx_items *items, const struct tx_job_spec *spec, unsigned only,
                struct tx_worker *worker);

/* The formats that inspected inputs have or, like a pipe, may have: see tx_format_bit. */
unsigned tx_formats_among(const struct tx_items *items);

/* Fails if none of the inspected items is an image. */
bool tx_check_for_images(const struct tx_items *items, struct tx_error *err);

/* Marks inputs, or outputs, that are sure to have no sidecar. */
void tx_rule_out_sidecars(struct tx_items *items, bool of_outputs);
