/* Inflates one zlib stream with a team.
 *
 * The team takes a block a stretch at a time. Each lane guesses that a token starts where its span
 * does. A wrong guess soon falls into step with the true tokens, so most lanes end in the right
 * place all the same. A lane that did not start where its neighbour ended goes again, until all
 * agree. Their sizes then tell each where its output goes. */
#pragma once

#include "kernels/decode/inflate_window.h"

/* Flags beside a lane's position in the stretch. */
enum {
    TX_POSITION_MASK = (1 << 24) - 1,
    TX_TO_SCAN = 1 << 24,
    TX_BLOCK_ENDED = 1 << 25,
    TX_BROKEN = 1 << 26,
};

/* What the team shares. */
struct tx_inflater_team {
    struct tx_cells step;
    struct tx_stretch stretch;
    struct tx_block_codes codes;
    uint32_t starts[TX_TEAM_SIZE], ends[TX_TEAM_SIZE];
    struct tx_team_sums sizes;
    uint32_t first_event; /* twice a lane that goes again; or one more, if it is the last */
    uint32_t adler[2];
    bool too_far; /* a match reaches before the output */
};

/* Reads the tokens that start before `limit`, and gives where they end. */
TX_DEVICE uint32_t tx_scan_span(const struct tx_inflater_team *team, uint32_t at, uint32_t limit,
                                uint32_t *size)
{
    uint32_t cells = 0, stop = 0;
    while (at < limit && !stop) {
        struct tx_inflated_token token = tx_read_token(&team->codes, &team->stretch, at);
        at += token.bits;
        cells += token.length;
        if (!token.length)
            stop = token.cell == TX_END_OF_BLOCK ? TX_BLOCK_ENDED : TX_BROKEN;
    }
    *size = cells;
    return at | stop;
}

/* Gives how many lanes hold true tokens; 0 if that takes too long to find. */
TX_DEVICE uint32_t tx_agree_on_spans(struct tx_inflater_team *team, struct tx_stream *stream)
{
    uint32_t first = tx_stream_hold(stream, &team->stretch, TX_STRETCH_BITS);
    uint32_t end = stream->end - stream->origin;
    TX_EACH_LANE (lane)
        team->starts[lane] = (first + lane * TX_SPAN_BITS) | TX_TO_SCAN;
    while (stream->effort-- > 0) {
        TX_EACH_LANE (lane) {
            if (lane == 0)
                team->first_event = 2 * TX_TEAM_SIZE - 1;
            if (!(team->starts[lane] & TX_TO_SCAN))
                continue;
            uint32_t start = team->starts[lane] &= TX_POSITION_MASK;
            team->ends[lane] = start >= end
                                   ? (uint32_t)TX_BROKEN
                                   : tx_scan_span(team, start, first + (lane + 1) * TX_SPAN_BITS,
                                                  &team->sizes.own[lane]);
        }
        TX_EACH_LANE (lane) {
            uint32_t due = lane ? team->ends[lane - 1] : first;
            bool again = due <= TX_POSITION_MASK && due != team->starts[lane];
            if (again)
                team->starts[lane] = due | TX_TO_SCAN;
            if (again || team->ends[lane] > TX_POSITION_MASK)
                tx_team_lower(&team->first_event, 2 * lane + !again);
        }
        if (team->first_event % 2)
            return team->first_event / 2 + 1;
    }
    return 0;
}

/* Marks a lane's tokens as far as the step's end. `ends` now holds its place in the output. */
TX_DEVICE void tx_mark_span(struct tx_inflater_team *team, uint32_t lane, uint32_t limit,
                            uint32_t base)
{
    uint32_t at = team->starts[lane], place = team->ends[lane], end = base + TX_STEP_CELLS;
    while (at < limit && place < end) {
        struct tx_inflated_token token = tx_read_token(&team->codes, &team->stretch, at);
        if (token.length == 1) {
            team->step.cells[place - base] = (tx_cell)token.cell;
        } else if (token.length) {
            if (token.cell - 255 > place)
                team->too_far = true;
            tx_mark_match(&team->step, TX_MAX(place, base) - base,
                          TX_MIN(place + token.length, end) - base, token.cell);
        }
        if (!token.length || place + token.length > end)
            break;
        at += token.bits;
        place += token.length;
    }
    team->starts[lane] = at;
    team->ends[lane] = place;
}

TX_DEVICE bool tx_inflate_tokens(struct tx_inflater_team *team, struct tx_stream *stream,
                                 struct tx_inflated *output)
{
    for (uint32_t last_end = 0; !(last_end & TX_BLOCK_ENDED);) {
        uint32_t lanes = stream->position < stream->end ? tx_agree_on_spans(team, stream) : 0;
        last_end = lanes ? team->ends[lanes - 1] : (uint32_t)TX_BROKEN;
        if (last_end & TX_BROKEN)
            return false;
        tx_sum_groups(&team->sizes);
        TX_EACH_LANE (lane)
            if (lane < lanes)
                team->ends[lane] = output->marked + tx_sum_before(&team->sizes, lane);
        output->marked = team->ends[lanes - 1] + team->sizes.own[lanes - 1];
        if (output->marked > output->size)
            return false;

        uint32_t first = stream->position - stream->origin;
        while (output->base < output->marked) {
            TX_EACH_LANE (lane)
                if (lane < lanes)
                    tx_mark_span(team, lane, first + (lane + 1) * TX_SPAN_BITS, output->base);
            if (team->too_far)
                return false;
            if (output->marked - output->base < TX_STEP_CELLS)
                break;
            tx_finish_step(&team->step, output);
        }
        stream->position = stream->origin + (last_end & TX_POSITION_MASK);
    }
    return true;
}

