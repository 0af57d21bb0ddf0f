/* Which device does a piece of work. `auto` leaves CUDA alone for small work, and for large work
 * starts it in the background while the CPU goes on; both give the same bits. */
#pragma once

#include "device/queue.h"
#include "render/worker.h"

#include <stdatomic.h>

enum { TX_MAX_GPUS = 64 };

/* One GPU, and the renderers that workers borrow to use it. */
struct tx_gpu_share {
    struct tx_card *card;
    struct tx_queue *queue;
    struct tx_lent_renderer *idle;
    int renderers;
    pthread_cond_t returned;
};

struct tx_gpus {
    struct tx_context *context; /* for `starter` */
    pthread_mutex_t lock;
    struct tx_gpu_share shares[TX_MAX_GPUS];
    pthread_t starter;
    bool starting; /* `starter` has been made */
    bool joined;
    atomic_bool started;     /* and has finished */
    atomic_int ready;        /* how many GPUs `auto` can use now */
    int usable[TX_MAX_GPUS]; /* and which */
    atomic_bool given_up;
    atomic_int pages_beside; /* that the CPU has taken because a queue was full */
    int first;               /* the first that opens, once it is `chosen` */
    bool chosen;
};

/* Fails, with the reason, unless there is such a GPU. Turns TX_ANY_GPU into one that works. */
bool tx_gpus_require(struct tx_gpus *gpus, int *index, struct tx_error *err);
void tx_gpus_close(struct tx_gpus *gpus);

/* Under `auto`, starts CUDA if the run has that many `seconds` left which a GPU could save. */
void tx_gpus_expect(struct tx_worker *worker, double seconds);

/* Whether tx_borrow_renderer would now try a GPU. Cheap, and does not block. Work that does not
 * `suit` one, by its size or because its bits could differ, goes there only if the user says so. */
bool tx_gpu_at_hand(const struct tx_worker *worker, bool suits);

/* The GPU that a worker uses while one is at hand, and its queue. */
int tx_gpu_of(const struct tx_worker *worker);
bool tx_gpu_queue(struct tx_worker *worker, int gpu, struct tx_queue **queue, struct tx_error *err);

/* A renderer for one piece of work, on `gpu` unless that is TX_ANY_GPU. It may wait for one. */
bool tx_borrow_renderer(struct tx_worker *worker, bool suits, int gpu,
                        struct tx_renderer **renderer, struct tx_error *err);
void tx_return_renderer(struct tx_worker *worker, struct tx_renderer *renderer);

/* After a GPU has failed with `err`: whether the work is to go on with the CPU. */
bool tx_leave_gpu(struct tx_worker *worker, const struct tx_error *err);
