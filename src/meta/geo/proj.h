/* PROJ, and libgeotiff for systems that have no code. They are loaded when first needed, as loading
 * them takes longer than most jobs. Failures say what is missing. Safe on any thread. */
#pragma once

#include "meta/core/tags.h"

/* Metres or radians in an EPSG unit. */
bool tx_proj_unit(int code, double *size, struct tx_error *err);

/* The same for the first axis of a system, given as "EPSG:4326", as WKT or as a PROJ string. */
bool tx_proj_system_unit(const char *definition, double *size, struct tx_error *err);

/* The system that a GeoTIFF's keys spell out. The caller frees it. */
bool tx_proj_define(const struct tx_tags *tags, char **definition, struct tx_error *err);

struct tx_ellipsoid {
    double major, minor; /* in metres */
};

/* The way from a map to its own longitudes and latitudes. One thread at a time has one open. */
struct tx_projection_use {
    double unit; /* of the map */
    struct tx_ellipsoid ellipsoid;
};

bool tx_proj_open(const char *definition, struct tx_projection_use *use, struct tx_error *err);
void tx_proj_close(void);

/* Turns x and y into radians. False if the point is not on the globe. */
bool tx_proj_invert(double point[2]);
