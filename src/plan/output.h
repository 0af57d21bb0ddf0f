/* The end of a plan: the output's type, scale and channels, by what its format can hold. */
#pragma once

#include "plan/target.h"

/* Ends the program, and makes plan->image the output's description. It may set wants_colours. */
bool tx_plan_output(struct tx_plan *plan, const struct tx_request *request,
                    const struct tx_target *target, struct tx_error *err);

/* The same for samples that are kept as they are. */
bool tx_plan_as_held(struct tx_plan *plan, struct tx_error *err);
