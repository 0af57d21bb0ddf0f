/* The slope of the weighted least-squares plane through the valid texels. Where all are valid
 * that is a difference along one axis, smoothed along the other; missing samples are NaN, and so
 * mark the outputs for which the plane must really be fitted. So does an overflow. */
#pragma once

#include "kernels/lanes.h"
#include "kernels/maths.h"
#include "kernels/stage.h"

/* Differences come before any sum, so that flat ground gives exactly zero. */
TX_KERNEL tx_lanes tx_difference(const real *centre, ptrdiff_t step, const real *weights,
                                 int radius)
{
    tx_lanes sum = tx_lanes_splat(0);
    for (int d = 1; d <= radius; d++)
        sum = tx_lanes_fma(
            weights[d], tx_lanes_load(centre + d * step) - tx_lanes_load(centre - d * step), sum);
    return sum;
}

/* `sample` is the input under the output: if it is missing, so is the result. */
TX_KERNEL tx_lanes tx_smooth(const real *centre, ptrdiff_t step, const real *weights, int radius,
                             tx_lanes sample)
{
    tx_lanes sum = tx_lanes_fma(weights[0], tx_lanes_load(centre), tx_lanes_splat(0) * sample + 0);
    for (int d = 1; d <= radius; d++)
        sum = tx_lanes_fma(
            weights[d], tx_lanes_load(centre + d * step) + tx_lanes_load(centre - d * step), sum);
    return sum;
}

TX_KERNEL bool tx_needs_plane(real gx, real gy)
{
    return !tx_is_finite(gx + gy);
}

/* A plane is fitted to heights this much too small, so that no sum overflows. */
#define TX_HEIGHT_SCALE 0x1p-64

/* The weighted sums over the valid texels of one column. Heights are counted from one of them, so
 * that flat ground gives exactly zero. */
struct tx_column {
    double base, total, y, yy, z, yz;
};

TX_KERNEL struct tx_column tx_sum_column(const real *centre, ptrdiff_t stride,
                                         const double *weights, int reach)
{
    struct tx_column sums = {0, 0, 0, 0, 0, 0};
    for (int j = -reach; j <= reach; j++) {
        if (tx_is_nan(centre[j * stride]))
            continue;
        double level = centre[j * stride] * TX_HEIGHT_SCALE;
        sums.base = sums.total == 0 ? level : sums.base;
        double w = weights[j < 0 ? -j : j], height = level - sums.base;
        sums.total += w;
        sums.y += w * j;
        sums.yy += w * j * j;
        sums.z += w * height;
        sums.yz += w * j * height;
    }
    return sums;
}

/* Fits the plane around one sample of a tile. `known`, unless NULL, keeps the columns of this row
 * of outputs, laid out like the samples; a negative total marks one that is not summed yet. */
TX_OUTLINED void tx_fit_plane(const struct tx_task *task, const real *centre, ptrdiff_t stride,
                              struct tx_column *known, real *gx, real *gy)
{
    *gx = *gy = TX_REAL_NAN;
    if (tx_is_nan(*centre))
        return;
    const struct tx_gradient *gradient = &task->stage.gradient;
    const double *weights = TX_TABLE(double, task, gradient->weights);
    double total = 0, x = 0, y = 0, z = 0, xx = 0, xy = 0, yy = 0, xz = 0, yz = 0;
    for (int i = -gradient->radius; i <= gradient->radius; i++) {
        int at = i * task->stage.load.bands;
        struct tx_column column =
            known && known[at].total >= 0
                ? known[at]
                : tx_sum_column(centre + at, stride, weights,
                                i ? gradient->smooth_radius : gradient->radius);
        if (known)
            known[at] = column;
        double w = weights[i < 0 ? -i : i], rise = column.base - *centre * TX_HEIGHT_SCALE;
        double heights = w * (column.z + rise * column.total);
        total += w * column.total;
        x += w * i * column.total;
        y += w * column.y;
        z += heights;
        xx += w * i * i * column.total;
        xy += w * i * column.y;
        yy += w * column.yy;
        xz += i * heights;
        yz += w * (column.yz + rise * column.y);
    }
    xx -= x * x / total;
    xy -= x * y / total;
    yy -= y * y / total;
    xz -= x * z / total;
    yz -= y * z / total;

    double determinant = xx * yy - xy * xy, trace = xx + yy;
    /* If the texels lie on a line or a point, there is no slope across it. */
    bool spread = determinant > 1e-13 * trace * trace;
    double right = spread ? (yy * xz - xy * yz) / determinant : trace > 0 ? xz / trace : 0;
    double down = spread ? (xx * yz - xy * xz) / determinant : trace > 0 ? yz / trace : 0;
    *gx = tx_keep_finite((real)(right / TX_HEIGHT_SCALE + 0));
    *gy = tx_keep_finite((real)(down / TX_HEIGHT_SCALE + 0));
}

