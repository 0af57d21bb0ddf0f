/* What dialects.c asks of each kind of description. */
#pragma once

#include "meta/core/follow.h"
#include "meta/core/xml.h"
#include "meta/microscopy/stack.h"

/* The planes of the output's pages, counted from the corner of their series' box. */
struct tx_selection {
    struct tx_box *boxes;    /* for each series */
    struct tx_plane *planes; /* NULL if the axes do not survive */
};

/* Metres in a unit of length, by the names that ImageJ and OME use; 0 if it is unknown. */
double tx_unit_metres(const char *name, size_t length);

static inline const char *tx_stack_description(const struct tx_stack *stack)
{
    return tx_tags_text(&stack->tags, TIFFTAG_IMAGEDESCRIPTION);
}

double tx_imagej_frames(const char *description);
bool tx_imagej_place(struct tx_stack *stack, struct tx_error *err);
bool tx_imagej_follow(struct tx_follow *follow, const struct tx_selection *selection,
                      struct tx_error *err);

/* The description of the pages of the file at `path`, with its own UUID if that can be told. The
 * caller frees it. */
struct tx_xml *tx_ome_load(const char *description, const char *path);

bool tx_ome_place(struct tx_stack *stack, const char *path, struct tx_error *err);
void tx_ome_parts_free(struct tx_ome_parts *parts);

/* Leaves the result without a description if none would be true. */
bool tx_ome_follow(struct tx_follow *follow, const struct tx_selection *selection,
                   struct tx_error *err);

/* tifffile describes an array's shape in JSON, on the first page of each array in a file. */
double tx_tifffile_frames(const char *description, const struct tx_directory *first);
bool tx_tifffile_place(struct tx_stack *stack, struct tx_error *err);
bool tx_tifffile_follow(struct tx_follow *follow, const struct tx_selection *selection,
                        struct tx_error *err);
