#define TX_PRECISE 1
#include "base/matrix.h"
#include "device/texture_unit.h"
#include "kernels/hardware.h"
#include "kernels/mode.h"
#include "plan/names.h"
#include "plan/passes.h"
#include "program/map.h"

static bool is_affine(const double matrix[9])
{
    return matrix[6] == 0 && matrix[7] == 0;
}

/* Whether some output may have no finite point in the input. */
static bool may_lose_points(const struct tx_step *step, const double inverse[9], const int size[2])
{
    if (step->warp.map)
        return !step->warp.map->all_finite;
    double largest = 0;
    for (int i = 0; i < 9; i++)
        largest = fmax(largest, fabs(inverse[i]));
    int positive = 0, negative = 0;
    for (int corner = 0; corner < 4; corner++) {
        double w = tx_matrix_row(inverse + 6, corner & 1 ? size[0] : 0, corner & 2 ? size[1] : 0);
        positive += w > 1e-100;
        negative += w < -1e-100;
    }
    return largest > 1e100 || (positive < 4 && negative < 4);
}

static void describe_warp(struct tx_pass *pass, const struct tx_step *step, const double inverse[9])
{
    struct tx_warp *warp = &pass->stage.warp;
    pass->map = step->warp.map;
    warp->filter = step->filter;
    warp->mapping = pass->map ? TX_MAP : is_affine(inverse) ? TX_AFFINE : TX_PERSPECTIVE;
    warp->map_type = pass->map ? pass->map->type : TX_F64;
    for (int i = 0; i < 9; i++)
        warp->matrix[i] = warp->mapping == TX_AFFINE ? inverse[i] / inverse[8] : inverse[i];

    bool widens =
        !step->no_antialias && step->filter != TX_NEAREST && !tx_filter_is_hardware(step->filter);
    warp->varying = widens && warp->mapping != TX_AFFINE;
    const double *m = widens && !warp->varying ? warp->matrix : (const double[9])TX_IDENTITY;
    warp->footprint =
        tx_footprint_of(step->filter, (const double[2][2]){{m[0], m[3]}, {m[1], m[4]}});
    /* Shrinking evenly while turning gives an upright filter, to within rounding. */
    if (fabs(warp->footprint.uv) < 1e-13 * fmin(warp->footprint.uu, warp->footprint.vv))
        warp->footprint.uv = 0;
    pass->stage.vote_slots =
        tx_vote_slots(TX_MAX_WARP_VOTES, tx_load_texel_size(&pass->stage.load));
}

/* The texture unit knows neither masks nor doubles. */
static bool hold_singles(struct tx_plan *plan, struct tx_error *err)
{
    struct tx_pass *pass;
    if (!tx_add_conversion(plan, false, &pass, err))
        return false;
    pass->stage.load.keep_infinite = true;
    plan->held_type = pass->stage.store.type = TX_F32;
    return true;
}

/* Pads the image as kernels/hardware.h says, and adds the pass that filters it. */
static bool add_hardware(struct tx_plan *plan, const struct tx_step *step, const int size[2],
                         struct tx_pass **pass, struct tx_error *err)
{
    if (step->linear)
        return tx_fail_usage(err,
                             "hw-linear filters stored values and cannot be used with --linear");
    if ((plan->held_mask || plan->held_type == TX_F64) && !hold_singles(plan, err))
        return false;
    int unpadded[2] = {plan->image.width, plan->image.height}, padded[2];
    struct tx_run runs[2];
    struct tx_step padding = *step;
    for (int a = 0; a < 2; a++) {
        padding.address[a] = step->address[a] == TX_SKIP ? TX_CLAMP_EDGE : step->address[a];
        padded[a] = tx_padded_size(step->address[a], unpadded[a]);
        runs[a] = (struct tx_run){tx_padded_origin(step->address[a]), 1};
    }
    double matrix[9];
    memcpy(matrix, plan->matrix, sizeof matrix);
    if (!tx_plan_move(plan, &padding, runs, false, padded, err))
        return false;
    memcpy(plan->matrix, matrix, sizeof matrix);

    bool skips = step->address[0] == TX_SKIP || step->address[1] == TX_SKIP;
    bool unmarked = plan->nodata_unmarked || !plan->floating;
    bool premultiplied = plan->image.premultiplied;
    plan->image.premultiplied = true; /* the hardware treats all channels alike */
    if (!tx_add_filter(plan, TX_STAGE_WARP_HARDWARE, step, skips, size, pass, err))
        return false;
    plan->image.premultiplied = premultiplied;
    plan->nodata_unmarked = unmarked;
    struct tx_stage *stage = &(*pass)->stage;
    /* A reading of u8 is in 257ths, which a float would round before the output's scale does. */
    bool in_double = stage->load.type == TX_U8 && plan->retyped;
    plan->held_type = stage->store.type = in_double ? TX_F64 : TX_F32;
    plan->inexact |= tx_type_is_float(stage->load.type);
    for (int a = 0; a < 2; a++) {
        stage->warp.unpadded_address[a] = step->address[a];
        stage->warp.unpadded_size[a] = unpadded[a];
        stage->axis[a].address =
            tx_address_period(step->address[a], unpadded[a]) ? TX_WRAP : TX_CLAMP_EDGE;
    }
    return true;
}

