#include "compare/rows.h"

/* Sums are kept apart in this many lanes on every processor, so that they round alike. */
enum { LANES = 8 };

TX_KERNEL void widen_as(const void *restrict samples, enum tx_type type, int count,
                        double *restrict numbers)
{
    for (int i = 0; i < count; i++)
        numbers[i] = tx_sample_get(samples, type, i);
}

static void widen(const void *samples, enum tx_type type, int count, double *numbers)
{
    if (type == TX_U8)
        widen_as(samples, TX_U8, count, numbers);
    else if (type == TX_U16)
        widen_as(samples, TX_U16, count, numbers);
    else if (type == TX_F32)
        widen_as(samples, TX_F32, count, numbers);
    else
        widen_as(samples, type, count, numbers);
}

static uint64_t subtract_bytes(const uint8_t *restrict a, const uint8_t *restrict b, int count,
                               uint16_t *restrict distances)
{
    int squares = 0; /* at most 2^13 × 255² */
    for (int i = 0; i < count; i++) {
        int16_t distance = (uint8_t)(TX_MAX(a[i], b[i]) - TX_MIN(a[i], b[i]));
        distances[i] = distance;
        squares += distance * distance;
    }
    return squares;
}

static uint64_t subtract_words(const uint16_t *restrict a, const uint16_t *restrict b, int count,
                               uint16_t *restrict distances)
{
    uint64_t squares = 0;
    for (int i = 0; i < count; i++) {
        distances[i] = TX_MAX(a[i], b[i]) - TX_MIN(a[i], b[i]);
        squares += (uint64_t)((uint32_t)distances[i] * distances[i]);
    }
    return squares;
}

TX_KERNEL void histogram(int channels, int count, uint16_t tolerance,
                         struct tx_quick_run *restrict run)
{
    uint16_t differing = 0, failing = 0, largest = 0;
    for (int i = 0; i < count; i++) {
        uint16_t distance = 0;
        for (int c = 0; c < channels; c++)
            distance = TX_MAX(distance, run->of_samples[i * channels + c]);
        run->distances[i] = distance;
        differing += distance > 0;
        failing += distance > tolerance;
        largest = TX_MAX(largest, distance);
    }
    run->differing = differing;
    run->failing = failing;
    run->largest = largest;
}

static void subtract(const void *expected, const void *actual, enum tx_type type, int channels,
                     int count, int tolerance, struct tx_quick_run *run)
{
    uint16_t *distances = run->of_samples;
    run->squares = type == TX_U8 ? subtract_bytes(expected, actual, count * channels, distances)
                                 : subtract_words(expected, actual, count * channels, distances);
    if (channels == 1)
        histogram(1, count, tolerance, run);
    else if (channels == 2)
        histogram(2, count, tolerance, run);
    else if (channels == 3)
        histogram(3, count, tolerance, run);
    else
        histogram(4, count, tolerance, run);
}

