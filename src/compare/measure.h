/* How much two pages differ. No figure depends on the number of threads. */
#pragma once

#include "compare/pair.h"

/* A sample within any of these passes. */
struct tx_tolerance {
    double absolute, relative, ulps;
};

/* Starts zeroed. */
struct tx_measures {
    int64_t texels, differing, failing;
    int64_t other_index; /* texels that name another palette entry */
    int64_t samples;     /* that are finite on both sides */
    int64_t lone;        /* samples that differ and are not */
    double squares, largest;
    double worst; /* like `largest`, but infinite if a sample is lone */
    int worst_x, worst_y;
    struct tx_rect bounds; /* of the differing texels */
};

struct tx_ssim {
    double sum, windows;
};

/* The sides must have one shape. */
struct tx_measures tx_measure(const struct tx_pair *pair, const struct tx_tolerance *tolerance,
                              struct tx_worker *worker);
void tx_measures_add(struct tx_measures *total, const struct tx_measures *part);

/* Sums over the pair's windows. */
bool tx_measure_ssim(const struct tx_pair *pair, double peak, struct tx_worker *worker,
                     struct tx_ssim *ssim, struct tx_error *err);

/* The least and greatest finite sample; 0 and 0 if there is none. */
void tx_side_range(const struct tx_side *side, struct tx_worker *worker, double range[2]);
