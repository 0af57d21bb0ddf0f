#include "codec/inflate_code.h"

/* False unless the lengths fill the code space. One code of one bit, or none, is allowed too. */
static bool make_canonical(struct tx_canonical_code *code, const uint8_t *lengths, int count)
{
    uint16_t counts[TX_LONGEST_CODE + 1] = {0};
    for (int i = 0; i < count; i++)
        counts[lengths[i]]++;

    uint16_t next[TX_LONGEST_CODE + 1];
    uint32_t end = 0;
    code->ends[0] = code->firsts[1] = 0;
    for (int length = 1; length <= TX_LONGEST_CODE; length++) {
        end += (uint32_t)counts[length] << (TX_LONGEST_CODE - length);
        code->ends[length] = (uint16_t)end;
        next[length] = code->firsts[length];
        code->firsts[length + 1] = code->firsts[length] + counts[length];
    }
    next[0] = code->firsts[TX_LONGEST_CODE + 1];
    for (int i = 0; i < count; i++)
        code->symbols[next[lengths[i]]++] = (uint16_t)i;
    return end == 1 << TX_LONGEST_CODE || (counts[1] <= 1 && counts[0] + counts[1] == count);
}

/* The stored bits of the code for symbols[i]. */
static uint32_t code_at(const struct tx_canonical_code *code, int i, int length)
{
    uint32_t first = code->ends[length - 1] >> (TX_LONGEST_CODE - length);
    return tx_reverse_bits(first + (uint32_t)(i - code->firsts[length]), length);
}

static uint32_t length_part(int length, int bits)
{
    return TX_STEP_MATCH | (uint32_t)(length - TX_SHORTEST_MATCH) << 8 | (uint32_t)bits;
}

static uint32_t distance_part(int symbol, int bits)
{
    int extra_bits = TX_MAX(symbol / 2 - 1, 0);
    int top = symbol < 2 ? symbol : 2 + symbol % 2;
    return (uint32_t)(top << 24 | extra_bits << 16 | (bits + extra_bits));
}

uint32_t tx_decode_long_tail(const struct tx_block_code *code, uint64_t bits)
{
    const struct tx_canonical_code *distances = &code->distances;
    uint32_t number = tx_reverse_bits(tx_low_bits(bits, TX_LONGEST_CODE), TX_LONGEST_CODE);
    for (int length = 1; length <= TX_LONGEST_CODE; length++) {
        if (number >= distances->ends[length])
            continue;
        uint32_t rank = (number - distances->ends[length - 1]) >> (TX_LONGEST_CODE - length);
        int symbol = distances->symbols[distances->firsts[length] + rank];
        return symbol < TX_DISTANCE_COUNT ? distance_part(symbol, length) : TX_STEP_INVALID;
    }
    return TX_STEP_INVALID;
}

static uint32_t head_of(int symbol, int bits)
{
    if (symbol < TX_END_OF_BLOCK)
        return (uint32_t)(symbol << 8 | bits);
    if (symbol == TX_END_OF_BLOCK || symbol >= TX_SYMBOL_COUNT)
        return (symbol == TX_END_OF_BLOCK ? TX_STEP_END : TX_STEP_INVALID) | (uint32_t)bits;
    return length_part(tx_length_base(symbol), bits) | (uint32_t)tx_length_extra_bits(symbol) << 16;
}

/* Enters symbols[i] as a slow step. Long codes that start alike come together, and share a row. */
static void enter_head(struct tx_block_code *code, const struct tx_canonical_code *symbols, int i,
                       int bits, uint32_t *last_row)
{
    uint32_t index = code_at(symbols, i, bits);
    uint32_t rest = index >> TX_STEP_INDEX_BITS;
    if (rest == 0)
        code->steps[index] = TX_STEP_SLOW | ++*last_row << 8;
    uint32_t head = head_of(symbols->symbols[i], bits);
    for (; rest < 1 << TX_HEAD_INDEX_BITS; rest += 1 << TX_MAX(bits - TX_STEP_INDEX_BITS, 0))
        code->heads[*last_row][rest] = head;
}

/* Halves of steps, in order of how many bits of the index they take. Steps add up from them. */
struct parts {
    int firsts[TX_STEP_INDEX_BITS + 2];
    struct part {
        uint32_t index, step;
    } parts[TX_CODE_SYMBOLS];
};

