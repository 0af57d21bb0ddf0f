/* Statistics of samples in bounded memory. Percentiles are exact: each pass over the samples finds
 * the next digit of every wanted value, as in a radix sort. */
#pragma once

#include "stats/moments.h"

enum { TX_MAX_PERCENTILES = 5 };

/* What is known so far about the percentiles of some series of samples. */
struct tx_search {
    int series, percentile_count;
    double percentiles[TX_MAX_PERCENTILES];
    int digit_bits, known_bits;
    struct tx_rank *ranks;      /* two for each percentile of each series */
    struct tx_moments *moments; /* for each series, after the first pass */
};

/* The counts of one pass over some of the samples. */
struct tx_histogram {
    const struct tx_search *search;
    struct tx_moments *moments;
    uint64_t *all_bins;
};

bool tx_search_start(struct tx_search *search, int series, const double *percentiles, int count,
                     struct tx_error *err);
void tx_search_free(struct tx_search *search);

/* Takes in a pass over all the samples. False if another is needed. */
bool tx_search_advance(struct tx_search *search, const struct tx_histogram *histogram);

/* Completes a search from how often each series has each of `levels` whole numbers. */
void tx_search_settle(struct tx_search *search, const uint64_t *counts, double lowest,
                      size_t levels);

/* Interpolated between the two nearest ranks; NaN for a series without samples. */
double tx_search_percentile(const struct tx_search *search, int series, int index);

bool tx_histogram_start(struct tx_histogram *histogram, const struct tx_search *search,
                        struct tx_error *err);
void tx_histogram_free(struct tx_histogram *histogram);
void tx_histogram_merge(struct tx_histogram *into, const struct tx_histogram *from);

/* `count` samples of a type that is measured, `stride` samples apart. What is not finite is
 * missing. */
struct tx_samples {
    const void *first;
    enum tx_type type;
    size_t count, stride;
};

/* Counts values that tx_search_sift has kept. */
void tx_histogram_count(struct tx_histogram *histogram, int series, const double *values,
                        size_t count);

/* Keeps the samples that the present pass counts, and returns how many they are. */
size_t tx_search_sift(const struct tx_search *search, int series, struct tx_samples samples,
                      double *kept);
