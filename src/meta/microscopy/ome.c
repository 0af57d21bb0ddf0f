/* OME-XML: each Image is a series, whose TiffData elements say which page holds which plane. */
#include "meta/microscopy/ome_parts.h"

#include <stdlib.h>

static const char *const size_names[TX_AXES] = {"SizeC", "SizeZ", "SizeT"};
static const char *const first_names[TX_AXES] = {"FirstC", "FirstZ", "FirstT"};
static const char *const length_names[2] = {"PhysicalSizeX", "PhysicalSizeY"};
static const char *const unit_names[2] = {"PhysicalSizeXUnit", "PhysicalSizeYUnit"};

/* SizeC counts samples, of which a plane may hold several. */
static int samples_in_plane(const struct tx_xml *pixels)
{
    return TX_MAX(tx_ome_number(tx_xml_child(pixels, "Channel"), "SamplesPerPixel", 1), 1);
}

static double unit_of(const struct tx_xml *pixels, int axis)
{
    const char *unit = tx_xml_get(pixels, unit_names[axis]);
    return unit ? tx_unit_metres(unit, strlen(unit)) : 1e-6;
}

struct shape {
    int size[TX_AXES];
    enum tx_shape_axis order[TX_AXES]; /* fastest first */
};

static bool read_shape(const struct tx_xml *pixels, struct shape *shape)
{
    const char *order = tx_xml_get(pixels, "DimensionOrder");
    if (!order || strlen(order) != 2 + TX_AXES)
        return false;
    for (int axis = 0; axis < TX_AXES; axis++) {
        const char *letter = strchr(order + 2, TX_AXIS_LETTERS[axis]);
        if (!letter)
            return false;
        shape->order[letter - order - 2] = axis;
        shape->size[axis] = tx_ome_number(pixels, size_names[axis], 1);
    }
    shape->size[TX_AXIS_C] /= samples_in_plane(pixels);
    return shape->size[0] && shape->size[1] && shape->size[2];
}

/* False after the last plane. */
static bool step_plane(const struct shape *shape, int at[TX_AXES])
{
    for (int i = 0; i < TX_AXES; i++) {
        if (++at[shape->order[i]] < shape->size[shape->order[i]])
            return true;
        at[shape->order[i]] = 0;
    }
    return false;
}

/* A data set may be spread over files that all carry the same description. */
static bool is_in_this_file(const struct tx_xml *data, const char *own_uuid)
{
    const struct tx_xml *uuid = tx_xml_child(data, "UUID");
    return !uuid || !own_uuid || strcmp(tx_xml_text(uuid), own_uuid) == 0;
}

/* False if a page is claimed twice. `data` is NULL for a series that has no TiffData. */
static bool place_run(struct tx_stack *stack, int series, const struct shape *shape,
                      const struct tx_xml *data)
{
    struct tx_plane plane = {.series = series};
    for (int axis = 0; axis < TX_AXES; axis++)
        plane.at[axis] = tx_ome_number(data, first_names[axis], 0);
    int page = tx_ome_number(data, "IFD", 0);
    int count =
        tx_ome_number(data, "NumPlanes", tx_xml_get(data, "IFD") ? 1 : stack->shape->page_count);
    count = tx_ome_number(data, "PlaneCount", count);
    for (bool more = true; more && count-- > 0 && page < stack->shape->page_count; page++) {
        if (stack->shape->planes[page].series >= 0)
            return false;
        stack->shape->planes[page] = plane;
        more = step_plane(shape, plane.at);
    }
    return true;
}

static bool place_series(struct tx_stack *stack, int series, const struct tx_xml *pixels,
                         const char *own_uuid)
{
    struct shape shape;
    if (!read_shape(pixels, &shape))
        return false;
    double x = tx_xml_get_number(pixels, length_names[0], 0) * unit_of(pixels, 0);
    double y = tx_xml_get_number(pixels, length_names[1], 0) * unit_of(pixels, 1);
    if (x > 0 && y > 0)
        stack->shape->series[series] = (struct tx_series){{x, y}};

    const struct tx_xml *data = tx_xml_child(pixels, "TiffData");
    if (!data)
        return stack->shape->series_count > 1 || place_run(stack, series, &shape, NULL);
    for (; data; data = tx_xml_sibling(data, "TiffData"))
        if (is_in_this_file(data, own_uuid) && !place_run(stack, series, &shape, data))
            return false;
    return true;
}

bool tx_ome_place(struct tx_stack *stack, const char *path, struct tx_error *err)
{
    struct tx_xml *document = tx_ome_load(tx_stack_description(stack), path);
    struct tx_xml *root = tx_xml_child(document, "OME"), *first = tx_xml_child(root, "Image");
    int count = 0;
    for (struct tx_xml *image = first; image; image = tx_xml_sibling(image, "Image"))
        count++;
    bool ok = !count || tx_shape_make_room(stack->shape, count, err), placed = ok && count;
    struct tx_xml *image = first;
    for (int series = 0; placed && series < count; series++, image = tx_xml_sibling(image, "Image"))
        placed =
            place_series(stack, series, tx_xml_child(image, "Pixels"), tx_xml_get(root, "UUID"));
    if (placed)
        return tx_ome_take_apart(document, count, &stack->ome, err);
    free(stack->shape->planes);
    stack->shape->planes = NULL;
    stack->shape->hides_axes = true;
    tx_xml_free(document);
    return ok;
}