/* The next 32 bits, of which it passes `count`. */
TX_DEVICE uint32_t tx_take_bits(struct tx_inflater_team *team, struct tx_stream *stream,
                                uint32_t count)
{
    uint32_t bits = tx_peek(&team->stretch, tx_stream_hold(stream, &team->stretch, 32));
    stream->position += count;
    return bits;
}

TX_DEVICE bool tx_copy_stored(struct tx_inflater_team *team, struct tx_stream *stream,
                              struct tx_inflated *output)
{
    stream->position = (stream->position + 7) / 8 * 8;
    uint32_t sizes = tx_take_bits(team, stream, 32), left = sizes & 0xffff;
    if (left != ~sizes >> 16 || left > output->size - output->marked)
        return false;
    while (left) {
        uint32_t place = output->marked - output->base, count = TX_MIN(left, TX_STEP_CELLS - place);
        uint32_t at = tx_stream_hold(stream, &team->stretch, 8 * count);
        TX_EACH_LANE (lane)
            TX_OWN_SHARE (i, lane, count)
                team->step.cells[place + i] = tx_peek(&team->stretch, at + 8 * i) & 0xff;
        stream->position += 8 * count;
        output->marked += count;
        left -= count;
        if (place + count == TX_STEP_CELLS)
            tx_finish_step(&team->step, output);
    }
    return true;
}

/* Adler-32 weighs each byte by its distance from the end, so the lanes can sum any share. */
TX_DEVICE uint32_t tx_team_adler(struct tx_inflater_team *team, const uint8_t *bytes, uint32_t size)
{
    const uint32_t modulus = 65521;
    TX_EACH_LANE (lane) {
        uint64_t sum = 0, weighted = 0;
        TX_OWN_SHARE (q, lane, size / 16) {
            struct tx_quad quad = tx_quad_load(bytes + 16 * (size_t)q);
            uint32_t own = 0, own_weighted = 0;
            TX_UNROLL
            for (int i = 0; i < 16; i++)
                own_weighted += own += tx_quad_byte(&quad, i);
            sum += own;
            weighted += (uint64_t)own * (size - 16 * (q + 1)) + own_weighted;
        }
        if (lane < size % 16) {
            sum += bytes[size - 1 - lane];
            weighted += (uint64_t)(lane + 1) * bytes[size - 1 - lane];
        }
        tx_team_add(&team->adler[0], (uint32_t)(sum % modulus));
        tx_team_add(&team->adler[1], (uint32_t)(weighted % modulus));
    }
    return (size + team->adler[1]) % modulus << 16 | (1 + team->adler[0]) % modulus;
}

/* True only if the stream is valid, passes its checksum and holds exactly `size` bytes. `bytes` is
 * aligned to 16, and has room up to a multiple of that. */
TX_DEVICE bool tx_team_inflate(struct tx_inflater_team *team, struct tx_stream *stream,
                               uint8_t *bytes, uint32_t size)
{
    struct tx_inflated output = {bytes, size, 0, 0};
    TX_EACH_LANE (lane) {
        TX_OWN_SHARE (i, lane, TX_STEP_CELLS / TX_CELL_GROUP)
            tx_clear_cells(team->step.cells + i * TX_CELL_GROUP);
        if (lane == 0)
            team->adler[0] = team->adler[1] = team->too_far = false;
    }
    /* Deflate, with a window of at most 32 KB and no dictionary. */
    uint32_t header = tx_swap_word(tx_take_bits(team, stream, 16)) >> 16;
    if ((header & 0x8f20) != 0x0800 || header % 31)
        return false;
    for (bool last = false; !last;) {
        uint32_t bits = tx_take_bits(team, stream, 3), type = bits / 2 % 4;
        last = bits % 2;
        stream->effort -= 2;
        bool coded = type == TX_BLOCK_FIXED
                         ? tx_make_fixed_codes(&team->codes)
                         : type == TX_BLOCK_DYNAMIC &&
                               tx_read_dynamic_codes(&team->codes, stream, &team->stretch);
        bool valid = coded ? tx_inflate_tokens(team, stream, &output)
                           : type == TX_BLOCK_STORED && tx_copy_stored(team, stream, &output);
        if (!valid || stream->position > stream->end || stream->effort < 0)
            return false;
    }
    if (output.marked != size)
        return false;
    tx_finish_step(&team->step, &output);
    stream->position = (stream->position + 7) / 8 * 8;
    uint32_t adler = tx_swap_word(tx_take_bits(team, stream, 32));
    return stream->position <= stream->end && adler == tx_team_adler(team, bytes, size);
}
