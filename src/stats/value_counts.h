/* Statistics of 8 and 16-bit integers, in one pass that counts how often each value occurs. */
#pragma once

#include "stats/scan.h"

/* Completes the search, unless some page holds other samples or may miss some: then `done` is false
 * and the search is as it was. */
bool tx_count_values(const struct tx_scan *scan, struct tx_worker *worker, struct tx_search *search,
                     bool *done, struct tx_error *err);
