#include "render/source.h"

#include "base/context.h"
#include "base/io.h"
#include "codec/unfilter.h"
#include "render/spill.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Blocks are at least this large, so that handling one costs little beside decoding it. */
enum { BLOCK_SIZE = 128 << 10, BLOCK_SIDE = 256, SPILLED_BLOCK_ROWS = 64 };

/* Blocks that cost only a copy and stay long are this large, so that they get huge pages. */
enum { LASTING_BLOCK_SIZE = 2 << 20, LEAST_LASTING_BLOCKS = 64 };

enum block_state { EMPTY, LOADING, READY };

struct block {
    atomic_int state;
    struct tx_buffer samples; /* empty if it is spilled or has been released */
    uint64_t offset;          /* in the spill file */
    int last_unit;            /* -1 if none reaches it */
    int next_to_release;      /* the next block with the same last unit, or -1 */
};

struct tx_source {
    struct tx_supply supply;
    struct tx_page *page;
    struct tx_source_needs needs;
    size_t texel_size;
    int block_width, block_height, columns, rows;
    struct block *blocks; /* NULL if the page is read directly */
    int *first_to_release;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct tx_buffer
        *spares; /* of released blocks; the allocator would let them pile up by thread */
    int spare_count;
    int released;      /* units before this are done */
    int next_in_order; /* for a sequential page */
    int spill_fd;
    uint64_t spill_size;
    bool failed;
    struct tx_error error;
};

static struct tx_rect rect_of(const struct tx_source *source, int index)
{
    int x = index % source->columns * source->block_width,
        y = index / source->columns * source->block_height;
    return (struct tx_rect){x, y, TX_MIN(source->block_width, source->page->image.width - x),
                            TX_MIN(source->block_height, source->page->image.height - y)};
}

/* The columns and rows of blocks that a rectangle touches. */
static struct tx_rect blocks_under(const struct tx_source *source, struct tx_rect rect)
{
    if (tx_area(rect) == 0)
        return rect;
    int x = rect.x / source->block_width, y = rect.y / source->block_height;
    return (struct tx_rect){x, y, (rect.x + rect.width - 1) / source->block_width - x + 1,
                            (rect.y + rect.height - 1) / source->block_height - y + 1};
}

static int nth_block(const struct tx_source *source, struct tx_rect blocks, int n)
{
    return (blocks.y + n / blocks.width) * source->columns + blocks.x + n % blocks.width;
}

static struct tx_spilled spilled_of(const struct tx_source *source, int index)
{
    struct tx_rect rect = rect_of(source, index);
    return (struct tx_spilled){source->spill_fd, source->blocks[index].offset, rect.width,
                               rect.height, source->texel_size};
}

/* The lock is held. */
static void drop_samples(struct tx_source *source, struct block *block)
{
    if (block->samples.data)
        source->spares[source->spare_count++] = block->samples;
    *source->needs.budget += (int64_t)block->samples.capacity;
    block->samples = (struct tx_buffer){0};
}

static bool spill(struct tx_source *source, int index, struct tx_error *err)
{
    struct block *block = &source->blocks[index];
    pthread_mutex_lock(&source->lock);
    bool open =
        source->spill_fd >= 0 || tx_open_unlinked(source->needs.temp, &source->spill_fd, err);
    block->offset = source->spill_size;
    source->spill_size += block->samples.capacity;
    struct tx_spilled spilled = spilled_of(source, index);
    pthread_mutex_unlock(&source->lock);
    bool written = open && tx_spill_write(&spilled, block->samples.data, err);
    pthread_mutex_lock(&source->lock);
    drop_samples(source, block);
    pthread_mutex_unlock(&source->lock);
    return written;
}

static bool read_page(const struct tx_source *source, struct tx_rect rect, uint8_t *dst,
                      size_t pitch, struct tx_error *err)
{
    bool read = source->page->read(source->page, rect, dst, pitch, err);
    if (read && source->needs.watcher)
        source->needs.watcher->see(source->needs.watcher, rect, dst, pitch);
    return read;
}

static bool decode(struct tx_source *source, int index, bool wanted, struct tx_error *err)
{
    struct block *block = &source->blocks[index];
    struct tx_rect rect = rect_of(source, index);
    size_t pitch = rect.width * source->texel_size;
    bool reserved = tx_buffer_reserve(
        &block->samples, source->texel_size * source->block_width * source->block_height, err);
    int64_t size = (int64_t)block->samples.capacity;
    bool fits = atomic_fetch_sub(source->needs.budget, size) >= size;
    return reserved && tx_keep_going(err) &&
           read_page(source, rect, block->samples.data, pitch, err) &&
           (fits || !wanted || spill(source, index, err));
}

