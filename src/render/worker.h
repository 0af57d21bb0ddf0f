/* What one thread works with. */
#pragma once

#include "input/settings.h"
#include "render/progress.h"
#include "render/render.h"

struct tx_worker {
    struct tx_pool *pool;
    int index;     /* 0 is the thread that opened the pool */
    bool has_core; /* it is at one of tx_parallel_files' files */
    struct tx_renderer cpu;

    /* Shared by all. The settings change only between runs. */
    const struct tx_settings *settings;
    struct tx_gpus *gpus;
    struct tx_progress *progress;
};
