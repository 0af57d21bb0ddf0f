/* How the pages of a file lie along named axes. A format or a dialect only reads and writes it. */
#pragma once

#include "base/error.h"

enum tx_shape_axis { TX_AXIS_C, TX_AXIS_Z, TX_AXIS_T, TX_AXES };
#define TX_AXIS_LETTERS "CZT"

/* Which plane of which series a page is. */
struct tx_plane {
    int series; /* -1 if the description leaves the page out */
    int at[TX_AXES];
};

struct tx_series {
    double texel_size[2]; /* in metres; 0 if not stated */
};

/* Starts zeroed. */
struct tx_shape {
    int page_count;   /* as a user counts: without levels, thumbnails and masks */
    bool pages_alike; /* all are known to take as many bytes as the first */
    bool has_levels;  /* smaller copies of the pages, or overviews */

    int series_count;
    struct tx_series *series;
    struct tx_plane *planes; /* for each page; NULL if the axes are not named */
    bool hides_axes;         /* the pages are known to have axes, but not which */
};

/* Makes room for planes, and leaves them unplaced. */
bool tx_shape_make_room(struct tx_shape *shape, int series_count, struct tx_error *err);
void tx_shape_free(struct tx_shape *shape);

/* Makes the pages one series, with the axes in `order` (fastest first), if the sizes fit them. */
bool tx_shape_place_in_order(struct tx_shape *shape, const double sizes[TX_AXES],
                             const enum tx_shape_axis order[TX_AXES], struct tx_error *err);

/* If the axes are named: how many Z planes lie among `pages` pages from `first` on, and how many
 * pages apart. Both are 0 if Z does not run evenly through them. */
bool tx_shape_z_axis(const struct tx_shape *shape, int first, int pages, int *count, int *stride);

/* The planes of one series. */
struct tx_box {
    int count; /* 0 if there are none */
    int first_page;
    int start[TX_AXES], size[TX_AXES];
};

/* Fills a box for each series. False if some series' planes do not fill theirs. */
bool tx_shape_find_boxes(const struct tx_shape *shape, struct tx_box *boxes);
