/* What a page carries beside its samples, and how that follows a change to them. Every function
 * takes NULL for "no metadata". */
#pragma once

#include "base/image.h"

#include <jansson.h>

struct tx_metadata;

/* What was done to a page. */
struct tx_change {
    const struct tx_image *from, *to; /* to->metadata is not read */
    const char *path;                 /* the input, for notices */

    /* Stored source texels to output texels, turning upright included; rows first, the last row
     * 0 0 1 unless it is a perspective. Texel i covers [i, i+1). */
    double matrix[9];
    bool has_matrix; /* false after a coordinate map */

    bool samples_changed; /* anything but an exact copy of all the samples */
    bool values_changed;  /* the numbers were rescaled, so value calibrations no longer hold */
    bool colours_changed; /* they no longer mean what a profile or gamma says */
    const int *channels;  /* for each output band its source band; NULL if those were not picked */
    bool strip;           /* --strip */
    bool to_picture;      /* the output holds only TX_PICTURE_METADATA */
    const char *format;   /* its title */

    /* The output file has `page_count` pages, of which this is number `page`. They are the
     * source's from `first_page` on, or their projections, or, if `stacked`, other files'. */
    int page, page_count, first_page, source_page_count;
    bool projected, stacked;
    int z_count, z_stride; /* if `projected`: each page is made of so many, so far apart */
};

/* The metadata of the output; the caller frees it. What cannot stay true goes, with a notice. */
bool tx_metadata_follow(const struct tx_change *change, struct tx_metadata **result,
                        struct tx_error *err);
void tx_metadata_free(struct tx_metadata *metadata);

/* Fails if replacing the file, and so removing its sidecars, would lose what only they hold. */
bool tx_metadata_check_replaceable(const struct tx_metadata *metadata, bool by_tiff,
                                   struct tx_error *err);

/* Texels to the inch along the stored x and y. False if the page states no physical resolution. */
bool tx_metadata_dpi(const struct tx_metadata *metadata, double dpi[2]);

bool tx_metadata_is_georeferenced(const struct tx_metadata *metadata);

/* Whether the image declares its numbers to be measurements, not the tones of a picture. */
bool tx_metadata_is_measurement(const struct tx_image *image);

enum { TX_DISAGREEMENT_SIZE = 256 };

/* True, with the cause in `text`, if both images declare a coordinate system, a place on the map,
 * or a band's scale, offset or unit, and these differ beyond rounding. */
bool tx_metadata_disagreement(const struct tx_image *a, const struct tx_image *b, char *text,
                              size_t size);

/* Adds a member to `object` for each thing that `texel info` should tell. */
void tx_metadata_describe(const struct tx_metadata *metadata, json_t *object);
