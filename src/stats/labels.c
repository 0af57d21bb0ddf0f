#include "stats/labels.h"

#include <pthread.h>
#include <stdlib.h>

enum { LINES = 128, LEAST_SPACING = 4, FEW_LABELS = 32, PAIRS_TO_JUDGE = 512 };

/* Of neighbours along some rows and columns. */
struct edges {
    int64_t pairs, changes;
    int64_t sharp; /* changes from one flat run straight to another */
    int64_t jumps; /* changes by more than one, unlike those of a smooth ramp */
    double low, high;
};

struct watched_page {
    struct tx_page page;
    struct tx_page *inner;
    const char *path;
    pthread_mutex_t lock;
    struct edges seen;
    bool failed;
};

static bool is_busy(const struct edges *edges)
{
    return edges->pairs > PAIRS_TO_JUDGE && 2 * edges->changes > edges->pairs;
}

static bool looks_like_labels(const struct edges *edges)
{
    return edges->changes && 3 * edges->changes <= edges->pairs &&
           10 * edges->sharp >= 7 * edges->changes &&
           (10 * edges->jumps >= edges->changes || edges->high - edges->low <= FEW_LABELS);
}

static void scan(struct edges *edges, const uint8_t *line, size_t step, int count,
                 enum tx_type type)
{
    double last = tx_sample_get(line, type, 0);
    for (int i = 1, run = 2; i < count; i++, run++) {
        double value = tx_sample_get(line + i * step, type, 0);
        if (!islessgreater(value, last)) {
            last = value;
            continue;
        }
        edges->changes++;
        edges->sharp +=
            run > 1 && (i + 1 == count || tx_sample_get(line + (i + 1) * step, type, 0) == value);
        edges->jumps += fabs(value - last) > 1;
        edges->low = fmin(edges->low, fmin(value, last));
        edges->high = fmax(edges->high, fmax(value, last));
        last = value;
        run = 0;
    }
    edges->pairs += count - 1;
}

/* Lines are picked by their place in the page, not in the piece. */
static struct edges find_edges(const struct tx_image *image, struct tx_rect rect,
                               const uint8_t *samples, size_t pitch)
{
    struct edges edges = {.low = INFINITY, .high = -INFINITY};
    size_t size = tx_image_texel_size(image);
    int down = TX_MAX(image->height / LINES, LEAST_SPACING),
        across = TX_MAX(image->width / LINES, LEAST_SPACING);
    for (int y = (int)tx_round_up(rect.y, down) - rect.y; y < rect.height && !is_busy(&edges);
         y += down)
        scan(&edges, samples + y * pitch, size, rect.width, image->type);
    for (int x = (int)tx_round_up(rect.x, across) - rect.x; x < rect.width && !is_busy(&edges);
         x += across)
        scan(&edges, samples + x * size, pitch, rect.height, image->type);
    return edges;
}

static bool read_watched(struct tx_page *page, struct tx_rect rect, uint8_t *dst, size_t pitch,
                         struct tx_error *err)
{
    struct watched_page *self = (struct watched_page *)page;
    bool read = self->inner->read(self->inner, rect, dst, pitch, err);
    struct edges *seen = &self->seen;
    pthread_mutex_lock(&self->lock);
    self->failed |= !read;
    bool settled = self->failed || is_busy(seen);
    pthread_mutex_unlock(&self->lock);
    if (settled)
        return read;
    struct edges found = find_edges(&page->image, rect, dst, pitch);
    pthread_mutex_lock(&self->lock);
    *seen = (struct edges){seen->pairs + found.pairs,  seen->changes + found.changes,
                           seen->sharp + found.sharp,  seen->jumps + found.jumps,
                           fmin(seen->low, found.low), fmax(seen->high, found.high)};
    pthread_mutex_unlock(&self->lock);
    return true;
}

static void close_watched(struct tx_page *page)
{
    struct watched_page *self = (struct watched_page *)page;
    if (!self->failed && looks_like_labels(&self->seen))
        tx_notice(
            self->path,
            "it is made of flat regions, whose values the default filter blends; label masks want "
            "-f nearest or -f mode");
    self->inner->close(self->inner);
    free(self);
}

bool tx_watch_for_labels(struct tx_page **page, const char *path, struct tx_error *err)
{
    if (tx_image_bands(&(*page)->image) != 1 || (*page)->image.bits == 1)
        return true;
    struct watched_page *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    *self = (struct watched_page){.page = **page,
                                  .inner = *page,
                                  .path = path,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .seen = {.low = INFINITY, .high = -INFINITY}};
    self->page.read = read_watched;
    self->page.close = close_watched;
    *page = &self->page;
    return true;
}
