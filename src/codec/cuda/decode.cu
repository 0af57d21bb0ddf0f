#include "codec/cuda/decode.h"
#include "kernels/decode/block.h"

namespace
{

struct page_list {
    const tx_decoding *pages[TX_PAGES_AT_ONCE];
    uint32_t ends[TX_PAGES_AT_ONCE]; /* of each page's blocks */
};

struct shared_memory {
    tx_decoder_team team;
    tx_decoding page;
};
static_assert(sizeof(shared_memory) <= 64 << 10);

__global__ void __launch_bounds__(TX_TEAM_SIZE, 2) decode(const __grid_constant__ page_list list)
{
    extern __shared__ shared_memory shared[];
    int page = 0;
    while (list.ends[page] <= blockIdx.x)
        page++;
    uint32_t block = blockIdx.x - (page ? list.ends[page - 1] : 0);
    if (threadIdx.x < sizeof(tx_decoding) / sizeof(uint32_t))
        ((uint32_t *)&shared->page)[threadIdx.x] =
            ((const uint32_t *)list.pages[page])[threadIdx.x];
    __syncthreads();

    tx_block_outcome outcome = tx_team_decode(&shared->team, &shared->page, block);
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence_system();
        *(volatile uint8_t *)&shared->page.outcomes[block] = outcome;
    }
}

} // namespace

cudaError_t tx_prepare_decoder(void)
{
    return cudaFuncSetAttribute(decode, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                sizeof(shared_memory));
}

cudaError_t tx_launch_decoder(const tx_decoding *const *pages, int count, cudaStream_t stream)
{
    page_list list = {};
    uint32_t blocks = 0;
    for (int i = 0; i < count; i++) {
        list.pages[i] = pages[i];
        list.ends[i] = blocks += (uint32_t)tx_block_count(&pages[i]->layout);
    }
    decode<<<blocks, TX_TEAM_SIZE, sizeof(shared_memory), stream>>>(list);
    return cudaGetLastError();
}
