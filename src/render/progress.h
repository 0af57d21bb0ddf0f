/* How far a run has come. Workers add to it; anyone may read it. */
#pragma once

#include "base/machine.h"

#include <stdatomic.h>

/* A whole file, in the units of `done`. */
#define TX_WHOLE_FILE ((int64_t)1 << 32)

struct tx_progress {
    atomic_int_fast64_t started; /* in nanoseconds */
    atomic_int_fast64_t files, files_done;
    atomic_int_fast64_t bytes; /* of the input files together, if that is known */
    atomic_int_fast64_t done;
    atomic_int_fast64_t texels;          /* of the inputs or the outputs, whichever are more */
    atomic_int_fast64_t rows, rows_done; /* of the page that was last begun */
    atomic_int_fast64_t computing;       /* nanoseconds of work that a GPU could have taken */
    atomic_int_fast64_t reading;         /* nanoseconds */
};

static inline void tx_progress_start(struct tx_progress *progress, int64_t files)
{
    progress->started = tx_nanoseconds();
    progress->files = files;
    progress->files_done = progress->done = progress->texels = progress->computing = 0;
    progress->bytes = progress->reading = progress->rows = progress->rows_done = 0;
}

static inline double tx_progress_fraction(struct tx_progress *progress)
{
    return (double)progress->done / (double)TX_WHOLE_FILE / (double)progress->files;
}
