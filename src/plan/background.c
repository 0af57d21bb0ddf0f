/* Laying an image over a colour. */
#include "plan/passes.h"

static bool make_rgb(struct tx_plan *plan, struct tx_error *err)
{
    if (plan->image.channels > 1 + (plan->image.alpha >= 0))
        return tx_fail(err, "--background takes a grey, as the image has bands and not RGB");
    return tx_plan_channels(plan, (int[]){0, 0, 0, 1}, plan->image.channels + 2, err);
}

static bool find_values(const struct tx_plan *plan, struct tx_colour colour, double *values,
                        struct tx_error *err)
{
    const struct tx_image *image = &plan->image;
    double full = tx_image_full_scale(image);
    for (int c = 0; c < image->channels; c++) {
        double value = colour.values[colour.count > 1 ? TX_MIN(c, 2) : 0];
        if (colour.fractions)
            value = full * (tx_plan_counts_from_white(plan) ? 1 - value : value);
        if (!tx_type_is_float(image->type) && (value < tx_type_lowest(image->type) || value > full))
            return tx_fail(err, "--background %g is not a value of this image, which ends at %.10g",
                           value, full);
        values[c] = image->model == TX_MODEL_RGB && c >= 3 ? NAN : value;
    }
    return true;
}

bool tx_plan_background(struct tx_plan *plan, struct tx_colour colour, struct tx_error *err)
{
    struct tx_image *image = &plan->image;
    const double *given = colour.values;
    bool coloured = colour.count > 1 && (given[0] != given[1] || given[0] != given[2]);
    if (image->alpha < 0 && !plan->may_miss)
        return true;
    if (image->model != TX_MODEL_GREY && image->model != TX_MODEL_RGB)
        return tx_fail(err, "--background is for grey and RGB images, not CMYK or Lab");
    double values[TX_MAX_CHANNELS];
    struct tx_pass *pass;
    if ((coloured && image->model == TX_MODEL_GREY && !make_rgb(plan, err)) ||
        !find_values(plan, colour, values, err) || !tx_add_conversion(plan, false, &pass, err))
        return false;

    struct tx_stage *stage = &pass->stage;
    memcpy(pass->tables + stage->border, values, image->channels * sizeof *values);
    stage->mixing = image->premultiplied ? TX_MIX_PREMULTIPLIED_OVER : TX_MIX_OVER;
    stage->mixed_alpha = image->alpha;
    stage->load.keep_infinite = true;
    stage->store.bands = image->channels -= image->alpha >= 0;
    stage->store.alpha = image->alpha = -1;
    image->premultiplied = plan->straightened = plan->alpha_weighed = false;
    if (image->model == TX_MODEL_GREY || image->channels == 3)
        image->has_nodata = plan->may_miss = false;
    if (tx_is_packed_grey(image))
        image->bits = 8;
    image->significant_bits = 0;
    plan->samples_changed = true;
    return true;
}
