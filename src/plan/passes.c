#include "plan/passes.h"

#include "base/nodata.h"
#include "plan/names.h"

static struct tx_load describe_load(const struct tx_plan *plan)
{
    const struct tx_image *image = &plan->image;
    bool has_nodata = image->has_nodata && (!plan->floating || plan->nodata_unmarked);
    return (struct tx_load){
        .type = plan->held_type,
        .bands = image->channels,
        .mask = plan->held_mask,
        .may_miss = plan->may_miss,
        .has_nodata = has_nodata,
        .joint = has_nodata && image->model == TX_MODEL_RGB,
        .nodata = tx_nodata_span(image->type, has_nodata ? image->nodata : NAN),
        .alpha = -1,
        .full = tx_image_full_scale(image),
    };
}

static struct tx_store describe_store(const struct tx_plan *plan)
{
    return (struct tx_store){
        .type = plan->held_type,
        .bands = plan->image.channels,
        .alpha = plan->image.alpha,
        .full = tx_image_full_scale(&plan->image),
        .low = -INFINITY,
        .high = INFINITY,
        .fill = NAN,
        .mask = plan->held_mask ? plan->image.channels : -1,
    };
}

static bool has_missing_border(const struct tx_plan *plan, const double *border)
{
    for (int c = 0; c < plan->image.channels; c++)
        if (isnan(border[c]))
            return true;
    return false;
}

static void put_texel(const struct tx_plan *plan, const double *values, uint8_t *dst)
{
    const struct tx_image *image = &plan->image;
    double absent = image->has_nodata && !plan->floating ? image->nodata
                    : tx_type_is_float(plan->held_type)  ? NAN
                                                         : 0;
    for (int c = 0; c < image->channels; c++)
        tx_sample_set(dst, plan->held_type, c, values && !isnan(values[c]) ? values[c] : absent);
    if (plan->held_mask)
        tx_sample_set(dst, plan->held_type, image->channels,
                      values && !has_missing_border(plan, values));
}

static bool add_border(const struct tx_plan *plan, const double *border, struct tx_pass *pass,
                       struct tx_error *err)
{
    size_t size = plan->image.channels * sizeof *border;
    void *values = tx_pass_add_table(pass, size, &pass->stage.border, err);
    if (!values)
        return false;
    memcpy(values, border, size);

    size = tx_load_texel_size(&pass->stage.load);
    uint8_t *texels = tx_pass_add_table(pass, 2 * size, &pass->stage.texels, err);
    if (!texels)
        return false;
    put_texel(plan, border, texels);
    put_texel(plan, NULL, texels + size);
    return true;
}

/* Keeps the plan true to a border that will show in the result. */
static bool admit_border(struct tx_plan *plan, enum tx_stage_kind kind, const double *border,
                         struct tx_error *err)
{
    struct tx_image *image = &plan->image;
    for (int c = 0; c < image->channels; c++) {
        plan->border_range[0] = fmin(plan->border_range[0], border[c]);
        plan->border_range[1] = fmax(plan->border_range[1], border[c]);
        if (tx_is_packed_grey(image) && fmod(border[c], 255.0 / ((1 << image->bits) - 1)) > 0)
            image->bits = 8;
    }
    if (!has_missing_border(plan, border))
        return true;
    if (!tx_kind_filters(kind))
        return tx_allow_missing(plan, err);
    plan->may_miss = true;
    return true;
}

bool tx_add_pass(struct tx_plan *plan, enum tx_stage_kind kind, const struct tx_step *step,
                 bool reaches_border, const int size[2], struct tx_pass **pass,
                 struct tx_error *err)
{
    double border[TX_MAX_CHANNELS] = {0};
    if ((step && !tx_resolve_border(plan, step, border, err)) ||
        (reaches_border && !admit_border(plan, kind, border, err)) ||
        !tx_program_add(&plan->program, pass, err))
        return false;

    struct tx_stage *stage = &(*pass)->stage;
    *stage = (struct tx_stage){
        .kind = kind,
        .width = size[0],
        .height = size[1],
        .axis = {{.size = plan->image.width}, {.size = plan->image.height}},
        .load = describe_load(plan),
        .store = describe_store(plan),
    };
    for (int a = 0; step && a < 2; a++)
        stage->axis[a].address = step->address[a];
    plan->image.width = size[0];
    plan->image.height = size[1];
    if (!reaches_border)
        memset(border, 0, plan->image.channels * sizeof *border);
    return add_border(plan, border, *pass, err);
}

