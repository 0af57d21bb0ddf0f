/* Tells whether a page looks like a mask of labels, from the samples that pass by. */
#pragma once

#include "input/planned_page.h"

#include <pthread.h>

/* Of neighbours along some rows and columns. */
struct tx_edges {
    int64_t pairs, changes;
    int64_t sharp; /* changes from one flat run straight to another */
    int64_t jumps; /* changes by more than one, unlike those of a smooth ramp */
    double low, high;
};

/* Starts zeroed. */
struct tx_label_watch {
    struct tx_watcher watcher;
    const struct tx_image *image;
    pthread_mutex_t lock;
    struct tx_edges seen;
};

/* Sets the page's watcher, if it could be such a mask. */
void tx_watch_for_labels(struct tx_label_watch *watch, struct tx_planned_page *planned);

/* Gives a notice if it was. */
void tx_report_labels(const struct tx_label_watch *watch, const char *path);
