/* The points at which a run of a warp's outputs sample, found together so that it vectorises. */
#pragma once

#include "kernels/footprint.h"

enum { WARP_RUN = 64 };

TX_KERNEL void find_points_by(const struct tx_task *task, enum tx_mapping mapping, int x, int y,
                              int count, double (*restrict points)[WARP_RUN])
{
    for (int k = 0; k < count; k++) {
        double point[2];
        tx_warp_point(task, mapping, x + k, y, point);
        points[0][k] = point[0];
        points[1][k] = point[1];
    }
}

/* Fills the whole run, also past `count`. */
static void find_points(const struct tx_task *task, int x, int y, int count,
                        double (*restrict points)[WARP_RUN])
{
    if (task->stage.warp.mapping == TX_AFFINE) {
        find_points_by(task, TX_AFFINE, x, y, WARP_RUN, points);
    } else if (task->stage.warp.mapping == TX_PERSPECTIVE) {
        find_points_by(task, TX_PERSPECTIVE, x, y, WARP_RUN, points);
    } else {
        count = TX_MAX(count, 1);
        find_points_by(task, TX_MAP, x, y, count, points);
        for (int k = count; k < WARP_RUN; k++) {
            points[0][k] = points[0][count - 1];
            points[1][k] = points[1][count - 1];
        }
    }
}

TX_KERNEL bool all_finite(double (*points)[WARP_RUN])
{
    int64_t lost = 0;
    for (int k = 0; k < WARP_RUN; k++)
        lost |= fabs(points[0][k]) + fabs(points[1][k]) < INFINITY ? 0 : -1;
    return !lost;
}
