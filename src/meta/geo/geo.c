#include "meta/geo/geo.h"

#include "base/path.h"
#include "meta/core/follow.h"

#include <stdlib.h>

enum { TIE_POINT_SIZE = 6, RASTER_IS_POINT = 2 };

static const struct tx_tag *geo_tag(const struct tx_metadata *metadata, int id, size_t least_count)
{
    const struct tx_tag *tag = metadata ? tx_tags_find(&metadata->tags[TX_TAGS_MAIN], id) : NULL;
    return tag && tag->count >= least_count ? tag : NULL;
}

bool tx_metadata_is_georeferenced(const struct tx_metadata *metadata)
{
    double transform[6];
    return tx_geo_transform(metadata, transform) ||
           geo_tag(metadata, TX_TAG_GEO_TIE_POINTS, TIE_POINT_SIZE) ||
           geo_tag(metadata, TX_TAG_GEO_RPC, 1);
}

/* After a header of four numbers, each key has four: its id, the tag that holds its value or 0,
 * a count, and the value or its index in that tag. */
double tx_geo_key(const struct tx_metadata *metadata, int key)
{
    const struct tx_tag *keys = geo_tag(metadata, TX_TAG_GEO_KEYS, 4);
    for (size_t i = 4; keys && keys->type == TIFF_SHORT && i + 4 <= keys->count; i += 4) {
        const uint16_t *entry = (const uint16_t *)keys->data + i;
        if (entry[0] != key)
            continue;
        double value =
            entry[1] ? tx_tag_number(geo_tag(metadata, entry[1], 1), entry[3]) : entry[3];
        return isfinite(value) ? value : 0;
    }
    return 0;
}

bool tx_geo_is_geographic(const struct tx_metadata *metadata)
{
    double model = tx_geo_key(metadata, TX_GEO_MODEL_TYPE);
    if (model != 0)
        return model == TX_GEO_MODEL_GEOGRAPHIC;
    return tx_geo_key(metadata, TX_GEO_GEOGRAPHIC_CRS) != 0 &&
           tx_geo_key(metadata, TX_GEO_PROJECTED_CRS) == 0;
}

int tx_geo_code(const struct tx_metadata *metadata)
{
    double code = tx_geo_key(metadata, tx_geo_is_geographic(metadata) ? TX_GEO_GEOGRAPHIC_CRS
                                                                      : TX_GEO_PROJECTED_CRS);
    return code > 0 && code <= TX_GEO_USER_DEFINED ? (int)code : 0;
}

/* A point raster counts from the first texel's centre. */
static double raster_origin(const struct tx_metadata *metadata)
{
    return tx_geo_key(metadata, TX_GEO_RASTER_TYPE) == RASTER_IS_POINT ? 0.5 : 0;
}

/* Moves the point from which a transform counts to (by, by). */
static void shift_origin(double transform[6], double by)
{
    transform[2] += by * (transform[0] + transform[1]);
    transform[5] += by * (transform[3] + transform[4]);
}

bool tx_geo_transform(const struct tx_metadata *metadata, double transform[6])
{
    const struct tx_tag *scale = geo_tag(metadata, TX_TAG_GEO_SCALE, 2);
    const struct tx_tag *tie = geo_tag(metadata, TX_TAG_GEO_TIE_POINTS, TIE_POINT_SIZE);
    const struct tx_tag *matrix = geo_tag(metadata, TX_TAG_GEO_MATRIX, 16);

    /* Like GDAL, this takes a negative y scale for a slip, and the image for north-up. */
    double x = tx_tag_number(scale, 0), y = -fabs(tx_tag_number(scale, 1));
    if (isnormal(x) && isnormal(y) && (tie || !matrix)) {
        double east = tie ? tx_tag_number(tie, 3) - x * tx_tag_number(tie, 0) : 0;
        double north = tie ? tx_tag_number(tie, 4) - y * tx_tag_number(tie, 1) : 0;
        memcpy(transform, (double[]){x, 0, east, 0, y, north}, 6 * sizeof(double));
    } else if (matrix) {
        static const int places[6] = {0, 1, 3, 4, 5, 7};
        for (int i = 0; i < 6; i++)
            transform[i] = tx_tag_number(matrix, places[i]);
    } else {
        return false;
    }
    shift_origin(transform, -raster_origin(metadata));
    return isfinite(transform[0] + transform[1] + transform[2] + transform[3] + transform[4] +
                    transform[5]);
}

static double number_or_zero(const struct tx_tag *tag, size_t index)
{
    double value = tx_tag_number(tag, index);
    return isfinite(value) ? value : 0;
}

/* A sample stands for the height sample * scale + offset. */
struct z_axis {
    double scale, offset;
};

