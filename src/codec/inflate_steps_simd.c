#include "codec/inflate_steps.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define RARELY(condition) __builtin_expect(!!(condition), 0)

enum { STRIDE = 16 /* steps between looks at where the lanes are */, LONE_STEPS = 128 };

/* Records step `i` of a lane, and leaves in `bits` those that follow it. */
TX_KERNEL void take_step(const struct tx_block_code *code, const uint8_t *input,
                         struct tx_lane *lane, size_t i, size_t *position, uint64_t *bits)
{
    uint32_t step = code->steps[*bits & ((1U << TX_STEP_INDEX_BITS) - 1)];
    lane->positions[i] = (uint32_t)*position;
    *bits >>= step & 63;
    if (RARELY(step & TX_STEP_SLOW)) {
        step = tx_decode_slowly(code, step, tx_peek_bits(input, *position));
        if (RARELY(step & TX_STEP_STOPS))
            lane->may_stop = true;
        *bits = tx_peek_bits(input, *position + (uint8_t)step);
    }
    lane->steps[i] = step;
    *position += (uint8_t)step;
}

static void run_lanes(const struct tx_block_code *code, const uint8_t *input, size_t spacing,
                      struct tx_round *round)
{
    size_t start = round->position;
    size_t positions[TX_LANES];
#pragma GCC unroll 8
    for (size_t k = 0; k < TX_LANES; k++)
        positions[k] = start + k * spacing;

    size_t i = 0;
    for (bool behind = true; behind && i < TX_LANE_STEPS;) {
        do {
#pragma GCC unroll 8
            for (size_t k = 0; k < TX_LANES; k++) {
                uint64_t bits = tx_peek_bits(input, positions[k]);
                take_step(code, input, &round->lanes[k], i, &positions[k], &bits);
                take_step(code, input, &round->lanes[k], i + 1, &positions[k], &bits);
            }
            i += 2;
        } while (i % STRIDE);
        behind = false;
#pragma GCC unroll 8
        for (size_t k = 0; k < TX_LANES - 1; k++)
            behind |= positions[k] < start + (k + 1) * spacing;
    }
#pragma GCC unroll 8
    for (size_t k = 0; k < TX_LANES; k++)
        round->lanes[k].positions[i] = (uint32_t)positions[k];
    for (size_t k = 0; k < TX_LANES; k++)
        round->lanes[k].end = (int)i;
}

/* Adds a step to one lane. False if that ends the block. */
TX_KERNEL bool extend(const struct tx_block_code *code, const uint8_t *input, struct tx_lane *lane)
{
    size_t position = lane->positions[lane->end];
    uint64_t bits = tx_peek_bits(input, position);
    take_step(code, input, lane, (size_t)lane->end, &position, &bits);
    lane->positions[++lane->end] = (uint32_t)position;
    return !(lane->steps[lane->end - 1] & TX_STEP_STOPS);
}

/* Makes a lane the round's last so far, cut off at the end of the block if it holds that. */
static void accept(struct tx_round *round, struct tx_lane *lane)
{
    round->position = lane->positions[lane->end];
    for (int i = lane->first; lane->may_stop && i < lane->end; i++) {
        if (lane->steps[i] & TX_STEP_STOPS) {
            round->stop = lane->steps[i];
            round->position = lane->positions[i + 1];
            lane->end = i;
        }
    }
    lane->may_stop = false;
}

/* Extends `lane` until it arrives at a step of `next`, which then counts from there. */
static bool meet(const struct tx_block_code *code, const uint8_t *input, struct tx_lane *lane,
                 struct tx_lane *next)
{
    int at = 0;
    for (int span = next->end; span > 1; span -= span / 2)
        at += next->positions[at + span / 2] <= lane->positions[lane->end] ? span / 2 : 0;
    while (at < next->end && next->positions[at] != lane->positions[lane->end]) {
        if (next->positions[at] < lane->positions[lane->end])
            at++;
        else if (lane->end == TX_LANE_CAPACITY || !extend(code, input, lane))
            return false;
    }
    next->first = at;
    return at < next->end;
}

