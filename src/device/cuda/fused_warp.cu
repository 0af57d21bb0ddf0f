/* An affine warp with an unwidened filter in one launch: each block loads the window of its own
 * square of outputs into shared memory. */
#include "device/cuda/fused.cuh"
#include "kernels/warp.h"

enum { SQUARE = 32 };

/* A block's window, in samples across and rows down, and the room for it. */
struct tile_shape {
    int stride, rows;
};

/* The texels along axis `a` that the outputs from (x, y) to (right, bottom) can read. */
TX_DEVICE int2 span_of(const tx_task *task, int a, int x, int y, int right, int bottom, int radius)
{
    const double *row = task->stage.warp.matrix + 3 * a;
    double low =
        tx_matrix_row(row, (row[0] < 0 ? right : x) + 0.5, (row[1] < 0 ? bottom : y) + 0.5);
    double high =
        tx_matrix_row(row, (row[0] < 0 ? x : right) + 0.5, (row[1] < 0 ? y : bottom) + 0.5);
    double last = task->stage.axis[a].size - 1;
    return {(int)TX_CLAMP(floor(low - 0.5) + 1 - radius, 0, last),
            (int)TX_CLAMP(floor(high - 0.5) + radius, 0, last)};
}

/* Any output of a block, as the general kernel does it. */
template <typename T>
__device__ __noinline__ static void warp_slowly(const tx_task *task, tx_tile tile, int x, int y)
{
    real values[4], missing[4];
    int bands = task->stage.load.bands;
    tx_warp_texel(task, &tile, x, y, values, missing);
    if (tile.missing)
        tx_join_missing(values, missing, bands);
    for (int c = 0; c < bands; c++)
        ((T *)tx_task_texel(task, x, y))[c] = quantise<T>(values[c], (float)task->stage.store.high);
}

template <int BANDS> TX_DEVICE tx_quad load_texel(const float *values)
{
    if (BANDS < 4)
        return tx_quad_load(values, BANDS);
    float4 texel = *(const float4 *)values;
    return {{texel.x, texel.y, texel.z, texel.w}};
}

template <typename T, int BANDS, tx_filter_id FILTER>
__global__ static void __launch_bounds__(BLOCK_THREADS, 4)
    warp(const __grid_constant__ tx_task task, tile_shape shape)
{
    constexpr int RADIUS = FILTER == TX_LINEAR ? 1 : FILTER == TX_CUBIC ? 2 : 3;
    extern __shared__ float4 shared[];
    float *samples = (float *)shared;
    int left = task.rect.x + blockIdx.x * SQUARE, top = task.rect.y + blockIdx.y * SQUARE;
    int right = min(left + SQUARE, task.rect.x + task.rect.width) - 1,
        bottom = min(top + SQUARE, task.rect.y + task.rect.height) - 1;
    int2 columns = span_of(&task, 0, left, top, right, bottom, RADIUS),
         rows = span_of(&task, 1, left, top, right, bottom, RADIUS);

    int origin = (columns.x - task.input.rect.x) * BANDS / 4,
        elements = ((columns.y + 1 - task.input.rect.x) * BANDS + 3) / 4 - origin;
    int thread = threadIdx.y * BLOCK_WIDTH + threadIdx.x, border = shape.rows * shape.stride,
        plane = border + 4;
    bool any_missing = false;
    for (int j = thread / 16; j <= rows.y - rows.x; j += BLOCK_THREADS / 16) {
        for (int i = thread % 16; i < elements; i += 16) {
            float4 four = ((float4 *)(samples + j * shape.stride))[i] =
                fetch_samples<T>(&task, origin + i, rows.x - task.input.rect.y + j);
            any_missing |=
                sizeof(T) == sizeof(float) && !tx_is_finite(four.x + four.y + four.z + four.w);
        }
    }
    if (thread < 4) {
        samples[border + thread] =
            (float)TX_TABLE(double, &task, task.stage.border)[min(thread, BANDS - 1)];
        any_missing |= tx_is_nan(samples[border + thread]);
    }
    any_missing = __syncthreads_or(any_missing);
    if (any_missing) {
        for (int s = thread; s < plane; s += BLOCK_THREADS) {
            tx_mark_missing(&task.stage.load, samples + s, 1, 1);
            tx_split_missing(samples + s, samples + plane + s, 1);
        }
        __syncthreads();
    }

    /* The tile is addressed as if it held the task's whole window. */
    ptrdiff_t start = (ptrdiff_t)(rows.x - task.input.rect.y) * shape.stride + 4 * origin;
    tx_tile tile = {samples - start, any_missing ? samples + plane - start : nullptr, shape.stride,
                    start + border};
    int corner = -rows.x * shape.stride - task.input.rect.x * BANDS - 4 * origin;
    const int size[2] = {task.stage.axis[0].size, task.stage.axis[1].size};
    float high = (float)task.stage.store.high;

    int x = left + threadIdx.x;
    for (int y = top + threadIdx.y; y <= bottom && x <= right; y += BLOCK_HEIGHT) {
        double point[2];
        tx_warp_point(&task, TX_AFFINE, x, y, point);
        int first[2];
        float weights[4 * RADIUS], scale;
        tx_quad sum;
        if (!any_missing && tx_unit_taps(FILTER, size, point, first, weights, 1, &scale)) {
            const float *taps = samples + corner + first[1] * shape.stride + first[0] * BANDS;
#define TAP(i, j) load_texel<BANDS>(taps + (j)*shape.stride + (i)*BANDS)
            TX_UNIT_SUM(sum, 2 * RADIUS, weights, 1, scale, TAP);
        } else if (!any_missing &&
                   !tx_warp_settle(&task.stage, task.stage.warp.footprint.reach, point)) {
            sum = load_texel<BANDS>(samples + border);
        } else {
            warp_slowly<T>(&task, tile, x, y);
            continue;
        }
        store_samples((T *)(task.dst + (size_t)(y - task.rect.y) * task.pitch) +
                          (x - task.rect.x) * BANDS,
                      {sum.lane[0], sum.lane[1], sum.lane[2], sum.lane[3]}, BANDS, high);
    }
}

