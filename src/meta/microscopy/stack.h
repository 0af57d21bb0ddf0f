/* Stacks: files whose first page describes all pages, as planes along named axes. */
#pragma once

#include "meta/core/content.h"

enum tx_stack_axis { TX_AXIS_C, TX_AXIS_Z, TX_AXIS_T, TX_AXES };
#define TX_AXIS_LETTERS "CZT"

/* Which plane of which series a page is. */
struct tx_plane {
    int series; /* -1 if the description leaves the page out */
    int at[TX_AXES];
};

/* The planes of one series that lie among some pages. */
struct tx_box {
    int count; /* 0 if there are none */
    int first_page;
    int start[TX_AXES], size[TX_AXES];
};

struct tx_series {
    double texel_size[2]; /* in metres; 0 if not stated */
};

struct tx_stack {
    enum tx_stack_kind kind;
    struct tx_tags tags; /* the description, and ImageJ's blocks */
    bool big_endian;
    double unit; /* the metres to which ImageJ's resolution refers; 0 if not stated */

    int page_count, series_count;
    struct tx_series *series;
    struct tx_plane *planes; /* for each page; NULL if the axes are not named */
    struct tx_ome_parts *ome;
};

/* Reads the first directory's description; *stack is NULL if that is not a stack's. `frames` is how
 * many images are said to lie behind this one directory, if it is the only one. */
bool tx_stack_read(const struct tx_directory *first, struct tx_stack **stack, int *frames,
                   struct tx_error *err);

/* Works out the planes, once the number of pages is known. `path` may be NULL, and so may the
 * stack in both. */
bool tx_stack_place_pages(struct tx_stack *stack, int page_count, const char *path,
                          struct tx_error *err);
void tx_stack_free(struct tx_stack *stack);

/* Makes a page's metadata refer to the stack, in place of its own copy of the description. */
void tx_metadata_join_stack(struct tx_metadata *metadata, const struct tx_stack *stack, int page);

/* Texels to the metre, if the page's stack tells. */
bool tx_stack_density(const struct tx_metadata *metadata, double density[2]);

/* Fills a box for each series. False if some series' planes do not fill theirs. */
bool tx_stack_find_boxes(const struct tx_stack *stack, int first_page, int page_count,
                         struct tx_box *boxes);
