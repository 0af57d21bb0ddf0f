/* The loops that see every sample of a pair. */
#pragma once

#include "base/isa.h"
#include "kernels/types.h"

enum { TX_SSIM_WINDOW = 7, TX_QUICK_TEXELS = 2048, TX_QUICK_CHANNELS = 4 };

/* The differences in a run of u8 or u16 texels. */
struct tx_quick_run {
    uint64_t squares;
    int differing, failing; /* texels */
    int largest;
    uint16_t distances[TX_QUICK_TEXELS]; /* the largest of each texel's channels */
    uint16_t of_samples[TX_QUICK_TEXELS * TX_QUICK_CHANNELS];
};

/* The differences in a run of any samples, as numbers. */
struct tx_number_run {
    double absolute, relative; /* given: the tolerance */
    double squares, largest;
    int differing, failing; /* samples */
};

/* A run of SSIM windows. Window `i` has the samples i, i + stride... of each row. */
struct tx_ssim_run {
    const double *expected[TX_SSIM_WINDOW], *actual[TX_SSIM_WINDOW];
    int window, stride, count;
    double peak;
    double *scratch; /* five times the length of a row */
};

struct tx_row_ops {
    void (*widen)(const void *samples, enum tx_type type, int count, double *numbers);

    /* Texels fail if a channel differs by more than `tolerance`. */
    void (*subtract)(const void *expected, const void *actual, enum tx_type type, int channels,
                     int count, int tolerance, struct tx_quick_run *run);

    /* False, and of no use, unless every distance is finite. */
    bool (*subtract_numbers)(const double *expected, const double *actual, int count,
                             double *distances, struct tx_number_run *run);

    /* Adds to the sum and the number of the windows that hold only finite samples. */
    void (*add_ssim)(const struct tx_ssim_run *run, double *sum, double *windows);

    /* Widens `range` to hold each finite number. */
    void (*extend)(const double *numbers, int count, double range[2]);
};

TX_ISA_DECLARE(struct tx_row_ops, tx_row_ops);