static bool subtract_numbers(const double *restrict expected, const double *restrict actual,
                             int count, double *restrict distances, struct tx_number_run *run)
{
    double absolute = run->absolute, relative = run->relative, sums[LANES] = {0};
    int64_t differing = 0, failing = 0, largest = 0; /* distances sort as their bits do */
    for (int i = 0; i < count; i++) {
        double distance = distances[i] = fabs(actual[i] - expected[i]);
        differing += distance > 0;
        failing += (distance > absolute) & (distance > relative * fabs(expected[i]));
        largest = TX_MAX(largest, (int64_t)tx_double_bits(distance));
    }
    int i = 0;
    for (; i + LANES <= count; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += distances[i + lane] * distances[i + lane];
    for (; i < count; i++)
        sums[0] += distances[i] * distances[i];
    *run = (struct tx_number_run){absolute,       relative,    0, tx_double_from_bits(largest),
                                  (int)differing, (int)failing};
    for (int lane = 0; lane < LANES; lane++)
        run->squares += sums[lane];
    return run->largest < INFINITY;
}

/* The sums of e, a, e² + a² and ea down each column. */
TX_KERNEL void sum_columns(const struct tx_ssim_run *run, int window, int length,
                           double *restrict e, double *restrict a, double *restrict squares,
                           double *restrict products)
{
    for (int i = 0; i < length; i++) {
        double sums[4] = {0};
        for (int row = 0; row < window; row++) {
            double x = run->expected[row][i], y = run->actual[row][i];
            sums[0] += x;
            sums[1] += y;
            sums[2] += x * x + y * y;
            sums[3] += x * y;
        }
        e[i] = sums[0];
        a[i] = sums[1];
        squares[i] = sums[2];
        products[i] = sums[3];
    }
}

/* Wang et al. 2004, with equal weights and sample covariances. */
TX_KERNEL void score_windows(const struct tx_ssim_run *run, int window, ptrdiff_t length,
                             const double *restrict columns, double *restrict scores)
{
    double share = 1.0 / (window * window), unbias = window > 1 ? 1 / (1 - share) : 1;
    double c1 = 1e-4 * run->peak * run->peak, c2 = 9 * c1;
    ptrdiff_t stride = run->stride, count = run->count;
    for (ptrdiff_t i = 0; i < count; i++) {
        double sums[4] = {0};
        TX_UNROLL
        for (int k = 0; k < window; k++)
            for (int j = 0; j < 4; j++)
                sums[j] += columns[j * length + i + k * stride];
        double e = sums[0] * share, a = sums[1] * share, power = e * e + a * a;
        double variances = unbias * (sums[2] * share - power);
        double covariance = unbias * (sums[3] * share - e * a);
        scores[i] = (2 * e * a + c1) * (2 * covariance + c2) / ((power + c1) * (variances + c2));
    }
}

TX_KERNEL void score(const struct tx_ssim_run *run, int window, int length, double *scores)
{
    double *columns = run->scratch;
    sum_columns(run, window, length, columns, columns + length, columns + 2 * length,
                columns + 3 * length);
    score_windows(run, window, length, columns, scores);
}

static void add_ssim(const struct tx_ssim_run *run, double *sum, double *windows)
{
    int length = run->count + (run->window - 1) * run->stride;
    double *scores = run->scratch + 4 * length, sums[LANES] = {0};
    if (run->window == TX_SSIM_WINDOW)
        score(run, TX_SSIM_WINDOW, length, scores);
    else
        score(run, run->window, length, scores);

    int64_t valid = 0;
    for (int i = 0; i < run->count; i++) {
        bool finite = fabs(scores[i]) < INFINITY;
        valid += finite;
        scores[i] = finite ? scores[i] : 0;
    }
    int i = 0;
    for (; i + LANES <= run->count; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += scores[i + lane];
    for (; i < run->count; i++)
        sums[0] += scores[i];
    for (int lane = 0; lane < LANES; lane++)
        *sum += sums[lane];
    *windows += (double)valid;
}

/* Doubles sort as these integers do, and only a minimum of integers is vectorised. The mapping is
 * its own inverse. */
TX_KERNEL int64_t sortable(uint64_t bits)
{
    return (int64_t)(bits ^ ((uint64_t)((int64_t)bits >> 63) >> 1));
}

static void extend(const double *numbers, int count, double range[2])
{
    const int64_t top = sortable(tx_double_bits(INFINITY)), bottom = ~top;
    int64_t low = sortable(tx_double_bits(range[0])), high = sortable(tx_double_bits(range[1]));
    for (int i = 0; i < count; i++) {
        int64_t key = sortable(tx_double_bits(numbers[i]));
        int64_t as_low = key > bottom ? key : top, as_high = key < top ? key : bottom;
        low = TX_MIN(low, as_low);
        high = TX_MAX(high, as_high);
    }
    range[0] = tx_double_from_bits(sortable(low));
    range[1] = tx_double_from_bits(sortable(high));
}

const struct tx_row_ops TX_ISA_NAME(tx_row_ops) = {widen, subtract, subtract_numbers, add_ssim,
                                                   extend};
