/* Passes over a book that measure its samples. */
#pragma once

#include "plan/output.h"
#include "run/book.h"
#include "run/flow.h"
#include "run/tally.h"

struct tx_survey {
    struct tx_book *book;
    const struct tx_request *request; /* whose steps are applied first */
    struct tx_treatment treatment;
    bool pooled; /* two series, colour and alpha; otherwise one for each channel */
};

/* The series of a pooled survey. */
enum { TX_COLOUR_SERIES, TX_ALPHA_SERIES, TX_POOLED_SERIES };

/* Opens a page, which must have `series` channels unless they are pooled. */
bool tx_survey_open_sheet(const struct tx_survey *survey, int index, int series,
                          struct tx_sheet *sheet, struct tx_error *err);
int tx_survey_series(const struct tx_survey *survey, const struct tx_sheet *sheet, int channel);

/* Adds every page of the book to the tally. */
bool tx_survey_pass(const struct tx_survey *survey, struct tx_worker *worker,
                    struct tx_tally *tally, struct tx_error *err);

/* Makes as many passes as a search needs. */
bool tx_survey_search(const struct tx_survey *survey, struct tx_worker *worker,
                      struct tx_search *search, struct tx_error *err);

/* The extent of one sheet's result, or of the page that it starts from. */
bool tx_survey_extent(const struct tx_book *book, const struct tx_sheet *sheet, bool of_source,
                      struct tx_worker *worker, struct tx_extent *extent, struct tx_error *err);

/* The survey and the search that find a window of percentiles, and the window that they found. */
struct tx_survey tx_range_survey(struct tx_book *book, bool for_picture);
bool tx_range_search_start(struct tx_search *search, struct tx_range range, struct tx_error *err);
struct tx_range tx_range_found(const struct tx_search *search);

/* The request without its steps. */
struct tx_request tx_request_unchanged(const struct tx_request *request);