static void list_literals(const struct tx_canonical_code *code, struct parts *first,
                          struct parts *second)
{
    int count = 0;
    for (int bits = 1; bits <= TX_STEP_INDEX_BITS; bits++) {
        first->firsts[bits] = second->firsts[bits] = count;
        for (int i = code->firsts[bits]; i < code->firsts[bits + 1]; i++, count++) {
            uint32_t symbol = code->symbols[i];
            if (symbol >= TX_END_OF_BLOCK)
                break;
            uint32_t index = code_at(code, i, bits);
            first->parts[count] = (struct part){index, symbol << 8 | (uint32_t)bits};
            second->parts[count] =
                (struct part){index, TX_STEP_PAIR | symbol << 16 | (uint32_t)bits};
        }
    }
    first->firsts[TX_STEP_INDEX_BITS + 1] = second->firsts[TX_STEP_INDEX_BITS + 1] = count;
}

/* Each length with its extra bits is a part of its own. */
static void list_lengths(const struct tx_canonical_code *code, struct parts *lengths)
{
    struct {
        int symbol, bits, extra_bits;
        uint32_t index;
    } found[TX_CODE_SYMBOLS - TX_FIRST_LENGTH];
    int count = 0;
    int next[TX_STEP_INDEX_BITS + 1] = {0};
    for (int bits = 1; bits < TX_STEP_INDEX_BITS; bits++) {
        for (int i = code->firsts[bits + 1] - 1;
             i >= code->firsts[bits] && code->symbols[i] >= TX_FIRST_LENGTH; i--) {
            int symbol = code->symbols[i];
            int extra_bits = tx_length_extra_bits(symbol);
            if (symbol >= TX_SYMBOL_COUNT || bits + extra_bits >= TX_STEP_INDEX_BITS)
                continue;
            found[count].symbol = symbol;
            found[count].bits = bits;
            found[count].extra_bits = extra_bits;
            found[count++].index = code_at(code, i, bits);
            next[bits + extra_bits] += 1 << extra_bits;
        }
    }
    lengths->firsts[1] = 0;
    for (int bits = 1; bits <= TX_STEP_INDEX_BITS; bits++) {
        lengths->firsts[bits + 1] = lengths->firsts[bits] + next[bits];
        next[bits] = lengths->firsts[bits];
    }
    for (int i = 0; i < count; i++) {
        int bits = found[i].bits + found[i].extra_bits;
        for (int extra = 0; extra < 1 << found[i].extra_bits; extra++)
            lengths->parts[next[bits]++] =
                (struct part){found[i].index | (uint32_t)extra << found[i].bits,
                              length_part(tx_length_base(found[i].symbol) + extra, bits)};
    }
}

static void list_distances(const struct tx_canonical_code *code, struct parts *distances)
{
    int count = 0;
    for (int bits = 1; bits <= TX_STEP_INDEX_BITS; bits++) {
        distances->firsts[bits] = count;
        for (int i = code->firsts[bits]; i < code->firsts[bits + 1]; i++)
            if (code->symbols[i] < TX_DISTANCE_COUNT)
                distances->parts[count++] =
                    (struct part){code_at(code, i, bits), distance_part(code->symbols[i], bits)};
    }
    distances->firsts[TX_STEP_INDEX_BITS + 1] = count;
}

/* Enters every head and tail that together take exactly `bits` bits. */
static void enter_joined(uint32_t *restrict steps, const struct parts *heads,
                         const struct parts *tails, int bits)
{
    for (int head_bits = 1; head_bits < bits; head_bits++) {
        const struct part *first_head = heads->parts + heads->firsts[head_bits];
        const struct part *last_head = heads->parts + heads->firsts[head_bits + 1];
        if (first_head == last_head)
            continue;
        for (int i = tails->firsts[bits - head_bits]; i < tails->firsts[bits - head_bits + 1];
             i++) {
            struct part tail = tails->parts[i];
            uint32_t *row = steps + (tail.index << head_bits);
            for (const struct part *head = first_head; head < last_head; head++)
                row[head->index] = head->step + tail.step;
        }
    }
}

/* A table for one more bit is the last one twice over, and the codes that take just that many. */
static void grow_table(uint32_t *table, const struct parts *parts, int bits)
{
    memcpy(table + (1 << (bits - 1)), table, sizeof *table << (bits - 1));
    for (int i = parts->firsts[bits]; i < parts->firsts[bits + 1]; i++)
        table[parts->parts[i].index] = parts->parts[i].step;
}

