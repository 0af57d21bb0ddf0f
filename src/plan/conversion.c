#include "plan/conversion.h"

#include "meta/core/metadata.h"

#include <float.h>

bool tx_type_is_proportional(enum tx_type type)
{
    return type == TX_U8 || type == TX_U16 || tx_type_is_float(type);
}

/* Maps low..high onto 0..full, with one operation where one will do. The percentiles of a sparse
 * image may coincide; whatever lies above such a window is still full scale. */
static struct tx_scale scale_between(double low, double high, double full)
{
    double span = high - low;
    if (span == 0)
        return (struct tx_scale){low, full, FLT_MIN};
    if (fmod(full, span) == 0)
        return (struct tx_scale){low, full / span, 1};
    if (fmod(span, full) == 0)
        return (struct tx_scale){low, 1, span / full};
    return (struct tx_scale){low, full, span};
}

/* A filter leaves a flat image a few roundings apart, which a window that was found in the result
 * would stretch into noise over the full scale. Such a window closes, just above them. */
static struct tx_scale scale_of_window(const struct tx_plan *plan, struct tx_range window,
                                       bool found, double full)
{
    double noise = fabs(window.high) * 16 * (plan->held_type == TX_F64 ? DBL_EPSILON : FLT_EPSILON);
    if (found && plan->weighed && window.high - window.low <= noise)
        window.low = window.high += noise;
    return scale_between(window.low, window.high, full);
}

static bool holds_type(const struct tx_holds *holds, enum tx_type type)
{
    return holds->types & TX_TYPE_BIT(type);
}

static bool fail_type(const struct tx_holds *holds, enum tx_type wanted, struct tx_error *err)
{
    char held[sizeof " and f32" * TX_TYPE_COUNT] = "", *end = held;
    for (int type = 0; type < TX_TYPE_COUNT; type++)
        if (holds_type(holds, type))
            end = stpcpy(stpcpy(end, end == held                ? ""
                                     : holds->types >> type > 1 ? ", "
                                                                : " and "),
                         tx_type_names[type]);
    return tx_fail_usage(err, "%s holds %s, not %s; write TIFF or .npy", holds->title, held,
                         tx_type_names[wanted]);
}

static bool choose_type(const struct tx_plan *plan, const struct tx_request *request,
                        const struct tx_holds *holds, struct tx_image *output, struct tx_error *err)
{
    if (request->has_type && !holds_type(holds, request->type))
        return fail_type(holds, request->type, err);
    if (request->has_type)
        output->type = request->type;
    else if (holds->picture && plan->is_measure)
        output->type = plan->picture_type;
    static const enum tx_type substitutes[] = {TX_F32, TX_U16, TX_U8};
    for (size_t i = 0; i < TX_COUNT(substitutes) && !holds_type(holds, output->type); i++)
        output->type = substitutes[i];

    bool keeps_depth = tx_is_packed_grey(output) || output->model == TX_MODEL_PALETTE;
    if (plan->retyped || output->type != plan->image.type || (holds->picture && !keeps_depth))
        output->bits = 8 * tx_type_size(output->type);
    return true;
}

/* Heights and counts are no brightness, so they stay as they are in a type that has room. */
static bool keeps_numbers(const struct tx_image *image, enum tx_type type,
                          const struct tx_target *target)
{
    return !tx_type_is_float(image->type) && type > image->type && !target->holds->picture &&
           tx_metadata_is_measurement(image);
}

bool tx_choose_conversion(const struct tx_plan *plan, const struct tx_request *request,
                          const struct tx_target *target, struct tx_conversion *conversion,
                          struct tx_error *err)
{
    const struct tx_image *image = &plan->image;
    struct tx_image output = *image;
    if (request->has_colormap)
        output = tx_image_plain(1, 1, 1, TX_U8);
    else if (!choose_type(plan, request, target->holds, &output, err))
        return false;

