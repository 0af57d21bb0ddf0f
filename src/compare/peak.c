#include "compare/peak.h"

#include "compare/measure.h"

#include <stdlib.h>

enum { MAX_PROBES = 4096 };

/* Floats that span at least this much of 0..1 are a picture's, whose peak is 1 by convention. */
static const double least_picture_span = 0.125;

/* Finite samples other than alpha, from places that no pattern in the image keeps step with. */
static int probe(const struct tx_side *side, double probes[MAX_PROBES])
{
    int64_t total = (int64_t)side->width * side->height * side->channels;
    int count = 0;
    for (int i = 0; i < TX_MIN(total, MAX_PROBES); i++) {
        int64_t index =
            total <= MAX_PROBES ? i : (int64_t)(fmod(i * 0.6180339887498949, 1) * (double)total);
        probes[count] = tx_side_sample(side, index);
        count += isfinite(probes[count]) && index % side->channels != side->raster.meant.alpha;
    }
    return count;
}

/* From the 1st to the 99th percentile. */
static void find_bulk(const double *sorted, int count, double bulk[2])
{
    int cut = count < 8 ? 0 : (count + 99) / 100;
    bulk[0] = sorted[cut];
    bulk[1] = sorted[count - 1 - cut];
}

/* Where nearly all is background, the bulk is that of the rest. 0 if every sample is 0. */
static double bulk_span(const struct tx_side *side, struct tx_worker *worker)
{
    double probes[MAX_PROBES], bulk[2] = {0};
    int count = probe(side, probes), rest = 0;
    qsort(probes, count, sizeof *probes, tx_by_value);
    if (count)
        find_bulk(probes, count, bulk);
    if (bulk[0] < bulk[1])
        return bulk[1] - bulk[0];
    double background = bulk[0];
    for (int i = 0; i < count; i++)
        if (probes[i] != background)
            probes[rest++] = probes[i];
    if (rest)
        find_bulk(probes, rest, bulk);
    else
        tx_side_range(side, worker, bulk);
    double span = fmax(bulk[1], background) - fmin(bulk[0], background);
    return span > 0 ? span : fabs(background);
}

double tx_pair_peak(const struct tx_pair *pair, struct tx_worker *worker)
{
    if (!tx_type_is_float(pair->sides[TX_EXPECTED].raster.meant.type))
        return pair->full;
    double span = bulk_span(&pair->sides[TX_EXPECTED], worker);
    span = span > 0 ? span : bulk_span(&pair->sides[TX_ACTUAL], worker);
    return span == 0 || (span >= least_picture_span && span < 1) ? 1 : span;
}

void tx_side_extend(const struct tx_side *side, double enough, struct tx_worker *worker,
                    double range[2])
{
    double values[MAX_PROBES];
    for (int i = probe(side, values) - 1; i >= 0; i--) {
        range[0] = fmin(range[0], values[i]);
        range[1] = fmax(range[1], values[i]);
    }
    if (range[1] - range[0] > enough)
        return;
    tx_side_range(side, worker, values);
    range[0] = fmin(range[0], values[0]);
    range[1] = fmax(range[1], values[1]);
}
