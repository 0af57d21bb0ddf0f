/* A list of points, as people type it and as spreadsheets save it. */
#pragma once

#include "job/points.h"

bool tx_read_points(const char *path, struct tx_points *points, struct tx_error *err);
