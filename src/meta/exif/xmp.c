#include "meta/exif/xmp.h"

#include "meta/core/follow.h"
#include "meta/core/xml.h"

#include <stdlib.h>

#define TIFF_SPACE "http://ns.adobe.com/tiff/1.0/"
#define EXIF_SPACE "http://ns.adobe.com/exif/1.0/"
#define PHOTOSHOP_SPACE "http://ns.adobe.com/photoshop/1.0/"

enum role {
    ORIENTATION,
    WIDTH,
    HEIGHT,
    X_RESOLUTION,
    Y_RESOLUTION,
    RESOLUTION_UNIT,
    OF_SAMPLES, /* true only of the same samples */
    OF_TEXELS,  /* counted in texels */
    OF_FRAME,   /* counted in fractions of the whole picture */
    OF_COLOUR,
    OF_FILE, /* points to more of the file, which is never carried over */
};

static const struct property {
    const char *space, *name; /* a NULL name is all of the namespace */
    enum role role;
} properties[] = {
    {TIFF_SPACE, "Orientation", ORIENTATION},
    {TIFF_SPACE, "ImageWidth", WIDTH},
    {TIFF_SPACE, "ImageLength", HEIGHT},
    {TIFF_SPACE, "ImageHeight", HEIGHT},
    {EXIF_SPACE, "PixelXDimension", WIDTH},
    {EXIF_SPACE, "PixelYDimension", HEIGHT},
    {TIFF_SPACE, "XResolution", X_RESOLUTION},
    {TIFF_SPACE, "YResolution", Y_RESOLUTION},
    {TIFF_SPACE, "ResolutionUnit", RESOLUTION_UNIT},
    {TIFF_SPACE, "BitsPerSample", OF_SAMPLES},
    {TIFF_SPACE, "SamplesPerPixel", OF_SAMPLES},
    {TIFF_SPACE, "PhotometricInterpretation", OF_SAMPLES},
    {TIFF_SPACE, "Compression", OF_SAMPLES},
    {TIFF_SPACE, "PlanarConfiguration", OF_SAMPLES},
    {TIFF_SPACE, "NativeDigest", OF_SAMPLES},
    {EXIF_SPACE, "NativeDigest", OF_SAMPLES},
    {"http://ns.adobe.com/xap/1.0/", "Thumbnails", OF_SAMPLES},
    {"http://ns.adobe.com/xap/1.0/", "PageInfo", OF_SAMPLES},
    {"http://ns.adobe.com/xap/1.0/g/img/", NULL, OF_SAMPLES},
    {"http://ns.google.com/photos/1.0/image/", NULL, OF_SAMPLES},
    {"http://ns.google.com/photos/1.0/depthmap/", NULL, OF_SAMPLES},
    {"http://ns.google.com/photos/1.0/container/", NULL, OF_FILE},
    {"http://ns.google.com/photos/1.0/camera/", NULL, OF_FILE},
    {"http://ns.adobe.com/hdr-gain-map/1.0/", NULL, OF_FILE},
    {"http://ns.adobe.com/xmp/note/", "HasExtendedXMP", OF_FILE},
    {EXIF_SPACE, "SubjectArea", OF_TEXELS},
    {EXIF_SPACE, "SubjectLocation", OF_TEXELS},
    {EXIF_SPACE, "FocalPlaneXResolution", OF_TEXELS},
    {EXIF_SPACE, "FocalPlaneYResolution", OF_TEXELS},
    {"http://iptc.org/std/Iptc4xmpExt/2008-02-29/", "ImageRegion", OF_TEXELS},
    {"http://ns.google.com/photos/1.0/panorama/", NULL, OF_FRAME},
    {"http://www.metadataworkinggroup.com/schemas/regions/", "Regions", OF_FRAME},
    {"http://ns.microsoft.com/photo/1.2/", "RegionInfo", OF_FRAME},
    {PHOTOSHOP_SPACE, "ICCProfile", OF_COLOUR},
    {PHOTOSHOP_SPACE, "ColorMode", OF_COLOUR},
    {EXIF_SPACE, "ColorSpace", OF_COLOUR},
};

/* A property is an element, or an attribute of one. */
static const struct property *property_named(const struct tx_xml *element, const char *name)
{
    const char *local = tx_xml_local_name(name), *space = tx_xml_namespace(element, name);
    for (size_t i = 0; i < TX_COUNT(properties); i++) {
        const struct property *property = &properties[i];
        if ((!property->name || strcmp(local, property->name) == 0) &&
            strcmp(space, property->space) == 0)
            return property;
    }
    return NULL;
}

static bool is_orientation(const struct tx_xml *element, const char *name)
{
    const struct property *property = property_named(element, name);
    return property && property->role == ORIENTATION;
}

