#include "plan/output.h"

#include "base/nodata.h"
#include "plan/colormap.h"
#include "plan/conversion.h"
#include "plan/passes.h"

/* How an output tells that a sample is missing. */
enum absence {
    AS_NOTHING, /* none is, or floats use NaN */
    AS_NODATA,
    AS_MASK,
    AS_ALPHA,
};

struct ending {
    struct tx_conversion conversion;
    enum absence absence;
    double nodata;
    bool straighten, premultiply;
    bool invert; /* a picture shows its lowest number as black */
};

static bool is_picture(const struct tx_plan *plan, const struct tx_target *target)
{
    return target->holds->picture && !(target->holds->cmyk && plan->image.model == TX_MODEL_CMYK);
}

bool tx_plan_as_held(struct tx_plan *plan, struct tx_error *err)
{
    return tx_plan_move(plan, NULL, (struct tx_run[]){{0, 1}, {0, 1}}, false,
                        (int[]){plan->image.width, plan->image.height}, err);
}

/* Gives the bands the meaning that they will have in a PNG. */
static bool arrange_for_picture(struct tx_plan *plan, const struct tx_holds *holds,
                                struct tx_error *err)
{
    struct tx_image *image = &plan->image;
    int bands = image->channels;
    bool alpha_in_place = image->alpha < 0 || (image->alpha == bands - 1 && bands % 2 == 0);
    if (bands > 4 || !alpha_in_place || (plan->is_measure && bands == 4))
        return tx_fail(err,
                       "a %s holds grey or RGB, and alpha, not these %d channels; pick some with "
                       "copy --channels (after + in a chain), or write TIFF",
                       holds->title, bands);
    if (image->model != TX_MODEL_PALETTE && !(tx_is_packed_grey(image) && bands == 1)) {
        image->bits = tx_is_packed_grey(image) ? 8 : image->bits;
        image->model = bands >= 3 ? TX_MODEL_RGB : TX_MODEL_GREY;
    }
    return true;
}

/* The nodata value in the output's numbers, if it has a place among them. */
static bool convert_nodata(const struct tx_image *image, const struct tx_conversion *conversion,
                           double *nodata)
{
    *nodata = tx_apply_scale(&conversion->colour, image->nodata);
    if (!image->has_nodata)
        return false;
    if (tx_type_is_float(conversion->type)) {
        double stored = tx_stored_value(conversion->type, *nodata);
        if (conversion->windowed || (isfinite(*nodata) && !isfinite(stored)))
            *nodata = NAN;
        else if (conversion->type == TX_F16) /* readers round a tag to f32 at most */
            *nodata = stored;
        return true;
    }
    *nodata = rint(*nodata) + 0;
    return !conversion->windowed && *nodata >= conversion->low && *nodata <= conversion->high;
}

static bool any_is_missing(const struct tx_plan *plan, const struct tx_target *target, bool *any,
                           struct tx_error *err)
{
    struct tx_extent extent = {.any_missing = plan->may_miss};
    if (plan->may_miss && target->scanner &&
        !target->scanner->scan(target->scanner, false, &extent, err))
        return false;
    *any = extent.any_missing;
    return true;
}

static bool choose_absence(const struct tx_plan *plan, const struct tx_target *target,
                           struct ending *ending, struct tx_error *err)
{
    bool picture = is_picture(plan, target);
    bool has_nodata = convert_nodata(&plan->image, &ending->conversion, &ending->nodata);
    /* An array cannot declare nodata, so floats that are not a plain copy hold NaN instead. */
    if (has_nodata && target->holds->bare && !isnan(ending->nodata)) {
        has_nodata = !tx_type_is_float(ending->conversion.type) ||
                     (!plan->floating && ending->conversion.type == plan->image.type);
        if (has_nodata)
            tx_notice(plan->path,
                      "an array cannot declare nodata, so missing samples are just %.9g; another "
                      "float -t makes them NaN",
                      ending->nodata);
    }
    ending->nodata = has_nodata                                  ? ending->nodata
                     : tx_type_is_float(ending->conversion.type) ? NAN
                                                                 : 0;
    ending->absence = has_nodata && !picture ? AS_NODATA : AS_NOTHING;
    if (plan->held_mask && target->holds->masks) {
        ending->absence = AS_MASK;
        return true;
    }
    if (ending->absence == AS_NODATA || !plan->may_miss ||
        tx_type_is_float(ending->conversion.type))
        return true;
    if (picture && plan->image.alpha >= 0) {
        ending->absence = AS_ALPHA;
        return true;
    }

