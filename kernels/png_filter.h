/* PNG's row filters. Each predicts a byte from those one texel to the left, above, and both. */
#pragma once

#include "kernels/coding.h"

enum tx_png_filter { TX_PNG_NONE, TX_PNG_SUB, TX_PNG_UP, TX_PNG_AVERAGE, TX_PNG_PAETH };
enum { TX_PNG_FILTER_COUNT = TX_PNG_PAETH + 1 };

TX_KERNEL uint8_t tx_excess(uint8_t a, uint8_t b)
{
    return (uint8_t)(TX_MAX(a, b) - b);
}

/* Paeth takes whichever neighbour is nearest to left + above - corner. That is the corner if it
 * lies in the middle third between the other two, and else the one farther from it. Put so, no
 * value needs more than a byte. */
TX_KERNEL uint8_t tx_paeth(uint8_t left, uint8_t above, uint8_t corner)
{
    uint8_t low = TX_MIN(left, above);
    uint8_t high = TX_MAX(left, above);
    uint8_t rise = tx_excess(high, corner);
    uint8_t fall = tx_excess(corner, low);
    uint8_t unless_high = rise <= tx_excess(fall, rise) ? low : corner;
    return fall <= tx_excess(rise, fall) ? high : unless_high;
}

TX_KERNEL uint8_t tx_png_predict(enum tx_png_filter filter, uint8_t left, uint8_t above,
                                 uint8_t corner)
{
    switch (filter) {
    case TX_PNG_NONE:
        return 0;
    case TX_PNG_SUB:
        return left;
    case TX_PNG_UP:
        return above;
    case TX_PNG_AVERAGE:
        return (uint8_t)((left + above) >> 1);
    default:
        return tx_paeth(left, above, corner);
    }
}

/* A row takes the filter whose residues cost least over a sample of groups of its bytes: in row
 * `y`, every `step`th group from number y % step. A residue costs its magnitude, up to `cap`. */
enum { TX_FILTER_GROUP = 32 };

struct tx_filter_rule {
    uint32_t step;
    uint8_t cap;
};

TX_KERNEL struct tx_filter_rule tx_filter_rule_for(enum tx_effort effort, size_t row_size)
{
    struct tx_filter_rule thorough = {1, 128};
    struct tx_filter_rule quick = {(uint32_t)TX_CLAMP(row_size / 20 / TX_FILTER_GROUP, 1, 8), 16};
    return effort == TX_EFFORT_BEST ? thorough : quick;
}

TX_KERNEL uint8_t tx_residue_cost(uint8_t residue, uint8_t cap)
{
    uint8_t magnitude = TX_MIN(residue, (uint8_t)-residue);
    return TX_MIN(magnitude, cap);
}

/* The first row of a chunk has nothing above it. */
TX_KERNEL enum tx_png_filter tx_cheapest_filter(const uint32_t costs[TX_PNG_FILTER_COUNT],
                                                bool first_row)
{
    int best = TX_PNG_NONE;
    for (int filter = TX_PNG_SUB; filter <= (first_row ? TX_PNG_SUB : TX_PNG_PAETH); filter++)
        best = costs[filter] < costs[best] ? filter : best;
    return (enum tx_png_filter)best;
}
