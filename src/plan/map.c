#include "plan/map.h"

#include <stdlib.h>

enum { CELL = 32 };

static const struct tx_map_bounds no_points = {
    {INFINITY, INFINITY}, {-INFINITY, -INFINITY}, {0, 0}};

static bool point_at(const struct tx_map *map, int x, int y, double point[2])
{
    size_t i = 2 * ((size_t)y * map->width + x);
    for (int a = 0; a < 2; a++)
        point[a] = map->type == TX_F32 ? ((const float *)map->data)[i + a]
                                       : ((const double *)map->data)[i + a];
    return isfinite(point[0]) && isfinite(point[1]);
}

/* Widens `steps` to the difference between two neighbours, if both are finite. */
static void note_step(const struct tx_map *map, int x, int y, int dx, int dy, double steps[2])
{
    double here[2], next[2];
    if (x < 0 || y < 0 || x + dx >= map->width || y + dy >= map->height ||
        !point_at(map, x, y, here) || !point_at(map, x + dx, y + dy, next))
        return;
    for (int a = 0; a < 2; a++)
        steps[a] = TX_MAX(steps[a], fabs(next[a] - here[a]));
}

static struct tx_map_bounds scan(const struct tx_map *map, struct tx_rect rect, bool *all_finite)
{
    struct tx_map_bounds bounds = no_points;
    double across[2] = {0, 0}, down[2] = {0, 0};
    for (int y = rect.y - 1; y < rect.y + rect.height; y++) {
        for (int x = rect.x - 1; x < rect.x + rect.width; x++) {
            note_step(map, x, y, 1, 0, across);
            note_step(map, x, y, 0, 1, down);
            if (x < rect.x || y < rect.y)
                continue;
            double point[2];
            bool finite = point_at(map, x, y, point);
            *all_finite &= finite;
            for (int a = 0; finite && a < 2; a++) {
                bounds.low[a] = TX_MIN(bounds.low[a], point[a]);
                bounds.high[a] = TX_MAX(bounds.high[a], point[a]);
            }
        }
    }
    for (int a = 0; a < 2; a++)
        bounds.slope[a] = hypot(across[a], down[a]);
    return bounds;
}

bool tx_map_index(struct tx_map *map, struct tx_error *err)
{
    map->cells = malloc(tx_divide_up(map->width, CELL) * tx_divide_up(map->height, CELL) *
                        sizeof *map->cells);
    if (!map->cells)
        return tx_fail_memory(err);
    map->all_finite = true;
    struct tx_map_bounds *cell = map->cells;
    for (int y = 0; y < map->height; y += CELL) {
        for (int x = 0; x < map->width; x += CELL) {
            struct tx_rect rect = {x, y, TX_MIN(CELL, map->width - x),
                                   TX_MIN(CELL, map->height - y)};
            *cell++ = scan(map, rect, &map->all_finite);
        }
    }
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
