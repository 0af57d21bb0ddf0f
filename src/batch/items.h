/* What a batch is made of: its options, and an item for each output. */
#pragma once

#include "input/job_spec.h"
#include "render/pool.h"

#include <sys/stat.h>

struct tx_batch_options {
    int input_count;
    const char *const *inputs;
    const char *files_from;
    bool null_separated;
    const char *output;
    const char *name;
    const char *map_paths[TX_MAX_STEPS]; /* other files that the run reads */
    unsigned only; /* a bit for each of tx_formats that a walk takes; 0 for all */
    bool stack, shared_range;
    bool overwrite, resume, in_place, dry_run;
    int shard, shard_count; /* 0 and 0 for all */
    uint64_t fingerprint;   /* of every option that can change an output */
};

enum tx_item_state {
    TX_ITEM_PENDING,
    TX_ITEM_NO_IMAGE,   /* met in a walk */
    TX_ITEM_UNREADABLE, /* `error` says why */
    TX_ITEM_UP_TO_DATE,
    TX_ITEM_REPLACED, /* in place, by a run with other options */
    TX_ITEM_DROPPED,  /* another shard's, or an earlier output */
};

struct tx_file_id {
    uint64_t device, inode;
};

struct tx_item {
    char *input;
    const char *relative; /* the end of `input` that the output folder mirrors */
    char *output;
    char *error;
    const struct tx_format *format; /* the input's, then the output's */
    struct tx_file_id id;
    uint64_t version; /* a hash of the input's size and times, and of its sidecars' */
    uint64_t stamp;   /* of its content alone */
    uint64_t size;    /* of the input, in bytes */
    int output_pages; /* how many outputs the input is split into; 0 if it is not */
    int output_page;
    enum tx_item_state state;
    bool bare_input, bare_output; /* known to have no sidecar */
    bool walked;
    bool foreign;                /* another shard's */
    bool exists, replaces_input; /* the output */
};

/* Starts zeroed. */
struct tx_items {
    struct tx_item *items;
    size_t count;
};

/* Takes over the item's strings, even on failure. */
bool tx_items_add(struct tx_items *items, struct tx_item item, struct tx_error *err);
void tx_items_free(struct tx_items *items);

/* Marks an item as unreadable, for the cause in `err`. */
void tx_item_fail(struct tx_item *item, const struct tx_error *err);

static inline struct tx_file_id tx_file_id_of(const struct stat *status)
{
    return (struct tx_file_id){status->st_dev, status->st_ino};
}

static inline bool tx_same_file(struct tx_file_id a, struct tx_file_id b)
{
    return a.device == b.device && a.inode == b.inode;
}

/* Changes whenever a file's content may have. */
uint64_t tx_file_version(const struct stat *status);
