/* The end of a plan: the output's type, scale and channels, by what its format can hold. */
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
struct tx_surveyor {
    bool (*survey)(struct tx_surveyor *surveyor, bool of_source, struct tx_extent *extent,
                   struct tx_error *err);
};

struct tx_target {
    const struct tx_holds *holds;
    struct tx_range range;        /* the request's, with percentiles worked out to values */
    struct tx_surveyor *surveyor; /* NULL to assume that the data fits and that some is missing */
};

/* Ends the program, and makes plan->image the output's description. It may set wants_colours. */
bool tx_plan_output(struct tx_plan *plan, const struct tx_request *request,
                    const struct tx_target *target, struct tx_error *err);

/* The same for samples that are kept as they are. */
bool tx_plan_as_held(struct tx_plan *plan, struct tx_error *err);
