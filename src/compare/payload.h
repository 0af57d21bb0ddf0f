/* Images as the report's page reads them: see share/report/data.js. Each function gives an object
 * for the caller to release, or NULL if memory ran out. */
#pragma once

#include "compare/overview.h"

#include <jansson.h>

enum { TX_REPORT_TILE = 128 };

enum { TX_BOTH_ROLES = TX_ROLES };

/* Reduced pictures in 8 bits, of about `texels` each: of one role, or of both and their heat. */
json_t *tx_report_preview(const struct tx_pair *pair, int roles, double texels,
                          struct tx_worker *worker, struct tx_error *err);

/* The true values of one tile: of one role, or of both. */
json_t *tx_report_tile(const struct tx_pair *pair, int roles, int x, int y);
