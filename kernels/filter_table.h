/* The filters. A row gives parsing, help, planning and every device all that they know of one. */
#pragma once

#include "kernels/target.h"

enum {
    TX_SOFTENS = 1, /* even at the centre of a texel */
    TX_RINGS = 2,   /* some of its weights are negative */
};

/* Those that weigh texels by distance: id, name, function in filters.h, radius, traits, summary. */
#define TX_SMOOTH_FILTERS(ROW, _)                                                                \
    ROW(_, TX_LINEAR, "linear", tx_tent, 1, 0, "soft, never rings")                              \
    ROW(_, TX_CUBIC, "cubic", tx_catmull_rom, 2, TX_RINGS, "Catmull-Rom: sharp, rings a little") \
    ROW(_, TX_MITCHELL, "mitchell", tx_mitchell, 2, TX_RINGS | TX_SOFTENS,                       \
        "a softer cubic, B = C = 1/3")                                                           \
    ROW(_, TX_LANCZOS2, "lanczos2", tx_lanczos2, 2, TX_RINGS, "windowed sinc of two lobes")      \
    ROW(_, TX_LANCZOS3, "lanczos3", tx_lanczos3, 3, TX_RINGS,                                    \
        "windowed sinc of three lobes; the sharpest")                                            \
    ROW(_, TX_GAUSSIAN, "gaussian", tx_gaussian, 2, TX_SOFTENS, "sigma 0.5; the softest")

enum { TX_MAX_RADIUS = 3 };

#define TX_FILTER_ID(_, id, ...) id,
enum tx_filter_id {
    TX_NEAREST,
    TX_SMOOTH_FILTERS(TX_FILTER_ID, ) TX_AREA,
    TX_MODE,
    TX_HW_POINT,
    TX_HW_LINEAR,
};
enum { TX_FILTER_COUNT = TX_HW_LINEAR + 1 };

#define TX_FILTER_RADIUS(filter, id, name, function, radius, ...) (filter) == (id) ? (radius):
TX_KERNEL int tx_filter_radius(enum tx_filter_id filter)
{
    return TX_SMOOTH_FILTERS(TX_FILTER_RADIUS, filter) 1;
}

#define TX_FILTER_TRAITS(filter, id, name, function, radius, traits, ...) \
    (filter) == (id) ? (traits):
TX_KERNEL int tx_filter_traits(enum tx_filter_id filter)
{
    return TX_SMOOTH_FILTERS(TX_FILTER_TRAITS, filter) 0;
}
