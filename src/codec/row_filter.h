/* Rows of samples to the bytes that Deflate is given. */
#pragma once

#include "base/isa.h"
#include "kernels/coding.h"

struct tx_row_filter_ops {
    /* `dst` and `samples` lie in tx_buffers. */
    void (*apply)(const struct tx_coding *coding, const uint8_t *samples, size_t row_size, int rows,
                  uint8_t *dst);
};

TX_ISA_DECLARE(struct tx_row_filter_ops, tx_row_filter);
