/* TIFF's directories as bytes. EXIF has the same structure, in a TIFF file and in a PNG chunk
 * alike, and libtiff neither keeps tags that it does not know nor writes a directory alone. */
#pragma once

#include "meta/core/tags.h"

/* A TIFF structure in a file, or in memory if `memory` is not NULL. */
struct tx_container {
    int fd;
    const uint8_t *memory;
    uint64_t size;

    bool big_endian, big_tiff;
    uint64_t first_directory;
};

struct tx_entry {
    uint16_t id, type;
    uint64_t count;
    uint8_t field[8]; /* the values or their offset, as stored */
};

struct tx_directory {
    const struct tx_container *container;
    struct tx_entry *entries;
    int count;
    uint64_t offset;
    uint64_t next; /* 0 at the end of a chain */
};

/* Fills in what the header says. */
bool tx_container_open(struct tx_container *container, struct tx_error *err);

bool tx_directory_read(const struct tx_container *container, uint64_t offset,
                       struct tx_directory *directory, struct tx_error *err);
void tx_directory_free(struct tx_directory *directory);
const struct tx_entry *tx_directory_find(const struct tx_directory *directory, int id);

/* A tag that holds one whole number; 0 if there is none. */
uint64_t tx_directory_number(const struct tx_directory *directory, int id);

/* The bytes that an entry's values take; UINT64_MAX if that overflows. */
uint64_t tx_entry_size(const struct tx_entry *entry);

/* Where the values lie; 0 if the entry itself holds them. */
uint64_t tx_entry_offset(const struct tx_container *container, const struct tx_entry *entry);

/* Adds an entry's values to `tags`. */
bool tx_entry_load(const struct tx_container *container, const struct tx_entry *entry,
                   struct tx_tags *tags, struct tx_error *err);

/* Little-endian directories on their way to the offset `base` of a container. */
struct tx_directory_sink {
    FILE *stream; /* from open_memstream */
    uint64_t base;
    bool big_tiff;
};

/* Writes a directory and its values. Returns its offset. */
uint64_t tx_directory_put(const struct tx_directory_sink *sink, const struct tx_tags *tags,
                          uint64_t next);

/* How far into a directory its link to the next lies. */
uint64_t tx_directory_link_position(int tag_count, bool big_tiff);

/* Sets a tag to offsets or sizes, in the width that the container has for them. */
void tx_tags_set_offsets(struct tx_tags *tags, int id, size_t count, const uint64_t *values,
                         bool big_tiff);
