#include "run/survey.h"

struct survey_flow {
    struct tx_flow flow;
    const struct tx_survey *survey;
    struct tx_tally *tally;
};

static bool open_page(struct tx_flow *flow, struct tx_worker *worker, int index,
                      struct tx_sheet *sheet, struct tx_error *err)
{
    (void)worker;
    const struct survey_flow *self = (struct survey_flow *)flow;
    const struct tx_survey *survey = self->survey;
    if (!tx_book_open_sheet(survey->book, index, survey->request, survey->treatment, sheet, err))
        return false;
    if (!survey->pooled && sheet->plan.image.channels != self->tally->search->series)
        return tx_fail(err, "its pages differ in their channels; pick one with --page");
    return tx_plan_floats(&sheet->plan, false, err);
}

static struct tx_samples channel_of(const struct tx_plan *plan, struct tx_rect rect,
                                    const uint8_t *samples, int c)
{
    return (struct tx_samples){samples + (size_t)c * tx_type_size(plan->held_type), plan->held_type,
                               (size_t)tx_area(rect), (size_t)plan->image.channels};
}

/* A chunk holds the moments of each channel, then the samples if a histogram needs them. */
static bool digest(struct tx_flow *flow, struct tx_sheet *sheet, struct tx_rect rect,
                   struct tx_buffer *samples, struct tx_chunk *chunk, struct tx_error *err)
{
    const struct tx_plan *plan = &sheet->plan;
    const struct tx_search *search = ((struct survey_flow *)flow)->tally->search;
    size_t moments_size = plan->image.channels * sizeof(struct tx_moments);
    size_t samples_size = search->percentile_count
                              ? tx_area(rect) * plan->image.channels * tx_type_size(plan->held_type)
                              : 0;
    if (!tx_buffer_reserve(&chunk->bytes, moments_size + samples_size, err))
        return false;
    for (int c = 0; !search->known_bits && c < plan->image.channels; c++)
        ((struct tx_moments *)chunk->bytes.data)[c] =
            tx_moments_of(channel_of(plan, rect, samples->data, c));
    memcpy(chunk->bytes.data + moments_size, samples->data, samples_size);
    return true;
}

/* Sums are added in order, so that a mean does not depend on the threads. */
static bool put(struct tx_flow *flow, struct tx_sheet *sheet, struct tx_rect rect,
                struct tx_chunk *chunk, struct tx_error *err)
{
    (void)err;
    const struct survey_flow *self = (struct survey_flow *)flow;
    const struct tx_plan *plan = &sheet->plan;
    const struct tx_moments *moments = (const struct tx_moments *)chunk->bytes.data;
    const uint8_t *samples = (const uint8_t *)(moments + plan->image.channels);
    for (int c = 0; c < plan->image.channels; c++) {
        int series = !self->survey->pooled    ? c
                     : c == plan->image.alpha ? TX_ALPHA_SERIES
                                              : TX_COLOUR_SERIES;
        if (!self->tally->search->known_bits)
            tx_moments_merge(&self->tally->moments[series], &moments[c]);
        tx_tally_count(self->tally, series, channel_of(plan, rect, samples, c));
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
    bool ok = true;
    for (bool found = false; ok && !found;) {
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

struct tx_survey tx_range_survey(struct tx_book *book, bool for_png)
{
    const struct tx_request *request = &book->recipe->request;
    return (struct tx_survey){
        book, request, {.expand = !request->has_colormap, .to_srgb = for_png}, true};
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
