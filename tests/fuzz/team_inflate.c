/* The input is a zlib stream. If zlib can inflate it but for its checksum, it gets the right one.
 */
#include "tests/unit/stream_oracle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { MOST_OUTPUT = 1 << 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t output[MOST_OUTPUT];
    struct stream stream = {memcpy(allocate(size + 4), data, size), size, 0};
    z_stream zlib = {.next_in = stream.bytes + TX_MIN(size, 2),
                     .avail_in = (uInt)(size - TX_MIN(size, 2)),
                     .next_out = output,
                     .avail_out = sizeof output};
    EXPECT(inflateInit2(&zlib, -MAX_WBITS) == Z_OK);
    if (inflate(&zlib, Z_FINISH) == Z_STREAM_END) {
        uint32_t adler = tx_swap_word(adler32(1, output, zlib.total_out));
        memcpy(zlib.next_in, &adler, sizeof adler);
        stream.size = TX_MAX(size, 2 + zlib.total_in + sizeof adler);
    }
    stream.output_size = TX_MAX(zlib.total_out, 1);
    inflateEnd(&zlib);
    memset(output, 0, stream.output_size);
    expect_as_zlib(stream, inflate_on_cpu(stream, size % 16, output), output);
    free(stream.bytes);
    return 0;
}
