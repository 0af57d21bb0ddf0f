/* The scale of a pair's values: what PSNR and SSIM refer to, and what a tolerance is small beside.
 */
#pragma once

#include "compare/pair.h"

/* Full scale for integers. For floats, the span of the bulk of EXPECTED. */
double tx_pair_peak(const struct tx_pair *pair, struct tx_worker *worker);

/* Widens `range` to hold a side's finite samples. It may stop once that is wider than `enough`. */
void tx_side_extend(const struct tx_side *side, double enough, struct tx_worker *worker,
                    double range[2]);
