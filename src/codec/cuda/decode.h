/* Launches the decoder of kernels/decode. */
#pragma once

#include "kernels/decode/packed.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Once for each GPU, while it is the thread's current one. */
cudaError_t tx_prepare_decoder(void);

/* Queues at most TX_PAGES_AT_ONCE pages, whose descriptions lie in pinned memory. Each block's
 * outcome is written as soon as its samples can be read, while other blocks may still run. */
cudaError_t tx_launch_decoder(const struct tx_decoding *const *pages, int count,
                              cudaStream_t stream);

#ifdef __cplusplus
}
#endif
