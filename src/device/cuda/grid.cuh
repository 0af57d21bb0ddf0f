/* One thread for each cell of a rectangle. */
#pragma once

#include "device/cuda/launch.h"

enum { BLOCK_WIDTH = 32, BLOCK_HEIGHT = 8, BLOCK_THREADS = BLOCK_WIDTH * BLOCK_HEIGHT };
enum { MOST_BLOCKS_DOWN = 65535 };

/* Blocks are numbered along one axis, as the second allows too few for tall images. */
template <typename Body>
__global__ static void __launch_bounds__(BLOCK_THREADS)
    each_cell(const __grid_constant__ tx_task task, int width, int height, Body body)
{
    unsigned columns = (width + BLOCK_WIDTH - 1) / BLOCK_WIDTH;
    int x = blockIdx.x % columns * BLOCK_WIDTH + threadIdx.x;
    int y = blockIdx.x / columns * BLOCK_HEIGHT + threadIdx.y;
    if (x < width && y < height)
        body(&task, x, y);
}

template <typename Body>
static void for_each_cell(const tx_task *task, cudaStream_t stream, int width, int height,
                          Body body)
{
    unsigned blocks = tx_divide_up(width, BLOCK_WIDTH) * tx_divide_up(height, BLOCK_HEIGHT);
    each_cell<<<blocks, dim3(BLOCK_WIDTH, BLOCK_HEIGHT), 0, stream>>>(*task, width, height, body);
}

/* A body: `x` and `y` count from the rectangle's corner. */
#define CELL [=] __device__(const tx_task *task, int x, int y)

/* Hands out scratch, or only counts it while there is none. */
template <typename T> static T *take_scratch(tx_launch *launch, size_t count)
{
    T *memory = launch->scratch ? (T *)(launch->scratch + launch->scratch_size) : nullptr;
    launch->scratch_size += tx_round_up(count * sizeof(T), 256);
    return memory;
}
