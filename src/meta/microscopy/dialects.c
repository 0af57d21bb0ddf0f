/* Tells whose description a stack has, and hands reading and writing it to that dialect. */
#include "meta/microscopy/stack_kinds.h"

#include <stdlib.h>

static enum tx_stack_kind kind_of(const char *description)
{
    if (!description)
        return TX_STACK_NONE;
    if (strncmp(description, "ImageJ=", 7) == 0 || strncmp(description, "SCIFIO=", 7) == 0)
        return TX_STACK_IMAGEJ;
    if (description[0] == '{')
        return strstr(description, "\"shape\":") ? TX_STACK_TIFFFILE : TX_STACK_NONE;
    bool xml = description[strspn(description, " \t\r\n\xef\xbb\xbf")] == '<';
    return xml && (strstr(description, "<OME") || strstr(description, ":OME ")) ? TX_STACK_OME
                                                                                : TX_STACK_NONE;
}

static bool load(const struct tx_directory *directory, int id, struct tx_tags *tags,
                 struct tx_error *err)
{
    const struct tx_entry *entry = tx_directory_find(directory, id);
    return !entry || tx_entry_load(directory->container, entry, tags, err);
}

bool tx_stack_read(const struct tx_directory *first, struct tx_stack **result, int *frames,
                   struct tx_error *err)
{
    struct tx_stack *stack = calloc(1, sizeof *stack);
    *result = NULL;
    if (!stack)
        return tx_fail_memory(err);
    stack->big_endian = first->container->big_endian;
    bool ok = load(first, TIFFTAG_IMAGEDESCRIPTION, &stack->tags, err) &&
              load(first, TX_TAG_IMAGEJ_SIZES, &stack->tags, err) &&
              load(first, TX_TAG_IMAGEJ_BLOCKS, &stack->tags, err);
    const char *description = tx_stack_description(stack);
    const struct tx_entry *planes = tx_directory_find(first, TX_TAG_METAMORPH_PLANES);
    stack->kind = kind_of(description);

    double claimed = stack->kind == TX_STACK_IMAGEJ     ? tx_imagej_frames(description)
                     : stack->kind == TX_STACK_TIFFFILE ? tx_tifffile_frames(description, first)
                     : planes                           ? (double)planes->count
                                                        : 1;
    *frames = (int)fmin(fmax(claimed, 1), INT_MAX);
    if (ok && stack->kind != TX_STACK_NONE)
        *result = stack;
    else
        tx_stack_free(stack);
    return ok;
}

void tx_stack_free(struct tx_stack *stack)
{
    if (!stack)
        return;
    tx_tags_free(&stack->tags);
    tx_ome_parts_free(stack->ome);
    free(stack);
}

bool tx_stack_place_pages(struct tx_stack *stack, struct tx_shape *shape, const char *path,
                          struct tx_error *err)
{
    if (!stack)
        return true;
    stack->shape = shape;
    return stack->kind == TX_STACK_IMAGEJ ? tx_imagej_place(stack, err)
           : stack->kind == TX_STACK_OME  ? tx_ome_place(stack, path, err)
                                          : tx_tifffile_place(stack, err);
}

void tx_metadata_join_stack(struct tx_metadata *metadata, const struct tx_stack *stack, int page)
{
    struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN];
    enum tx_stack_kind own = kind_of(tx_tags_text(tags, TIFFTAG_IMAGEDESCRIPTION));
    if (own == TX_STACK_IMAGEJ || own == TX_STACK_OME)
        tx_tags_remove(tags, TIFFTAG_IMAGEDESCRIPTION);
    metadata->stack = stack;
    metadata->stack_page = page;
}

double tx_unit_metres(const char *name, size_t length)
{
    static const struct {
        const char *name;
        double metres;
    } units[] = {
        {"pm", 1e-12},       {"\xc3\x85", 1e-10}, {"\\u00C5", 1e-10},
        {"nm", 1e-9},        {"um", 1e-6},        {"\xc2\xb5m", 1e-6},
        {"\xce\xbcm", 1e-6}, {"\\u00B5m", 1e-6},  {"\xb5m", 1e-6},
        {"micron", 1e-6},    {"microns", 1e-6},   {"micrometer", 1e-6},
        {"mm", 1e-3},        {"cm", 1e-2},        {"m", 1},
        {"meter", 1},        {"km", 1e3},         {"in", 0.0254},
        {"inch", 0.0254},    {"inches", 0.0254},
    };
    for (size_t i = 0; i < TX_COUNT(units); i++)
        if (strlen(units[i].name) == length && memcmp(units[i].name, name, length) == 0)
            return units[i].metres;
    return 0;
}

