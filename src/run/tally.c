#include "run/tally.h"

#include <stdlib.h>

#define SIGN ((uint64_t)1 << 63)

/* Two digits of 18 bits hold an f32 widened to a double. */
enum { MOST_DIGIT_BITS = 18, MOST_COUNTERS = 1 << 20 };

struct tx_rank {
    uint64_t prefix; /* the known bits of the value's key */
    uint64_t rank;   /* among the samples with that prefix */
};

static const struct tx_moments no_samples = {.low = INFINITY, .high = -INFINITY};

static double sample_at(struct tx_samples samples, size_t i)
{
    i *= samples.stride;
    return samples.type == TX_F32 ? ((const float *)samples.first)[i]
                                  : ((const double *)samples.first)[i];
}

/* Keys sort as their values do. */
static uint64_t key_of(double value)
{
    uint64_t bits = tx_double_bits(value);
    return bits & SIGN ? ~bits : bits | SIGN;
}

static uint64_t known_mask(const struct tx_search *search)
{
    return search->known_bits < 64 ? ~(UINT64_MAX >> search->known_bits) : UINT64_MAX;
}

static double value_of(const struct tx_search *search, const struct tx_rank *rank)
{
    uint64_t bits = rank->prefix & SIGN ? rank->prefix & ~SIGN : ~rank->prefix;
    return tx_double_from_bits(bits & known_mask(search));
}

static int ranks_per_series(const struct tx_search *search)
{
    return 2 * search->percentile_count;
}

/* In the first pass a series' ranks share one histogram. */
static size_t histograms_per_series(const struct tx_search *search)
{
    return search->known_bits ? ranks_per_series(search) : TX_MIN(search->percentile_count, 1);
}

static int next_digit_bits(const struct tx_search *search)
{
    return TX_CLAMP(64 - search->known_bits, 1, TX_MIN(search->digit_bits, MOST_DIGIT_BITS));
}

static size_t counter_count(const struct tx_search *search)
{
    return search->series * histograms_per_series(search) << next_digit_bits(search);
}

struct tx_moments tx_moments_of(struct tx_samples samples)
{
    struct tx_moments moments = no_samples;
    for (size_t i = 0; i < samples.count; i++) {
        double value = sample_at(samples, i);
        if (!isfinite(value))
            continue;
        moments.low = TX_MIN(moments.low, value);
        moments.high = TX_MAX(moments.high, value);
        moments.sum += value;
        moments.bits |= tx_double_bits(value);
        moments.count++;
    }
    moments.missing = samples.count - moments.count;
    return moments;
}

void tx_moments_merge(struct tx_moments *into, const struct tx_moments *from)
{
    into->low = TX_MIN(into->low, from->low);
    into->high = TX_MAX(into->high, from->high);
    into->sum += from->sum;
    into->count += from->count;
    into->missing += from->missing;
    into->bits |= from->bits;
}

bool tx_search_start(struct tx_search *search, int series, const double *percentiles, int count,
                     struct tx_error *err)
{
    *search = (struct tx_search){
        .series = series, .percentile_count = count, .digit_bits = MOST_DIGIT_BITS};
    for (int i = 0; i < count; i++)
        search->percentiles[i] = percentiles[i];
    while ((size_t)series * ranks_per_series(search) << search->digit_bits >
           (size_t)2 * MOST_COUNTERS)
        search->digit_bits--;
    search->ranks = calloc((size_t)series * ranks_per_series(search) + 1, sizeof *search->ranks);
    search->moments = calloc(series, sizeof *search->moments);
    return (search->ranks && search->moments) || tx_fail_memory(err);
}

void tx_search_free(struct tx_search *search)
{
    free(search->ranks);
    free(search->moments);
    *search = (struct tx_search){0};
}

static double position_of(const struct tx_search *search, int series, int index)
{
    return search->percentiles[index] / 100 * (double)(search->moments[series].count - 1);
}

static void find_digit(const struct tx_search *search, const uint64_t *histogram,
                       struct tx_rank *rank)
{
    int bits = next_digit_bits(search);
    uint64_t digit = 0;
    for (; digit + 1 < (uint64_t)1 << bits && rank->rank >= histogram[digit]; digit++)
        rank->rank -= histogram[digit];
    rank->prefix |= digit << (64 - search->known_bits - bits);
}

bool tx_search_advance(struct tx_search *search, const struct tx_tally *tally)
{
    bool first = search->known_bits == 0;
    if (first)
        memcpy(search->moments, tally->moments, search->series * sizeof *search->moments);
    uint64_t bits = 0;
    for (int s = 0; s < search->series; s++) {
        bits |= search->moments[s].bits;
        for (int r = 0; search->moments[s].count && r < ranks_per_series(search); r++) {
            struct tx_rank *rank = &search->ranks[s * ranks_per_series(search) + r];
            double position = position_of(search, s, r / 2);
            if (first)
                rank->rank = (uint64_t)(r % 2 ? ceil(position) : floor(position));
            size_t histogram = s * histograms_per_series(search) + (first ? 0 : r);
            find_digit(search, tally->histograms + (histogram << next_digit_bits(search)), rank);
        }
    }
    search->known_bits += next_digit_bits(search);
    return !search->percentile_count || (bits & ~known_mask(search)) == 0;
}

double tx_search_percentile(const struct tx_search *search, int series, int index)
{
    if (!search->moments[series].count)
        return NAN;
    const struct tx_rank *ranks = &search->ranks[series * ranks_per_series(search) + 2 * index];
    double position = position_of(search, series, index);
    double below = value_of(search, &ranks[0]), above = value_of(search, &ranks[1]);
    return below + (above - below) * (position - floor(position));
}

bool tx_tally_start(struct tx_tally *tally, const struct tx_search *search, struct tx_error *err)
{
    *tally = (struct tx_tally){search, malloc(search->series * sizeof *tally->moments),
                               calloc(counter_count(search) + 1, sizeof *tally->histograms)};
    if (!tally->moments || !tally->histograms)
        return tx_fail_memory(err);
    for (int s = 0; s < search->series; s++)
        tally->moments[s] = no_samples;
    return true;
}

void tx_tally_free(struct tx_tally *tally)
{
    free(tally->moments);
    free(tally->histograms);
    *tally = (struct tx_tally){0};
}

void tx_tally_merge(struct tx_tally *into, const struct tx_tally *from)
{
    for (int s = 0; s < into->search->series; s++)
        tx_moments_merge(&into->moments[s], &from->moments[s]);
    for (size_t i = 0, count = counter_count(into->search); i < count; i++)
        into->histograms[i] += from->histograms[i];
}

void tx_tally_count(struct tx_tally *tally, int series, struct tx_samples samples)
{
    const struct tx_search *search = tally->search;
    int bits = next_digit_bits(search), known = search->known_bits;
    size_t count = histograms_per_series(search);
    uint64_t *histograms = tally->histograms + (series * count << bits);
    const struct tx_rank *ranks = search->ranks + (size_t)series * ranks_per_series(search);
    uint64_t prefix_mask = known_mask(search);
    for (size_t i = 0; count && i < samples.count; i++) {
        double value = sample_at(samples, i);
        uint64_t key = key_of(value);
        for (size_t h = 0; isfinite(value) && h < count; h++)
            if ((key & prefix_mask) == ranks[h].prefix)
                histograms[(h << bits) + (key << known >> 1 >> (63 - bits))]++;
    }
}
