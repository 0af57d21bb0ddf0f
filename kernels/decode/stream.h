/* A compressed stream, of which a team holds a stretch. The stream itself may lie across a bus. */
#pragma once

#include "kernels/team.h"

/* Each lane has a span of the stretch. An odd number of words puts neighbours in different banks.
 */
enum { TX_SPAN_BITS = 9 * 32, TX_STRETCH_BITS = TX_TEAM_SIZE * TX_SPAN_BITS };

/* A stretch starts up to a quad early, and the last token and a look at it run past its end. */
constexpr int TX_STRETCH_MARGIN = 256;

struct tx_stretch {
    alignas(16) uint32_t words[(TX_STRETCH_BITS + TX_STRETCH_MARGIN) / 32];
};

/* Each lane keeps a copy. Positions count bits from `bytes`, which is aligned. */
struct tx_stream {
    const uint8_t *bytes;
    uint32_t position, end;
    uint32_t origin, held; /* where the stretch starts and ends */
    int32_t effort; /* passes left. Odd data, valid or not, must not hold the card for long */
};

TX_DEVICE struct tx_stream tx_stream_open(const uint8_t *bytes, uint32_t size, uint32_t output_size)
{
    uint32_t skip = (uintptr_t)bytes % 16;
    struct tx_stream stream = {bytes - skip, 8 * skip, 8 * (skip + size), 0, 0, 0};
    /* Photographs take a pass for about 3,000 bytes, and blank images one for 8,000 of output. */
    stream.effort = (int32_t)(8192 + size / 256 + output_size / 2048);
    return stream;
}

/* Makes the stretch hold the next `bits`, at most TX_STRETCH_BITS; past the stream's end they are
 * arbitrary. Gives the position within the stretch. */
TX_DEVICE uint32_t tx_stream_hold(struct tx_stream *stream, struct tx_stretch *stretch,
                                  uint32_t bits)
{
    if (stream->position + bits + TX_STRETCH_MARGIN / 2 > stream->held) {
        uint32_t quads = (bits + TX_STRETCH_MARGIN + 127) / 128;
        stream->origin = stream->position / 128 * 128;
        stream->held = stream->origin + 128 * quads;
        TX_EACH_LANE (lane) {
            TX_OWN_SHARE (i, lane, quads) {
                uint32_t at = stream->origin + 128 * i;
                struct tx_quad quad = {};
                if (at < stream->end)
                    quad = tx_quad_load(stream->bytes + at / 8);
                tx_quad_store(stretch->words + 4 * i, quad);
            }
        }
    }
    return stream->position - stream->origin;
}

/* The 32 bits from `at` on, the first of them lowest. */
TX_DEVICE uint32_t tx_peek(const struct tx_stretch *stretch, uint32_t at)
{
    return tx_funnel(stretch->words[at / 32], stretch->words[at / 32 + 1], at);
}

TX_DEVICE uint32_t tx_low_bits(uint32_t bits, uint32_t count)
{
    return bits & ((1U << count) - 1);
}

TX_DEVICE uint32_t tx_swap_word(uint32_t word)
{
    return word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
}
