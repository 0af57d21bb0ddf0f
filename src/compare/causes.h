/* Why two pages differ. */
#pragma once

#include "compare/measure.h"

#include <jansson.h>

/* Adds to the `causes` of `result` the fewest, at most three, that remove 90% of the squared error,
 * or none. Each is an object with `kind`, its parameters, `text`, `hint`, and the error that is
 * left after it and those before it. If there are none, but one removes half, that becomes
 * `partial`. `measures` are the pair's, if its sides have one shape. */
bool tx_find_causes(const struct tx_pair *pair, const struct tx_measures *measures,
                    struct tx_worker *worker, json_t *result, struct tx_error *err);

/* The cause `type`, if one side is a dump that fits the other once its bytes are read as another
 * type of their size; else NULL. The sides have one shape. */
json_t *tx_dump_type_cause(const struct tx_pair *pair, enum tx_role dump,
                           const struct tx_measures *measures, struct tx_worker *worker);
