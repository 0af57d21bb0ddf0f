#include "codec/cuda/batch.cuh"

extern "C" {
#include "codec/trial.h"
}

namespace
{

constexpr int TRIALS = 105, MOST_CHUNKS = 3;
constexpr size_t LARGEST_TRIAL = 4000000;

struct checker {
    tx_gpu_coder *coder;
    uint8_t *on_gpu;
    tx_buffer samples;
    tx_chunk theirs[MOST_CHUNKS], ours;
};

bool same(const tx_chunk &a, const tx_chunk &b)
{
    return a.size == b.size && a.adler == b.adler && a.filtered_size == b.filtered_size &&
           memcmp(a.bytes.data, b.bytes.data, a.size) == 0;
}

bool check_trial(checker &self, int number, tx_error *err)
{
    tx_trial trial = tx_trial_plan(number, number % 6 ? LARGEST_TRIAL / 8 : LARGEST_TRIAL);
    trial.coding.effort = number % 2 ? TX_EFFORT_FAST : TX_EFFORT_DEFAULT;
    tx_gpu_rows rows = {self.on_gpu, trial.row_size, trial.rows,
                        (int)tx_divide_up(trial.rows, 1 + number % MOST_CHUNKS)};
    tx_chunk *chunks[MOST_CHUNKS];
    for (int i = 0; i < MOST_CHUNKS; i++)
        chunks[i] = &self.theirs[i];
    if (!tx_trial_fill(&trial, (uint64_t)number, &self.samples, err) ||
        !tx_cuda_ok(cudaMemcpyAsync(self.on_gpu, self.samples.data, trial.row_size * trial.rows,
                                    cudaMemcpyHostToDevice, cudaStreamPerThread),
                    "while encoding", err) ||
        !tx_gpu_deflate_chunks(self.coder, cudaStreamPerThread, &trial.coding, &rows, chunks, err))
        return false;

    for (int y = 0; y < rows.rows; y += rows.chunk_rows) {
        if (!tx_deflate_chunk(&trial.coding, self.samples.data + y * rows.row_size, rows.row_size,
                              TX_MIN(rows.chunk_rows, rows.rows - y), &self.ours, err))
            return false;
        if (!same(self.ours, self.theirs[y / rows.chunk_rows]))
            return tx_fail(err, "the GPU and the CPU encode trial %d differently", number);
    }
    return true;
}

} // namespace

bool tx_gpu_coder_check(tx_error *err)
{
    checker self = {};
    bool ok = tx_gpu_coder_open(&self.coder, err) &&
              tx_cuda_ok(cudaMalloc(&self.on_gpu, 2 * LARGEST_TRIAL), "while encoding", err);
    for (int number = 0; ok && number < TRIALS; number++)
        ok = check_trial(self, number, err);
    if (ok && tx_gpu_coder_count(self.coder) < TRIALS / 2)
        ok = tx_fail(err, "the GPU left the chunks that it should encode to the CPU");

    cudaError_t freed = cudaFree(self.on_gpu);
    tx_gpu_coder_close(self.coder);
    tx_buffer_free(&self.samples);
    tx_buffer_free(&self.ours.bytes);
    for (tx_chunk &chunk : self.theirs)
        tx_buffer_free(&chunk.bytes);
    return ok && tx_cuda_ok(freed, "while encoding", err);
}
