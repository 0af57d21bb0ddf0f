/* What `texel info` tells of the metadata. */
#include "base/text.h"
#include "meta/geo/geo.h"
#include "meta/microscopy/stack.h"

#include <lcms2.h>
#include <stdlib.h>

/* Rounded, so that a value that was stored as a fraction reads as it was meant. */
static json_t *number(double value)
{
    return tx_rounded(value, 12);
}

static void set_pair(json_t *object, const char *name, double x, double y)
{
    json_object_set_new(object, name, json_pack("[oo]", number(x), number(y)));
}

static void describe_place(const struct tx_metadata *metadata, json_t *object)
{
    bool geographic = tx_geo_is_geographic(metadata);
    double crs = tx_geo_key(metadata, geographic ? TX_GEO_GEOGRAPHIC_CRS : TX_GEO_PROJECTED_CRS);
    json_object_set_new(object, "crs",
                        crs > 0 && crs < TX_GEO_USER_DEFINED
                            ? json_sprintf("EPSG:%.0f", crs)
                            : json_string(crs == TX_GEO_USER_DEFINED ? "custom" : "unknown"));
    double t[6];
    if (!tx_geo_transform(metadata, t))
        return;
    set_pair(object, "origin", t[2], t[5]);
    set_pair(object, "texel_size", hypot(t[0], t[3]), hypot(t[1], t[4]));
    double unit = tx_geo_unit(metadata);
    const char *name = geographic  ? (fabs(unit * 180 / M_PI - 1) < 1e-6 ? "degree" : NULL)
                       : unit == 1 ? "m"
                       : fabs(unit - 0.3048) < 1e-5 ? "ft"
                                                    : NULL;
    if (name)
        json_object_set_new(object, "texel_unit", json_string(name));
}

static void describe_size(const struct tx_metadata *metadata, json_t *object)
{
    double density[2];
    if (tx_metadata_is_georeferenced(metadata)) {
        describe_place(metadata, object);
    } else if (tx_stack_density(metadata, density)) {
        set_pair(object, "texel_size", 1e6 / density[0], 1e6 / density[1]);
        json_object_set_new(object, "texel_unit", json_string("\xc2\xb5m"));
    } else if (tx_metadata_dpi(metadata, density)) {
        set_pair(object, "dpi", density[0], density[1]);
    }
}

/* Slowest first, as in "T=2 Z=3 C=2". The axis that changes first along the pages is fastest. */
static json_t *axes_text(const struct tx_stack *stack, const struct tx_box *box)
{
    const struct tx_plane *first = &stack->shape->planes[box->first_page];
    char text[64];
    char *start = text + sizeof text - 1;
    *start = '\0';
    bool told[TX_AXES] = {false};
    for (const struct tx_plane *plane = first;
         plane < stack->shape->planes + stack->shape->page_count; plane++) {
        for (int axis = 0; axis < TX_AXES && plane->series == first->series; axis++) {
            if (told[axis] || plane->at[axis] == first->at[axis])
                continue;
            char part[16];
            int length =
                snprintf(part, sizeof part, " %c=%d", TX_AXIS_LETTERS[axis], box->size[axis]);
            start = memcpy(start - length, part, length);
            told[axis] = true;
        }
    }
    return *start ? json_string(start + 1) : NULL;
}

static void describe_stack(const struct tx_stack *stack, int page, json_t *object)
{
    if (stack->kind != TX_STACK_TIFFFILE)
        json_object_set_new(object, "stack",
                            json_string(stack->kind == TX_STACK_OME ? "ome" : "imagej"));
    if (stack->shape->series_count > 1)
        json_object_set_new(object, "series", json_integer(stack->shape->series_count));
    int series = stack->shape->planes ? stack->shape->planes[page].series : -1;
    struct tx_box *boxes = series >= 0 ? calloc(stack->shape->series_count, sizeof *boxes) : NULL;
    if (boxes && tx_shape_find_boxes(stack->shape, boxes))
        json_object_set_new(object, "axes", axes_text(stack, &boxes[series]));
    free(boxes);
}

static void describe_colour(const struct tx_metadata *metadata, json_t *object)
{
    const struct tx_tags *exif = &metadata->tags[TX_TAGS_EXIF];
    const struct tx_tag *tag = tx_tags_find(&metadata->tags[TX_TAGS_MAIN], TIFFTAG_ICCPROFILE);
    double gamma = tx_tag_number(tx_tags_find(exif, EXIFTAG_GAMMA), 0);
    if (tag) {
        char name[128] = "";
        cmsHPROFILE profile = cmsOpenProfileFromMem(tag->data, (cmsUInt32Number)tx_tag_size(tag));
        if (profile) {
            cmsGetProfileInfoASCII(profile, cmsInfoDescription, "en", "US", name, sizeof name - 1);
            cmsCloseProfile(profile);
        }
        json_object_set_new(object, "profile", tx_json_text(*name ? name : "unnamed"));
    } else if (tx_metadata_is_srgb(metadata)) {
        json_object_set_new(object, "profile", json_string("sRGB"));
    } else if (gamma > 0) {
        json_object_set_new(object, "gamma", number(rint(gamma * 1000) / 1000));
    }
}

static void list_blocks(const struct tx_metadata *metadata, json_t *object)
{
    const struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN];
    const struct {
        const char *name;
        bool present;
    } blocks[] = {
        {"exif", tx_metadata_has_exif(metadata)},
        {"gps", metadata->tags[TX_TAGS_GPS].count > 0},
        {"xmp", tx_tags_find(tags, TIFFTAG_XMLPACKET)},
        {"iptc", tx_tags_find(tags, TIFFTAG_RICHTIFFIPTC)},
        {"photoshop", tx_tags_find(tags, TIFFTAG_PHOTOSHOP)},
        {"gdal", tx_tags_find(tags, TX_TAG_GDAL_METADATA)},
        {"text", metadata->text_count > 0 || tx_tags_find(tags, TIFFTAG_IMAGEDESCRIPTION)},
    };
    json_auto_t *list = json_array();
    for (size_t i = 0; i < TX_COUNT(blocks); i++)
        if (blocks[i].present)
            json_array_append_new(list, json_string(blocks[i].name));
    if (json_array_size(list))
        json_object_set(object, "metadata", list);
}

static void describe_tag(const struct tx_metadata *metadata, int id, const char *name,
                         json_t *object)
{
    const char *text = tx_tags_text(&metadata->tags[TX_TAGS_MAIN], id);
    if (text && *text)
        json_object_set_new(object, name, tx_json_text(text));
}

void tx_metadata_describe(const struct tx_metadata *metadata, json_t *object)
{
    if (!metadata)
        return;
    if (metadata->stack)
        describe_stack(metadata->stack, metadata->stack_page, object);
    describe_size(metadata, object);
    describe_colour(metadata, object);
    describe_tag(metadata, TIFFTAG_MODEL, "camera", object);
    describe_tag(metadata, TIFFTAG_SOFTWARE, "software", object);
    list_blocks(metadata, object);
}
