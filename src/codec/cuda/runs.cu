/* The run coder of kernels/deflate_runs.h, on the GPU. A warp takes a segment, a byte or a token to
 * a lane; a block of threads takes a chunk to make its code. */
#include "codec/cuda/batch.cuh"

namespace
{

constexpr int SEGMENT_WARPS = 8; /* in a block */
constexpr int PLAN_THREADS = TX_WARP * TX_WARP;
constexpr int DELIVERY_BLOCKS = 8, DELIVERY_THREADS = 256; /* for a chunk */
constexpr uint32_t ADLER_MODULUS = 65521;
static_assert(TX_SEGMENT_SIZE == TX_WARP * TX_WARP, "each lane keeps one word of repeats");

__device__ __forceinline__ int lane()
{
    return threadIdx.x % TX_WARP;
}

__device__ __forceinline__ uint32_t lanes_below()
{
    return (1U << lane()) - 1;
}

/* The sum of the lanes below; `total` grows by that of all. */
__device__ __forceinline__ uint32_t running_sum(uint32_t value, uint32_t &total)
{
    uint32_t sum = value;
    for (int distance = 1; distance < TX_WARP; distance *= 2) {
        uint32_t below = __shfl_up_sync(TX_ALL_LANES, sum, distance);
        sum += lane() >= distance ? below : 0;
    }
    uint32_t before = total + sum - value;
    total += __shfl_sync(TX_ALL_LANES, sum, TX_WARP - 1);
    return before;
}

/* Which segment a warp has, in kernels with SEGMENT_WARPS to a block. */
struct place {
    uint32_t chunk, segment;
    size_t index; /* among the segments of all chunks */
};

__device__ place place_of_warp(const tx_gpu_batch &batch)
{
    uint32_t index = blockIdx.x * SEGMENT_WARPS + threadIdx.x / TX_WARP;
    return {index / batch.slot_segments, index % batch.slot_segments, index};
}

/* A bit for each byte that does not repeat, or lies past the end. Lane i gets the ith word. */
__device__ uint32_t find_breaks(const uint8_t *bytes, int size, bool first)
{
    uint32_t own = 0;
#pragma unroll 8
    for (int word = 0; word < TX_WARP; word++) {
        int i = word * TX_WARP + lane();
        uint32_t breaks =
            __ballot_sync(TX_ALL_LANES, i >= size || (first && i == 0) || bytes[i] != bytes[i - 1]);
        own = word == lane() ? breaks : own;
    }
    return own;
}

__device__ void add_checksum(const uint8_t *bytes, int size, size_t bytes_to_end,
                             tx_gpu_tally *tally)
{
    uint32_t sum = 0, moment = 0;
    for (int i = lane(); i < size; i += TX_WARP) {
        sum += bytes[i];
        moment += i * bytes[i];
    }
    sum = tx_warp_sum(sum);
    moment = tx_warp_sum(moment);
    if (lane() == 0) {
        atomicAdd(&tally->byte_sum, (unsigned long long)sum);
        atomicAdd(&tally->weighted_sum,
                  (unsigned long long)((bytes_to_end * sum - moment) % ADLER_MODULUS));
    }
}

/* Gives the number of tokens. */
__device__ uint32_t tokenise(const uint8_t *bytes, int size, bool first, uint16_t *tokens,
                             uint32_t *counts)
{
    /* Each lane finds the nearest breaks in the words before and after its own. */
    uint32_t own = find_breaks(bytes, size, first);
    uint32_t broken = __ballot_sync(TX_ALL_LANES, own != 0);
    uint32_t before = broken & lanes_below();
    uint32_t after = broken & ~lanes_below() << 1;
    int own_start = lane() * TX_WARP + TX_WARP - __clz(own);
    int own_end = lane() * TX_WARP + __ffs(own) - 1;
    int outer_start =
        __shfl_sync(TX_ALL_LANES, own_start, (TX_WARP - 1 - __clz(before)) & (TX_WARP - 1));
    int outer_end = __shfl_sync(TX_ALL_LANES, own_end, (__ffs(after) - 1) & (TX_WARP - 1));
    outer_start = before ? outer_start : 0;
    outer_end = after ? outer_end : TX_SEGMENT_SIZE;

    uint32_t count = 0;
    for (int word = 0; word * TX_WARP < size; word++) {
        uint32_t breaks = __shfl_sync(TX_ALL_LANES, own, word);
        int start = __shfl_sync(TX_ALL_LANES, outer_start, word);
        int end = __shfl_sync(TX_ALL_LANES, outer_end, word);
        int i = word * TX_WARP + lane();
        if (breaks & lanes_below())
            start = word * TX_WARP + TX_WARP - __clz(breaks & lanes_below());
        if (breaks >> lane())
            end = i + __ffs(breaks >> lane()) - 1;
        int token =
            i < size ? tx_token_of(bytes[i], i - start, end > i ? end - start : 0) : TX_NO_TOKEN;

        uint32_t present = __ballot_sync(TX_ALL_LANES, token != TX_NO_TOKEN);
        if (token != TX_NO_TOKEN) {
            tokens[count + __popc(present & lanes_below())] = (uint16_t)token;
            atomicAdd(&counts[tx_symbol_of(token)], 1U);
        }
        count += __popc(present);
    }
    return count;
}

__global__ void tally_segments(tx_gpu_batch batch)
{
    __shared__ uint32_t counts[2][TX_SYMBOL_COUNT];
    place at = place_of_warp(batch);
    if (!batch.tries_runs(at.chunk))
        return;
    for (int i = threadIdx.x; i < TX_SYMBOL_COUNT; i += blockDim.x)
        counts[0][i] = counts[1][i] = 0;
    __syncthreads();

    tx_gpu_tally *tally = &batch.chunks[at.chunk].tally;
    uint32_t segments = batch.segment_count(at.chunk);
    if (at.segment < segments) {
        const uint8_t *bytes = batch.filtered + at.index * TX_SEGMENT_SIZE;
        size_t left = batch.filtered_size(at.chunk) - (size_t)at.segment * TX_SEGMENT_SIZE;
        int size = (int)TX_MIN(left, (size_t)TX_SEGMENT_SIZE);
        bool sampled = tx_is_sampled(at.segment, segments);
        add_checksum(bytes, size, left, tally);
        uint32_t count = tokenise(bytes, size, at.segment == 0,
                                  batch.tokens + at.index * TX_SEGMENT_SIZE, counts[sampled]);
        if (lane() == 0)
            batch.segments[at.index].token_count = count;
        if (lane() == 0 && sampled)
            atomicAdd(&tally->sampled_tokens, count);
    }
    __syncthreads();
    for (int sampled = 0; sampled < 2; sampled++)
        for (int i = threadIdx.x; i < TX_SYMBOL_COUNT; i += blockDim.x)
            if (counts[sampled][i])
                atomicAdd(&tally->counts[sampled][i], counts[sampled][i]);
}

/* One chunk, and what the block that plans it shares. */
struct plan {
    tx_gpu_chunk *chunk;
    tx_gpu_segment *segments;
    const uint16_t *tokens;
    uint32_t segment_count;
    tx_huffman *huffman;
    uint32_t *token_codes;
};

__device__ void make_code(const plan &job, bool last_block)
{
    const tx_gpu_tally &tally = job.chunk->tally;
    bool sampled = tx_sample_suffices(tally.sampled_tokens, job.segment_count);
    int i = threadIdx.x;
    if (i < TX_SYMBOL_COUNT)
        job.huffman->keys[i] =
            tx_symbol_key(i, tally.counts[1][i] + (sampled ? 0 : tally.counts[0][i]), sampled);
    __syncthreads();
    if (i < TX_SYMBOL_COUNT)
        tx_sort_key(job.huffman, i, TX_SYMBOL_COUNT);
    __syncthreads();
    if (i == 0) {
        tx_make_code(job.huffman, last_block);
        job.chunk->end_code = tx_symbol_code(job.huffman, TX_END_OF_BLOCK);
    }
    __syncthreads();
    if (i < TX_TOKEN_COUNT)
        job.chunk->token_codes[i] = job.token_codes[i] = tx_token_code(job.huffman, i);
    __syncthreads();
}

/* Every warp adds up the same 32 segments, and copies its own one of them. */
__device__ uint32_t gather_probe(const plan &job, uint16_t *probe)
{
    uint32_t total = 0;
    for (uint32_t done = 0; done < job.segment_count && total < TX_PROBE_TOKENS; done += TX_WARP) {
        uint32_t segment = (job.segment_count / 2 + done + lane()) % job.segment_count;
        uint32_t count = done + lane() < job.segment_count ? job.segments[segment].token_count : 0;
        int warp = threadIdx.x / TX_WARP;
        uint32_t start = __shfl_sync(TX_ALL_LANES, running_sum(count, total), warp);
        count = __shfl_sync(TX_ALL_LANES, count, warp);
        segment = __shfl_sync(TX_ALL_LANES, segment, warp);
        for (uint32_t i = lane(); i < count && start + i < TX_PROBE_TOKENS; i += TX_WARP)
            probe[start + i] = job.tokens[(size_t)segment * TX_SEGMENT_SIZE + i];
    }
    return TX_MIN(total, (uint32_t)TX_PROBE_TOKENS);
}

__device__ tx_probe_sums probe(const plan &job)
{
    __shared__ uint16_t tokens[TX_PROBE_TOKENS];
    __shared__ tx_probe_sums sums;
    uint32_t *earliest = job.chunk->earliest;
    uint32_t count = gather_probe(job, tokens);
    for (uint32_t i = threadIdx.x; i < 1 << TX_PROBE_HASH_BITS; i += blockDim.x)
        earliest[i] = UINT32_MAX;
    if (threadIdx.x == 0)
        sums = {0, 0, 0, count};
    __syncthreads();
    for (uint32_t at = threadIdx.x; at + TX_PROBE_CELL <= count; at += blockDim.x)
        atomicMin(&earliest[tx_cell_hash(tokens, at)], at);
    __syncthreads();

    tx_probe_sums own = {};
    for (uint32_t at = threadIdx.x * TX_PROBE_STRIDE; at + 2 * TX_PROBE_CELL <= count;
         at += blockDim.x * TX_PROBE_STRIDE)
        tx_probe_place(tokens, count, at, __ldcg(&earliest[tx_cell_hash(tokens, at)]),
                       job.token_codes, &own);
    own = {tx_warp_sum(own.cost), tx_warp_sum(own.saving), tx_warp_sum(own.echoes)};
    if (lane() == 0) {
        atomicAdd(&sums.cost, own.cost);
        atomicAdd(&sums.saving, own.saving);
        atomicAdd(&sums.echoes, own.echoes);
    }
    __syncthreads();
    return sums;
}

/* Makes the code, and says whether the chunk is to be coded here. */
__global__ void __launch_bounds__(PLAN_THREADS, 1) plan_chunks(tx_gpu_batch batch)
{
    __shared__ tx_huffman huffman;
    __shared__ uint32_t token_codes[TX_TOKEN_COUNT];
    uint32_t index = blockIdx.x;
    tx_gpu_chunk *chunk = &batch.chunks[index];
    if (threadIdx.x == 0)
        chunk->header_bits = 0;
    if (!batch.tries_runs(index))
        return;
    plan job = {chunk,
                batch.segments + (size_t)index * batch.slot_segments,
                batch.tokens + batch.slot_start(index),
                batch.segment_count(index),
                &huffman,
                token_codes};
    make_code(job, !tx_coding_is_png(&batch.coding));
    if (batch.coding.effort == TX_EFFORT_DEFAULT &&
        tx_needs_matches(&batch.coding, batch.filtered_size(index), probe(job)))
        return;
    if (threadIdx.x <= huffman.header_bits / 32)
        chunk->header[threadIdx.x] = huffman.header[threadIdx.x];
    if (threadIdx.x == 0)
        chunk->header_bits = huffman.header_bits;
}

__global__ void measure_segments(tx_gpu_batch batch)
{
    place at = place_of_warp(batch);
    const tx_gpu_chunk *chunk = &batch.chunks[at.chunk];
    if (chunk->header_bits == 0 || at.segment >= batch.segment_count(at.chunk))
        return;
    const uint16_t *tokens = batch.tokens + at.index * TX_SEGMENT_SIZE;
    uint32_t count = batch.segments[at.index].token_count, bits = 0;
#pragma unroll 8
    for (uint32_t i = lane(); i < count; i += TX_WARP)
        bits += (uint8_t)chunk->token_codes[tokens[i]];
    bits = tx_warp_sum(bits);
    if (lane() == 0)
        batch.segments[at.index].bits = bits;
}

/* Gives each segment its place in the block, and returns where the last one ends. */
__device__ uint32_t place_segments(tx_gpu_segment *segments, uint32_t count, uint32_t end)
{
    __shared__ uint32_t warp_sums[TX_WARP];
    for (uint32_t i = threadIdx.x; i - threadIdx.x < count; i += PLAN_THREADS) {
        uint32_t sum = 0, within = running_sum(i < count ? segments[i].bits : 0, sum);
        if (lane() == 0)
            warp_sums[threadIdx.x / TX_WARP] = sum;
        __syncthreads();
        uint32_t start =
            __shfl_sync(TX_ALL_LANES, running_sum(warp_sums[lane()], end), threadIdx.x / TX_WARP);
        if (i < count)
            segments[i].start = start + within;
        __syncthreads();
    }
    return end;
}

/* Segments add their first and last words to what is there, so those start as zero. */
__global__ void __launch_bounds__(PLAN_THREADS, 1) start_blocks(tx_gpu_batch batch)
{
    uint32_t index = blockIdx.x, count = batch.segment_count(index);
    tx_gpu_chunk *chunk = &batch.chunks[index];
    tx_gpu_segment *segments = batch.segments + (size_t)index * batch.slot_segments;
    if (threadIdx.x == 0)
        chunk->result = {0, 0};
    if (chunk->header_bits == 0)
        return;
    uint64_t size = batch.filtered_size(index);
    uint32_t bits = place_segments(segments, count, chunk->header_bits) + (uint8_t)chunk->end_code;
    if (bits > 8 * size)
        return;

    uint32_t *words = (uint32_t *)(batch.blocks + batch.slot_start(index));
    for (uint32_t i = threadIdx.x; i <= count; i += PLAN_THREADS)
        words[(i < count ? segments[i].start : bits) / 32] = 0;
    __syncthreads();
    if (threadIdx.x <= chunk->header_bits / 32)
        words[threadIdx.x] = chunk->header[threadIdx.x];
    if (threadIdx.x == 0)
        chunk->result = {bits, (uint32_t)((size + chunk->tally.weighted_sum) % ADLER_MODULUS << 16 |
                                          (1 + chunk->tally.byte_sum) % ADLER_MODULUS)};
}

__global__ void pack_segments(tx_gpu_batch batch)
{
    constexpr int WORDS = (TX_SEGMENT_SIZE + 1) * TX_LONGEST_CODE / 32 + 3;
    __shared__ uint32_t staged[SEGMENT_WARPS][WORDS];
    place at = place_of_warp(batch);
    const tx_gpu_chunk *chunk = &batch.chunks[at.chunk];
    uint32_t segments = batch.segment_count(at.chunk);
    if (chunk->result.bits == 0 || at.segment >= segments)
        return;
    uint32_t *words = staged[threadIdx.x / TX_WARP];
    for (int i = lane(); i < WORDS; i += TX_WARP)
        words[i] = 0;
    __syncwarp();

    tx_gpu_segment segment = batch.segments[at.index];
    const uint16_t *tokens = batch.tokens + at.index * TX_SEGMENT_SIZE;
    uint32_t end_code = at.segment == segments - 1 ? chunk->end_code : 0;
    uint32_t end = segment.start % 32;
#pragma unroll 4
    for (uint32_t done = 0; done <= segment.token_count; done += TX_WARP) {
        uint32_t i = done + lane();
        uint32_t code = i < segment.token_count    ? chunk->token_codes[tokens[i]]
                        : i == segment.token_count ? end_code
                                                   : 0;
        uint32_t start = running_sum((uint8_t)code, end);
        uint64_t bits = (uint64_t)(code >> 8) << start % 32;
        atomicOr(&words[start / 32], (uint32_t)bits);
        if (bits >> 32)
            atomicOr(&words[start / 32 + 1], (uint32_t)(bits >> 32));
    }
    __syncwarp();

    uint32_t *out = (uint32_t *)(batch.blocks + batch.slot_start(at.chunk)) + segment.start / 32;
    for (uint32_t i = lane(); i <= end / 32; i += TX_WARP) {
        if (i == 0 || i == end / 32)
            atomicOr(&out[i], words[i]);
        else
            out[i] = words[i];
    }
}

template <typename unit> __device__ void copy_out(uint8_t *dst, const uint8_t *src, size_t size)
{
    size_t first = blockIdx.x % DELIVERY_BLOCKS * DELIVERY_THREADS + threadIdx.x;
    constexpr size_t STRIDE = DELIVERY_BLOCKS * DELIVERY_THREADS;
    for (size_t i = first; i < size / sizeof(unit); i += STRIDE)
        ((unit *)dst)[i] = ((const unit *)src)[i];
    if (first < size % sizeof(unit))
        dst[size - 1 - first] = src[size - 1 - first];
}

/* Only the GPU knows the sizes yet, so it writes to the host itself: that spares a wait. */
__global__ void deliver(tx_gpu_batch batch)
{
    uint32_t chunk = blockIdx.x / DELIVERY_BLOCKS;
    tx_gpu_result result = batch.chunks[chunk].result;
    if (blockIdx.x % DELIVERY_BLOCKS == 0 && threadIdx.x == 0)
        batch.results[chunk] = result;
    uint8_t *slot = batch.slots + batch.slot_start(chunk);
    const uint8_t *samples =
        batch.rows.samples + chunk * batch.rows.row_size * batch.rows.chunk_rows;
    size_t sample_size = batch.rows.row_size * batch.rows_of(chunk);
    if (result.bits)
        copy_out<uint4>(slot, batch.blocks + batch.slot_start(chunk), (result.bits + 7) / 8);
    else if ((uintptr_t)samples % sizeof(uint4) == 0)
        copy_out<uint4>(slot, samples, sample_size);
    else
        copy_out<uint8_t>(slot, samples, sample_size);
}

} // namespace

void tx_gpu_code_runs(const tx_gpu_batch &batch, cudaStream_t stream)
{
    static_assert(TX_SLOT_MULTIPLE % SEGMENT_WARPS == 0, "a block's warps share one chunk");
    uint32_t blocks = batch.chunk_count * (batch.slot_segments / SEGMENT_WARPS);
    tally_segments<<<blocks, SEGMENT_WARPS * TX_WARP, 0, stream>>>(batch);
    plan_chunks<<<batch.chunk_count, PLAN_THREADS, 0, stream>>>(batch);
    measure_segments<<<blocks, SEGMENT_WARPS * TX_WARP, 0, stream>>>(batch);
    start_blocks<<<batch.chunk_count, PLAN_THREADS, 0, stream>>>(batch);
    pack_segments<<<blocks, SEGMENT_WARPS * TX_WARP, 0, stream>>>(batch);
    deliver<<<batch.chunk_count * DELIVERY_BLOCKS, DELIVERY_THREADS, 0, stream>>>(batch);
}
