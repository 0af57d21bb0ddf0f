/* TIFF and EXIF tags in memory, in the machine's byte order. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <tiff.h>

/* Private tags that tiff.h does not name. */
enum {
    TX_TAG_METAMORPH_PLANES = 33629,
    TX_TAG_GEO_SCALE = 33550,
    TX_TAG_GEO_TIE_POINTS = 33922,
    TX_TAG_GEO_MATRIX = 34264,
    TX_TAG_GEO_KEYS = 34735,
    TX_TAG_GEO_DOUBLES = 34736,
    TX_TAG_GEO_TEXT = 34737,
    TX_TAG_GDAL_METADATA = 42112,
    TX_TAG_GDAL_NODATA = 42113,
    TX_TAG_IMAGEJ_SIZES = 50838,
    TX_TAG_IMAGEJ_BLOCKS = 50839,
    TX_TAG_GEO_RPC = 50844,
};

struct tx_tag {
    uint16_t id, type; /* `type` is a TIFFDataType */
    size_t count;
    void *data; /* followed by a zero byte */
};

/* Starts zeroed, and is kept in order of id. Setting a tag cannot fail; if memory runs out, the
 * list remembers it for tx_tags_check. */
struct tx_tags {
    struct tx_tag *items;
    int count;
    bool incomplete;
};

/* Bytes in one value; 0 if the type is unknown. */
size_t tx_tag_type_size(int type);
size_t tx_tag_size(const struct tx_tag *tag);

/* Value `index` of a numeric tag. NaN if `tag` is NULL or has no such number. */
double tx_tag_number(const struct tx_tag *tag, size_t index);

const struct tx_tag *tx_tags_find(const struct tx_tags *tags, int id);

/* The tag's bytes as a string, or NULL. */
const char *tx_tags_text(const struct tx_tags *tags, int id);

/* Copies `data`, or leaves zeros if it is NULL. Returns the copy, or NULL without memory. */
void *tx_tags_set(struct tx_tags *tags, int id, int type, size_t count, const void *data);
void tx_tags_set_text(struct tx_tags *tags, int id, const char *text);
void tx_tags_set_short(struct tx_tags *tags, int id, int value);
void tx_tags_set_long(struct tx_tags *tags, int id, uint32_t value);
void tx_tags_set_rationals(struct tx_tags *tags, int id, size_t count, const double *values);

/* The bytes that the list takes in a classic directory, at most. */
size_t tx_tags_size(const struct tx_tags *tags);

void tx_tags_add_all(struct tx_tags *tags, const struct tx_tags *others);
bool tx_tags_check(const struct tx_tags *tags, struct tx_error *err);

/* False if there was no such tag. */
bool tx_tags_remove(struct tx_tags *tags, int id);
void tx_tags_free(struct tx_tags *tags);

/* Closes a stream from open_memstream, and fails if anything written to it was lost. */
bool tx_close_memory_stream(FILE *stream, struct tx_error *err);

/* The fraction of two numbers up to `limit` that stands for `value`, which is not negative. */
void tx_nearest_fraction(double value, uint32_t limit, uint32_t fraction[2]);
