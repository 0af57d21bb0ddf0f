/* Row filters and predictors on the GPU: a block of threads for each row. */
#include "codec/cuda/batch.cuh"
#include "kernels/png_filter.h"

namespace
{

struct row {
    const uint8_t *here;
    const uint8_t *above; /* NULL for a chunk's first */
    uint32_t size, texel;
};

__device__ __forceinline__ uint8_t residue(tx_png_filter filter, const row &in, uint32_t x)
{
    bool inside = x >= in.texel;
    return in.here[x] - tx_png_predict(filter, inside ? in.here[x - in.texel] : 0,
                                       in.above ? in.above[x] : 0,
                                       in.above && inside ? in.above[x - in.texel] : 0);
}

__device__ tx_png_filter choose_filter(const row &in, int y, tx_effort effort)
{
    __shared__ uint32_t costs[TX_PNG_FILTER_COUNT];
    if (threadIdx.x < TX_PNG_FILTER_COUNT)
        costs[threadIdx.x] = 0;
    __syncthreads();

    static_assert(TX_FILTER_GROUP == TX_WARP, "a warp takes a group");
    tx_filter_rule rule = tx_filter_rule_for(effort, in.size);
    uint32_t group = y % rule.step + threadIdx.x / TX_WARP * rule.step;
    uint32_t sums[TX_PNG_FILTER_COUNT] = {};
    for (uint32_t x = group * TX_WARP + threadIdx.x % TX_WARP; x < in.size;
         x += blockDim.x * rule.step)
#pragma unroll
        for (int filter = 0; filter < TX_PNG_FILTER_COUNT; filter++)
            sums[filter] += tx_residue_cost(residue((tx_png_filter)filter, in, x), rule.cap);
#pragma unroll
    for (int filter = 0; filter < TX_PNG_FILTER_COUNT; filter++) {
        uint32_t sum = tx_warp_sum(sums[filter]);
        if (threadIdx.x % TX_WARP == 0)
            atomicAdd(&costs[filter], sum);
    }
    __syncthreads();
    return tx_cheapest_filter(costs, y == 0);
}

__device__ void filter_png(const tx_coding &coding, const row &in, int y, uint8_t *__restrict__ dst)
{
    tx_png_filter filter =
        coding.prediction == TX_PREDICT_PNG ? choose_filter(in, y, coding.effort) : TX_PNG_NONE;
    if (threadIdx.x == 0)
        dst[0] = (uint8_t)filter;
#pragma unroll 4
    for (uint32_t x = threadIdx.x; x < in.size; x += blockDim.x)
        dst[1 + (x ^ (coding.sample_size - 1))] = residue(filter, in, x);
}

__device__ void subtract_left(const row &in, uint32_t sample_size, uint8_t *__restrict__ dst)
{
    for (uint32_t x = threadIdx.x * sample_size; x < in.size; x += blockDim.x * sample_size) {
        int difference = 0;
        for (uint32_t i = x; i < x + sample_size; i++) {
            difference =
                in.here[i] - (i >= in.texel ? in.here[i - in.texel] : 0) - (difference < 0);
            dst[i] = (uint8_t)difference;
        }
    }
}

/* Byte `i` of a row laid out as planes, the most significant first. */
__device__ uint8_t plane_byte(const row &in, uint32_t sample_size, uint32_t i)
{
    uint32_t count = in.size / sample_size;
    return in.here[i % count * sample_size + sample_size - 1 - i / count];
}

__global__ void filter_rows(tx_gpu_batch batch)
{
    const tx_coding &coding = batch.coding;
    uint32_t chunk = blockIdx.x / batch.rows.chunk_rows;
    int y = blockIdx.x % batch.rows.chunk_rows;
    if (!batch.tries_runs(chunk))
        return;
    for (uint32_t i = threadIdx.x; y == 0 && i < sizeof(tx_gpu_tally) / 4; i += blockDim.x)
        ((uint32_t *)&batch.chunks[chunk].tally)[i] = 0;

    size_t size = batch.rows.row_size;
    const uint8_t *src = batch.rows.samples + blockIdx.x * size;
    row in = {src, y ? src - size : nullptr, (uint32_t)size,
              (uint32_t)(coding.sample_size * coding.channels)};
    uint8_t *dst =
        batch.filtered + batch.slot_start(chunk) + y * (size + tx_coding_is_png(&coding));
    uint32_t channels = coding.channels;
    if (tx_coding_is_png(&coding))
        filter_png(coding, in, y, dst);
    else if (coding.prediction == TX_PREDICT_TIFF_LEFT)
        subtract_left(in, coding.sample_size, dst);
    else if (coding.prediction == TX_PREDICT_TIFF_FLOAT)
        for (uint32_t i = threadIdx.x; i < size; i += blockDim.x)
            dst[i] = plane_byte(in, coding.sample_size, i) -
                     (i >= channels ? plane_byte(in, coding.sample_size, i - channels) : 0);
    else
        for (uint32_t i = threadIdx.x; i < size; i += blockDim.x)
            dst[i] = src[i];
}

} // namespace

void tx_gpu_filter_rows(const tx_gpu_batch &batch, cudaStream_t stream)
{
    int warps = (int)TX_CLAMP(batch.rows.row_size / (8 * TX_WARP), 1, 16);
    filter_rows<<<batch.rows.rows, warps * TX_WARP, 0, stream>>>(batch);
}
