/* Planning turns a request and a page's description into a program. It reads no samples.
 *
 * Until a pass computes, passes hold the page's own bits. From then on they hold floats in the
 * page's units, with straight alpha and NaN for missing, so that nothing is rounded between steps.
 * plan/output.h ends the program. */
#pragma once

#include "plan/request.h"

struct tx_plan {
    struct tx_program program;
    const char *path; /* of the input, for notices */
    struct tx_image source;

    /* The result so far, as the user thinks of it: in the type that it would be stored as. */
    struct tx_image image;

    /* What the last pass really stores. */
    enum tx_type held_type;
    bool held_mask;
    bool floating;
    bool lab_offset;
    bool straightened; /* premultiplied colours were divided by alpha */

    bool precise; /* every pass computes in double */
    bool retyped; /* the output will be on another scale */
    bool may_miss;
    bool awaits_background; /* this step or a later one lays the image over a colour */
    bool weighed;           /* some filter mixed texels */
    bool alpha_weighed;     /* and did so by their alpha */
    bool wants_colours;     /* this plan is void: it needs the page's palette expanded */
    bool default_filter;    /* one such filter was not the user's choice */
    bool nodata_unmarked;   /* the texture unit took it for a number, so floats still hold it */
    bool inexact; /* a GPU whose texture unit is not the model's may differ in the last place */
    bool alpha_assumed; /* the format takes a band for alpha that was not */
    bool narrowed;      /* the output has coarser steps than the result */
    double border_range[2];

    /* After a gradient, the values that a picture shows as black and white. */
    bool is_measure;
    double picture[2];
    enum tx_type picture_type;

    /* For the metadata: see struct tx_change. */
    double matrix[9];
    bool has_matrix, samples_changed, values_changed, colours_changed, picks;
    int channels[TX_MAX_CHANNELS];

    double to_stored[9]; /* from the upright page, whose coordinates users see */

    struct tx_palette *palette; /* owned, if the output has one of its own */
};

/* A page as its samples will come. */
struct tx_subject {
    struct tx_image image;
    const struct tx_image *indexed; /* if not NULL they come so, and `image` is their expansion */
    const char *path;               /* for notices */
    bool floating;                  /* they are floats as described above, of `held_type` */
    enum tx_type held_type;
    bool lab_offset; /* Lab's a and b are offset by half the range, not two's complement */
};

/* Plans the request's steps. Call tx_plan_free even after a failure. */
bool tx_plan_steps(struct tx_plan *plan, const struct tx_request *request,
                   const struct tx_subject *subject, struct tx_error *err);
void tx_plan_free(struct tx_plan *plan);

/* Ends a program with unrounded f32 or f64 (see plan->held_type) and NaN for missing. */
bool tx_plan_floats(struct tx_plan *plan, bool keep_infinite, struct tx_error *err);
