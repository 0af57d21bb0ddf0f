/* tx_deflate_chunk for samples that lie on a GPU, with the same bytes. Only in builds with CUDA.
 * Everything here uses the calling thread's current GPU. */
#pragma once

#include "codec/chunk.h"

/* One for each worker. It keeps its GPU and pinned memory, which only grow. */
struct tx_gpu_coder;

bool tx_gpu_coder_open(struct tx_gpu_coder **coder, struct tx_error *err);

/* Takes NULL too. */
void tx_gpu_coder_close(struct tx_gpu_coder *coder);

/* Packed rows in the GPU's memory, in chunks of `chunk_rows`; the last may have fewer. */
struct tx_gpu_rows {
    const uint8_t *samples;
    size_t row_size;
    int rows, chunk_rows;
};

/* Fills one of `chunks` for each chunk of the rows. The work is queued on `stream`, a cudaStream_t,
 * which is then waited for once. A chunk that the run coder does not take comes back as samples,
 * and this thread codes it.
 *
 * Most of a call, about 0.2 ms, is one kernel that makes the Huffman codes on a nearly idle GPU,
 * for all the chunks at once. So give many, and let the streams of several workers overlap. On an
 * H200 with CUDA_DEVICE_MAX_CONNECTIONS at 1 and at 4, 16 workers code 3 and 10 GB/s with one chunk
 * a call, and 18 and 50 GB/s with eight. */
bool tx_gpu_deflate_chunks(struct tx_gpu_coder *coder, void *stream, const struct tx_coding *coding,
                           const struct tx_gpu_rows *rows, struct tx_chunk *const *chunks,
                           struct tx_error *err);

/* How many of its chunks so far were coded on the GPU itself. */
uint64_t tx_gpu_coder_count(const struct tx_gpu_coder *coder);

/* Codes generated rows on the GPU and on the CPU, and fails unless the bytes are equal. */
bool tx_gpu_coder_check(struct tx_error *err);
