/* A coordinate map: for each output texel, the point of the input that it samples. */
#pragma once

#include "base/image.h"

#include <stdatomic.h>

/* Bounds on the finite points of part of a map. */
struct tx_map_bounds {
    double low[2], high[2]; /* low > high if there is none */
    double slope[2];        /* no row of the Jacobian is longer */
};

struct tx_map {
    int width, height;
    enum tx_type type;   /* TX_F32 or TX_F64 */
    const uint8_t *data; /* packed rows of x and y; borrowed */
    atomic_bool all_finite;
    struct tx_map_bounds *cells;
};

/* Fills in the rest of a map whose size, type and data are set. */
bool tx_map_index(struct tx_map *map, struct tx_error *err);
void tx_map_free_index(struct tx_map *map);

/* The same in steps: start, then index every strip, on any threads. */
bool tx_map_start_index(struct tx_map *map, struct tx_error *err);
size_t tx_map_strips(const struct tx_map *map);
void tx_map_index_strip(struct tx_map *map, size_t strip);

struct tx_map_bounds tx_map_bounds_of(const struct tx_map *map, struct tx_rect rect);

static inline size_t tx_map_pitch(const struct tx_map *map)
{
    return (size_t)map->width * 2 * tx_type_size(map->type);
}
