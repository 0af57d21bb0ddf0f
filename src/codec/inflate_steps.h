/* The two inner loops of inflating: from bits to steps, and from steps to bytes.
 *
 * Each code starts where the last ended, so one decoder mostly waits for its own look-ups. But a
 * decoder that starts at a wrong bit soon falls in with the true steps. So a round runs several
 * lanes in one loop, each from its own guess further on in the block, and a lane counts from the
 * position at which the one before it, which is known to be right, arrives at a step of its own. */
#pragma once

#include "base/isa.h"
#include "codec/inflate_code.h"

enum {
    TX_LANES = 8,
    TX_LANE_STEPS = 1024,                    /* the most that lanes take together */
    TX_LANE_CAPACITY = TX_LANE_STEPS + 200,  /* and then alone, to meet the next */
    TX_LARGEST_SPACING = TX_LANE_STEPS * 12, /* bits */

    /* How many bytes of input a round may read. */
    TX_ROUND_REACH = (TX_LANES * TX_LARGEST_SPACING + TX_LANE_CAPACITY * TX_LONGEST_STEP) / 8 + 16,

    /* Steps are carried out this many at a time, and may write so many bytes. */
    TX_BATCH_STEPS = 512,
    TX_BATCH_REACH = TX_BATCH_STEPS * TX_LONGEST_MATCH + 128,
};

struct tx_lane {
    uint32_t steps[TX_LANE_CAPACITY + 8];
    uint32_t positions[TX_LANE_CAPACITY + 8]; /* where each step starts, and the last ends */
    int first, end;                           /* the steps that count */
    bool may_stop;
};

struct tx_round {
    struct tx_lane lanes[TX_LANES];
    uint32_t position; /* after the round */
    uint32_t stop;     /* the step that ended the block, or 0 */
};

struct tx_inflate_ops {
    /* Decodes on from round->position with lanes `spacing` bits apart, or a little way with one
     * lane if that is 0. */
    void (*decode)(const struct tx_block_code *code, const uint8_t *input, uint32_t spacing,
                   struct tx_round *round);

    /* Carries out a lane's next batch at `out`, and gives the new end; or NULL if a match reaches
     * back past `window`. */
    uint8_t *(*carry_out)(struct tx_lane *lane, const uint8_t *input, const uint8_t *window,
                          uint8_t *out);
};

TX_ISA_DECLARE(struct tx_inflate_ops, tx_inflate_ops);
