/* An affine warp with an unwidened filter in one launch. The texture holds the window's bytes as
 * 32-bit words, so that one gather brings two words of each of two rows, whatever the samples. */
#include "device/cuda/fused.cuh"
#include "kernels/warp.h"

/* Each 32 threads make SQUAD x 4 outputs at a time, which lie close together in the input at any
 * angle, and then step to the right. */
constexpr int SQUAD = 8, STEPS = 8, BLOCK_ROWS = BLOCK_THREADS / SQUAD, FARTHEST_POINT = 1 << 29;

/* Sample `i` of a run of words, as fused.cuh takes samples. */
template <typename T> TX_DEVICE float sample_in(const uint32_t *words, int i)
{
    constexpr int PER_WORD = 4 / sizeof(T);
    uint32_t word = words[i / PER_WORD], part = i % PER_WORD;
    return __uint_as_float(IS_FLOAT<T>      ? word
                           : sizeof(T) == 2 ? __byte_perm(word, 0, 0x4410 + 0x22 * part)
                                            : __byte_perm(word, 0, 0x4440 + part));
}

/* The TAPS x TAPS texels from (x, y) of the window on. */
template <typename T, int BANDS, int TAPS> struct patch {
    static constexpr int TEXEL = sizeof(T) * BANDS, MOST_SKEW = TEXEL % 2 ? 3 : TEXEL % 4;
    static constexpr int WORDS = (TAPS * TEXEL + MOST_SKEW + 7) / 8 * 2;
    uint32_t rows[TAPS][WORDS];

    __device__ patch(cudaTextureObject_t texture, uint32_t x, uint32_t y)
    {
        /* A gather at the corner that four words share gives them from the lower left round. */
        float left = (float)(MOST_SKEW ? x * TEXEL / 4 + 1 : x * (TEXEL / 4) + 1),
              top = (float)(y + 1);
        TX_UNROLL
        for (int j = 0; j < TAPS; j += 2) {
            TX_UNROLL
            for (int i = 0; i < WORDS; i += 2) {
                uint4 four = tex2Dgather<uint4>(texture, i ? left + i : left, j ? top + j : top);
                rows[j + 1][i] = four.x;
                rows[j + 1][i + 1] = four.y;
                rows[j][i + 1] = four.z;
                rows[j][i] = four.w;
            }
        }
        TX_UNROLL
        for (int j = 0; MOST_SKEW && j < TAPS; j++) {
            TX_UNROLL
            for (int i = 0; i < WORDS; i++)
                rows[j][i] =
                    __funnelshift_r(rows[j][i], rows[j][TX_MIN(i + 1, WORDS - 1)], 8 * TEXEL * x);
        }
    }

    __device__ tx_quad operator()(int i, int j) const
    {
        tx_quad texel = {};
        TX_UNROLL
        for (int c = 0; c < BANDS; c++)
            texel.lane[c] = sample_in<T>(rows[j], i * BANDS + c);
        return texel;
    }
};

/* As a sum, and NaN where it is missing. */
template <typename T> TX_DEVICE tx_quad border_texel(const tx_task *task)
{
    tx_quad texel;
    TX_UNROLL
    for (int c = 0; c < 4; c++) {
        float value =
            (float)TX_TABLE(double, task, task->stage.border)[min(c, task->stage.load.bands - 1)];
        texel.lane[c] = tx_is_finite(value) ? value * SCALE<T> : TX_REAL_NAN;
    }
    return texel;
}

/* The values, or the missing plane, of the texel for which tx_window_address gave (i, j). */
template <typename T> TX_DEVICE tx_quad any_texel(const tx_task *task, int i, int j, int plane)
{
    constexpr int PER_WORD = 4 / sizeof(T);
    int bands = task->stage.load.bands;
    tx_quad texel = border_texel<T>(task), missing = {};
    TX_UNROLL
    for (int c = 0; c < 4; c++) {
        uint32_t s = i * bands + min(c, bands - 1),
                 word = tex2D<uint32_t>(task->input.texture, s / PER_WORD + 0.5F, j + 0.5F);
        if (i != TX_OUTSIDE && j != TX_OUTSIDE)
            texel.lane[c] = sample_in<T>(&word, s % PER_WORD) * GAIN<T>;
    }
    if (IS_FLOAT<T> && tx_mark_missing(&task->stage.load, texel.lane, 4, 1))
        tx_split_missing(texel.lane, missing.lane, 4);
    return plane ? missing : texel;
}