bool tx_plan_sampling(struct tx_plan *plan, const struct tx_step *step, const double inverse[9],
                      const int size[2], struct tx_error *err)
{
    if (tx_filter_is_hardware(step->filter) && !tx_texture_can_filter(plan->image.type))
        return tx_fail(err, "the texture unit cannot filter %s; use -f %s",
                       tx_type_names[plan->image.type],
                       step->filter == TX_HW_POINT ? "nearest" : "linear");
    bool reaches_border =
        tx_address_has_outside(step->address[0]) || tx_address_has_outside(step->address[1]);
    bool loses_points = may_lose_points(step, inverse, size);
    struct tx_pass *pass;
    bool added;
    if (step->filter == TX_HW_LINEAR) {
        added = add_hardware(plan, step, size, &pass, err);
    } else if (!tx_filter_blends(step->filter)) {
        enum tx_stage_kind kind =
            step->filter == TX_MODE ? TX_STAGE_WARP_MODE : TX_STAGE_WARP_NEAREST;
        added = (!loses_points || tx_allow_missing(plan, err)) &&
                tx_add_pass(plan, kind, step, reaches_border, size, &pass, err);
    } else {
        added = tx_add_filter(plan, TX_STAGE_WARP, step, reaches_border, size, &pass, err);
    }
    if (!added)
        return false;
    describe_warp(pass, step, inverse);
    plan->may_miss |= loses_points;
    plan->samples_changed = true;
    return true;
}

/* Clockwise about the centre, onto the centre of a canvas that fits unless `size` is set. */
static void rotation(const struct tx_image *image, double degrees, int64_t size[2],
                     double matrix[9])
{
    double turns = fmod(degrees, 360) / 180;
    double sine = tx_sin_pi(turns), cosine = tx_sin_pi(turns + 0.5);
    if (sine == 0 || cosine == 0) {
        sine = rint(sine);
        cosine = rint(cosine);
    }
    double w = image->width, h = image->height;
    if (!size[0]) {
        size[0] = (int64_t)ceil(w * fabs(cosine) + h * fabs(sine) - 1e-6);
        size[1] = (int64_t)ceil(w * fabs(sine) + h * fabs(cosine) - 1e-6);
    }
    double turn[9] = {cosine, 0 - sine, ((double)size[0] - cosine * w + sine * h) / 2,
                      sine,   cosine,   ((double)size[1] - sine * w - cosine * h) / 2,
                      0,      0,        1};
    memcpy(matrix, turn, sizeof turn);
}

/* Whether every output's centre falls on a texel's centre, and if so which. */
static bool is_permutation(const double inverse[9], struct tx_run runs[2], bool *transposed)
{
    *transposed = inverse[0] == 0;
    for (int a = 0; a < 2; a++) {
        const double *row = inverse + 3 * a;
        double direction = row[a ^ *transposed];
        if (fabs(direction) != 1 || row[!a ^ *transposed] != 0 || row[2] != rint(row[2]) ||
            fabs(row[2]) > 1e9)
            return false;
        runs[a] = (struct tx_run){(int)row[2] - (direction < 0), (int)direction};
    }
    return is_affine(inverse) && inverse[8] == 1;
}

bool tx_plan_warp(struct tx_plan *plan, const struct tx_step *step, struct tx_error *err)
{
    const struct tx_warp_step *warp = &step->warp;
    if (warp->map) {
        plan->has_matrix = false;
        return tx_plan_sampling(plan, step, (double[9])TX_IDENTITY,
                                (int[]){warp->map->width, warp->map->height}, err);
    }

    int64_t canvas[2] = {warp->size[0], warp->size[1]};
    double forward[9], inverse[9];
    bool backwards = warp->inverse && !warp->rotates;
    double *given = backwards ? inverse : forward;
    if (warp->rotates)
        rotation(&plan->image, warp->inverse ? -warp->degrees : warp->degrees, canvas, given);
    else
        memcpy(given, warp->matrix, sizeof forward);
    if (!tx_matrix_invert(given, backwards ? forward : inverse))
        return tx_fail_usage(err, "the matrix is singular: it maps the image onto a line");
    if (canvas[0] && !tx_check_size(canvas[0], canvas[1], 1, err))
        return false;
    int size[2] = {canvas[0] ? (int)canvas[0] : plan->image.width,
                   canvas[0] ? (int)canvas[1] : plan->image.height};

    struct tx_run runs[2];
    bool transposed;
    if (tx_filter_interpolates(step->filter) && is_permutation(inverse, runs, &transposed))
        return tx_plan_move(plan, step, runs, transposed, size, err);
    tx_matrix_append(plan->matrix, forward);
    return tx_plan_sampling(plan, step, inverse, size, err);
}
