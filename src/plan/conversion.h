/* How the numbers of a result become those of the output's type. */
#pragma once

#include "plan/target.h"

struct tx_conversion {
    enum tx_type type;
    int bits, significant_bits;
    struct tx_scale colour, opacity;
    double low, high; /* of what the output holds */
    bool windowed;    /* what lies outside that is meant to be clipped */
};

/* Whether the type's numbers are fractions of full scale, not counts or labels. */
bool tx_type_is_proportional(enum tx_type type);

bool tx_choose_conversion(const struct tx_plan *plan, const struct tx_request *request,
                          const struct tx_target *target, struct tx_conversion *conversion,
                          struct tx_error *err);

/* Fails, with the data's range and the way out, if the conversion would clip it. */
bool tx_check_fit(const struct tx_plan *plan, const struct tx_conversion *conversion,
                  struct tx_scanner *scanner, struct tx_error *err);

static inline double tx_apply_scale(const struct tx_scale *scale, double value)
{
    return (value - scale->from) * scale->multiplier / scale->divisor;
}

static inline bool tx_scale_is_identity(const struct tx_scale *scale)
{
    return scale->from == 0 && scale->multiplier == scale->divisor;
}
