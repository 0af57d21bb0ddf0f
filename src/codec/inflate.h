/* Reading zlib streams. Their checksums are verified. A stream may hold more than is asked of it,
 * as a padded last strip does, but never less. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* Fills `dst` from the stream at `src`, and touches nothing outside the two. */
bool tx_inflate(const uint8_t *src, size_t src_size, uint8_t *dst, size_t dst_size,
                struct tx_error *err);

/* Where a stream's last Deflate block starts and ends, in bits. */
bool tx_find_last_block(const uint8_t *src, size_t src_size, uint64_t *start, uint64_t *end,
                        struct tx_error *err);

/* Deflate cannot shrink data by more than this, so a stream's size bounds what it can hold. */
enum { TX_DEFLATE_MAX_RATIO = 1032 };

/* Gives the next 1 to `capacity` bytes of a stream, or none at its end. `capacity` is at least
 * 4 KiB. */
typedef bool tx_inflate_source(void *context, uint8_t *data, size_t capacity, size_t *size,
                               struct tx_error *err);

/* Inflates a stream piece by piece, in constant memory. */
struct tx_inflater;

bool tx_inflater_open(tx_inflate_source *source, void *context, struct tx_inflater **inflater,
                      struct tx_error *err);

/* Gives exactly the next `size` bytes. */
bool tx_inflater_read(struct tx_inflater *inflater, uint8_t *dst, size_t size,
                      struct tx_error *err);

/* Skips to the end of the stream and verifies its checksum. */
bool tx_inflater_finish(struct tx_inflater *inflater, struct tx_error *err);

/* Takes NULL too. */
void tx_inflater_close(struct tx_inflater *inflater);
