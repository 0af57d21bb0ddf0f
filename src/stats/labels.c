#include "stats/labels.h"

enum { LINES = 128, LEAST_SPACING = 4, FEW_LABELS = 32, PAIRS_TO_JUDGE = 512 };

static bool is_busy(const struct tx_edges *edges)
{
    return edges->pairs > PAIRS_TO_JUDGE && 2 * edges->changes > edges->pairs;
}

static bool looks_like_labels(const struct tx_edges *edges)
{
    return edges->changes && 3 * edges->changes <= edges->pairs &&
           10 * edges->sharp >= 7 * edges->changes &&
           (10 * edges->jumps >= edges->changes || edges->high - edges->low <= FEW_LABELS);
}

static void scan(struct tx_edges *edges, const uint8_t *line, size_t step, int count,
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
static struct tx_edges find_edges(const struct tx_image *image, struct tx_rect rect,
                                  const uint8_t *samples, size_t pitch)
{
    struct tx_edges edges = {.low = INFINITY, .high = -INFINITY};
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

static bool see(struct tx_watcher *watcher, struct tx_rect rect, const uint8_t *samples,
                size_t pitch)
{
    struct tx_label_watch *self = (struct tx_label_watch *)watcher;
    struct tx_edges *seen = &self->seen;
    pthread_mutex_lock(&self->lock);
    bool settled = is_busy(seen);
    pthread_mutex_unlock(&self->lock);
    if (settled)
        return false;
    struct tx_edges found = find_edges(self->image, rect, samples, pitch);
    pthread_mutex_lock(&self->lock);
    *seen = (struct tx_edges){seen->pairs + found.pairs,  seen->changes + found.changes,
                              seen->sharp + found.sharp,  seen->jumps + found.jumps,
                              fmin(seen->low, found.low), fmax(seen->high, found.high)};
    settled = is_busy(seen);
    pthread_mutex_unlock(&self->lock);
    return !settled;
}

void tx_watch_for_labels(struct tx_label_watch *watch, struct tx_planned_page *planned)
{
    const struct tx_image *image = &planned->page->image;
    if (tx_image_bands(image) != 1 || image->bits == 1 || image->palette)
        return;
    *watch = (struct tx_label_watch){
        {see}, image, PTHREAD_MUTEX_INITIALIZER, {.low = INFINITY, .high = -INFINITY}};
    planned->watcher = &watch->watcher;
}

void tx_report_labels(const struct tx_label_watch *watch, const char *path)
{
    if (looks_like_labels(&watch->seen))
        tx_notice(path, "it is made of flat regions, whose values the default filter blends; label "
                        "masks want -f nearest or -f mode");
}
