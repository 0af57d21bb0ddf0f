#include "render/gpus.h"

#include "base/context.h"
#include "device/cpu.h"
#include "device/gpu.h"

#include <time.h>

static bool try_gpu(int index, struct tx_error *err)
{
    struct tx_device *device;
    if (!tx_gpu_open(index, TX_BIND_ARRAY, &device, err))
        return false;
    device->close(device);
    return true;
}

bool tx_gpus_require(struct tx_gpus *gpus, int *index, struct tx_error *err)
{
    int count;
    struct tx_error cause;
    if (!tx_gpu_count(&count, &cause))
        return tx_fail_usage(err, "-d gpu: %s", cause.cause);
    if (*index >= count)
        return tx_fail_usage(err, "-d gpu:%d: there %s %d, counted from 0", *index,
                             count == 1 ? "is only" : "are only", count);
    /* The last is not tried, so that whatever is wrong with it is told when it is used. */
    while (*index == TX_ANY_GPU && !gpus->chosen && gpus->first < count - 1 &&
           !try_gpu(gpus->first, &cause))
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
    for (int index = 0; index < count && gpus->ready < TX_MAX_GPUS; index++) {
        if (try_gpu(index, &err)) {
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

/* CUDA takes twice as long to start while every core is busy, so one worker in eight waits. */
static void give_way(const struct tx_worker *worker)
{
    enum { NAP = 2000000 }; /* nanoseconds */
    const struct tx_gpus *gpus = worker->gpus;
    while (worker->index % 8 == 7 && !gpus->ready && !gpus->started && !tx_interruption())
        nanosleep(&(struct timespec){.tv_nsec = NAP}, NULL);
}

static void consider_starting(struct tx_worker *worker)
{
    double fraction = tx_progress_fraction(worker->progress);
    /* Samples must still be read and copied to the GPU, which eats up a gain that is small beside
     * them. */
    double spent = ((double)worker->progress->computing - (double)worker->progress->reading / 2) /
                   worker->settings->threads;
    double cost = 1e9 * tx_gpu_start_seconds();
    /* The first moments say little about the rest. */
    if (fraction <= 0 || spent < cost / 25 || spent * (1 - fraction) / fraction < cost)
        return;
    struct tx_gpus *gpus = worker->gpus;
    pthread_mutex_lock(&gpus->lock);
    if (!gpus->starting)
        gpus->starting = pthread_create(&gpus->starter, NULL, start_gpus, gpus) == 0;
    bool starting = gpus->starting;
    pthread_mutex_unlock(&gpus->lock);
    if (starting)
        give_way(worker);
}

void tx_gpus_close(struct tx_gpus *gpus)
{
    if (gpus->starting)
        pthread_join(gpus->starter, NULL);
}

static bool open_gpu(struct tx_worker *worker, int index, struct tx_error *err)
{
    if (worker->gpu_index != index || worker->gpu_binding != worker->settings->binding)
        tx_renderer_close(&worker->gpu);
    worker->gpu_index = index;
    worker->gpu_binding = worker->settings->binding;
    return worker->gpu.device || tx_gpu_open(index, worker->gpu_binding, &worker->gpu.device, err);
}

bool tx_gpu_at_hand(const struct tx_worker *worker, bool exact_on_gpu)
{
    enum tx_device_choice choice = worker->settings->device;
    return choice == TX_DEVICE_GPU || (choice == TX_DEVICE_AUTO && exact_on_gpu &&
                                       worker->gpus->ready && !worker->gpus->given_up);
}

bool tx_choose_renderer(struct tx_worker *worker, bool exact_on_gpu, struct tx_renderer **renderer,
                        struct tx_error *err)
{
    const struct tx_settings *settings = worker->settings;
    if (tx_gpu_at_hand(worker, exact_on_gpu)) {
        *renderer = &worker->gpu;
        if (open_gpu(worker,
                     settings->device == TX_DEVICE_GPU
                         ? settings->gpu
                         : worker->gpus->usable[worker->index % worker->gpus->ready],
                     err))
            return true;
        if (!tx_leave_gpu(worker, err))
            return false;
    } else if (settings->device == TX_DEVICE_AUTO && exact_on_gpu) {
        consider_starting(worker);
    }
    *renderer = &worker->cpu;
    return worker->cpu.device || tx_cpu_open(tx_isa_chosen(), &worker->cpu.device, err);
}

bool tx_leave_gpu(struct tx_worker *worker, const struct tx_error *err)
{
    if (worker->settings->device != TX_DEVICE_AUTO)
        return false;
    give_up(worker->gpus, err);
    tx_renderer_close(&worker->gpu);
    return true;
}
