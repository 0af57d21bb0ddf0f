/* Resizing in one launch. Rows are flat runs of samples, whatever the number of channels. */
#include "device/cuda/fused.cuh"

/* The most shared memory that every GPU gives a block unasked. */
enum { SHARED_SIZE = 48 << 10 };

/* The four samples of an element of the window. */
TX_DEVICE float4 fetch_samples(const tx_task *task, float x, float y)
{
    uint4 bits = tex2D<uint4>(task->input.texture, x, y);
    return {__uint_as_float(bits.x), __uint_as_float(bits.y), __uint_as_float(bits.z),
            __uint_as_float(bits.w)};
}

TX_DEVICE float4 weigh(float weight, float4 x, float4 sum)
{
    return {fmaf(weight, x.x, sum.x), fmaf(weight, x.y, sum.y), fmaf(weight, x.z, sum.z),
            fmaf(weight, x.w, sum.w)};
}

template <typename T> TX_DEVICE float4 raised(float4 sums)
{
    const float gain = IS_FLOAT<T> ? TX_HEADROOM : 1;
    return {sums.x * gain, sums.y * gain, sums.z * gain, sums.w * gain};
}

struct axis_tables {
    const int *first, *phases;
    const float *weights;
    int taps;

    __device__ const float *weights_of(int output) const
    {
        return weights + (size_t)phases[output] * taps;
    }
};

TX_DEVICE axis_tables tables_of(const tx_task *task, int a)
{
    const tx_axis *axis = &task->stage.axis[a];
    int origin = a ? task->rect.y : task->rect.x;
    return {TX_TABLE(int, task, axis->first) + origin, TX_TABLE(int, task, axis->phases) + origin,
            TX_TABLE(float, task, axis->weights), axis->taps};
}

/* Stores float sample `s` of row `y` of the rectangle, which may have met a missing sample. */
__device__ __noinline__ static void resize_with_missing(const tx_task *task, int s, int y)
{
    int bands = task->stage.load.bands, inner = task->stage.columns_first,
        position[2] = {s / bands, y};
    axis_tables axes[2] = {tables_of(task, 0), tables_of(task, 1)};
    float value = 0, missing = 0;
    int tap[2];
    for (tap[!inner] = 0; tap[!inner] < axes[!inner].taps; tap[!inner]++) {
        float line = 0, line_missing = 0;
        for (tap[inner] = 0; tap[inner] < axes[inner].taps; tap[inner]++) {
            float weight = axes[inner].weights_of(position[inner])[tap[inner]];
            float sample = (float)tx_fetch_value(
                task, axes[0].first[position[0]] + tap[0] - task->input.rect.x,
                axes[1].first[y] + tap[1] - task->input.rect.y, s % bands);
            line = fmaf(weight, tx_is_finite(sample) ? sample : 0, line);
            line_missing = fmaf(weight, tx_is_finite(sample) ? 0 : 1, line_missing);
        }
        float weight = axes[!inner].weights_of(position[!inner])[tap[!inner]];
        value = fmaf(weight, line, value);
        missing = fmaf(weight, line_missing, missing);
    }
    tx_raise_sums(&value, 1);
    tx_raise_sums(&missing, 1);
    tx_join_missing(&value, &missing, 1);
    ((float *)(task->dst + (size_t)y * task->pitch))[s] = stored_float(value);
}

enum { SHRINK_ROWS = 4, SHRINK_SPAN = 4 * BLOCK_THREADS, MAX_SHRINK_TAPS = 512 };

/* Fetches that a thread has under way at once. */
enum { ROW_GROUP = 6 };

/* Where a block keeps the sums down the column of sample `s`. The gaps spread a warp over the
 * banks. */
enum { COLUMN_PLACES = SHRINK_SPAN + SHRINK_SPAN / 4 };

TX_DEVICE int column_place(uint32_t s)
{
    return s + s / 4;
}

/* A block makes SHRINK_ROWS rows of `width` texels. Each thread first runs down one element of the
 * input, adding it into all those rows; weights of zero stand in where a row does not reach it. */
