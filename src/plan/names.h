/* The tables behind the choices that users make by name. Parsing, help and tests walk them. */
#pragma once

#include "kernels/stage.h"

/* A table of these is indexed by its enum and ends with a NULL name. */
struct tx_name {
    const char *name;
    const char *summary;
};

extern const struct tx_name tx_filter_names[];
extern const struct tx_name tx_address_names[];
extern const struct tx_name tx_fit_names[];
extern const struct tx_name tx_operator_names[];
extern const struct tx_name tx_gradient_kind_names[];
extern const struct tx_name tx_colormap_names[];

/* Whether sampling at a texel's centre returns that texel. */
static inline bool tx_filter_interpolates(enum tx_filter_id filter)
{
    return !(tx_filter_traits(filter) & TX_SOFTENS);
}

static inline bool tx_filter_is_hardware(enum tx_filter_id filter)
{
    return filter == TX_HW_POINT || filter == TX_HW_LINEAR;
}

/* Whether it makes values that the input does not have. */
static inline bool tx_filter_blends(enum tx_filter_id filter)
{
    return filter != TX_NEAREST && filter != TX_MODE && filter != TX_HW_POINT;
}