    bool any;
    if (!any_is_missing(plan, target, &any, err))
        return false;
    if (any && target->holds->bare)
        tx_notice(plan->path,
                  "an array of %s cannot mark the missing samples; -t f32 makes them NaN",
                  tx_type_names[ending->conversion.type]);
    else if (any)
        ending->absence = picture ? AS_ALPHA : AS_MASK;
    return true;
}

/* A picture's palette can make the nodata index transparent, and so keep the indices. */
static bool hide_in_palette(struct tx_plan *plan, struct tx_error *err)
{
    const struct tx_palette *palette = plan->image.palette;
    if (!tx_palette_copy(palette, &plan->palette, err))
        return false;
    for (int i = 0; !palette->has_alpha && i < palette->size; i++)
        plan->palette->colours[i][3] = (uint16_t)tx_type_highest(palette->type);
    plan->palette->colours[(int)plan->image.nodata][3] = 0;
    plan->palette->has_alpha = true;
    plan->image.palette = plan->palette;
    return true;
}

/* The next value that the type can store, below `value` for a `direction` of -1 and else above. */
static double next_stored(enum tx_type type, double value, int direction)
{
    double step = tx_type_is_float(type) ? fmax(0x1p-1074, fabs(value) * 0x1p-53) : 1;
    while (tx_stored_value(type, value + direction * step) == value)
        step *= 2;
    return tx_stored_value(type, value + direction * step);
}

static void reserve_nodata(struct tx_store *store, const struct tx_conversion *conversion)
{
    store->reserve_fill = true;
    store->fill = tx_stored_value(store->type, store->fill);
    store->reserved = tx_nodata_span(store->type, store->fill);
    store->below = next_stored(store->type, store->reserved.low, -1);
    store->above = next_stored(store->type, store->reserved.high, 1);
    if (store->below < conversion->low)
        store->below = store->above;
    if (store->above > conversion->high)
        store->above = store->below;
}

/* Makes the last pass, which stores floats, store the output instead. */
static void end_with(struct tx_plan *plan, const struct ending *ending, bool clip)
{
    const struct tx_conversion *conversion = &ending->conversion;
    const struct tx_image *image = &plan->image;
    struct tx_store *store = &tx_program_last(&plan->program)->stage.store;
    store->type = conversion->type;
    store->alpha = image->alpha;
    store->colour = conversion->colour;
    store->opacity = conversion->opacity;
    if (ending->premultiply)
        store->colour.divisor *= store->full;
    store->scaled = !tx_scale_is_identity(&store->colour) ||
                    (image->alpha >= 0 && !tx_scale_is_identity(&store->opacity));
    store->inverted = ending->invert ? tx_model_channels(image->model) : 0;
    if (ending->straighten)
        store->alpha_unit = store->full;
    store->clear_unseen = plan->alpha_weighed && image->alpha >= 0 && !ending->premultiply;
    bool all_finite = plan->weighed && !plan->inexact;
    if (clip || all_finite || conversion->windowed || !tx_type_is_float(conversion->type)) {
        store->low = conversion->low;
        store->high = conversion->high;
    }
    store->bilevel = conversion->bits == 1 && image->model == TX_MODEL_GREY;

    store->fill = ending->nodata;
    store->joint = image->model == TX_MODEL_RGB;
    if (ending->absence == AS_NODATA && isfinite(ending->nodata))
        reserve_nodata(store, conversion);
    store->opaque = ending->absence == AS_ALPHA ? conversion->high : 1;
    if (ending->absence == AS_MASK || ending->absence == AS_ALPHA)
        store->mask =
            ending->absence == AS_ALPHA && image->alpha >= 0 ? image->alpha : store->bands;
    plan->held_type = store->type;
    plan->held_mask = store->mask == store->bands;
}

/* Rounds in the last pass if that is a filter, else in one more. */
static bool convert(struct tx_plan *plan, const struct ending *ending, bool clip,
                    struct tx_error *err)
{
    const struct tx_conversion *conversion = &ending->conversion;
    bool ends_in_filter =
        plan->program.count && tx_kind_filters(tx_program_last(&plan->program)->stage.kind);
    if (!ends_in_filter || ending->premultiply) {
        bool exact_in_float =
            !tx_type_is_float(plan->held_type) && !conversion->windowed &&
            (conversion->colour.multiplier == 1 || conversion->colour.divisor == 1);
        bool precise = !exact_in_float && !tx_scale_is_identity(&conversion->colour);
        struct tx_pass *pass;
        if (!tx_add_conversion(plan, precise, &pass, err))
            return false;
        pass->stage.load.keep_infinite = tx_type_is_float(conversion->type);
        pass->stage.load.alpha = ending->premultiply ? plan->image.alpha : -1;
    }
    end_with(plan, ending, clip);
    return true;
}

