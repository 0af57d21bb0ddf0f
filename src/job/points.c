#include "job/points.h"

#include "base/grow.h"

bool tx_points_add(struct tx_points *points, double x, double y, struct tx_error *err)
{
    if (points->count == TX_MAX_POINTS)
        return tx_fail_usage(err, "past the limit of 100,000,000 points; warp --map takes more");
    double *grown = tx_grow(points->xy, points->count, 2 * sizeof *grown);
    if (!grown)
        return tx_fail_memory(err);
    points->xy = grown;
    points->xy[2 * points->count] = x;
    points->xy[2 * points->count++ + 1] = y;
    return true;
}

void tx_points_free(struct tx_points *points)
{
    free(points->xy);
    *points = (struct tx_points){0};
}
