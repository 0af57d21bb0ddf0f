/* The decoder of kernels/decode, run by one thread where a GPU would run it by many. */
#pragma once

#include "kernels/decode/block.h"

static inline void decode_on_cpu(const struct tx_decoding *page)
{
    struct tx_decoder_team team = {};
    for (uint32_t block = 0; block < tx_block_count(&page->layout); block++)
        __atomic_store_n(&page->outcomes[block], tx_team_decode(&team, page, block),
                         __ATOMIC_RELEASE);
}
