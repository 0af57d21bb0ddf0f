/* A stage makes one image from another. Stages are plain data, made by src/plan and run by a
 * device on any rectangle of their output. */
#pragma once

#include "kernels/address.h"
#include "kernels/filter_table.h"
#include "kernels/types.h"

/* The weights along x or y of floats are divided by this, so that no partial sum overflows. As a
 * power of two, it changes no bit of a result in the normal range. */
constexpr int TX_HEADROOM = 4;

/* How stored samples become working values. */
struct tx_load {
    enum tx_type type;
    int bands;
    bool mask;          /* one more channel follows the bands */
    bool may_miss;      /* some sample or the border may be missing */
    bool keep_infinite; /* infinities are values, not missing samples */
    bool has_nodata;
    bool joint; /* the first three bands are nodata only together */
    struct tx_span nodata;
    int alpha;         /* the band that the others are multiplied by, or -1 */
    int curved;        /* how many bands are turned to linear light */
    bool min_is_white; /* so the curve runs from the other end */
    double full;
};

/* stored = (value - from) * multiplier / divisor */
struct tx_scale {
    double from, multiplier, divisor;
};

/* How working values become stored samples. */
struct tx_store {
    enum tx_type type;
    int bands;
    int alpha;         /* or -1 */
    bool lowered;      /* the sums are TX_HEADROOM times too small */
    bool steadies;     /* see kernels/faint.h */
    double alpha_unit; /* if not 0, the other bands are divided by alpha / alpha_unit */
    bool clear_unseen; /* colour becomes 0 where alpha does */
    int curved;        /* how many bands are turned back from linear light */
    bool min_is_white; /* so the curve runs from the other end */
    double full;       /* of the working values */
    bool scaled;
    struct tx_scale colour, opacity;
    int inverted; /* how many bands are then taken from `high` */
    double low, high;
    bool bilevel;

    double fill;             /* what a missing sample becomes */
    int mask;                /* the channel that is 0 for a missing texel: `bands`, `alpha` or -1 */
    double opaque;           /* its value elsewhere, unless it is alpha */
    bool reserve_fill;       /* `fill` is nodata, which no valid sample may land on */
    bool joint;              /* the first three bands are nodata only together */
    struct tx_span reserved; /* what would be read as nodata */
    double below, above;     /* the values nearest to that which can be stored */
};

/* Tables are byte offsets into one block, so that a GPU takes them in one copy. */
typedef size_t tx_table;

struct tx_axis {
    int size; /* of the input */
    enum tx_address address;
    int taps;         /* 0 if the axis has no tables */
    tx_table first;   /* int for each output: its first tap, before addressing */
    tx_table phases;  /* int for each output: its row of `weights`, which many may share */
    tx_table weights; /* rows of `taps` working values */
};

/* The shape of a filter around one sample point: see kernels/footprint.h. */
struct tx_footprint {
    bool unit;         /* it is not widened */
    double uu, uv, vv; /* the symmetric matrix from an offset in texels to the filter's argument */
    double reach[2];   /* how far the filter's support extends along x and y */
    double excess;     /* the area that it is widened over, as a share of the most that is summed
                          exactly */
};

enum tx_mapping { TX_AFFINE, TX_PERSPECTIVE, TX_MAP };

/* How far from an output its filter's width looks in a map. */
enum { TX_MAP_MARGIN = 2 };

struct tx_warp {
    enum tx_mapping mapping;
    double matrix[9];      /* output to input, rows first */
    enum tx_type map_type; /* TX_F32 or TX_F64 */
    enum tx_filter_id filter;
    bool varying;                  /* each output works out its own footprint */
    struct tx_footprint footprint; /* otherwise they all have this one */

    /* For hw-linear, whose input is padded so that the hardware never addresses: per axis the
     * mode that was asked for, and the side before padding. */
    enum tx_address unpadded_address[2];
    int unpadded_size[2];
};

enum tx_gradient_kind {
    TX_MAGNITUDE,
    TX_ALONG_X,
    TX_ALONG_Y,
    TX_ALONG_XY,
    TX_ANGLE,
    TX_SLOPE,
    TX_HILLSHADE,
    TX_NORMAL,
};
enum { TX_GRADIENT_KIND_COUNT = TX_NORMAL + 1 };

enum { TX_MATRIX_TERMS = 4 };

struct tx_gradient {
    enum tx_gradient_kind kind;
    int radius;
    int smooth_radius;   /* `radius`, or 0 for the plus shape */
    tx_table difference; /* working values for distances 0..radius */
    tx_table smooth;     /* likewise, to smooth_radius */
    tx_table weights;    /* doubles: the operator's own weights along one axis */

    /* For each row, the 2x2 matrix of working values that (gx, gy) goes through. With several terms
     * it is a polynomial, lowest power first, in a place that runs from -1 to 1 along the row. */
    tx_table row_matrices;
    int terms; /* 1 or TX_MATRIX_TERMS */
};

enum tx_stage_kind {
    TX_STAGE_MOVE,        /* copies bits; each axis is a table of indices */
    TX_STAGE_CONVERT,     /* loads and stores */
    TX_STAGE_LOOKUP,      /* takes a u8 or u16 as an index into `texels` */
    TX_STAGE_RESIZE,      /* weights along each axis */
    TX_STAGE_RESIZE_MODE, /* votes over the texels that an output covers */
    TX_STAGE_WARP,
    TX_STAGE_WARP_NEAREST,
    TX_STAGE_WARP_MODE,
    TX_STAGE_WARP_HARDWARE,
    TX_STAGE_GRADIENT,
};
enum { TX_STAGE_KIND_COUNT = TX_STAGE_GRADIENT + 1 };

