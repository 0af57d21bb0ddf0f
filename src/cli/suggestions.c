#include "cli/suggestions.h"

#include "cli/options.h"

static bool has_default_address(const struct tx_step *step, const struct tx_command *command)
{
    return step->kind == command->step->kind && step->address[0] == command->step->address[0];
}

void tx_suggest(const struct tx_request *request)
{
    bool wraps = false, leaves_seam = false;
    for (const struct tx_step *step = request->steps; step < request->steps + request->step_count;
         step++) {
        wraps |= step->address[0] == TX_WRAP;
        leaves_seam |= has_default_address(step, &tx_resize_command) ||
                       has_default_address(step, &tx_gradient_command);
    }
    if (wraps && leaves_seam)
        tx_notice(NULL,
                  "-a wrap holds only for its own step; for a result that tiles, give it to each");

    struct tx_range range = request->range;
    if (range.kind == TX_RANGE_VALUES && range.low > 0 && range.low <= 10 &&
        fabs(range.low + range.high - 100) < 1e-9)
        tx_notice(NULL, "--range %g:%g is in stored values; for percentiles, write %g%%:%g%%",
                  range.low, range.high, range.low, range.high);
}
