#include "meta/geo/ground.h"

#include "base/path.h"
#include "meta/geo/geo.h"

#include <stdlib.h>

/* Files in these need no registry. */
enum { METRE = 9001, DEGREE = 9102, WGS84 = 4326 };
static const struct tx_ellipsoid wgs84 = {6378137, 6356752.314245179};

static int code_of(const struct tx_metadata *metadata, int key)
{
    double code = tx_geo_key(metadata, key);
    return code > 0 && code < TX_GEO_USER_DEFINED ? (int)code : 0;
}

/* Leaves `*size` alone if the key names no unit. */
static bool keyed_unit(const struct tx_metadata *metadata, int key, double *size,
                       struct tx_error *err)
{
    int code = code_of(metadata, key);
    if (code == METRE || code == DEGREE)
        *size = code == METRE ? 1 : M_PI / 180;
    else if (code)
        return tx_proj_unit(code, size, err);
    else if (key != TX_GEO_VERTICAL_UNIT && tx_geo_key(metadata, key + 1) > 0)
        *size = tx_geo_key(metadata, key + 1);
    return true;
}

/* The map's system as PROJ takes it, for the caller to free; NULL if it states none. */
static bool define(const struct tx_metadata *metadata, char **definition, struct tx_error *err)
{
    const struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN];
    const char *citations = tx_tags_text(tags, TX_TAG_GEO_TEXT);
    const char *wkt = citations ? strstr(citations, TX_GEO_WKT_MARK) : NULL;
    int code = tx_geo_code(metadata);
    *definition = NULL;
    if (code && code != TX_GEO_USER_DEFINED) {
        *definition = tx_format_text("EPSG:%d", code);
    } else if (wkt) {
        wkt += strlen(TX_GEO_WKT_MARK);
        *definition = strndup(wkt, strcspn(wkt, "|"));
    } else {
        bool projected =
            code_of(metadata, TX_GEO_PROJECTION) || code_of(metadata, TX_GEO_PROJECTION_METHOD);
        return !projected || tx_proj_define(tags, definition, err);
    }
    return *definition || tx_fail_memory(err);
}

/* 0 if the file does not tell. */
static bool find_unit(const struct tx_metadata *metadata, double *unit, struct tx_error *err)
{
    bool angular = tx_geo_is_geographic(metadata);
    char *definition = NULL;
    *unit = tx_geo_code(metadata) == WGS84 ? M_PI / 180 : 0;
    bool ok = keyed_unit(metadata, angular ? TX_GEO_ANGULAR_UNIT : TX_GEO_LINEAR_UNIT, unit, err) &&
              (*unit > 0 || define(metadata, &definition, err)) &&
              (!definition || tx_proj_system_unit(definition, unit, err));
    free(definition);
    if (ok && *unit == 0 && angular)
        *unit = M_PI / 180;
    return ok;
}

double tx_geo_unit(const struct tx_metadata *metadata)
{
    double unit;
    struct tx_error ignored;
    return find_unit(metadata, &unit, &ignored) ? unit : 0;
}

static bool find_height_unit(struct tx_ground *ground, const struct tx_metadata *metadata,
                             const char *path, struct tx_error *err)
{
    struct tx_xml *document = tx_gdal_parse(metadata);
    struct tx_calibration band = tx_geo_calibration(metadata, document, 0);
    double unit = tx_length_unit(band.unit);
    tx_xml_free(document);
    char system[16];
    snprintf(system, sizeof system, "EPSG:%d", code_of(metadata, TX_GEO_VERTICAL_CRS));
    if ((unit == 0 && !keyed_unit(metadata, TX_GEO_VERTICAL_UNIT, &unit, err)) ||
        (unit == 0 && code_of(metadata, TX_GEO_VERTICAL_CRS) &&
         !tx_proj_system_unit(system, &unit, err)))
        return false;
    if (unit == 0 && fabs(ground->unit / tx_length_unit("ft") - 1) < 0.001)
        tx_notice(path,
                  "its map is in feet, but its heights name no unit and are taken for metres; "
                  "if they are feet too, add --strength %.7g",
                  ground->unit);
    ground->height_unit = (isnormal(band.scale) ? band.scale : 1) * (unit > 0 ? unit : 1);
    return true;
}

/* False if only the registry knows it. */
static bool find_ellipsoid(const struct tx_metadata *metadata, struct tx_ellipsoid *ellipsoid)
{
    double major = tx_geo_key(metadata, TX_GEO_SEMI_MAJOR_AXIS),
           minor = tx_geo_key(metadata, TX_GEO_SEMI_MINOR_AXIS);
    double inverse = tx_geo_key(metadata, TX_GEO_INVERSE_FLATTENING);
    int code = code_of(metadata, TX_GEO_GEOGRAPHIC_CRS);
    *ellipsoid = wgs84;
    if (major > 0)
        *ellipsoid = (struct tx_ellipsoid){major, inverse > 0 ? major - major / inverse
                                                  : minor > 0 ? minor
                                                              : major};
    return major > 0 || !code || code == WGS84;
}

/* Without any coordinate system a grid is taken for metres, unless it could be degrees. */
static bool is_plain_grid(const struct tx_metadata *metadata, const double t[6])
{
    bool like_degrees = hypot(t[0], t[3]) < 0.1 && fabs(t[2]) <= 360 && fabs(t[5]) <= 91;
    return tx_geo_key(metadata, TX_GEO_PROJECTED_CRS) == 0 &&
           tx_geo_key(metadata, TX_GEO_LINEAR_UNIT) == 0 &&
           (tx_geo_key(metadata, TX_GEO_MODEL_TYPE) == TX_GEO_MODEL_PROJECTED || !like_degrees);
}