static struct z_axis z_axis_of(const struct tx_metadata *metadata)
{
    const struct tx_tag *tie = geo_tag(metadata, TX_TAG_GEO_TIE_POINTS, TIE_POINT_SIZE);
    const struct tx_tag *matrix = geo_tag(metadata, TX_TAG_GEO_MATRIX, 16);
    if (matrix)
        return (struct z_axis){number_or_zero(matrix, 10), number_or_zero(matrix, 11)};
    double scale = number_or_zero(geo_tag(metadata, TX_TAG_GEO_SCALE, 3), 2);
    return (struct z_axis){scale, number_or_zero(tie, 5) - scale * number_or_zero(tie, 2)};
}

/* As in GDAL, Z counts only in a system that has heights. */
static bool scales_heights(const struct tx_metadata *metadata)
{
    struct z_axis z = z_axis_of(metadata);
    return z.scale != 0 && (z.scale != 1 || z.offset != 0) &&
           (tx_geo_key(metadata, TX_GEO_VERTICAL_CRS) != 0 ||
            tx_geo_key(metadata, TX_GEO_VERTICAL_UNIT) != 0);
}

struct tx_calibration tx_geo_calibration(const struct tx_metadata *metadata,
                                         const struct tx_xml *document, int band)
{
    struct tx_calibration calibration = tx_gdal_calibration(document, band);
    if (calibration.stated || band > 0 || !scales_heights(metadata))
        return calibration;
    struct z_axis z = z_axis_of(metadata);
    return (struct tx_calibration){true, z.scale, z.offset, calibration.unit};
}

static void put_transform(struct tx_metadata *metadata, const double transform[6], struct z_axis z)
{
    struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN];
    double t[6];
    memcpy(t, transform, sizeof t);
    shift_origin(t, raster_origin(metadata));
    tx_tags_remove(tags, TX_TAG_GEO_SCALE);
    tx_tags_remove(tags, TX_TAG_GEO_TIE_POINTS);
    tx_tags_remove(tags, TX_TAG_GEO_MATRIX);
    if (t[1] == 0 && t[3] == 0 && t[0] > 0 && t[4] < 0) {
        tx_tags_set(tags, TX_TAG_GEO_SCALE, TIFF_DOUBLE, 3, (double[]){t[0], -t[4], z.scale});
        tx_tags_set(tags, TX_TAG_GEO_TIE_POINTS, TIFF_DOUBLE, TIE_POINT_SIZE,
                    (double[]){0, 0, 0, t[2], t[5], z.offset});
    } else {
        const double rows[4][4] = {
            {t[0], t[1], 0, t[2]}, {t[3], t[4], 0, t[5]}, {0, 0, z.scale, z.offset}, {0, 0, 0, 1}};
        tx_tags_set(tags, TX_TAG_GEO_MATRIX, TIFF_DOUBLE, 16, rows);
    }
}

void tx_geo_set_transform(struct tx_metadata *metadata, const double transform[6])
{
    put_transform(metadata, transform, z_axis_of(metadata));
}

/* The EPSG code that ends the node at `wkt`, as in ID["EPSG",4326]] or AUTHORITY["EPSG","4326"]];
 * else 0. */
static int code_of_node(const char *wkt)
{
    const char *last = NULL;
    bool quoted = false;
    for (int depth = 0; wkt && *wkt; wkt++) {
        quoted ^= *wkt == '"';
        if (!quoted && *wkt == '[' && ++depth == 2)
            last = wkt;
        if (!quoted && *wkt == ']' && --depth == 0)
            break;
    }
    if (!last || strncmp(last, "[\"EPSG\",", 8) != 0)
        return 0;
    long code = strtol(last + 8 + (last[8] == '"'), NULL, 10);
    return code > 0 && code < TX_GEO_USER_DEFINED ? (int)code : 0;
}

/* A compound system's node of one kind, by its name in either version of WKT; or NULL. */
static const char *part_of(const char *wkt, const char *old_name, const char *new_name)
{
    const char *part = strstr(wkt, old_name);
    part = part ? part : strstr(wkt, new_name);
    return part ? part + 1 : NULL;
}