static bool apply_colormap(struct tx_plan *plan, const struct tx_request *request,
                           const struct tx_target *target, struct ending *ending,
                           struct tx_error *err)
{
    struct tx_image *image = &plan->image;
    bool masked = false;
    ending->conversion.type = TX_U16;
    ending->nodata = TX_COLORMAP_LEVELS;
    if ((target->holds->masks && !any_is_missing(plan, target, &masked, err)) ||
        !convert(plan, ending, true, err))
        return false;

    struct tx_pass *pass;
    if (!tx_add_pass(plan, TX_STAGE_LOOKUP, NULL, false, (int[]){image->width, image->height},
                     &pass, err))
        return false;
    size_t channels = 3 + masked;
    pass->stage.store.type = TX_U8;
    pass->stage.store.bands = (int)channels;
    uint8_t colours[TX_COLORMAP_LEVELS + 1][3],
        *table =
            tx_pass_add_table(pass, channels * TX_COUNT(colours) + 1, &pass->stage.texels, err);
    if (!table)
        return false;
    tx_colormap_fill(request->colormap, colours);
    for (size_t i = 0; i < TX_COUNT(colours); i++) {
        memcpy(table + i * channels, colours[i], 3);
        if (masked)
            table[i * channels + 3] = i < TX_COLORMAP_LEVELS;
    }

    struct tx_image coloured = tx_image_plain(image->width, image->height, 3, TX_U8);
    coloured.channels += coloured.mask = masked;
    coloured.orientation = image->orientation;
    coloured.metadata = image->metadata;
    *image = coloured;
    plan->samples_changed = plan->values_changed = plan->colours_changed = true;
    return true;
}

static bool drop_mask(struct tx_plan *plan, struct tx_error *err)
{
    if (!tx_plan_pick(plan, NULL, plan->image.channels, err))
        return false;
    plan->held_mask = false;
    return true;
}

static bool add_ending(struct tx_plan *plan, const struct ending *ending, bool clip,
                       struct tx_error *err)
{
    const struct tx_conversion *conversion = &ending->conversion;
    bool same_numbers = conversion->type == plan->image.type && !conversion->windowed &&
                        tx_scale_is_identity(&conversion->colour) && !ending->straighten &&
                        !ending->invert &&
                        (plan->image.alpha < 0 || tx_scale_is_identity(&conversion->opacity));
    plan->samples_changed |= !same_numbers;
    plan->values_changed |= !tx_scale_is_identity(&conversion->colour) || ending->invert;
    bool mask_stays = plan->held_mask == (ending->absence == AS_MASK);
    if (plan->floating || !same_numbers || ending->absence == AS_ALPHA ||
        (!mask_stays && (tx_type_is_float(conversion->type) || ending->absence != AS_NOTHING)))
        return convert(plan, ending, clip, err);
    return mask_stays ? tx_plan_as_held(plan, err) : drop_mask(plan, err);
}

static void describe_output(struct tx_plan *plan, const struct ending *ending)
{
    struct tx_image *image = &plan->image;
    const struct tx_conversion *conversion = &ending->conversion;
    plan->narrowed = !conversion->windowed && !tx_type_is_float(conversion->type) &&
                     (tx_type_is_float(image->type) ||
                      conversion->colour.divisor > conversion->colour.multiplier);
    image->type = ending->conversion.type;
    image->bits = ending->conversion.bits;
    image->significant_bits = ending->conversion.significant_bits;
    image->min_is_white &= !ending->invert && image->model == TX_MODEL_GREY &&
                           (image->bits < 8) == (plan->source.bits < 8);
    image->premultiplied = (image->premultiplied && !ending->straighten) || ending->premultiply;
    image->has_nodata = ending->absence == AS_NODATA ||
                        (image->has_nodata && ending->absence == AS_MASK && !plan->floating);
    image->nodata = ending->nodata;
    image->mask = ending->absence == AS_MASK;
    image->channels += plan->held_mask;
}

