/* Damage that --salvage can read past. Its messages start with truncated, damaged or corrupt. */
#pragma once

#include "format/reader.h"

/* Whether a reader may go on after the failure in `err`. If only --salvage is lacking, the message
 * now says so. */
bool tx_salvages(const struct tx_input *input, struct tx_error *err);

/* The same, with a notice of the failure and of what is `lost` by going on. */
bool tx_salvages_without(const struct tx_input *input, const char *lost, struct tx_error *err);
