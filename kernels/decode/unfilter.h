/* Undoes PNG's row filters with a team, as a wave: a lane takes a row, 16 bytes at a time, one
 * step behind the lane that has the row above. */
#pragma once

#include "kernels/png_filter.h"
#include "kernels/team.h"

struct tx_unfiltering {
    const uint8_t *filtered; /* each row after its filter byte */
    uint8_t *rows;           /* aligned to 16, as is `pitch` */
    size_t row_size, pitch;
    uint32_t height, texel_size;
    bool swaps; /* the bytes of 16-bit samples; filters treat both alike, so that can come first */
};

/* `around` is the quad to the left, the one above, and the one above that on the left. */
TX_DEVICE struct tx_quad tx_unfilter_quad(struct tx_quad residues, const struct tx_quad *around,
                                          uint32_t filter, int texel_size)
{
    uint8_t bytes[16];
    struct tx_quad result = {};
    TX_UNROLL
    for (int i = 0; i < 16; i++) {
        int before = (i + 16 - texel_size) % 16;
        uint8_t left = i < texel_size ? (uint8_t)tx_quad_byte(&around[0], before) : bytes[before];
        uint8_t above = (uint8_t)tx_quad_byte(&around[1], i);
        uint8_t corner = (uint8_t)tx_quad_byte(&around[i < texel_size ? 2 : 1], before);
        /* Lanes have different filters and should not branch. Paeth of one neighbour and two zeros
         * is that neighbour, and the caller has cleared the row above where it does not count. */
        uint8_t paeth = tx_paeth(filter == TX_PNG_NONE || filter == TX_PNG_UP ? 0 : left, above,
                                 filter == TX_PNG_PAETH ? corner : 0);
        uint8_t average = tx_png_predict(TX_PNG_AVERAGE, left, above, 0);
        bytes[i] =
            (uint8_t)(tx_quad_byte(&residues, i) + (filter == TX_PNG_AVERAGE ? average : paeth));
        result.word[i / 4] |= (uint32_t)bytes[i] << 8 * (i % 4);
    }
    return result;
}

/* False if the row's filter is unknown. */
TX_DEVICE bool tx_unfilter_piece(const struct tx_unfiltering *job, uint32_t y, uint32_t x)
{
    const uint8_t *row = job->filtered + y * (job->row_size + 1);
    uint8_t *dst = job->rows + y * job->pitch + x;
    uint32_t filter = row[0];
    struct tx_quad quad = tx_quad_load_anywhere(row + 1 + x), around[3] = {};
    if (x)
        around[0] = tx_quad_load(dst - 16);
    if (y)
        around[1] = tx_quad_load(dst - job->pitch);
    if (x && y)
        around[2] = tx_quad_load(dst - job->pitch - 16);
    TX_UNROLL
    for (int i = 0; i < 4; i++) {
        uint32_t word = quad.word[i];
        quad.word[i] = job->swaps ? (word & 0xff00ff) << 8 | (word >> 8 & 0xff00ff) : word;
        around[1].word[i] = filter < TX_PNG_UP ? 0 : around[1].word[i];
    }
    uint32_t size = job->texel_size;
    tx_quad_store(dst, size == 1   ? tx_unfilter_quad(quad, around, filter, 1)
                       : size == 2 ? tx_unfilter_quad(quad, around, filter, 2)
                       : size == 3 ? tx_unfilter_quad(quad, around, filter, 3)
                       : size == 4 ? tx_unfilter_quad(quad, around, filter, 4)
                       : size == 6 ? tx_unfilter_quad(quad, around, filter, 6)
                                   : tx_unfilter_quad(quad, around, filter, 8));
    return filter < TX_PNG_FILTER_COUNT;
}

/* A lane goes on to the row a team further down, a `period` after it began the last. */
TX_DEVICE void tx_team_unfilter(const struct tx_unfiltering *job, bool *refused)
{
    uint32_t pieces = (uint32_t)tx_divide_up((int64_t)job->row_size, 16);
    uint32_t period = TX_MAX(pieces, (uint32_t)TX_TEAM_SIZE), last = job->height - 1;
    uint32_t steps = last / TX_TEAM_SIZE * period + last % TX_TEAM_SIZE + pieces;
    for (uint32_t step = 0; step < steps; step++) {
        uint32_t band = step / period, ahead = step % period;
        TX_EACH_LANE (lane) {
            bool behind = lane > ahead;
            uint32_t piece = ahead + behind * period - lane;
            uint32_t y = (band - behind) * TX_TEAM_SIZE + lane;
            if (piece < pieces && y <= last && !tx_unfilter_piece(job, y, 16 * piece))
                *refused = true;
        }
    }
}
