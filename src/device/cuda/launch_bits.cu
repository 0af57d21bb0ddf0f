/* The stages that move stored bits, and those that use the texture unit's own filter. */
#define TX_PRECISE 1
#include "device/cuda/grid.cuh"
#include "kernels/hardware.h"
#include "kernels/mode.h"

/* Each thread of a `mode` filter has a table of its own; together they take at most this. */
static const size_t VOTE_MEMORY = 64 << 20;

static void vote(const tx_task *task, tx_launch *launch)
{
    int64_t outputs = tx_area(task->rect), slots = task->stage.vote_slots;
    int threads = (int)TX_CLAMP((int64_t)(VOTE_MEMORY / sizeof(tx_vote)) / slots, 1, outputs);
    int columns = TX_MIN(threads, (int)BLOCK_WIDTH), rows = threads / columns;
    tx_vote *votes = take_scratch<tx_vote>(launch, (size_t)rows * columns * slots);
    if (!launch->scratch)
        return;
    for_each_cell(
        task, launch->stream, columns, rows, CELL {
            int thread = y * columns + x;
            for (int64_t i = thread; i < outputs; i += rows * columns) {
                int column = task->rect.x + (int)(i % task->rect.width),
                    row = task->rect.y + (int)(i / task->rect.width);
                if (task->stage.kind == TX_STAGE_RESIZE_MODE)
                    tx_resize_mode_texel(task, column, row, votes + thread * slots);
                else
                    tx_warp_mode_texel(task, column, row, votes + thread * slots);
            }
        });
}

static void move(const tx_task *task, tx_launch *launch)
{
    if (!launch->scratch)
        return;
    for_each_cell(
        task, launch->stream, task->rect.width, task->rect.height, CELL {
            x += task->rect.x;
            y += task->rect.y;
            if (task->stage.kind == TX_STAGE_MOVE)
                tx_move_texel(task, x, y);
            else if (task->stage.kind == TX_STAGE_LOOKUP)
                tx_lookup_texel(task, x, y);
            else
                tx_warp_nearest_texel(task, x, y);
        });
}

cudaError_t tx_launch_bits(const tx_task *task, tx_launch *launch)
{
    tx_stage_kind kind = task->stage.kind;
    (kind == TX_STAGE_RESIZE_MODE || kind == TX_STAGE_WARP_MODE ? vote : move)(task, launch);
    return cudaGetLastError();
}

cudaError_t tx_launch_split(const tx_task *task, tx_channel_group group, uint8_t *dst,
                            cudaStream_t stream)
{
    for_each_cell(
        task, stream, task->input.rect.width, task->input.rect.height, CELL {
            size_t first = ((size_t)y * task->input.rect.width + x) * group.held;
            for (int c = 0; c < group.held; c++)
                tx_put_bits(dst, tx_type_size(task->stage.load.type), first + c,
                            c < group.count ? tx_fetch(task, x, y, group.first + c) : 0);
        });
    return cudaGetLastError();
}

TX_DEVICE float channel_of(float4 reading, int c)
{
    return c == 0 ? reading.x : c == 1 ? reading.y : c == 2 ? reading.z : reading.w;
}

cudaError_t tx_launch_hardware(const tx_task *task, tx_channel_group group,
                               cudaTextureObject_t texture, cudaStream_t stream)
{
    for_each_cell(
        task, stream, task->rect.width, task->rect.height, CELL {
            int position[2];
            x += task->rect.x;
            y += task->rect.y;
            if (!tx_hardware_point(task, x, y, group.first, group.count, position))
                return;
            float4 reading = tex2D<float4>(texture, (float)(position[0] + 128) / 256,
                                           (float)(position[1] + 128) / 256);
            for (int c = 0; c < group.count; c++)
                tx_hardware_put(task, x, y, group.first + c,
                                tx_hardware_units(task->stage.load.type, channel_of(reading, c)));
        });
    return cudaGetLastError();
}

__global__ static void probe(cudaTextureObject_t texture, tx_channel_group group,
                             const float *points, int count, int channels, float *readings)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    float4 reading = tex2D<float4>(texture, points[2 * i], points[2 * i + 1]);
    for (int c = 0; c < group.count; c++)
        readings[(size_t)i * channels + group.first + c] = channel_of(reading, c);
}

cudaError_t tx_launch_probe(cudaTextureObject_t texture, tx_channel_group group,
                            const float *points, int count, int channels, float *readings,
                            cudaStream_t stream)
{
    probe<<<tx_divide_up(count, BLOCK_THREADS), BLOCK_THREADS, 0, stream>>>(
        texture, group, points, count, channels, readings);
    return cudaGetLastError();
}
