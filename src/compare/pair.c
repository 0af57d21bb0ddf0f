#include "compare/pair.h"

#include "compare/rows.h"
#include "plan/conversion.h"

const char *const tx_role_names[TX_ROLES] = {"expected", "actual"};

struct loading {
    struct tx_pair *pair;
    struct tx_sequence *sequences;
    struct tx_image stored[TX_ROLES];
    bool loaded[TX_ROLES];
    struct tx_error errors[TX_ROLES];
};

/* Whether a copy of `from` with the type of `to` would have kept the numbers. */
static bool keeps_numbers(const struct tx_image *from, const struct tx_image *to, bool is_expected)
{
    return tx_metadata_is_measurement(from) && !tx_type_is_float(from->type) &&
           (tx_type_is_float(to->type) ||
            (is_expected && to->type > from->type && tx_metadata_is_measurement(to)));
}

/* Reads what the two pages declare, and settles how their numbers are to be matched. */
static bool describe(struct loading *loading, struct tx_error *err)
{
    struct tx_pair *pair = loading->pair;
    struct tx_planned_page planned[TX_ROLES] = {0};
    bool ok = true;
    for (int role = 0; ok && role < TX_ROLES; role++)
        ok = tx_sequence_open_page(&loading->sequences[role], pair->page,
                                   &loading->sequences[role].spec->request,
                                   (struct tx_treatment){0}, &planned[role], err);
    for (int role = 0; ok && role < TX_ROLES; role++) {
        const struct tx_image *own = &planned[role].page->image,
                              *other = &planned[!role].page->image;
        loading->stored[role] = *own;
        pair->keeps_numbers |= keeps_numbers(own, other, role == TX_EXPECTED);
        pair->sides[role].inverted = own->min_is_white && own->bits >= 8 &&
                                     !planned[!role].file->reader->format->holds.bare &&
                                     !(other->min_is_white && other->bits >= 8);
    }
    if (ok)
        tx_metadata_disagreement(&loading->stored[TX_EXPECTED], &loading->stored[TX_ACTUAL],
                                 pair->disagreement, sizeof pair->disagreement);
    for (int role = 0; role < TX_ROLES; role++)
        tx_planned_page_close(&planned[role]);
    return ok;
}

static void load_side(struct tx_worker *worker, void *context, size_t role)
{
    struct loading *loading = context;
    struct tx_side *side = &loading->pair->sides[role];
    struct tx_sequence *sequence = &loading->sequences[role];
    struct tx_error *err = &loading->errors[role];
    const struct tx_image *own = &loading->stored[role], *other = &loading->stored[!role];
    struct tx_treatment treatment = {.expand = true,
                                     .to_srgb = own->model != other->model,
                                     .offset_lab = other->model == TX_MODEL_LAB};
    /* A dump says nothing of colours, so it is taken to hold what the other file does. */
    treatment.to_srgb &= other->model != TX_MODEL_GREY || other->channels != own->channels;
    bool indexed = own->model == TX_MODEL_PALETTE && other->model == TX_MODEL_PALETTE;
    int page = loading->pair->page;
    loading->loaded[role] =
        (tx_raster_load(&side->raster, sequence, page, treatment,
                        own->mask || own->has_nodata ? TX_RASTER_FLOATS : TX_RASTER_STORED, worker,
                        err) &&
         (!indexed || tx_raster_load(&side->indices, sequence, page, (struct tx_treatment){0},
                                     TX_RASTER_STORED, worker, err))) ||
        tx_blame(err, sequence->paths[0]);
}

/* A 12-bit TIFF has the same numbers as its array, but a PNG with sBIT has them scaled. */
static bool is_scaled(const struct tx_image *from, const struct tx_image *to)
{
    if (from->type == to->type)
        return from->significant_bits || to->significant_bits;
    return tx_type_is_proportional(from->type) && tx_type_is_proportional(to->type);
}

static void choose_scale(struct tx_side *side, const struct tx_image *target, bool keep_numbers)
{
    const struct tx_image *own = &side->raster.meant;
    double from = tx_image_full_scale(own), to = tx_image_full_scale(target);
    bool scaled[2] = {from != to && !keep_numbers && is_scaled(own, target),
                      from != to && own->alpha >= 0 && own->alpha == target->alpha};
    for (int i = 0; i < 2; i++) {
        side->multiplier[i] = scaled[i] || scaled[0] ? to : 1;
        side->divisor[i] = scaled[i] || scaled[0] ? from : 1;
    }
    side->width = own->width;
    side->height = own->height;
    side->channels = own->channels;
    side->step = tx_type_is_float(own->type) ? 0 : side->multiplier[0] / side->divisor[0];
    side->to_single = scaled[0] && target->type == TX_F32;
    side->to_whole = scaled[0] && (own->type == TX_F32 || own->type == TX_F64);
    side->plain = !scaled[0] && !scaled[1] && !own->premultiplied && !side->inverted;
}

