/* TIFF's LZW with a team.
 *
 * Between two clear codes, the width of a code depends only on its number, so all can be read at
 * once. Code 258 + k stands for the string of the kth code, and the first byte of the next. */
#pragma once

#include "kernels/decode/stream.h"

enum { TX_LZW_CLEAR = 256, TX_LZW_END, TX_LZW_FIRST_STRING };
enum { TX_LZW_RUN = 4096, TX_LZW_SHARE = TX_LZW_RUN / TX_TEAM_SIZE };

/* What the team shares, for one run of codes. */
struct tx_lzw_team {
    struct tx_stretch stretch;
    uint16_t codes[TX_LZW_RUN], lengths[TX_LZW_RUN];
    uint8_t firsts[TX_LZW_RUN];
    struct tx_team_sums sizes;
    uint32_t count; /* up to the first code that is no string */
};

/* In bits from the run's start. Codes grow from 9 bits to 12, each time one sooner than needed. */
TX_DEVICE uint32_t tx_lzw_offset(int k)
{
    return 9 * k + TX_MAX(k - 254, 0) + TX_MAX(k - 766, 0) + TX_MAX(k - 1790, 0);
}

/* Codes are stored from their high bit. */
TX_DEVICE uint32_t tx_lzw_code(const struct tx_stretch *stretch, uint32_t start, int k)
{
    uint32_t at = start + tx_lzw_offset(k), width = tx_lzw_offset(k + 1) - tx_lzw_offset(k);
    return tx_swap_word(tx_peek(stretch, at / 8 * 8)) << at % 8 >> (32 - width);
}

TX_DEVICE void tx_lzw_read_run(struct tx_lzw_team *team, struct tx_stream *stream)
{
    uint32_t start = tx_stream_hold(stream, &team->stretch, tx_lzw_offset(TX_LZW_RUN));
    TX_EACH_LANE (lane)
        if (lane == 0)
            team->count = TX_LZW_RUN;
    TX_EACH_LANE (lane) {
        TX_OWN_SHARE (k, lane, TX_LZW_RUN) {
            uint32_t code = tx_lzw_code(&team->stretch, start, (int)k);
            team->codes[k] = (uint16_t)code;
            if (code == TX_LZW_CLEAR || code == TX_LZW_END || code >= TX_LZW_FIRST_STRING + k)
                tx_team_lower(&team->count, k);
        }
    }
}

/* Gives the size of a lane's strings. */
TX_DEVICE uint32_t tx_lzw_measure(struct tx_lzw_team *team, uint32_t first, uint32_t end)
{
    uint32_t size = 0;
    for (uint32_t k = first; k < end; k++) {
        uint32_t code = team->codes[k], length = 1;
        for (; code >= TX_LZW_FIRST_STRING; length++)
            code = team->codes[code - TX_LZW_FIRST_STRING];
        team->firsts[k] = (uint8_t)code;
        team->lengths[k] = (uint16_t)length;
        size += length;
    }
    return size;
}

TX_DEVICE void tx_lzw_spell(const struct tx_lzw_team *team, uint32_t first, uint32_t end,
                            uint8_t *bytes)
{
    for (uint32_t k = first; k < end; bytes += team->lengths[k++]) {
        uint32_t code = team->codes[k];
        for (uint32_t i = team->lengths[k] - 1U; i > 0; i--) {
            bytes[i] = team->firsts[code - TX_LZW_FIRST_STRING + 1];
            code = team->codes[code - TX_LZW_FIRST_STRING];
        }
        bytes[0] = (uint8_t)code;
    }
}

/* True only if the stream starts with a clear code, is valid, and ends after exactly `size` bytes.
 */
TX_DEVICE bool tx_team_undo_lzw(struct tx_lzw_team *team, struct tx_stream *stream, uint8_t *bytes,
                                uint32_t size)
{
    uint32_t stop = tx_lzw_code(&team->stretch, tx_stream_hold(stream, &team->stretch, 32), 0);
    uint32_t done = 0;
    for (stream->position += tx_lzw_offset(1); stop == TX_LZW_CLEAR && stream->effort-- > 0;) {
        tx_lzw_read_run(team, stream);
        uint32_t count = team->count;
        stream->position += tx_lzw_offset((int)count + 1);
        if (count == TX_LZW_RUN || stream->position > stream->end)
            return false;
        stop = team->codes[count];
        TX_EACH_LANE (lane)
            team->sizes.own[lane] =
                tx_lzw_measure(team, lane * TX_LZW_SHARE, TX_MIN((lane + 1) * TX_LZW_SHARE, count));
        tx_sum_groups(&team->sizes);
        uint32_t total = tx_sum_before(&team->sizes, TX_TEAM_SIZE);
        if (total > size - done)
            return false;
        TX_EACH_LANE (lane)
            tx_lzw_spell(team, lane * TX_LZW_SHARE, TX_MIN((lane + 1) * TX_LZW_SHARE, count),
                         bytes + done + tx_sum_before(&team->sizes, lane));
        done += total;
    }
    return stop == TX_LZW_END && done == size;
}
