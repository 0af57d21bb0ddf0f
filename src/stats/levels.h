/* Watching an output's samples go by, to tell when a narrower type has left few levels. */
#pragma once

#include "base/image.h"

#include <stdatomic.h>

/* The span of an integer output's colour samples. */
struct tx_levels {
    atomic_int_fast64_t low, high;
};

void tx_levels_start(struct tx_levels *levels);
void tx_levels_note(struct tx_levels *levels, const struct tx_image *image, const uint8_t *samples,
                    size_t texels);

/* Gives a notice if a narrowing has left few levels. */
void tx_levels_report(struct tx_levels *levels, const char *path);
