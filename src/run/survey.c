#include "run/survey.h"

#include "run/census.h"

struct survey_flow {
    struct tx_flow flow;
    const struct tx_survey *survey;
    struct tx_tally *tally;
};

bool tx_survey_open_sheet(const struct tx_survey *survey, int index, int series,
                          struct tx_sheet *sheet, struct tx_error *err)
{
    return tx_book_open_sheet(survey->book, index, survey->request, survey->treatment, sheet,
                              err) &&
           (survey->pooled || sheet->plan.image.channels == series ||
            tx_fail(err, "its pages differ in their channels; pick one with --page"));
}

int tx_survey_series(const struct tx_survey *survey, const struct tx_sheet *sheet, int channel)
{
    if (!survey->pooled)
        return channel;
    return channel == sheet->plan.image.alpha ? TX_ALPHA_SERIES : TX_COLOUR_SERIES;
}

static bool open_page(struct tx_flow *flow, struct tx_worker *worker, int index,
                      struct tx_sheet *sheet, struct tx_error *err)
{
    (void)worker;
    const struct survey_flow *self = (struct survey_flow *)flow;
    struct tx_plan *plan = &sheet->plan;
    if (!tx_survey_open_sheet(self->survey, index, self->tally->search->series, sheet, err))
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

static bool digest(struct tx_flow *flow, struct tx_sheet *sheet, struct tx_rect rect,
                   struct tx_buffer *samples, struct tx_chunk *chunk, struct tx_error *err)
{
    const struct survey_flow *self = (struct survey_flow *)flow;
    const struct tx_search *search = self->tally->search;
    enum tx_type type = sheet->plan.held_type;
    int channels = sheet->plan.image.channels;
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
            tx_search_sift(search, tx_survey_series(self->survey, sheet, c), channel, found.values);
    }
    return true;
}

/* Sums are added in order, so that a mean does not depend on the threads. */
static bool put(struct tx_flow *flow, struct tx_sheet *sheet, struct tx_rect rect,
                struct tx_chunk *chunk, struct tx_error *err)
{
    (void)rect;
    (void)err;
    const struct survey_flow *self = (struct survey_flow *)flow;
    struct findings found = findings_in(chunk, sheet->plan.image.channels);
    for (int c = 0; c < sheet->plan.image.channels; found.values += found.counts[c++]) {
        int series = tx_survey_series(self->survey, sheet, c);
        if (!self->tally->search->known_bits)
            tx_moments_merge(&self->tally->moments[series], &found.moments[c]);
        tx_tally_count(self->tally, series, found.values, found.counts[c]);
    }
    return true;
}

bool tx_survey_pass(const struct tx_survey *survey, struct tx_worker *worker,
                    struct tx_tally *tally, struct tx_error *err)
{
    struct survey_flow self = {
        {.page_count = survey->book->page_count,
         .memory = survey->book->memory,
         .temp = survey->book->temp,
         .open = open_page,
         .digest = digest,
         .put = put},
        survey,
        tally,
    };
    return tx_flow_run(&self.flow, worker, err);
}

bool tx_survey_search(const struct tx_survey *survey, struct tx_worker *worker,
                      struct tx_search *search, struct tx_error *err)
{
    bool found = false;
    bool ok = !search->percentile_count || tx_take_census(survey, worker, search, &found, err);
    while (ok && !found) {
        struct tx_tally tally;
        ok = tx_tally_start(&tally, search, err) && tx_survey_pass(survey, worker, &tally, err);
        found = ok && tx_search_advance(search, &tally);
        tx_tally_free(&tally);
    }
    return ok;
}

struct tx_request tx_request_unchanged(const struct tx_request *request)
{
    struct tx_request unchanged = *request;
    unchanged.step_count = 0;
    unchanged.no_orient = true;
    return unchanged;
}

bool tx_survey_extent(const struct tx_book *book, const struct tx_sheet *sheet, bool of_source,
                      struct tx_worker *worker, struct tx_extent *extent, struct tx_error *err)
{
    struct tx_request unchanged = tx_request_unchanged(&book->recipe->request);
    struct tx_book page = tx_book_of_sheet(book, sheet);
    struct tx_survey survey = {&page, of_source ? &unchanged : &book->recipe->request,
                               sheet->treatment, true};
    struct tx_search search;
    bool ok = tx_search_start(&search, TX_POOLED_SERIES, NULL, 0, err) &&
              tx_survey_search(&survey, worker, &search, err);
    if (ok) {
        const struct tx_moments *colour = &search.moments[TX_COLOUR_SERIES],
                                *alpha = &search.moments[TX_ALPHA_SERIES];
        *extent = (struct tx_extent){{colour->low, colour->high},
                                     {alpha->low, alpha->high},
                                     colour->missing || alpha->missing};
    }
    tx_search_free(&search);
    tx_book_close(&page);
    return ok;
}

struct tx_survey tx_range_survey(struct tx_book *book, bool for_picture)
{
    const struct tx_request *request = &book->recipe->request;
    return (struct tx_survey){
        book, request, {.expand = !request->has_colormap, .to_srgb = for_picture}, true};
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
