/* Gives any rectangle of a page to any thread. The page is decoded once, in blocks, each kept until
 * the last unit of work that reaches it is done: in memory within the budget, on disk beyond it. */
#pragma once

#include "input/planned_page.h"
#include "render/render.h"

#include <stdatomic.h>

struct tx_source_needs {
    int unit_count;
    /* A rectangle that holds all that a unit will read. */
    struct tx_rect (*reach)(const void *context, int unit);
    const void *context;
    bool narrow_reads; /* windows are small or tall, so even cheap reads are worth keeping */

    atomic_int_fast64_t *budget; /* bytes left; shared by the pages in flight */
    const char *temp;
    struct tx_watcher *watcher; /* or NULL */
};

struct tx_source;

/* The bytes of the smallest piece that the page can be read in. */
size_t tx_least_block_size(const struct tx_page *page);

bool tx_source_open(struct tx_page *page, const struct tx_source_needs *needs,
                    struct tx_source **source, struct tx_error *err);
void tx_source_close(struct tx_source *source);

struct tx_supply *tx_source_supply(struct tx_source *source);

/* Decodes what a unit reaches, sharing the work with other threads that wait for it. */
bool tx_source_fetch(struct tx_source *source, struct tx_rect reach, struct tx_error *err);

/* All units before this one are done. */
void tx_source_release(struct tx_source *source, int unit);

/* Reads a sequential page to its end, where its checksums are. */
bool tx_source_finish(struct tx_source *source, struct tx_error *err);
