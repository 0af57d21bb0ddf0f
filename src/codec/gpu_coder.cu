#include "codec/gpu_batch.cuh"

#include <stdlib.h>

extern "C" {
#include "codec/frame.h"
}

struct tx_gpu_coder {
    uint8_t *on_gpu, *pinned;
    size_t on_gpu_size, pinned_size;
    uint64_t count;
};

bool tx_gpu_coder_open(tx_gpu_coder **coder, tx_error *err)
{
    *coder = (tx_gpu_coder *)calloc(1, sizeof **coder);
    return *coder || tx_fail_memory(err);
}

void tx_gpu_coder_close(tx_gpu_coder *coder)
{
    if (!coder)
        return;
    /* These fail only after a failure that was reported. */
    if (coder->on_gpu)
        (void)cudaFree(coder->on_gpu);
    if (coder->pinned)
        (void)cudaFreeHost(coder->pinned);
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

/* Freeing waits for the whole GPU, so memory grows in large steps. */
static bool reserve(uint8_t *&memory, size_t &size, size_t need, bool pinned, tx_error *err)
{
    if (need <= size)
        return true;
    need = TX_MAX(need, 2 * size);
    cudaError_t status = !memory ? cudaSuccess : pinned ? cudaFreeHost(memory) : cudaFree(memory);
    memory = nullptr;
    size = 0;
    if (!tx_coder_ok(status, err) ||
        !tx_coder_ok(pinned ? cudaMallocHost(&memory, need) : cudaMalloc(&memory, need), err))
        return false;
    size = need;
    return true;
}

static bool give_memory(tx_gpu_coder *coder, tx_gpu_batch &batch, tx_error *err)
{
    arena on_gpu = {}, pinned = {};
    place_arrays(batch, on_gpu, pinned);
    if (!reserve(coder->on_gpu, coder->on_gpu_size, on_gpu.size, false, err) ||
        !reserve(coder->pinned, coder->pinned_size, pinned.size, true, err))
        return false;
    on_gpu = {coder->on_gpu, 0};
    pinned = {coder->pinned, 0};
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
    if (!give_memory(coder, batch, err))
        return false;

    tx_gpu_filter_rows(batch, (cudaStream_t)stream);
    tx_gpu_code_runs(batch, (cudaStream_t)stream);
    if (!tx_coder_ok(cudaGetLastError(), err) ||
        !tx_coder_ok(cudaStreamSynchronize((cudaStream_t)stream), err))
        return false;
    for (uint32_t i = 0; i < batch.chunk_count; i++) {
        coder->count += batch.results[i].bits != 0;
        if (!take_chunk(batch, i, chunks[i], err))
            return false;
    }
    return true;
}