template <typename T>
__global__ static void __launch_bounds__(BLOCK_THREADS, 4)
    shrink(const __grid_constant__ tx_task task, int width)
{
    __shared__ float4 row_weights[MAX_SHRINK_TAPS + ROW_GROUP];
    __shared__ float4 columns[COLUMN_PLACES]; /* the rows of one sample lie together */
    axis_tables across = tables_of(&task, 0), down = tables_of(&task, 1);
    int bands = task.stage.load.bands, left = blockIdx.x * width, top = blockIdx.y * SHRINK_ROWS;
    int rows = min(SHRINK_ROWS, task.rect.height - top);
    width = min(width, task.rect.width - left);

    int first_row = down.first[top], row_count = down.first[top + rows - 1] + down.taps - first_row;
    int origin = (across.first[left] - task.input.rect.x) * bands / 4;
    int end = (across.first[left + width - 1] + across.taps - task.input.rect.x) * bands;
    int own_row = top + min((int)threadIdx.x % SHRINK_ROWS, rows - 1);
#pragma unroll 1
    for (int i = threadIdx.x; i < (row_count + ROW_GROUP) * SHRINK_ROWS; i += BLOCK_THREADS) {
        uint32_t tap = i / SHRINK_ROWS + first_row - down.first[own_row];
        ((float *)row_weights)[i] = tap < down.taps ? down.weights_of(own_row)[tap] * GAIN<T> : 0;
    }
    __syncthreads();

    if (4 * (origin + (int)threadIdx.x) < end) {
        float x = origin + threadIdx.x + 0.5F, y = first_row - task.input.rect.y + 0.5F;
        float4 sums[4] = {};
#pragma unroll 1
        for (int j = 0; j < row_count; j += ROW_GROUP, y += ROW_GROUP) {
            TX_UNROLL
            for (int k = 0; k < ROW_GROUP; k++) {
                float4 samples = fetch_samples(&task, x, y + k), weights = row_weights[j + k];
                sums[0] = weigh(samples.x, weights, sums[0]);
                sums[1] = weigh(samples.y, weights, sums[1]);
                sums[2] = weigh(samples.z, weights, sums[2]);
                sums[3] = weigh(samples.w, weights, sums[3]);
            }
        }
        TX_UNROLL
        for (int i = 0; i < 4; i++)
            columns[column_place(4 * threadIdx.x) + i] = sums[i];
    }
    __syncthreads();

    for (int s = left * bands + threadIdx.x; s < (left + width) * bands; s += BLOCK_THREADS) {
        int x = s / bands, at = (across.first[x] - task.input.rect.x - x) * bands + s - 4 * origin;
        const float *weights = across.weights_of(x);
        float4 sums = {};
        asm("" : "+l"(weights)); /* or its address is worked out again for each tap */
#pragma unroll 8
        for (int t = 0; t < across.taps; t++, at += bands)
            sums = weigh(__ldg(weights++), columns[column_place(at)], sums);
        const four_samples<T> results(raised<T>(sums));
        uint8_t *dst = task.dst + (size_t)top * task.pitch + s * sizeof(T);
        TX_UNROLL
        for (int r = 0; r < SHRINK_ROWS; r++)
            if (r < rows)
                *(T *)(dst + r * task.pitch) = results[r];
        for (int r = 0; IS_FLOAT<T> && !are_finite(sums) && r < rows; r++)
            resize_with_missing(&task, s, top + r);
    }
}

enum {
    ENLARGE_SPAN = BLOCK_THREADS,
    ENLARGE_GROUPS = BLOCK_THREADS / (ENLARGE_SPAN / 4),
    MAX_ENLARGE_ROWS = 64
};

/* A block makes `rows` rows of ENLARGE_SPAN samples from at most `most_rows` input rows of `stride`
 * samples. In the vertical pass a thread keeps its taps in registers from one row to the next. */
template <typename T, int TAPS>
__global__ static void __launch_bounds__(BLOCK_THREADS)
    enlarge(const __grid_constant__ tx_task task, int rows, int most_rows, int stride)
{
    extern __shared__ float4 shared[];
    __shared__ float row_weights[MAX_ENLARGE_ROWS][TAPS];
    __shared__ int row_firsts[MAX_ENLARGE_ROWS];
    float *middle = (float *)shared, *input = middle + most_rows * ENLARGE_SPAN;
    axis_tables across = tables_of(&task, 0), down = tables_of(&task, 1);
    int bands = task.stage.load.bands, left = blockIdx.x * ENLARGE_SPAN, top = blockIdx.y * rows;
    int samples = min((int)ENLARGE_SPAN, task.rect.width * bands - left),
        group_rows = (rows + ENLARGE_GROUPS - 1) / ENLARGE_GROUPS;
    rows = min(rows, task.rect.height - top);

    int first_row = down.first[top], row_count = down.first[top + rows - 1] + TAPS - first_row;
    int origin = (across.first[left / bands] - task.input.rect.x) * bands / 4;
    int elements =
        ((across.first[(left + samples - 1) / bands] + TAPS - task.input.rect.x) * bands + 3) / 4 -
        origin;
    bool any_missing = false;
    for (int j = threadIdx.x / 32; j < row_count; j += BLOCK_THREADS / 32) {
        for (int i = threadIdx.x % 32; i < elements; i += 32) {
            float4 four =
                fetch_samples(&task, origin + i + 0.5F, first_row - task.input.rect.y + j + 0.5F);
            ((float4 *)(input + j * stride))[i] = four;
            any_missing |= IS_FLOAT<T> && !are_finite(four);
        }
    }
    for (int i = threadIdx.x; i < rows * TAPS; i += BLOCK_THREADS)
        (&row_weights[0][0])[i] = down.weights_of(top + i / TAPS)[i % TAPS];
    if (threadIdx.x < rows)
        row_firsts[threadIdx.x] = down.first[top + threadIdx.x] - first_row;
    if (__syncthreads_or(any_missing) && IS_FLOAT<T>) {
        for (int y = top; threadIdx.x < samples && y < top + rows; y++)
            resize_with_missing(&task, left + threadIdx.x, y);
        return;
    }

    int s = left + min((int)threadIdx.x, samples - 1), x = s / bands;
    const float *line =
        input + (across.first[x] - task.input.rect.x) * bands + s % bands - 4 * origin;
    float weights[TAPS];
    TX_UNROLL
    for (int t = 0; t < TAPS; t++)
        weights[t] = across.weights_of(x)[t] * GAIN<T>;
    for (int j = 0; j < row_count; j++, line += stride) {
        float sum = 0;
        TX_UNROLL
        for (int t = 0; t < TAPS; t++)
            sum = fmaf(weights[t], line[t * bands], sum);
        middle[j * ENLARGE_SPAN + threadIdx.x] = sum;
    }
    __syncthreads();

    int element = threadIdx.x % (ENLARGE_SPAN / 4), count = samples - 4 * element,
        y = threadIdx.x / (ENLARGE_SPAN / 4) * group_rows;
    bool whole = count >= 4 && rows_are_aligned<T>(&task);
    s = left + 4 * element;
    uint8_t *dst = task.dst + (size_t)(top + y) * task.pitch + s * sizeof(T);
    for (int end = count > 0 ? min(y + group_rows, rows) : 0; y < end;) {
        int first = row_firsts[y];
        float4 taps[TAPS];
        TX_UNROLL
        for (int t = 0; t < TAPS; t++)
            taps[t] = ((float4 *)(middle + (first + t) * ENLARGE_SPAN))[element];
        for (; y < end && row_firsts[y] == first; y++, dst += task.pitch) {
            float4 sum = {};
            TX_UNROLL
            for (int t = 0; t < TAPS; t++)
                sum = weigh(row_weights[y][t], taps[t], sum);
            store_samples((T *)dst, raised<T>(sum), count, whole);
        }
    }
}