bool tx_stack_density(const struct tx_metadata *metadata, double density[2])
{
    const struct tx_stack *stack = metadata->stack;
    if (!stack)
        return false;
    int series = stack->shape->planes ? stack->shape->planes[metadata->stack_page].series : -1;
    if (series >= 0 && stack->shape->series[series].texel_size[0] > 0) {
        density[0] = 1 / stack->shape->series[series].texel_size[0];
        density[1] = 1 / stack->shape->series[series].texel_size[1];
        return true;
    }
    if (stack->unit == 0 || metadata->resolution.x == 0)
        return false;
    density[0] = metadata->resolution.x / stack->unit;
    density[1] = metadata->resolution.y / stack->unit;
    return true;
}

/* The source page that an output page is, or is the projection from. */
static int source_page(const struct tx_change *change, int page)
{
    int stride = change->z_stride;
    if (change->projected)
        page = page / stride * stride * change->z_count + page % stride;
    return change->first_page + page;
}

static bool select_planes(const struct tx_follow *follow, struct tx_selection *selection,
                          struct tx_error *err)
{
    const struct tx_stack *stack = follow->source->stack;
    const struct tx_change *change = follow->change;
    if (!stack->shape->planes || change->stacked ||
        source_page(change, change->page_count - 1) >= stack->shape->page_count)
        return true;
    struct tx_plane *planes = selection->planes = calloc(change->page_count, sizeof *planes);
    selection->boxes = calloc(stack->shape->series_count, sizeof *selection->boxes);
    if (!planes || !selection->boxes)
        return tx_fail_memory(err);
    for (int page = 0; page < change->page_count; page++)
        planes[page] = stack->shape->planes[source_page(change, page)];
    struct tx_shape output = {.page_count = change->page_count,
                              .series_count = stack->shape->series_count,
                              .planes = planes};
    if (!tx_shape_find_boxes(&output, selection->boxes)) {
        free(planes);
        selection->planes = NULL;
        return true;
    }
    for (int page = 0; page < change->page_count; page++)
        for (int axis = 0; axis < TX_AXES && planes[page].series >= 0; axis++)
            planes[page].at[axis] -= selection->boxes[planes[page].series].start[axis];
    return true;
}

/* Without its description, a page states the size of its texels as any TIFF or PNG does. */
static void keep_size_as_resolution(struct tx_follow *follow)
{
    double density[2];
    if (!tx_stack_density(follow->source, density))
        return;
    double size[2] = {100 / density[0], 100 / density[1]};
    follow->result->resolution = (struct tx_resolution){0};
    if (tx_follow_texel_size(follow, size))
        follow->result->resolution =
            (struct tx_resolution){1 / size[0], 1 / size[1], RESUNIT_CENTIMETER};
    else
        tx_follow_dropped(follow, "the resolution", "the warp leaves texels no one size");
}

static bool follow_description(struct tx_follow *follow, const struct tx_selection *selection,
                               struct tx_error *err)
{
    const struct tx_stack *stack = follow->source->stack;
    if (stack->kind == TX_STACK_IMAGEJ) {
        if (stack->shape->planes && !selection->planes)
            tx_follow_dropped(follow, "ImageJ's axes", "the pages do not fill them");
        return tx_imagej_follow(follow, selection, err);
    }
    if (selection->planes && !tx_ome_follow(follow, selection, err))
        return false;
    if (follow->result->stack_kind == TX_STACK_NONE) {
        tx_follow_dropped(follow, "the OME description", "it does not fit the output's pages");
        keep_size_as_resolution(follow);
    }
    return true;
}

bool tx_stack_follow(struct tx_follow *follow, struct tx_error *err)
{
    const struct tx_stack *stack = follow->source->stack;
    const struct tx_change *change = follow->change;
    bool describes_all = stack && stack->kind != TX_STACK_TIFFFILE;
    if (describes_all && (change->to_picture || change->stacked)) {
        if (stack->kind == TX_STACK_OME || stack->shape->page_count > 1)
            tx_notice(change->path, "dropped the ImageJ or OME description: only the size of "
                                    "a texel carries over to a PNG or a new stack");
        keep_size_as_resolution(follow);
        return true;
    }
    const char *own = tx_tags_text(&follow->source->tags[TX_TAGS_MAIN], TIFFTAG_IMAGEDESCRIPTION);
    /* Later pages have no description to state the size that only OME's knew. */
    if (describes_all && stack->kind == TX_STACK_OME &&
        follow->result->resolution.unit <= RESUNIT_NONE)
        keep_size_as_resolution(follow);
    bool shaped = !follow->source->from_picture && kind_of(own) == TX_STACK_TIFFFILE;
    bool first = stack && change->page == 0;
    struct tx_selection selection = {0};
    bool ok = (!first || !(describes_all || shaped) || select_planes(follow, &selection, err)) &&
              (!shaped || tx_tifffile_follow(follow, &selection, err)) &&
              (!first || !describes_all || follow_description(follow, &selection, err));
    free(selection.boxes);
    free(selection.planes);
    return ok;
}
