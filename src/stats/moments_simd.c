/* Samples are taken as rows of some whole texels, and each column has totals of its own. So sums
 * round alike on every processor. */
#include "stats/moments.h"

#include "base/image.h"

enum { LEAST_COLUMNS = 32, ROWS = 8 };

struct columns {
    double low[TX_MAX_CHANNELS], high[TX_MAX_CHANNELS], sum[TX_MAX_CHANNELS];
    uint64_t count[TX_MAX_CHANNELS], bits[TX_MAX_CHANNELS];
};

TX_KERNEL void add_rows(const void *restrict samples, enum tx_type type, size_t first, size_t width,
                        int rows, struct columns *restrict totals)
{
    for (size_t s = 0; s < width; s++) {
        double low = totals->low[s], high = totals->high[s], sum = totals->sum[s];
        uint64_t count = totals->count[s], bits = totals->bits[s];
        TX_UNROLL
        for (int row = 0; row < rows; row++) {
            double value = tx_sample_get(samples, type, first + row * width + s);
            double guarded =
                tx_type_is_float(type) ? value + value * 0 : value; /* NaN unless it is finite */
            uint64_t valid = guarded == guarded ? UINT64_MAX : 0;
            low = guarded < low ? guarded : low;
            high = guarded > high ? guarded : high;
            sum += tx_double_from_bits(tx_double_bits(value) & valid);
            bits |= tx_double_bits(value) & valid;
            count -= valid;
        }
        totals->low[s] = low;
        totals->high[s] = high;
        totals->sum[s] = sum;
        totals->count[s] = count;
        totals->bits[s] = bits;
    }
}

TX_KERNEL void add_samples(const void *samples, enum tx_type type, size_t count, size_t width,
                           struct columns *totals)
{
    size_t i = 0;
    for (; i + ROWS * width <= count; i += ROWS * width)
        add_rows(samples, type, i, width, ROWS, totals);
    for (; i < count; i += width)
        add_rows(samples, type, i, TX_MIN(width, count - i), 1, totals);
}

static void measure(const void *samples, enum tx_type type, size_t texels, int channels,
                    struct tx_moments *moments)
{
    struct columns totals;
    size_t width = (size_t)channels * (channels < LEAST_COLUMNS ? LEAST_COLUMNS : 1);
    for (size_t s = 0; s < width; s++) {
        totals.low[s] = INFINITY;
        totals.high[s] = -INFINITY;
        totals.sum[s] = 0;
        totals.count[s] = totals.bits[s] = 0;
    }
    if (type == TX_U16)
        add_samples(samples, TX_U16, texels * channels, width, &totals);
    else if (type == TX_F32)
        add_samples(samples, TX_F32, texels * channels, width, &totals);
    else
        add_samples(samples, TX_F64, texels * channels, width, &totals);
    for (int c = 0; c < channels; c++) {
        moments[c] = TX_NO_MOMENTS;
        for (size_t s = c; s < width; s += channels)
            tx_moments_merge(&moments[c],
                             &(struct tx_moments){totals.low[s], totals.high[s], totals.sum[s],
                                                  totals.count[s], 0, totals.bits[s]});
        moments[c].missing = texels - moments[c].count;
    }
}

const struct tx_moment_ops TX_ISA_NAME(tx_moment_ops) = {measure};
