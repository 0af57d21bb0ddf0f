/* Seeded chunks that reach the coder's corners, for checking one implementation against another. */
#pragma once

#include "base/buffer.h"
#include "kernels/coding.h"

enum tx_trial_kind {
    TX_TRIAL_NOISE,
    TX_TRIAL_CONSTANT,
    TX_TRIAL_PHOTO,  /* slopes with grain, so that rows take different filters */
    TX_TRIAL_RUNS,   /* of every length, among literals */
    TX_TRIAL_SKEWED, /* each value half as common as the last, so that codes hit the length limit */
    TX_TRIAL_PATTERN, /* needs real matches */
    TX_TRIAL_SPARSE,  /* so few tokens that a sample misses some */
};
enum { TX_TRIAL_KIND_COUNT = TX_TRIAL_SPARSE + 1 };

struct tx_trial {
    enum tx_trial_kind kind;
    struct tx_coding coding;
    size_t row_size;
    int rows;
};

/* The next of a sequence of 32-bit numbers that look random. */
uint32_t tx_trial_random(uint64_t *state);

/* Trials take each kind with each prediction in turn, at the default effort. They have from 1 byte
 * up to about `largest`, in rows from one texel up. */
struct tx_trial tx_trial_plan(int number, size_t largest);

bool tx_trial_fill(const struct tx_trial *trial, uint64_t seed, struct tx_buffer *samples,
                   struct tx_error *err);
