/* The input is Deflate data. If zlib can read it, it gets its right checksum, and must come out the
 * same; if not, it must be refused. */
#include "codec/inflate.h"

#include "tests/unit/expect.h"

#include <png.h>
#include <string.h>
#include <zlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t expected[1 << 20];
    uint8_t *bytes = allocate(size + 6);
    memset(bytes, 0, size + 6);
    memcpy(bytes, (uint8_t[]){0x78, 0x01}, 2);
    memcpy(bytes + 2, data, size);

    z_stream stream = {.next_in = bytes + 2,
                       .avail_in = (uInt)size + 4,
                       .next_out = expected,
                       .avail_out = sizeof expected};
    EXPECT(inflateInit2(&stream, -MAX_WBITS) == Z_OK);
    bool valid = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_in >= 4;
    if (valid)
        png_save_uint_32(stream.next_in, (png_uint_32)adler32(1, expected, (uInt)stream.total_out));

    uint8_t *out = allocate(stream.total_out);
    for (int isa = 0; stream.avail_out && use_isa(isa); isa++) {
        struct tx_error err = {0};
        EXPECT(tx_inflate(bytes, size + 6, out, stream.total_out, &err) == valid);
        EXPECT(!valid || memcmp(out, expected, stream.total_out) == 0);
    }
    inflateEnd(&stream);
    free(out);
    free(bytes);
    return 0;
}
