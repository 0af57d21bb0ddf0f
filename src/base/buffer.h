/* Recycled memory. Touching a fresh page costs more than filling it, so buffers only grow. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* Vector code may read and write this far past the size that it reserved. */
enum { TX_BUFFER_SLACK = 256 };

/* Starts zeroed. `data` is aligned to 64 bytes. */
struct tx_buffer {
    uint8_t *data;
    size_t capacity;
};

/* Makes room for `size` bytes. What the buffer held may be lost. */
bool tx_buffer_reserve(struct tx_buffer *buffer, size_t size, struct tx_error *err);
void tx_buffer_free(struct tx_buffer *buffer);

/* Copies `rows` rows of `row_size` bytes. */
void tx_copy_rows(uint8_t *dst, size_t dst_pitch, const uint8_t *src, size_t src_pitch,
                  size_t row_size, int rows);
