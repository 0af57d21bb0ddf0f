/* Runs a script's lines as if one after the other. Those that do not depend on each other wait, and
 * then run as the files of one batch; what they print still comes in order. */
#pragma once

#include "cli/invocation.h"

/* Starts zeroed but for the first two. */
struct tx_script {
    const struct tx_invocation *invocation;
    struct tx_worker *worker;
    enum tx_exit status; /* the worst so far */

    struct tx_script_line **waiting;
    size_t count, printed;
};

/* Takes over `words`, which NULL ends, and the `text` that they point into. If `complaint` is not
 * NULL, the line only fails with that. */
bool tx_script_add(struct tx_script *script, size_t number, char *text, char **words,
                   const char *complaint, struct tx_error *err);

/* Runs the lines that wait. */
void tx_script_flush(struct tx_script *script);
