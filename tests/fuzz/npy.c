/* The input is a .npy file. Its first byte, which the reader leaves to others, picks the axes. */
#include "tests/fuzz/read_all.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size)
        read_all(&tx_npy_format, (struct tx_read_options){.axes = pick_axes(data[0] - 0x93)}, data,
                 size);
    return 0;
}
