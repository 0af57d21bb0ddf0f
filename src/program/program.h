/* A program: the passes that turn one page into its output, first to last. */
#pragma once

#include "base/buffer.h"
#include "base/image.h"
#include "kernels/stage.h"

enum { TX_MAX_STEPS = 16, TX_MAX_PASSES = 3 * TX_MAX_STEPS + 10 };

struct tx_pass {
    struct tx_stage stage;
    uint64_t id;     /* unique in the process, so that devices can keep what they made of it */
    uint8_t *tables; /* owned */
    size_t tables_size;
    const struct tx_map *map; /* for TX_MAP */
    bool identity;            /* its output is its input */
};

/* Starts zeroed. */
struct tx_program {
    int count;
    struct tx_pass *passes;
};

/* Appends a zeroed pass. Pointers to earlier ones are then stale. */
bool tx_program_add(struct tx_program *program, struct tx_pass **pass, struct tx_error *err);
void tx_program_free(struct tx_program *program);

/* Appends a zeroed table and returns its memory, which is valid until the next; NULL on failure. */
void *tx_pass_add_table(struct tx_pass *pass, size_t size, tx_table *table, struct tx_error *err);

static inline struct tx_pass *tx_program_last(const struct tx_program *program)
{
    return &program->passes[program->count - 1];
}
