/* The run coder of kernels/deflate_runs.h, on the CPU. */
#pragma once

#include "base/isa.h"
#include "kernels/deflate_huffman.h"

/* Room to work in. */
struct tx_run_coder {
    struct tx_huffman huffman;
    uint32_t token_codes[TX_TOKEN_COUNT];
    uint16_t tokens[TX_PROBE_TOKENS + TX_SEGMENT_SIZE + 64];
    uint16_t earliest[1 << TX_PROBE_HASH_BITS];
};

/* How many bytes more than it was given `pack` may write. */
enum { TX_PACK_EXCESS = 2 * TX_SEGMENT_SIZE + 4 * TX_BLOCK_HEADER_WORDS + 64 };

/* `bytes` lie in a tx_buffer. */
struct tx_runs_ops {
    void (*make_code)(struct tx_run_coder *coder, const uint8_t *bytes, size_t size,
                      bool last_block);
    struct tx_probe_sums (*probe)(struct tx_run_coder *coder, const uint8_t *bytes, size_t size);

    /* Writes the block and gives its size in bits, but gives up once that passes 8 x `size`. */
    uint64_t (*pack)(struct tx_run_coder *coder, const uint8_t *bytes, size_t size, uint8_t *out);
};

TX_ISA_DECLARE(struct tx_runs_ops, tx_runs);
