/* The Huffman codes of one Deflate block, as a table that decodes a whole step in one look-up. */
#pragma once

#include "kernels/deflate.h"

/* A step is one literal, two literals or a match. Its low byte is how many bits it takes. Then come
 * a byte for each literal; or, for a match, its length less 3, a byte for the number of extra bits
 * of its distance, which end the step, and two bits that go above those. */
#define TX_STEP_MATCH 0x80000000U
#define TX_STEP_PAIR 0x40000000U
#define TX_STEP_SLOW 0x20000000U /* in the table only: too long for it; see tx_decode_slowly */
#define TX_STEP_END 0x10000000U
#define TX_STEP_INVALID 0x08000000U
#define TX_STEP_STOPS (TX_STEP_END | TX_STEP_INVALID)

enum {
    TX_LONGEST_STEP = 48,
    TX_STEP_INDEX_BITS = 13,
    TX_HEAD_INDEX_BITS = TX_LONGEST_CODE - TX_STEP_INDEX_BITS,
    TX_DISTANCE_INDEX_BITS = 8,
    TX_CODE_SYMBOLS = TX_SYMBOL_COUNT + 2, /* the fixed code has two that may not be used */
};

struct tx_canonical_code {
    uint16_t ends[TX_LONGEST_CODE + 1];   /* past the codes of each length, as 15-bit numbers */
    uint16_t firsts[TX_LONGEST_CODE + 2]; /* where each length starts in `symbols` */
    uint16_t symbols[TX_CODE_SYMBOLS];
};

struct tx_block_code {
    uint32_t steps[1 << TX_STEP_INDEX_BITS];

    /* A slow step names a row of heads, from which its next bits pick one: a literal, a stop, or
     * the start of a match with the extra bits of its length in the place of the distance's. A row
     * serves one of 32 short symbols or at least two long ones; the first serves invalid codes. */
    uint32_t heads[1 + 32 + TX_CODE_SYMBOLS / 2][1 << TX_HEAD_INDEX_BITS];
    uint32_t tails[1 << TX_DISTANCE_INDEX_BITS]; /* the rest of a match, or 0 if its code is long */
    struct tx_canonical_code distances;
};

/* At least 57 bits from a position that counts bits. */
TX_KERNEL uint64_t tx_peek_bits(const uint8_t *input, size_t position)
{
    uint64_t bits;
    memcpy(&bits, input + position / 8, sizeof bits);
    return bits >> position % 8;
}

TX_KERNEL uint32_t tx_low_bits(uint64_t bits, unsigned count)
{
    return (uint32_t)bits & ((1U << count) - 1);
}

TX_KERNEL uint32_t tx_take_bits(const uint8_t *input, uint32_t *position, int count)
{
    *position += (uint32_t)count;
    return tx_low_bits(tx_peek_bits(input, *position - (uint32_t)count), (unsigned)count);
}

void tx_block_code_fix(struct tx_block_code *code);

/* Reads the header of a dynamic block, of under 1 KiB. False if it is invalid. */
bool tx_block_code_read(struct tx_block_code *code, const uint8_t *input, uint32_t *position);

/* Gives TX_STEP_INVALID if `bits` start with no distance. */
uint32_t tx_decode_long_tail(const struct tx_block_code *code, uint64_t bits);

/* The step that `bits` start with, given the slow one from the table. */
TX_KERNEL uint32_t tx_decode_slowly(const struct tx_block_code *code, uint32_t slow, uint64_t bits)
{
    uint32_t head =
        code->heads[slow >> 8 & 0xfff][tx_low_bits(bits >> TX_STEP_INDEX_BITS, TX_HEAD_INDEX_BITS)];
    unsigned extra_bits = head >> 16 & 0xff;
    bits >>= head & 63;
    uint32_t step = (head & 0xff00ffff) + extra_bits + (tx_low_bits(bits, extra_bits) << 8);
    bits >>= extra_bits;
    uint32_t tail = code->tails[tx_low_bits(bits, TX_DISTANCE_INDEX_BITS)];
    uint32_t if_match = 0 - (head >> 31);
    if (__builtin_expect((tail | ~if_match) == 0, 0))
        tail = tx_decode_long_tail(code, bits);
    return step + (tail & if_match);
}
