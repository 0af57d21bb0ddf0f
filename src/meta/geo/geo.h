/* GeoTIFF's tags and keys. */
#pragma once

#include "meta/geo/gdal.h"

enum {
    TX_GEO_MODEL_TYPE = 1024,
    TX_GEO_RASTER_TYPE = 1025,
    TX_GEO_GEOGRAPHIC_CRS = 2048,
    TX_GEO_ANGULAR_UNIT = 2054, /* the next key has the size of one without a code */
    TX_GEO_SEMI_MAJOR_AXIS = 2057,
    TX_GEO_SEMI_MINOR_AXIS = 2058,
    TX_GEO_INVERSE_FLATTENING = 2059,
    TX_GEO_PROJECTED_CRS = 3072,
    TX_GEO_PROJECTED_CITATION = 3073,
    TX_GEO_PROJECTION = 3074,
    TX_GEO_PROJECTION_METHOD = 3075,
    TX_GEO_LINEAR_UNIT = 3076, /* likewise */
    TX_GEO_VERTICAL_CRS = 4096,
    TX_GEO_VERTICAL_UNIT = 4099,
};

enum { TX_GEO_MODEL_PROJECTED = 1, TX_GEO_MODEL_GEOGRAPHIC = 2 };

/* What comes before WKT in a citation, for a system that the keys cannot state. */
#define TX_GEO_WKT_MARK "ESRI PE String = "

/* The value of a key that has no EPSG code. */
enum { TX_GEO_USER_DEFINED = 32767 };

/* A numeric key; 0 if there is none. */
double tx_geo_key(const struct tx_metadata *metadata, int key);

/* Texel coordinates, with texel i covering [i, i+1), to the map's; rows first. False if there is
 * no one such transform, as with ground control points. */
bool tx_geo_transform(const struct tx_metadata *metadata, double transform[6]);

static inline void tx_geo_apply(const double transform[6], double x, double y, double point[2])
{
    point[0] = transform[0] * x + transform[1] * y + transform[2];
    point[1] = transform[3] * x + transform[4] * y + transform[5];
}

/* The map's EPSG code, TX_GEO_USER_DEFINED, or 0 if it has none. */
int tx_geo_code(const struct tx_metadata *metadata);

/* Whether the map counts in angles, not lengths. */
bool tx_geo_is_geographic(const struct tx_metadata *metadata);

/* Radians or metres in the map's unit; 0 if the file does not tell. */
double tx_geo_unit(const struct tx_metadata *metadata);

/* A band's calibration: from GDAL's items in `document`, or else from the map's Z axis. */
struct tx_calibration tx_geo_calibration(const struct tx_metadata *metadata,
                                         const struct tx_xml *document, int band);

/* These replace what the tags say. The second is false unless the keys now say all that the WKT
 * does. */
void tx_geo_set_transform(struct tx_metadata *metadata, const double transform[6]);
bool tx_geo_set_system(struct tx_metadata *metadata, const char *wkt);
