/* From a map's units to metres on the ground. Codes and sizes are those of the EPSG registry. */
#include "meta/gdal.h"
#include "meta/geo.h"

#include <stdlib.h>
#include <strings.h>

enum { MODEL_PROJECTED = 1, MODEL_GEOGRAPHIC = 2, METRE = 9001, FOOT = 9002, SURVEY_FOOT = 9003 };

#define DEGREE (M_PI / 180)
#define WGS84_RADIUS 6378137.0
#define WGS84_INVERSE_FLATTENING 298.257223563

/* In metres or radians; 0 if the code is unknown. */
static double unit_size(double code)
{
    static const struct {
        int code;
        double size;
    } units[] = {
        {METRE, 1},
        {FOOT, 0.3048},
        {SURVEY_FOOT, 1200.0 / 3937},
        {9005, 0.3047972654},
        {9014, 1.8288},
        {9031, 1.0000135965},
        {9036, 1000},
        {9037, 0.9143917962},
        {9039, 0.201166195164},
        {9096, 0.9144},
        {9101, 1},
        {9102, DEGREE},
        {9103, DEGREE / 60},
        {9104, DEGREE / 3600},
        {9105, M_PI / 200},
        {9106, M_PI / 200},
        {9122, DEGREE},
    };
    for (size_t i = 0; i < TX_COUNT(units); i++)
        if (units[i].code == code)
            return units[i].size;
    return 0;
}

/* The longest runs of projected systems that all count in metres, for files that name no unit. */
static bool counts_in_metres(double crs)
{
    static const int runs[][2] = {
        {2000, 2065},   {2067, 2135},   {2137, 2154},   {2161, 2193},   {2315, 2866},
        {2931, 2963},   {2995, 3079},   {3103, 3138},   {3141, 3166},   {3168, 3358},
        {3366, 3403},   {3408, 3416},   {3761, 3989},   {3993, 4096},   {4462, 5469},
        {5479, 5583},   {5659, 6125},   {6204, 6387},   {6634, 6784},   {20064, 22293},
        {22307, 24048}, {24600, 26722}, {26891, 27260}, {27391, 29333}, {30339, 32000},
        {32100, 32161}, {32180, 32663}, {32700, 32766},
    };
    for (size_t i = 0; i < TX_COUNT(runs); i++)
        if (crs >= runs[i][0] && crs <= runs[i][1])
            return true;
    return false;
}

static const char *citations_of(const struct tx_metadata *metadata)
{
    const char *text = tx_tags_text(&metadata->tags[TX_TAGS_MAIN], TX_TAG_GEO_TEXT);
    return text ? text : "";
}

/* GDAL names no unit for a compound system, but its name, "MAP + HEIGHT", marks a map in feet. */
static double cited_unit(const struct tx_metadata *metadata)
{
    const char *name = citations_of(metadata), *mark = strstr(name, " (ft");
    if (!mark || mark > name + strcspn(name, "+|"))
        return 0;
    return unit_size(strncmp(mark, " (ftUS)", 7) == 0 ? SURVEY_FOOT
                     : strncmp(mark, " (ft)", 5) == 0 ? FOOT
                                                      : 0);
}

static bool is_web_mercator(const struct tx_metadata *metadata)
{
    static const char *const names[] = {"Pseudo-Mercator", "Pseudo_Mercator", "Web_Mercator",
                                        "Popular Visualisation"};
    double crs = tx_geo_key(metadata, TX_GEO_PROJECTED_CRS);
    for (size_t i = 0; i < TX_COUNT(names); i++)
        if (strcasestr(citations_of(metadata), names[i]))
            return true;
    return crs == 3857 || crs == 3785;
}

bool tx_geo_is_geographic(const struct tx_metadata *metadata)
{
    double model = tx_geo_key(metadata, TX_GEO_MODEL_TYPE);
    if (model == MODEL_GEOGRAPHIC || model == MODEL_PROJECTED)
        return model == MODEL_GEOGRAPHIC;
    return tx_geo_key(metadata, TX_GEO_GEOGRAPHIC_CRS) != 0 &&
           tx_geo_key(metadata, TX_GEO_PROJECTED_CRS) == 0 && !is_web_mercator(metadata);
}

double tx_geo_unit(const struct tx_metadata *metadata)
{
    bool angular = tx_geo_is_geographic(metadata);
    double code = tx_geo_key(metadata, angular ? TX_GEO_ANGULAR_UNIT : TX_GEO_LINEAR_UNIT);
    double size =
        tx_geo_key(metadata, angular ? TX_GEO_ANGULAR_UNIT_SIZE : TX_GEO_LINEAR_UNIT_SIZE);
    if (code != 0 || size > 0)
        return unit_size(code) > 0 ? unit_size(code) : fmax(size, 0);
    if (angular)
        return DEGREE;
    bool metres =
        counts_in_metres(tx_geo_key(metadata, TX_GEO_PROJECTED_CRS)) || is_web_mercator(metadata);
    return metres ? 1 : cited_unit(metadata);
}

