/* Decodes one block of a page with a team: from its stream to its place among the samples. */
#pragma once

#include "kernels/decode/inflate.h"
#include "kernels/decode/lzw.h"
#include "kernels/decode/packed.h"
#include "kernels/decode/unfilter.h"
#include "kernels/fetch.h"

/* What the team shares. It fits the 64 KB that the oldest GPU gives a block of threads. */
struct tx_decoder_team {
    union {
        struct tx_inflater_team inflater;
        struct tx_lzw_team lzw;
        uint64_t sums[TX_TEAM_SIZE];
    };
    bool refused;
};

/* The rows of a decompressed block that lie inside the page. */
struct tx_block_rows {
    uint8_t *bytes;
    size_t pitch;
    struct tx_rect rect;
    uint32_t plane, samples; /* of a texel in this block */
    bool big_endian;
};

TX_DEVICE uint64_t tx_stored_bits(const uint8_t *row, int size, size_t i, bool big_endian)
{
    uint64_t bits = tx_get_bits(row, size, i);
    if (!big_endian)
        return bits;
    uint64_t swapped = (uint64_t)tx_swap_word((uint32_t)bits) << 32 | tx_swap_word(bits >> 32);
    return swapped >> (64 - 8 * size);
}

/* TIFF's predictors: each of a row's `count` texels is added to the one before, in place. A line is
 * one channel of one row. Where lines are few, several lanes share each. */
TX_DEVICE void tx_team_sum_rows(uint64_t *sums, const struct tx_block_rows *rows, int size,
                                uint32_t count)
{
    uint32_t lines = rows->rect.height * rows->samples,
             parts = TX_CLAMP(TX_TEAM_SIZE / lines, 1, 64);
    uint32_t share = (count + parts - 1) / parts;
    for (uint32_t first = 0; first < lines; first += TX_TEAM_SIZE / parts) {
        for (int writes = parts == 1; writes < 2; writes++) {
            TX_EACH_LANE (lane) {
                uint32_t line = first + lane / parts, part = lane % parts;
                if (line >= lines || lane / parts >= TX_TEAM_SIZE / parts)
                    continue;
                uint8_t *row = rows->bytes + line / rows->samples * rows->pitch;
                uint64_t sum = 0;
                for (uint32_t earlier = 1; writes && earlier <= part; earlier++)
                    sum += sums[lane - earlier];
                for (uint32_t x = part * share; x < TX_MIN((part + 1) * share, count); x++) {
                    size_t i = x * rows->samples + line % rows->samples;
                    sum += tx_stored_bits(row, size, i, rows->big_endian);
                    if (writes)
                        tx_put_bits(row, size, i, sum);
                }
                if (!writes)
                    sums[lane] = sum;
            }
        }
    }
}

/* Sample `i` of a row whose predictor has been undone. */
TX_DEVICE uint64_t tx_row_sample(const struct tx_packed_layout *layout,
                                 const struct tx_block_rows *rows, const uint8_t *row, uint32_t i)
{
    int bits = layout->bits;
    if (bits < 8)
        return tx_low_bits(row[i * bits / 8] >> (8 - bits - i * bits % 8), bits);
    if (layout->prediction != TX_PREDICT_TIFF_FLOAT)
        return tx_stored_bits(row, bits / 8, i, rows->big_endian);
    uint64_t sample = 0; /* its bytes lie in planes, the most significant first */
    for (int plane = 0; plane < bits / 8; plane++)
        sample = sample << 8 | row[plane * layout->block_width * rows->samples + i];
    return sample;
}

