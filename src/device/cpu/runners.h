/* The CPU's loops around the kernels, compiled for each instruction set. */
#pragma once

#include "base/buffer.h"
#include "base/isa.h"
#include "kernels/stage.h"

enum { TX_SCRATCH_COUNT = 4 };

/* What one pass keeps from run to run. */
struct tx_workspace {
    struct tx_buffer window;
    struct tx_buffer values, missing; /* the loaded tile */
    bool any_missing;
    bool fresh; /* the window has changed since the last run */
    struct tx_buffer scratch[TX_SCRATCH_COUNT];
};

typedef bool tx_runner(const struct tx_task *task, struct tx_workspace *space,
                       struct tx_error *err);

/* NULL for a kind that another table has. */
struct tx_runners {
    tx_runner *of[TX_STAGE_KIND_COUNT];
};

TX_ISA_DECLARE(struct tx_runners, tx_float_runners);
TX_ISA_DECLARE(struct tx_runners, tx_double_runners);
TX_ISA_DECLARE(struct tx_runners, tx_bit_runners);