/* How many values a kind makes of one gradient. */
TX_KERNEL int tx_gradient_values(enum tx_gradient_kind kind)
{
    return kind == TX_NORMAL ? 3 : kind == TX_ALONG_XY ? 2 : 1;
}

TX_KERNEL void tx_gradient_result(enum tx_gradient_kind kind, real gx, real gy, real *result)
{
    if (kind >= TX_ANGLE) { /* these divide by the steepness, which must stay finite */
        gx = tx_clip(gx, -TX_REAL_MAX / 4, TX_REAL_MAX / 4);
        gy = tx_clip(gy, -TX_REAL_MAX / 4, TX_REAL_MAX / 4);
    }
    real steepness = tx_hypot(gx, gy);
    switch (kind) {
    case TX_MAGNITUDE:
        result[0] = steepness;
        break;
    case TX_ALONG_X:
        result[0] = gx;
        break;
    case TX_ALONG_Y:
        result[0] = gy;
        break;
    case TX_ALONG_XY:
        result[0] = gx;
        result[1] = gy;
        break;
    case TX_ANGLE:
        result[0] = tx_atan2_degrees(gy, gx);
        break;
    case TX_SLOPE:
        result[0] = tx_atan2_degrees(steepness, 1);
        break;
    case TX_HILLSHADE: { /* the light lies towards (-1/2, -1/2, sqrt 1/2) */
        real lit = tx_fma((real)0.5, gx + gy, (real)0.70710678118654752) / tx_hypot(steepness, 1);
        result[0] = lit < 0 ? 0 : lit;
        break;
    }
    default: {
        real inverse_length = 1 / tx_hypot(steepness, 1);
        result[0] = (0 - gx) * inverse_length;
        result[1] = (0 - gy) * inverse_length;
        result[2] = inverse_length;
    }
    }
}

TX_KERNEL real tx_matrix_entry(const real *terms, real place)
{
    return tx_fma(tx_fma(tx_fma(terms[12], place, terms[8]), place, terms[4]), place, terms[0]);
}

/* The same as below for one band, where the size of a texel on the ground changes along the row. */
TX_KERNEL void tx_gradient_results_varying(enum tx_gradient_kind kind, const struct tx_stage *stage,
                                           const real *restrict terms, int x,
                                           const real *restrict gx, const real *restrict gy,
                                           int count, real *restrict result)
{
    real per_texel = 2 / (real)stage->width;
    for (int s = 0; s < count; s++) {
        real place = tx_fma((real)(x + s) + (real)0.5, per_texel, (real)-1);
        real east =
            tx_fma(tx_matrix_entry(terms, place), gx[s], tx_matrix_entry(terms + 1, place) * gy[s]);
        real south = tx_fma(tx_matrix_entry(terms + 3, place), gy[s],
                            tx_matrix_entry(terms + 2, place) * gx[s]);
        tx_gradient_result(kind, east, south, result + s);
    }
}

/* Turns `count` gradients from (x, y) on into the stage's working values. */
TX_KERNEL void tx_gradient_results(enum tx_gradient_kind kind, const struct tx_task *task, int x,
                                   int y, const real *restrict gx, const real *restrict gy,
                                   int count, real *restrict result)
{
    int terms = task->stage.gradient.terms;
    const real *matrix = TX_TABLE(real, task, task->stage.gradient.row_matrices) + 4 * terms * y;
    if ((kind == TX_SLOPE || kind == TX_HILLSHADE) && terms > 1) {
        tx_gradient_results_varying(kind, &task->stage, matrix, x, gx, gy, count, result);
        return;
    }
    real xx = matrix[0], xy = matrix[1], yx = matrix[2], yy = matrix[3];
    for (int s = 0; s < count; s++)
        tx_gradient_result(kind, tx_fma(xx, gx[s], xy * gy[s]), tx_fma(yy, gy[s], yx * gx[s]),
                           result + s * tx_gradient_values(kind));
}

/* Runs `call(kind)` with the kind as a constant, so that loops inside it vectorise. */
#define TX_WITH_CONSTANT_KIND(kind, call) \
    switch (kind) {                       \
    case TX_MAGNITUDE:                    \
        call(TX_MAGNITUDE);               \
        break;                            \
    case TX_ALONG_X:                      \
        call(TX_ALONG_X);                 \
        break;                            \
    case TX_ALONG_Y:                      \
        call(TX_ALONG_Y);                 \
        break;                            \
    case TX_ALONG_XY:                     \
        call(TX_ALONG_XY);                \
        break;                            \
    case TX_ANGLE:                        \
        call(TX_ANGLE);                   \
        break;                            \
    case TX_SLOPE:                        \
        call(TX_SLOPE);                   \
        break;                            \
    case TX_HILLSHADE:                    \
        call(TX_HILLSHADE);               \
        break;                            \
    default:                              \
        call(TX_NORMAL);                  \
    }
