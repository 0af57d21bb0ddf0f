#define TX_PRECISE 1
#include "kernels/gradient.h"

#include "kernels/store.h"
#include "meta/core/metadata.h"
#include "plan/ground_rows.h"
#include "plan/names.h"
#include "plan/passes.h"

enum { MAX_RADIUS = 4 * TX_MAX_SIGMA };

/* Fills the operator's weights for distances 0 to the radius, which it returns. */
static int operator_weights(const struct tx_gradient_step *step, double *weights)
{
    static const double fixed[][2] = {
        [TX_SOBEL] = {2, 1}, [TX_SCHARR] = {10, 3}, [TX_CENTRAL] = {1, 1}};
    if (step->weights != TX_GAUSSIAN_OPERATOR) {
        memcpy(weights, fixed[step->weights], sizeof fixed[0]);
        return 1;
    }
    int radius = TX_MAX(1, (int)(4 * step->sigma + 0.5));
    for (int d = 0; d <= radius; d++)
        weights[d] = tx_exp2(-d * d / (2 * step->sigma * step->sigma * TX_LN2));
    return radius;
}

static bool add_operator(struct tx_pass *pass, const struct tx_gradient_step *step,
                         struct tx_error *err)
{
    struct tx_gradient *gradient = &pass->stage.gradient;
    double weights[MAX_RADIUS + 1] = {0};
    int radius = gradient->radius = operator_weights(step, weights);
    gradient->smooth_radius = step->weights == TX_CENTRAL ? 0 : radius;
    double moment = 0, total = weights[0];
    for (int d = 1; d <= radius; d++) {
        moment += 2 * weights[d] * d * d;
        total += d <= gradient->smooth_radius ? 2 * weights[d] : 0;
    }

    size_t count = radius + 1;
    if (!tx_add_reals(pass, count, &gradient->difference, err) ||
        !tx_add_reals(pass, count, &gradient->smooth, err) ||
        !tx_pass_add_table(pass, count * sizeof(double), &gradient->weights, err))
        return false;
    memcpy(pass->tables + gradient->weights, weights, count * sizeof(double));
    enum tx_type type = tx_working_type(&pass->stage);
    for (int d = 0; d <= radius; d++) {
        tx_sample_set(pass->tables + gradient->difference, type, d, weights[d] * d / moment);
        tx_sample_set(pass->tables + gradient->smooth, type, d, weights[d] / total);
    }
    return true;
}

static bool add_ground_matrices(const struct tx_plan *plan, struct tx_pass *pass,
                                const struct tx_gradient_step *step, struct tx_error *err)
{
    struct tx_gradient *gradient = &pass->stage.gradient;
    struct tx_ground_rows ground;
    void *table = NULL;
    if (tx_find_ground_rows(plan, step->kind == TX_HILLSHADE, &ground, err))
        table = tx_add_reals(pass, (size_t)4 * ground.terms * plan->image.height,
                             &gradient->row_matrices, err);
    gradient->terms = ground.terms;
    for (size_t y = 0, at = 0; table && y < (size_t)plan->image.height; y++)
        for (int i = 0; i < 4 * ground.terms; i++)
            tx_sample_set(table, tx_working_type(&pass->stage), at++,
                          step->strength * ground.rows[y][i / 4][i % 4]);
    free(ground.rows);
    return table;
}

static bool add_row_matrices(const struct tx_plan *plan, struct tx_pass *pass,
                             const struct tx_gradient_step *step, struct tx_error *err)
{
    if ((step->kind == TX_SLOPE || step->kind == TX_HILLSHADE) && !step->spacing[0] &&
        tx_metadata_is_georeferenced(plan->image.metadata))
        return add_ground_matrices(plan, pass, step, err);
    void *table =
        tx_add_reals(pass, 4 * (size_t)plan->image.height, &pass->stage.gradient.row_matrices, err);
    if (!table)
        return false;
    pass->stage.gradient.terms = 1;
    double gain = step->strength;
    double matrix[4] = {step->spacing[0] ? 1 / step->spacing[0] : 1, 0, 0,
                        step->spacing[0] ? 1 / step->spacing[1] : 1};
    if (step->kind == TX_NORMAL) {
        gain /= tx_image_full_scale(&plan->image);
        matrix[3] *= step->green == TX_GREEN_DOWN ? 1 : -1;
    }
    for (size_t i = 0; i < 4 * (size_t)plan->image.height; i++)
        tx_sample_set(table, tx_working_type(&pass->stage), i, gain * matrix[i % 4]);
    return true;
}

static void describe_picture(struct tx_plan *plan, enum tx_gradient_kind kind)
{
    double half = tx_image_full_scale(&plan->image) / 2;
    const double ends[TX_GRADIENT_KIND_COUNT][2] = {
        [TX_MAGNITUDE] = {0, half},    [TX_ALONG_X] = {-half, half}, [TX_ALONG_Y] = {-half, half},
        [TX_ALONG_XY] = {-half, half}, [TX_ANGLE] = {-180, 180},     [TX_SLOPE] = {0, 90},
        [TX_HILLSHADE] = {0, 1},       [TX_NORMAL] = {-1, 1},
    };
    memcpy(plan->picture, ends[kind], sizeof plan->picture);
    if (!plan->is_measure)
        plan->picture_type = plan->image.type == TX_U8 ? TX_U8 : TX_U16;
    plan->is_measure = plan->values_changed = plan->colours_changed = true;
    plan->picks = plan->straightened = plan->alpha_weighed = false;
}

