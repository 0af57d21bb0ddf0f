#include "compare/report.h"

#include "base/context.h"
#include "base/path.h"
#include "compare/document.h"
#include "compare/payload.h"

#include <stdlib.h>

enum {
    MOST_PREVIEW = 1400 * 1000, /* texels */
    MOST_PASSING_PREVIEW = 512 * 384,
    LEAST_PREVIEW = 24 * 24,
    LEAST_SHARE = 2048, /* bytes */
    LEAST_FOR_TILES = 1 << 16,
    BATCH = 32,
};

struct report {
    struct tx_matching *matching;
    const struct tx_judge *judge;
    struct tx_worker *worker;
    FILE *stream;
    size_t left; /* bytes */

    /* A batch of elements, which are made in parallel and written in order. */
    size_t first, shares[BATCH];
    char *elements[BATCH];
    size_t tiled; /* the rank of the pair that `places` are in */
    struct place *places;
};

struct place {
    int x, y;
    struct tx_discord discord;
};

/* JSON has "<" only within strings, and without it nothing can end the element. */
static int put_json(const char *text, size_t size, void *stream)
{
    for (const char *end = text + size; text < end;) {
        const char *bracket = memchr(text, '<', end - text);
        fwrite(text, 1, (bracket ? bracket : end) - text, stream);
        fputs(bracket ? "\\u003c" : "", stream);
        text = bracket ? bracket + 1 : end;
    }
    return ferror(stream) ? -1 : 0;
}

/* Takes over `id` and `data`. NULL if either is, or without memory. */
static char *element_of(char *id, json_t *data)
{
    char *text = NULL;
    size_t size;
    FILE *stream = id && data ? open_memstream(&text, &size) : NULL;
    if (stream) {
        fprintf(stream, "<script type=\"application/json\" id=\"%s\">", id);
        bool ok = json_dump_callback(data, put_json, stream, JSON_COMPACT) == 0;
        ok &= fputs("</script>\n", stream) >= 0;
        if (fclose(stream) != 0 || !ok) {
            free(text);
            text = NULL;
        }
    }
    free(id);
    json_decref(data);
    return text;
}

/* Takes over the element, and tells whether it came within the budget and `*allowance`. */
static bool put_element(struct report *self, char *element, size_t *allowance)
{
    size_t size = element ? strlen(element) : 0;
    bool fits = element && size <= TX_MIN(self->left, *allowance);
    if (fits) {
        fwrite(element, 1, size, self->stream);
        *allowance -= size;
        self->left -= size;
    }
    free(element);
    return fits;
}

static struct tx_comparison *ranked(const struct report *self, size_t rank)
{
    return self->matching->ranking[rank];
}

static int roles_of(const struct tx_comparison *comparison)
{
    if (!comparison->paths[TX_EXPECTED])
        return TX_ACTUAL;
    return comparison->paths[TX_ACTUAL] && comparison->verdict != TX_SAME ? TX_BOTH_ROLES
                                                                          : TX_EXPECTED;
}

static json_t *index_of(const struct report *self)
{
    uint8_t colours[TX_LEVEL_MISSING + 1][3];
    tx_heat_colours(colours);
    json_t *pairs = json_array(), *heat = json_array();
    int failed = 0;
    for (size_t rank = 0; rank < self->matching->count; rank++)
        failed |= json_array_append(pairs, ranked(self, rank)->result);
    for (int level = 0; level <= TX_LEVEL_MISSING; level++)
        failed |= json_array_append_new(
            heat, json_pack("[i, i, i]", colours[level][0], colours[level][1], colours[level][2]));
    return json_pack("{s:o, s:o, s:i, s:s}", "pairs", pairs, "heat", heat, "tile", TX_REPORT_TILE,
                     "version", failed ? NULL : TX_VERSION);
}

/* What each verdict gets of the room for previews, against the others. */
static size_t claim_of(const struct tx_comparison *comparison)
{
    static const size_t claims[TX_VERDICTS] = {[TX_SAME] = 1, [TX_WITHIN] = 4, [TX_DIFFERENT] = 16};
    return claims[comparison->verdict];
}

/* The size is a guess at first. A file that cannot be read again gets no preview, which the page
 * says. */
static void make_preview(struct tx_worker *worker, void *context, size_t index)
{
    struct report *self = context;
    struct tx_comparison *comparison = ranked(self, self->first + index);
    struct tx_error err;
    size_t share = self->shares[index];
    bool opened = share >= LEAST_SHARE && comparison->verdict != TX_TROUBLE &&
                  tx_comparison_open(comparison, self->judge, worker, &err);
    int roles = roles_of(comparison);
    int planes = TX_MIN(comparison->pair.sides[0].channels, TX_SHOWN_CHANNELS);
    bool leads = comparison->verdict == TX_DIFFERENT || !self->matching->of_trees;
    double texels = fmin((double)share / (roles == TX_BOTH_ROLES ? 2 * planes + 1 : planes + 0.1),
                         leads ? MOST_PREVIEW : MOST_PASSING_PREVIEW);
    while (opened && !self->elements[index] && texels >= LEAST_PREVIEW / 4.0) {
        char *element =
            element_of(tx_format_text("preview-%zu", self->first + index),
                       tx_report_preview(&comparison->pair, roles, texels, worker, &err));
        if (element && strlen(element) <= share)
            self->elements[index] = element;
        else
            free(element);
        texels /= 2;
    }
    if (self->matching->of_trees)
        tx_comparison_close(comparison);
}

