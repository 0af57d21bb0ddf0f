/* The maximum or mean of pages. */
#pragma once

#include "base/isa.h"
#include "format/reader.h"

enum tx_projection { TX_PROJECT_NONE, TX_PROJECT_MAX, TX_PROJECT_MEAN };

/* Opens the maximum or mean of `count` pages, from `first` on and `stride` apart, leaving out
 * missing samples. The maximum has the pages' own type. The mean is not rounded: it is f32 (f64
 * for 32-bit integers and f64) in the pages' units, with NaN for missing and no mask. */
bool tx_page_project(struct tx_reader *reader, int first, int count, int stride,
                     enum tx_projection projection, size_t memory, struct tx_page **page,
                     struct tx_error *err);

/* The inner loop for u8 or u16, where no sample is missing. */
struct tx_total_ops {
    /* Adds each sample to its total, or raises the total to it. */
    void (*add)(int32_t *totals, const uint8_t *samples, enum tx_type type, size_t count, bool sum);
};

TX_ISA_DECLARE(struct tx_total_ops, tx_total_ops);
