#include "input/projection.h"

TX_KERNEL void add_as(int32_t *restrict totals, const uint8_t *restrict samples, enum tx_type type,
                      size_t count, bool sum)
{
    for (size_t i = 0; i < count; i++) {
        int32_t value = type == TX_U8 ? samples[i] : ((const uint16_t *)samples)[i];
        totals[i] = sum ? totals[i] + value : TX_MAX(totals[i], value);
    }
}

static void add(int32_t *totals, const uint8_t *samples, enum tx_type type, size_t count, bool sum)
{
    if (type == TX_U8)
        add_as(totals, samples, TX_U8, count, sum);
    else
        add_as(totals, samples, TX_U16, count, sum);
}

const struct tx_total_ops TX_ISA_NAME(tx_total_ops) = {add};
