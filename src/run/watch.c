#include "run/watch.h"

#include "kernels/fetch.h"

#include <pthread.h>
#include <stdlib.h>

enum { FEW_LEVELS = 32 };

struct value_set {
    int count; /* FEW_LEVELS + 1 stands for any more */
    uint64_t values[FEW_LEVELS + 1];
};

struct watched_page {
    struct tx_page page;
    struct tx_page *inner;
    const char *path;
    pthread_mutex_t lock;
    struct value_set seen;
    bool failed;
};

static void add_value(struct value_set *set, uint64_t value)
{
    for (int i = 0; i < set->count; i++)
        if (set->values[i] == value)
            return;
    if (set->count <= FEW_LEVELS)
        set->values[set->count++] = value;
}

static void add_row(struct value_set *set, const uint8_t *row, int size, int width)
{
    uint64_t last = tx_get_bits(row, size, 0);
    add_value(set, last);
    for (int x = 1; x < width && set->count <= FEW_LEVELS; x++) {
        uint64_t value = tx_get_bits(row, size, x);
        if (value != last)
            add_value(set, last = value);
    }
}

static bool read_watched(struct tx_page *page, struct tx_rect rect, uint8_t *dst, size_t pitch,
                         struct tx_error *err)
{
    struct watched_page *self = (struct watched_page *)page;
    bool read = self->inner->read(self->inner, rect, dst, pitch, err);
    pthread_mutex_lock(&self->lock);
    struct value_set set = self->seen;
    pthread_mutex_unlock(&self->lock);
    for (int y = 0; read && y < rect.height && set.count <= FEW_LEVELS; y++)
        add_row(&set, dst + y * pitch, tx_type_size(page->image.type), rect.width);
    pthread_mutex_lock(&self->lock);
    for (int i = 0; i < set.count; i++)
        add_value(&self->seen, set.values[i]);
    self->failed |= !read;
    pthread_mutex_unlock(&self->lock);
    return read;
}

static void close_watched(struct tx_page *page)
{
    struct watched_page *self = (struct watched_page *)page;
    if (!self->failed && self->seen.count >= 3 && self->seen.count <= FEW_LEVELS)
        tx_notice(self->path,
                  "it has only %d values, which the default filter blends; label masks want "
                  "-f nearest or -f mode",
                  self->seen.count);
    self->inner->close(self->inner);
    free(self);
}

bool tx_watch_for_labels(struct tx_page **page, const char *path, struct tx_error *err)
{
    if ((*page)->image.channels != 1)
        return true;
    struct watched_page *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    *self = (struct watched_page){
        .page = **page, .inner = *page, .path = path, .lock = PTHREAD_MUTEX_INITIALIZER};
    self->page.read = read_watched;
    self->page.close = close_watched;
    *page = &self->page;
    return true;
}

void tx_levels_start(struct tx_levels *levels)
{
    levels->low = INT64_MAX / 2;
    levels->high = INT64_MIN / 2;
}

void tx_levels_note(struct tx_levels *levels, const struct tx_image *image, const uint8_t *samples,
                    size_t texels)
{
    int64_t low = levels->low, high = levels->high;
    int bands = tx_image_bands(image);
    for (size_t i = 0; i < texels && high - low < FEW_LEVELS - 1; i++) {
        for (int c = 0; c < bands; c++) {
            int64_t value = (int64_t)tx_sample_get(samples, image->type, i * image->channels + c);
            low = c == image->alpha ? low : TX_MIN(low, value);
            high = c == image->alpha ? high : TX_MAX(high, value);
        }
    }
    for (int_fast64_t seen = levels->low;
         low < seen && !atomic_compare_exchange_weak(&levels->low, &seen, low);)
        continue;
    for (int_fast64_t seen = levels->high;
         high > seen && !atomic_compare_exchange_weak(&levels->high, &seen, high);)
        continue;
}

void tx_levels_report(struct tx_levels *levels, const char *path)
{
    int64_t count = levels->high - levels->low + 1;
    if (count < FEW_LEVELS && (count > 1 || levels->low == 0))
        tx_notice(path,
                  "the narrower type leaves only %d level%s; --range auto stretches the data "
                  "over all of them",
                  (int)count, count == 1 ? "" : "s");
}
