/* Which files a command touches, so that a script's lines can run together. */
#pragma once

#include "cli/invocation.h"

/* Each is a hash that stands for a file together with any that could be read or removed with it. */
struct tx_line_files {
    uint64_t read[2]; /* by the name given, and where its links lead */
    uint64_t written;
    uint64_t input_size;
};

/* False unless the command just makes one named file from one that is there. */
bool tx_find_line_files(const struct tx_invocation *invocation, struct tx_line_files *files);

static inline bool tx_writes_to(const struct tx_line_files *a, const struct tx_line_files *b)
{
    return a->written == b->written || a->written == b->read[0] || a->written == b->read[1];
}