static void remove_children(struct tx_xml *parent, const char *name)
{
    for (struct tx_xml *child = tx_xml_child(parent, name); child;
         child = tx_xml_sibling(child, name))
        child->removed = true;
}

static const char *const type_names[TX_TYPE_COUNT] = {
    [TX_U8] = "uint8",  [TX_U16] = "uint16", [TX_U32] = "uint32", [TX_I8] = "int8",
    [TX_I16] = "int16", [TX_I32] = "int32",  [TX_F32] = "float",  [TX_F64] = "double",
};

static void follow_texel_size(const struct tx_follow *follow, struct tx_xml *pixels)
{
    if (!follow->moved ||
        !(tx_xml_get(pixels, length_names[0]) || tx_xml_get(pixels, length_names[1])))
        return;
    /* The size along y is worked on in the unit of x. */
    double units = unit_of(pixels, 1) / unit_of(pixels, 0);
    if (!isnormal(units))
        units = 1;
    double x = tx_xml_get_number(pixels, length_names[0], NAN);
    double y = tx_xml_get_number(pixels, length_names[1], x / units) * units;
    double size[2] = {isnan(x) ? y : x, y};
    bool holds = tx_follow_texel_size(follow, size);
    size[1] /= units;
    for (int axis = 0; axis < 2; axis++) {
        if (holds && tx_xml_get(pixels, length_names[axis]))
            tx_xml_set_number(pixels, length_names[axis], size[axis]);
        else
            tx_xml_set(pixels, length_names[axis], NULL);
    }
    if (!holds)
        tx_follow_dropped(follow, "OME's physical size", "the warp leaves texels no one size");
}

/* False if the series is unlike the first page, so that what became of it is not known. */
static bool follow_samples(const struct tx_follow *follow, struct tx_xml *pixels, bool is_first)
{
    const struct tx_image *from = follow->change->from, *to = follow->change->to;
    bool alike = is_first || (tx_ome_number(pixels, "SizeX", 0) == from->width &&
                              tx_ome_number(pixels, "SizeY", 0) == from->height &&
                              samples_in_plane(pixels) == tx_image_bands(from));
    bool retyped = from->type != to->type || from->bits != to->bits;
    if (!alike && (follow->moved || retyped || tx_image_bands(from) != tx_image_bands(to)))
        return false;
    if (alike) {
        tx_xml_set_number(pixels, "SizeX", to->width);
        tx_xml_set_number(pixels, "SizeY", to->height);
        follow_texel_size(follow, pixels);
    }
    if (retyped)
        tx_xml_set(pixels, tx_xml_get(pixels, "PixelType") ? "PixelType" : "Type",
                   type_names[to->type]);
    if (retyped || follow->change->values_changed)
        tx_xml_set(pixels, "SignificantBits", NULL);
    if (tx_xml_get(pixels, "BigEndian"))
        tx_xml_set(pixels, "BigEndian", "false");
    if (alike && tx_image_bands(from) != tx_image_bands(to))
        for (struct tx_xml *channel = tx_xml_child(pixels, "Channel"); channel;
             channel = tx_xml_sibling(channel, "Channel"))
            tx_xml_set_number(channel, "SamplesPerPixel", tx_image_bands(to));
    if (samples_in_plane(pixels) > 1 || tx_xml_get(pixels, "Interleaved"))
        tx_xml_set(pixels, "Interleaved", samples_in_plane(pixels) > 1 ? "true" : "false");
    return type_names[to->type];
}

static bool is_in_box(const struct tx_box *box, int axis, int index)
{
    return index >= box->start[axis] && index - box->start[axis] < box->size[axis];
}

static void follow_plane(const struct tx_follow *follow, struct tx_xml *plane,
                         const struct tx_box *box)
{
    for (int axis = 0; axis < TX_AXES; axis++) {
        int index = tx_ome_number(plane, tx_ome_plane_names[axis], 0);
        tx_xml_set_number(plane, tx_ome_plane_names[axis], index - box->start[axis]);
    }
    if (follow->reframed) {
        tx_xml_set(plane, "PositionX", NULL);
        tx_xml_set(plane, "PositionY", NULL);
    }
    if (follow->change->samples_changed)
        remove_children(plane, "HashSHA1");
    plane->removed |= follow->change->projected;
}

