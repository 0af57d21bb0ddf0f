#include "render/pool.h"

#include "base/context.h"
#include "base/machine.h"

#include <pthread.h>
#include <stdlib.h>

/* What a worker's own scratch and its chunks in flight come to, at most, on ordinary images. */
#define MEMORY_PER_WORKER ((size_t)12 << 20)

/* Work that other workers may join. */
struct offer {
    tx_work *work;
    void *context;
    int places, inside;
    struct tx_context *caller;
    bool of_files; /* threads beyond the setting may join, as each file waits for a core */
    struct offer *next;
};

struct loop {
    tx_each *each;
    void *context;
    size_t count;
    atomic_size_t next;
};

struct thread {
    struct tx_worker worker;
    pthread_t id;
    struct thread *next;
};

struct tx_pool {
    struct tx_worker first;
    struct tx_settings settings;
    size_t default_memory;
    int default_threads; /* 0 until both are known */
    struct tx_gpus gpus;
    struct tx_progress progress;

    pthread_mutex_t lock;
    pthread_cond_t offered, left;
    struct offer *offers; /* oldest first */
    struct thread *threads;
    int idle;         /* of the threads that it has started */
    int thread_count; /* the first worker's included */
    bool closing;

    pthread_cond_t core_freed;
    int cores_taken, waiting_for_core; /* by files */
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
    bool extra = worker->index >= pool->settings.threads;
    while (offer && (offer->places == 0 || (extra && !offer->of_files)))
        offer = offer->next;
    if (!offer)
        return false;
    offer->places--;
    offer->inside++;
    pool->idle -= !own;
    pthread_mutex_unlock(&pool->lock);
    struct tx_context_frame frame = tx_context_enter(offer->caller);
    offer->work(worker, offer->context);
    tx_context_leave(frame);
    pthread_mutex_lock(&pool->lock);
    pool->idle += !own;
    offer->places = 0;
    if (--offer->inside == 0)
        pthread_cond_broadcast(&pool->left);
    return true;
}

static void *serve(void *argument)
{
    struct tx_worker *worker = argument;
    struct tx_pool *pool = worker->pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing)
        if (!help(worker, NULL))
            pthread_cond_wait(&pool->offered, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    tx_renderer_close(&worker->cpu);
    return NULL;
}

static bool start_thread(struct tx_pool *pool)
{
    struct thread *thread = malloc(sizeof *thread);
    if (!thread)
        return false;
    *thread =
        (struct thread){.worker = new_worker(pool, pool->thread_count), .next = pool->threads};
    if (!tx_start_thread(&thread->id, serve, &thread->worker)) {
        free(thread);
        return false;
    }
    pool->threads = thread;
    pool->thread_count++;
    pool->idle++;
    return true;
}

static void share(struct tx_worker *worker, struct offer offer)
{
    struct tx_pool *pool = worker->pool;
    offer.caller = tx_context();
    pthread_mutex_lock(&pool->lock);
    struct offer **link = &pool->offers;
    int wanted = offer.places + 1;
    for (; *link; link = &(*link)->next)
        wanted += (*link)->places + (*link)->inside;
    *link = &offer;
    while (pool->thread_count < TX_MIN(wanted, pool->settings.threads) && start_thread(pool))
        continue;
    pthread_cond_broadcast(&pool->offered);
    pthread_cond_broadcast(&pool->left);
    pthread_mutex_unlock(&pool->lock);

    offer.work(worker, offer.context);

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

void tx_parallel(struct tx_worker *worker, int helpers, tx_work *work, void *context)
{
    if (helpers < 1 || worker->settings->threads == 1)
        work(worker, context);
    else
        share(worker, (struct offer){.work = work, .context = context, .places = helpers});
}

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

static void take_files(struct tx_worker *worker, void *context)
{
    struct tx_pool *pool = worker->pool;
    struct loop *loop = context;
    pthread_mutex_lock(&pool->lock);
    while (!tx_interruption() && loop->next < loop->count) {
        if (pool->cores_taken >= pool->settings.threads) {
            pool->waiting_for_core++;
            pthread_cond_wait(&pool->core_freed, &pool->lock);
            pool->waiting_for_core--;
            continue;
        }
        size_t index = loop->next++;
        pool->cores_taken++;
        worker->has_core = true;
        pthread_mutex_unlock(&pool->lock);
        loop->each(worker, loop->context, index);
        pthread_mutex_lock(&pool->lock);
        worker->has_core = false;
        pool->cores_taken--;
    }
    pthread_cond_broadcast(&pool->core_freed);
    pthread_mutex_unlock(&pool->lock);
}

void tx_parallel_files(struct tx_worker *worker, size_t count, tx_each *each, void *context)
{
    struct loop loop = {.each = each, .context = context, .count = count};
    int helpers = (int)TX_CLAMP(count, 1, (size_t)worker->settings->threads) - 1;
    share(worker, (struct offer){take_files, &loop, helpers, .of_files = true});
}

/* Each file in flight has a thread, its scratch, an input and an output. */
static int most_threads(const struct tx_pool *pool)
{
    int wanted = pool->settings.threads + TX_QUEUE_DEPTH * TX_MAX(pool->gpus.ready, 1);
    size_t affordable = pool->settings.memory / MEMORY_PER_WORKER;
    return (int)TX_MIN((size_t)TX_MIN(wanted, TX_MAX_THREADS),
                       TX_MIN(affordable, (size_t)tx_usable_descriptors() / 6));
}

void tx_lend_core(struct tx_worker *worker)
{
    struct tx_pool *pool = worker->pool;
    if (!worker->has_core)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->cores_taken--;
    struct offer *files = pool->offers;
    const struct loop *loop = files->context;
    if (pool->waiting_for_core) {
        pthread_cond_signal(&pool->core_freed);
    } else if (loop->next < loop->count && pool->cores_taken < pool->settings.threads &&
               (pool->idle > files->places ||
                (pool->thread_count < most_threads(pool) && start_thread(pool)))) {
        files->places++;
        pthread_cond_broadcast(&pool->offered);
    }
    pthread_mutex_unlock(&pool->lock);
}

/* It does not wait, as those who hold the cores may be waiting for it. */
void tx_take_core_back(struct tx_worker *worker)
{
    pthread_mutex_lock(&worker->pool->lock);
    worker->pool->cores_taken += worker->has_core;
    pthread_mutex_unlock(&worker->pool->lock);
}

bool tx_pool_open(struct tx_worker **worker, struct tx_error *err)
{
    struct tx_pool *pool = malloc(sizeof *pool);
    if (!pool)
        return tx_fail_memory(err);
    *pool = (struct tx_pool){
        .first = new_worker(pool, 0),
        .gpus = {.context = tx_context(), .lock = PTHREAD_MUTEX_INITIALIZER},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .offered = PTHREAD_COND_INITIALIZER,
        .left = PTHREAD_COND_INITIALIZER,
        .core_freed = PTHREAD_COND_INITIALIZER,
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
    tx_renderer_close(&worker->cpu);
    tx_gpus_close(&pool->gpus);
    free(pool);
}
