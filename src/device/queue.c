#include "device/queue.h"

#include "base/machine.h"

#include <stdlib.h>
#include <time.h>

enum { HOST_SLAB = 64 << 20, CARD_SLAB = 256 << 20, POLL_NANOSECONDS = 100000 };

/* It bounds, too, what the host must decode at once if the GPU refuses every page in flight. */
enum { CARD_BYTES_PER_PINNED = 8 };

/* One team takes a PNG's rows a step at a time, which would take long beyond this. */
enum { LONGEST_SIDE = 1 << 16 };

struct tx_queue {
    struct tx_card *card;
    pthread_t driver;
    pthread_mutex_t turn; /* held while waiting for room, so that a large page is not passed over */

    pthread_mutex_t lock;
    pthread_cond_t submitted, freed;
    struct tx_arena on_host, on_card;
    int tickets, waiting_for_room;
    struct tx_ticket *waiting, **waiting_end, *running;
    bool closing, failed;
    struct tx_error error;

    /* The driver's own. */
    int64_t started[TX_DECODER_LANES]; /* in nanoseconds; 0 for an idle lane */
    int64_t last_start, launch_time;   /* a running mean */
};

bool tx_queue_takes(const struct tx_packed_layout *layout, uint64_t packed_size)
{
    return tx_block_size(layout) <= TX_MAX_PACKED_BLOCK && packed_size <= TX_MAX_PACKED_BLOCK &&
           TX_MAX(layout->block_width, layout->block_height) <= LONGEST_SIDE &&
           tx_block_count(layout) <= INT32_MAX / TX_PAGES_AT_ONCE;
}

bool tx_queue_is_full(struct tx_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    bool full = queue->waiting_for_room || queue->tickets >= TX_QUEUE_DEPTH;
    pthread_mutex_unlock(&queue->lock);
    return full;
}

/* The lock is held, but not while it allocates or waits. */
static bool find_room(struct tx_queue *queue, struct tx_arena *arena, size_t size,
                      struct tx_piece *piece)
{
    while (!tx_arena_take(arena, size, piece)) {
        size_t slab_size = tx_arena_next_slab(arena, size);
        if (slab_size) {
            uint8_t *slab;
            struct tx_error ignored;
            pthread_mutex_unlock(&queue->lock);
            bool allocated = queue->card->allocate(queue->card, arena == &queue->on_host, slab_size,
                                                   &slab, &ignored);
            pthread_mutex_lock(&queue->lock);
            if (allocated)
                tx_arena_add_slab(arena, slab, slab_size);
            else
                arena->budget = 0;
        } else if (tx_arena_could_hold(arena, size)) {
            queue->waiting_for_room++;
            pthread_cond_wait(&queue->freed, &queue->lock);
            queue->waiting_for_room--;
        } else {
            return false;
        }
    }
    return true;
}

static size_t whole_quads(int64_t size)
{
    return (size_t)tx_round_up(size, sizeof(uint32_t[4]));
}

bool tx_queue_enter(struct tx_queue *queue, const struct tx_packed_layout *layout,
                    size_t packed_size, struct tx_ticket *ticket)
{
    int64_t count = tx_block_count(layout);
    size_t blocks = whole_quads(sizeof(struct tx_decoding));
    size_t outcomes = blocks + whole_quads(count * (int64_t)sizeof(struct tx_packed_block));
    size_t bytes = outcomes + whole_quads(count);
    size_t scratch = tx_decoded_pitch(layout) * layout->height;

    pthread_mutex_lock(&queue->turn);
    pthread_mutex_lock(&queue->lock);
    bool found = find_room(queue, &queue->on_card, scratch + count * tx_block_scratch(layout),
                           &ticket->on_card) &&
                 find_room(queue, &queue->on_host, bytes + whole_quads((int64_t)packed_size),
                           &ticket->on_host);
    if (!found)
        tx_arena_return(&ticket->on_card);
    queue->tickets += found;
    pthread_mutex_unlock(&queue->lock);
    pthread_mutex_unlock(&queue->turn);
    if (!found)
        return false;

    uint8_t *host = ticket->on_host.data;
    ticket->bytes = host + bytes;
    ticket->blocks = (struct tx_packed_block *)(host + blocks);
    ticket->samples = ticket->on_card.data;
    ticket->decoding = (struct tx_decoding *)host;
    *ticket->decoding = (struct tx_decoding){
        .layout = *layout,
        .blocks = ticket->blocks,
        .bytes = ticket->bytes,
        .scratch = ticket->on_card.data + scratch,
        .samples = ticket->on_card.data,
        .outcomes = memset(host + outcomes, TX_PENDING, count),
    };
    return true;
}

bool tx_queue_decode(struct tx_queue *queue, struct tx_ticket *ticket, struct tx_error *err)
{
    ticket->done = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&queue->lock);
    *queue->waiting_end = ticket;
    queue->waiting_end = &ticket->next;
    pthread_cond_signal(&queue->submitted);
    while (ticket->outcome == TX_PENDING)
        pthread_cond_wait(&ticket->done, &queue->lock);
    tx_arena_return(&ticket->on_host);
    pthread_cond_signal(&queue->freed);
    bool failed = queue->failed;
    if (failed)
        *err = queue->error;
    pthread_mutex_unlock(&queue->lock);
    return !failed;
}

