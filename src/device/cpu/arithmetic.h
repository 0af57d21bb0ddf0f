/* The stages that compute, in one working type. Define TX_PRECISE and TX_RUNNERS first. */
#pragma once

#include "device/cpu/run_gradient.h"
#include "device/cpu/run_resize.h"
#include "device/cpu/run_warp.h"

static bool run_convert(const struct tx_task *task, struct tx_workspace *space,
                        struct tx_error *err)
{
    struct tx_rect rect = task->rect;
    int bands = task->stage.load.bands;
    int run = TX_MAX(1, ROW_SAMPLES / bands);
    real *values;
    if (!reserve_reals(&space->values, (size_t)run * bands, &values, err))
        return false;
    for (int y = rect.y; y < rect.y + rect.height; y++) {
        for (int x = rect.x; x < rect.x + rect.width; x += run) {
            int count = TX_MIN(run, rect.x + rect.width - x);
            widen_run(task, tx_window_index(task, 0, x), tx_window_index(task, 1, y), count,
                      values);
            prepare_row(&task->stage.load, values, count);
            tx_mix(task, values, count);
            store_row(task, values, NULL, count, x, y);
        }
    }
    return true;
}

const struct tx_runners TX_ISA_NAME(TX_RUNNERS) = {{
    [TX_STAGE_CONVERT] = run_convert,
    [TX_STAGE_RESIZE] = run_resize,
    [TX_STAGE_WARP] = run_warp,
    [TX_STAGE_GRADIENT] = run_gradient,
}};
