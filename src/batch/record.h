/* The record that --resume reads: see docs/batches.md for its format. An entry is written before
 * its output is renamed into place and describes that very file, so a kill at any moment leaves
 * nothing that could be mistaken. */
#pragma once

#include "batch/items.h"

struct tx_record_entry {
    uint64_t name; /* of the output, below the folder */
    uint64_t options;
    uint64_t input;  /* its name and version; 0 if the output replaced it */
    uint64_t output; /* its size and time; its content if it replaced the input */
};

/* Starts zeroed but for `fd`, which is -1. */
struct tx_record {
    int fd;
    struct tx_record_entry *entries; /* sorted by name */
    size_t count;
};

/* Reads what every shard has recorded in a folder. */
bool tx_record_load(struct tx_record *record, const char *folder, struct tx_error *err);

/* The entries for one output: returns the first and gives their number. */
const struct tx_record_entry *tx_record_find(const struct tx_record *record, uint64_t name,
                                             size_t *count);

bool tx_record_open(struct tx_record *record, const char *folder, int shard, int shard_count,
                    struct tx_error *err);

/* Safe on any thread. */
bool tx_record_add(const struct tx_record *record, const struct tx_record_entry *entry,
                   bool durable, struct tx_error *err);
void tx_record_close(struct tx_record *record);

/* The `output` of an entry for an open file. */
bool tx_record_stamp(int fd, bool by_content, uint64_t *stamp, struct tx_error *err);

/* The file that a run adds to. NULL if memory runs out. */
char *tx_record_path(const char *folder, int shard, int shard_count);
