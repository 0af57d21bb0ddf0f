/* Which file is compared with which. */
#pragma once

#include "batch/items.h"
#include "compare/comparison.h"

/* Starts zeroed. */
struct tx_matching {
    bool of_trees;
    struct tx_comparison *comparisons; /* in the order of their names */
    struct tx_comparison **ranking;    /* the worst first */
    size_t count, verdicts[TX_VERDICTS];
    struct tx_file_id *ids; /* sorted; two for each comparison */
    struct tx_items items[TX_ROLES];
};

/* Pairs two files, or the images of two trees by their relative names without the extension. Free
 * the matching even after a failure. */
bool tx_match(struct tx_matching *matching, const char *const roots[TX_ROLES],
              const struct tx_job_spec *spec, struct tx_worker *worker, struct tx_error *err);
void tx_matching_free(struct tx_matching *matching);

/* Whether `path` leads to one of the files, by any name. */
bool tx_is_compared(const struct tx_matching *matching, const char *path);

/* Fails if it does. `path` may be NULL. */
bool tx_may_write(const struct tx_matching *matching, const char *path, struct tx_error *err);

/* Fills `ranking` and counts `verdicts`, once every comparison has its verdict. */
void tx_rank(struct tx_matching *matching);
