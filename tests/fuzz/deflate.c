/* The input gives a coding and a row size, and then instructions to make the samples. */
#include "codec/trial.h"
#include "tests/unit/chunk_oracle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { MOST_SAMPLES = 160 << 10 };

/* Each four bytes add a run, noise of some depth or a copy, so short inputs make long chunks. */
static size_t expand(const uint8_t *data, size_t size, uint8_t *samples)
{
    size_t made = 0;
    uint64_t state = 0;
    for (; size >= 4; data += 4, size -= 4) {
        size_t end = TX_MIN(made + 1 + data[2] + (size_t)(data[3] % 64) * 256, MOST_SAMPLES);
        for (; made < end; made++)
            samples[made] = data[0] % 3 == 0 ? (uint8_t)(tx_trial_random(&state) & data[1])
                            : data[0] % 3 == 1 && made > data[1] ? samples[made - 1 - data[1]]
                                                                 : data[1];
    }
    return made;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 4)
        return 0;
    struct tx_coding coding = {
        .prediction = data[0] % (TX_PREDICT_TIFF_FLOAT + 1),
        .effort = data[0] / 8 % TX_EFFORT_BEST,
        .channels = 1 + data[1] % 4,
    };
    coding.sample_size = 1 << data[1] / 4 % (coding.prediction < TX_PREDICT_TIFF_NONE ? 2 : 4);
    size_t row_size =
        (size_t)(1 + data[2] + data[3] % 8 * 256) * coding.channels * coding.sample_size;

    struct tx_error err = {0};
    struct tx_buffer samples = {0};
    EXPECT(tx_buffer_reserve(&samples, MOST_SAMPLES, &err));
    int rows = (int)(expand(data + 4, size - 4, samples.data) / row_size);
    if (rows)
        expect_exact_coding(&coding, &samples, row_size, rows);
    tx_buffer_free(&samples);
    return 0;
}
