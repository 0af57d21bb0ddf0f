#include "render/pool.h"

#include "base/context.h"
#include "base/machine.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

/* What a worker's own scratch and its chunks in flight come to, at most, on ordinary images. */
#define MEMORY_PER_WORKER ((size_t)12 << 20)

/* Work that other workers may join. */
struct offer {
    tx_work *work;
    void *context;
    int places, inside;
    struct offer *next;
};

struct thread {
    struct tx_worker worker;
    pthread_t id;
    struct thread *next;
};

struct tx_pool {
    struct tx_worker first;
    struct tx_context *context;
    struct tx_settings settings;
    size_t default_memory;
    int default_threads; /* 0 until both are known */
    struct tx_gpus gpus;
    struct tx_progress progress;

    pthread_mutex_t lock;
    pthread_cond_t offered, left;
    struct offer *offers; /* oldest first */
    struct thread *threads;
    int thread_count; /* the first worker's included */
    bool closing;
};

static struct tx_worker new_worker(struct tx_pool *pool, int index)
{
    return (struct tx_worker){.pool = pool,
                              .index = index,
                              .settings = &pool->settings,
                              .gpus = &pool->gpus,
                              .progress = &pool->progress};
}

/* Joins an offer made after `own`, or any if that is NULL. The lock is held on entry and return. */
static bool help(struct tx_worker *worker, struct offer *own)
{
    struct tx_pool *pool = worker->pool;
    struct offer *offer = own ? own->next : pool->offers;
    while (offer && offer->places == 0)
        offer = offer->next;
    if (!offer || worker->index >= pool->settings.threads)
        return false;
    offer->places--;
    offer->inside++;
    pthread_mutex_unlock(&pool->lock);
    offer->work(worker, offer->context);
    pthread_mutex_lock(&pool->lock);
    offer->places = 0;
    if (--offer->inside == 0)
        pthread_cond_broadcast(&pool->left);
    return true;
}

static void close_devices(struct tx_worker *worker)
{
    tx_renderer_close(&worker->cpu);
    tx_renderer_close(&worker->gpu);
}

static void *serve(void *argument)
{
    struct tx_worker *worker = argument;
    struct tx_pool *pool = worker->pool;
    struct tx_context_frame frame = tx_context_enter(pool->context);
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing)
        if (!help(worker, NULL))
            pthread_cond_wait(&pool->offered, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    close_devices(worker);
    tx_context_leave(frame);
    return NULL;
}

/* Signals from outside go to the first worker, which alone waits on pipes. */
static bool start_thread(struct tx_pool *pool)
{
    struct thread *thread = malloc(sizeof *thread);
    if (!thread)
        return false;
    *thread =
        (struct thread){.worker = new_worker(pool, pool->thread_count), .next = pool->threads};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (const int *own = (const int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGPROF, 0}; *own;
         own++)
        sigdelset(&blocked, *own);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    bool started = pthread_create(&thread->id, NULL, serve, &thread->worker) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!started) {
        free(thread);
        return false;
    }
    pool->threads = thread;
    pool->thread_count++;
    return true;
}

void tx_parallel(struct tx_worker *worker, int helpers, tx_work *work, void *context)
{
    struct tx_pool *pool = worker->pool;
    if (helpers < 1 || pool->settings.threads == 1) {
        work(worker, context);
        return;
    }
    struct offer offer = {.work = work, .context = context, .places = helpers};
    pthread_mutex_lock(&pool->lock);
    struct offer **link = &pool->offers;
    int wanted = helpers + 1;
    for (; *link; link = &(*link)->next)
        wanted += (*link)->places + (*link)->inside;
    *link = &offer;
    while (pool->thread_count < TX_MIN(wanted, pool->settings.threads) && start_thread(pool))
        continue;
    pthread_cond_broadcast(&pool->offered);
    pthread_cond_broadcast(&pool->left);
    pthread_mutex_unlock(&pool->lock);

    work(worker, context);

    /* The oldest offer's helpers may have made offers of their own, for their last files. */
    pthread_mutex_lock(&pool->lock);
    offer.places = 0;
    while (offer.inside > 0)
        if (pool->offers != &offer || !help(worker, &offer))
            pthread_cond_wait(&pool->left, &pool->lock);
    for (link = &pool->offers; *link != &offer; link = &(*link)->next)
        continue;
    *link = offer.next;
    pthread_mutex_unlock(&pool->lock);
}

struct loop {
    tx_each *each;
    void *context;
    size_t count;
    atomic_size_t next;
};

static void take_indices(struct tx_worker *worker, void *context)
{
    struct loop *loop = context;
    for (size_t index; !tx_interruption() && (index = loop->next++) < loop->count;)
        loop->each(worker, loop->context, index);
}

void tx_parallel_for(struct tx_worker *worker, size_t count, tx_each *each, void *context)
{
    struct loop loop = {.each = each, .context = context, .count = count};
    tx_parallel(worker, (int)TX_MIN(count, TX_MAX_THREADS) - 1, take_indices, &loop);
}

bool tx_pool_open(struct tx_worker **worker, struct tx_error *err)
{
    struct tx_pool *pool = malloc(sizeof *pool);
    if (!pool)
        return tx_fail_memory(err);
    *pool = (struct tx_pool){
        .first = new_worker(pool, 0),
        .context = tx_context(),
        .gpus = {.context = tx_context(), .lock = PTHREAD_MUTEX_INITIALIZER},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .offered = PTHREAD_COND_INITIALIZER,
        .left = PTHREAD_COND_INITIALIZER,
        .thread_count = 1,
    };
    *worker = &pool->first;
    return true;
}

bool tx_pool_configure(struct tx_worker *worker, const struct tx_settings *settings,
                       struct tx_error *err)
{
    struct tx_pool *pool = worker->pool;
    struct tx_settings full = *settings;
    /* A script configures the pool for each line, and finding these takes a dozen files. */
    if (!pool->default_threads) {
        pool->default_memory = tx_usable_memory() / 2;
        pool->default_threads = TX_MIN(tx_usable_cores(), TX_MAX_THREADS);
    }
    full.memory = full.memory ? full.memory : pool->default_memory;
    full.threads = full.threads ? full.threads : pool->default_threads;
    full.threads = (int)TX_CLAMP(full.memory / MEMORY_PER_WORKER, 1, (size_t)full.threads);
    if (full.device == TX_DEVICE_GPU && !tx_gpus_require(worker->gpus, &full.gpu, err))
        return false;
    pthread_mutex_lock(&pool->lock);
    pool->settings = full;
    pthread_mutex_unlock(&pool->lock);
    tx_progress_start(&pool->progress, 1);
    return true;
}

void tx_pool_close(struct tx_worker *worker)
{
    struct tx_pool *pool = worker->pool;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->offered);
    pthread_mutex_unlock(&pool->lock);
    for (struct thread *thread = pool->threads, *next; thread; thread = next) {
        next = thread->next;
        pthread_join(thread->id, NULL);
        free(thread);
    }
    close_devices(worker);
    tx_gpus_close(&pool->gpus);
    free(pool);
}
