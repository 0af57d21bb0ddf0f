/* The constants of Deflate (RFC 1951) that coding and decoding share. */
#pragma once

#include "kernels/target.h"

enum {
    TX_END_OF_BLOCK = 256,
    TX_FIRST_LENGTH = 257,
    TX_SYMBOL_COUNT = 286, /* literals, the end of a block, and lengths */
    TX_LONGEST_CODE = 15,
    TX_SHORTEST_MATCH = 3,
    TX_LONGEST_MATCH = 258,

    /* A block's header gives its code lengths in a code of its own: 0 to 15, and these. */
    TX_REPEAT_LAST = 16,
    TX_FEW_ZEROS,
    TX_MANY_ZEROS,
    TX_HEADER_SYMBOL_COUNT,
    TX_LONGEST_HEADER_CODE = 7,
};

enum tx_block_type { TX_BLOCK_STORED, TX_BLOCK_FIXED, TX_BLOCK_DYNAMIC };

/* The header symbol whose code length comes `i`th: 16, 17, 18, 0, then outwards from 8. */
TX_KERNEL int tx_header_symbol(int i)
{
    if (i < 4)
        return i < 3 ? TX_REPEAT_LAST + i : 0;
    return i % 2 ? 9 - i / 2 : 6 + i / 2;
}

/* A repeat or a length is a base plus a number of extra bits that follows its code. */
TX_KERNEL int tx_repeat_extra_bits(int symbol)
{
    return symbol == TX_MANY_ZEROS ? 7 : symbol - TX_REPEAT_LAST + 2;
}

TX_KERNEL int tx_repeat_base(int symbol)
{
    return symbol == TX_MANY_ZEROS ? 11 : 3;
}

TX_KERNEL int tx_length_extra_bits(int symbol)
{
    int i = symbol - TX_FIRST_LENGTH;
    return i < 4 || symbol == TX_SYMBOL_COUNT - 1 ? 0 : i / 4 - 1;
}

TX_KERNEL int tx_length_base(int symbol)
{
    int i = symbol - TX_FIRST_LENGTH;
    if (symbol == TX_SYMBOL_COUNT - 1)
        return TX_LONGEST_MATCH;
    return TX_SHORTEST_MATCH + (i < 4 ? i : (4 + i % 4) << (i / 4 - 1));
}

/* Codes are numbered from their high bit, and stored from their low one. */
TX_KERNEL uint32_t tx_reverse_bits(uint32_t code, int length)
{
    code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
    code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
    code = (code & 0x0f0f) << 4 | (code >> 4 & 0x0f0f);
    return ((code & 0xff) << 8 | code >> 8) >> (16 - length);
}