static void fill_tables(struct tx_block_code *code, const struct tx_canonical_code *symbols)
{
    struct parts literals, second_literals, lengths, distances;
    list_literals(symbols, &literals, &second_literals);
    list_lengths(symbols, &lengths);
    list_distances(&code->distances, &distances);

    code->tails[0] = 0;
    for (int bits = 1; bits <= TX_DISTANCE_INDEX_BITS; bits++)
        grow_table(code->tails, &distances, bits);

    uint32_t last_row = 0;
    code->steps[0] = TX_STEP_SLOW;
    for (int i = 0; i < 1 << TX_HEAD_INDEX_BITS; i++)
        code->heads[0][i] = TX_STEP_INVALID | 1;
    for (int bits = 1; bits <= TX_LONGEST_CODE; bits++) {
        int first_slow = symbols->firsts[bits];
        if (bits <= TX_STEP_INDEX_BITS) {
            grow_table(code->steps, &literals, bits);
            enter_joined(code->steps, &literals, &second_literals, bits);
            enter_joined(code->steps, &lengths, &distances, bits);
            first_slow += literals.firsts[bits + 1] - literals.firsts[bits];
        }
        for (int i = first_slow; i < symbols->firsts[bits + 1]; i++)
            enter_head(code, symbols, i, bits, &last_row);
    }
}

void tx_block_code_fix(struct tx_block_code *code)
{
    uint8_t lengths[TX_CODE_SYMBOLS];
    for (int i = 0; i < TX_CODE_SYMBOLS; i++)
        lengths[i] = i < 144 || i >= 280 ? 8 : i < 256 ? 9 : 7;
    struct tx_canonical_code symbols;
    make_canonical(&symbols, lengths, TX_CODE_SYMBOLS);
    memset(lengths, 5, 32);
    make_canonical(&code->distances, lengths, 32);
    fill_tables(code, &symbols);
}

/* `table` gives, for the next 7 bits, a symbol times 8 and its length. */
static bool read_header_code(const uint8_t *input, uint32_t *position, uint8_t *table)
{
    uint8_t lengths[TX_HEADER_SYMBOL_COUNT] = {0};
    int count = 4 + (int)tx_take_bits(input, position, 4);
    for (int i = 0; i < count; i++)
        lengths[tx_header_symbol(i)] = (uint8_t)tx_take_bits(input, position, 3);
    struct tx_canonical_code code;
    if (!make_canonical(&code, lengths, TX_HEADER_SYMBOL_COUNT) ||
        code.ends[TX_LONGEST_CODE] != 1 << TX_LONGEST_CODE)
        return false;
    table[0] = 0;
    for (int bits = 1; bits <= TX_LONGEST_HEADER_CODE; bits++) {
        memcpy(table + (1 << (bits - 1)), table, (size_t)1 << (bits - 1));
        for (int i = code.firsts[bits]; i < code.firsts[bits + 1]; i++)
            table[code_at(&code, i, bits)] = (uint8_t)(code.symbols[i] << 3 | bits);
    }
    return true;
}

bool tx_block_code_read(struct tx_block_code *code, const uint8_t *input, uint32_t *position)
{
    uint32_t at = *position;
    int symbol_count = TX_FIRST_LENGTH + (int)tx_take_bits(input, &at, 5);
    int distance_count = 1 + (int)tx_take_bits(input, &at, 5);
    uint8_t table[1 << TX_LONGEST_HEADER_CODE];
    bool valid = symbol_count <= TX_SYMBOL_COUNT && distance_count <= TX_DISTANCE_COUNT &&
                 read_header_code(input, &at, table);

    uint8_t lengths[TX_SYMBOL_COUNT + TX_DISTANCE_COUNT] = {0};
    int count = symbol_count + distance_count;
    for (int i = 0; valid && i < count;) {
        int entry = table[tx_low_bits(tx_peek_bits(input, at), TX_LONGEST_HEADER_CODE)];
        int symbol = entry >> 3;
        at += entry & 7;
        if (symbol < TX_REPEAT_LAST) {
            lengths[i++] = (uint8_t)symbol;
            continue;
        }
        int repeat =
            tx_repeat_base(symbol) + (int)tx_take_bits(input, &at, tx_repeat_extra_bits(symbol));
        valid = i + repeat <= count && (i > 0 || symbol != TX_REPEAT_LAST);
        if (valid && symbol == TX_REPEAT_LAST)
            memset(lengths + i, lengths[i - 1], (size_t)repeat);
        i += repeat;
    }
    *position = at;
    struct tx_canonical_code symbols;
    if (!valid || !lengths[TX_END_OF_BLOCK] || !make_canonical(&symbols, lengths, symbol_count) ||
        !make_canonical(&code->distances, lengths + symbol_count, distance_count))
        return false;
    fill_tables(code, &symbols);
    return true;
}
