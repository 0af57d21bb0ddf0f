#include "stats/scan.h"

struct scan_pipeline {
    struct tx_pipeline pipeline;
    const struct tx_scan *scan;
    struct tx_histogram *histogram;
};

bool tx_scan_open_page(const struct tx_scan *scan, int index, int series,
                       struct tx_planned_page *planned, struct tx_error *err)
{
    return tx_sequence_open_page(scan->sequence, index, scan->request, scan->treatment, planned,
                                 err) &&
           (scan->pooled || planned->plan.image.channels == series ||
            tx_fail(err, "its pages differ in their channels; pick one with --page"));
}

int tx_scan_series(const struct tx_scan *scan, const struct tx_planned_page *planned, int channel)
{
    if (!scan->pooled)
        return channel;
    return channel == planned->plan.image.alpha ? TX_ALPHA_SERIES : TX_COLOUR_SERIES;
}

static bool open_page(struct tx_pipeline *pipeline, struct tx_worker *, int index,
                      struct tx_planned_page *planned, struct tx_error *err)
{
    const struct scan_pipeline *self = (struct scan_pipeline *)pipeline;
    struct tx_plan *plan = &planned->plan;
    if (!tx_scan_open_page(self->scan, index, self->histogram->search->series, planned, err))
        return false;
    bool plain =
        !plan->image.has_nodata && !plan->held_mask && tx_type_is_measured(plan->held_type);
    return plain ? tx_plan_as_held(plan, err) : tx_plan_floats(plan, false, err);
}

/* A chunk holds three arrays, one after the other. */
struct findings {
    struct tx_moments *moments; /* of each channel, in the first pass */
    size_t *counts;             /* of each channel's values */
    double *values;             /* that the histograms need, channel after channel */
};

static struct findings findings_in(const struct tx_chunk *chunk, int channels)
{
    struct tx_moments *moments = (struct tx_moments *)chunk->bytes.data;
    size_t *counts = (size_t *)(moments + channels);
    return (struct findings){moments, counts, (double *)(counts + channels)};
}

static bool digest(struct tx_pipeline *pipeline, struct tx_planned_page *planned,
                   struct tx_rect rect, struct tx_buffer *samples, struct tx_chunk *chunk,
                   struct tx_error *err)
{
    const struct scan_pipeline *self = (struct scan_pipeline *)pipeline;
    const struct tx_search *search = self->histogram->search;
    enum tx_type type = planned->plan.held_type;
    int channels = planned->plan.image.channels;
    size_t texels = (size_t)tx_area(rect), counted = search->percentile_count ? texels : 0;
    size_t size = sizeof(struct tx_moments) + sizeof(size_t) + counted * sizeof(double);
    if (!tx_buffer_reserve(&chunk->bytes, channels * size, err))
        return false;
    struct findings found = findings_in(chunk, channels);
    if (!search->known_bits)
        TX_ISA_PICK(tx_moment_ops)->measure(samples->data, type, texels, channels, found.moments);
    for (int c = 0; c < channels; found.values += found.counts[c++]) {
        struct tx_samples channel = {samples->data + (size_t)c * tx_type_size(type), type, counted,
                                     (size_t)channels};
        found.counts[c] =
            tx_search_sift(search, tx_scan_series(self->scan, planned, c), channel, found.values);
    }
    return true;
}

/* Sums are added in order, so that a mean does not depend on the threads. */
static bool put(struct tx_pipeline *pipeline, struct tx_planned_page *planned, struct tx_rect,
                struct tx_chunk *chunk, struct tx_error *)
{
    const struct scan_pipeline *self = (struct scan_pipeline *)pipeline;
    struct findings found = findings_in(chunk, planned->plan.image.channels);
    for (int c = 0; c < planned->plan.image.channels; found.values += found.counts[c++]) {
        int series = tx_scan_series(self->scan, planned, c);
        if (!self->histogram->search->known_bits)
            tx_moments_merge(&self->histogram->moments[series], &found.moments[c]);
        tx_histogram_count(self->histogram, series, found.values, found.counts[c]);
    }
    return true;
}

bool tx_scan_pass(const struct tx_scan *scan, struct tx_worker *worker,
                  struct tx_histogram *histogram, struct tx_error *err)
{
    struct scan_pipeline self = {
        {.page_count = scan->sequence->page_count,
         .memory = scan->sequence->memory,
         .temp = scan->sequence->temp,
         .open = open_page,
         .digest = digest,
         .put = put},
        scan,
        histogram,
    };
    return tx_pipeline_run(&self.pipeline, worker, err);
}

struct tx_request tx_request_unchanged(const struct tx_request *request)
{
    struct tx_request unchanged = *request;
    unchanged.step_count = 0;
    unchanged.no_orient = true;
    return unchanged;
}

bool tx_scan_extent(const struct tx_sequence *sequence, const struct tx_planned_page *planned,
                    bool of_source, struct tx_worker *worker, struct tx_extent *extent,
                    struct tx_error *err)
{
    struct tx_request unchanged = tx_request_unchanged(&sequence->spec->request);
    struct tx_sequence page = tx_sequence_of_page(sequence, planned);
    struct tx_scan scan = {&page, of_source ? &unchanged : &sequence->spec->request,
                           planned->treatment, true};
    struct tx_search search;
    bool ok = tx_search_start(&search, TX_POOLED_SERIES, NULL, 0, err) &&
              tx_scan_search(&scan, worker, &search, err);
    if (ok) {
        const struct tx_moments *colour = &search.moments[TX_COLOUR_SERIES],
                                *alpha = &search.moments[TX_ALPHA_SERIES];
        *extent = (struct tx_extent){{colour->low, colour->high},
                                     {alpha->low, alpha->high},
                                     colour->missing || alpha->missing};
    }
    tx_search_free(&search);
    tx_sequence_close(&page);
    return ok;
}

struct tx_scan tx_range_scan(struct tx_sequence *sequence, bool for_picture)
{
    const struct tx_request *request = &sequence->spec->request;
    return (struct tx_scan){
        sequence, request, {.expand = !request->has_colormap, .to_srgb = for_picture}, true};
}

bool tx_range_search_start(struct tx_search *search, struct tx_range range, struct tx_error *err)
{
    bool extremes = range.low == 0 && range.high == 100;
    return tx_search_start(search, TX_POOLED_SERIES, (double[]){range.low, range.high},
                           extremes ? 0 : 2, err);
}

struct tx_range tx_range_found(const struct tx_search *search)
{
    const struct tx_moments *colour = &search->moments[TX_COLOUR_SERIES];
    if (!colour->count)
        return (struct tx_range){TX_RANGE_VALUES, 0, 1};
    if (!search->percentile_count)
        return (struct tx_range){TX_RANGE_VALUES, colour->low, colour->high};
    return (struct tx_range){TX_RANGE_VALUES, tx_search_percentile(search, TX_COLOUR_SERIES, 0),
                             tx_search_percentile(search, TX_COLOUR_SERIES, 1)};
}
