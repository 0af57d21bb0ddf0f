/* What `texel info` tells of a file. */
#pragma once

#include "input/sequence.h"
#include "render/pool.h"

#include <jansson.h>

/* Adds members for the sequence's first page, and for any pages that differ from it. */
bool tx_describe_file(struct tx_sequence *sequence, json_t *object, struct tx_error *err);

/* Adds "stats": an object for each channel, over all the sequence's pages. */
bool tx_describe_samples(struct tx_sequence *sequence, struct tx_worker *worker, json_t *object,
                         struct tx_error *err);
