/* Watching samples go by for two results that users rarely want, and telling them so. */
#pragma once

#include "format/reader.h"

#include <stdatomic.h>

/* Wraps a page, so that it gives a notice if it turns out to be grey with 3 to 32 values. */
bool tx_watch_for_labels(struct tx_page **page, const char *path, struct tx_error *err);

/* The span of an integer output's colour samples. */
struct tx_levels {
    atomic_int_fast64_t low, high;
};

void tx_levels_start(struct tx_levels *levels);
void tx_levels_note(struct tx_levels *levels, const struct tx_image *image, const uint8_t *samples,
                    size_t texels);

/* Gives a notice if a narrowing has left few levels. */
void tx_levels_report(struct tx_levels *levels, const char *path);
