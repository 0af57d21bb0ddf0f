/* Rows of samples to Deflate data, a chunk at a time. Chunks are independent of each other. */
#pragma once

#include "base/buffer.h"
#include "kernels/coding.h"

/* Starts zeroed, and is recycled: tx_buffer_free(&chunk->bytes) releases it. */
struct tx_chunk {
    struct tx_buffer bytes;
    size_t size;
    size_t mask_size; /* TIFF: how many of the last bytes are the chunk's mask */

    /* Of the filtered bytes that were compressed; PNG joins them into the stream's checksum. */
    uint32_t adler;
    size_t filtered_size;
};

/* Filters and compresses `rows` packed rows of `row_size` bytes, which lie in a tx_buffer. For PNG
 * the result is one whole IDAT chunk whose Deflate blocks end on a byte and are not final; for
 * TIFF it is a whole zlib stream. The bytes depend on the arguments alone. */
bool tx_deflate_chunk(const struct tx_coding *coding, const uint8_t *samples, size_t row_size,
                      int rows, struct tx_chunk *chunk, struct tx_error *err);

/* Adds bytes to the end of a chunk. */
bool tx_chunk_append(struct tx_chunk *chunk, const void *data, size_t size, struct tx_error *err);

/* Makes the first `size` bytes of `samples` the chunk, and leaves its old buffer in their place. */
static inline void tx_chunk_take(struct tx_chunk *chunk, struct tx_buffer *samples, size_t size)
{
    struct tx_buffer spare = chunk->bytes;
    *chunk = (struct tx_chunk){.bytes = *samples, .size = size};
    *samples = spare;
}
