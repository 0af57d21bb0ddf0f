#include "codec/trial.h"

#include "kernels/deflate_runs.h"

uint32_t tx_trial_random(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U;
    return (uint32_t)((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U >> 32);
}

struct tx_trial tx_trial_plan(int number, size_t largest)
{
    uint64_t state = (uint64_t)number;
    struct tx_trial trial = {
        .kind = number % TX_TRIAL_KIND_COUNT,
        .coding = {.prediction = number % (TX_PREDICT_TIFF_FLOAT + 1), .effort = TX_EFFORT_DEFAULT},
    };
    bool png = tx_coding_is_png(&trial.coding);
    trial.coding.sample_size = 1 << tx_trial_random(&state) % (png ? 2 : 4);
    trial.coding.channels = 1 + (int)(tx_trial_random(&state) % (png ? 4 : 6));

    size_t texel = (size_t)trial.coding.sample_size * trial.coding.channels;
    size_t size = tx_trial_random(&state) % largest;
    size_t texels = 1 + (tx_trial_random(&state) % 5 ? size : size % 300) / texel;
    size_t widest = (size_t)1 << tx_trial_random(&state) % 14;
    size_t width = 1 + tx_trial_random(&state) % TX_MIN(widest, texels);
    trial.row_size = width * texel;
    trial.rows = (int)(texels / width);
    return trial;
}

static void fill_runs(uint8_t *bytes, size_t size, uint64_t *state)
{
    for (size_t i = 0; i < size;) {
        uint32_t choice = tx_trial_random(state);
        size_t length = choice % 64 ? 1 + choice / 64 % 8 : 1 + choice / 64 % 800;
        length = TX_MIN(length, size - i);
        memset(bytes + i, (int)(choice >> 24), length);
        i += length;
    }
}

static uint8_t byte_of(const struct tx_trial *trial, size_t x, size_t y, uint32_t noise)
{
    size_t texel = (size_t)trial->coding.sample_size * trial->coding.channels;
    switch (trial->kind) {
    case TX_TRIAL_NOISE:
        return (uint8_t)noise;
    case TX_TRIAL_PHOTO:
        return (uint8_t)(x / texel * (y / 3 % 4) + y * (x / 64 % 5) + noise % (1 + y / 7 % 16));
    case TX_TRIAL_SKEWED:
        return (uint8_t)(2 * (size_t)__builtin_ctz(noise | 1U << 31) +
                         (x + y * trial->row_size) % 2);
    case TX_TRIAL_PATTERN:
        return (uint8_t)(x % 37 * (x % 37) * (y % 3 + 1));
    case TX_TRIAL_SPARSE:
        return noise % 200 ? 0 : (uint8_t)(noise >> 24);
    default:
        return 200;
    }
}

bool tx_trial_fill(const struct tx_trial *trial, uint64_t seed, struct tx_buffer *samples,
                   struct tx_error *err)
{
    if (!tx_buffer_reserve(samples, trial->row_size * trial->rows, err))
        return false;
    uint8_t *next = samples->data;
    if (trial->kind == TX_TRIAL_RUNS)
        fill_runs(next, trial->row_size * trial->rows, &seed);
    else
        for (size_t y = 0; y < (size_t)trial->rows; y++)
            for (size_t x = 0; x < trial->row_size; x++)
                *next++ = byte_of(trial, x, y, tx_trial_random(&seed));
    return true;
}
