/* Standard error: errors, notices and the progress bar. Safe on any thread. */
#pragma once

#include "base/error.h"
#include "render/progress.h"

#include <jansson.h>
#include <stdio.h>

/* What belongs to one command: a whole run of texel, or a line of a script. It is the `client` of
 * the context that the command runs in. Starts zeroed. */
struct tx_voice {
    const char *origin; /* what errors are prefixed with, or NULL */
    FILE *held[2];      /* if not NULL, they take its standard output and error until its turn */
    char last_said[1024];
    bool printed_json;

    /* See notices.c. These JSON objects serve as hash tables that keep their order. */
    bool quiet;
    json_t *texts;  /* for each file, the set of its texts */
    json_t *kinds;  /* for each kind, the file that was named */
    json_t *others; /* the set of files with a notice that another was named for */
};

struct tx_voice *tx_voice(void);

/* "texel: PATH: TEXT" on one line; `path` may be NULL. */
TX_PRINTF(2) void tx_say(const char *path, const char *format, ...);
void tx_say_error(const struct tx_error *err);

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
