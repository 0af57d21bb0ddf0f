/* What a plan must end in. */
#pragma once

#include "base/holds.h"
#include "plan/plan.h"

/* What the samples of a page or of a result are like. */
struct tx_extent {
    double colour[2], alpha[2]; /* lowest and highest; low > high if there is none */
    bool any_missing;
};

/* Measures the result of a plan's steps, or the page that they start from. It costs a pass over
 * the page, so it is called only where the description leaves a doubt. */
struct tx_scanner {
    bool (*scan)(struct tx_scanner *scanner, bool of_source, struct tx_extent *extent,
                 struct tx_error *err);
};

struct tx_target {
    const struct tx_holds *holds;
    struct tx_range range;      /* the request's, with percentiles worked out to values */
    struct tx_scanner *scanner; /* NULL to assume that the data fits and that some is missing */
};
