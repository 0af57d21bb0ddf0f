/* Loading the coordinate maps that a request's steps name. */
#pragma once

#include "program/map.h"
#include "render/raster.h"

/* Starts zeroed. */
struct tx_maps {
    struct tx_raster rasters[TX_MAX_STEPS];
    struct tx_map maps[TX_MAX_STEPS];
};

/* `paths` has an entry, or NULL, for each step. The request then points into `maps`. */
bool tx_maps_load(struct tx_maps *maps, const char *const *paths, struct tx_request *request,
                  struct tx_worker *worker, struct tx_error *err);
void tx_maps_free(struct tx_maps *maps);
