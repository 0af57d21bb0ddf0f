/* What the vectorised warps share. They work out the taps of WARP_RUN outputs together, in the
 * order of operations of tx_warp_texel, and leave to it the outputs that reach outside the image.
 */
#pragma once

#include "device/cpu/tiles.h"
#include "kernels/warp.h"

enum { WARP_RUN = 64 };

static void find_points(const struct tx_task *task, int x, int y, int count,
                        double (*restrict points)[WARP_RUN])
{
    double point[2];
    enum tx_mapping mapping = task->stage.warp.mapping;
    for (int k = 0; mapping == TX_AFFINE && k < WARP_RUN; k++) {
        tx_warp_point(task, TX_AFFINE, x + k, y, point);
        points[0][k] = point[0];
        points[1][k] = point[1];
    }
    for (int k = 0; mapping != TX_AFFINE && k < WARP_RUN; k++) {
        tx_warp_point(task, mapping, x + TX_MIN(k, count - 1), y, point);
        points[0][k] = point[0];
        points[1][k] = point[1];
    }
}

/* Not inlined, so that the large general code exists once. */
__attribute__((noinline)) static void warp_one(const struct tx_task *task,
                                               const struct tx_tile *tile, int x, int y,
                                               real *values, real *missing)
{
    tx_warp_texel(task, tile, x, y, values, missing);
}
