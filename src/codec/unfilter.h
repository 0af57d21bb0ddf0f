/* Undoing PNG's row filters. */
#pragma once

#include "base/isa.h"

#include <stddef.h>
#include <stdint.h>

/* Rows are undone fastest in multiples of this many. */
enum { TX_UNFILTER_ROWS = 8 };

struct tx_filtered_rows {
    const uint8_t *data;  /* each row is a filter byte, 0 to 4, and then `row_size` bytes */
    const uint8_t *above; /* the finished row before the first: zeros at the top of an image */
    size_t row_size;
    int texel_size; /* 1, 2, 3, 4, 6 or 8 */
    int count;
};

struct tx_unfilter_ops {
    /* Touches nothing outside the rows. */
    void (*undo)(const struct tx_filtered_rows *rows, uint8_t *dst, size_t pitch);
};

TX_ISA_DECLARE(struct tx_unfilter_ops, tx_unfilter);
