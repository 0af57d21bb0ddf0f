#include "device/arena.h"

#include "kernels/target.h"

static size_t padded(size_t size)
{
    return (size_t)tx_round_up((int64_t)size, 256);
}

bool tx_arena_take(struct tx_arena *arena, size_t size, struct tx_piece *piece)
{
    size = padded(size);
    for (struct tx_slab *slab = arena->slabs; slab < arena->slabs + arena->slab_count; slab++) {
        uint8_t *start = slab->data;
        struct tx_piece **link = &slab->taken;
        for (; *link && (size_t)((*link)->data - start) < size; link = &(*link)->next)
            start = (*link)->data + (*link)->size;
        if (*link || (size_t)(slab->data + slab->size - start) >= size) {
            *piece = (struct tx_piece){start, size, *link, slab};
            *link = piece;
            return true;
        }
    }
    return false;
}

void tx_arena_return(struct tx_piece *piece)
{
    if (!piece->data)
        return;
    struct tx_piece **link = &piece->slab->taken;
    while (*link != piece)
        link = &(*link)->next;
    *link = piece->next;
    piece->data = NULL;
}

bool tx_arena_could_hold(const struct tx_arena *arena, size_t size)
{
    for (int i = 0; i < arena->slab_count; i++)
        if (arena->slabs[i].size >= padded(size))
            return true;
    return false;
}

size_t tx_arena_next_slab(const struct tx_arena *arena, size_t size)
{
    size = padded(size);
    if (arena->slab_count == TX_MAX_SLABS || size > arena->budget)
        return 0;
    /* The first is small, as the job may be. */
    size_t usual = arena->slab_size >> (arena->slab_count ? 0 : 2);
    return TX_CLAMP(usual, size, arena->budget);
}

void tx_arena_add_slab(struct tx_arena *arena, uint8_t *data, size_t size)
{
    struct tx_slab *slab = &arena->slabs[arena->slab_count++];
    slab->data = data;
    slab->size = size;
    arena->budget -= size;
}