int tx_xmp_orientation(const struct tx_metadata *metadata)
{
    const char *packet = tx_tags_text(&metadata->tags[TX_TAGS_MAIN], TIFFTAG_XMLPACKET);
    struct tx_xml *document =
        packet && strstr(packet, ":Orientation") ? tx_xml_parse(packet) : NULL;
    const char *text = NULL;
    for (struct tx_xml *node = document; node && !text; node = tx_xml_following(node)) {
        if (is_orientation(node, node->name))
            text = tx_xml_text(node);
        for (int i = 0; i < node->attribute_count; i++)
            if (is_orientation(node, node->attributes[2 * i]))
                text = node->attributes[2 * i + 1];
    }
    long value = text ? strtol(text, NULL, 10) : 0;
    tx_xml_free(document);
    return value >= ORIENTATION_TOPLEFT && value <= ORIENTATION_LEFTBOT ? (int)value
                                                                        : ORIENTATION_TOPLEFT;
}

struct editor {
    const struct tx_follow *follow;
    bool edited, lost_regions;
    char text[32];
};

static const char *whole_number(struct editor *editor, int value)
{
    snprintf(editor->text, sizeof editor->text, "%d", value);
    return editor->text;
}

static const char *resolution_value(struct editor *editor, enum role role)
{
    const struct tx_resolution *resolution = &editor->follow->result->resolution;
    uint32_t fraction[2];
    if (resolution->x == 0)
        return NULL;
    if (role == RESOLUTION_UNIT)
        return whole_number(editor, resolution->unit);
    tx_nearest_fraction(role == X_RESOLUTION ? resolution->x : resolution->y, INT32_MAX, fraction);
    snprintf(editor->text, sizeof editor->text, "%u/%u", fraction[0], fraction[1]);
    return editor->text;
}

/* The value that is true of the output: `old` itself, another, or NULL if none is. */
static const char *true_value(struct editor *editor, enum role role, const char *old)
{
    const struct tx_follow *follow = editor->follow;
    const struct tx_change *change = follow->change;
    switch (role) {
    case ORIENTATION:
        return strtol(old, NULL, 10) == change->to->orientation
                   ? old
                   : whole_number(editor, change->to->orientation);
    case WIDTH:
        return follow->moved ? whole_number(editor, change->to->width) : old;
    case HEIGHT:
        return follow->moved ? whole_number(editor, change->to->height) : old;
    case OF_FILE:
        return NULL;
    case OF_SAMPLES:
        return change->samples_changed ? NULL : old;
    case OF_TEXELS:
        return follow->moved ? NULL : old;
    case OF_FRAME:
        editor->lost_regions |= follow->reframed;
        return follow->reframed ? NULL : old;
    case OF_COLOUR:
        return change->colours_changed || change->from->model != change->to->model ? NULL : old;
    default:
        return follow->moved ? resolution_value(editor, role) : old;
    }
}

static const char *edited_value(struct editor *editor, const struct tx_xml *element,
                                const char *name, const char *old)
{
    const struct property *property = property_named(element, name);
    const char *value = property ? true_value(editor, property->role, old) : old;
    editor->edited |= value != old;
    return value;
}

static void edit_element(struct editor *editor, struct tx_xml *element)
{
    const char *old = tx_xml_text(element),
               *value = edited_value(editor, element, element->name, old);
    if (!value)
        element->removed = true;
    else if (value != old)
        tx_xml_set_text(element, value);

    for (int i = element->attribute_count - 1; i >= 0; i--) {
        const char *name = element->attributes[2 * i];
        old = element->attributes[2 * i + 1];
        value = edited_value(editor, element, name, old);
        if (value != old)
            tx_xml_set(element, name, value);
    }
}

bool tx_xmp_follow(struct tx_follow *follow, struct tx_error *err)
{
    const char *packet = tx_tags_text(follow->tags, TIFFTAG_XMLPACKET);
    if (!packet)
        return true;
    struct tx_xml *document = tx_xml_parse(packet);
    if (!document && (follow->change->samples_changed || follow->moved)) {
        tx_tags_remove(follow->tags, TIFFTAG_XMLPACKET);
        tx_follow_dropped(follow, "the XMP", "it is malformed, so it cannot be kept true");
    }
    struct editor editor = {.follow = follow};
    for (struct tx_xml *node = document; node; node = tx_xml_following(node))
        edit_element(&editor, node);
    if (editor.lost_regions)
        tx_follow_dropped(follow, "the XMP's regions", "they describe the old frame");
    bool ok =
        !editor.edited || tx_xml_store(document, follow->tags, TIFFTAG_XMLPACKET, TIFF_BYTE, err);
    tx_xml_free(document);
    return ok;
}