void tx_store_floats(struct tx_plan *plan, bool precise)
{
    struct tx_stage *stage = &tx_program_last(&plan->program)->stage;
    stage->precise = precise || plan->precise || tx_type_needs_double(stage->load.type);
    plan->held_type = tx_working_type(stage);
    plan->held_mask = false;
    plan->floating = true;
    plan->nodata_unmarked = false;
    stage->store.type = plan->held_type;
    stage->store.mask = -1;
    if (tx_kind_filters(stage->kind)) {
        stage->store.low = tx_type_lowest(plan->held_type);
        stage->store.high = tx_type_highest(plan->held_type);
    }
}

bool tx_add_conversion(struct tx_plan *plan, bool precise, struct tx_pass **pass,
                       struct tx_error *err)
{
    if (!tx_add_pass(plan, TX_STAGE_CONVERT, NULL, false,
                     (int[]){plan->image.width, plan->image.height}, pass, err))
        return false;
    tx_store_floats(plan, precise);
    return true;
}

bool tx_plan_floats(struct tx_plan *plan, bool keep_infinite, struct tx_error *err)
{
    struct tx_pass *pass;
    if (plan->floating && plan->program.count)
        return true;
    if (!tx_add_conversion(plan, false, &pass, err))
        return false;
    pass->stage.load.keep_infinite = keep_infinite;
    return true;
}

bool tx_allow_missing(struct tx_plan *plan, struct tx_error *err)
{
    bool can = tx_type_is_float(plan->held_type) || plan->held_mask || plan->image.has_nodata;
    if (!can && !tx_plan_floats(plan, true, err))
        return false;
    plan->may_miss = true;
    return true;
}

bool tx_straighten(struct tx_plan *plan, struct tx_error *err)
{
    struct tx_pass *pass;
    if (!tx_add_conversion(plan, false, &pass, err))
        return false;
    pass->stage.store.alpha_unit = pass->stage.store.full;
    plan->image.premultiplied = false;
    plan->straightened = true;
    return true;
}

/* How many bands hold light. */
static int lit_bands(const struct tx_image *image)
{
    if (image->model == TX_MODEL_RGB)
        return 3;
    return image->alpha >= 0 ? image->alpha : image->channels;
}

bool tx_add_filter(struct tx_plan *plan, enum tx_stage_kind kind, const struct tx_step *step,
                   bool reaches_border, const int size[2], struct tx_pass **pass,
                   struct tx_error *err)
{
    struct tx_image *image = &plan->image;
    if (step->linear && (image->model == TX_MODEL_CMYK || image->model == TX_MODEL_LAB))
        return tx_fail(err, "--linear is for grey and RGB images, not CMYK or Lab");
    plan->wants_colours |= image->model == TX_MODEL_PALETTE;
    /* The curve applies to straight colours. */
    if (step->linear && image->premultiplied && !tx_straighten(plan, err))
        return false;
    if (!tx_add_pass(plan, kind, step, reaches_border, size, pass, err))
        return false;
    tx_store_floats(plan, false);

    struct tx_stage *stage = &(*pass)->stage;
    if (step->linear)
        stage->load.curved = stage->store.curved = lit_bands(image);
    stage->load.min_is_white = stage->store.min_is_white = tx_plan_counts_from_white(plan);
    if (image->alpha >= 0 && !image->premultiplied) {
        stage->load.alpha = image->alpha;
        stage->store.alpha_unit = 1;
        stage->store.steadies = tx_filter_traits(step->filter) & TX_RINGS;
        plan->alpha_weighed = true;
    }
    plan->default_filter |= !step->filter_given && kind != TX_STAGE_GRADIENT;
    plan->weighed = plan->samples_changed = true;
    image->significant_bits = 0;
    if (tx_is_packed_grey(image) && image->bits > 1)
        image->bits = 8;
    return true;
}

void *tx_add_reals(struct tx_pass *pass, size_t count, tx_table *table, struct tx_error *err)
{
    return tx_pass_add_table(pass, count * tx_type_size(tx_working_type(&pass->stage)), table, err);
}