/* How a conversion makes fewer bands of a texel. */
enum tx_mixing {
    TX_MIX_NOTHING,
    TX_MIX_LUMA, /* one band, from the first three */
    TX_MIX_OVER, /* all but alpha, laid over `border`; a band whose border is NaN stays as it is */
    TX_MIX_PREMULTIPLIED_OVER,
};

struct tx_stage {
    enum tx_stage_kind kind;
    bool precise;      /* working values are doubles, not floats */
    int width, height; /* of the output */
    struct tx_axis axis[2];
    struct tx_load load;
    struct tx_store store;

    tx_table border; /* a double for each band; NaN for missing */
    tx_table texels; /* stored output texels: the border, then a missing one */

    enum tx_mixing mixing; /* convert */
    int mixed_alpha;       /* convert: the band that TX_MIX_OVER takes out, or -1 */
    bool transposed;       /* move: an output's x picks the input's row */
    bool picks;            /* move: `channels` applies */
    tx_table channels;  /* move: for each output channel an input channel, or -1 for the border */
    bool columns_first; /* resize: the vertical pass comes first */
    int vote_slots;     /* mode: the largest table that one output needs */
    struct tx_warp warp;
    struct tx_gradient gradient;
};

/* The part of an image that a device holds. It may run past the right or bottom edge, and then
 * continues from the opposite one. */
struct tx_window {
    struct tx_rect rect;
    const uint8_t *data;
    size_t pitch;

    /* On a GPU, instead of `data`. */
    unsigned long long texture;
    int group;   /* 8, 16 or 32-bit words in one element of the texture */
    bool linear; /* it is one-dimensional, and `pitch` counts elements */
};

/* One run of a stage. All pointers are the device's. */
struct tx_task {
    struct tx_stage stage;
    const uint8_t *tables;
    struct tx_window input;
    struct tx_window map; /* covers `rect` and TX_MAP_MARGIN around it */
    struct tx_rect rect;  /* of the output */
    uint8_t *dst;         /* where the rectangle's first texel goes */
    size_t pitch;
};

#define TX_TABLE(type, task, table) ((const type *)((task)->tables + (table)))

/* Whether it makes working values of its input, rather than taking its bits. */
TX_KERNEL bool tx_stage_computes(const struct tx_stage *stage)
{
    return stage->kind == TX_STAGE_CONVERT || stage->kind == TX_STAGE_RESIZE ||
           stage->kind == TX_STAGE_WARP || stage->kind == TX_STAGE_GRADIENT;
}

TX_KERNEL bool tx_stage_is_warp(const struct tx_stage *stage)
{
    return stage->kind >= TX_STAGE_WARP && stage->kind <= TX_STAGE_WARP_HARDWARE;
}

TX_KERNEL int tx_load_channels(const struct tx_load *load)
{
    return load->bands + load->mask;
}

TX_KERNEL int tx_store_channels(const struct tx_store *store)
{
    return store->bands + (store->mask == store->bands);
}

TX_KERNEL size_t tx_load_texel_size(const struct tx_load *load)
{
    return (size_t)tx_load_channels(load) * tx_type_size(load->type);
}

TX_KERNEL size_t tx_store_texel_size(const struct tx_store *store)
{
    return (size_t)tx_store_channels(store) * tx_type_size(store->type);
}

/* Whether working values are just the stored numbers. */
TX_KERNEL bool tx_load_is_plain(const struct tx_load *load)
{
    return !load->may_miss && load->alpha < 0 && !load->curved;
}

/* Where output (x, y) of the whole image goes. */
TX_KERNEL uint8_t *tx_task_texel(const struct tx_task *task, int x, int y)
{
    return task->dst + (size_t)(y - task->rect.y) * task->pitch +
           (size_t)(x - task->rect.x) * tx_store_texel_size(&task->stage.store);
}

/* Where in the window an index into the image lies along axis `a`. */
TX_KERNEL int tx_window_index(const struct tx_task *task, int a, int i)
{
    i -= a ? task->input.rect.y : task->input.rect.x;
    return i < 0 ? i + task->stage.axis[a].size : i;
}

/* The same for any index, through the address mode; or TX_OUTSIDE. */
TX_KERNEL int tx_window_address(const struct tx_task *task, int a, int i)
{
    i = tx_address_index(task->stage.axis[a].address, i, task->stage.axis[a].size);
    return i == TX_OUTSIDE ? i : tx_window_index(task, a, i);
}

/* Whether a texel for which tx_window_address gave (i, j) gets no weight at all. */
TX_KERNEL bool tx_is_skipped(const struct tx_stage *stage, int i, int j)
{
    return (i == TX_OUTSIDE && stage->axis[0].address == TX_SKIP) ||
           (j == TX_OUTSIDE && stage->axis[1].address == TX_SKIP);
}

/* The inputs that a resize or gradient reads for `rect`, before addressing. */
TX_KERNEL struct tx_rect tx_tap_rect(const struct tx_stage *stage, const uint8_t *tables,
                                     struct tx_rect rect)
{
    struct tx_rect taps = rect;
    if (stage->kind == TX_STAGE_GRADIENT) {
        int radius = stage->gradient.radius;
        taps.x -= radius;
        taps.y -= radius;
        taps.width += 2 * radius;
        taps.height += 2 * radius;
    } else if (stage->kind == TX_STAGE_RESIZE) {
        const int *first_x = (const int *)(tables + stage->axis[0].first) + rect.x;
        const int *first_y = (const int *)(tables + stage->axis[1].first) + rect.y;
        taps.x = first_x[0];
        taps.y = first_y[0];
        taps.width = first_x[rect.width - 1] + stage->axis[0].taps - taps.x;
        taps.height = first_y[rect.height - 1] + stage->axis[1].taps - taps.y;
    }
    return taps;
}
