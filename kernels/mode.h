/* The `mode` filter: whole texels vote with whole-number weights, so ties are exact. */
#pragma once

#include "kernels/move.h"
#include "kernels/store.h"

/* One slot of an open-addressed table of the texels seen so far. */
struct tx_vote {
    uint64_t key;
    uint64_t weight; /* 0 while the slot is free */
    int i, j;        /* where one such texel lies in the window */
};

struct tx_ballot {
    struct tx_vote *votes;
    int slots;
    struct tx_vote winner;
    struct tx_vote absentee; /* the missing texel with the most weight */
    uint64_t total, valid;
};

/* A power of two that leaves the table at most half full. */
TX_KERNEL int tx_vote_slots(int64_t taps, size_t texel_size)
{
    int64_t distinct = texel_size <= 2 ? TX_MIN(taps, (int64_t)1 << 8 * texel_size) : taps;
    int slots = 4;
    while (slots < 2 * distinct && slots < 1 << 30)
        slots *= 2;
    return slots;
}

TX_KERNEL struct tx_ballot tx_ballot_open(const struct tx_task *task, struct tx_vote *votes,
                                          int64_t taps)
{
    int slots = tx_vote_slots(taps, tx_load_texel_size(&task->stage.load));
    for (int slot = 0; slot < slots; slot++)
        votes[slot].weight = 0;
    struct tx_ballot ballot = {votes, slots, {0, 0, 0, 0}, {0, 0, 0, 0}, 0, 0};
    return ballot;
}

TX_DEVICE double tx_voter_value(const struct tx_task *task, int i, int j, int c)
{
    return tx_bits_value(tx_moved_bits(task, i, j, c), task->stage.load.type);
}

/* A texel abstains if it is hidden or all its bands are missing. */
TX_DEVICE bool tx_voter_is_missing(const struct tx_task *task, int i, int j)
{
    const struct tx_load *load = &task->stage.load;
    if (load->mask && tx_voter_value(task, i, j, load->bands) == 0)
        return true;
    for (int c = 0; c < (load->joint ? 3 : load->bands); c++) {
        double value = tx_voter_value(task, i, j, c);
        if (value == value && !tx_span_holds(load->nodata, value))
            return false;
    }
    return true;
}

/* Negative if `a` holds lower numbers than `b`, band by band; 0 if it holds the same bits. */
TX_DEVICE int tx_compare_voters(const struct tx_task *task, const struct tx_vote *a,
                                const struct tx_vote *b)
{
    for (int c = 0; c < task->stage.load.bands; c++)
        if (tx_moved_bits(task, a->i, a->j, c) != tx_moved_bits(task, b->i, b->j, c))
            return tx_voter_value(task, a->i, a->j, c) < tx_voter_value(task, b->i, b->j, c) ? -1
                                                                                             : 1;
    return 0;
}

/* Casts a vote for the texel at (x, y), before addressing. */
TX_DEVICE void tx_ballot_cast(struct tx_ballot *ballot, const struct tx_task *task, int x, int y,
                              uint64_t weight)
{
    const struct tx_load *load = &task->stage.load;
    struct tx_vote vote = {0, 0, tx_window_address(task, 0, x), tx_window_address(task, 1, y)};
    if (weight == 0 || tx_is_skipped(&task->stage, vote.i, vote.j))
        return;
    ballot->total += weight;
    if (load->may_miss && tx_voter_is_missing(task, vote.i, vote.j)) {
        vote.weight = weight;
        ballot->absentee = weight > ballot->absentee.weight ? vote : ballot->absentee;
        return;
    }
    ballot->valid += weight;

    for (int c = 0; c < load->bands; c++)
        vote.key = (vote.key + tx_moved_bits(task, vote.i, vote.j, c)) * 0x9e3779b97f4a7c15U;
    struct tx_vote *slot;
    for (uint32_t probe = (uint32_t)(vote.key >> 33);; probe++) {
        slot = ballot->votes + (probe & (ballot->slots - 1));
        if (slot->weight == 0) {
            *slot = vote;
            break;
        }
        /* Multiplying by an odd number loses nothing, so one band's key is the texel itself. */
        if (slot->key == vote.key && (load->bands == 1 || !tx_compare_voters(task, slot, &vote)))
            break;
    }
    slot->weight += weight;
    if (slot->weight > ballot->winner.weight ||
        (slot->weight == ballot->winner.weight &&
         tx_compare_voters(task, slot, &ballot->winner) < 0))
        ballot->winner = *slot;
}

