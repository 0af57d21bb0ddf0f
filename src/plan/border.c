/* The value outside an image. */
#include "base/nodata.h"
#include "meta/core/metadata.h"
#include "plan/passes.h"

static double default_border(const struct tx_plan *plan, int band)
{
    const struct tx_image *image = &plan->image;
    if (image->has_nodata || plan->source.mask || tx_metadata_is_georeferenced(image->metadata))
        return NAN;
    if (plan->awaits_background && image->alpha < 0)
        return NAN;
    if (image->model == TX_MODEL_LAB && plan->lab_offset && (band == 1 || band == 2))
        return (tx_image_full_scale(image) + 1) / 2;
    return plan->source.bits == 1 && image->model == TX_MODEL_GREY && !plan->is_measure ? 255 : 0;
}

static bool check_value(const struct tx_image *image, double value, struct tx_error *err)
{
    bool whole = !tx_type_is_float(image->type);
    double low = tx_type_lowest(image->type);
    double high = whole ? tx_image_full_scale(image) : tx_type_highest(image->type);
    if (image->model == TX_MODEL_PALETTE)
        high = image->palette->size - 1;
    if (isnan(value) ||
        (tx_span_holds((struct tx_span){low, high}, tx_stored_value(image->type, value)) &&
         (!whole || value == rint(value))))
        return true;
    return tx_fail(err,
                   "--border %g is not a value of this image, which holds %s from %.10g to %.10g",
                   value, whole ? "whole numbers" : "numbers", low, high);
}

bool tx_resolve_border(const struct tx_plan *plan, const struct tx_step *step, double *border,
                       struct tx_error *err)
{
    const struct tx_image *image = &plan->image;
    int count = step->border_count, bands = image->channels;
    bool without_alpha = count > 1 && count == bands - 1 && image->alpha == count;
    if (count > 1 && count != bands && !without_alpha)
        return tx_fail(err, "--border has %d values, but the image has %d channel%s", count, bands,
                       bands == 1 ? "" : "s");

    for (int c = 0; c < bands; c++) {
        border[c] = count == 0   ? default_border(plan, c)
                    : count == 1 ? step->border[0]
                    : c < count  ? step->border[c]
                                 : tx_image_full_scale(image);
        if (!step->border_checked && !plan->wants_colours && !check_value(image, border[c], err))
            return false;
    }

    /* Passes that hold floats no longer know the nodata value. */
    struct tx_span nodata = tx_image_nodata(image);
    int joined = image->model == TX_MODEL_RGB ? 3 : 0;
    bool all = true;
    for (int c = 0; c < joined; c++)
        all &= tx_span_holds(nodata, tx_stored_value(image->type, border[c]));
    for (int c = 0; c < bands; c++)
        if (c < joined ? all : tx_span_holds(nodata, tx_stored_value(image->type, border[c])))
            border[c] = NAN;
    return true;
}
