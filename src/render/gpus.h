/* Which device a worker uses. `auto` leaves CUDA alone for small work, and for large work starts it
 * in the background while the CPU goes on; both give the same bits. */
#pragma once

#include "render/worker.h"

#include <pthread.h>
#include <stdatomic.h>

enum { TX_MAX_GPUS = 64 };

struct tx_gpus {
    struct tx_context *context;
    pthread_mutex_t lock;
    pthread_t starter;
    bool starting;           /* `starter` has been made */
    atomic_bool started;     /* and has finished */
    atomic_int ready;        /* how many GPUs `auto` can use now */
    int usable[TX_MAX_GPUS]; /* and which */
    atomic_bool given_up;
    int first; /* the first that opens, once it is `chosen` */
    bool chosen;
};

/* Fails, with the reason, unless there is such a GPU. Turns TX_ANY_GPU into one that works. */
bool tx_gpus_require(struct tx_gpus *gpus, int *index, struct tx_error *err);
void tx_gpus_close(struct tx_gpus *gpus);

/* Whether tx_choose_renderer would now try a GPU. Cheap, and does not block. */
bool tx_gpu_at_hand(const struct tx_worker *worker, bool exact_on_gpu);

/* The renderer for a worker's next piece. `exact_on_gpu` is false if a GPU's bits could differ. */
bool tx_choose_renderer(struct tx_worker *worker, bool exact_on_gpu, struct tx_renderer **renderer,
                        struct tx_error *err);

/* After a GPU has failed with `err`: whether the work is to go on with the CPU. */
bool tx_leave_gpu(struct tx_worker *worker, const struct tx_error *err);
