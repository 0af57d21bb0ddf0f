/* The chunks of one call to the GPU coder, as its kernels see them. */
#pragma once

#include "kernels/deflate_huffman.h"

#include <cuda_runtime.h>

extern "C" {
#include "base/cuda/memory.h"
#include "codec/cuda/coder.h"
}

constexpr int TX_WARP = 32;
constexpr int TX_SLOT_MULTIPLE = 8; /* segments */
constexpr unsigned TX_ALL_LANES = 0xffffffffU;

/* Zeroed before it is added to. */
struct tx_gpu_tally {
    uint32_t counts[2][TX_SYMBOL_COUNT]; /* outside the sample, and in it */
    uint32_t sampled_tokens;
    unsigned long long byte_sum, weighted_sum; /* Adler's two sums, not yet reduced */
};

struct tx_gpu_result {
    uint32_t bits; /* of the block; 0 if the chunk is left to the CPU */
    uint32_t adler;
};

struct tx_gpu_chunk {
    tx_gpu_tally tally;
    tx_gpu_result result;
    uint32_t token_codes[TX_TOKEN_COUNT];
    uint32_t end_code;
    uint32_t header[TX_BLOCK_HEADER_WORDS], header_bits; /* 0 bits if the chunk needs the library */
    uint32_t earliest[1 << TX_PROBE_HASH_BITS];
};

struct tx_gpu_segment {
    uint32_t token_count;
    uint32_t start, bits; /* in the block */
};

struct tx_gpu_batch {
    tx_coding coding;
    tx_gpu_rows rows;
    uint32_t chunk_count;
    uint32_t slot_segments; /* each chunk has room for this many in the arrays below */

    tx_gpu_chunk *chunks;
    tx_gpu_segment *segments;
    uint8_t *filtered;
    uint16_t *tokens; /* each segment's from its own start */
    uint8_t *blocks;

    /* In pinned memory. A slot gets a chunk's block, or its samples. */
    tx_gpu_result *results;
    uint8_t *slots;

    __host__ __device__ size_t slot_start(uint32_t chunk) const
    {
        return (size_t)chunk * slot_segments * TX_SEGMENT_SIZE;
    }
    __host__ __device__ int rows_of(uint32_t chunk) const
    {
        return TX_MIN(rows.chunk_rows, rows.rows - (int)chunk * rows.chunk_rows);
    }
    __host__ __device__ size_t filtered_size(uint32_t chunk) const
    {
        return (rows.row_size + tx_coding_is_png(&coding)) * rows_of(chunk);
    }
    __host__ __device__ bool tries_runs(uint32_t chunk) const
    {
        return tx_tries_runs(&coding, filtered_size(chunk));
    }
    __host__ __device__ uint32_t segment_count(uint32_t chunk) const
    {
        return (uint32_t)tx_divide_up((int64_t)filtered_size(chunk), TX_SEGMENT_SIZE);
    }
};

/* Each queues kernels, in this order; cudaGetLastError tells how that went. */
void tx_gpu_filter_rows(const tx_gpu_batch &batch, cudaStream_t stream);
void tx_gpu_code_runs(const tx_gpu_batch &batch, cudaStream_t stream);

static __device__ __forceinline__ uint32_t tx_warp_sum(uint32_t value)
{
    for (int distance = TX_WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(TX_ALL_LANES, value, distance);
    return value;
}