/* The lock is held on entry and on return, but not while decoding. */
static void load(struct tx_source *source, int index, struct tx_error *err)
{
    struct block *block = &source->blocks[index];
    bool wanted = block->last_unit >= source->released;
    block->state = LOADING;
    if (source->spare_count)
        block->samples = source->spares[--source->spare_count];
    pthread_mutex_unlock(&source->lock);
    bool decoded = decode(source, index, wanted, err);
    pthread_mutex_lock(&source->lock);
    if (block->last_unit < source->released)
        drop_samples(source, block);
    if (decoded) {
        block->state = READY;
        source->next_in_order = index + 1;
    } else if (!source->failed) {
        source->failed = true;
        source->error = *err;
    }
    pthread_cond_broadcast(&source->changed);
}

/* Loads the blocks that nobody else is loading, and only then waits for the rest. */
static bool fetch_blocks(struct tx_source *source, struct tx_rect blocks, struct tx_error *err)
{
    bool sequential = source->page->access == TX_ACCESS_SEQUENTIAL;
    int count = (int)tx_area(blocks);
    pthread_mutex_lock(&source->lock);
    for (int n = 0; !sequential && n < count && !source->failed; n++)
        if (source->blocks[nth_block(source, blocks, n)].state == EMPTY)
            load(source, nth_block(source, blocks, n), err);
    for (int n = sequential ? TX_MAX(count - 1, 0) : 0; n < count; n++) {
        while (source->blocks[nth_block(source, blocks, n)].state != READY && !source->failed) {
            if (sequential && source->blocks[source->next_in_order].state == EMPTY)
                load(source, source->next_in_order, err);
            else
                pthread_cond_wait(&source->changed, &source->lock);
        }
    }
    bool failed = source->failed;
    if (failed)
        *err = source->error;
    pthread_mutex_unlock(&source->lock);
    return !failed;
}

bool tx_source_fetch(struct tx_source *source, struct tx_rect reach, struct tx_error *err)
{
    return !source->blocks || fetch_blocks(source, blocks_under(source, reach), err);
}

bool tx_source_finish(struct tx_source *source, struct tx_error *err)
{
    return source->page->access != TX_ACCESS_SEQUENTIAL ||
           fetch_blocks(source, (struct tx_rect){0, source->rows - 1, 1, 1}, err);
}

static bool read_block(struct tx_source *source, int index, struct tx_rect rect, uint8_t *dst,
                       size_t pitch, struct tx_error *err)
{
    const struct block *block = &source->blocks[index];
    struct tx_rect whole = rect_of(source, index);
    int x = TX_MAX(rect.x, whole.x), y = TX_MAX(rect.y, whole.y);
    struct tx_rect part = {x - whole.x, y - whole.y,
                           TX_MIN(rect.x + rect.width, whole.x + whole.width) - x,
                           TX_MIN(rect.y + rect.height, whole.y + whole.height) - y};
    dst += (y - rect.y) * pitch + (x - rect.x) * source->texel_size;
    if (!block->samples.data) {
        struct tx_spilled spilled = spilled_of(source, index);
        return tx_spill_read(&spilled, part, dst, pitch, err);
    }
    size_t block_pitch = whole.width * source->texel_size;
    tx_copy_rows(dst, pitch,
                 block->samples.data + part.y * block_pitch + part.x * source->texel_size,
                 block_pitch, part.width * source->texel_size, part.height);
    return true;
}

/* A unit's blocks were fetched before it began and stay until it is done, so this takes no lock. */
static bool read_rect(struct tx_supply *supply, struct tx_rect rect, uint8_t *dst, size_t pitch,
                      struct tx_error *err)
{
    struct tx_source *source = (struct tx_source *)supply;
    if (!source->blocks)
        return read_page(source, rect, dst, pitch, err);
    struct tx_rect blocks = blocks_under(source, rect);
    for (int n = 0; n < tx_area(blocks); n++) {
        int index = nth_block(source, blocks, n);
        if (source->blocks[index].state != READY || source->blocks[index].last_unit < 0)
            return tx_fail(err, "internal error: a window lies outside the reach of its unit");
        if (!read_block(source, index, rect, dst, pitch, err))
            return false;
    }
    return true;
}

struct tx_supply *tx_source_supply(struct tx_source *source)
{
    return &source->supply;
}

void tx_source_release(struct tx_source *source, int unit)
{
    if (!source->blocks)
        return;
    pthread_mutex_lock(&source->lock);
    for (; source->released < unit; source->released++)
        for (int i = source->first_to_release[source->released]; i >= 0;
             i = source->blocks[i].next_to_release)
            if (source->blocks[i].state == READY)
                drop_samples(source, &source->blocks[i]);
    pthread_mutex_unlock(&source->lock);
}