bool tx_geo_set_system(struct tx_metadata *metadata, const char *wkt)
{
    bool compound = strncmp(wkt, "COMP", 4) == 0;
    const char *map = compound ? part_of(wkt, ",PROJCS[", ",PROJCRS[") : wkt;
    map = map ? map : part_of(wkt, ",GEOGCS[", ",GEOGCRS[");
    bool projected = map && strncmp(map, "PROJ", 4) == 0,
         geographic = map && strncmp(map, "GEOG", 4) == 0;
    int code = projected || geographic ? code_of_node(map) : 0;
    int height = compound ? code_of_node(part_of(wkt, ",VERT_CS[", ",VERTCRS[")) : 0;
    char *citation = tx_format_text(TX_GEO_WKT_MARK "%s|", wkt);
    bool fits = citation && strchr(wkt, '[') && strlen(citation) <= UINT16_MAX;
    int model = projected ? TX_GEO_MODEL_PROJECTED : TX_GEO_MODEL_GEOGRAPHIC;
    uint16_t keys[5][4] = {
        {1, 1, height > 0, 3 + (height > 0)}, /* GDAL heeds heights only from version 1.1 on */
        {TX_GEO_MODEL_TYPE, 0, 1, code ? model : TX_GEO_USER_DEFINED},
        {TX_GEO_RASTER_TYPE, 0, 1, raster_origin(metadata) > 0 ? RASTER_IS_POINT : 1},
        {projected ? TX_GEO_PROJECTED_CRS : TX_GEO_GEOGRAPHIC_CRS, 0, 1, code},
        {TX_GEO_VERTICAL_CRS, 0, 1, height},
    };
    struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN];
    if (fits) {
        tx_tags_remove(tags, TX_TAG_GEO_DOUBLES);
        tx_tags_remove(tags, TX_TAG_GEO_TEXT);
        if (!code) {
            memcpy(keys[3],
                   (uint16_t[]){TX_GEO_PROJECTED_CITATION, TX_TAG_GEO_TEXT, strlen(citation), 0},
                   sizeof keys[3]);
            tx_tags_set_text(tags, TX_TAG_GEO_TEXT, citation);
        }
        tx_tags_set(tags, TX_TAG_GEO_KEYS, TIFF_SHORT, (size_t)4 * (1 + keys[0][3]), keys);
    }
    free(citation);
    return fits && (!compound || (code && height));
}

static bool follow_transform(struct tx_follow *follow, const double old[6])
{
    if (!follow->affine)
        return false;
    const double *n = follow->inverse;
    double t[6];
    for (int row = 0; row < 6; row += 3)
        for (int column = 0; column < 3; column++)
            t[row + column] = old[row] * n[column] + old[row + 1] * n[3 + column] +
                              (column == 2 ? old[row + 2] : 0);
    tx_geo_set_transform(follow->result, t);
    return true;
}

static bool follow_control_points(struct tx_follow *follow)
{
    const struct tx_tag *tag = geo_tag(follow->result, TX_TAG_GEO_TIE_POINTS, TIE_POINT_SIZE);
    double origin = raster_origin(follow->source);
    for (size_t i = 0; tag && i + TIE_POINT_SIZE <= tag->count; i += TIE_POINT_SIZE) {
        if (tag->type != TIFF_DOUBLE)
            return false;
        double *tie = (double *)tag->data + i, point[2] = {tie[0] + origin, tie[1] + origin};
        if (!tx_follow_point(follow, point))
            return false;
        tie[0] = point[0] - origin;
        tie[1] = point[1] - origin;
    }
    return true;
}

/* Rational polynomials give a texel's centre as offset + scale * ratio, along each axis. */
static bool follow_polynomials(struct tx_follow *follow, const struct tx_tag *tag)
{
    enum { LINE_OFFSET = 2, SAMPLE_OFFSET = 3, LINE_SCALE = 7, SAMPLE_SCALE = 8, COUNT = 92 };
    const double *n = follow->inverse;
    if (tag->type != TIFF_DOUBLE || tag->count != COUNT || !follow->affine || n[1] != 0 ||
        n[3] != 0)
        return false;
    double *rpc = tag->data;
    rpc[SAMPLE_OFFSET] = (rpc[SAMPLE_OFFSET] + 0.5 - n[2]) / n[0] - 0.5;
    rpc[LINE_OFFSET] = (rpc[LINE_OFFSET] + 0.5 - n[5]) / n[4] - 0.5;
    rpc[SAMPLE_SCALE] /= n[0];
    rpc[LINE_SCALE] /= n[4];
    return true;
}

void tx_geo_follow(struct tx_follow *follow)
{
    if (follow->change->to_picture) {
        if (tx_metadata_is_georeferenced(follow->source))
            tx_follow_unheld(follow, "the georeferencing", "it");
        tx_tags_remove_kind(follow->tags, TX_TAG_GEO);
        return;
    }
    double transform[6];
    if (follow->change->values_changed && scales_heights(follow->source) &&
        tx_geo_transform(follow->source, transform)) {
        put_transform(follow->result, transform, (struct z_axis){1, 0});
        tx_follow_dropped(follow, "the scale and offset of the heights", "the values have changed");
    }
    if (!follow->moved)
        return;
    if (!(tx_geo_transform(follow->source, transform) ? follow_transform(follow, transform)
                                                      : follow_control_points(follow))) {
        tx_follow_dropped(follow, "the georeferencing", "it cannot follow this warp");
        tx_tags_remove_kind(follow->tags, TX_TAG_GEO);
    }

    const struct tx_tag *polynomials = tx_tags_find(follow->tags, TX_TAG_GEO_RPC);
    if (polynomials && !follow_polynomials(follow, polynomials)) {
        tx_tags_remove(follow->tags, TX_TAG_GEO_RPC);
        tx_follow_dropped(follow, "the RPC sensor model", "it cannot follow this warp");
    }
}
