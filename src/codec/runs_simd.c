#include "codec/runs.h"

enum { WORDS = TX_SEGMENT_SIZE / 64 };

#ifdef __AVX2__
#include <immintrin.h>

TX_KERNEL uint64_t equal_bits(const uint8_t *a, const uint8_t *b)
{
    uint64_t bits = 0;
    for (int i = 0; i < 64; i += 32)
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(
                    _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)(a + i)),
                                      _mm256_loadu_si256((const __m256i *)(b + i))))
                << i;
    return bits;
}

TX_KERNEL void widen_32(uint16_t *tokens, const uint8_t *bytes)
{
    for (int i = 0; i < 32; i += 16)
        _mm256_storeu_si256((__m256i *)(tokens + i),
                            _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(bytes + i))));
}
#else
TX_KERNEL uint64_t equal_bits(const uint8_t *a, const uint8_t *b)
{
    uint64_t flags[8];
    for (int i = 0; i < 64; i++)
        ((uint8_t *)flags)[i] = a[i] == b[i];
    uint64_t bits = 0;
    for (int i = 0; i < 8; i++) /* the product has each byte's low bit in its top byte */
        bits |= flags[i] * 0x0102040810204080U >> 56 << 8 * i;
    return bits;
}

TX_KERNEL void widen_32(uint16_t *restrict tokens, const uint8_t *restrict bytes)
{
    for (int i = 0; i < 32; i++)
        tokens[i] = bytes[i];
}
#endif

/* Sets of a segment's bytes have a bit for each, and a word of zeros before and after. */
struct byte_set {
    uint64_t words[WORDS + 2];
};

/* Keeps the members whose `distance`th successor is one too. */
TX_KERNEL void erode(struct byte_set *set, int distance)
{
    for (int i = 1; i <= WORDS; i++)
        set->words[i] &= set->words[i] >> distance | set->words[i + 1] << (64 - distance);
}

/* Adds each member's `distance`th successor. */
TX_KERNEL void extend(struct byte_set *set, int distance)
{
    for (int i = WORDS; i >= 1; i--)
        set->words[i] |= set->words[i] << distance | set->words[i - 1] >> (64 - distance);
}

/* The bytes of each run that is long enough, but for its last TX_SHORTEST_MATCH - 1. */
TX_KERNEL void find_runs(const uint8_t *bytes, size_t size, bool first, struct byte_set *runs)
{
    static const uint8_t blank[64];
    struct byte_set zeros;
    runs->words[0] = runs->words[WORDS + 1] = zeros.words[0] = zeros.words[WORDS + 1] = 0;
    for (size_t i = 1, at = 0; i <= WORDS; i++, at += 64) {
        uint64_t repeats = 0, are_zero = 0;
        if (at < size) {
            repeats = first && at == 0 ? equal_bits(bytes + 1, bytes) << 1
                                       : equal_bits(bytes + at, bytes + at - 1);
            are_zero = equal_bits(bytes + at, blank);
        }
        if (size - at < 64)
            repeats &= ((uint64_t)1 << (size - at)) - 1;
        runs->words[i] = repeats & ~are_zero;
        zeros.words[i] = repeats & are_zero;
    }
    static_assert(TX_SHORTEST_MATCH == 3 && TX_SHORTEST_ZERO_RUN == 8, "the distances below");
    erode(runs, 1);
    erode(runs, 1);
    erode(&zeros, 1);
    erode(&zeros, 2);
    erode(&zeros, 4);
    extend(&zeros, 1);
    extend(&zeros, 2);
    extend(&zeros, 2);
    for (int i = 1; i <= WORDS; i++)
        runs->words[i] |= zeros.words[i];
}

/* Lists where each stretch of a set starts and ends. Gives the number of entries. */
TX_KERNEL size_t list_edges(const struct byte_set *set, uint16_t *edges)
{
    size_t count = 0;
    for (size_t i = 0; i < WORDS; i++) {
        uint64_t changes = set->words[i + 1] ^ (set->words[i + 1] << 1 | set->words[i] >> 63);
        uint16_t *next = edges + count;
        count += (size_t)__builtin_popcountll(changes);
        while (changes) /* several at a time, to spare the branch predictor */
            for (int k = 0; k < 6; k++, changes &= changes - 1)
                *next++ = (uint16_t)(64 * i + __builtin_ctzll(changes | (uint64_t)1 << 63));
    }
    return count;
}

