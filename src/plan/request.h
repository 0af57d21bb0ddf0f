/* What the user asked to have done to each page. All zero means the defaults. */
#pragma once

#include "program/program.h"

enum tx_step_kind { TX_STEP_COPY, TX_STEP_RESIZE, TX_STEP_WARP, TX_STEP_GRADIENT };

/* One value for grey, or three. */
struct tx_colour {
    int count; /* 0 for none */
    double values[3];
    bool fractions; /* of full scale; else they are in stored units */
};

struct tx_copy_step {
    struct tx_colour background;
    struct tx_rect crop; /* width 0 for none */
    bool flip[2];
    int channel_count; /* 0 for all */
    const int *channels;
};

enum tx_fit { TX_FIT_CONTAIN, TX_FIT_COVER, TX_FIT_PAD, TX_FIT_STRETCH };

/* One of `percent`, `dpi` and `box` is set. */
struct tx_resize_step {
    double percent, dpi;
    int box[2]; /* either side may be 0 */
    enum tx_fit fit;
    bool shrink_only;
};

struct tx_warp_step {
    bool rotates;
    double degrees;
    double matrix[9];         /* source to output; the other way if `inverse` */
    const struct tx_map *map; /* instead of either */
    bool inverse;
    int size[2]; /* 0 for the default */
};

enum tx_operator { TX_SOBEL, TX_SCHARR, TX_CENTRAL, TX_GAUSSIAN_OPERATOR };

#define TX_MIN_SIGMA 0.2
enum { TX_MAX_SIGMA = 32 };

struct tx_gradient_step {
    enum tx_operator weights;
    double sigma;
    enum tx_gradient_kind kind;
    double spacing[2]; /* 0 unless given */
    double strength;   /* multiplies the heights; NaN for the kind's default */
    enum { TX_GREEN_UP, TX_GREEN_DOWN } green;
};

struct tx_step {
    enum tx_step_kind kind;
    enum tx_filter_id filter;
    bool filter_given;
    bool no_antialias;
    bool linear;
    enum tx_address address[2];
    int border_count; /* 0 for the default */
    const double *border;
    bool border_checked; /* a planner made it, so it need not be a value of the image */

    struct tx_copy_step copy;
    struct tx_resize_step resize;
    struct tx_warp_step warp;
    struct tx_gradient_step gradient;
};

enum tx_range_kind { TX_RANGE_DEFAULT, TX_RANGE_KEEP, TX_RANGE_VALUES, TX_RANGE_PERCENTILES };

struct tx_range {
    enum tx_range_kind kind;
    double low, high;
};

enum tx_colormap { TX_VIRIDIS, TX_MAGMA, TX_DIVERGING };

enum tx_alpha_choice { TX_ALPHA_AUTO, TX_ALPHA_IGNORE, TX_ALPHA_LAST };

struct tx_request {
    int step_count;
    struct tx_step steps[TX_MAX_STEPS];

    enum tx_alpha_choice alpha;
    bool no_orient, has_nodata;
    double nodata;

    bool has_type;
    enum tx_type type;
    struct tx_range range;
    bool clip;
    bool has_colormap;
    enum tx_colormap colormap;
};