void tx_queue_leave(struct tx_queue *queue, struct tx_ticket *ticket)
{
    pthread_mutex_lock(&queue->lock);
    queue->tickets -= ticket->on_card.data != NULL;
    tx_arena_return(&ticket->on_host);
    tx_arena_return(&ticket->on_card);
    pthread_cond_signal(&queue->freed);
    pthread_mutex_unlock(&queue->lock);
}

static bool has_finished(struct tx_ticket *ticket)
{
    const struct tx_decoding *decoding = ticket->decoding;
    for (int64_t count = tx_block_count(&decoding->layout); ticket->blocks_done < count;
         ticket->blocks_done++) {
        uint8_t outcome =
            __atomic_load_n(&decoding->outcomes[ticket->blocks_done], __ATOMIC_ACQUIRE);
        if (outcome == TX_PENDING)
            return false;
        ticket->refused |= outcome == TX_REFUSED;
    }
    return true;
}

static void wake_finished(struct tx_queue *queue)
{
    for (struct tx_ticket **link = &queue->running, *ticket; (ticket = *link);) {
        if (!queue->failed && !has_finished(ticket)) {
            link = &ticket->next;
            continue;
        }
        *link = ticket->next;
        ticket->outcome = queue->failed || ticket->refused ? TX_REFUSED : TX_DECODED;
        pthread_cond_signal(&ticket->done);
    }
}

/* Gives the lane for a launch now, or -1. Launches are spread over the time that one takes, or all
 * lanes would fill with a page each and the rest would wait for them. */
static bool find_lane(struct tx_queue *queue, int *found, struct tx_error *err)
{
    int64_t now = tx_nanoseconds();
    int busy = 0;
    for (int lane = 0; lane < TX_DECODER_LANES; lane++) {
        bool idle = true;
        if (queue->started[lane] && !queue->card->poll(queue->card, lane, &idle, err))
            return false;
        if (idle && queue->started[lane]) {
            queue->launch_time += (now - queue->started[lane] - queue->launch_time) / 4;
            queue->started[lane] = 0;
        }
        busy += !idle;
        *found = idle ? lane : *found;
    }
    if (busy && now - queue->last_start < queue->launch_time / (TX_DECODER_LANES + 1))
        *found = -1;
    return true;
}

static int take_waiting(struct tx_queue *queue, const struct tx_decoding **pages)
{
    int count = 0;
    for (struct tx_ticket *ticket; count < TX_PAGES_AT_ONCE && (ticket = queue->waiting);) {
        queue->waiting = ticket->next;
        ticket->next = queue->running;
        queue->running = ticket;
        pages[count++] = ticket->decoding;
    }
    if (!queue->waiting)
        queue->waiting_end = &queue->waiting;
    return count;
}

/* One look at the card. The lock is held, but not during calls to it. */
static bool launch_if_due(struct tx_queue *queue, struct tx_error *err)
{
    const struct tx_decoding *pages[TX_PAGES_AT_ONCE];
    int lane = -1;
    bool failed = queue->failed;
    pthread_mutex_unlock(&queue->lock);
    bool ok = failed || find_lane(queue, &lane, err);
    pthread_mutex_lock(&queue->lock);
    int count = failed || (ok && lane >= 0) ? take_waiting(queue, pages) : 0;
    if (failed || !count)
        return ok;
    pthread_mutex_unlock(&queue->lock);
    ok = queue->card->decode(queue->card, lane, pages, count, err);
    queue->started[lane] = queue->last_start = tx_nanoseconds();
    pthread_mutex_lock(&queue->lock);
    return ok;
}

static void *drive(void *argument)
{
    struct tx_queue *queue = argument;
    struct tx_error err = {};
    pthread_mutex_lock(&queue->lock);
    while (!queue->closing) {
        if (!queue->waiting && !queue->running) {
            pthread_cond_wait(&queue->submitted, &queue->lock);
            memset(queue->started, 0, sizeof queue->started); /* every launch has done its work */
            continue;
        }
        if (!launch_if_due(queue, &err)) {
            queue->failed = true;
            queue->error = err;
        }
        wake_finished(queue);
        if (queue->running) {
            pthread_mutex_unlock(&queue->lock);
            nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
            pthread_mutex_lock(&queue->lock);
        }
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

bool tx_queue_open(struct tx_card *card, size_t host_memory, struct tx_queue **queue,
                   struct tx_error *err)
{
    struct tx_queue *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    *self = (struct tx_queue){
        .card = card,
        .turn = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .submitted = PTHREAD_COND_INITIALIZER,
        .freed = PTHREAD_COND_INITIALIZER,
        .on_host = {.budget = host_memory, .slab_size = HOST_SLAB},
        .on_card = {.budget = TX_MIN(card->free_memory / 2, CARD_BYTES_PER_PINNED * host_memory),
                    .slab_size = CARD_SLAB},
        .waiting_end = &self->waiting,
    };
    if (!tx_start_thread(&self->driver, drive, self)) {
        free(self);
        return tx_fail(err, "cannot start a thread for the GPU");
    }
    *queue = self;
    return true;
}

void tx_queue_close(struct tx_queue *queue)
{
    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->closing = true;
    pthread_cond_signal(&queue->submitted);
    pthread_mutex_unlock(&queue->lock);
    pthread_join(queue->driver, NULL);
    free(queue);
}
