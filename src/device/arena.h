/* Hands out pieces of a card's memory, or of pinned memory, which it takes in slabs as it needs
 * them. It has no lock of its own. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { TX_MAX_SLABS = 64 };

/* Its holder keeps it in one place until it is returned. */
struct tx_piece {
    uint8_t *data; /* aligned to 256; NULL if it holds nothing */
    size_t size;
    struct tx_piece *next;
    struct tx_slab *slab;
};

struct tx_slab {
    uint8_t *data;
    size_t size;
    struct tx_piece *taken; /* in order */
};

/* Starts zeroed but for the first two. */
struct tx_arena {
    size_t budget; /* for further slabs */
    size_t slab_size;
    int slab_count;
    struct tx_slab slabs[TX_MAX_SLABS];
};

/* False if no slab has room now. */
bool tx_arena_take(struct tx_arena *arena, size_t size, struct tx_piece *piece);
void tx_arena_return(struct tx_piece *piece);

/* Whether some slab would have room if it were empty. */
bool tx_arena_could_hold(const struct tx_arena *arena, size_t size);

/* The size of the slab to add for a piece, or 0 if the budget forbids one. */
size_t tx_arena_next_slab(const struct tx_arena *arena, size_t size);
void tx_arena_add_slab(struct tx_arena *arena, uint8_t *data, size_t size);
