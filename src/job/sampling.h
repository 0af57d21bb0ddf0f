/* Sampling a page at points. The last step of the sequence's spec says how; those before it make
 * the image that is sampled. */
#pragma once

#include "job/points.h"
#include "render/raster.h"

/* One texel that went into a value. */
struct tx_tap {
    size_t point;
    int x, y;        /* before addressing */
    int column, row; /* after; TX_OUTSIDE for the border */
    double weight;   /* the filter's, before missing texels and alpha count */
    bool missing;    /* in some band, where its value is not finite */
};

/* Starts zeroed. */
struct tx_sampling {
    int width, height, bands;
    bool single;    /* the values are floats, not doubles */
    double *values; /* the bands of each point */

    /* Only if asked for. */
    struct tx_tap *taps;
    size_t tap_count;
    double *tap_values; /* the bands of each tap, in stored units */
};

/* With `normalized`, 0..1 spans the image. Free the result even after a failure. */
bool tx_sample(struct tx_sequence *sequence, const struct tx_points *points, bool normalized,
               bool with_taps, struct tx_worker *worker, struct tx_sampling *sampling,
               struct tx_error *err);
void tx_sampling_free(struct tx_sampling *sampling);
