/* Holds the team's inflater to zlib, and to the library that texel uses on a CPU. */
#pragma once

#include "codec/inflate.h"
#include "tests/decode_on_cpu.h"
#include "tests/unit/expect.h"

#include <zlib.h>

struct stream {
    uint8_t *bytes;
    size_t size, output_size;
};

/* A page that is one row of bytes. */
static inline struct tx_packed_layout layout_of(struct stream stream)
{
    int width = (int)stream.output_size;
    return (struct tx_packed_layout){.prediction = TX_PREDICT_TIFF_NONE,
                                     .width = width,
                                     .height = 1,
                                     .channels = 1,
                                     .block_width = width,
                                     .block_height = 1,
                                     .planes = 1,
                                     .bits = 8,
                                     .highest = UINT8_MAX};
}

/* `skip` is where in its first quad the stream starts. */
static inline bool inflate_on_cpu(struct stream stream, uint32_t skip, uint8_t *output)
{
    uint8_t outcome = TX_PENDING;
    size_t held = (size_t)tx_round_up((int64_t)(skip + stream.size), 16);
    uint8_t *bytes = memset(allocate(held), 0xa5, held);
    memcpy(bytes + skip, stream.bytes, stream.size);
    struct tx_decoding page = {.layout = layout_of(stream),
                               .blocks = &(struct tx_packed_block){skip, (uint32_t)stream.size},
                               .bytes = bytes,
                               .outcomes = &outcome};
    page.samples = output;
    page.scratch = allocate(tx_block_scratch(&page.layout));
    decode_on_cpu(&page);
    free(page.scratch);
    free(bytes);
    return outcome == TX_DECODED;
}

/* The team must take exactly the streams that zlib does, and then give what both libraries give.
 * zlib, with all its output at hand, minds no distance that the header's window is too small for.
 */
static inline void expect_as_zlib(struct stream stream, bool taken, const uint8_t *output)
{
    uint8_t *expected = allocate(stream.output_size);
    uLongf size = stream.output_size;
    bool valid = uncompress(expected, &size, stream.bytes, stream.size) == Z_OK &&
                 size == stream.output_size;
    EXPECT(taken == valid);
    struct tx_error err;
    if (taken) {
        EXPECT(memcmp(output, expected, size) == 0);
        EXPECT(tx_inflate(stream.bytes, stream.size, expected, size, &err));
        EXPECT(memcmp(output, expected, size) == 0);
    }
    free(expected);
}