/* Previews take up to half of the room. If that is too little for all, the worst get them. */
static void write_previews(struct report *self)
{
    size_t allowance = self->left / 2, claims = 1, count = self->matching->count;
    for (size_t rank = 0; rank < count; rank++)
        claims += claim_of(ranked(self, rank));
    for (self->first = 0; self->first < count && allowance >= LEAST_SHARE; self->first += BATCH) {
        size_t batch = TX_MIN(BATCH, count - self->first), unit = allowance / claims;
        for (size_t i = 0; i < batch; i++) {
            size_t claim = claim_of(ranked(self, self->first + i));
            self->shares[i] = TX_MAX(unit * claim, LEAST_SHARE);
            self->elements[i] = NULL;
            claims -= claim;
        }
        tx_parallel_for(self->worker, batch, make_preview, self);
        for (size_t i = 0; i < batch; i++)
            ranked(self, self->first + i)->shown = put_element(self, self->elements[i], &allowance);
    }
}

static int worst_first(const void *first, const void *second)
{
    const struct place *a = first, *b = second;
    if (a->discord.worst != b->discord.worst)
        return a->discord.worst > b->discord.worst ? -1 : 1;
    if (a->discord.squares != b->discord.squares)
        return a->discord.squares > b->discord.squares ? -1 : 1;
    return a->y != b->y ? a->y - b->y : a->x - b->x;
}

static bool order_tiles(struct report *self, const struct tx_pair *pair, size_t *count,
                        struct tx_error *err)
{
    struct tx_rect whole = tx_pair_canvas(pair);
    int across = (int)tx_divide_up(whole.width, TX_REPORT_TILE);
    *count = (size_t)across * tx_divide_up(whole.height, TX_REPORT_TILE);
    struct tx_discord_map map = {0};
    self->places = calloc(*count, sizeof *self->places);
    bool ok = self->places ? tx_map_discord(pair, TX_REPORT_TILE, self->worker, &map, err)
                           : tx_fail_memory(err);
    for (size_t i = 0; ok && i < *count; i++) {
        struct place *place = &self->places[i];
        *place = (struct place){.x = (int)(i % across), .y = (int)(i / across)};
        if (place->x < map.width && place->y < map.height)
            place->discord = map.cells[(size_t)place->y * map.width + place->x];
    }
    if (ok)
        qsort(self->places, *count, sizeof *self->places, worst_first);
    free(map.cells);
    return ok;
}

static void make_tile(struct tx_worker *, void *context, size_t index)
{
    struct report *self = context;
    const struct tx_comparison *comparison = ranked(self, self->tiled);
    const struct place *place = &self->places[self->first + index];
    bool equal = !place->discord.differing && tx_pair_same_shape(&comparison->pair);
    int roles = roles_of(comparison);
    self->elements[index] = element_of(
        tx_format_text("tile-%zu-%d-%d", self->tiled, place->x, place->y),
        tx_report_tile(&comparison->pair, equal && roles == TX_BOTH_ROLES ? TX_EXPECTED : roles,
                       place->x, place->y));
}

/* Tells whether any tile fitted. Batches grow, since the very first tile may be too large. */
static bool write_tiles(struct report *self, size_t rank, size_t allowance)
{
    struct tx_comparison *comparison = ranked(self, rank);
    struct tx_error err;
    size_t count, before = allowance, batch = 1;
    self->tiled = rank;
    self->places = NULL;
    bool fits = tx_comparison_open(comparison, self->judge, self->worker, &err) &&
                order_tiles(self, &comparison->pair, &count, &err);
    for (self->first = 0; fits && self->first < count; self->first += batch) {
        batch = TX_MIN(TX_MIN(2 * batch, BATCH), count - self->first);
        memset((void *)self->elements, 0, sizeof self->elements);
        tx_parallel_for(self->worker, batch, make_tile, self);
        for (size_t i = 0; i < batch; i++)
            fits &= put_element(self, self->elements[i], &allowance);
    }
    free(self->places);
    if (self->matching->of_trees)
        tx_comparison_close(comparison);
    return allowance < before;
}

/* No pair takes more than a quarter of what is left while many wait. Equal pairs in trees get no
 * tiles: they would fill the file to no purpose. */
static void write_all_tiles(struct report *self)
{
    size_t count = self->matching->count;
    while (self->matching->of_trees && count > 0 && ranked(self, count - 1)->verdict == TX_SAME)
        count--;
    for (size_t rank = 0, misses = 0; rank < count && misses < 3; rank++) {
        size_t allowance = TX_MAX(self->left / TX_MIN(count - rank, 4), LEAST_FOR_TILES);
        if (ranked(self, rank)->shown)
            misses += !write_tiles(self, rank, allowance);
    }
}

static bool write_page(FILE *stream, void *context, struct tx_error *err)
{
    struct report *self = context;
    const char *tail = strstr(tx_report_page, TX_REPORT_DATA);
    char *index = element_of(strdup("index"), index_of(self));
    if (!index)
        return tx_fail_memory(err);
    size_t least = strlen(tx_report_page) + strlen(index);
    bool fits =
        least <= self->left ||
        tx_fail(err, "the page and the results alone need --report-size %zuK", least / 1024 + 1);
    if (fits) {
        self->stream = stream;
        self->left -= least;
        fwrite(tx_report_page, 1, tail - tx_report_page, stream);
        fputs(index, stream);
        write_previews(self);
        write_all_tiles(self);
        fputs(tail, stream);
    }
    free(index);
    return fits && tx_keep_going(err);
}

bool tx_write_report(struct tx_matching *matching, const struct tx_judge *judge, const char *path,
                     size_t budget, struct tx_worker *worker, struct tx_error *err)
{
    struct report self = {.matching = matching, .judge = judge, .worker = worker, .left = budget};
    return tx_write_document(path, worker->settings->temp, write_page, &self, err);
}
