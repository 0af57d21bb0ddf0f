/* What the parts of tx_metadata_follow share. */
#pragma once

#include "meta/core/content.h"

struct tx_follow {
    const struct tx_change *change;
    const struct tx_metadata *source;
    struct tx_metadata *result; /* starts as a copy of the source */
    struct tx_tags *tags;       /* the result's main group */

    bool moved;    /* a texel's place has changed, or the image's size */
    bool reframed; /* by more than scaling the whole image */
    bool affine;
    double inverse[6]; /* output to source, if affine; rows first */
};

/* Tells the user that `what` is not carried over. */
void tx_follow_dropped(const struct tx_follow *follow, const char *what, const char *why);

/* The same, because the output's format cannot hold it, or them. */
void tx_follow_unheld(const struct tx_follow *follow, const char *what, const char *pronoun);

/* Turns the size of a texel along x and y into that of an output texel. False if that is not one
 * rectangle throughout the image. */
bool tx_follow_texel_size(const struct tx_follow *follow, double size[2]);

/* Turns a point of the source into one of the output. False if there is none. */
bool tx_follow_point(const struct tx_follow *follow, double point[2]);

static inline bool tx_follow_keeps_all_pages(const struct tx_change *change)
{
    return change->page_count == change->source_page_count && !change->projected &&
           !change->stacked;
}

/* Each brings one kind of metadata in the result up to date. */
void tx_geo_follow(struct tx_follow *follow);
bool tx_aperio_follow(struct tx_follow *follow, struct tx_error *err);
bool tx_gdal_follow(struct tx_follow *follow, struct tx_error *err);
bool tx_photoshop_follow(struct tx_follow *follow, struct tx_error *err);
bool tx_stack_follow(struct tx_follow *follow, struct tx_error *err);
bool tx_xmp_follow(struct tx_follow *follow, struct tx_error *err);

/* Also moves text between PNG's keywords and TIFF's tags, if the format changes. */
bool tx_texts_follow(struct tx_follow *follow, struct tx_error *err);