/* No run of `outputs` along axis `a` reads more inputs than this. */
static int64_t most_inputs(const tx_stage *stage, int a, int outputs)
{
    return tx_divide_up((int64_t)(outputs - 1) * stage->axis[a].size,
                        a ? stage->height : stage->width) +
           stage->axis[a].taps;
}

template <typename T> static bool launch_shrink(const tx_task *task, cudaStream_t stream)
{
    const tx_stage *stage = &task->stage;
    int64_t room = (SHRINK_SPAN - 3) / stage->load.bands - stage->axis[0].taps;
    int width = (int)TX_MIN(room * stage->width / stage->axis[0].size + 1, task->rect.width);
    if (room < stage->axis[0].taps || most_inputs(stage, 1, SHRINK_ROWS) > MAX_SHRINK_TAPS)
        return false;
    shrink<T><<<dim3(tx_divide_up(task->rect.width, width),
                     tx_divide_up(task->rect.height, SHRINK_ROWS)),
                BLOCK_THREADS, 0, stream>>>(*task, width);
    return true;
}

template <typename T> static bool launch_enlarge(const tx_task *task, cudaStream_t stream)
{
    const tx_stage *stage = &task->stage;
    int bands = stage->load.bands, taps = stage->axis[0].taps, rows = MAX_ENLARGE_ROWS;
    int64_t stride = tx_round_up(most_inputs(stage, 0, ENLARGE_SPAN / bands + 2) * bands + 3, 4);
    auto shared_size = [&] {
        return most_inputs(stage, 1, rows) * (stride + ENLARGE_SPAN) * sizeof(float);
    };
    while (rows > ENLARGE_GROUPS && shared_size() > SHARED_SIZE * 3 / 4)
        rows /= 2;
    if (taps != stage->axis[1].taps || taps % 2 || taps > 6 || shared_size() > SHARED_SIZE * 3 / 4)
        return false;
    dim3 blocks(tx_divide_up((int64_t)task->rect.width * bands, ENLARGE_SPAN),
                tx_divide_up(task->rect.height, rows));
    (taps == 2   ? enlarge<T, 2>
     : taps == 4 ? enlarge<T, 4>
                 : enlarge<T, 6>)<<<blocks, BLOCK_THREADS, shared_size(), stream>>>(
        *task, rows, (int)most_inputs(stage, 1, rows), (int)stride);
    return true;
}

bool tx_launch_fused_resize(const tx_task *task, const tx_launch *launch)
{
    const tx_stage *stage = &task->stage;
    tx_rect taps = launch->taps, window = task->input.rect;
    bool inside = taps.x >= window.x && taps.y >= window.y &&
                  taps.x + taps.width <= stage->axis[0].size &&
                  taps.y + taps.height <= stage->axis[1].size;
    if (!is_plain(stage) || !inside || task->input.group != 4 || task->input.linear ||
        task->rect.height > MOST_BLOCKS_DOWN)
        return false;
#define LAUNCH(T) \
    (stage->columns_first ? launch_shrink<T> : launch_enlarge<T>)(task, launch->stream)
    return WITH_SAMPLE_TYPE(stage, LAUNCH);
}
