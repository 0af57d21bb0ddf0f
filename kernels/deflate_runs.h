/* The run coder: Deflate with runs as its only matches, and one Huffman block for a chunk.
 *
 * Filtered bytes are cut into segments. A byte repeats if it equals the one before it in the chunk,
 * and a run is all the adjacent repeats within a segment. So a byte's token depends on nothing far
 * away, and every device, however it shares out the work, writes the same bits. */
#pragma once

#include "kernels/coding.h"
#include "kernels/deflate.h"

enum {
    TX_SEGMENT_SIZE = 1024,
    TX_SHORTEST_ZERO_RUN = 8, /* zeros are cheap as literals; other runs pay as soon as they can */

    /* A token is a literal byte, or TX_RUN_TOKEN plus the length of a match one byte back. */
    TX_RUN_TOKEN = 256,
    TX_NO_TOKEN = TX_RUN_TOKEN,
    TX_TOKEN_COUNT = TX_RUN_TOKEN + TX_LONGEST_MATCH + 1,
};

TX_KERNEL bool tx_coding_is_png(const struct tx_coding *coding)
{
    return coding->prediction == TX_PREDICT_PNG || coding->prediction == TX_PREDICT_PNG_NONE;
}

/* Small chunks are left to the library, which then costs little and may use the fixed code. */
TX_KERNEL bool tx_tries_runs(const struct tx_coding *coding, size_t filtered_size)
{
    return (coding->effort == TX_EFFORT_FAST || coding->effort == TX_EFFORT_DEFAULT) &&
           filtered_size >= 16 << 10 && filtered_size <= 256 << 20;
}

/* The token of a byte that lies `offset` into a run of `length`, which is 0 outside runs. Runs are
 * cut into the longest matches from their start. */
TX_KERNEL int tx_token_of(uint8_t byte, int offset, int length)
{
    int within = offset % TX_LONGEST_MATCH;
    int piece = TX_MIN(length - offset + within, (int)TX_LONGEST_MATCH);
    if ((byte == 0 && length < TX_SHORTEST_ZERO_RUN) || piece < TX_SHORTEST_MATCH)
        return byte;
    return within ? TX_NO_TOKEN : TX_RUN_TOKEN + piece;
}

TX_KERNEL int tx_symbol_of(int token)
{
    if (token < TX_RUN_TOKEN)
        return token;
    int excess = token - TX_RUN_TOKEN - TX_SHORTEST_MATCH;
    if (excess == TX_LONGEST_MATCH - TX_SHORTEST_MATCH)
        return TX_SYMBOL_COUNT - 1;
    int extra_bits =
        (excess >= 8) + (excess >= 16) + (excess >= 32) + (excess >= 64) + (excess >= 128);
    return TX_FIRST_LENGTH + 4 * extra_bits + (excess >> extra_bits);
}

/* The code comes from the tokens of one segment in every few, unless those are too few to go by. */
enum { TX_SAMPLED_SEGMENTS = 64, TX_FEWEST_SAMPLED_TOKENS = 16 << 10 };

TX_KERNEL bool tx_is_sampled(uint32_t segment, uint32_t segment_count)
{
    uint32_t step = TX_CLAMP(segment_count / TX_SAMPLED_SEGMENTS, 1, 8);
    /* Scattered, so as not to follow one column down the rows. */
    return segment % step == (segment / step * 0x9e3779b1U >> 16) % step;
}

TX_KERNEL bool tx_sample_suffices(size_t token_count, uint32_t segment_count)
{
    return token_count >= TX_FEWEST_SAMPLED_TOKENS && segment_count >= 2 * TX_SAMPLED_SEGMENTS;
}

/* Whether real matches would pay is judged on a probe: the tokens from the middle segment on, round
 * to the start if need be. Each place enters the hash of the cell of tokens that starts there in a
 * table, where the earliest stays. Then some places look for their cell at an earlier one. */
enum {
    TX_PROBE_TOKENS = 16 << 10,
    TX_PROBE_CELL = 4,
    TX_PROBE_STRIDE = 23,
    TX_PROBE_REACH = 64, /* tokens that a match is followed for */
    TX_PROBE_HASH_BITS = 14,
    TX_PROBE_MATCH_COST = 14, /* bits */
};

TX_KERNEL uint64_t tx_cell_at(const uint16_t *tokens, uint32_t place)
{
    uint64_t cell;
    memcpy(&cell, tokens + place, sizeof cell);
    return cell;
}

TX_KERNEL uint32_t tx_cell_hash(const uint16_t *tokens, uint32_t place)
{
    return (uint32_t)(tx_cell_at(tokens, place) * 0x9e3779b97f4a7c15U >> (64 - TX_PROBE_HASH_BITS));
}

struct tx_probe_sums {
    uint32_t cost, saving; /* in bits */
    uint32_t echoes;       /* the cost of tokens, other than zero, that repeat the one before */
    uint32_t tokens;
};

TX_KERNEL int tx_cell_cost(const uint16_t *tokens, uint32_t place, const uint32_t *token_codes)
{
    int cost = 0;
    for (int i = 0; i < TX_PROBE_CELL; i++)
        cost += (uint8_t)token_codes[tokens[place + i]];
    return cost;
}

/* Adds the two cells at `place`, for which the table holds `earliest`. They bear their share of the
 * cost of the match that starts there. If only the first matches, the second is taken to fare
 * alike. */
TX_KERNEL void tx_probe_place(const uint16_t *tokens, uint32_t count, uint32_t place,
                              uint32_t earliest, const uint32_t *token_codes,
                              struct tx_probe_sums *sums)
{
    int cost = tx_cell_cost(tokens, place, token_codes) +
               tx_cell_cost(tokens, place + TX_PROBE_CELL, token_codes);
    uint32_t reach = earliest < place ? TX_MIN(count - place, (uint32_t)TX_PROBE_REACH) : 0,
             length = 0;
    int matched = 0;
    for (; length + TX_PROBE_CELL <= reach &&
           tx_cell_at(tokens, place + length) == tx_cell_at(tokens, earliest + length);
         length += TX_PROBE_CELL)
        matched += tx_cell_cost(tokens, place + length, token_codes);
    sums->cost += (uint32_t)cost;
    for (uint32_t i = place + 1; i < place + 2 * TX_PROBE_CELL; i++)
        sums->echoes +=
            tokens[i] && tokens[i] == tokens[i - 1] ? (uint8_t)token_codes[tokens[i]] : 0;
    if (matched > TX_PROBE_MATCH_COST)
        sums->saving +=
            (uint32_t)(length == TX_PROBE_CELL ? 2 * (matched - TX_PROBE_MATCH_COST)
                                               : cost - cost * TX_PROBE_MATCH_COST / matched);
}

/* The probe sees about half of what matches save, and less after TIFF's weaker predictors. Of a
 * chunk that is all but blank, they would save a large share of next to nothing. */
TX_KERNEL bool tx_needs_matches(const struct tx_coding *coding, size_t filtered_size,
                                struct tx_probe_sums sums)
{
    bool blank = sums.tokens < TX_PROBE_TOKENS && sums.tokens < filtered_size / 128;
    bool has_copies =
        10 * sums.echoes > 3 * sums.cost; /* of channels or bytes: too short to probe */
    return !blank && (has_copies || sums.saving * (tx_coding_is_png(coding) ? 11 : 24) > sums.cost);
}
