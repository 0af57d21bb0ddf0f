/* Passes over a sequence that measure its samples. */
#pragma once

#include "input/sequence.h"
#include "plan/output.h"
#include "render/pipeline.h"
#include "stats/histogram.h"

struct tx_scan {
    struct tx_sequence *sequence;
    const struct tx_request *request; /* whose steps are applied first */
    struct tx_treatment treatment;
    bool pooled; /* two series, colour and alpha; otherwise one for each channel */
};

/* The series of a pooled scan. */
enum { TX_COLOUR_SERIES, TX_ALPHA_SERIES, TX_POOLED_SERIES };

/* Opens a page, which must have `series` channels unless they are pooled. */
bool tx_scan_open_page(const struct tx_scan *scan, int index, int series,
                       struct tx_planned_page *planned, struct tx_error *err);
int tx_scan_series(const struct tx_scan *scan, const struct tx_planned_page *planned, int channel);

/* Adds every page of the sequence to the histogram. */
bool tx_scan_pass(const struct tx_scan *scan, struct tx_worker *worker,
                  struct tx_histogram *histogram, struct tx_error *err);

/* Makes as many passes as a search needs. */
bool tx_scan_search(const struct tx_scan *scan, struct tx_worker *worker, struct tx_search *search,
                    struct tx_error *err);

/* The extent of one planned page's result, or of the page that it starts from. */
bool tx_scan_extent(const struct tx_sequence *sequence, const struct tx_planned_page *planned,
                    bool of_source, struct tx_worker *worker, struct tx_extent *extent,
                    struct tx_error *err);

/* The scan and the search that find a window of percentiles, and the window that they found. */
struct tx_scan tx_range_scan(struct tx_sequence *sequence, bool for_picture);
bool tx_range_search_start(struct tx_search *search, struct tx_range range, struct tx_error *err);
struct tx_range tx_range_found(const struct tx_search *search);

/* The request without its steps. */
struct tx_request tx_request_unchanged(const struct tx_request *request);
