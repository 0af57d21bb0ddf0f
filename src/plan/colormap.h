#pragma once

#include "plan/request.h"

enum { TX_COLORMAP_LEVELS = 256 };

/* RGB for each level, then for missing samples a grey that no map has. */
void tx_colormap_fill(enum tx_colormap colormap, uint8_t colours[TX_COLORMAP_LEVELS + 1][3]);
