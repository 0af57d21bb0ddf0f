/* A sequence: the output pages that one or more input files give, in order. */
#pragma once

#include "input/planned_page.h"
#include "input/settings.h"

struct tx_sequence {
    const struct tx_job_spec *spec;
    size_t memory;    /* its share of the budget */
    const char *temp; /* where to spill */

    const char *const *paths;
    int path_count;
    bool bare;     /* the files are known to have no sidecars */
    int only_page; /* of a single file, or -1 for all */

    int page_count;

    /* One file is open at a time, so that a stack of thousands needs few descriptors. */
    struct tx_file *file;
    int path_index, first_index;
    struct tx_file **spooled; /* by path: those that cannot be opened again */
};

/* Opens a sequence of one file, with the whole of the memory budget. `path` must outlive it. */
bool tx_sequence_open_file(struct tx_sequence *sequence, const char *const *path,
                           const struct tx_job_spec *spec, const struct tx_settings *settings,
                           struct tx_error *err);

/* Counts the pages of a sequence whose fields down to `only_page` are set, and `file` if the first
 * is open already. Close it even after a failure. */
bool tx_sequence_open(struct tx_sequence *sequence, struct tx_error *err);
void tx_sequence_close(struct tx_sequence *sequence);

/* A sequence of just the page that a planned page holds. */
struct tx_sequence tx_sequence_of_page(const struct tx_sequence *whole,
                                       const struct tx_planned_page *planned);

/* Makes sequence->file the file of page `index`, and gives its output page. Cheapest in order. */
bool tx_sequence_turn_to(struct tx_sequence *sequence, int index, int *output_page,
                         struct tx_error *err);

/* Opens page `index`: see tx_planned_page_open. */
bool tx_sequence_open_page(struct tx_sequence *sequence, int index,
                           const struct tx_request *request, struct tx_treatment treatment,
                           struct tx_planned_page *planned, struct tx_error *err);