static void follow_axes(const struct tx_follow *follow, struct tx_xml *pixels,
                        const struct tx_box *box)
{
    for (int axis = 0; axis < TX_AXES; axis++)
        tx_xml_set_number(pixels, size_names[axis],
                          box->size[axis] *
                              (axis == TX_AXIS_C ? (double)samples_in_plane(pixels) : 1));
    if (follow->change->projected) {
        tx_xml_set(pixels, "PhysicalSizeZ", NULL);
        tx_xml_set(pixels, "PhysicalSizeZUnit", NULL);
    }
    int index = 0;
    for (struct tx_xml *channel = tx_xml_child(pixels, "Channel"); channel;
         channel = tx_xml_sibling(channel, "Channel"))
        channel->removed = !is_in_box(box, TX_AXIS_C, index++);
    for (struct tx_xml *plane = tx_xml_child(pixels, "Plane"); plane;
         plane = tx_xml_sibling(plane, "Plane"))
        follow_plane(follow, plane, box);
}

/* Where a series' next TiffData goes, and the run of pages that its last one describes. */
struct cursor {
    struct tx_xml *pixels, *previous;
    struct shape shape;
    int next_page, next_at[TX_AXES], count;
};

static void open_cursor(struct cursor *cursor, struct tx_xml *pixels)
{
    *cursor = (struct cursor){.pixels = pixels, .next_page = -1};
    read_shape(pixels, &cursor->shape);
    remove_children(pixels, "BinData");
    remove_children(pixels, "MetadataOnly");
    for (struct tx_xml *channel = tx_xml_child(pixels, "Channel"); channel;
         channel = tx_xml_sibling(channel, "Channel"))
        cursor->previous = channel;
}

static void add_page(struct cursor *cursor, int page, const struct tx_plane *plane)
{
    if (page != cursor->next_page || memcmp(plane->at, cursor->next_at, sizeof plane->at) != 0) {
        cursor->previous = tx_xml_insert(cursor->pixels, cursor->previous, "TiffData");
        cursor->count = 0;
        if (!cursor->previous)
            return;
        tx_xml_set_number(cursor->previous, "IFD", page);
        for (int axis = 0; axis < TX_AXES; axis++)
            tx_xml_set_number(cursor->previous, first_names[axis], plane->at[axis]);
    }
    if (cursor->previous)
        tx_xml_set_number(cursor->previous, "PlaneCount", ++cursor->count);
    cursor->next_page = page + 1;
    memcpy(cursor->next_at, plane->at, sizeof plane->at);
    step_plane(&cursor->shape, cursor->next_at);
}

/* Takes out what is drawn on the image or shows it; with --strip, all but its shape and size. */
static void prune(const struct tx_follow *follow, struct tx_xml *root, bool lost_images)
{
    const struct tx_change *change = follow->change;
    bool regions_hold = !follow->moved && tx_follow_keeps_all_pages(change), lost_regions = false;
    for (struct tx_xml *node = tx_xml_following(root); node; node = tx_xml_following(node)) {
        bool region = tx_xml_is(node, "ROI") || tx_xml_is(node, "ROIRef");
        bool essential = tx_xml_is(node, "Image") || tx_xml_is(node, "Pixels") ||
                         tx_xml_is(node, "Channel") || tx_xml_is(node, "TiffData");
        lost_regions |= region && !regions_hold;
        node->removed = (region && !regions_hold) || (change->strip && !essential) ||
                        (change->samples_changed && tx_xml_is(node, "Thumbnail")) ||
                        (lost_images && tx_xml_is(node, "ImageRef"));
        if (change->strip && tx_xml_is(node, "Image"))
            tx_xml_set(node, "Name", NULL);
    }
    if (lost_regions && !change->strip)
        tx_follow_dropped(follow, "OME's regions", "they describe the old image");
    tx_xml_set(root, "UUID", NULL);
}

static bool follow_images(const struct tx_follow *follow, const struct tx_selection *selection,
                          struct tx_xml *root, struct cursor *cursors)
{
    bool lost_images = false;
    struct tx_xml *image = tx_xml_child(root, "Image");
    for (int series = 0; series < follow->source->stack->shape->series_count; series++) {
        const struct tx_box *box = &selection->boxes[series];
        lost_images |= !box->count;
        if (!box->count)
            continue;
        struct tx_xml *pixels = tx_xml_child(image, "Pixels");
        image = tx_xml_sibling(image, "Image");
        if (!follow_samples(follow, pixels, box->first_page == 0))
            return false;
        follow_axes(follow, pixels, box);
        open_cursor(&cursors[series], pixels);
    }
    for (int page = 0; page < follow->change->page_count; page++)
        if (selection->planes[page].series >= 0)
            add_page(&cursors[selection->planes[page].series], page, &selection->planes[page]);
    prune(follow, root, lost_images);
    return tx_xml_child(root, "Image");
}

bool tx_ome_follow(struct tx_follow *follow, const struct tx_selection *selection,
                   struct tx_error *err)
{
    const struct tx_stack *stack = follow->source->stack;
    struct tx_xml *document = tx_ome_assemble(stack->ome, selection);
    struct cursor *cursors = calloc(stack->shape->series_count, sizeof *cursors);
    bool ok = (document && cursors) || tx_fail_memory(err);
    if (ok && follow_images(follow, selection, tx_xml_child(document, "OME"), cursors)) {
        follow->result->stack_kind = TX_STACK_OME;
        ok = tx_xml_store(document, follow->tags, TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, err);
    }
    free(cursors);
    tx_xml_free(document);
    return ok;
}
