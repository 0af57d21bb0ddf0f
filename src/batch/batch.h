/* Runs a spec over inputs: one file to one file, a stack, or any number into a folder. */
#pragma once

#include "batch/items.h"
#include "job/write.h"

enum tx_status { TX_STATUS_OK, TX_STATUS_SKIPPED, TX_STATUS_FAILED };

struct tx_stacked {
    int count;
    const char **paths;
    struct tx_placement *placements;
};

struct tx_result {
    const char *input, *output; /* the output is NULL if there is none */
    enum tx_status status;
    const char *reason;               /* for a skip */
    bool planned;                     /* only the dry run skipped it */
    const struct tx_error *error;     /* for a failure */
    const struct tx_written *written; /* for a success */
    const struct tx_stacked *stack;   /* under --stack */
};

/* Called once for each item, on any thread. */
struct tx_reporter {
    void (*report)(struct tx_reporter *reporter, const struct tx_result *result);
};

/* False if the batch could not start. Items that fail are reported, and the rest go on. */
bool tx_batch_run(const struct tx_batch_options *options, const struct tx_job_spec *spec,
                  struct tx_reporter *reporter, struct tx_worker *worker, struct tx_error *err);
