#include "program/map.h"

#include <stdlib.h>

enum { CELL = 32 };

static const struct tx_map_bounds no_points = {
    {INFINITY, INFINITY}, {-INFINITY, -INFINITY}, {0, 0}};

/* For each column of a rectangle and the one to its left, x then y: the extremes, and the largest
 * steps to the right and down. Columns are kept apart so that a row's loop vectorises. */
enum { COLUMNS = 2 * (CELL * CELL / 4 + 1) };
struct columns {
    double low[COLUMNS], high[COLUMNS], across[COLUMNS], down[COLUMNS], lost[COLUMNS];
};

/* NaN unless it is finite, so that comparisons pass it over. */
TX_KERNEL double coordinate(const uint8_t *row, enum tx_type type, ptrdiff_t i)
{
    double value = tx_sample_get(row, type, i);
    return value + value * 0;
}

TX_KERNEL void note_steps(const uint8_t *row, const uint8_t *next, enum tx_type type, int count,
                          double *restrict steps)
{
    for (int i = 0; i < count; i++)
        steps[i] = TX_MAX(fabs(coordinate(next, type, i) - coordinate(row, type, i)), steps[i]);
}

TX_KERNEL void scan_rows(const struct tx_map *map, enum tx_type type, struct tx_rect rect, int left,
                         int count, struct columns *restrict found)
{
    int last = rect.x + rect.width == map->width ? count - 2 : count;
    size_t pitch = tx_map_pitch(map), size = 2 * (size_t)tx_type_size(type);
    for (int y = TX_MAX(rect.y - 1, 0); y < rect.y + rect.height; y++) {
        const uint8_t *row = map->data + y * pitch + left * size;
        /* The next cell's part of the row: processors do not foresee this walk. */
        for (int x = CELL; x < TX_MIN(2 * CELL, map->width - left); x += 4)
            __builtin_prefetch(row + x * size);
        note_steps(row, row + size, type, last, found->across);
        if (y + 1 < map->height)
            note_steps(row, row + pitch, type, count, found->down);
        for (int i = 2 * (rect.x - left); y >= rect.y && i < count; i++) {
            double value = coordinate(row, type, i);
            found->low[i] = TX_MIN(value, found->low[i]);
            found->high[i] = TX_MAX(value, found->high[i]);
            found->lost[i] += value * 0;
        }
    }
}

static struct tx_map_bounds scan(const struct tx_map *map, struct tx_rect rect, bool *all_finite)
{
    struct columns found = {0};
    int left = TX_MAX(rect.x - 1, 0), count = 2 * (rect.x + rect.width - left);
    for (int i = 0; i < count; i++) {
        found.low[i] = INFINITY;
        found.high[i] = -INFINITY;
    }
    if (map->type == TX_F32)
        scan_rows(map, TX_F32, rect, left, count, &found);
    else
        scan_rows(map, TX_F64, rect, left, count, &found);

    struct tx_map_bounds bounds = no_points;
    for (int a = 0; a < 2; a++) {
        double across = 0, down = 0;
        for (int i = a; i < count; i += 2) {
            bounds.low[a] = TX_MIN(bounds.low[a], found.low[i]);
            bounds.high[a] = TX_MAX(bounds.high[a], found.high[i]);
            across = TX_MAX(across, found.across[i]);
            down = TX_MAX(down, found.down[i]);
            *all_finite &= found.lost[i] == 0;
        }
        bounds.slope[a] = hypot(across, down);
    }
    return bounds.low[0] > bounds.high[0] || bounds.low[1] > bounds.high[1] ? no_points : bounds;
}

size_t tx_map_strips(const struct tx_map *map)
{
    return (size_t)tx_divide_up(map->height, CELL);
}

bool tx_map_start_index(struct tx_map *map, struct tx_error *err)
{
    map->all_finite = true;
    map->cells = malloc(tx_divide_up(map->width, CELL) * tx_map_strips(map) * sizeof *map->cells);
    return map->cells || tx_fail_memory(err);
}

void tx_map_index_strip(struct tx_map *map, size_t strip)
{
    struct tx_map_bounds *cell = map->cells + strip * tx_divide_up(map->width, CELL);
    bool all_finite = true;
    for (int x = 0, y = (int)strip * CELL; x < map->width; x += CELL) {
        struct tx_rect rect = {x, y, TX_MIN(CELL, map->width - x), TX_MIN(CELL, map->height - y)};
        *cell++ = scan(map, rect, &all_finite);
    }
    if (!all_finite)
        map->all_finite = false;
}

bool tx_map_index(struct tx_map *map, struct tx_error *err)
{
    if (!tx_map_start_index(map, err))
        return false;
    for (size_t strip = 0; strip < tx_map_strips(map); strip++)
        tx_map_index_strip(map, strip);
    return true;
}

void tx_map_free_index(struct tx_map *map)
{
    free(map->cells);
    map->cells = NULL;
}

/* A part's bounds always lie within those of the whole, whichever way each was found. */
struct tx_map_bounds tx_map_bounds_of(const struct tx_map *map, struct tx_rect rect)
{
    if ((int64_t)rect.width * rect.height < CELL * CELL / 4)
        return scan(map, rect, &(bool){true});

    struct tx_map_bounds bounds = no_points;
    size_t columns = (size_t)tx_divide_up(map->width, CELL);
    double slope = 0;
    for (int j = rect.y / CELL; j <= (rect.y + rect.height - 1) / CELL; j++) {
        for (int i = rect.x / CELL; i <= (rect.x + rect.width - 1) / CELL; i++) {
            const struct tx_map_bounds *cell = &map->cells[j * columns + i];
            for (int a = 0; a < 2; a++) {
                bounds.low[a] = TX_MIN(bounds.low[a], cell->low[a]);
                bounds.high[a] = TX_MAX(bounds.high[a], cell->high[a]);
                slope = TX_MAX(slope, cell->slope[a]);
            }
        }
    }
    /* A small part may take its steepest steps along x and along y from different cells. */
    bounds.slope[0] = bounds.slope[1] = M_SQRT2 * slope;
    return bounds;
}
