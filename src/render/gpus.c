#include "render/gpus.h"

#include "base/context.h"
#include "base/machine.h"
#include "device/cpu.h"

#include <stdlib.h>
#include <time.h>

/* What a renderer may come to on a card, with its windows, textures and scratch. */
#define RENDERER_MEMORY ((size_t)384 << 20)

/* Pinned memory beyond this holds more pages than a queue can use. */
#define MOST_PINNED_MEMORY ((size_t)1 << 30)

struct tx_lent_renderer {
    struct tx_renderer renderer;
    struct tx_gpu_share *share;
    struct tx_lent_renderer *next;
};

/* Only one thread at a time may try a GPU that is not open. */
static bool try_gpu(struct tx_gpus *gpus, int index, struct tx_error *err)
{
    struct tx_gpu_share *share = &gpus->shares[index];
    if (!share->card)
        share->returned = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    return share->card || tx_card_open(index, &share->card, err);
}

bool tx_gpus_require(struct tx_gpus *gpus, int *index, struct tx_error *err)
{
    int count;
    struct tx_error cause;
    if (!tx_gpu_count(&count, &cause))
        return tx_fail_usage(err, "-d gpu: %s", cause.cause);
    count = TX_MIN(count, TX_MAX_GPUS);
    if (*index >= count)
        return tx_fail_usage(err, "-d gpu:%d: there %s %d, counted from 0", *index,
                             count == 1 ? "is only" : "are only", count);
    if (gpus->starting && !gpus->joined)
        gpus->joined = pthread_join(gpus->starter, NULL) == 0;
    /* The last is not tried, so that whatever is wrong with it is told when it is used. */
    while (*index == TX_ANY_GPU && !gpus->chosen && gpus->first < count - 1 &&
           !try_gpu(gpus, gpus->first, &cause))
        gpus->first++;
    if (*index == TX_ANY_GPU) {
        gpus->chosen = true;
        *index = gpus->first;
    }
    return true;
}

static void give_up(struct tx_gpus *gpus, const struct tx_error *err)
{
    if (!atomic_exchange(&gpus->given_up, true))
        tx_notice(NULL, "%s; the CPU takes over, with the same results", err->cause);
}

/* Opens each GPU once, so that no worker waits for its context to be made. */
static void open_each_gpu(struct tx_gpus *gpus)
{
    struct tx_error err;
    int count;
    if (!tx_gpu_count(&count, &err))
        return;
    int unusable = -1;
    for (int index = 0; index < TX_MIN(count, TX_MAX_GPUS); index++) {
        if (try_gpu(gpus, index, &err)) {
            gpus->usable[gpus->ready] = index;
            gpus->ready++;
        } else {
            unusable = index;
        }
    }
    if (unusable >= 0 && gpus->ready)
        tx_notice(NULL, "gpu:%d is left out: %s", unusable, err.cause);
    else if (unusable >= 0)
        give_up(gpus, &err);
}

static void *start_gpus(void *argument)
{
    struct tx_gpus *gpus = argument;
    struct tx_context_frame frame = tx_context_enter(gpus->context);
    open_each_gpu(gpus);
    tx_context_leave(frame);
    gpus->started = true;
    return NULL;
}

/* CUDA takes twice as long to start while every core is busy, so one worker in four waits. */
static void give_way(const struct tx_worker *worker)
{
    enum { NAP = 2000000 }; /* nanoseconds */
    const struct tx_gpus *gpus = worker->gpus;
    while (worker->index % 4 == 3 && !gpus->ready && !gpus->started && !tx_interruption())
        nanosleep(&(struct timespec){.tv_nsec = NAP}, NULL);
}

void tx_gpus_expect(struct tx_worker *worker, double seconds)
{
    struct tx_gpus *gpus = worker->gpus;
    if (worker->settings->device != TX_DEVICE_AUTO || seconds < tx_gpu_costs().start_seconds)
        return;
    pthread_mutex_lock(&gpus->lock);
    if (!gpus->starting)
        gpus->starting = tx_start_thread(&gpus->starter, start_gpus, gpus);
    bool starting = gpus->starting;
    pthread_mutex_unlock(&gpus->lock);
    if (starting)
        give_way(worker);
}

/* Judges the rest of the run by the part that is done. */
static void extrapolate(struct tx_worker *worker)
{
    double fraction = tx_progress_fraction(worker->progress);
    /* Samples must still be read and copied to the GPU, which eats up a gain that is small beside
     * them. */
    double spent = ((double)worker->progress->computing - (double)worker->progress->reading / 2) /
                   worker->settings->threads / 1e9;
    /* The first moments say little about the rest. */
    if (fraction > 0 && spent >= tx_gpu_costs().start_seconds / 25)
        tx_gpus_expect(worker, spent * (1 - fraction) / fraction);
}