/* Writes up to 32 tokens too many. */
TX_KERNEL uint16_t *put_literals(uint16_t *tokens, const uint8_t *bytes, size_t count)
{
    size_t i = 0;
    do
        widen_32(tokens + i, bytes + i);
    while ((i += 32) < count);
    return tokens + count;
}

/* Gives the number of tokens. */
static size_t tokenise(const uint8_t *chunk, size_t chunk_size, size_t segment, uint16_t *tokens)
{
    const uint8_t *bytes = chunk + segment * TX_SEGMENT_SIZE;
    size_t size = TX_MIN(chunk_size - segment * TX_SEGMENT_SIZE, TX_SEGMENT_SIZE);
    struct byte_set runs;
    uint16_t edges[2 * TX_SEGMENT_SIZE / TX_SHORTEST_MATCH + 8];
    find_runs(bytes, size, segment == 0, &runs);
    size_t edge_count = list_edges(&runs, edges);

    uint16_t *next = tokens;
    size_t done = 0;
    for (size_t i = 0; i < edge_count; i += 2) {
        size_t start = edges[i];
        size_t end = edges[i + 1] + TX_SHORTEST_MATCH - 1;
        next = put_literals(next, bytes + done, start - done);
        for (done = start; __builtin_expect(end - done > TX_LONGEST_MATCH, 0);
             done += TX_LONGEST_MATCH)
            *next++ = TX_RUN_TOKEN + TX_LONGEST_MATCH;
        if (end - done >= TX_SHORTEST_MATCH) {
            *next++ = (uint16_t)(TX_RUN_TOKEN + end - done);
            done = end;
        }
    }
    return (size_t)(put_literals(next, bytes + done, size - done) - tokens);
}

static uint32_t count_segments(size_t size)
{
    return (uint32_t)tx_divide_up((int64_t)size, TX_SEGMENT_SIZE);
}

/* Counts the sampled segments, or the others. Four tallies keep equal neighbours from waiting for
 * each other. */
static size_t count_tokens(uint16_t *tokens, const uint8_t *bytes, size_t size, bool sampled,
                           uint32_t tallies[4][TX_TOKEN_COUNT])
{
    size_t total = 0;
    uint32_t segments = count_segments(size);
    for (uint32_t segment = 0; segment < segments; segment++) {
        if (tx_is_sampled(segment, segments) != sampled)
            continue;
        size_t count = tokenise(bytes, size, segment, tokens);
        tokens[count] = tokens[count + 1] = tokens[count + 2] = TX_NO_TOKEN;
        for (size_t i = 0; i < count; i += 4)
            for (size_t k = 0; k < 4; k++)
                tallies[k][tokens[i + k]]++;
        total += count;
    }
    return total;
}

static void make_code(struct tx_run_coder *coder, const uint8_t *bytes, size_t size,
                      bool last_block)
{
    uint32_t tallies[4][TX_TOKEN_COUNT] = {0};
    bool sampled = tx_sample_suffices(count_tokens(coder->tokens, bytes, size, true, tallies),
                                      count_segments(size));
    if (!sampled)
        count_tokens(coder->tokens, bytes, size, false, tallies);
    uint32_t counts[TX_SYMBOL_COUNT] = {0};
    for (int token = 0; token < TX_TOKEN_COUNT; token++)
        if (token < TX_RUN_TOKEN || token >= TX_RUN_TOKEN + TX_SHORTEST_MATCH)
            for (int k = 0; k < 4; k++)
                counts[tx_symbol_of(token)] += tallies[k][token];

    struct tx_huffman *huffman = &coder->huffman;
    for (int symbol = 0; symbol < TX_SYMBOL_COUNT; symbol++)
        huffman->keys[symbol] = tx_symbol_key(symbol, counts[symbol], sampled);
    for (int symbol = 0; symbol < TX_SYMBOL_COUNT; symbol++)
        tx_sort_key(huffman, symbol, TX_SYMBOL_COUNT);
    tx_make_code(huffman, last_block);
    for (int token = 0; token < TX_TOKEN_COUNT; token++)
        coder->token_codes[token] = tx_token_code(huffman, token);
}

static struct tx_probe_sums probe(struct tx_run_coder *coder, const uint8_t *bytes, size_t size)
{
    uint16_t *tokens = coder->tokens;
    uint32_t segments = count_segments(size);
    uint32_t count = 0;
    for (uint32_t i = 0; i < segments && count < TX_PROBE_TOKENS; i++)
        count += (uint32_t)tokenise(bytes, size, (segments / 2 + i) % segments, tokens + count);
    count = TX_MIN(count, TX_PROBE_TOKENS);