static bool find_system(struct tx_ground *ground, const struct tx_metadata *metadata,
                        struct tx_error *err)
{
    bool geographic = tx_geo_is_geographic(metadata);
    ground->kind = geographic ? TX_GROUND_GEOGRAPHIC : TX_GROUND_FLAT;
    if (geographic && find_ellipsoid(metadata, &ground->ellipsoid))
        return true;
    char *definition;
    if (!define(metadata, &definition, err))
        return false;
    if (!definition) {
        bool known = ground->unit > 0 || is_plain_grid(metadata, ground->transform);
        ground->unit = ground->unit > 0 ? ground->unit : 1;
        return known || tx_fail(err, "its georeferencing does not say which unit it counts in");
    }
    struct tx_projection_use use;
    bool opened = tx_proj_open(definition, &use, err);
    free(definition);
    if (!opened)
        return false;
    ground->ellipsoid = use.ellipsoid;
    if (geographic) {
        tx_proj_close();
    } else {
        ground->kind = TX_GROUND_PROJECTED;
        ground->unit /= use.unit;
    }
    return true;
}

bool tx_ground_open(struct tx_ground *ground, const struct tx_metadata *metadata, const char *path,
                    struct tx_error *err)
{
    *ground = (struct tx_ground){0};
    struct tx_error cause;
    return ((tx_geo_transform(metadata, ground->transform) ||
             tx_fail(&cause, "its georeferencing gives no size for a texel")) &&
            find_unit(metadata, &ground->unit, &cause) &&
            find_height_unit(ground, metadata, path, &cause) &&
            find_system(ground, metadata, &cause)) ||
           tx_fail(err, "%s; give the size of a texel in metres with --spacing", cause.cause);
}

void tx_ground_close(const struct tx_ground *ground)
{
    if (ground->kind == TX_GROUND_PROJECTED)
        tx_proj_close();
}

/* The radii of curvature across a meridian and along it. */
static void find_radii(struct tx_ellipsoid ellipsoid, double latitude, double radii[2])
{
    double ratio = ellipsoid.minor / ellipsoid.major, eccentricity2 = 1 - ratio * ratio;
    double w2 = 1 - eccentricity2 * sin(latitude) * sin(latitude);
    radii[0] = ellipsoid.major / sqrt(w2);
    radii[1] = radii[0] * (1 - eccentricity2) / w2;
}

/* Metres east and north of `here`. This holds across the pole and the date line too. */
static void find_offset(struct tx_ellipsoid ellipsoid, const double here[2], const double there[2],
                        double metres[2])
{
    double radii[2], turn = there[0] - here[0];
    find_radii(ellipsoid, here[1], radii);
    metres[0] = radii[0] * cos(there[1]) * sin(turn);
    metres[1] = radii[1] * (sin(there[1] - here[1]) +
                            2 * sin(here[1]) * cos(there[1]) * pow(sin(turn / 2), 2));
}

/* Leaves a matrix's stretch, without its turn: the root of its transpose times itself. */
static void remove_turn(double m[4])
{
    double a = m[0] * m[0] + m[2] * m[2], b = m[0] * m[1] + m[2] * m[3],
           c = m[1] * m[1] + m[3] * m[3];
    double area = fabs(m[0] * m[3] - m[1] * m[2]), trace = sqrt(a + c + 2 * area);
    memcpy(m, (double[]){(a + area) / trace, b / trace, b / trace, (c + area) / trace},
           4 * sizeof *m);
}

/* Metres for each unit of the map, by differences over a texel. */
static bool unproject(const struct tx_ground *ground, const double point[2], double m[4])
{
    const double *t = ground->transform;
    double reach = hypot(t[0], t[3]) / 2,
           here[2] = {point[0] * ground->unit, point[1] * ground->unit};
    if (!tx_proj_invert(here))
        return false;
    memset(m, 0, 4 * sizeof *m);
    for (int i = 0; i < 4; i++) {
        double sign = i < 2 ? 1 : -1, metres[2],
               there[2] = {point[0] * ground->unit, point[1] * ground->unit};
        there[i % 2] += sign * reach * ground->unit;
        if (!tx_proj_invert(there))
            return false;
        find_offset(ground->ellipsoid, here, there, metres);
        m[i % 2] += sign * metres[0] / (2 * reach);
        m[2 + i % 2] += sign * metres[1] / (2 * reach);
    }
    if (ground->grid_north)
        remove_turn(m);
    return true;
}

bool tx_ground_metres(const struct tx_ground *ground, double x, double y, double matrix[4])
{
    const double *t = ground->transform;
    double point[2], radii[2], m[4] = {ground->unit, 0, 0, ground->unit};
    tx_geo_apply(t, x, y, point);
    if (ground->kind == TX_GROUND_GEOGRAPHIC) {
        find_radii(ground->ellipsoid, point[1] * ground->unit, radii);
        m[0] *= radii[0] * cos(point[1] * ground->unit);
        m[3] *= radii[1];
    } else if (ground->kind == TX_GROUND_PROJECTED && !unproject(ground, point, m)) {
        return false;
    }
    for (int i = 0; i < 4; i++)
        matrix[i] = m[i & 2] * t[i & 1] + m[i | 1] * t[3 + (i & 1)];
    return isfinite(matrix[0] + matrix[1] + matrix[2] + matrix[3]);
}
