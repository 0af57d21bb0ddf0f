/* A picture of a difference: EXPECTED, ACTUAL and a heat map with its scale. */
#pragma once

#include "compare/pair.h"

/* The format follows the extension of `path`, and is PNG by default. */
bool tx_write_picture(const struct tx_pair *pair, const char *path, struct tx_worker *worker,
                      struct tx_error *err);
