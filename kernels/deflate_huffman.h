/* From counts of symbols to a length-limited Huffman code, and the block header that states it.
 * The steps named for one symbol or token may run in parallel. */
#pragma once

#include "kernels/deflate_runs.h"

enum {
    TX_KEY_SYMBOL_BITS = 9,
    TX_STATED_DISTANCES = 2, /* of one bit each, which makes a complete code */
    TX_STATED_LENGTHS = TX_SYMBOL_COUNT + TX_STATED_DISTANCES,
    TX_BLOCK_HEADER_WORDS = (17 + 3 * TX_HEADER_SYMBOL_COUNT + 7 * TX_STATED_LENGTHS) / 32 + 2,
};

struct tx_huffman {
    uint32_t keys[TX_SYMBOL_COUNT];   /* a weight above the symbol */
    uint32_t sorted[TX_SYMBOL_COUNT]; /* the keys, lightest first */
    uint32_t node_weights[TX_SYMBOL_COUNT];
    uint16_t node_parents[TX_SYMBOL_COUNT];
    uint16_t header_items[TX_STATED_LENGTHS]; /* a header symbol, and its extra bits from bit 8 */

    uint8_t lengths[TX_STATED_LENGTHS];
    uint16_t codes[TX_SYMBOL_COUNT]; /* as numbered, not yet reversed */
    uint32_t header[TX_BLOCK_HEADER_WORDS];
    uint32_t header_bits;
};

/* Step 1. A symbol that a sample lacks may still occur, so it gets the least weight. */
TX_KERNEL uint32_t tx_symbol_key(int symbol, uint32_t count, bool sampled)
{
    uint32_t weight = 2 * TX_MIN(count, 1U << 21) + (sampled || symbol == TX_END_OF_BLOCK);
    return weight << TX_KEY_SYMBOL_BITS | (uint32_t)symbol;
}

/* Step 2, for each symbol. */
TX_KERNEL void tx_sort_key(struct tx_huffman *huffman, int symbol, int count)
{
    uint32_t key = huffman->keys[symbol];
    int rank = 0;
    for (int i = 0; i < count; i++)
        rank += huffman->keys[i] < key;
    huffman->sorted[rank] = key;
}

/* Joins the two lightest of the leaves and the nodes made so far, which come in order of weight
 * too. Then counts the leaves at each depth, those past `limit` at that. */
TX_KERNEL void tx_count_depths(struct tx_huffman *huffman, const uint32_t *leaves, int count,
                               int limit, int *at_depth)
{
    uint32_t *weights = huffman->node_weights;
    int leaf = 0;
    int unjoined = 0;
    for (int node = 0; node < count - 1; node++) {
        uint32_t sum = 0;
        for (int child = 0; child < 2; child++) {
            uint32_t leaf_weight = leaf < count ? leaves[leaf] >> TX_KEY_SYMBOL_BITS : UINT32_MAX;
            if (unjoined < node && weights[unjoined] < leaf_weight) {
                sum += weights[unjoined];
                huffman->node_parents[unjoined++] = (uint16_t)node;
            } else {
                sum += leaf_weight;
                leaf++;
            }
        }
        weights[node] = sum;
    }

    /* From the root down, each node turns a leaf into two deeper ones. One that would go past the
     * limit splits the deepest leaf that it can instead, which keeps the code complete. */
    uint32_t *depths = weights;
    depths[count - 2] = 0;
    at_depth[1] = 2;
    for (int node = count - 3; node >= 0; node--) {
        depths[node] = depths[huffman->node_parents[node]] + 1;
        int depth = TX_MIN((int)depths[node], limit - 1);
        while (at_depth[depth] == 0)
            depth--;
        at_depth[depth]--;
        at_depth[depth + 1] += 2;
    }
}

/* At least two of the sorted keys must have weight. */
TX_KERNEL void tx_assign_codes(struct tx_huffman *huffman, int count, int limit, uint8_t *lengths,
                               uint16_t *codes)
{
    int i = 0;
    for (; huffman->sorted[i] >> TX_KEY_SYMBOL_BITS == 0; i++)
        lengths[huffman->sorted[i]] = 0;
    int at_depth[TX_LONGEST_CODE + 1] = {0};
    tx_count_depths(huffman, huffman->sorted + i, count - i, limit, at_depth);
    for (int depth = limit; depth > 0; depth--)
        for (int end = i + at_depth[depth]; i < end; i++)
            lengths[huffman->sorted[i] % (1 << TX_KEY_SYMBOL_BITS)] = (uint8_t)depth;

    int next_codes[TX_LONGEST_CODE + 1] = {0};
    for (int depth = 1; depth <= limit; depth++)
        next_codes[depth] = 2 * (next_codes[depth - 1] + at_depth[depth - 1]);
    for (int symbol = 0; symbol < count; symbol++)
        codes[symbol] = (uint16_t)next_codes[lengths[symbol]]++;
}

