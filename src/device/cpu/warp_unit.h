/* A run of outputs whose filter is not widened. */
#pragma once

#include "device/cpu/warp_one.h"

struct unit_run {
    double points[2][WARP_RUN];
    int column[WARP_RUN], row[WARP_RUN]; /* of the first tap, in the window */
    int inside[WARP_RUN];
    real scale[WARP_RUN];
    real weights[4 * TX_MAX_RADIUS * WARP_RUN];
};

TX_KERNEL void find_unit_taps(enum tx_filter_id filter, const struct tx_task *task,
                              struct unit_run *restrict run)
{
    int size[2] = {task->stage.axis[0].size, task->stage.axis[1].size};
    for (int k = 0; k < WARP_RUN; k++) {
        int first[2];
        run->inside[k] =
            tx_unit_taps(filter, size, (double[]){run->points[0][k], run->points[1][k]}, first,
                         run->weights + k, WARP_RUN, run->scale + k);
        run->column[k] = tx_window_index(task, 0, first[0]);
        run->row[k] = tx_window_index(task, 1, first[1]);
    }
}

/* Whether the outputs are all simply the border. The points of an affine
 * warp lie in order on a line, so that holds if the two at its ends are beyond the same edge. */
static bool is_all_border(const struct tx_task *task, const struct unit_run *run, int count)
{
    const struct tx_stage *stage = &task->stage;
    bool beyond = false;
    for (int a = 0; a < 2 && stage->warp.mapping == TX_AFFINE; a++) {
        double first = run->points[a][0], last = run->points[a][count - 1];
        double margin = stage->warp.footprint.reach[a];
        if (!(fabs(first) + fabs(last) < INFINITY))
            return false;
        beyond |=
            tx_address_has_outside(stage->axis[a].address) &&
            (TX_MAX(first, last) < -margin || TX_MIN(first, last) >= stage->axis[a].size + margin);
    }
    return beyond;
}

TX_KERNEL void repeat_texel(const real *restrict texel, int bands, int count, real *restrict values)
{
    for (int k = 0; k < count; k++)
        for (int c = 0; c < bands; c++)
            values[k * bands + c] = texel[c];
}

static void fill_with_border(const struct tx_tile *tile, int bands, int count, real *values,
                             real *missing)
{
    for (int plane = 0; plane < (tile->missing ? 2 : 1); plane++) {
#define REPEAT(bands)                                                                 \
    repeat_texel((plane ? tile->missing : tile->values) + tile->border, bands, count, \
                 plane ? missing : values)
        TX_WITH_CONSTANT_BANDS(bands, REPEAT)
#undef REPEAT
    }
}

#if !TX_PRECISE
/* Four taps of one row, for each of TX_LANES outputs, as a vector for each tap. */
TX_KERNEL void load_turned(const real *const starts[TX_LANES], ptrdiff_t offset, tx_lanes taps[4])
{
    TX_UNROLL
    for (int r = 0; r < 4; r++) {
        tx_quad quads[TX_LANES / 4];
        TX_UNROLL
        for (int q = 0; q < TX_LANES / 4; q++)
            quads[q] = tx_quad_load(starts[4 * q + r] + offset, 4);
        taps[r] = join_quads(quads);
    }
    transpose_quads(taps);
}

/* TX_UNIT_SUM for an image of one band, where a lane is an output. */
TX_KERNEL tx_lanes apply_to_lanes(int taps, const struct unit_run *run, int k, const real *plane,
                                  ptrdiff_t stride)
{
    const real *starts[TX_LANES];
    TX_UNROLL
    for (int lane = 0; lane < TX_LANES; lane++)
        starts[lane] = plane + run->row[k + lane] * stride + run->column[k + lane];
    tx_lanes sum = tx_lanes_splat(0);
    TX_UNROLL
    for (int j = 0; j < taps; j++) {
        tx_lanes samples[8];
        TX_UNROLL
        for (int i = 0; i < taps; i += 4)
            load_turned(starts, j * stride + i, samples + i);
        tx_lanes row = tx_lanes_load(run->weights + k) * samples[0];
        TX_UNROLL
        for (int i = 1; i < taps; i++)
            row =
                tx_lanes_fma_each(tx_lanes_load(run->weights + i * WARP_RUN + k), samples[i], row);
        sum = tx_lanes_fma_each(tx_lanes_load(run->weights + (taps + j) * WARP_RUN + k), row, sum);
    }
    return tx_lanes_load(run->scale + k) * sum;
}
#endif