void tx_gpus_close(struct tx_gpus *gpus)
{
    if (gpus->starting && !gpus->joined)
        pthread_join(gpus->starter, NULL);
    for (struct tx_gpu_share *share = gpus->shares; share < gpus->shares + TX_MAX_GPUS; share++) {
        tx_queue_close(share->queue);
        for (struct tx_lent_renderer *lent = share->idle, *next; lent; lent = next) {
            next = lent->next;
            tx_renderer_close(&lent->renderer);
            free(lent);
        }
        if (share->card)
            share->card->close(share->card);
    }
}

bool tx_gpu_at_hand(const struct tx_worker *worker, bool suits)
{
    enum tx_device_choice choice = worker->settings->device;
    return choice == TX_DEVICE_GPU ||
           (choice == TX_DEVICE_AUTO && suits && worker->gpus->ready && !worker->gpus->given_up);
}

int tx_gpu_of(const struct tx_worker *worker)
{
    return worker->settings->device == TX_DEVICE_GPU
               ? worker->settings->gpu
               : worker->gpus->usable[worker->index % worker->gpus->ready];
}

bool tx_gpu_queue(struct tx_worker *worker, int gpu, struct tx_queue **queue, struct tx_error *err)
{
    struct tx_gpus *gpus = worker->gpus;
    struct tx_gpu_share *share = &gpus->shares[gpu];
    size_t pinned =
        TX_MIN(worker->settings->memory / 4 / TX_MAX(gpus->ready, 1), MOST_PINNED_MEMORY);
    pthread_mutex_lock(&gpus->lock);
    bool open = share->queue ||
                (try_gpu(gpus, gpu, err) && tx_queue_open(share->card, pinned, &share->queue, err));
    *queue = share->queue;
    pthread_mutex_unlock(&gpus->lock);
    return open;
}

/* The queue has half of the card, and the renderers the rest. */
static struct tx_lent_renderer *wait_for_renderer(struct tx_worker *worker,
                                                  struct tx_gpu_share *share)
{
    size_t most = TX_CLAMP(share->card->free_memory / 2 / RENDERER_MEMORY, 1,
                           (size_t)TX_MAX(worker->settings->threads, 4));
    while (!share->idle && (size_t)share->renderers >= most)
        pthread_cond_wait(&share->returned, &worker->gpus->lock);
    struct tx_lent_renderer *lent = share->idle ? share->idle : calloc(1, sizeof *lent);
    if (lent) {
        share->renderers += !share->idle;
        share->idle = lent->next;
        lent->share = share;
    }
    return lent;
}

static bool borrow_from_gpu(struct tx_worker *worker, int gpu, struct tx_renderer **renderer,
                            struct tx_error *err)
{
    struct tx_gpus *gpus = worker->gpus;
    struct tx_gpu_share *share = &gpus->shares[gpu];
    pthread_mutex_lock(&gpus->lock);
    bool open = try_gpu(gpus, gpu, err);
    struct tx_lent_renderer *lent = open ? wait_for_renderer(worker, share) : NULL;
    pthread_mutex_unlock(&gpus->lock);
    if (!lent)
        return open && tx_fail_memory(err);

    *renderer = &lent->renderer;
    struct tx_device **device = &lent->renderer.device;
    if (*device && (*device)->binding != worker->settings->binding)
        tx_renderer_close(*renderer);
    if (*device || share->card->open_device(share->card, worker->settings->binding, device, err))
        return true;
    tx_return_renderer(worker, *renderer);
    return false;
}

bool tx_borrow_renderer(struct tx_worker *worker, bool suits, int gpu,
                        struct tx_renderer **renderer, struct tx_error *err)
{
    if (tx_gpu_at_hand(worker, suits)) {
        if (borrow_from_gpu(worker, gpu == TX_ANY_GPU ? tx_gpu_of(worker) : gpu, renderer, err))
            return true;
        if (!tx_leave_gpu(worker, err))
            return false;
    } else if (suits) {
        extrapolate(worker);
    }
    *renderer = &worker->cpu;
    return worker->cpu.device || tx_cpu_open(tx_isa_chosen(), &worker->cpu.device, err);
}

void tx_return_renderer(struct tx_worker *worker, struct tx_renderer *renderer)
{
    if (renderer == &worker->cpu)
        return;
    struct tx_lent_renderer *lent = (struct tx_lent_renderer *)renderer;
    pthread_mutex_lock(&worker->gpus->lock);
    lent->next = lent->share->idle;
    lent->share->idle = lent;
    pthread_cond_signal(&lent->share->returned);
    pthread_mutex_unlock(&worker->gpus->lock);
}

bool tx_leave_gpu(struct tx_worker *worker, const struct tx_error *err)
{
    if (worker->settings->device != TX_DEVICE_AUTO)
        return false;
    give_up(worker->gpus, err);
    return true;
}
