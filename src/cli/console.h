/* Standard error: errors, notices and the progress bar. Safe on any thread. */
#pragma once

#include "base/error.h"
#include "render/progress.h"

#include <jansson.h>

/* "texel: PATH: TEXT" on one line; `path` may be NULL. */
TX_PRINTF(2) void tx_say(const char *path, const char *format, ...);
void tx_say_error(const struct tx_error *err);

/* What errors are prefixed with while a line of a script runs; NULL for nothing. */
void tx_console_set_origin(const char *origin);

/* Prints an object on one line of standard output, and releases it. */
void tx_print_json(json_t *object);

/* The same for a caller that holds the console, and keeps the object. */
void tx_put_json(const json_t *object);

/* Prints the last message as JSON, unless this line of a script has printed some already. */
void tx_print_unreported_failure(size_t line);

/* Draws a bar until it is stopped, if standard error is a terminal and the work takes a while. */
void tx_progress_bar_start(struct tx_progress *progress);

/* Tells whether the bar was ever drawn. */
bool tx_progress_bar_stop(void);

/* Holds the console, with the bar erased, for a caller that prints by itself. */
void tx_console_lock(void);
void tx_console_unlock(void);
