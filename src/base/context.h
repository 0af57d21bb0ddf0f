/* How the engine reaches the program that uses it. The engine never prints, exits or catches a
 * signal, and two contexts in one process do not affect each other.
 *
 * A thread enters a context before it calls the engine. A pool's threads enter that of the thread
 * whose work they join. Inside, numbers are read and written as in C, whatever the program's
 * locale. */
#pragma once

#include "base/error.h"

#include <locale.h>
#include <stdatomic.h>

enum tx_isa { TX_ISA_PORTABLE, TX_ISA_AVX2, TX_ISA_AVX512 };

/* All zero is a context that drops notices. The functions may be NULL, and are called on any
 * thread. */
struct tx_context {
    void (*notice)(struct tx_context *context, const char *path, const char *text);

    /* Tells of a temporary file, for a program that must end at once to remove. The pointer is the
     * same when `exists` is false. */
    void (*track)(struct tx_context *context, const char *path, bool exists);

    /* Set it, even in a signal handler, and work fails and so cleans up as after any error. */
    atomic_int interruption;
    const struct tx_context *parent; /* if not NULL, its interruption counts instead */

    void *client; /* the program's own */

    bool limits_isa;
    enum tx_isa widest_isa; /* if it does */
};

/* What the thread had before, to go back to. */
struct tx_context_frame {
    struct tx_context *outer;
    locale_t locale;
};

struct tx_context_frame tx_context_enter(struct tx_context *context);
void tx_context_leave(struct tx_context_frame frame);

/* The calling thread's context; outside any, a blank one of its own. */
struct tx_context *tx_context(void);

static inline int tx_interruption(void)
{
    const struct tx_context *context = tx_context();
    return (context->parent ? context->parent : context)->interruption;
}

static inline bool tx_keep_going(struct tx_error *err)
{
    return !tx_interruption() || tx_fail(err, "interrupted");
}
