/* The input is a layout and then a dump. */
#include "tests/fuzz/read_all.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { LAYOUT_SIZE = 10 };
    if (size < LAYOUT_SIZE)
        return 0;
    struct tx_read_options options = {
        .raw = {.width = 1 + (data[0] << data[1] % 16),
                .height = 1 + (data[2] << data[1] / 16),
                .channels = 1 + data[3],
                .type = data[4] % TX_TYPE_COUNT,
                .pitch = (uint64_t)data[5] << data[6] % 64,
                .offset = (uint64_t)data[7] << data[8] % 64},
        .axes = pick_axes(data[9]),
    };
    read_all(&tx_raw_format, options, data + LAYOUT_SIZE, size - LAYOUT_SIZE);
    return 0;
}