static void choose_scales(struct tx_pair *pair)
{
    const struct tx_image *target = &pair->sides[TX_EXPECTED].raster.meant;
    pair->full = tx_image_full_scale(target);
    for (int role = 0; role < TX_ROLES; role++)
        choose_scale(&pair->sides[role], target, pair->keeps_numbers);
}

bool tx_pair_load(struct tx_pair *pair, struct tx_sequence sequences[TX_ROLES], int page,
                  struct tx_worker *worker, struct tx_error *err)
{
    *pair = (struct tx_pair){.page = page,
                             .keeps_numbers = sequences->spec->request.range.kind == TX_RANGE_KEEP};
    struct loading loading = {.pair = pair, .sequences = sequences};
    for (int role = 0; role < TX_ROLES; role++)
        tx_fail(&loading.errors[role], "interrupted");
    if (!describe(&loading, err))
        return false;
    tx_parallel_for(worker, TX_ROLES, load_side, &loading);
    for (int role = 0; role < TX_ROLES; role++) {
        if (!loading.loaded[role]) {
            *err = loading.errors[role];
            return false;
        }
    }
    choose_scales(pair);
    return true;
}

struct tx_pair tx_pair_retyped(const struct tx_pair *pair, enum tx_role role, enum tx_type type)
{
    struct tx_pair retyped = *pair;
    struct tx_raster *raster = &retyped.sides[role].raster;
    raster->image.type = raster->meant.type = type;
    choose_scales(&retyped);
    return retyped;
}

void tx_pair_free(struct tx_pair *pair)
{
    for (int role = 0; role < TX_ROLES; role++) {
        tx_raster_free(&pair->sides[role].raster);
        tx_raster_free(&pair->sides[role].indices);
    }
}

double tx_swap_bytes(const void *sample, enum tx_type type)
{
    alignas(double) uint8_t bytes[sizeof(double)] = {0};
    int size = tx_type_size(type);
    for (int i = 0; i < size; i++)
        bytes[i] = ((const uint8_t *)sample)[size - 1 - i];
    double value;
    TX_ISA_PICK(tx_row_ops)->widen(bytes, type, 1, &value);
    return value;
}

static double stored_sample(const struct tx_side *side, int64_t index)
{
    enum tx_type type = side->raster.image.type;
    return side->swapped ? tx_swap_bytes(side->raster.samples + index * tx_type_size(type), type)
                         : tx_sample_get(side->raster.samples, type, index);
}

/* No float is exactly 1/255, so the float that is nearest to an integer's value equals it. */
static double rescale(const struct tx_side *side, double stored, bool is_alpha)
{
    double multiplier = side->multiplier[is_alpha], divisor = side->divisor[is_alpha];
    double value = stored * multiplier / divisor;
    if (side->to_single)
        return (float)value;
    if (!side->to_whole)
        return value;
    double whole = rint(value), nearest = whole * divisor / multiplier;
    return (side->raster.meant.type == TX_F32 ? (float)nearest : nearest) == stored ? whole : value;
}

static double convert(const struct tx_side *side, int64_t index, int channel, double stored)
{
    const struct tx_image *image = &side->raster.meant;
    if (image->premultiplied && channel < image->alpha) {
        double alpha = stored_sample(side, index - channel + image->alpha);
        stored = alpha > 0 ? stored * tx_image_full_scale(image) / alpha : stored;
    }
    if (side->inverted && channel == 0)
        stored = tx_image_full_scale(image) - stored;
    return rescale(side, stored, channel == image->alpha);
}

double tx_side_convert(const struct tx_side *side, int64_t index)
{
    return convert(side, index, (int)(index % side->raster.meant.channels),
                   stored_sample(side, index));
}

void tx_side_read(const struct tx_side *side, int x, int y, int count, double *samples)
{
    enum tx_type type = side->raster.image.type;
    int64_t first = tx_side_index(side, x, y);
    int total = count * side->channels;
    TX_ISA_PICK(tx_row_ops)
        ->widen(side->raster.samples + first * tx_type_size(type), type, total, samples);
    for (int i = 0; !side->plain && i < total; i += side->channels)
        for (int c = 0; c < side->channels; c++)
            samples[i + c] = convert(side, first + i + c, c, samples[i + c]);
}

bool tx_indices_differ(const struct tx_pair *pair, int x, int y)
{
    double indices[TX_ROLES];
    for (int role = 0; role < TX_ROLES; role++) {
        const struct tx_raster *raster = &pair->sides[role].indices;
        if (!raster->samples || raster->image.model != TX_MODEL_PALETTE)
            return false;
        indices[role] =
            tx_sample_get(raster->samples, raster->image.type,
                          ((size_t)y * raster->image.width + x) * raster->image.channels);
    }
    return indices[0] != indices[1];
}
