/* `texel devices --check`: command lines run on generated images, on each device. */
#pragma once

#include "device/gpu.h"
#include "render/render.h"

struct tx_verdict {
    struct tx_renderer renderer;
    struct tx_card *card; /* NULL for a CPU */
    char name[128];
    int kernels, kernels_differing;
    int readings, readings_differing;
    char first[256]; /* what differed first */
};

/* Compares each verdict's device with the portable code. False only if something could not run. */
bool tx_self_check(struct tx_verdict *verdicts, int count, struct tx_error *err);