/* An output at the edge, or by a missing sample, as tx_warp_texel makes it. */
template <typename T>
__device__ __noinline__ static tx_quad any_output(const tx_task *task, double x, double y)
{
    const tx_warp *warp = &task->stage.warp;
    double point[2] = {x, y};
    if (!tx_warp_settle(&task->stage, warp->footprint.reach, point))
        return border_texel<T>(task);
    int index[2][2 * TX_MAX_RADIUS];
    float weights[4 * TX_MAX_RADIUS],
        scale = tx_unit_address(warp->filter, task, point, index, weights);
    tx_quad planes[2] = {};
    for (int plane = 0; plane <= IS_FLOAT<T>; plane++) {
#define ANY_TAP(i, j) any_texel<T>(task, index[0][i], index[1][j], plane)
        TX_UNIT_SUM(planes[plane], 2 * tx_filter_radius(warp->filter), weights, 1, scale, ANY_TAP);
    }
    tx_join_missing(planes[0].lane, planes[1].lane, 4);
    return planes[0];
}

TX_DEVICE float4 lanes_of(tx_quad quad)
{
    return {quad.lane[0], quad.lane[1], quad.lane[2], quad.lane[3]};
}

/* One thread's outputs, and where their taps lie. */
template <typename T, int BANDS, tx_filter_id FILTER> struct walk {
    static constexpr int TAPS = FILTER == TX_LINEAR ? 2 : FILTER == TX_CUBIC ? 4 : 6;
    const tx_task *task;
    int x, y;
    T *dst;

    struct place {
        double point[2];
        uint32_t first[2]; /* in the window */
        float fraction[2];
    };

    __device__ explicit walk(const tx_task *task)
        : task(task), x(blockIdx.x * SQUAD * STEPS + threadIdx.x),
          y(blockIdx.y * BLOCK_ROWS + threadIdx.y),
          dst((T *)(task->dst + y * task->pitch) + (size_t)x * BANDS)
    {
    }

    __device__ __forceinline__ place place_of(int step) const
    {
        place at;
        double centre = task->rect.x + x + 0.5;
        TX_UNROLL
        for (int a = 0; a < 2; a++) {
            at.point[a] =
                tx_matrix_row(task->stage.warp.matrix + 3 * a,
                              step ? centre + step * SQUAD : centre, task->rect.y + y + 0.5);
            /* Adding 1.5 * 2^52 leaves an integer in the low bits. */
            double whole =
                0x1.8p52 + (2 - TAPS / 2 - (a ? task->input.rect.y : task->input.rect.x));
            double shifted = at.point[a] - 0.5, base = __dadd_rd(shifted, whole);
            at.first[a] = __double2loint(base) - 1;
            at.fraction[a] = (float)(shifted - (base - whole));
        }
        return at;
    }

    /* Whether every tap lies in the window, and before any seam in it. */
    __device__ __forceinline__ bool is_inner(const place &at) const
    {
        tx_rect window = task->input.rect;
        int width = min(window.width, task->stage.axis[0].size - window.x),
            height = min(window.height, task->stage.axis[1].size - window.y);
        return at.first[0] < max(width - TAPS + 1, 0) && at.first[1] < max(height - TAPS + 1, 0);
    }

    /* Makes an inner output as tx_unit_taps describes it. False if it met a missing sample. */
    __device__ __forceinline__ bool make_inner(const place &at, int step) const
    {
        patch<T, BANDS, TAPS> texels(task->input.texture, at.first[0], at.first[1]);
        float weights[2 * TAPS];
        const float share = IS_FLOAT<T> ? tx_unit_share(0) : 1; /* integers need no headroom */
        float total = tx_unit_weights(FILTER, at.fraction[0], share, weights, 1) *
                      tx_unit_weights(FILTER, at.fraction[1], 1, weights + TAPS, 1);
        TX_UNROLL
        for (int t = 0; t < TAPS; t++)
            weights[t] *= GAIN<T>;
        tx_quad sum; /* linear weights sum to their share exactly */
        TX_UNIT_SUM(sum, TAPS, weights, 1, 1 / (FILTER == TX_LINEAR ? share : total), texels);
        store(sum, step);
        return !IS_FLOAT<T> || are_finite(lanes_of(sum));
    }

    __device__ __forceinline__ void store(tx_quad sum, int step) const
    {
        store_samples(dst + step * SQUAD * BANDS, lanes_of(sum), BANDS, BANDS == 4);
    }
};

