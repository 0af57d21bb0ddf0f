#include "compare/overview.h"

#include "base/context.h"
#include "compare/measure.h"
#include "plan/colormap.h"

#include <stdlib.h>

static bool same_bytes(const struct tx_pair *pair, int x, int y, int count)
{
    const struct tx_side *a = &pair->sides[0], *b = &pair->sides[1];
    enum tx_type type = a->raster.image.type;
    size_t size = tx_type_size(type);
    return a->plain && b->plain && !a->indices.samples && type == b->raster.image.type &&
           a->channels == b->channels &&
           memcmp(a->raster.samples + tx_side_index(a, x, y) * size,
                  b->raster.samples + tx_side_index(b, x, y) * size,
                  size * count * a->channels) == 0;
}

/* Adds `count` texels of a row to the cells, `cell_side` wide from column 0, that they lie in. */
static void add_span(const struct tx_pair *pair, int x, int y, int count, int cell_side,
                     struct tx_discord *cells)
{
    if (same_bytes(pair, x, y, count))
        return;
    const struct tx_side *sides = pair->sides;
    double expected[TX_SPAN], actual[TX_SPAN];
    tx_side_read(&sides[TX_EXPECTED], x, y, count, expected);
    tx_side_read(&sides[TX_ACTUAL], x, y, count, actual);
    int strides[] = {sides[0].channels, sides[1].channels}, shared = TX_MIN(strides[0], strides[1]);
    bool indexed = sides[TX_EXPECTED].indices.samples;
    for (int t = 0; t < count;) {
        int index = (x + t) / cell_side, end = TX_MIN(count, (index + 1) * cell_side - x);
        struct tx_discord cell = cells[index];
        for (; t < end; t++) {
            double worst = 0, squares = 0;
            for (int c = 0; c < shared; c++) {
                double distance =
                    tx_distance(expected[t * strides[0] + c], actual[t * strides[1] + c]);
                worst = TX_MAX(worst, distance);
                squares += distance < INFINITY ? distance * distance : 0;
            }
            cell.squares += squares;
            cell.worst = TX_MAX(cell.worst, worst);
            cell.lone += worst == INFINITY;
            cell.differing += (worst > 0) | (indexed && tx_indices_differ(pair, x + t, y));
        }
        cells[index] = cell;
    }
}

static void add_rect(const struct tx_pair *pair, struct tx_rect rect, int cell_side,
                     struct tx_discord *cells)
{
    int span = TX_SPAN / TX_MAX(pair->sides[0].channels, pair->sides[1].channels);
    for (int y = rect.y; y < rect.y + rect.height; y++)
        for (int x = rect.x; x < rect.x + rect.width; x += span)
            add_span(pair, x, y, TX_MIN(span, rect.x + rect.width - x), cell_side, cells);
}

struct tx_discord tx_discord_in(const struct tx_pair *pair, struct tx_rect rect)
{
    struct tx_discord discord = {0};
    add_rect(pair, rect, TX_MAX_SIDE, &discord);
    return discord;
}

struct mapping {
    const struct tx_pair *pair;
    int cell_side;
    struct tx_discord_map *map;
};

static void map_row(struct tx_worker *, void *context, size_t row)
{
    const struct mapping *self = context;
    struct tx_rect overlap = tx_pair_overlap(self->pair);
    struct tx_rect rect = tx_cell_rect(overlap, self->cell_side, 0, (int)row);
    rect.width = overlap.width;
    add_rect(self->pair, rect, self->cell_side, self->map->cells + row * self->map->width);
}

bool tx_map_discord(const struct tx_pair *pair, int cell_side, struct tx_worker *worker,
                    struct tx_discord_map *map, struct tx_error *err)
{
    struct tx_rect overlap = tx_pair_overlap(pair);
    map->width = (int)tx_divide_up(overlap.width, cell_side);
    map->height = (int)tx_divide_up(overlap.height, cell_side);
    map->cells = calloc((size_t)map->width * map->height, sizeof *map->cells);
    if (!map->cells)
        return tx_fail_memory(err);
    tx_parallel_for(worker, map->height, map_row, &(struct mapping){pair, cell_side, map});
    return tx_keep_going(err);
}

double tx_largest_in(const struct tx_discord_map *map)
{
    double largest = 0;
    for (size_t i = 0; i < (size_t)map->width * map->height; i++)
        largest = map->cells[i].lone ? largest : fmax(largest, map->cells[i].worst);
    return largest;
}

