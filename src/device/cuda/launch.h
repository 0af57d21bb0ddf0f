/* The launchers: CUDA C++, called from the host's C. */
#pragma once

#include "kernels/stage.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each queues a task whose input is a texture, using `scratch` of the size that it asks for when
 * given NULL. */
struct tx_launch {
    cudaStream_t stream;
    struct tx_rect taps; /* tx_tap_rect of the task, whose tables the host cannot read */
    uint8_t *scratch;
    size_t scratch_size;
};

typedef cudaError_t tx_launcher(const struct tx_task *task, struct tx_launch *launch);

tx_launcher tx_launch_float, tx_launch_double, tx_launch_bits;

/* Queues the task and is true, if it is of a kind that one kernel can do. */
bool tx_launch_fused_resize(const struct tx_task *task, const struct tx_launch *launch);

/* A fused warp needs its window in a texture for gathers, which no other kernel can read. */
bool tx_can_fuse_warp(const struct tx_stage *stage);
cudaError_t tx_launch_fused_warp(const struct tx_task *task, cudaStream_t stream);

/* Channels that the texture unit filters together: at most four, held as 1, 2 or 4. */
struct tx_channel_group {
    int first, count, held;
};

/* Copies a group of the window's channels to packed rows at `dst`. */
cudaError_t tx_launch_split(const struct tx_task *task, struct tx_channel_group group, uint8_t *dst,
                            cudaStream_t stream);

/* hw-linear for that group, whose filtering texture is `texture`. */
cudaError_t tx_launch_hardware(const struct tx_task *task, struct tx_channel_group group,
                               cudaTextureObject_t texture, cudaStream_t stream);

/* tex2D at `count` points, into that group's place among `channels` readings for each. */
cudaError_t tx_launch_probe(cudaTextureObject_t texture, struct tx_channel_group group,
                            const float *points, int count, int channels, float *readings,
                            cudaStream_t stream);

#ifdef __cplusplus
}
#endif