/* A picture's last channel is alpha if they are two or four; but `xy` is red and green. */
static bool describe_picture(struct tx_plan *plan, const struct ending *ending,
                             struct tx_error *err)
{
    struct tx_image *image = &plan->image;
    if (plan->is_measure && image->channels - plan->held_mask == 2) {
        int count = image->channels + 1;
        image->channels = 2;
        if (!tx_plan_pick(plan, (int[]){0, 1, -1, 2}, count, err))
            return false;
        image->channels = count;
        image->model = TX_MODEL_RGB;
    }
    image->alpha = image->channels % 2 == 0 ? image->channels - 1 : -1;
    if (ending->absence == AS_ALPHA && tx_is_packed_grey(image))
        image->bits = 8;
    return true;
}

static bool palette_survives(const struct tx_plan *plan, const struct tx_request *request,
                             const struct tx_target *target)
{
    const struct tx_image *image = &plan->image;
    if (target->range.kind == TX_RANGE_VALUES ||
        (request->has_type && request->type != image->type))
        return false;
    enum tx_palette_support palettes = target->holds->palettes;
    if (palettes != TX_ANY_PALETTES)
        return palettes == TX_BARE_INDICES ||
               (palettes == TX_OPAQUE_PALETTES && !image->palette->has_alpha);
    bool hideable = image->has_nodata && image->nodata < image->palette->size && !plan->held_mask;
    return image->type == TX_U8 && image->channels == 1 && (!plan->may_miss || hideable);
}

/* Whether a change of type is meant for a palette's indices, not its colours. */
static bool wants_labels(const struct tx_image *image, const struct tx_request *request,
                         const struct tx_target *target)
{
    if (!request->has_type || request->type == image->type || target->holds->picture ||
        target->range.kind == TX_RANGE_VALUES)
        return false;
    bool counts =
        request->type != TX_U8 && request->type != TX_U16 && !tx_type_is_float(request->type);
    return counts || target->holds->bare || target->range.kind == TX_RANGE_KEEP;
}

bool tx_plan_output(struct tx_plan *plan, const struct tx_request *request,
                    const struct tx_target *target, struct tx_error *err)
{
    struct tx_image *image = &plan->image;
    bool picture = is_picture(plan, target);
    if (request->has_colormap && image->channels > 1)
        return tx_fail(
            err, "--colormap shows one channel, but the image has %d; pick one with --channels",
            image->channels);
    bool as_labels = image->model == TX_MODEL_PALETTE && wants_labels(image, request, target);
    if (image->model == TX_MODEL_PALETTE && !request->has_colormap && !as_labels) {
        plan->wants_colours = !palette_survives(plan, request, target);
        if (plan->wants_colours || (picture && plan->may_miss && !hide_in_palette(plan, err)))
            return plan->wants_colours;
        plan->may_miss &= !picture;
    }
    if (picture && !arrange_for_picture(plan, target->holds, err))
        return false;

    struct ending ending = {0};
    if (!tx_choose_conversion(plan, request, target, &ending.conversion, err) ||
        (!request->clip && target->scanner &&
         !tx_check_fit(plan, &ending.conversion, target->scanner, err)))
        return false;
    if (request->has_colormap)
        return apply_colormap(plan, request, target, &ending, err);
    if (image->model == TX_MODEL_LAB &&
        (ending.conversion.type != image->type || ending.conversion.windowed))
        return tx_fail(err, "Lab keeps its type and range; write PNG to turn it into sRGB");

    /* In a picture, a second or fourth band can only be alpha. */
    if (picture && !plan->is_measure && image->channels % 2 == 0 && image->alpha < 0) {
        image->alpha = image->channels - 1;
        ending.conversion.opacity = ending.conversion.colour;
        plan->alpha_assumed = true;
    }
    ending.straighten = image->premultiplied && (picture || ending.conversion.windowed);
    ending.premultiply = plan->straightened && !picture && !ending.conversion.windowed;
    ending.invert = (picture || (!target->holds->bare && image->model == TX_MODEL_RGB)) &&
                    tx_plan_counts_from_white(plan);
    /* Integers clip what faint alpha does to a colour, and nothing shows it. */
    for (int i = 0; i < plan->program.count; i++)
        plan->program.passes[i].stage.store.steadies &=
            image->alpha < 0 || tx_type_is_float(ending.conversion.type);
    if (!choose_absence(plan, target, &ending, err) ||
        !add_ending(plan, &ending, request->clip, err))
        return false;
    describe_output(plan, &ending);
    if (as_labels) {
        image->model = TX_MODEL_GREY;
        image->palette = NULL;
        plan->colours_changed = true;
    }
    return !picture || describe_picture(plan, &ending, err);
}
