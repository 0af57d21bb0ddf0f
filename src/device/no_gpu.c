#include "device/gpu.h"

int tx_gpu_runtime_version(void)
{
    return 0;
}

struct tx_gpu_costs tx_gpu_costs(void)
{
    return (struct tx_gpu_costs){INFINITY, INT64_MAX};
}

bool tx_gpu_count(int *count, struct tx_error *err)
{
    *count = 0;
    return tx_fail(err, "this texel was built without CUDA");
}

bool tx_gpu_describe(int index, struct tx_gpu_facts *, struct tx_error *err)
{
    return tx_gpu_count(&index, err);
}

bool tx_card_open(int index, struct tx_card **card, struct tx_error *err)
{
    *card = NULL;
    return tx_gpu_count(&index, err);
}
