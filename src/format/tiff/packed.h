/* A directory's strips or tiles as they are stored, for a GPU to decode. */
#pragma once

#include "format/tiff/layout.h"

/* Fills in the page's `packed` and `packed_size`. False if its blocks need the CPU. */
bool tx_tiff_describe_packed(const struct tx_tiff_layout *layout, struct tx_page *page);

bool tx_tiff_read_packed(const struct tx_tiff_layout *layout, const struct tx_input *input,
                         uint8_t *bytes, struct tx_packed_block *blocks, struct tx_error *err);