TX_DEVICE void tx_ballot_close(const struct tx_ballot *ballot, const struct tx_task *task,
                               uint8_t *dst)
{
    bool valid = (double)ballot->valid >= TX_LEAST_VALID * (double)ballot->total;
    const struct tx_vote *chosen = valid ? &ballot->winner : &ballot->absentee;
    tx_put_moved(task, chosen->i, chosen->j, dst);
}

/* How much of input texel `i` output `x` covers, in units of 1/m texel, resizing n texels to m. */
TX_KERNEL int64_t tx_overlap(int64_t i, int64_t x, int64_t n, int64_t m)
{
    return TX_MAX(0, TX_MIN((i + 1) * m, (x + 1) * n) - TX_MAX(i * m, x * n));
}

TX_DEVICE void tx_resize_mode_texel(const struct tx_task *task, int x, int y, struct tx_vote *votes)
{
    const struct tx_stage *stage = &task->stage;
    const struct tx_axis *across = &stage->axis[0], *down = &stage->axis[1];
    int left = TX_TABLE(int, task, across->first)[x], top = TX_TABLE(int, task, down->first)[y];
    struct tx_ballot ballot = tx_ballot_open(task, votes, (int64_t)across->taps * down->taps);
    for (int j = top; j < top + down->taps; j++) {
        int64_t height = tx_overlap(j, y, down->size, stage->height);
        for (int i = left; height && i < left + across->taps; i++)
            tx_ballot_cast(&ballot, task, i, j,
                           height * tx_overlap(i, x, across->size, stage->width));
    }
    tx_ballot_close(&ballot, task, tx_task_texel(task, x, y));
}

/* A box of TX_MAX_EXACT_AREA texels with its soft edges touches about this many at most, which
 * leaves free slots in a table for twice as many. */
enum { TX_MAX_WARP_VOTES = 4096 };

TX_DEVICE void tx_warp_mode_texel(const struct tx_task *task, int x, int y, struct tx_vote *votes)
{
    uint8_t *dst = tx_task_texel(task, x, y);
    double point[2];
    tx_warp_point(task, task->stage.warp.mapping, x, y, point);
    if (!tx_point_is_finite(point)) {
        tx_put_table_texel(task, TX_MISSING_TEXEL, dst);
        return;
    }
    struct tx_footprint footprint = tx_warp_footprint(task, x, y, point);
    if (!tx_warp_settle(&task->stage, footprint.reach, point)) {
        tx_put_table_texel(task, TX_BORDER_TEXEL, dst);
        return;
    }
    struct tx_taps taps = tx_taps_of(&footprint, point);
    int64_t box = (int64_t)(taps.high[0] - taps.low[0] + 1) * (taps.high[1] - taps.low[1] + 1);
    struct tx_ballot ballot = tx_ballot_open(task, votes, TX_MIN(box, TX_MAX_WARP_VOTES));
    for (int j = taps.low[1]; j <= taps.high[1]; j += taps.stride) {
        int low, high;
        tx_tap_row(TX_AREA, &taps, j, &low, &high);
        for (int i = low; i <= high; i += taps.stride) {
            int dx = i, dy = j;
            if (taps.stride > 1)
                tx_jitter_tap(&taps, &dx, &dy);
            real weight = tx_rint(tx_tap_weight(TX_AREA, &taps, dx, dy) * (real)0x1p20);
            tx_ballot_cast(&ballot, task, taps.base[0] + dx, taps.base[1] + dy, (uint64_t)weight);
        }
    }
    tx_ballot_close(&ballot, task, dst);
}
