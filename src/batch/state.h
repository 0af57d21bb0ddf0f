/* A batch between its preparation and its end. */
#pragma once

#include "base/safe/temporary.h"
#include "batch/batch.h"
#include "batch/record.h"
#include "input/file.h"

struct tx_batch {
    const struct tx_batch_options *options;
    const struct tx_job_spec *spec;
    struct tx_reporter *reporter;

    struct tx_items items;
    struct tx_items stacked;  /* the inputs of the one item, under --stack */
    struct tx_stacked stack;  /* those of them that are images */
    char *folder;             /* NULL if the output is one named file */
    struct tx_temporary turn; /* held while inputs are replaced */
    struct tx_record record;
    struct tx_range range;
    uint64_t fingerprint;
    size_t pending;

    /* By worker: the last file that was split into pages, which its next page can reuse. */
    struct tx_file *split_files[TX_MAX_THREADS];
};

/* Finds the items and their outputs, checks them, and leaves pending what is to be done. */
bool tx_batch_prepare(struct tx_batch *batch, struct tx_worker *worker, struct tx_error *err);
