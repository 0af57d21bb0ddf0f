/* One page of each of two files, read as numbers on EXPECTED's scale. */
#pragma once

#include "meta/core/metadata.h"
#include "render/raster.h"

enum tx_role { TX_EXPECTED, TX_ACTUAL, TX_ROLES };

extern const char *const tx_role_names[TX_ROLES];

/* Samples are converted in runs of at most this many, which hold four texels of any image. */
enum { TX_SPAN = 4 * TX_MAX_CHANNELS };

struct tx_side {
    struct tx_raster raster;
    struct tx_raster indices; /* loaded only if both sides have a palette */
    int width, height, channels;

    double multiplier[2], divisor[2]; /* onto EXPECTED's scale: colour, then alpha */
    double step;                      /* between two stored integers on that scale; 0 for floats */
    bool to_single;                   /* integers that stand against f32 */
    bool to_whole;                    /* floats that stand against integers */
    bool inverted;                    /* min-is-white, against a picture that is not */
    bool swapped;                     /* read each sample's bytes in reverse */
    bool plain;                       /* the stored numbers need no conversion */
};

struct tx_pair {
    struct tx_side sides[TX_ROLES];
    int page;
    double full;                             /* EXPECTED's full scale */
    bool keeps_numbers;                      /* --range keep, or a measurement */
    char disagreement[TX_DISAGREEMENT_SIZE]; /* in what the two declare; empty if there is none */
};

/* Free the pair even after a failure. */
bool tx_pair_load(struct tx_pair *pair, struct tx_sequence sequences[TX_ROLES], int page,
                  struct tx_worker *worker, struct tx_error *err);
void tx_pair_free(struct tx_pair *pair);

/* The pair with one side's bytes read as another type of their size. It borrows the samples. */
struct tx_pair tx_pair_retyped(const struct tx_pair *pair, enum tx_role role, enum tx_type type);

static inline bool tx_pair_same_shape(const struct tx_pair *pair)
{
    const struct tx_side *a = &pair->sides[0], *b = &pair->sides[1];
    return a->width == b->width && a->height == b->height && a->channels == b->channels;
}

/* The texels that both sides have. */
static inline struct tx_rect tx_pair_overlap(const struct tx_pair *pair)
{
    const struct tx_side *a = &pair->sides[0], *b = &pair->sides[1];
    return (struct tx_rect){0, 0, TX_MIN(a->width, b->width), TX_MIN(a->height, b->height)};
}

static inline int64_t tx_side_index(const struct tx_side *side, int x, int y)
{
    return ((int64_t)y * side->width + x) * side->channels;
}

double tx_side_convert(const struct tx_side *side, int64_t index);

/* Sample `index`, counted in memory order. Alpha is straight, and missing samples are NaN. */
static inline double tx_side_sample(const struct tx_side *side, int64_t index)
{
    return side->plain ? tx_sample_get(side->raster.samples, side->raster.image.type, index)
                       : tx_side_convert(side, index);
}

/* The samples of `count` texels in one row. */
void tx_side_read(const struct tx_side *side, int x, int y, int count, double *samples);

/* Whether both sides have a palette, and name different entries of it here. */
bool tx_indices_differ(const struct tx_pair *pair, int x, int y);

/* 0 if they are equal or both missing; infinite if they differ and one is not a finite number. */
static inline double tx_distance(double expected, double actual)
{
    double distance = fabs(actual - expected);
    if (distance < INFINITY)
        return distance;
    return expected == actual || (isnan(expected) && isnan(actual)) ? 0 : INFINITY;
}

/* For qsort of doubles. */
static inline int tx_by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The value of a sample whose bytes are reversed. */
double tx_swap_bytes(const void *sample, enum tx_type type);
