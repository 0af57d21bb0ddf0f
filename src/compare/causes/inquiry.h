/* Causes are found by fitting: each one turns a prediction of ACTUAL into a better one. All fits
 * work on a few dozen square patches, so their cost does not grow with the page.
 *
 * An array of patch samples holds one plane for each patch and channel. A sample that is not
 * finite is unknown, and counts neither for nor against a guess. */
#pragma once

#include "base/text.h"
#include "compare/overview.h"

enum {
    TX_PATCH = 40,
    TX_PLANE = TX_PATCH * TX_PATCH,
    TX_MOST_PATCHES = 48,
    TX_BLURRED = TX_PLANE / 4, /* a blurred plane keeps every other row and column */
    TX_MOST_REORDERED = 16,    /* channels */
    TX_MOST_UNKNOWNS = 12,
};

/* The share of the squared error that causes may leave. */
#define TX_EXPLAINED 0.1

struct tx_patch {
    int x, y;
    double weight; /* how many such squares of the page it stands for */
};

struct tx_inquiry {
    const struct tx_pair *pair;
    const struct tx_side *expected;
    struct tx_side actual; /* borrowed, perhaps with another shape or byte order */
    bool same_shape;
    int channels, alpha;
    double ranges[TX_ROLES][2];

    int patch_count;
    struct tx_patch patches[TX_MOST_PATCHES];
    double *observed; /* ACTUAL */
    double *error;    /* ACTUAL less EXPECTED, as they were loaded */
    float *scratch;   /* TX_MOTION_SCRATCH of them */
};

enum tx_layout_kind {
    TX_AS_IS,
    TX_FLIPPED,
    TX_TRANSPOSED,
    TX_BY_COLUMNS,
    TX_IN_PLANES,
    TX_FROM_PLANES,
    TX_RESTRIDED,
};

/* Where each sample of ACTUAL came from. */
struct tx_layout {
    enum tx_layout_kind kind;
    bool flip[2];
    int64_t written, read; /* the pitches, in samples */
    bool reordered;
    uint8_t order[TX_MOST_REORDERED];
};

struct tx_guess {
    struct tx_layout layout;
    double *predicted;
    json_t *cause; /* the last one */

    bool moved;      /* samples are in other places, and so are the missing ones */
    bool blurred;    /* it is judged after blurring */
    bool any_tone;   /* it could fit anything in part, so it must fit ACTUAL well */
    double penalty;  /* a rival must fit this many times closer to win */
    double handicap; /* added to the share of the error that it leaves */
};

/* Tries one variant of a cause on top of `base`. `next` starts as a copy with its own room for
 * samples. On success they are filled and next->cause is a new object. */
typedef bool tx_fitter(const struct tx_inquiry *inquiry, const struct tx_guess *base, int variant,
                       struct tx_guess *next);

enum { TX_LAYOUT_VARIANTS = 12, TX_MOTION_SCRATCH = 200000 };
tx_fitter tx_fit_layout, tx_fit_channels, tx_fit_motion, tx_fit_filter, tx_fit_gain, tx_fit_gamma,
    tx_fit_premultiplied, tx_fit_swapped, tx_fit_truncation, tx_fit_grid;

/* A new cause. Takes over `parameters`, an object. */
TX_PRINTF(4)
json_t *tx_cause(const char *kind, json_t *parameters, const char *hint, const char *format, ...);
json_t *tx_byte_order_cause(const struct tx_inquiry *inquiry);

/* Notes what is left after a cause: its share of the squared error, and its RMSE. */
void tx_set_remaining(json_t *cause, double remaining, double rmse);

static inline int tx_plane_count(const struct tx_inquiry *inquiry)
{
    return inquiry->patch_count * inquiry->channels;
}

static inline size_t tx_sample_count(const struct tx_inquiry *inquiry)
{
    return (size_t)tx_plane_count(inquiry) * TX_PLANE;
}

static inline bool tx_sample_is_in(const struct tx_inquiry *inquiry, size_t i, struct tx_rect rect)
{
    const struct tx_patch *patch = &inquiry->patches[i / TX_PLANE / inquiry->channels];
    int x = patch->x + (int)(i % TX_PATCH) - rect.x;
    int y = patch->y + (int)(i % TX_PLANE / TX_PATCH) - rect.y;
    return x >= 0 && y >= 0 && x < rect.width && y < rect.height;
}

static inline double tx_plane_weight(const struct tx_inquiry *inquiry, int plane)
{
    return inquiry->patches[plane / inquiry->channels].weight;
}

/* Whether a sample of ACTUAL may have been clipped. */
static inline bool tx_is_extreme(const struct tx_inquiry *inquiry, double value)
{
    return !(value > inquiry->ranges[TX_ACTUAL][0] && value < inquiry->ranges[TX_ACTUAL][1]);
}

static inline double tx_clipped(const struct tx_inquiry *inquiry, double value)
{
    const double *range = inquiry->ranges[TX_ACTUAL];
    return value < range[0] ? range[0] : value > range[1] ? range[1] : value;
}

/* Half of the patches go where the map, which may be empty, has its error. */
void tx_choose_patches(struct tx_inquiry *inquiry, const struct tx_discord_map *map);
void tx_observe(struct tx_inquiry *inquiry);

/* The sample of EXPECTED that a layout puts at a place in ACTUAL. */
double tx_laid_out(const struct tx_inquiry *inquiry, const struct tx_layout *layout, int x, int y,
                   int channel);
void tx_predict_layout(const struct tx_inquiry *inquiry, struct tx_guess *guess);

/* A Gaussian of sigma 1.5, with zeros outside the plane. */
void tx_blur_plane(const double *plane, double *blurred);

/* How well a guess fits, over the samples that it knows. */
struct tx_fit_quality {
    double remaining; /* share of the squared error */
    double unfitted;  /* share of ACTUAL's variance */
    double rmse;
    bool accounts_for_nan; /* ACTUAL has missing samples only where it predicts them */
};

struct tx_fit_quality tx_assess(const struct tx_inquiry *inquiry, const struct tx_guess *guess);

/* Least squares. Starts zeroed but for the number of unknowns. */
struct tx_regression {
    int unknowns;
    double products[TX_MOST_UNKNOWNS][TX_MOST_UNKNOWNS + 1]; /* the last column has the target */
    double target_squares;
    int64_t count;
};

static inline void tx_regression_add(struct tx_regression *regression, const double *terms,
                                     double target, double weight)
{
    for (int i = 0; i < regression->unknowns; i++) {
        double term = weight * terms[i];
        for (int j = 0; j <= i; j++)
            regression->products[i][j] += term * terms[j];
        regression->products[i][TX_MOST_UNKNOWNS] += term * target;
    }
    regression->target_squares += weight * target * target;
    regression->count++;
}

/* Gives the squares that remain. An unknown that those before it make redundant becomes 0. */
double tx_regression_solve(const struct tx_regression *regression, double *solution);
