#include "meta/microscopy/stack_kinds.h"

#include <stdlib.h>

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

bool tx_stack_make_room(struct tx_stack *stack, int series_count, struct tx_error *err)
{
    stack->series_count = series_count;
    stack->series = calloc(series_count, sizeof *stack->series);
    stack->planes = calloc(stack->page_count, sizeof *stack->planes);
    if (!stack->series || !stack->planes)
        return tx_fail_memory(err);
    for (int page = 0; page < stack->page_count; page++)
        stack->planes[page].series = -1;
    return true;
}

bool tx_stack_place_in_order(struct tx_stack *stack, const double sizes[TX_AXES],
                             const enum tx_stack_axis order[TX_AXES], struct tx_error *err)
{
    for (int axis = 0; axis < TX_AXES; axis++)
        if (!(sizes[axis] >= 1 && sizes[axis] == rint(sizes[axis])))
            return true;
    if (sizes[0] * sizes[1] * sizes[2] != stack->page_count)
        return true;
    if (!tx_stack_make_room(stack, 1, err))
        return false;
    for (int page = 0; page < stack->page_count; page++) {
        stack->planes[page].series = 0;
        for (int i = 0, rest = page; i < TX_AXES; rest /= (int)sizes[order[i++]])
            stack->planes[page].at[order[i]] = rest % (int)sizes[order[i]];
    }
    return true;
}

static bool differ_only_in_z(const struct tx_plane *a, const struct tx_plane *b)
{
    return a->series == b->series && a->at[TX_AXIS_C] == b->at[TX_AXIS_C] &&
           a->at[TX_AXIS_T] == b->at[TX_AXIS_T];
}

static bool runs_evenly(const struct tx_plane *planes, int pages, int count, int stride)
{
    for (int page = 0; page < pages; page++) {
        int z = page / stride % count;
        const struct tx_plane *lowest = &planes[page - z * stride];
        if (!differ_only_in_z(&planes[page], lowest) ||
            planes[page].at[TX_AXIS_Z] != planes[0].at[TX_AXIS_Z] + z)
            return false;
    }
    return pages % ((int64_t)count * stride) == 0;
}

bool tx_metadata_hides_axes(const struct tx_metadata *metadata)
{
    return metadata && metadata->stack && metadata->stack->kind == TX_STACK_OME &&
           !metadata->stack->planes;
}

bool tx_metadata_z_axis(const struct tx_metadata *metadata, int first, int pages, int *count,
                        int *stride)
{
    if (!metadata || !metadata->stack || !metadata->stack->planes)
        return false;
    const struct tx_plane *planes = metadata->stack->planes + first;
    *count = *stride = 1;
    for (int page = 1; page < pages; page++)
        if (differ_only_in_z(&planes[0], &planes[page]) && ++*count == 2)
            *stride = page;
    if (!runs_evenly(planes, pages, *count, *stride))
        *count = *stride = 0;
    return true;
}

bool tx_stack_density(const struct tx_metadata *metadata, double density[2])
{
    const struct tx_stack *stack = metadata->stack;
    if (!stack)
        return false;
    int series = stack->planes ? stack->planes[metadata->stack_page].series : -1;
    if (series >= 0 && stack->series[series].texel_size[0] > 0) {
        density[0] = 1 / stack->series[series].texel_size[0];
        density[1] = 1 / stack->series[series].texel_size[1];
        return true;
    }
    if (stack->unit == 0 || metadata->resolution.x == 0)
        return false;
    density[0] = metadata->resolution.x / stack->unit;
    density[1] = metadata->resolution.y / stack->unit;
    return true;
}

static void grow_box(struct tx_box *box, const struct tx_plane *plane, int page)
{
    if (box->count++ == 0) {
        box->first_page = page;
        memcpy(box->start, plane->at, sizeof box->start);
    }
    for (int axis = 0; axis < TX_AXES; axis++) {
        int end = TX_MAX(box->start[axis] + box->size[axis], plane->at[axis] + 1);
        box->start[axis] = TX_MIN(box->start[axis], plane->at[axis]);
        box->size[axis] = end - box->start[axis];
    }
}

bool tx_stack_find_boxes(const struct tx_stack *stack, int first_page, int page_count,
                         struct tx_box *boxes)
{
    memset(boxes, 0, stack->series_count * sizeof *boxes);
    for (int page = first_page; page < first_page + page_count; page++)
        if (stack->planes[page].series >= 0)
            grow_box(&boxes[stack->planes[page].series], &stack->planes[page], page);
    for (int i = 0; i < stack->series_count; i++)
        if ((double)boxes[i].size[0] * boxes[i].size[1] * boxes[i].size[2] != boxes[i].count)
            return false;
    return true;
}
