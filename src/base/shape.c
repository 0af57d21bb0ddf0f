#include "base/shape.h"

#include "kernels/target.h"

#include <stdlib.h>

bool tx_shape_make_room(struct tx_shape *shape, int series_count, struct tx_error *err)
{
    shape->series_count = series_count;
    shape->series = calloc(series_count, sizeof *shape->series);
    shape->planes = calloc(shape->page_count, sizeof *shape->planes);
    if (!shape->series || !shape->planes)
        return tx_fail_memory(err);
    for (int page = 0; page < shape->page_count; page++)
        shape->planes[page].series = -1;
    return true;
}

void tx_shape_free(struct tx_shape *shape)
{
    free(shape->series);
    free(shape->planes);
}

bool tx_shape_place_in_order(struct tx_shape *shape, const double sizes[TX_AXES],
                             const enum tx_shape_axis order[TX_AXES], struct tx_error *err)
{
    for (int axis = 0; axis < TX_AXES; axis++)
        if (!(sizes[axis] >= 1 && sizes[axis] == rint(sizes[axis])))
            return true;
    if (sizes[0] * sizes[1] * sizes[2] != shape->page_count)
        return true;
    if (!tx_shape_make_room(shape, 1, err))
        return false;
    for (int page = 0; page < shape->page_count; page++) {
        shape->planes[page].series = 0;
        for (int i = 0, rest = page; i < TX_AXES; rest /= (int)sizes[order[i++]])
            shape->planes[page].at[order[i]] = rest % (int)sizes[order[i]];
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

bool tx_shape_z_axis(const struct tx_shape *shape, int first, int pages, int *count, int *stride)
{
    if (!shape->planes)
        return false;
    const struct tx_plane *planes = shape->planes + first;
    *count = *stride = 1;
    for (int page = 1; page < pages; page++)
        if (differ_only_in_z(&planes[0], &planes[page]) && ++*count == 2)
            *stride = page;
    if (!runs_evenly(planes, pages, *count, *stride))
        *count = *stride = 0;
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

bool tx_shape_find_boxes(const struct tx_shape *shape, struct tx_box *boxes)
{
    memset(boxes, 0, shape->series_count * sizeof *boxes);
    for (int page = 0; page < shape->page_count; page++)
        if (shape->planes[page].series >= 0)
            grow_box(&boxes[shape->planes[page].series], &shape->planes[page], page);
    for (int i = 0; i < shape->series_count; i++)
        if ((double)boxes[i].size[0] * boxes[i].size[1] * boxes[i].size[2] != boxes[i].count)
            return false;
    return true;
}
