/* What an image declares about its numbers, its size and its place, and whether two images agree on
 * it. */
#include "meta/exif/xmp.h"
#include "meta/geo/geo.h"
#include "meta/microscopy/stack.h"

#include <strings.h>

static bool has_calibration(const struct tx_image *image)
{
    struct tx_xml *document = tx_gdal_parse(image->metadata);
    bool found = false;
    for (int band = 0; !found && band < tx_image_bands(image); band++) {
        struct tx_calibration calibration = tx_geo_calibration(image->metadata, document, band);
        found = calibration.scale != 1 || calibration.offset != 0;
    }
    tx_xml_free(document);
    return found;
}

bool tx_metadata_is_measurement(const struct tx_image *image)
{
    const struct tx_metadata *metadata = image->metadata;
    if (!metadata)
        return false;
    enum tx_stack_kind kind = metadata->stack ? metadata->stack->kind : metadata->stack_kind;
    bool scientific =
        kind == TX_STACK_IMAGEJ || kind == TX_STACK_OME || tx_metadata_is_georeferenced(metadata);
    return (scientific && image->model == TX_MODEL_GREY) || has_calibration(image);
}

static bool systems_differ(const struct tx_metadata *a, const struct tx_metadata *b, char *text,
                           size_t size)
{
    int codes[2] = {tx_geo_code(a), tx_geo_code(b)};
    if (!codes[0] || !codes[1] || codes[0] == codes[1] || codes[0] == TX_GEO_USER_DEFINED ||
        codes[1] == TX_GEO_USER_DEFINED)
        return false;
    snprintf(text, size, "the coordinate systems differ: EPSG:%d and EPSG:%d", codes[0], codes[1]);
    return true;
}

/* Each image's own corners are taken, so that one may be a resized copy of the other. */
static bool places_differ(const struct tx_image *a, const struct tx_image *b, char *text,
                          size_t size)
{
    double s[6], t[6];
    if (!tx_geo_transform(a->metadata, s) || !tx_geo_transform(b->metadata, t))
        return false;
    double texel = fmin(hypot(s[0], s[3]), hypot(s[1], s[4]));
    for (int corner = 0; corner < 4; corner++) {
        double x = corner & 1, y = corner >> 1, p[2], q[2];
        tx_geo_apply(s, x * a->width, y * a->height, p);
        tx_geo_apply(t, x * b->width, y * b->height, q);
        if (hypot(p[0] - q[0], p[1] - q[1]) > 0.01 * texel) {
            snprintf(
                text, size,
                "the places on the map differ: a corner is at %.10g, %.10g and at %.10g, %.10g",
                p[0], p[1], q[0], q[1]);
            return true;
        }
    }
    return false;
}

/* Some writers keep these numbers as floats. */
static bool numbers_differ(double a, double b)
{
    return fabs(a - b) > 1e-6 * fmax(fabs(a), fabs(b));
}

static bool units_differ(const char *a, const char *b)
{
    if (!a || !b || strcasecmp(a, b) == 0)
        return false;
    return tx_length_unit(a) == 0 || numbers_differ(tx_length_unit(a), tx_length_unit(b));
}

static bool bands_differ(struct tx_calibration a, struct tx_calibration b, int band, char *text,
                         size_t size)
{
    if (a.stated && b.stated && numbers_differ(a.scale, b.scale))
        snprintf(text, size, "the scales of band %d differ: %g and %g", band, a.scale, b.scale);
    else if (a.stated && b.stated && numbers_differ(a.offset, b.offset))
        snprintf(text, size, "the offsets of band %d differ: %g and %g", band, a.offset, b.offset);
    else if (units_differ(a.unit, b.unit))
        snprintf(text, size, "the units of band %d differ: %s and %s", band, a.unit, b.unit);
    else
        return false;
    return true;
}

static bool calibrations_differ(const struct tx_image *a, const struct tx_image *b, char *text,
                                size_t size)
{
    struct tx_xml *ours = tx_gdal_parse(a->metadata), *theirs = tx_gdal_parse(b->metadata);
    bool differ = false;
    for (int band = 0; !differ && band < TX_MIN(tx_image_bands(a), tx_image_bands(b)); band++)
        differ = bands_differ(tx_geo_calibration(a->metadata, ours, band),
                              tx_geo_calibration(b->metadata, theirs, band), band, text, size);
    tx_xml_free(ours);
    tx_xml_free(theirs);
    return differ;
}

bool tx_metadata_disagreement(const struct tx_image *a, const struct tx_image *b, char *text,
                              size_t size)
{
    return a->metadata && b->metadata &&
           (systems_differ(a->metadata, b->metadata, text, size) ||
            places_differ(a, b, text, size) || calibrations_differ(a, b, text, size));
}

int tx_metadata_orientation(const struct tx_metadata *metadata)
{
    if (!metadata || tx_metadata_is_georeferenced(metadata))
        return ORIENTATION_TOPLEFT;
    return metadata->orientation ? metadata->orientation : tx_xmp_orientation(metadata);
}

bool tx_metadata_density(const struct tx_metadata *metadata, double density[2])
{
    if (!metadata)
        return false;
    if (tx_stack_density(metadata, density))
        return true;
    const struct tx_resolution *resolution = &metadata->resolution;
    double metres = resolution->unit == RESUNIT_INCH ? TX_METRES_IN_INCH : 0.01;
    density[0] = resolution->x / metres;
    density[1] = resolution->y / metres;
    return resolution->x > 0 && resolution->unit != RESUNIT_NONE;
}

bool tx_metadata_dpi(const struct tx_metadata *metadata, double dpi[2])
{
    if (!tx_metadata_density(metadata, dpi))
        return false;
    /* Going through metres must not leave 300 a hair off. */
    for (int axis = 0; axis < 2; axis++) {
        double value = dpi[axis] * TX_METRES_IN_INCH;
        dpi[axis] = fabs(value - rint(value)) < 1e-12 * value ? rint(value) : value;
    }
    return true;
}
