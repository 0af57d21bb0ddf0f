/* The function that sees a failure describes it; only src/cli prints and picks the exit status. */
#pragma once

#include <limits.h>

#define TX_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Starts zeroed. The user reads "texel: PATH: CAUSE". */
struct tx_error {
    char path[PATH_MAX]; /* empty until a caller that knows the file names it */
    char cause[768];
    bool usage; /* the command line is at fault, not a file */
};

TX_PRINTF(3) void tx_describe(struct tx_error *err, bool usage, const char *format, ...);
void tx_name_file(struct tx_error *err, const char *path);

/* Each fills `err` and is false. Macros, so that analysers see the value. */
#define tx_fail(err, ...) (tx_describe(err, false, __VA_ARGS__), tx_failed())
#define tx_fail_usage(err, ...) (tx_describe(err, true, __VA_ARGS__), tx_failed())
#define tx_fail_memory(err) tx_fail(err, "out of memory")

static inline bool tx_failed(void)
{
    return false;
}

/* Names the file of a failure, unless it has one already. Always false. */
static inline bool tx_blame(struct tx_error *err, const char *path)
{
    tx_name_file(err, path);
    return false;
}

/* Notices tell of something that the user may not expect, though the work goes on. */
enum { TX_NOTICE_SIZE = 768 };

/* `path` is the input that it is about, or NULL. It goes to the thread's context. */
TX_PRINTF(2) void tx_notice(const char *path, const char *format, ...);