/* Turns a small step from radians of longitude and latitude into metres. */
static void onto_ellipsoid(const struct tx_metadata *metadata, double latitude, double step[2])
{
    double radius = tx_geo_key(metadata, TX_GEO_SEMI_MAJOR_AXIS);
    double minor = tx_geo_key(metadata, TX_GEO_SEMI_MINOR_AXIS);
    double inverse = tx_geo_key(metadata, TX_GEO_INVERSE_FLATTENING);
    if (radius <= 0 || !tx_geo_is_geographic(metadata)) {
        radius = WGS84_RADIUS;
        inverse = WGS84_INVERSE_FLATTENING;
    }
    double flattening = inverse > 0 ? 1 / inverse : minor > 0 ? 1 - minor / radius : 0;
    double eccentricity2 = flattening * (2 - flattening);
    double w2 = 1 - eccentricity2 * sin(latitude) * sin(latitude);
    double across = radius / sqrt(w2), along = across * (1 - eccentricity2) / w2;
    step[0] *= across * cos(latitude);
    step[1] *= along;
}

/* Without any coordinate system a grid is taken for metres, unless it could be degrees. */
static bool is_plain_grid(const struct tx_metadata *metadata, const double t[6])
{
    bool like_degrees = hypot(t[0], t[3]) < 0.1 && fabs(t[2]) <= 360 && fabs(t[5]) <= 91;
    return tx_geo_key(metadata, TX_GEO_PROJECTED_CRS) == 0 &&
           tx_geo_key(metadata, TX_GEO_LINEAR_UNIT) == 0 &&
           (tx_geo_key(metadata, TX_GEO_MODEL_TYPE) == MODEL_PROJECTED || !like_degrees);
}

bool tx_metadata_ground_metres(const struct tx_metadata *metadata, double x, double y, double dx,
                               double dy, double metres[2], struct tx_error *err)
{
    double t[6];
    if (!tx_geo_transform(metadata, t))
        return tx_fail(err,
                       "its georeferencing gives no size for a texel; give one with --spacing");
    bool geographic = tx_geo_is_geographic(metadata);
    double unit = tx_geo_unit(metadata);
    if (unit == 0 && (geographic || !is_plain_grid(metadata, t)))
        return tx_fail(err, "its georeferencing does not say which unit it counts in; give the "
                            "size of a texel in metres with --spacing");
    if (unit == 0)
        unit = 1;

    metres[0] = (t[0] * dx + t[1] * dy) * unit;
    metres[1] = (t[3] * dx + t[4] * dy) * unit;
    double northing = (t[3] * x + t[4] * y + t[5]) * unit;
    if (geographic) {
        onto_ellipsoid(metadata, northing, metres);
    } else if (is_web_mercator(metadata)) {
        double latitude = atan(sinh(northing / WGS84_RADIUS));
        metres[0] /= WGS84_RADIUS;
        metres[1] *= cos(latitude) / WGS84_RADIUS;
        onto_ellipsoid(metadata, latitude, metres);
    }
    return isfinite(metres[0] + metres[1]) ||
           tx_fail(err, "its georeferencing is damaged; give the size of a texel with --spacing");
}

double tx_length_unit(const char *name)
{
    static const struct {
        const char *name;
        double metres;
    } units[] = {
        {"ft", 0.3048},
        {"foot", 0.3048},
        {"feet", 0.3048},
        {"US survey foot", 1200.0 / 3937},
        {"ftUS", 1200.0 / 3937},
        {"us-ft", 1200.0 / 3937},
        {"Foot_US", 1200.0 / 3937},
        {"mm", 0.001},
        {"cm", 0.01},
        {"dm", 0.1},
        {"km", 1000},
        {"m", 1},
        {"metre", 1},
    };
    for (size_t i = 0; name && i < TX_COUNT(units); i++)
        if (strcasecmp(name, units[i].name) == 0)
            return units[i].metres;
    return 0;
}

static double vertical_unit(const struct tx_metadata *metadata)
{
    static const int in_feet[] = {5614, 6130, 6131, 6132, 8050, 8051, 8228, 8897};
    static const int in_survey_feet[] = {5702, 6358, 6359, 6360, 8052, 8053};
    double code = tx_geo_key(metadata, TX_GEO_VERTICAL_UNIT);
    double crs = code == 0 ? tx_geo_key(metadata, TX_GEO_VERTICAL_CRS) : 0;
    for (size_t i = 0; i < TX_COUNT(in_feet); i++)
        code = crs == in_feet[i] ? FOOT : code;
    for (size_t i = 0; i < TX_COUNT(in_survey_feet); i++)
        code = crs == in_survey_feet[i] ? SURVEY_FOOT : code;
    return unit_size(code);
}

double tx_metadata_height_unit(const struct tx_metadata *metadata, const char *path)
{
    if (!metadata)
        return 1;
    struct tx_xml *document = tx_gdal_parse(metadata);
    struct tx_calibration band = tx_gdal_calibration(document, 0);
    double scale = band.scale, unit = tx_length_unit(band.unit);
    tx_xml_free(document);
    unit = unit > 0 ? unit : vertical_unit(metadata);
    double map_unit = tx_geo_is_geographic(metadata) ? 0 : tx_geo_unit(metadata);
    if (unit == 0 && fabs(map_unit / unit_size(FOOT) - 1) < 0.001)
        tx_notice(path,
                  "its map is in feet, but its heights name no unit and are taken for metres; "
                  "if they are feet too, add --strength %.7g",
                  map_unit);
    return (isnormal(scale) ? scale : 1) * (unit > 0 ? unit : 1);
}
