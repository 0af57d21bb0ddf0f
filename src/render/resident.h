/* A page that a GPU decodes whole and keeps, so that only compressed bytes cross the bus. If the
 * GPU refuses it for any reason, the source decodes it as it would without one. */
#pragma once

#include "input/planned_page.h"
#include "render/pool.h"

enum tx_residence { TX_ELSEWHERE, TX_ADMITTED, TX_RESIDENT };

/* Starts zeroed, and must not move. */
struct tx_resident {
    const struct tx_planned_page *planned;
    bool suits_gpu; /* as tx_gpu_at_hand means it */
    bool decodable; /* by a GPU, if one were at hand */
    bool beside;    /* the CPU has it because the queue was full */

    pthread_mutex_t lock;
    enum tx_residence residence;
    int gpu;
    struct tx_gpus *gpus;
    struct tx_queue *queue;
    struct tx_ticket ticket;
    struct tx_supply supply;
};

/* Decides where the page is to be decoded, and may wait for room on a card. `pages` is about how
 * many the run has. Close it even after a failure. */
bool tx_resident_open(struct tx_resident *resident, const struct tx_planned_page *planned,
                      int64_t pages, struct tx_worker *worker, struct tx_error *err);
void tx_resident_close(struct tx_resident *resident);

/* Decodes it on the first call. The supply is NULL unless it then lies on the card. */
bool tx_resident_fetch(struct tx_resident *resident, struct tx_worker *worker,
                       struct tx_supply **supply, struct tx_error *err);
