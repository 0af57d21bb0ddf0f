/* An output that appears whole or not at all: a hidden temporary file, then a rename. A device or
 * pipe gets the finished bytes instead. */
#pragma once

#include "base/error.h"
#include "base/safe/temporary.h"

struct tx_output {
    int fd;            /* an empty regular file to write */
    const char *path;  /* as the user knows it */
    char *destination; /* with symbolic links followed */
    char *folder;      /* of the destination; NULL for a stream */
    int descriptor;    /* that the path stands for, or -1 */
    bool replaces;     /* a regular file */
    struct tx_temporary temporary;
};

/* The open descriptor that a name such as - or /dev/stdout stands for, or -1. */
int tx_output_descriptor(const char *path);

/* "-" is standard output. `temp` is where a stream's bytes wait. Close it even after a failure. */
bool tx_output_open(struct tx_output *output, const char *path, const char *temp,
                    struct tx_error *err);

/* Puts the data on disk, so that it is safe before the old file is gone. */
bool tx_output_sync(const struct tx_output *output, struct tx_error *err);

bool tx_output_commit(struct tx_output *output, struct tx_error *err);

/* Removes the temporary file, unless it was committed. */
void tx_output_close(struct tx_output *output);

/* Removes what a killed run left for this output. */
void tx_output_clean(const char *path);

/* Makes the folders that lead to a file. */
bool tx_make_parents(const char *path, struct tx_error *err);
