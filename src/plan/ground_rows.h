/* What turns a gradient along texels into one in metres to the east and south, row by row. */
#pragma once

#include "plan/plan.h"

/* For each row a 2x2 matrix, whose entries are polynomials in a place from -1 to 1 along the row.
 */
struct tx_ground_rows {
    int terms; /* 1 if nothing changes along a row */
    double (*rows)[TX_MATRIX_TERMS][4];
};

/* For the plan's image, with the unit of its heights. Free `rows` even after a failure. */
bool tx_find_ground_rows(const struct tx_plan *plan, bool needs_north, struct tx_ground_rows *rows,
                         struct tx_error *err);
