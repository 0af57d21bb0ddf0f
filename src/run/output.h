/* An output that appears whole or not at all: a hidden temporary file, then a rename. A device or
 * pipe gets the finished bytes instead. */
#pragma once

#include "base/error.h"

struct tx_output {
    int fd;            /* an empty regular file to write */
    const char *path;  /* as the user knows it */
    char *destination; /* with symbolic links followed; NULL for a stream */
    bool standard;
    char *temporary;
    char *folder; /* of the destination */
};

/* "-" is standard output. `temp` is where a stream's bytes wait. Close it even after a failure. */
bool tx_output_open(struct tx_output *output, const char *path, const char *temp,
                    struct tx_error *err);

/* If `durable`, the data is on disk before the old file is gone. */
bool tx_output_commit(struct tx_output *output, bool durable, struct tx_error *err);

/* Removes the temporary file, unless it was committed. */
void tx_output_close(struct tx_output *output);

/* Removes what a killed run left for this output. */
void tx_output_clean(const char *path);

/* Makes the folders that lead to a file. */
bool tx_make_parents(const char *path, struct tx_error *err);
