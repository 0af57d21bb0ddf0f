/* Where a warp samples, and how wide its filter is there. Always in double, and always from the
 * output's absolute index, so that tiling cannot change a coordinate. */
#pragma once

#include "kernels/filters.h"

/* A filter widens no more than this, which bounds the window that one output needs. */
#define TX_MAX_WIDENING 256.0

/* A filter widened over more texels than this takes one texel from each cell of a coarser grid. */
#define TX_MAX_EXACT_AREA (32.0 * 32.0)

TX_KERNEL bool tx_point_is_finite(const double point[2])
{
    return fabs(point[0]) < (double)INFINITY && fabs(point[1]) < (double)INFINITY;
}

TX_KERNEL double tx_matrix_row(const double *row, double x, double y)
{
    return fma(row[0], x, fma(row[1], y, row[2]));
}

TX_KERNEL void tx_map_point(const struct tx_task *task, int x, int y, double point[2])
{
    const uint8_t *row = task->map.data + (size_t)(y - task->map.rect.y) * task->map.pitch;
    for (int a = 0; a < 2; a++) {
        size_t i = 2 * (size_t)(x - task->map.rect.x) + a;
        bool single = task->stage.warp.map_type == TX_F32;
        point[a] = single ? ((const float *)row)[i] : ((const double *)row)[i];
    }
}

/* The input coordinates of the centre of output (x, y). */
TX_KERNEL void tx_warp_point(const struct tx_task *task, enum tx_mapping mapping, int x, int y,
                             double point[2])
{
    if (mapping == TX_MAP) {
        tx_map_point(task, x, y, point);
        return;
    }
    const double *matrix = task->stage.warp.matrix;
    point[0] = tx_matrix_row(matrix, x + 0.5, y + 0.5);
    point[1] = tx_matrix_row(matrix + 3, x + 0.5, y + 0.5);
    if (mapping == TX_PERSPECTIVE) {
        double w = tx_matrix_row(matrix + 6, x + 0.5, y + 0.5);
        point[0] /= w;
        point[1] /= w;
    }
}

/* The change of a map from `from` to its point for output (x, y), and the square of its length.
 * That is infinite if there is no such point. */
TX_KERNEL double tx_map_step(const struct tx_task *task, const double from[2], int x, int y,
                             double to[2], double step[2])
{
    to[0] = to[1] = NAN;
    if (x >= 0 && y >= 0 && x < task->stage.width && y < task->stage.height)
        tx_map_point(task, x, y, to);
    for (int a = 0; a < 2; a++)
        step[a] = to[a] - from[a];
    double length = step[0] * step[0] + step[1] * step[1];
    return length < (double)INFINITY ? length : (double)INFINITY;
}

/* How a map changes along one axis, up to its sign: the shorter of the steps to the two
 * neighbours, so that a jump widens no filter. With one neighbour, the step beyond it stands in. */
TX_KERNEL void tx_map_slope(const struct tx_task *task, int x, int y, int dx, int dy,
                            const double point[2], double slope[2])
{
    double before[2], after[2], back[2], ahead[2];
    double back_length = tx_map_step(task, point, x - dx, y - dy, before, back);
    double ahead_length = tx_map_step(task, point, x + dx, y + dy, after, ahead);
    bool lacks_back = back_length == (double)INFINITY,
         lacks_ahead = ahead_length == (double)INFINITY;
    if (lacks_back && !lacks_ahead)
        back_length = tx_map_step(task, after, x + 2 * dx, y + 2 * dy, before, back);
    if (lacks_ahead && !lacks_back)
        ahead_length = tx_map_step(task, before, x - 2 * dx, y - 2 * dy, after, ahead);
    for (int a = 0; a < 2; a++)
        slope[a] = lacks_back && lacks_ahead ? 0 : back_length < ahead_length ? back[a] : ahead[a];
}

/* jacobian[b][a] is the change of input coordinate a with output coordinate b. */
TX_KERNEL void tx_warp_jacobian(const struct tx_task *task, int x, int y, const double point[2],
                                double jacobian[2][2])
{
    if (task->stage.warp.mapping == TX_MAP) {
        tx_map_slope(task, x, y, 1, 0, point, jacobian[0]);
        tx_map_slope(task, x, y, 0, 1, point, jacobian[1]);
        return;
    }
    const double *matrix = task->stage.warp.matrix;
    double inverse_w = 1 / tx_matrix_row(matrix + 6, x + 0.5, y + 0.5);
    for (int b = 0; b < 2; b++)
        for (int a = 0; a < 2; a++)
            jacobian[b][a] = (matrix[3 * a + b] - point[a] * matrix[6 + b]) * inverse_w;
}

