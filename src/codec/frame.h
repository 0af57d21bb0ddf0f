/* What surrounds the Deflate blocks of a chunk: an IDAT chunk, or a zlib stream. */
#pragma once

#include "codec/chunk.h"

/* The most bytes that a frame adds. */
enum { TX_FRAME_SIZE = 32 };

/* Where in the chunk's bytes its blocks start. */
size_t tx_frame_start(const struct tx_coding *coding);

/* Completes a chunk whose `adler` is set, and whose blocks of `bits` bits are in place: for TIFF
 * the last of them final, for PNG none. */
void tx_frame_chunk(const struct tx_coding *coding, uint64_t bits, struct tx_chunk *chunk);

/* Adds to a PNG chunk the header of the zlib stream if it is the first; and if it is the last, a
 * final block and `adler`, the checksum of the whole stream. */
void tx_frame_stream_ends(struct tx_chunk *chunk, bool first, bool last, uint32_t adler);
