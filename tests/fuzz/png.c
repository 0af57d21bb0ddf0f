/* The input is a PNG file. Its CRCs are put right, so that changes get past them. */
#include "tests/fuzz/read_all.h"

#include <png.h>
#include <zlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *file = allocate(size);
    memcpy(file, data, size);
    for (size_t at = 8; at + 12 <= size && png_get_uint_32(file + at) <= size - at - 12;) {
        uInt length = png_get_uint_32(file + at);
        png_save_uint_32(file + at + 8 + length, (png_uint_32)crc32(0, file + at + 4, length + 4));
        at += 12 + (size_t)length;
    }
    read_all(&tx_png_format, (struct tx_read_options){0}, file, size);
    free(file);
    return 0;
}
