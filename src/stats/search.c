/* Finding percentiles in as few passes as the samples allow. For 8 and 16-bit integers that is one,
 * which counts how often each value occurs. */
#include "kernels/fetch.h"
#include "stats/scan.h"

#include <stdlib.h>

enum { MOST_COUNTERS = 1 << 18 };

struct value_counts {
    struct tx_pipeline pipeline;
    const struct tx_scan *scan;
    int series;
    bool unsuited;
    enum tx_type type; /* of the first page */
    size_t levels;
    uint64_t *counts; /* for each series, from the lowest value up */
};

static bool open_page(struct tx_pipeline *pipeline, struct tx_worker *, int index,
                      struct tx_planned_page *planned, struct tx_error *err)
{
    struct value_counts *self = (struct value_counts *)pipeline;
    struct tx_plan *plan = &planned->plan;
    if (!tx_scan_open_page(self->scan, index, self->series, planned, err))
        return false;
    if (index == 0) {
        self->type = plan->held_type;
        self->levels = tx_type_size(self->type) == 1 ? 1 << 8 : 1 << 16;
    }
    /* For a tiny page, going through the counters would cost more than it saves. */
    self->unsuited = plan->held_type != self->type || tx_type_size(self->type) > 2 ||
                     plan->may_miss || plan->image.channels * self->levels > MOST_COUNTERS ||
                     (int64_t)plan->image.width * plan->image.height < (int64_t)self->levels / 64;
    if (self->unsuited)
        return tx_fail(err, "its samples cannot be counted by value");
    if (index == 0 && !(self->counts = calloc(self->series * self->levels, sizeof *self->counts)))
        return tx_fail_memory(err);
    return tx_plan_as_held(plan, err);
}

/* Neighbouring bytes are often equal, and would wait for each other in one table. */
static int tables_of(const struct value_counts *self, const struct tx_planned_page *planned)
{
    int channels = planned->plan.image.channels;
    return self->levels == 1 << 8 && channels <= 2 ? 4 : channels;
}

TX_KERNEL void count_samples(const uint8_t *samples, int size, size_t count, size_t tables,
                             uint32_t *restrict counts)
{
    size_t whole = count - count % tables;
    for (size_t i = 0; i < whole; i += tables)
        for (size_t t = 0; t < tables; t++)
            counts[(t << 8 * size) + tx_get_bits(samples, size, i + t)]++;
    for (size_t t = 0; whole + t < count; t++)
        counts[(t << 8 * size) + tx_get_bits(samples, size, whole + t)]++;
}

static bool digest(struct tx_pipeline *pipeline, struct tx_planned_page *planned,
                   struct tx_rect rect, struct tx_buffer *samples, struct tx_chunk *chunk,
                   struct tx_error *err)
{
    const struct value_counts *self = (struct value_counts *)pipeline;
    size_t tables = tables_of(self, planned), count = tx_area(rect) * planned->plan.image.channels;
    if (!tx_buffer_reserve(&chunk->bytes, tables * self->levels * sizeof(uint32_t), err))
        return false;
    uint32_t *counts = memset(chunk->bytes.data, 0, tables * self->levels * sizeof(uint32_t));
    if (self->levels > 1 << 8 && tables == 1)
        count_samples(samples->data, 2, count, 1, counts);
    else if (self->levels > 1 << 8)
        count_samples(samples->data, 2, count, tables, counts);
    else if (tables == 3)
        count_samples(samples->data, 1, count, 3, counts);
    else if (tables == 4)
        count_samples(samples->data, 1, count, 4, counts);
    else
        count_samples(samples->data, 1, count, tables, counts);
    return true;
}

static bool put(struct tx_pipeline *pipeline, struct tx_planned_page *planned, struct tx_rect,
                struct tx_chunk *chunk, struct tx_error *)
{
    const struct value_counts *self = (struct value_counts *)pipeline;
    size_t half = self->levels / 2;
    for (int t = 0; t < tables_of(self, planned); t++) {
        int series = tx_scan_series(self->scan, planned, t % planned->plan.image.channels);
        for (int upper = 0; upper < 2; upper++) {
            const uint32_t *from = (const uint32_t *)chunk->bytes.data + (2 * t + upper) * half;
            uint64_t *to = self->counts +
                           (2 * series + (upper ^ tx_type_is_signed_integer(self->type))) * half;
            for (size_t i = 0; i < half; i++)
                to[i] += from[i];
        }
    }
    return true;
}

bool tx_scan_search(const struct tx_scan *scan, struct tx_worker *worker, struct tx_search *search,
                    struct tx_error *err)
{
    struct value_counts self = {
        .pipeline = {.page_count = scan->sequence->page_count,
                     .memory = scan->sequence->memory,
                     .temp = scan->sequence->temp,
                     .open = open_page,
                     .digest = digest,
                     .put = put},
        .scan = scan,
        .series = search->series,
        .unsuited = !search->percentile_count,
    };
    bool found = !self.unsuited && tx_pipeline_run(&self.pipeline, worker, err);
    if (found)
        tx_search_settle(search, self.counts, tx_type_lowest(self.type), self.levels);
    free(self.counts);

    /* Samples that cannot be counted by value are searched digit by digit. */
    bool ok = found || self.unsuited;
    while (ok && !found) {
        struct tx_histogram histogram;
        ok = tx_histogram_start(&histogram, search, err) &&
             tx_scan_pass(scan, worker, &histogram, err);
        found = ok && tx_search_advance(search, &histogram);
        tx_histogram_free(&histogram);
    }
    return ok;
}
