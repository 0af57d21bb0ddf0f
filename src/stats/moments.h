/* The extremes and the sum of each channel of some texels. */
#pragma once

#include "base/isa.h"
#include "kernels/types.h"

struct tx_moments {
    double low, high, sum;
    uint64_t count, missing;
    uint64_t bits; /* of all values, ORed: tells which digits are all zero */
};

#define TX_NO_MOMENTS ((struct tx_moments){.low = INFINITY, .high = -INFINITY})

static inline void tx_moments_merge(struct tx_moments *into, const struct tx_moments *from)
{
    into->low = TX_MIN(into->low, from->low);
    into->high = TX_MAX(into->high, from->high);
    into->sum += from->sum;
    into->count += from->count;
    into->missing += from->missing;
    into->bits |= from->bits;
}

/* The types that are measured and sifted as they are. */
static inline bool tx_type_is_measured(enum tx_type type)
{
    return type == TX_U16 || type == TX_F32 || type == TX_F64;
}

struct tx_moment_ops {
    /* What is not finite is missing. */
    void (*measure)(const void *samples, enum tx_type type, size_t texels, int channels,
                    struct tx_moments *moments);
};

TX_ISA_DECLARE(struct tx_moment_ops, tx_moment_ops);
