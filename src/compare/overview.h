/* Large pages summed up in square cells. */
#pragma once

#include "compare/pair.h"

enum { TX_SHOWN_CHANNELS = 4 };

/* The differences within some texels, in the channels that both sides have. */
struct tx_discord {
    double squares;          /* of the finite ones */
    double worst;            /* infinite if a sample is lone */
    int64_t differing, lone; /* texels */
};

struct tx_discord tx_discord_in(const struct tx_pair *pair, struct tx_rect rect);

/* Covers the overlap of the sides. The caller frees `cells`. */
struct tx_discord_map {
    int width, height;
    struct tx_discord *cells;
};

bool tx_map_discord(const struct tx_pair *pair, int cell_side, struct tx_worker *worker,
                    struct tx_discord_map *map, struct tx_error *err);

/* The largest difference in the cells that have no lone sample. */
double tx_largest_in(const struct tx_discord_map *map);

/* Where a difference lies on the heat scale: 0 for none, TX_LEVEL_MISSING for a lone sample, and
 * between them by the square root of its share of `largest`, so that small ones show. */
enum { TX_LEVEL_TOP = 254, TX_LEVEL_MISSING = 255 };
int tx_heat_level(const struct tx_discord *cell, double largest);
void tx_heat_colours(uint8_t colours[TX_LEVEL_MISSING + 1][3]);

/* The means of a side's first channels, in planes, as levels from 0 to TX_LEVEL_TOP. The caller
 * frees `levels`. */
struct tx_thumbnail {
    int width, height, channels;
    uint8_t *levels;
};

/* The values to show as black and white. */
void tx_choose_window(const struct tx_pair *pair, struct tx_worker *worker, double window[2]);

/* Alpha is shown from 0 to `full`, and the rest in `window`. */
bool tx_make_thumbnail(const struct tx_side *side, int cell_side, const double window[2],
                       double full, struct tx_worker *worker, struct tx_thumbnail *thumbnail,
                       struct tx_error *err);

/* The size that holds both sides. */
static inline struct tx_rect tx_pair_canvas(const struct tx_pair *pair)
{
    const struct tx_side *a = &pair->sides[0], *b = &pair->sides[1];
    return (struct tx_rect){0, 0, TX_MAX(a->width, b->width), TX_MAX(a->height, b->height)};
}

/* Cell `x`, `y` of a grid, cut off at the edge of `whole`. */
static inline struct tx_rect tx_cell_rect(struct tx_rect whole, int cell_side, int x, int y)
{
    return (struct tx_rect){x * cell_side, y * cell_side,
                            TX_MIN(cell_side, whole.width - x * cell_side),
                            TX_MIN(cell_side, whole.height - y * cell_side)};
}