template <typename T, int BANDS> static bool launch_warp(const tx_task *task, cudaStream_t stream)
{
    const tx_warp *mapping = &task->stage.warp;
    int sides[2];
    for (int a = 0; a < 2; a++)
        sides[a] = (int)((fabs(mapping->matrix[3 * a]) + fabs(mapping->matrix[3 * a + 1])) *
                         (SQUARE - 1)) +
                   2 * tx_filter_radius(mapping->filter) + 2;
    /* An odd number of elements spreads a column over the banks. */
    tile_shape shape = {((sides[0] * BANDS + 6) / 4 | 1) * 4, sides[1]};
    size_t shared_size = (size_t)(shape.rows * shape.stride + 4) * sizeof(float) *
                         (task->stage.load.may_miss ? 2 : 1);
    auto kernel = mapping->filter == TX_LINEAR  ? warp<T, BANDS, TX_LINEAR>
                  : mapping->filter == TX_CUBIC ? warp<T, BANDS, TX_CUBIC>
                                                : warp<T, BANDS, TX_LANCZOS3>;
    if (shared_size > SHARED_SIZE &&
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             2 * SHARED_SIZE) != cudaSuccess) {
        (void)cudaGetLastError(); /* this GPU has too little, and the general kernels will do */
        return false;
    }
    kernel<<<dim3(tx_divide_up(task->rect.width, SQUARE), tx_divide_up(task->rect.height, SQUARE)),
             dim3(BLOCK_WIDTH, BLOCK_HEIGHT), shared_size, stream>>>(*task, shape);
    return true;
}

bool tx_launch_fused_warp(const tx_task *task, const tx_launch *launch)
{
    const tx_stage *stage = &task->stage;
    const tx_warp *mapping = &stage->warp;
    int bands = stage->load.bands;
    bool common = mapping->filter == TX_LINEAR || mapping->filter == TX_CUBIC ||
                  mapping->filter == TX_LANCZOS3;
    for (int a = 0; a < 2; a++)
        common &=
            !tx_address_period(stage->axis[a].address, 2) && fabs(mapping->matrix[3 * a + 2]) < 1e9;
    if (!common || mapping->mapping != TX_AFFINE || !mapping->footprint.unit || bands == 2 ||
        bands > 4 || !is_plain(stage) || !can_fetch_samples(task))
        return false;
#define LAUNCH(T)                     \
    (bands == 1   ? launch_warp<T, 1> \
     : bands == 3 ? launch_warp<T, 3> \
                  : launch_warp<T, 4>)(task, launch->stream)
    return WITH_SAMPLE_TYPE(stage, LAUNCH);
}
