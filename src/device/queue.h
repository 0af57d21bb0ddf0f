/* A GPU's queue of pages to decode. It gathers those of many threads into each launch, and wakes a
 * thread as soon as its own page is done. The GPU reads compressed bytes straight from the host. */
#pragma once

#include "device/arena.h"
#include "device/gpu.h"

#include <pthread.h>

/* So many pages in flight keep a large GPU busy. */
enum { TX_QUEUE_DEPTH = 112 };

/* A page's place in the queue. Starts zeroed, and must not move. */
struct tx_ticket {
    /* For the holder to fill, and what comes of them. */
    uint8_t *bytes;
    struct tx_packed_block *blocks;
    const uint8_t *samples; /* on the card, in rows of tx_decoded_pitch */

    struct tx_piece on_host, on_card;
    struct tx_decoding *decoding;
    int64_t blocks_done;
    bool refused;
    enum tx_block_outcome outcome;
    pthread_cond_t done;
    struct tx_ticket *next;
};

struct tx_queue;

/* It pins at most `host_memory`. On the card it takes at most eight times that, and half of what is
 * free. */
bool tx_queue_open(struct tx_card *card, size_t host_memory, struct tx_queue **queue,
                   struct tx_error *err);
void tx_queue_close(struct tx_queue *queue);

/* Whether any queue can take such a page. */
bool tx_queue_takes(const struct tx_packed_layout *layout, uint64_t packed_size);

/* Whether the card has all the work that it can use. */
bool tx_queue_is_full(struct tx_queue *queue);

/* Waits for room for a page. False if there will never be any, which is no error. */
bool tx_queue_enter(struct tx_queue *queue, const struct tx_packed_layout *layout,
                    size_t packed_size, struct tx_ticket *ticket);

/* Waits for the ticket's outcome. False only if the GPU has failed. */
bool tx_queue_decode(struct tx_queue *queue, struct tx_ticket *ticket, struct tx_error *err);

/* Gives up the ticket's memory, if it has any. */
void tx_queue_leave(struct tx_queue *queue, struct tx_ticket *ticket);