static void decode(const struct tx_block_code *code, const uint8_t *input, uint32_t spacing,
                   struct tx_round *round)
{
    struct tx_lane *lane = round->lanes;
    for (int k = 0; k < TX_LANES; k++) {
        lane[k].first = lane[k].end = 0;
        lane[k].may_stop = false;
    }
    round->stop = 0;
    if (spacing) {
        run_lanes(code, input, spacing, round);
    } else {
        lane->positions[0] = round->position;
        while (extend(code, input, lane) && lane->end < LONE_STEPS)
            continue;
    }
    accept(round, lane);
    for (struct tx_lane *next = lane + 1; spacing && next < round->lanes + TX_LANES; next++) {
        if (!round->stop && meet(code, input, lane, next))
            lane = next;
        else
            next->first = next->end;
        if (!round->stop)
            accept(round, lane);
    }
}

/* A batch's literals, with one unused byte in the place of each match, and a bit for each step. */
struct batch {
    uint8_t literals[2 * TX_BATCH_STEPS + 128];
    uint8_t matches[TX_BATCH_STEPS / 8];
    uint8_t pairs[TX_BATCH_STEPS / 8];
};

#ifdef __AVX2__
/* For each choice of which of four steps are pairs, where their literals lie. */
static const uint8_t literal_order[16][16] = {
    {1, 5, 9, 13},
    {1, 2, 5, 9, 13},
    {1, 5, 6, 9, 13},
    {1, 2, 5, 6, 9, 13},
    {1, 5, 9, 10, 13},
    {1, 2, 5, 9, 10, 13},
    {1, 5, 6, 9, 10, 13},
    {1, 2, 5, 6, 9, 10, 13},
    {1, 5, 9, 13, 14},
    {1, 2, 5, 9, 13, 14},
    {1, 5, 6, 9, 13, 14},
    {1, 2, 5, 6, 9, 13, 14},
    {1, 5, 9, 10, 13, 14},
    {1, 2, 5, 9, 10, 13, 14},
    {1, 5, 6, 9, 10, 13, 14},
    {1, 2, 5, 6, 9, 10, 13, 14},
};

TX_KERNEL uint8_t *gather_four(uint8_t *literals, const uint32_t *steps, unsigned pairs)
{
    __m128i order = _mm_loadu_si128((const __m128i *)literal_order[pairs]);
    _mm_storel_epi64((__m128i *)literals,
                     _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)steps), order));
    return literals + 4 + __builtin_popcount(pairs);
}

TX_KERNEL uint8_t *sort_eight(uint8_t *literals, const uint32_t *steps, uint8_t *matches,
                              uint8_t *pairs)
{
    __m256i eight = _mm256_loadu_si256((const __m256i *)steps);
    unsigned paired = (unsigned)_mm256_movemask_ps((__m256)_mm256_add_epi32(eight, eight));
    *matches = (uint8_t)_mm256_movemask_ps((__m256)eight);
    *pairs = (uint8_t)paired;
    return gather_four(gather_four(literals, steps, paired & 15), steps + 4, paired >> 4);
}
#else
TX_KERNEL uint8_t *sort_eight(uint8_t *literals, const uint32_t *steps, uint8_t *matches,
                              uint8_t *pairs)
{
    unsigned matched = 0;
    unsigned paired = 0;
    for (int i = 0; i < 8; i++) {
        uint32_t step = steps[i];
        unsigned is_pair = (step & TX_STEP_PAIR) != 0;
        memcpy(literals, &(uint16_t){(uint16_t)(step >> 8)}, 2);
        literals += 1 + is_pair;
        matched |= (unsigned)((step & TX_STEP_MATCH) != 0) << i;
        paired |= is_pair << i;
    }
    *matches = (uint8_t)matched;
    *pairs = (uint8_t)paired;
    return literals;
}
#endif

