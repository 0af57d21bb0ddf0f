/* The input is a WebP file. */
#include "tests/fuzz/read_all.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_all(&tx_webp_format, (struct tx_read_options){}, data, size);
    return 0;
}
