#include "device/gpu.h"

int tx_gpu_runtime_version(void)
{
    return 0;
}

double tx_gpu_start_seconds(void)
{
    return INFINITY;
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

bool tx_gpu_open(int index, enum tx_binding, struct tx_device **device, struct tx_error *err)
{
    *device = NULL;
    return tx_gpu_count(&index, err);
}
