/* The vectorised warps work out the taps of WARP_RUN outputs together, in the order of operations
 * of tx_warp_texel, and leave to it the outputs that reach outside the image. */
#pragma once

#include "device/cpu/tiles.h"
#include "device/cpu/warp_points.h"
#include "kernels/warp.h"

/* Not inlined, so that the large general code exists once. */
__attribute__((noinline)) static void warp_one(const struct tx_task *task,
                                               const struct tx_tile *tile, int x, int y,
                                               real *values, real *missing)
{
    tx_warp_texel(task, tile, x, y, values, missing);
}

/* An output with taps outside the image. Most such are simply the border. */
static void warp_at_edge(const struct tx_task *task, const struct tx_tile *tile, double point[2],
                         const double reach[2], int x, int y, real *values, real *missing)
{
    if (tx_point_is_finite(point) && !tx_warp_settle(&task->stage, reach, point))
        tx_warp_outside(task, tile, true, values, missing);
    else
        warp_one(task, tile, x, y, values, missing);
}