/* Gives the number of items. */
TX_KERNEL int tx_list_header_items(const uint8_t *lengths, uint16_t *items)
{
    int count = 0;
    for (int i = 0; i < TX_STATED_LENGTHS;) {
        int length = lengths[i];
        int most = length == 0 ? 138 : i > 0 && lengths[i - 1] == length ? 6 : 1;
        int repeat = 1;
        while (repeat < most && i + repeat < TX_STATED_LENGTHS && lengths[i + repeat] == length)
            repeat++;
        int symbol = length ? TX_REPEAT_LAST : repeat < 11 ? TX_FEW_ZEROS : TX_MANY_ZEROS;
        items[count++] =
            (uint16_t)(repeat < 3 ? length : symbol | (repeat - tx_repeat_base(symbol)) << 8);
        i += repeat < 3 ? 1 : repeat;
    }
    return count;
}

TX_KERNEL void tx_put_header_bits(struct tx_huffman *huffman, uint32_t bits, int count)
{
    uint32_t *word = huffman->header + huffman->header_bits / 32;
    uint64_t shifted = (uint64_t)bits << huffman->header_bits % 32;
    word[0] |= (uint32_t)shifted;
    word[1] = (uint32_t)(shifted >> 32);
    huffman->header_bits += (uint32_t)count;
}

TX_KERNEL void tx_make_header(struct tx_huffman *huffman, bool last_block)
{
    int item_count = tx_list_header_items(huffman->lengths, huffman->header_items);
    for (int symbol = 0; symbol < TX_HEADER_SYMBOL_COUNT; symbol++)
        huffman->keys[symbol] = (uint32_t)symbol;
    for (int i = 0; i < item_count; i++)
        huffman->keys[huffman->header_items[i] & 0xff] += 1 << TX_KEY_SYMBOL_BITS;
    for (int symbol = 0; symbol < TX_HEADER_SYMBOL_COUNT; symbol++)
        tx_sort_key(huffman, symbol, TX_HEADER_SYMBOL_COUNT);
    uint8_t lengths[TX_HEADER_SYMBOL_COUNT];
    uint16_t codes[TX_HEADER_SYMBOL_COUNT];
    tx_assign_codes(huffman, TX_HEADER_SYMBOL_COUNT, TX_LONGEST_HEADER_CODE, lengths, codes);

    huffman->header[0] = huffman->header_bits = 0;
    tx_put_header_bits(huffman, TX_BLOCK_DYNAMIC << 1 | last_block, 3);
    tx_put_header_bits(huffman, TX_SYMBOL_COUNT - TX_FIRST_LENGTH, 5);
    tx_put_header_bits(huffman, TX_STATED_DISTANCES - 1, 5);
    tx_put_header_bits(huffman, TX_HEADER_SYMBOL_COUNT - 4, 4);
    for (int i = 0; i < TX_HEADER_SYMBOL_COUNT; i++)
        tx_put_header_bits(huffman, lengths[tx_header_symbol(i)], 3);
    for (int i = 0; i < item_count; i++) {
        int symbol = huffman->header_items[i] & 0xff;
        tx_put_header_bits(huffman, tx_reverse_bits(codes[symbol], lengths[symbol]),
                           lengths[symbol]);
        if (symbol >= TX_REPEAT_LAST)
            tx_put_header_bits(huffman, huffman->header_items[i] >> 8,
                               tx_repeat_extra_bits(symbol));
    }
}

/* Step 3. */
TX_KERNEL void tx_make_code(struct tx_huffman *huffman, bool last_block)
{
    tx_assign_codes(huffman, TX_SYMBOL_COUNT, TX_LONGEST_CODE, huffman->lengths, huffman->codes);
    huffman->lengths[TX_SYMBOL_COUNT] = huffman->lengths[TX_SYMBOL_COUNT + 1] = 1;
    tx_make_header(huffman, last_block);
}

/* A symbol's stored bits from bit 8 up, and how many they are. */
TX_KERNEL uint32_t tx_symbol_code(const struct tx_huffman *huffman, int symbol)
{
    int length = huffman->lengths[symbol];
    return tx_reverse_bits(huffman->codes[symbol], length) << 8 | (uint32_t)length;
}

/* Step 4, for each token: the same, with a run's extra bits and its distance, a zero bit. */
TX_KERNEL uint32_t tx_token_code(const struct tx_huffman *huffman, int token)
{
    int length = token - TX_RUN_TOKEN;
    if (length < TX_SHORTEST_MATCH)
        return length < 0 ? tx_symbol_code(huffman, token) : 0;
    int symbol = tx_symbol_of(token);
    uint32_t extra = (uint32_t)(length - tx_length_base(symbol)) << (8 + huffman->lengths[symbol]);
    return tx_symbol_code(huffman, symbol) + extra + (uint32_t)tx_length_extra_bits(symbol) + 1;
}
