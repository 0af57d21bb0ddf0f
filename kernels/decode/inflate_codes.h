/* The Huffman codes of one Deflate block, and the tokens that they spell. */
#pragma once

#include "kernels/decode/stream.h"
#include "kernels/deflate.h"

enum {
    TX_DISTANCE_COUNT = 30,
    TX_FIXED_SYMBOLS = 288, /* the fixed codes have two more of each, which are invalid */
    TX_FIXED_DISTANCES = 32,
    TX_NO_SYMBOL = 511,
    TX_QUICK_SYMBOL_BITS = 11,
    TX_QUICK_DISTANCE_BITS = 9,
    TX_LONGEST_HEADER =
        17 + 3 * TX_HEADER_SYMBOL_COUNT + 14 * (TX_SYMBOL_COUNT + TX_DISTANCE_COUNT),
};

/* A canonical code. Lookups give an entry: 16 times the symbol, plus the bits that it takes. */
struct tx_code {
    uint32_t counts[TX_LONGEST_CODE + 1];
    uint16_t limits[TX_LONGEST_CODE + 1]; /* padded to 15 bits, codes of each length are below it */
    uint16_t firsts[TX_LONGEST_CODE + 1]; /* in `sorted` */
    uint16_t sorted[TX_FIXED_SYMBOLS];
    int32_t unused; /* of the 2^15 longest codes; negative if the lengths are impossible */
};

struct tx_block_codes {
    struct tx_code symbols, distances;
    /* Entries by the next few bits; 0 for a longer code. */
    uint16_t quick_symbols[1 << TX_QUICK_SYMBOL_BITS], quick_distances[1 << TX_QUICK_DISTANCE_BITS];
    uint8_t lengths[TX_FIXED_SYMBOLS + TX_FIXED_DISTANCES];
    uint32_t header_end; /* 0 if it is invalid */
};

/* Tries the lengths from `shortest` to `longest`, and gives 0 if none fits. */
TX_DEVICE uint32_t tx_search_code(const struct tx_code *code, uint32_t bits, int shortest,
                                  int longest)
{
    uint32_t padded = tx_reverse_bits(bits & 0x7fff, TX_LONGEST_CODE);
    for (int length = shortest; length <= longest; length++) {
        if (padded < code->limits[length]) {
            uint32_t rank = (padded - code->limits[length - 1]) >> (TX_LONGEST_CODE - length);
            return code->sorted[code->firsts[length] + rank] * 16U + length;
        }
    }
    return 0;
}

TX_DEVICE uint32_t tx_look_up(const struct tx_code *code, const uint16_t *quick, int quick_bits,
                              uint32_t bits)
{
    uint32_t entry = quick[tx_low_bits(bits, quick_bits)];
    if (entry)
        return entry;
    entry = tx_search_code(code, bits, quick_bits + 1, TX_LONGEST_CODE);
    return entry ? entry : TX_NO_SYMBOL * 16U;
}

TX_DEVICE void tx_set_limits(struct tx_code *code)
{
    uint32_t limit = 0, first = 0;
    code->limits[0] = 0;
    for (int length = 1; length <= TX_LONGEST_CODE; length++) {
        limit += code->counts[length] << (TX_LONGEST_CODE - length);
        code->limits[length] = (uint16_t)limit;
        code->firsts[length] = (uint16_t)first;
        first += code->counts[length];
    }
    code->unused = (1 << TX_LONGEST_CODE) - (int32_t)limit;
}

/* False unless the code is complete, or, if it `may_be_bare`, has one code of one bit or none. */
TX_DEVICE bool tx_build_code(struct tx_code *code, uint16_t *quick, int quick_bits,
                             const uint8_t *lengths, uint32_t count, bool may_be_bare)
{
    TX_EACH_LANE (lane)
        if (lane <= TX_LONGEST_CODE)
            code->counts[lane] = 0;
    TX_EACH_LANE (lane)
        if (lane < count)
            tx_team_add(&code->counts[lengths[lane]], 1U);
    TX_EACH_LANE (lane)
        if (lane == 0)
            tx_set_limits(code);
    bool bare = code->counts[1] <= 1 && code->counts[0] + code->counts[1] == count;
    if (code->unused && !(may_be_bare && bare))
        return false;
    TX_EACH_LANE (lane) {
        if (lane >= count || !lengths[lane])
            continue;
        uint32_t length = lengths[lane], place = code->firsts[length];
        for (uint32_t earlier = 0; earlier < lane; earlier++)
            place += lengths[earlier] == length;
        code->sorted[place] = (uint16_t)lane;
    }
    TX_EACH_LANE (lane)
        TX_OWN_SHARE (bits, lane, 1U << quick_bits)
            quick[bits] = (uint16_t)tx_search_code(code, bits, 1, quick_bits);
    return true;
}

TX_DEVICE bool tx_build_codes(struct tx_block_codes *codes, uint32_t symbols, uint32_t distances)
{
    return tx_build_code(&codes->symbols, codes->quick_symbols, TX_QUICK_SYMBOL_BITS,
                         codes->lengths, symbols, false) &&
           tx_build_code(&codes->distances, codes->quick_distances, TX_QUICK_DISTANCE_BITS,
                         codes->lengths + symbols, distances, true);
}

