/* Stopping on a signal. Work checks between pieces, fails, and so cleans up as after any error. */
#pragma once

#include "base/error.h"

/* Catches SIGINT, SIGTERM and SIGHUP. A second signal ends the process at once. */
void tx_catch_interrupts(void);

/* The signal that was caught, or 0. */
int tx_interruption(void);

static inline bool tx_keep_going(struct tx_error *err)
{
    return !tx_interruption() || tx_fail(err, "interrupted");
}