template <typename T, int BANDS, tx_filter_id FILTER>
__device__ __noinline__ static void walk_with_care(const tx_task *task)
{
    walk<T, BANDS, FILTER> thread(task);
    for (int step = 0; step < STEPS && thread.x + step * SQUAD < task->rect.width; step++) {
        auto at = thread.place_of(step);
        if (!thread.is_inner(at) || !thread.make_inner(at, step))
            thread.store(any_output<T>(task, at.point[0], at.point[1]), step);
    }
}

/* Whether all points between two lie so far outside that they take the border's value. */
TX_DEVICE bool are_outside(const tx_stage *stage, const double from[2], const double to[2])
{
    bool outside = false;
    TX_UNROLL
    for (int a = 0; a < 2; a++) {
        double reach = stage->warp.footprint.reach[a];
        outside |=
            tx_address_has_outside(stage->axis[a].address) &&
            (fmax(from[a], to[a]) < -reach || fmin(from[a], to[a]) >= stage->axis[a].size + reach);
    }
    return outside;
}

/* What holds for a thread's first and last outputs holds between them, so most need no checks. */
template <typename T, int BANDS, tx_filter_id FILTER>
__global__ static void __launch_bounds__(BLOCK_THREADS, FILTER == TX_LANCZOS3 ? 3 : 4)
    warp(const __grid_constant__ tx_task task)
{
    walk<T, BANDS, FILTER> thread(&task);
    if (thread.y >= task.rect.height)
        return;
    auto first = thread.place_of(0), last = thread.place_of(STEPS - 1);
    bool done = thread.x + (STEPS - 1) * SQUAD < task.rect.width;
    if (done && thread.is_inner(first) && thread.is_inner(last)) {
#pragma unroll(FILTER == TX_LINEAR ? STEPS : 1)
        for (int step = 0; step < STEPS; step++)
            done &= thread.make_inner(thread.place_of(step), step);
    } else if (done && are_outside(&task.stage, first.point, last.point)) {
        tx_quad border = border_texel<T>(&task);
        TX_UNROLL
        for (int step = 0; step < STEPS; step++)
            thread.store(border, step);
    } else {
        done = false;
    }
    if (!done)
        walk_with_care<T, BANDS, FILTER>(&task);
}

template <typename T, int BANDS> static void launch_warp(const tx_task *task, cudaStream_t stream)
{
    tx_filter_id filter = task->stage.warp.filter;
    dim3 blocks(tx_divide_up(task->rect.width, SQUAD * STEPS),
                tx_divide_up(task->rect.height, BLOCK_ROWS));
    (filter == TX_LINEAR ? warp<T, BANDS, TX_LINEAR>
     : filter == TX_CUBIC
         ? warp<T, BANDS, TX_CUBIC>
         : warp<T, BANDS, TX_LANCZOS3>)<<<blocks, dim3(SQUAD, BLOCK_ROWS), 0, stream>>>(*task);
}

bool tx_can_fuse_warp(const tx_stage *stage)
{
    const tx_warp *warp = &stage->warp;
    bool near = true;
    for (const double *row = warp->matrix; row < warp->matrix + 6; row += 3)
        near &= fabs(row[0]) * stage->width + fabs(row[1]) * stage->height + fabs(row[2]) <
                FARTHEST_POINT;
    return stage->kind == TX_STAGE_WARP && warp->mapping == TX_AFFINE && warp->footprint.unit &&
           (warp->filter == TX_LINEAR || warp->filter == TX_CUBIC || warp->filter == TX_LANCZOS3) &&
           near && stage->load.bands != 2 && stage->load.bands <= 4 && is_plain(stage) &&
           stage->height <= MOST_BLOCKS_DOWN * BLOCK_ROWS;
}

cudaError_t tx_launch_fused_warp(const tx_task *task, cudaStream_t stream)
{
    int bands = task->stage.load.bands;
#define LAUNCH(T)                     \
    (bands == 1   ? launch_warp<T, 1> \
     : bands == 3 ? launch_warp<T, 3> \
                  : launch_warp<T, 4>)(task, stream)
    WITH_SAMPLE_TYPE(&task->stage, LAUNCH);
    return cudaGetLastError();
}
