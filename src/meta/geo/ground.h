/* From a georeferenced page's texels to metres on the ground. Failures name --spacing. */
#pragma once

#include "meta/core/metadata.h"
#include "meta/geo/proj.h"

struct tx_ground {
    enum { TX_GROUND_FLAT, TX_GROUND_GEOGRAPHIC, TX_GROUND_PROJECTED } kind;
    double transform[6];
    double unit; /* the map's, in metres or radians; if projected, in the system's own unit */
    struct tx_ellipsoid ellipsoid;
    double height_unit; /* metres in one step of a sample */
    bool grid_north;    /* for the caller to set: north is the top of the map, not the pole */
};

/* If the unit of the heights is in doubt, a notice names `path`. Close it soon after a success. */
bool tx_ground_open(struct tx_ground *ground, const struct tx_metadata *metadata, const char *path,
                    struct tx_error *err);
void tx_ground_close(const struct tx_ground *ground);

/* The matrix from a small step in stored texels at (x, y) to metres east and north; rows first.
 * False if the point is not on the globe. */
bool tx_ground_metres(const struct tx_ground *ground, double x, double y, double matrix[4]);
