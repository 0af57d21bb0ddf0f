#include "stats/histogram.h"

#include <stdlib.h>

#define SIGN ((uint64_t)1 << 63)

/* Two digits of 18 bits hold an f32 widened to a double. */
enum { MOST_DIGIT_BITS = 18, MOST_COUNTERS = 1 << 20 };

enum { HINT_COUNT = 4096 };

struct tx_rank {
    uint64_t prefix; /* the known bits of the value's key */
    uint64_t rank;   /* among the samples with that prefix */
};

/* Keys sort as their values do. */
static uint64_t key_of(double value)
{
    uint64_t bits = tx_double_bits(value);
    return bits ^ ((0 - (bits >> 63)) | SIGN);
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

/* The rank that a percentile's lower or upper neighbour has among all the samples. */
static uint64_t full_rank(const struct tx_search *search, int series, int r)
{
    double position = position_of(search, series, r / 2);
    return (uint64_t)(r % 2 ? ceil(position) : floor(position));
}

/* Finds the counter in which a rank lies, and makes it a rank within that. */
static uint64_t find_counter(const uint64_t *counters, size_t count, uint64_t *rank)
{
    uint64_t i = 0;
    for (; i + 1 < count && *rank >= counters[i]; i++)
        *rank -= counters[i];
    return i;
}

static void find_digit(const struct tx_search *search, const uint64_t *bins, struct tx_rank *rank)
{
    int bits = next_digit_bits(search);
    uint64_t digit = find_counter(bins, (size_t)1 << bits, &rank->rank);
    rank->prefix |= digit << (64 - search->known_bits - bits);
}

bool tx_search_advance(struct tx_search *search, const struct tx_histogram *histogram)
{
    bool first = search->known_bits == 0;
    if (first)
        memcpy(search->moments, histogram->moments, search->series * sizeof *search->moments);
    uint64_t bits = 0;
    for (int s = 0; s < search->series; s++) {
        bits |= search->moments[s].bits;
        for (int r = 0; search->moments[s].count && r < ranks_per_series(search); r++) {
            struct tx_rank *rank = &search->ranks[s * ranks_per_series(search) + r];
            if (first)
                rank->rank = full_rank(search, s, r);
            size_t bins = s * histograms_per_series(search) + (first ? 0 : r);
            find_digit(search, histogram->all_bins + (bins << next_digit_bits(search)), rank);
        }
    }
    search->known_bits += next_digit_bits(search);
    return !search->percentile_count || (bits & ~known_mask(search)) == 0;
}

void tx_search_settle(struct tx_search *search, const uint64_t *counts, double lowest,
                      size_t levels)
{
    search->known_bits = 64;
    for (int s = 0; s < search->series; s++, counts += levels) {
        search->moments[s] = TX_NO_MOMENTS;
        for (size_t i = 0; i < levels; i++) {
            double value = lowest + (double)i;
            if (counts[i])
                tx_moments_merge(
                    &search->moments[s],
                    &(struct tx_moments){value, value, value * (double)counts[i], counts[i], 0, 0});
        }
        for (int r = 0; search->moments[s].count && r < ranks_per_series(search); r++) {
            uint64_t rank = full_rank(search, s, r);
            search->ranks[s * ranks_per_series(search) + r].prefix =
                key_of(lowest + (double)find_counter(counts, levels, &rank));
        }
    }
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

bool tx_histogram_start(struct tx_histogram *histogram, const struct tx_search *search,
                        struct tx_error *err)
{
    *histogram =
        (struct tx_histogram){search, malloc(search->series * sizeof *histogram->moments),
                              calloc(counter_count(search) + 1, sizeof *histogram->all_bins)};
    if (!histogram->moments || !histogram->all_bins)
        return tx_fail_memory(err);
    for (int s = 0; s < search->series; s++)
        histogram->moments[s] = TX_NO_MOMENTS;
    return true;
}

void tx_histogram_free(struct tx_histogram *histogram)
{
    free(histogram->moments);
    free(histogram->all_bins);
    *histogram = (struct tx_histogram){0};
}

void tx_histogram_merge(struct tx_histogram *into, const struct tx_histogram *from)
{
    for (int s = 0; s < into->search->series; s++)
        tx_moments_merge(&into->moments[s], &from->moments[s]);
    for (size_t i = 0, count = counter_count(into->search); i < count; i++)
        into->all_bins[i] += from->all_bins[i];
}

/* The last bits of a key's known part, which rule out most samples at one look. */
static size_t hint_of(uint64_t key, int known_bits)
{
    return (key >> (64 - known_bits)) % HINT_COUNT;
}

TX_KERNEL size_t sift(struct tx_samples samples, enum tx_type type, const bool *wanted, int known,
                      double *restrict kept)
{
    size_t count = 0;
    for (size_t i = 0; i < samples.count * samples.stride; i += samples.stride) {
        double value = tx_sample_get(samples.first, type, i);
        kept[count] = value;
        count += (!known || wanted[hint_of(key_of(value), known)]) & (fabs(value) < INFINITY);
    }
    return count;
}

size_t tx_search_sift(const struct tx_search *search, int series, struct tx_samples samples,
                      double *kept)
{
    const struct tx_rank *ranks = search->ranks + (size_t)series * ranks_per_series(search);
    bool wanted[HINT_COUNT] = {0};
    int known = search->known_bits;
    for (int r = 0; known && r < ranks_per_series(search); r++)
        wanted[hint_of(ranks[r].prefix, known)] = true;
    return samples.type == TX_F32 ? sift(samples, TX_F32, wanted, known, kept)
                                  : sift(samples, samples.type, wanted, known, kept);
}

void tx_histogram_count(struct tx_histogram *histogram, int series, const double *values,
                        size_t count)
{
    const struct tx_search *search = histogram->search;
    int bits = next_digit_bits(search), known = search->known_bits;
    size_t histogram_count = histograms_per_series(search);
    const struct tx_rank *ranks = search->ranks + (size_t)series * ranks_per_series(search);
    uint64_t prefix_mask = known_mask(search);
    for (size_t h = 0; h < histogram_count; h++) {
        uint64_t *bins = histogram->all_bins + ((series * histogram_count + h) << bits);
        uint64_t prefix = ranks[h].prefix;
        for (size_t i = 0; i < count; i++) {
            uint64_t key = key_of(values[i]);
            if ((key & prefix_mask) == prefix)
                bins[key << known % 64 >> (64 - bits)]++;
        }
    }
}