int tx_heat_level(const struct tx_discord *cell, double largest)
{
    if (cell->lone || !cell->differing)
        return cell->lone ? TX_LEVEL_MISSING : 0;
    double share = cell->worst < largest ? cell->worst / largest : 1;
    return 1 + (int)lround(sqrt(share) * (TX_LEVEL_TOP - 1));
}

/* Magma without its darkest fifth, so that the least difference stands out from none. */
void tx_heat_colours(uint8_t colours[TX_LEVEL_MISSING + 1][3])
{
    enum { FIRST = 56 };
    uint8_t magma[TX_COLORMAP_LEVELS + 1][3];
    tx_colormap_fill(TX_MAGMA, magma);
    memcpy(colours[0], (uint8_t[]){6, 6, 10}, 3);
    for (int level = 1; level <= TX_LEVEL_TOP; level++)
        memcpy(colours[level],
               magma[FIRST + (TX_COLORMAP_LEVELS - 1 - FIRST) * level / TX_LEVEL_TOP], 3);
    memcpy(colours[TX_LEVEL_MISSING], (uint8_t[]){0, 229, 255}, 3);
}

void tx_choose_window(const struct tx_pair *pair, struct tx_worker *worker, double window[2])
{
    const struct tx_side *side = &pair->sides[TX_EXPECTED];
    window[0] = window[1] = 0;
    if (side->raster.meant.type != TX_U8)
        tx_side_range(side, worker, window);
    double full = pair->full;
    bool fills_scale = window[0] >= -full / 4 && window[1] >= full / 2 && window[1] <= full * 1.25;
    if (fills_scale || window[0] == window[1]) {
        window[0] = fmin(window[0], 0) < -full / 4 ? window[0] : 0;
        window[1] = window[1] > full * 1.25 ? window[1] : full;
    }
}

struct reducing {
    const struct tx_side *side;
    int cell_side;
    const double *window;
    double full;
    struct tx_thumbnail *thumbnail;
};

/* A large cell is judged by at most four of its rows and columns. */
static int level_of_cell(const struct reducing *self, struct tx_rect rect, int channel)
{
    int stride = (int)tx_divide_up(self->cell_side, 4), count = 0;
    double sum = 0;
    for (int y = rect.y; y < rect.y + rect.height; y += stride) {
        for (int x = rect.x; x < rect.x + rect.width; x += stride) {
            double value = tx_side_sample(self->side, tx_side_index(self->side, x, y) + channel);
            sum += isfinite(value) ? value : 0;
            count += isfinite(value) != 0;
        }
    }
    if (!count)
        return TX_LEVEL_MISSING;
    double share = channel == self->side->raster.meant.alpha
                       ? sum / count / self->full
                       : (sum / count - self->window[0]) / (self->window[1] - self->window[0]);
    return (int)((share > 0 ? TX_MIN(share, 1) : 0) * TX_LEVEL_TOP + 0.5);
}

static void reduce_row(struct tx_worker *, void *context, size_t y)
{
    const struct reducing *self = context;
    const struct tx_thumbnail *thumbnail = self->thumbnail;
    struct tx_rect whole = {0, 0, self->side->width, self->side->height};
    for (int c = 0; c < thumbnail->channels; c++)
        for (int x = 0; x < thumbnail->width; x++)
            thumbnail->levels[((size_t)c * thumbnail->height + y) * thumbnail->width + x] =
                (uint8_t)level_of_cell(self, tx_cell_rect(whole, self->cell_side, x, (int)y), c);
}

bool tx_make_thumbnail(const struct tx_side *side, int cell_side, const double window[2],
                       double full, struct tx_worker *worker, struct tx_thumbnail *thumbnail,
                       struct tx_error *err)
{
    thumbnail->width = (int)tx_divide_up(side->width, cell_side);
    thumbnail->height = (int)tx_divide_up(side->height, cell_side);
    thumbnail->channels = TX_MIN(side->channels, TX_SHOWN_CHANNELS);
    thumbnail->levels = malloc((size_t)thumbnail->width * thumbnail->height * thumbnail->channels);
    if (!thumbnail->levels)
        return tx_fail_memory(err);
    tx_parallel_for(worker, thumbnail->height, reduce_row,
                    &(struct reducing){side, cell_side, window, full, thumbnail});
    return tx_keep_going(err);
}
