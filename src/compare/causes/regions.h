/* Causes that are judged by where pixels differ: constant, unwritten, border and nan. */
#pragma once

#include "compare/causes/inquiry.h"
#include "compare/measure.h"

struct tx_region {
    struct tx_rect sound;     /* the part of the page that the cause leaves alone */
    struct tx_discord inside; /* the differences that it accounts for */
    json_t *cause;            /* NULL if there is no such region; the caller releases it */
};

struct tx_region tx_find_unwritten(const struct tx_inquiry *inquiry,
                                   const struct tx_discord_map *map,
                                   const struct tx_measures *measures);
struct tx_region tx_find_border(const struct tx_inquiry *inquiry,
                                const struct tx_measures *measures);

/* Whether the rest of the page has far less error. Two unrelated images may be alike in one part,
 * and a scale spoils the rim most, but not by so much. */
bool tx_stands_out(const struct tx_inquiry *inquiry, const struct tx_region *region,
                   const struct tx_measures *measures);

/* These give NULL if ACTUAL is not one value: exactly, or but for faint white noise. */
json_t *tx_constant_cause(const struct tx_inquiry *inquiry);
json_t *tx_noisy_constant_cause(const struct tx_inquiry *inquiry, const double *expected);

json_t *tx_nan_cause(const struct tx_inquiry *inquiry, const struct tx_measures *measures);
