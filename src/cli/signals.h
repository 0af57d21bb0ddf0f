/* Stopping on a signal. */
#pragma once

#include "base/context.h"

/* Makes the signals that ask a process to end interrupt the context. One more, a moment later, ends
 * the process at once. */
void tx_catch_signals(struct tx_context *context);

/* Ends the process as the signal that was caught would have, if there was one. */
void tx_end_if_interrupted(void);
