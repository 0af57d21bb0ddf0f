#include "codec/cuda/batch.cuh"

#include <stdlib.h>

extern "C" {
#include "codec/frame.h"
}

struct tx_gpu_coder {
    tx_cuda_buffer on_gpu, pinned;
    uint64_t count;
};

bool tx_gpu_coder_open(tx_gpu_coder **coder, tx_error *err)
{
    *coder = (tx_gpu_coder *)calloc(1, sizeof **coder);
    if (!*coder)
        return tx_fail_memory(err);
    (*coder)->pinned.pinned = true;
    return true;
}

void tx_gpu_coder_close(tx_gpu_coder *coder)
{
    if (!coder)
        return;
    tx_cuda_free(&coder->on_gpu);
    tx_cuda_free(&coder->pinned);
    free(coder);
}

uint64_t tx_gpu_coder_count(const tx_gpu_coder *coder)
{
    return coder->count;
}

/* Hands out arrays from one allocation. Without that, it only adds up their sizes. */
struct arena {
    uint8_t *start;
    size_t size;

    template <typename item> void take(item *&array, size_t count)
    {
        array = start ? (item *)(start + size) : nullptr;
        size += (size_t)tx_round_up((int64_t)(count * sizeof(item)), 256);
    }
};

static void place_arrays(tx_gpu_batch &batch, arena &on_gpu, arena &pinned)
{
    size_t size = batch.slot_start(batch.chunk_count);
    on_gpu.take(batch.chunks, batch.chunk_count);
    on_gpu.take(batch.segments, size / TX_SEGMENT_SIZE);
    on_gpu.take(batch.filtered, size);
    on_gpu.take(batch.tokens, size);
    on_gpu.take(batch.blocks, size);
    pinned.take(batch.results, batch.chunk_count);
    pinned.take(batch.slots, size);
}

static bool give_memory(tx_gpu_coder *coder, cudaStream_t stream, tx_gpu_batch &batch,
                        tx_error *err)
{
    arena on_gpu = {}, pinned = {};
    place_arrays(batch, on_gpu, pinned);
    if (!tx_cuda_reserve(&coder->on_gpu, on_gpu.size, stream, err) ||
        !tx_cuda_reserve(&coder->pinned, pinned.size, stream, err))
        return false;
    on_gpu = {coder->on_gpu.data, 0};
    pinned = {coder->pinned.data, 0};
    place_arrays(batch, on_gpu, pinned);
    return true;
}

static bool take_chunk(const tx_gpu_batch &batch, uint32_t index, tx_chunk *chunk, tx_error *err)
{
    tx_gpu_result result = batch.results[index];
    const uint8_t *slot = batch.slots + batch.slot_start(index);
    if (result.bits == 0)
        return tx_deflate_chunk(&batch.coding, slot, batch.rows.row_size, batch.rows_of(index),
                                chunk, err);
    chunk->filtered_size = batch.filtered_size(index);
    chunk->adler = result.adler;
    if (!tx_buffer_reserve(&chunk->bytes, chunk->filtered_size + TX_FRAME_SIZE, err))
        return false;
    memcpy(chunk->bytes.data + tx_frame_start(&batch.coding), slot, (result.bits + 7) / 8);
    tx_frame_chunk(&batch.coding, result.bits, chunk);
    return true;
}

bool tx_gpu_deflate_chunks(tx_gpu_coder *coder, void *stream, const tx_coding *coding,
                           const tx_gpu_rows *rows, tx_chunk *const *chunks, tx_error *err)
{
    tx_gpu_batch batch = {};
    batch.coding = *coding;
    batch.rows = *rows;
    batch.chunk_count = (uint32_t)tx_divide_up(rows->rows, rows->chunk_rows);
    /* A slot of samples is read as a tx_buffer is. */
    int64_t slot_size = (int64_t)batch.filtered_size(0) + TX_BUFFER_SLACK;
    batch.slot_segments =
        (uint32_t)tx_round_up(tx_divide_up(slot_size, TX_SEGMENT_SIZE), TX_SLOT_MULTIPLE);
    if (!give_memory(coder, (cudaStream_t)stream, batch, err))
        return false;

    tx_gpu_filter_rows(batch, (cudaStream_t)stream);
    tx_gpu_code_runs(batch, (cudaStream_t)stream);
    if (!tx_cuda_ok(cudaGetLastError(), "while encoding", err) ||
        !tx_cuda_ok(cudaStreamSynchronize((cudaStream_t)stream), "while encoding", err))
        return false;
    for (uint32_t i = 0; i < batch.chunk_count; i++) {
        coder->count += batch.results[i].bits != 0;
        if (!take_chunk(batch, i, chunks[i], err))
            return false;
    }
    return true;
}
