/* One pass of a separable filter. */
#pragma once

#include "kernels/lanes.h"
#include "kernels/stage.h"

/* The weights of one output along axis `a`. */
TX_KERNEL const real *tx_weights_of(const struct tx_task *task, int a, int output)
{
    const struct tx_axis *axis = &task->stage.axis[a];
    return TX_TABLE(real, task, axis->weights) +
           (size_t)TX_TABLE(int, task, axis->phases)[output] * axis->taps;
}

/* Sums `taps` runs of samples that lie `stride` samples apart, into `count` vectors (a constant,
 * at most 4). Each lane is a separate output and adds its taps from first to last. */
TX_KERNEL void tx_weigh_taps(const real *samples, ptrdiff_t stride, const real *weights, int taps,
                             int count, real *sums)
{
    tx_lanes sum[4];
    TX_UNROLL
    for (int v = 0; v < count; v++)
        sum[v] = tx_lanes_splat(0);
    for (int t = 0; t < taps; t++) {
        TX_UNROLL
        for (int v = 0; v < count; v++) {
            tx_lanes tap = tx_lanes_load(samples + t * stride + v * TX_LANES);
            sum[v] = tx_lanes_fma(weights[t], tap, sum[v]);
        }
    }
    TX_UNROLL
    for (int v = 0; v < count; v++)
        tx_lanes_store(sums + v * TX_LANES, sum[v]);
}
