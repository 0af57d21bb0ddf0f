/* Writes a sequence as one output file. */
#pragma once

#include "input/sequence.h"
#include "render/pipeline.h"

/* Where an upright input's first page lies in the output. */
struct tx_placement {
    double matrix[9];
    bool has_matrix;
};

struct tx_destination {
    int fd;
    const char *path;
    const struct tx_format *format;
    struct tx_range range; /* the request's, unless the batch has already found the window */
    bool replaces_input;
    struct tx_placement *placements; /* to be filled for each of the sequence's paths, or NULL */
};

/* Of the first page. */
struct tx_written {
    int width, height, pages;
    struct tx_placement placement;
    struct tx_pipeline_report report;
    int64_t progress_added;
};

bool tx_write_sequence(struct tx_sequence *sequence, const struct tx_destination *destination,
                       struct tx_worker *worker, struct tx_written *written, struct tx_error *err);