/* Where the filter's support ends along u or v, whose row of the inverse of S is (a, b). A box
 * ends half a texel beyond its edge. */
TX_KERNEL double tx_support(enum tx_filter_id filter, double a, double b)
{
    if (filter == TX_AREA || filter == TX_MODE)
        return 0.5 + 0.5 * sqrt(a * a + b * b);
    return tx_filter_radius(filter);
}

/* S is sqrt(J J^T) with its eigenvalues raised to 1. A symmetric 2x2 matrix with eigenvalues e1
 * and e2 is (e1 + e2)/2 I + (e1 - e2)/2 N, where the reflection N depends only on the axes; so
 * J J^T gives N, and N gives both S and its inverse. */
TX_KERNEL struct tx_footprint tx_footprint_of(enum tx_filter_id filter, const double j[2][2])
{
    double xx = j[0][0] * j[0][0] + j[1][0] * j[1][0];
    double yy = j[0][1] * j[0][1] + j[1][1] * j[1][1];
    double xy = j[0][0] * j[0][1] + j[1][0] * j[1][1];
    double half_gap = (xx - yy) / 2;
    double spread = sqrt(half_gap * half_gap + xy * xy);
    double major = sqrt((xx + yy) / 2 + spread);
    double minor = fabs(j[0][0] * j[1][1] - j[0][1] * j[1][0]) / major;

    struct tx_footprint footprint;
    footprint.unit = major < 1 + 1e-13; /* a rotation, to within rounding */
    bool overflowed = !(major < (double)INFINITY);
    major = footprint.unit ? 1 : overflowed ? TX_MAX_WIDENING : TX_MIN(major, TX_MAX_WIDENING);
    minor = footprint.unit || overflowed ? major : TX_CLAMP(minor, 1, major);
    double cosine = major > minor && spread > 0 ? half_gap / spread : 0;
    double sine = major > minor && spread > 0 ? xy / spread : 0;

    double mean = (1 / major + 1 / minor) / 2, gap = (1 / major - 1 / minor) / 2;
    footprint.uu = mean + gap * cosine;
    footprint.vv = mean - gap * cosine;
    footprint.uv = gap * sine;
    mean = (major + minor) / 2;
    gap = (major - minor) / 2;
    double u = tx_support(filter, footprint.uu, footprint.uv);
    double v = tx_support(filter, footprint.vv, footprint.uv);
    footprint.reach[0] = (mean + gap * cosine) * u + fabs(gap * sine) * v;
    footprint.reach[1] = (mean - gap * cosine) * v + fabs(gap * sine) * u;
    footprint.excess = major * minor / TX_MAX_EXACT_AREA;
    return footprint;
}

TX_KERNEL struct tx_footprint tx_warp_footprint(const struct tx_task *task, int x, int y,
                                                const double point[2])
{
    if (!task->stage.warp.varying)
        return task->stage.warp.footprint;
    double jacobian[2][2];
    tx_warp_jacobian(task, x, y, point, jacobian);
    return tx_footprint_of(task->stage.warp.filter, jacobian);
}

/* Brings a finite point near the image. False if its output is simply the border value: the point
 * is outside under `skip`, or nothing within `reach` of it is inside under `border`. */
TX_KERNEL bool tx_warp_settle(const struct tx_stage *stage, const double reach[2], double point[2])
{
    bool sampled = true;
    for (int a = 0; a < 2; a++) {
        const struct tx_axis *axis = &stage->axis[a];
        double margin = axis->address == TX_BORDER ? reach[a] : 0;
        if (tx_address_has_outside(axis->address))
            sampled &= point[a] >= -margin && point[a] < axis->size + margin;
        point[a] = tx_address_reduce(axis->address, point[a], axis->size);
    }
    return sampled;
}

