/* Statistics of samples in bounded memory. Percentiles are exact: each pass over the samples finds
 * the next digit of every wanted value, as in a radix sort. */
#pragma once

#include "base/error.h"
#include "kernels/types.h"

enum { TX_MAX_PERCENTILES = 5 };

struct tx_moments {
    double low, high, sum;
    uint64_t count, missing;
    uint64_t bits; /* of all values, ORed: tells which digits are all zero */
};

/* What is known so far about the percentiles of some series of samples. */
struct tx_search {
    int series, percentile_count;
    double percentiles[TX_MAX_PERCENTILES];
    int digit_bits, known_bits;
    struct tx_rank *ranks;      /* two for each percentile of each series */
    struct tx_moments *moments; /* for each series, after the first pass */
};

/* The counts of one pass over some of the samples. */
struct tx_tally {
    const struct tx_search *search;
    struct tx_moments *moments;
    uint64_t *histograms;
};

bool tx_search_start(struct tx_search *search, int series, const double *percentiles, int count,
                     struct tx_error *err);
void tx_search_free(struct tx_search *search);

/* Takes in a pass over all the samples. False if another is needed. */
bool tx_search_advance(struct tx_search *search, const struct tx_tally *tally);

/* Interpolated between the two nearest ranks; NaN for a series without samples. */
double tx_search_percentile(const struct tx_search *search, int series, int index);

bool tx_tally_start(struct tx_tally *tally, const struct tx_search *search, struct tx_error *err);
void tx_tally_free(struct tx_tally *tally);
void tx_tally_merge(struct tx_tally *into, const struct tx_tally *from);

/* `count` samples of f32 or f64, `stride` samples apart. What is not finite is missing. */
struct tx_samples {
    const void *first;
    enum tx_type type;
    size_t count, stride;
};

struct tx_moments tx_moments_of(struct tx_samples samples);
void tx_moments_merge(struct tx_moments *into, const struct tx_moments *from);
void tx_tally_count(struct tx_tally *tally, int series, struct tx_samples samples);
