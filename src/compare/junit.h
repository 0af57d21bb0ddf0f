#pragma once

#include "compare/matching.h"

/* One test case for each comparison of a ranked matching. */
bool tx_write_junit(struct tx_matching *matching, const char *path, const char *temp,
                    struct tx_error *err);