TX_DEVICE void tx_team_place(const struct tx_decoding *job, const struct tx_block_rows *rows,
                             bool *refused)
{
    const struct tx_packed_layout *layout = &job->layout;
    uint32_t count = rows->rect.width * rows->samples;
    size_t pitch = tx_decoded_pitch(layout), first = rows->rect.x * layout->channels + rows->plane;
    TX_EACH_LANE (lane) {
        TX_OWN_SHARE (n, lane, count * rows->rect.height) {
            uint32_t y = n / count, i = n % count;
            uint64_t sample = tx_row_sample(layout, rows, rows->bytes + y * rows->pitch, i);
            if (layout->bits <= 8 && sample > layout->highest)
                *refused = true;
            if (layout->bits < 8)
                sample = sample * layout->scale ^ layout->flip;
            tx_put_bits(job->samples + (rows->rect.y + y) * pitch, TX_MAX(layout->bits / 8, 1),
                        first + i * layout->planes, sample);
        }
    }
}

/* Makes `rows` the unfiltered rows. False if they are then in place already. */
TX_DEVICE bool tx_unfilter_block(const struct tx_decoding *job, struct tx_block_rows *rows,
                                 bool *refused)
{
    const struct tx_packed_layout *layout = &job->layout;
    bool apart = !tx_unfilters_into_place(layout);
    struct tx_unfiltering unfiltering = {
        rows->bytes,
        apart ? rows->bytes + tx_block_room(layout) : job->samples,
        rows->pitch,
        (size_t)tx_round_up((int64_t)rows->pitch, 16),
        (uint32_t)layout->height,
        (uint32_t)(layout->channels * layout->bits + 7) / 8,
        layout->bits == 16,
    };
    tx_team_unfilter(&unfiltering, refused);
    rows->bytes = unfiltering.rows;
    rows->pitch = unfiltering.pitch;
    return apart;
}

TX_DEVICE struct tx_block_rows tx_rows_of_block(const struct tx_decoding *job, uint32_t block)
{
    const struct tx_packed_layout *layout = &job->layout;
    uint32_t across = (uint32_t)tx_blocks_across(layout), down = (uint32_t)tx_blocks_down(layout);
    int x = (int)(block % across) * layout->block_width,
        y = (int)(block / across % down) * layout->block_height;
    struct tx_block_rows rows = {
        job->scratch + block * tx_block_scratch(layout),
        (size_t)tx_block_row_size(layout),
        {x, y, TX_MIN(layout->block_width, layout->width - x),
         TX_MIN(layout->block_height, layout->height - y)},
        block / across / down,
        (uint32_t)(layout->channels / layout->planes),
        layout->big_endian && layout->prediction != TX_PREDICT_TIFF_FLOAT,
    };
    return rows;
}

TX_DEVICE enum tx_block_outcome tx_team_decode(struct tx_decoder_team *team,
                                               const struct tx_decoding *job, uint32_t block)
{
    const struct tx_packed_layout *layout = &job->layout;
    struct tx_block_rows rows = tx_rows_of_block(job, block);
    uint32_t size = (uint32_t)(rows.pitch + tx_layout_is_png(layout)) *
                    (layout->padded ? layout->block_height : rows.rect.height);
    struct tx_packed_block packed = job->blocks[block];
    struct tx_stream stream = tx_stream_open(job->bytes + packed.offset, packed.size, size);
    if (!(layout->codec == TX_CODEC_LZW
              ? tx_team_undo_lzw(&team->lzw, &stream, rows.bytes, size)
              : tx_team_inflate(&team->inflater, &stream, rows.bytes, size)))
        return TX_REFUSED;

    TX_EACH_LANE (lane)
        if (lane == 0)
            team->refused = false;
    bool by_bytes = layout->prediction == TX_PREDICT_TIFF_FLOAT;
    if (by_bytes || layout->prediction == TX_PREDICT_TIFF_LEFT) {
        tx_team_sum_rows(team->sums, &rows, by_bytes ? 1 : layout->bits / 8,
                         by_bytes ? (int)(rows.pitch / rows.samples) : rows.rect.width);
        rows.big_endian = false;
    }
    if (!tx_layout_is_png(layout) || tx_unfilter_block(job, &rows, &team->refused))
        tx_team_place(job, &rows, &team->refused);
    return team->refused ? TX_REFUSED : TX_DECODED;
}
