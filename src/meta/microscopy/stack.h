/* Stacks: files whose first page describes all pages, as planes along named axes. */
#pragma once

#include "base/shape.h"
#include "meta/core/content.h"

struct tx_stack {
    enum tx_stack_kind kind;
    struct tx_tags tags; /* the description, and ImageJ's blocks */
    bool big_endian;
    double unit; /* the metres to which ImageJ's resolution refers; 0 if not stated */

    struct tx_shape *shape; /* the reader's */
    struct tx_ome_parts *ome;
};

/* Reads the first directory's description; *stack is NULL if that is not a stack's. `frames` is how
 * many images are said to lie behind this one directory, if it is the only one. */
bool tx_stack_read(const struct tx_directory *first, struct tx_stack **stack, int *frames,
                   struct tx_error *err);

/* Names the axes of a shape, once the number of pages is known. `path` may be NULL, and so may the
 * stack in both. */
bool tx_stack_place_pages(struct tx_stack *stack, struct tx_shape *shape, const char *path,
                          struct tx_error *err);
void tx_stack_free(struct tx_stack *stack);

/* Makes a page's metadata refer to the stack, in place of its own copy of the description. */
void tx_metadata_join_stack(struct tx_metadata *metadata, const struct tx_stack *stack, int page);

/* Texels to the metre, if the page's stack tells. */
bool tx_stack_density(const struct tx_metadata *metadata, double density[2]);
