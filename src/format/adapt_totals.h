/* The inner loop of a projection of u8 or u16, in which no sample is missing. */
#pragma once

#include "base/isa.h"
#include "kernels/types.h"

struct tx_total_ops {
    /* Adds each sample to its total, or raises the total to it. */
    void (*add)(int32_t *totals, const uint8_t *samples, enum tx_type type, size_t count, bool sum);
};

TX_ISA_DECLARE(struct tx_total_ops, tx_total_ops);
