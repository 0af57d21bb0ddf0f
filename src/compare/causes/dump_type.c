/* A dump that --raw gave the wrong type. It is sought before the fitted causes, since the bits of
 * positive floats rise with their values, and so pass for a gain or a curve. */
#include "compare/causes.h"

#include "compare/causes/inquiry.h"

/* In the stored units of one side, which a new type for the other leaves alone. */
static double squares_in(const struct tx_side *side, const struct tx_measures *measures)
{
    double unit = side->multiplier[0] / side->divisor[0];
    return measures->squares / unit / unit;
}

/* A few wild samples, such as a strip of 0xff, are also tamer in some other type. */
static bool changes_the_picture(const struct tx_measures *before, const struct tx_measures *after)
{
    return after->differing < before->differing || 2 * before->differing > before->texels;
}

static json_t *try_type(const struct tx_pair *pair, enum tx_role dump, enum tx_type type,
                        const struct tx_measures *before, struct tx_worker *worker)
{
    struct tx_pair retyped = tx_pair_retyped(pair, dump, type);
    struct tx_measures after = tx_measure(&retyped, &(struct tx_tolerance){0}, worker);
    double remaining = after.squares > 0 ? squares_in(&retyped.sides[!dump], &after) /
                                               squares_in(&pair->sides[!dump], before)
                                         : 0;
    if (after.lone || remaining > TX_EXPLAINED / 10 || !changes_the_picture(before, &after))
        return NULL;
    double range[2], rmse = sqrt(after.squares / (double)TX_MAX(after.samples, 1));
    tx_side_range(&retyped.sides[!dump], worker, range);
    if (rmse > (range[1] - range[0]) / 20)
        return NULL;
    const char *given = tx_type_names[pair->sides[dump].raster.meant.type];
    json_t *cause = tx_cause(
        "type", json_pack("{s:s, s:s}", "type", tx_type_names[type], "read_type", given),
        "--raw names another type of the same size, or a pointer was cast instead of the values.",
        "the dump holds %s, not %s", tx_type_names[type], given);
    tx_set_remaining(cause, remaining, rmse);
    return cause;
}

json_t *tx_dump_type_cause(const struct tx_pair *pair, enum tx_role dump,
                           const struct tx_measures *measures, struct tx_worker *worker)
{
    const struct tx_raster *raster = &pair->sides[dump].raster;
    enum tx_type given = raster->meant.type, partner = pair->sides[!dump].raster.meant.type;
    json_t *cause = NULL;
    /* u32 and i32 may fit alike, so the partner's type goes first. */
    for (int i = 0; i < TX_TYPE_COUNT && !cause && raster->image.type == given; i++) {
        enum tx_type type = (partner + i) % TX_TYPE_COUNT;
        if (type != given && tx_type_size(type) == tx_type_size(given))
            cause = try_type(pair, dump, type, measures, worker);
    }
    return cause;
}