size_t tx_least_block_size(const struct tx_page *page)
{
    const struct tx_image *image = &page->image;
    if (page->access != TX_ACCESS_BLOCKS)
        return tx_image_row_size(image);
    return (size_t)TX_MIN(page->block_width, image->width) *
           TX_MIN(page->block_height, image->height) * tx_image_texel_size(image);
}

static void choose_blocks(struct tx_source *source)
{
    const struct tx_page *page = source->page;
    bool native = page->access == TX_ACCESS_BLOCKS;
    int width = native ? (int)tx_round_up(BLOCK_SIDE, page->block_width) : page->image.width;
    source->block_width = TX_MIN(width, page->image.width);

    int64_t row_size = (int64_t)(source->block_width * source->texel_size),
            budget = *source->needs.budget;
    int64_t rows = TX_MAX(1, TX_MIN(BLOCK_SIZE, budget / 4) / row_size);
    if (page->access == TX_ACCESS_DIRECT && budget / LASTING_BLOCK_SIZE >= LEAST_LASTING_BLOCKS)
        rows = tx_divide_up(LASTING_BLOCK_SIZE, row_size);
    if ((int64_t)tx_image_row_size(&page->image) * page->image.height > budget &&
        source->needs.narrow_reads)
        rows = TX_CLAMP(budget / 8 / row_size, rows, TX_MAX(rows, SPILLED_BLOCK_ROWS));
    if (rows > TX_UNFILTER_ROWS) /* PNG rows are unfiltered so many at a time */
        rows -= rows % TX_UNFILTER_ROWS;
    source->block_height =
        (int)TX_MIN(tx_round_up(rows, native ? page->block_height : 1), page->image.height);
    source->columns = (int)tx_divide_up(page->image.width, source->block_width);
    source->rows = (int)tx_divide_up(page->image.height, source->block_height);
}

/* The first block from `index` on that has no last unit yet; `skips` shortens later searches. */
static int next_unclaimed(int *skips, int index)
{
    while (skips[index] != index)
        index = skips[index] = skips[skips[index]];
    return index;
}

/* From the last unit back, each claims the blocks that it reaches and no later one did. */
static void assign_last_units(struct tx_source *source, int *skips)
{
    int count = source->columns * source->rows;
    for (int i = 0; i <= count; i++)
        skips[i] = i;
    for (int i = 0; i < count; i++)
        source->blocks[i].last_unit = -1;
    for (int unit = source->needs.unit_count - 1; unit >= 0; unit--) {
        struct tx_rect blocks =
            blocks_under(source, source->needs.reach(source->needs.context, unit));
        source->first_to_release[unit] = -1;
        int end = (blocks.y + blocks.height) * source->columns;
        for (int i = next_unclaimed(skips, blocks.y * source->columns); i < end;
             i = next_unclaimed(skips, i + 1)) {
            if (i % source->columns < blocks.x || i % source->columns >= blocks.x + blocks.width)
                continue;
            source->blocks[i].last_unit = unit;
            source->blocks[i].next_to_release = source->first_to_release[unit];
            source->first_to_release[unit] = i;
            skips[i] = i + 1;
        }
    }
}

static bool plan_blocks(struct tx_source *source, struct tx_error *err)
{
    choose_blocks(source);
    size_t count = (size_t)source->columns * source->rows;
    source->blocks = calloc(count, sizeof *source->blocks);
    source->first_to_release = malloc(source->needs.unit_count * sizeof(int));
    source->spares = calloc(count, sizeof *source->spares);
    int *skips = malloc((count + 1) * sizeof(int));
    bool allocated = source->blocks && source->first_to_release && source->spares && skips;
    if (allocated)
        assign_last_units(source, skips);
    free(skips);
    return allocated || tx_fail_memory(err);
}

bool tx_source_open(struct tx_page *page, const struct tx_source_needs *needs,
                    struct tx_source **source, struct tx_error *err)
{
    *source = malloc(sizeof **source);
    if (!*source)
        return tx_fail_memory(err);
    **source = (struct tx_source){
        .supply = {.read = read_rect},
        .page = page,
        .needs = *needs,
        .texel_size = tx_image_texel_size(&page->image),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .spill_fd = -1,
    };
    return (page->access == TX_ACCESS_DIRECT && !needs->narrow_reads) || plan_blocks(*source, err);
}

void tx_source_close(struct tx_source *source)
{
    if (!source)
        return;
    for (int i = 0; source->blocks && i < source->columns * source->rows; i++)
        drop_samples(source, &source->blocks[i]);
    for (int i = 0; i < source->spare_count; i++)
        tx_buffer_free(&source->spares[i]);
    free(source->spares);
    if (source->spill_fd >= 0)
        close(source->spill_fd);
    free(source->blocks);
    free(source->first_to_release);
    free(source);
}
