/* Blocks of samples in a temporary file, each cut into narrow panels so that a small window takes
 * few reads. */
#pragma once

#include "base/buffer.h"
#include "kernels/types.h"

struct tx_spilled {
    int fd;
    uint64_t offset;
    int width, height;
    size_t texel_size;
};

/* `samples` are the block's packed rows. */
bool tx_spill_write(const struct tx_spilled *block, const uint8_t *samples, struct tx_error *err);

/* `rect` is within the block. */
bool tx_spill_read(const struct tx_spilled *block, struct tx_rect rect, uint8_t *dst, size_t pitch,
                   struct tx_error *err);
