/* Turns literals and matches into bytes, a step of the output at a time. Tokens are first marked in
 * cells, in any order; then every lane follows its share of the matches back to a byte. */
#pragma once

#include "kernels/decode/inflate_codes.h"

enum { TX_STEP_CELLS = 16384, TX_CELL_GROUP = 8, TX_AS_BEFORE = 0xffff };

struct tx_cells {
    alignas(16) tx_cell cells[TX_STEP_CELLS];
};

/* Each lane keeps a copy. */
struct tx_inflated {
    uint8_t *bytes; /* aligned, with room for a last whole group */
    uint32_t size;
    uint32_t marked;
    uint32_t base; /* where the step starts; all before it is in `bytes` */
};

TX_DEVICE void tx_clear_cells(tx_cell *group)
{
    struct tx_quad blank = {{UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX}};
    tx_quad_store(group, blank);
}

TX_DEVICE uint32_t tx_cell_in(const struct tx_quad *group, int i)
{
    return group->word[i / 2] >> 16 * (i % 2) & 0xffff;
}

/* A long match is marked only where it starts and where each group does. */
TX_DEVICE void tx_mark_match(struct tx_cells *step, uint32_t from, uint32_t to, uint32_t cell)
{
    for (; from < to; from = (from | (TX_CELL_GROUP - 1)) + 1)
        step->cells[from] = (tx_cell)cell;
}

TX_DEVICE void tx_fill_group(tx_cell *cells)
{
    struct tx_quad group = tx_quad_load(cells), filled = {};
    uint32_t last = 0;
    TX_UNROLL
    for (int i = 0; i < TX_CELL_GROUP; i++) {
        last = tx_cell_in(&group, i) == TX_AS_BEFORE ? last : tx_cell_in(&group, i);
        filled.word[i / 2] |= last << 16 * (i % 2);
    }
    tx_quad_store(cells, filled);
}

/* Leaves a byte, or a distance that reaches before the step. Other lanes change cells meanwhile,
 * but only to another name for the same byte, which shortens the way. */
TX_DEVICE void tx_follow_cell(volatile tx_cell *cells, uint32_t i)
{
    for (uint32_t cell = cells[i]; cell - 256 < i;) {
        uint32_t earlier = cells[i + 255 - cell];
        cell = earlier < 256 ? earlier : cell + earlier - 255;
        cells[i] = (tx_cell)cell;
    }
}

TX_DEVICE void tx_store_group(tx_cell *cells, uint8_t *bytes)
{
    struct tx_quad group = tx_quad_load(cells);
    uint64_t packed = 0;
    TX_UNROLL
    for (int i = 0; i < TX_CELL_GROUP; i++) {
        int cell = (int)tx_cell_in(&group, i);
        packed |= (uint64_t)(cell < 256 ? cell : bytes[i + 255 - cell]) << 8 * i;
    }
    tx_store_eight(bytes, packed);
    tx_clear_cells(cells);
}

/* Writes out what is marked of the step, and begins the next. */
TX_DEVICE void tx_finish_step(struct tx_cells *step, struct tx_inflated *output)
{
    uint32_t count = TX_MIN(output->marked - output->base, (uint32_t)TX_STEP_CELLS);
    uint32_t groups = (count + TX_CELL_GROUP - 1) / TX_CELL_GROUP;
    TX_EACH_LANE (lane)
        TX_OWN_SHARE (i, lane, groups)
            tx_fill_group(step->cells + i * TX_CELL_GROUP);
    TX_EACH_LANE (lane)
        TX_OWN_SHARE (i, lane, groups * TX_CELL_GROUP)
            tx_follow_cell(step->cells, i);
    TX_EACH_LANE (lane)
        TX_OWN_SHARE (i, lane, groups)
            tx_store_group(step->cells + i * TX_CELL_GROUP,
                           output->bytes + output->base + i * TX_CELL_GROUP);
    output->base += TX_STEP_CELLS;
}