/* Does one plane of the outputs from `k` to before `end`, which are inside. */
TX_KERNEL void apply_inside(enum tx_filter_id filter, const struct unit_run *run, int k, int end,
                            const real *plane, ptrdiff_t stride, int bands, real *results)
{
#if !TX_PRECISE
    for (; __builtin_constant_p(bands) && bands == 1 && k + TX_LANES <= end; k += TX_LANES)
        tx_lanes_store(results + k,
                       apply_to_lanes(2 * tx_filter_radius(filter), run, k, plane, stride));
#endif
    for (; k < end; k++)
        tx_unit_apply(filter, plane + run->row[k] * stride + (ptrdiff_t)run->column[k] * bands,
                      stride, bands, run->weights + k, WARP_RUN, run->scale[k],
                      results + k * bands);
}

__attribute__((noinline)) static void apply_unit_taps(const struct tx_stage *stage,
                                                      const struct unit_run *run, int k, int end,
                                                      const real *plane, ptrdiff_t stride,
                                                      real *results)
{
    /* Only the number of taps matters here, so one filter stands for all of its radius. */
    int radius = tx_filter_radius(stage->warp.filter);
#define APPLY(bands)                                                                    \
    radius == 1   ? apply_inside(TX_LINEAR, run, k, end, plane, stride, bands, results) \
    : radius == 2 ? apply_inside(TX_CUBIC, run, k, end, plane, stride, bands, results)  \
                  : apply_inside(TX_LANCZOS3, run, k, end, plane, stride, bands, results)
    TX_WITH_CONSTANT_BANDS(stage->load.bands, APPLY)
#undef APPLY
}

/* The first output after `k` that is not on the same side of the image's edge. */
static int stretch_end(const struct unit_run *run, int k, int count)
{
    int all = 1;
    for (int i = 0; i < WARP_RUN; i++)
        all &= run->inside[i];
    int end = all ? count : k + 1;
    while (end < count && run->inside[end] == run->inside[k])
        end++;
    return end;
}

static void find_unit_run(const struct tx_task *task, struct unit_run *run)
{
#define FIND(filter) find_unit_taps(filter, task, run)
    TX_WITH_CONSTANT_FILTER(task->stage.warp.filter, FIND)
#undef FIND
}

static void apply_to_planes(const struct tx_stage *stage, const struct tx_tile *tile,
                            const struct unit_run *run, int k, int end, real *values, real *missing)
{
    if (tile->missing)
        apply_unit_taps(stage, run, k, end, tile->missing, tile->stride, missing);
    apply_unit_taps(stage, run, k, end, tile->values, tile->stride, values);
}

/* Under `wrap`, most points outside have all their taps inside once they are brought back. */
static void bring_back(const struct tx_axis *axis, double *points)
{
    int64_t outside = 0;
    for (int k = 0; axis->address == TX_WRAP && k < WARP_RUN; k++)
        outside |= fabs(2 * points[k] - axis->size) < axis->size ? 0 : -1;
    for (int k = 0; outside && k < WARP_RUN; k++)
        if (isfinite(points[k]))
            points[k] = tx_address_reduce(TX_WRAP, points[k], axis->size);
}

static void warp_unit_run(const struct tx_task *task, const struct tx_tile *tile, int x, int y,
                          int count, real *values, real *missing)
{
    struct unit_run run __attribute__((aligned(TX_VECTOR_SIZE)));
    int bands = task->stage.load.bands;
    find_points(task, x, y, count, run.points);
    if (is_all_border(task, &run, count)) {
        fill_with_border(tile, bands, count, values, missing);
        return;
    }
    for (int a = 0; a < 2; a++)
        bring_back(&task->stage.axis[a], run.points[a]);
    find_unit_run(task, &run);
    for (int k = 0, end; k < count; k = end) {
        end = stretch_end(&run, k, count);
        if (run.inside[k])
            apply_to_planes(&task->stage, tile, &run, k, end, values, missing);
        for (int i = k; !run.inside[k] && i < end; i++)
            warp_at_edge(task, tile, (double[]){run.points[0][i], run.points[1][i]},
                         task->stage.warp.footprint.reach, x + i, y, values + i * bands,
                         missing + i * bands);
    }
}