/* The taps of one output. Offsets are from `base`, so that they stay small and exact. */
struct tx_taps {
    int base[2];
    real fraction[2]; /* the sample point, from the centre of texel `base` */
    int low[2], high[2];
    real uu, uv, vv;
    real box[2]; /* for `area`: the box's width in texels along u and v */
    int stride;  /* 1, or the side of the cells from each of which one texel is taken */
};

/* All but the stride. */
TX_KERNEL struct tx_taps tx_tap_box(const struct tx_footprint *footprint, const double point[2])
{
    struct tx_taps taps;
    TX_UNROLL
    for (int a = 0; a < 2; a++) {
        double base = floor(point[a] - 0.5);
        double fraction = point[a] - 0.5 - base;
        taps.base[a] = (int)base;
        taps.fraction[a] = (real)fraction;
        taps.low[a] = (int)floor(fraction - footprint->reach[a]) + 1;
        taps.high[a] = (int)ceil(fraction + footprint->reach[a]) - 1;
    }
    taps.uu = (real)footprint->uu;
    taps.uv = (real)footprint->uv;
    taps.vv = (real)footprint->vv;
    taps.box[0] = 1 / tx_sqrt(tx_fma(taps.uu, taps.uu, taps.uv * taps.uv));
    taps.box[1] = 1 / tx_sqrt(tx_fma(taps.vv, taps.vv, taps.uv * taps.uv));
    taps.stride = 1;
    return taps;
}

TX_KERNEL struct tx_taps tx_taps_of(const struct tx_footprint *footprint, const double point[2])
{
    struct tx_taps taps = tx_tap_box(footprint, point);
    taps.stride = footprint->excess > 1 + 1e-9 ? (int)ceil(sqrt(footprint->excess)) : 1;
    return taps;
}

/* The filter along u (axis 0) or v. */
TX_KERNEL real tx_tap_factor(enum tx_filter_id filter, const struct tx_taps *taps, int a, real x)
{
    return filter == TX_AREA ? tx_box_overlap(x, taps->box[a]) : tx_filter_weight(filter, x);
}

TX_KERNEL real tx_tap_weight(enum tx_filter_id filter, const struct tx_taps *taps, int i, int j)
{
    real dx = (real)i - taps->fraction[0], dy = (real)j - taps->fraction[1];
    real u = tx_fma(taps->uu, dx, taps->uv * dy);
    real v = tx_fma(taps->uv, dx, taps->vv * dy);
    return tx_tap_factor(filter, taps, 0, u) * tx_tap_factor(filter, taps, 1, v);
}

/* A footprint with no more columns than this is summed over its whole bounding box. */
enum { TX_NARROW_TAPS = 16 };

/* Narrows row `j` of a slanted footprint to the taps that can have weight. */
TX_KERNEL void tx_tap_row(enum tx_filter_id filter, const struct tx_taps *taps, int j, int *low,
                          int *high)
{
    *low = taps->low[0];
    *high = taps->high[0];
    if (*high - *low < TX_NARROW_TAPS || tx_abs(taps->uv) < (real)1e-4)
        return;
    real dy = (real)j - taps->fraction[1], radius = (real)tx_filter_radius(filter);
    real slack = (real)(2 * taps->stride);
    for (int k = 0; k < 2; k++) {
        real slope = k ? taps->uv : taps->uu, rise = k ? taps->vv : taps->uv;
        real centre = taps->fraction[0] - rise * dy / slope;
        real half = (radius + tx_abs(rise) * (slack - 2)) / tx_abs(slope) + slack;
        *low = (int)TX_CLAMP(centre - half, (real)*low, (real)taps->high[0]);
        *high = (int)TX_CLAMP(centre + half, (real)taps->low[0], (real)*high);
    }
}

/* Moves a tap to a place in its cell that looks random, which turns moire into faint noise. */
TX_KERNEL void tx_jitter_tap(const struct tx_taps *taps, int *i, int *j)
{
    uint32_t hash = (uint32_t)(taps->base[0] + *i) * 0x9e3779b1U + (uint32_t)(taps->base[1] + *j);
    hash = (hash ^ hash >> 15) * 0x85ebca6bU;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
    *i = TX_MIN(*i + (int)((hash >> 16) * taps->stride >> 16), taps->high[0]);
    *j = TX_MIN(*j + (int)((hash >> 4 & 0xfff) * taps->stride >> 12), taps->high[1]);
}