TX_DEVICE bool tx_make_fixed_codes(struct tx_block_codes *codes)
{
    TX_EACH_LANE (lane)
        if (lane < TX_COUNT(codes->lengths))
            codes->lengths[lane] = lane >= TX_FIXED_SYMBOLS    ? 5
                                   : lane < 144 || lane >= 280 ? 8
                                   : lane < TX_END_OF_BLOCK    ? 9
                                                               : 7;
    return tx_build_codes(codes, TX_FIXED_SYMBOLS, TX_FIXED_DISTANCES);
}

/* The header's own code lies where that of distances will. Gives where the lengths end, or 0. */
TX_DEVICE uint32_t tx_read_lengths(struct tx_block_codes *codes, const struct tx_stretch *stretch,
                                   uint32_t at, uint32_t count)
{
    for (uint32_t done = 0, last = 0; done < count;) {
        uint32_t bits = tx_peek(stretch, at);
        uint32_t entry = codes->quick_distances[tx_low_bits(bits, TX_LONGEST_HEADER_CODE)];
        int symbol = (int)(entry / 16);
        at += entry % 16;
        if (symbol < TX_REPEAT_LAST) {
            codes->lengths[done++] = (uint8_t)(last = symbol);
            continue;
        }
        uint32_t extra = tx_repeat_extra_bits(symbol);
        uint32_t end = done + tx_repeat_base(symbol) + tx_low_bits(bits >> entry % 16, extra);
        if (end > count || (symbol == TX_REPEAT_LAST && done == 0))
            return 0;
        at += extra;
        for (last = symbol == TX_REPEAT_LAST ? last : 0; done < end;)
            codes->lengths[done++] = (uint8_t)last;
    }
    return at;
}

TX_DEVICE bool tx_read_dynamic_codes(struct tx_block_codes *codes, struct tx_stream *stream,
                                     struct tx_stretch *stretch)
{
    uint32_t at = tx_stream_hold(stream, stretch, TX_LONGEST_HEADER), bits = tx_peek(stretch, at);
    uint32_t symbols = TX_FIRST_LENGTH + bits % 32, distances = 1 + bits / 32 % 32,
             given = 4 + bits / 1024 % 16;
    at += 14;
    TX_EACH_LANE (lane)
        if (lane < TX_HEADER_SYMBOL_COUNT)
            codes->lengths[tx_header_symbol((int)lane)] =
                lane < given ? tx_peek(stretch, at + 3 * lane) % 8 : 0;
    if (symbols > TX_SYMBOL_COUNT || distances > TX_DISTANCE_COUNT ||
        !tx_build_code(&codes->distances, codes->quick_distances, TX_LONGEST_HEADER_CODE,
                       codes->lengths, TX_HEADER_SYMBOL_COUNT, false))
        return false;
    TX_EACH_LANE (lane)
        if (lane == 0)
            codes->header_end =
                tx_read_lengths(codes, stretch, at + 3 * given, symbols + distances);
    stream->position = stream->origin + codes->header_end;
    return codes->header_end && codes->lengths[TX_END_OF_BLOCK] &&
           tx_build_codes(codes, symbols, distances);
}

/* A byte of output, or 255 plus the distance back to one that equals it. */
typedef uint16_t tx_cell;

struct tx_inflated_token {
    uint32_t bits;   /* that it takes */
    uint32_t length; /* in cells; 0 if it is TX_END_OF_BLOCK or invalid */
    uint32_t cell;   /* or its symbol, if the length is 0 */
};

TX_DEVICE struct tx_inflated_token tx_read_token(const struct tx_block_codes *codes,
                                                 const struct tx_stretch *stretch, uint32_t at)
{
    uint32_t bits = tx_peek(stretch, at);
    uint32_t entry = tx_look_up(&codes->symbols, codes->quick_symbols, TX_QUICK_SYMBOL_BITS, bits);
    struct tx_inflated_token token = {entry % 16, entry / 16 < TX_END_OF_BLOCK, entry / 16};
    if (token.cell - TX_FIRST_LENGTH >= TX_SYMBOL_COUNT - TX_FIRST_LENGTH)
        return token;
    uint32_t extra = tx_length_extra_bits((int)token.cell);
    uint32_t length = tx_length_base((int)token.cell) + tx_low_bits(bits >> token.bits, extra);
    token.bits += extra;

    bits = tx_peek(stretch, at + token.bits);
    entry = tx_look_up(&codes->distances, codes->quick_distances, TX_QUICK_DISTANCE_BITS, bits);
    uint32_t symbol = entry / 16;
    if (symbol >= TX_DISTANCE_COUNT)
        return token;
    extra = symbol < 4 ? 0 : symbol / 2 - 1;
    token.cell = 256 + (symbol < 4 ? symbol : (2 + symbol % 2) << extra) +
                 tx_low_bits(bits >> entry % 16, extra);
    token.bits += entry % 16 + extra;
    token.length = length;
    return token;
}
