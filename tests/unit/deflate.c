/* zlib decodes the coder's chunks exactly, and every instruction set writes the same bytes. */
#include "codec/predictor.h"
#include "codec/runs.h"
#include "codec/trial.h"
#include "tests/unit/chunk_oracle.h"

static struct tx_error err;
static struct tx_buffer samples;

static void test_chunks(void)
{
    static const enum tx_effort efforts[] = {TX_EFFORT_FAST,    TX_EFFORT_DEFAULT, TX_EFFORT_FAST,
                                             TX_EFFORT_DEFAULT, TX_EFFORT_STORE,   TX_EFFORT_BEST};
    for (case_number = 0; case_number < 35 * (int)TX_COUNT(efforts); case_number++) {
        enum tx_effort effort = efforts[case_number / 35];
        struct tx_trial trial =
            tx_trial_plan(case_number, effort == TX_EFFORT_BEST ? 20000 : 300000);
        trial.coding.effort = effort;
        EXPECT(tx_trial_fill(&trial, 1, &samples, &err));
        size_t size = expect_exact_coding(&trial.coding, &samples, trial.row_size, trial.rows);
        EXPECT(size <= (trial.row_size + 1) * trial.rows + 64);
    }
}

static void test_only_patterns_go_to_the_library(void)
{
    static const enum tx_trial_kind kinds[] = {TX_TRIAL_PATTERN, TX_TRIAL_SKEWED};
    for (case_number = 0; case_number < 2; case_number++) {
        struct tx_trial trial = {
            kinds[case_number], {TX_PREDICT_PNG_NONE, TX_EFFORT_FAST, 1, 1}, 1000, 200};
        EXPECT(tx_trial_fill(&trial, 1, &samples, &err));
        size_t runs = expect_exact_coding(&trial.coding, &samples, trial.row_size, trial.rows);
        trial.coding.effort = TX_EFFORT_DEFAULT;
        size_t chosen = expect_exact_coding(&trial.coding, &samples, trial.row_size, trial.rows);
        EXPECT(trial.kind == TX_TRIAL_PATTERN ? chosen * 10 < runs : chosen == runs);
    }
}

static void test_best_is_no_larger_than_zlib(void)
{
    for (case_number = 0; case_number < TX_TRIAL_KIND_COUNT; case_number++) {
        struct tx_trial trial = {
            case_number, {TX_PREDICT_TIFF_NONE, TX_EFFORT_BEST, 1, 1}, 400, 100};
        EXPECT(tx_trial_fill(&trial, 1, &samples, &err));
        static uint8_t stream[50000];
        uLongf size = sizeof stream;
        EXPECT(compress(stream, &size, samples.data, trial.row_size * trial.rows) == Z_OK);
        EXPECT(expect_exact_coding(&trial.coding, &samples, trial.row_size, trial.rows) <= size);
    }
}

/* Fibonacci weights make the deepest tree, and random ones make every other shape. */
static void test_codes_are_complete_within_the_limit(void)
{
    static struct tx_huffman huffman;
    uint64_t state = 1;
    for (case_number = 0; case_number < 500; case_number++) {
        uint32_t counts[TX_SYMBOL_COUNT] = {1, 1};
        for (int i = 2; i < (case_number ? 2 + case_number % 285 : 30); i++)
            counts[i] = case_number ? tx_trial_random(&state) >> (11 + tx_trial_random(&state) % 21)
                                    : counts[i - 1] + counts[i - 2];
        for (int i = 0; i < TX_SYMBOL_COUNT; i++)
            huffman.keys[i] = tx_symbol_key(i, counts[i], case_number % 2);
        for (int i = 0; i < TX_SYMBOL_COUNT; i++)
            tx_sort_key(&huffman, i, TX_SYMBOL_COUNT);
        tx_make_code(&huffman, true);
        int space = 0;
        for (int i = 0; i < TX_SYMBOL_COUNT; i++) {
            EXPECT(huffman.lengths[i] <= TX_LONGEST_CODE && (huffman.lengths[i] || !counts[i]));
            space += huffman.lengths[i] ? 1 << (TX_LONGEST_CODE - huffman.lengths[i]) : 0;
        }
        EXPECT(space == 1 << TX_LONGEST_CODE);
        EXPECT(case_number || huffman.lengths[0] == TX_LONGEST_CODE);
    }
}

/* test_chunks holds the other direction to the specification. */
static void test_predictors_are_undone(void)
{
    uint64_t state = 2;
    for (case_number = 0; case_number < 2000; case_number++) {
        int sample_size = 1 << case_number % 4;
        int channels = 1 + case_number / 4 % 19;
        size_t size = (size_t)(1 + tx_trial_random(&state) % 50) * sample_size * channels;
        uint8_t *row = allocate(size), *coded = allocate(size), *back = allocate(size);
        for (size_t i = 0; i < size; i++)
            row[i] = (uint8_t)tx_trial_random(&state);
        for (int isa = 0; use_isa(isa); isa++) {
            const struct tx_predictor_ops *ops = TX_ISA_PICK(tx_predictor);
            ops->apply_left(coded, row, size, sample_size, channels);
            ops->undo_left(coded, coded, size, sample_size, channels);
            EXPECT(memcmp(coded, row, size) == 0);
            ops->apply_float(coded, row, size, sample_size, channels);
            ops->undo_float(back, coded, size, sample_size, channels);
            EXPECT(memcmp(back, row, size) == 0);
            ops->swap_bytes(back, back, size, sample_size);
            for (size_t i = 0; i < size; i++)
                EXPECT(back[i] == row[i ^ (size_t)(sample_size - 1)]);
        }
        free(row);
        free(coded);
        free(back);
    }
}

int main(void)
{
    test_chunks();
    test_only_patterns_go_to_the_library();
    test_best_is_no_larger_than_zlib();
    test_codes_are_complete_within_the_limit();
    test_predictors_are_undone();
    tx_buffer_free(&samples);
}
