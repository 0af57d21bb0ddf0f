/* How rows of samples become Deflate data. */
#pragma once

#include "kernels/types.h"

enum tx_prediction {
    TX_PREDICT_PNG,        /* a filter byte before each row; 16-bit samples turn big-endian */
    TX_PREDICT_PNG_NONE,   /* the same with filter 0 throughout: palettes and packed bits */
    TX_PREDICT_TIFF_NONE,  /* TIFF predictor 1 */
    TX_PREDICT_TIFF_LEFT,  /* TIFF predictor 2, little-endian */
    TX_PREDICT_TIFF_FLOAT, /* TIFF predictor 3 */
};

enum tx_effort { TX_EFFORT_STORE, TX_EFFORT_FAST, TX_EFFORT_DEFAULT, TX_EFFORT_BEST };

struct tx_coding {
    enum tx_prediction prediction;
    enum tx_effort effort;
    int sample_size; /* bytes; 1 for packed bits */
    int channels;    /* 1 for packed bits */
};
