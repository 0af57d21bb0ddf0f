/* A list of points to sample. */
#pragma once

#include "base/error.h"

#include <stddef.h>

enum { TX_MAX_POINTS = 100000000 };

/* Starts zeroed. */
struct tx_points {
    double *xy;
    size_t count;
};

bool tx_points_add(struct tx_points *points, double x, double y, struct tx_error *err);
void tx_points_free(struct tx_points *points);