typedef uint8_t piece __attribute__((vector_size(32), aligned(1), may_alias));
typedef uint8_t half_piece __attribute__((vector_size(16), aligned(1), may_alias));

/* Writes up to 63 bytes too many. */
TX_KERNEL uint8_t *copy_literals(uint8_t *out, const uint8_t *literals, size_t count)
{
    *(piece *)out = *(const piece *)literals;
    for (size_t i = sizeof(piece); RARELY(i < count); i += 2 * sizeof(piece)) {
        *(piece *)(out + i) = *(const piece *)(literals + i);
        *(piece *)(out + i + sizeof(piece)) = *(const piece *)(literals + i + sizeof(piece));
    }
    return out + count;
}

/* A match that overlaps itself repeats a pattern, of which each copy doubles what is there. */
static void copy_long_match(uint8_t *out, size_t distance, size_t length)
{
    const uint8_t *from = out - distance;
    const uint8_t *end = out + length;
    if (distance == 1) {
        for (piece run = (piece){0} + *from; out < end; out += sizeof(piece))
            *(piece *)out = run;
        return;
    }
    for (; distance < sizeof(piece) && out < end; out += distance, distance *= 2) {
        half_piece low = *(const half_piece *)from;
        half_piece high = *(const half_piece *)(from + sizeof low);
        *(half_piece *)out = low;
        *(half_piece *)(out + sizeof low) = high;
    }
    for (; out < end; out += sizeof(piece))
        *(piece *)out = *(const piece *)(out - distance);
}

static uint8_t *carry_out(struct tx_lane *lane, const uint8_t *input, const uint8_t *window,
                          uint8_t *out)
{
    const uint32_t *steps = lane->steps + lane->first;
    const uint32_t *ends = lane->positions + lane->first + 1;
    int count = TX_MIN(lane->end - lane->first, TX_BATCH_STEPS);
    lane->first += count;
    if (lane->first == lane->end) /* lone literals, which are taken off again below */
        memset(lane->steps + lane->end, 0, 8 * sizeof *steps);

    struct batch batch;
    memset(batch.matches, 0, sizeof batch.matches);
    memset(batch.pairs, 0, sizeof batch.pairs);
    uint8_t *last = batch.literals;
    for (size_t i = 0; i < (size_t)(count + 7) / 8; i++)
        last = sort_eight(last, steps + 8 * i, &batch.matches[i], &batch.pairs[i]);
    last -= -count & 7;

    const uint8_t *literal = batch.literals;
    const uint8_t *group = batch.literals;
    for (int first = 0; first < count; first += 64, steps += 64, ends += 64) {
        uint64_t matches;
        uint64_t pairs;
        memcpy(&matches, batch.matches + first / 8, sizeof matches);
        memcpy(&pairs, batch.pairs + first / 8, sizeof pairs);
        for (; matches; matches &= matches - 1) {
            size_t i = (size_t)__builtin_ctzll(matches);
            const uint8_t *place =
                group + i + __builtin_popcountll(pairs & (matches ^ (matches - 1)));
            out = copy_literals(out, literal, (size_t)(place - literal));
            literal = place + 1;

            uint32_t step = steps[i];
            size_t length = (step >> 8 & 0xff) + TX_SHORTEST_MATCH;
            unsigned extra_bits = step >> 16 & 0xff;
            size_t distance = ((step >> 24 & 3) << extra_bits) + 1 +
                              tx_low_bits(tx_peek_bits(input, ends[i] - extra_bits), extra_bits);
            if (RARELY(distance > (size_t)(out - window)))
                return NULL;
            if (RARELY(length > TX_MIN(distance, sizeof(half_piece))))
                copy_long_match(out, distance, length);
            else
                memmove(out, out - distance, sizeof(half_piece));
            out += length;
        }
        group += 64 + __builtin_popcountll(pairs);
    }
    return copy_literals(out, literal, (size_t)(last - literal));
}

const struct tx_inflate_ops TX_ISA_NAME(tx_inflate_ops) = {decode, carry_out};