static void describe_result(struct tx_plan *plan, int bands)
{
    struct tx_image before = plan->image;
    plan->image = tx_image_plain(before.width, before.height, bands,
                                 tx_type_needs_double(before.type) ? TX_F64 : TX_F32);
    plan->image.orientation = before.orientation;
    plan->image.metadata = before.metadata;
    /* A value such as 0 or 255 would be mistaken for a result. */
    plan->image.has_nodata = before.has_nodata;
    plan->image.nodata = before.nodata <= -999 ? before.nodata : NAN;
}

static bool add_luma(struct tx_plan *plan, const struct tx_step *step, struct tx_error *err)
{
    struct tx_pass *pass;
    if (!tx_add_conversion(plan, false, &pass, err))
        return false;
    pass->stage.mixing = TX_MIX_LUMA;
    pass->stage.load.curved = step->linear ? 3 : 0;
    pass->stage.store.bands = 1;
    pass->stage.store.alpha = -1;
    return true;
}

/* What lies under zero alpha is no height, and would make a cliff of a hole's edge. */
static bool make_alpha_a_mask(struct tx_plan *plan, double *border, struct tx_error *err)
{
    struct tx_image *image = &plan->image;
    if (image->premultiplied ? !tx_straighten(plan, err)
                             : plan->held_mask && !tx_plan_floats(plan, false, err))
        return false;
    int alpha = image->alpha, colours = image->channels - 1, order[TX_MAX_CHANNELS];
    bool hidden = border[alpha] == 0;
    for (int c = 0; c < colours; c++) {
        order[c] = c + (c >= alpha);
        border[c] = hidden ? NAN : border[order[c]];
    }
    order[colours] = alpha;
    if (alpha != colours && !tx_plan_pick(plan, order, colours + 1, err))
        return false;
    image->channels = colours;
    image->alpha = -1;
    plan->held_mask = plan->may_miss = true;
    return true;
}

/* Leaves the bands whose gradient is wanted, and makes `step` and its `border` fit them. */
static bool keep_heights(struct tx_plan *plan, struct tx_step *step, double *border,
                         struct tx_error *err)
{
    struct tx_image *image = &plan->image;
    int colours = image->channels - (image->alpha >= 0);
    bool combines = step->gradient.kind >= TX_ANGLE && colours > 1;
    if (combines && (image->model != TX_MODEL_RGB || (image->alpha >= 0 && image->alpha < 3)))
        return tx_fail(err,
                       "--kind %s needs one channel or RGB, not %d bands; pick one first: copy "
                       "--channels 0 + gradient",
                       tx_gradient_kind_names[step->gradient.kind].name, colours);
    if (!combines && image->alpha < 0)
        return true;
    if (!tx_resolve_border(plan, step, border, err) ||
        (image->alpha >= 0 && !make_alpha_a_mask(plan, border, err)) ||
        (combines && !add_luma(plan, step, err)))
        return false;

    if (combines) {
        if (step->linear)
            tx_apply_curve(border, 1, 3, 3, tx_image_full_scale(image), true);
        tx_take_luma(border, 1, 3);
        step->linear = false;
        image->channels = 1;
        image->model = TX_MODEL_GREY;
    }
    step->border = border;
    step->border_count = image->channels;
    step->border_checked = true;
    return true;
}

bool tx_plan_gradient(struct tx_plan *plan, const struct tx_step *given, struct tx_error *err)
{
    const struct tx_image *image = &plan->image;
    struct tx_step step = *given;
    if (isnan(step.gradient.strength))
        step.gradient.strength = step.gradient.kind == TX_NORMAL ? 8 : 1;
    double border[TX_MAX_CHANNELS];
    plan->wants_colours = image->model == TX_MODEL_PALETTE;
    if (plan->wants_colours || !keep_heights(plan, &step, border, err))
        return plan->wants_colours;

    int bands = image->channels * tx_gradient_values(step.gradient.kind);
    bool reaches_border = step.address[0] == TX_BORDER || step.address[1] == TX_BORDER;
    struct tx_pass *pass;
    if (!tx_check_size(image->width, image->height, bands, err) ||
        !tx_add_filter(plan, TX_STAGE_GRADIENT, &step, reaches_border,
                       (int[]){image->width, image->height}, &pass, err))
        return false;
    pass->stage.gradient.kind = step.gradient.kind;
    pass->stage.store.curved = 0;
    pass->stage.store.bands = bands;
    if (!add_operator(pass, &step.gradient, err) ||
        !add_row_matrices(plan, pass, &step.gradient, err))
        return false;
    describe_picture(plan, step.gradient.kind);
    describe_result(plan, bands);
    return true;
}