    /* Every cell finds at least itself, so the table needs no clearing. */
    for (int place = (int)count - TX_PROBE_CELL; place >= 0; place--)
        coder->earliest[tx_cell_hash(tokens, (uint32_t)place)] = (uint16_t)place;
    struct tx_probe_sums sums = {.tokens = count};
    for (uint32_t place = 0; place + 2 * TX_PROBE_CELL <= count; place += TX_PROBE_STRIDE)
        tx_probe_place(tokens, count, place, coder->earliest[tx_cell_hash(tokens, place)],
                       coder->token_codes, &sums);
    return sums;
}

/* Bits enter `pending` at its top. A code is kept the same way, with its length in its low bits, so
 * that it is also its own shift count; so the low 5 bits of `pending` are of no use. */
struct packer {
    uint8_t *out;
    uint64_t pending;
    uint64_t count; /* under 8 between calls */
};

enum { LONGEST_PUT = 64 - 5 - 7 };

TX_KERNEL uint64_t align_code(uint32_t code)
{
    return (uint64_t)(code >> 8) << 1 << (63 - (code & 0xff)) | (code & 0xff);
}

TX_KERNEL void put(struct packer *packer, uint64_t code, uint64_t length)
{
    packer->pending = packer->pending >> length | code;
    packer->count += length;
    uint64_t bits = packer->pending >> (-packer->count & 63);
    memcpy(packer->out, &bits, sizeof bits);
    packer->out += packer->count / 8;
    packer->count %= 8;
}

/* Joins the codes of `group` tokens before each put, unless they turn out too long. */
TX_KERNEL void pack_tokens(struct packer *packer, const uint64_t *codes, const uint16_t *tokens,
                           size_t count, size_t group)
{
    const uint16_t *end = tokens + count;
    for (; tokens + group <= end; tokens += group) {
        uint64_t joined = codes[tokens[0]];
        uint64_t lengths = joined;
#pragma GCC unroll 12
        for (size_t k = 1; k < group; k++) {
            uint64_t code = codes[tokens[k]];
            joined = joined >> (code & 63) | code;
            lengths += code;
        }
        if (__builtin_expect((uint8_t)lengths <= LONGEST_PUT, 1)) {
            put(packer, joined, (uint8_t)lengths);
            continue;
        }
#pragma GCC unroll 1
        for (size_t k = 0; k < group; k++)
            put(packer, codes[tokens[k]], (uint8_t)codes[tokens[k]]);
    }
    for (; tokens < end; tokens++)
        put(packer, codes[*tokens], (uint8_t)codes[*tokens]);
}

static uint64_t pack(struct tx_run_coder *coder, const uint8_t *bytes, size_t size, uint8_t *out)
{
    const struct tx_huffman *huffman = &coder->huffman;
    uint64_t codes[TX_TOKEN_COUNT];
    for (int token = 0; token < TX_TOKEN_COUNT; token++)
        codes[token] = align_code(coder->token_codes[token]);

    memcpy(out, huffman->header, (huffman->header_bits / 32 + 1) * sizeof *huffman->header);
    struct packer packer = {out + huffman->header_bits / 8, 0, huffman->header_bits % 8};
    packer.pending = align_code((uint32_t)*packer.out << 8 | (uint32_t)packer.count);

    size_t half_bits = 16; /* a token's, in the last segment */
    for (uint32_t segment = 0; segment < count_segments(size) && packer.out <= out + size;
         segment++) {
        size_t count = tokenise(bytes, size, segment, coder->tokens);
        const uint8_t *start = packer.out;
        if (half_bits < 8)
            pack_tokens(&packer, codes, coder->tokens, count, 8);
        else if (half_bits < 12)
            pack_tokens(&packer, codes, coder->tokens, count, 6);
        else
            pack_tokens(&packer, codes, coder->tokens, count, 4);
        half_bits = 16 * (uint32_t)(packer.out - start) / (uint32_t)count;
    }
    uint64_t end = align_code(tx_symbol_code(huffman, TX_END_OF_BLOCK));
    put(&packer, end, (uint8_t)end);
    return 8 * (uint64_t)(packer.out - out) + packer.count;
}

const struct tx_runs_ops TX_ISA_NAME(tx_runs) = {make_code, probe, pack};