    double from = tx_image_full_scale(image), to = tx_image_full_scale(&output);
    bool whole = !tx_type_is_float(output.type), same_type = output.type == image->type;
    *conversion = (struct tx_conversion){
        .type = output.type,
        .bits = output.bits,
        .significant_bits = same_type ? image->significant_bits : 0,
        .colour = {0, 1, 1},
        .opacity = scale_between(0, from, to),
        .low = !whole                                   ? tx_type_lowest(output.type)
               : tx_type_is_signed_integer(output.type) ? -to - 1
                                                        : 0,
        .high = whole ? to : tx_type_highest(output.type),
    };

    enum tx_range_kind range = target->range.kind;
    bool pictured = plan->is_measure && range == TX_RANGE_DEFAULT && whole &&
                    tx_type_is_proportional(output.type);
    if (pictured && !target->holds->picture)
        tx_notice(plan->path,
                  "%s holds a picture, whose full range stands for %g to %g; --range keep "
                  "stores the numbers themselves",
                  tx_type_names[output.type], plan->picture[0], plan->picture[1]);
    if (range == TX_RANGE_VALUES || pictured) {
        bool found = request->range.kind == TX_RANGE_PERCENTILES;
        conversion->colour = pictured ? scale_between(plan->picture[0], plan->picture[1], to)
                                      : scale_of_window(plan, target->range, found, to);
        conversion->low = 0;
        conversion->high = to;
        conversion->windowed = true;
        conversion->significant_bits = 0;
    } else if (range == TX_RANGE_DEFAULT && image->model != TX_MODEL_PALETTE) {
        bool deepened = same_type && target->holds->picture && from != to;
        bool proportional = !same_type && tx_type_is_proportional(image->type) &&
                            tx_type_is_proportional(output.type) &&
                            !keeps_numbers(image, output.type, target);
        if (deepened || proportional || request->has_colormap)
            conversion->colour = conversion->opacity;
        if (deepened && !plan->weighed)
            conversion->significant_bits = image->bits;
    }
    return true;
}

static bool fits(const struct tx_conversion *conversion, const struct tx_scale *scale,
                 const double range[2])
{
    double slack = tx_type_is_float(conversion->type) ? 0 : 0.5;
    return range[0] > range[1] || (tx_apply_scale(scale, range[0]) >= conversion->low - slack &&
                                   tx_apply_scale(scale, range[1]) <= conversion->high + slack);
}

static bool extent_fits(const struct tx_conversion *conversion, const struct tx_extent *extent)
{
    return fits(conversion, &conversion->colour, extent->colour) &&
           fits(conversion, &conversion->opacity, extent->alpha);
}

bool tx_check_fit(const struct tx_plan *plan, const struct tx_conversion *conversion,
                  struct tx_scanner *scanner, struct tx_error *err)
{
    enum tx_type type = plan->image.type;
    double possible[2] = {tx_type_lowest(type), tx_type_is_float(type)
                                                    ? tx_type_highest(type)
                                                    : tx_image_full_scale(&plan->image)};
    if (tx_type_is_signed_integer(type))
        possible[0] = -possible[1] - 1;
    if (conversion->windowed || fits(conversion, &conversion->colour, possible))
        return true;

    struct tx_extent extent;
    if (!scanner->scan(scanner, false, &extent, err))
        return false;
    /* Overshoot is the filter's doing if what it filtered fits. */
    if (!extent_fits(conversion, &extent) && plan->weighed && !plan->is_measure) {
        if (!scanner->scan(scanner, true, &extent, err))
            return false;
        extent.colour[0] = fmin(extent.colour[0], plan->border_range[0]);
        extent.colour[1] = fmax(extent.colour[1], plan->border_range[1]);
    }
    if (extent_fits(conversion, &extent))
        return true;

    bool in_colour = !fits(conversion, &conversion->colour, extent.colour);
    const struct tx_scale *scale = in_colour ? &conversion->colour : &conversion->opacity;
    const double *range = in_colour ? extent.colour : extent.alpha;
    double unit = scale->divisor / scale->multiplier;
    return tx_fail(
        err,
        "%s run from %.10g to %.10g, but the output's full range stands for %.10g to %.10g; "
        "map them with --range auto or --range LO:HI, %sor accept the loss with --clip",
        in_colour ? "the values" : "the alpha values", range[0], range[1], conversion->low * unit,
        conversion->high * unit, unit == 1 ? "" : "keep the numbers with --range keep, ");
}
