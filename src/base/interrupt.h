/* Stopping on a signal. Work checks between pieces, fails, and so cleans up as after any error. */
#pragma once

#include "base/error.h"

/* Catches the signals that ask a process to end. One more, a moment later, ends it at once. */
void tx_catch_interrupts(void);

/* The signal that was caught, or 0. */
int tx_interruption(void);

/* Ends the process as that signal would have. */
void tx_end_if_interrupted(void);

/* Litter is a file to remove if the process must end at once. The pointer identifies it. */
void tx_litter_add(const char *path);
void tx_litter_forget(const char *path);

static inline bool tx_keep_going(struct tx_error *err)
{
    return !tx_interruption() || tx_fail(err, "interrupted");
}
