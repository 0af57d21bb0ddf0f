/* The search for the fewest causes. Mistakes are tried in the order in which a program could make
 * them: where it reads, how it filters, and what it does to the values. */
#include "compare/causes.h"

#include "base/context.h"
#include "compare/causes/regions.h"
#include "compare/summary.h"

#include <stdlib.h>

enum { MOST_CAUSES = 3, MOST_FITS = 160 };
enum stage { LAYOUT, CHANNELS, MOTION, FILTER, ALPHA, TONE, ROUNDING };

/* The exact ones come first, and the costly ones last. */
static const struct {
    tx_fitter *fit;
    int variants;
    enum stage stage;
} fitters[] = {
    {tx_fit_channels, 1, CHANNELS},   {tx_fit_layout, TX_LAYOUT_VARIANTS, LAYOUT},
    {tx_fit_swapped, 1, ROUNDING},    {tx_fit_premultiplied, 2, ALPHA},
    {tx_fit_truncation, 2, ROUNDING}, {tx_fit_gain, 2, TONE},
    {tx_fit_gamma, 1, TONE},          {tx_fit_grid, 1, ROUNDING},
    {tx_fit_filter, 1, FILTER},       {tx_fit_motion, 1, MOTION},
};

struct explanation {
    json_t *causes;
    int rank; /* the number of causes, as far as it counts against them */
    double score;
    bool accounts_for_nan;
};

struct search {
    struct tx_inquiry inquiry;
    double *predictions[MOST_CAUSES + 1];
    int most, fits;
    bool singly; /* one cause is usually enough, and far quicker to find */
    struct explanation best;
    json_t *partial; /* the one cause that removes most, if that is half but not enough */
};

struct node {
    struct tx_guess guess;
    struct explanation explanation;
    int first_stage;
    double remaining;
};

static void offer(struct search *search, struct explanation rival)
{
    const struct explanation *best = &search->best;
    if (best->causes &&
        (rival.rank != best->rank ? rival.rank > best->rank : rival.score >= best->score))
        return;
    json_decref(search->best.causes);
    json_incref(rival.causes);
    search->best = rival;
}

static void offer_partial(struct search *search, json_t *cause)
{
    if (tx_number_of(cause, "remaining") >=
        (search->partial ? tx_number_of(search->partial, "remaining") : 0.5))
        return;
    json_decref(search->partial);
    search->partial = json_incref(cause);
}

/* Takes over the guess's cause. A swap of channels that is all but exact is named even after a
 * cause that removes enough alone, since the image stays plainly wrong without it. */
static void judge(struct search *search, const struct node *parent, int stage, struct node *node)
{
    const struct tx_guess *guess = &node->guess;
    struct tx_fit_quality quality = tx_assess(&search->inquiry, guess);
    tx_set_remaining(guess->cause, quality.remaining, quality.rmse);
    bool free_of_charge = stage == CHANNELS && parent->explanation.rank > 0 &&
                          quality.remaining < TX_EXPLAINED * parent->remaining;
    node->remaining = quality.remaining;
    node->first_stage = stage + 1;
    node->explanation = (struct explanation){
        .causes = json_copy(parent->explanation.causes),
        .rank = parent->explanation.rank + !free_of_charge,
        .score = (quality.remaining + guess->handicap + 1e-9) * guess->penalty,
        .accounts_for_nan = quality.accounts_for_nan,
    };
    json_array_append_new(node->explanation.causes, guess->cause);
    if (!(quality.unfitted <= (guess->any_tone ? 0.1 : 0.5)))
        return;
    if (quality.remaining <= TX_EXPLAINED)
        offer(search, node->explanation);
    else if (!parent->explanation.rank && search->most == MOST_CAUSES)
        offer_partial(search, guess->cause);
}

static bool could_win(const struct search *search, const struct node *parent, int stage)
{
    const struct explanation *best = &search->best;
    int rank = parent->explanation.rank + (stage != CHANNELS || parent->explanation.rank == 0);
    if (stage < parent->first_stage || (search->singly && rank > 1) || search->fits >= MOST_FITS ||
        tx_interruption() || (int)json_array_size(parent->explanation.causes) >= search->most)
        return false;
    return !best->causes || rank < best->rank || (rank == best->rank && best->score > 1e-7);
}

static void explore(struct search *search, const struct node *parent)
{
    bool placed = search->inquiry.same_shape || parent->first_stage > LAYOUT;
    size_t depth = json_array_size(parent->explanation.causes) + !search->inquiry.actual.swapped;
    for (size_t i = 0; i < TX_COUNT(fitters); i++) {
        int stage = fitters[i].stage;
        for (int variant = 0; variant < fitters[i].variants && (placed || stage == LAYOUT) &&
                              could_win(search, parent, stage);
             variant++) {
            struct node node = {.guess = parent->guess};
            node.guess.predicted = search->predictions[depth];
            search->fits++;
            if (!fitters[i].fit(&search->inquiry, &parent->guess, variant, &node.guess))
                continue;
            judge(search, parent, stage, &node);
            /* A gain can hide how much better the right place is. */
            if (stage <= MOTION
                    ? node.remaining < (stage == CHANNELS ? 0.9 : 1.2) * parent->remaining ||
                          stage == LAYOUT
                    : node.remaining < 0.7 * parent->remaining)
                explore(search, &node);
            json_decref(node.explanation.causes);
        }
    }
}

static struct node root_of(struct search *search)
{
    search->fits = 0;
    return (struct node){.guess = {.predicted = search->predictions[0], .penalty = 1},
                         .explanation = {.causes = json_array()},
                         .remaining = 1};
}

static double roughness(const struct tx_inquiry *inquiry)
{
    double sum = 0;
    for (size_t i = 1; i < tx_sample_count(inquiry); i += 7) {
        double a = inquiry->observed[i - 1], b = inquiry->observed[i];
        double step = fabs(a - b) / (fabs(a) + fabs(b));
        sum += isfinite(step) ? step : 0;
    }
    return sum;
}

/* Swapped bytes are undone in ACTUAL, where they leave floats too wild to fit anything to. It is
 * worth going on from there only if that makes ACTUAL smoother. */
static void explore_swapped(struct search *search)
{
    struct tx_inquiry *inquiry = &search->inquiry;
    const struct tx_inquiry as_loaded = *inquiry;
    enum tx_type type = as_loaded.actual.raster.image.type;
    if (tx_type_size(type) == 1 || type != as_loaded.actual.raster.meant.type)
        return;
    double before = roughness(inquiry);
    inquiry->ranges[TX_ACTUAL][0] = tx_type_lowest(type);
    inquiry->ranges[TX_ACTUAL][1] = tx_type_highest(type);
    inquiry->actual.swapped = true;
    inquiry->actual.plain = false;
    tx_observe(inquiry);

    struct node root = root_of(search), node = root;
    node.guess.moved = true;
    node.guess.penalty = 1.01;
    node.guess.cause = tx_byte_order_cause(inquiry);
    judge(search, &root, LAYOUT - 1, &node);
    if (roughness(inquiry) < 0.7 * before)
        explore(search, &node);
    json_decref(node.explanation.causes);
    json_decref(root.explanation.causes);

    *inquiry = as_loaded;
    tx_observe(inquiry);
}

static void explore_all(struct search *search)
{
    for (int pass = 0; pass < 2 && !search->best.causes; pass++) {
        search->singly = pass == 0;
        explore_swapped(search);
        struct node root = root_of(search);
        explore(search, &root);
        json_decref(root.explanation.causes);
    }
}

static void offer_alone(struct search *search, json_t *cause, double remaining, double rmse,
                        double score)
{
    tx_set_remaining(cause, remaining, rmse);
    json_auto_t *causes = json_pack("[O]", cause);
    offer(search, (struct explanation){causes, 1, score, false});
}

/* Looks for what else is wrong in the part of the page that a region leaves alone. */
static void explore_beside(struct search *search, const struct tx_region *region, double share)
{
    struct tx_inquiry *inquiry = &search->inquiry;
    for (size_t i = 0; i < tx_sample_count(inquiry); i++)
        if (!tx_sample_is_in(inquiry, i, region->sound))
            inquiry->observed[i] = NAN;
    search->most--;
    explore_all(search);
    search->most++;
    tx_observe(inquiry);

    for (size_t i = 0; i < json_array_size(search->best.causes); i++) {
        json_t *cause = json_array_get(search->best.causes, i);
        json_object_set_new(cause, "remaining",
                            tx_rounded(tx_number_of(cause, "remaining") * share, 4));
    }
    if (search->best.causes)
        json_array_insert(search->best.causes, 0, region->cause);
}

/* A shift or a filter often spoils the rim most, so one fitted cause goes before any region. A
 * rim may hold a strip, so the strip goes first. */
static void try_regions(struct search *search, const struct tx_region regions[2],
                        const struct tx_measures *measures)
{
    double shares[2];
    bool settled = search->best.causes && search->best.rank == 1;
    for (int i = 0; i < 2 && !settled; i++) {
        double squares = fmax(measures->squares - regions[i].inside.squares, 0);
        double rmse = sqrt(squares / (double)measures->samples);
        shares[i] = regions[i].cause ? squares / measures->squares : 1;
        if (regions[i].cause)
            tx_set_remaining(regions[i].cause, shares[i], rmse);
        if (shares[i] <= TX_EXPLAINED && tx_stands_out(&search->inquiry, &regions[i], measures))
            offer_alone(search, regions[i].cause, shares[i], rmse, i);
    }
    for (int i = 0; i < 2 && !settled && !search->best.causes; i++)
        if (shares[i] < 1 - TX_EXPLAINED / 2)
            explore_beside(search, &regions[i], shares[i]);
}

/* A NaN is an infinite error, so it comes first unless another cause brought it there. Unrelated
 * images with holes in other places have no cause. */
static void add_nan(struct search *search, const struct tx_region *unwritten,
                    const struct tx_measures *measures)
{
    struct explanation *best = &search->best;
    if (best->causes && best->accounts_for_nan)
        return;
    const struct tx_inquiry *inquiry = &search->inquiry;
    bool is_strip = unwritten->cause && (double)unwritten->inside.lone * inquiry->channels >=
                                            (1 - TX_EXPLAINED) * (double)measures->lone;
    struct tx_guess plain = {.predicted = search->predictions[0]};
    if (!best->causes && !is_strip && measures->squares > 0 &&
        tx_assess(inquiry, &plain).unfitted > 0.5)
        return;
    json_auto_t *cause = is_strip ? json_incref(unwritten->cause) : tx_nan_cause(inquiry, measures);
    tx_set_remaining(cause, measures->squares > 0,
                     sqrt(measures->squares / (double)TX_MAX(measures->samples, 1)));
    if (json_array_size(best->causes) == MOST_CAUSES)
        json_array_clear(best->causes);
    best->causes = best->causes ? best->causes : json_array();
    if (json_array_get(best->causes, 0) != cause)
        json_array_insert(best->causes, 0, cause);
}

static void offer_constant(struct search *search, json_t *cause)
{
    if (cause)
        offer_alone(search, cause, 0, 0, 0);
    json_decref(cause);
}

static void explain_same_shape(struct search *search, const struct tx_discord_map *map,
                               const struct tx_measures *measures)
{
    struct tx_inquiry *inquiry = &search->inquiry;
    if (measures->squares > 0)
        offer_constant(search, tx_constant_cause(inquiry));
    if (search->best.causes)
        return;
    if (measures->squares > 0)
        explore_all(search);
    struct tx_region regions[2] = {tx_find_unwritten(inquiry, map, measures),
                                   tx_find_border(inquiry, measures)};
    if (measures->squares > 0)
        try_regions(search, regions, measures);
    if (!search->best.causes)
        offer_constant(search, tx_noisy_constant_cause(inquiry, search->predictions[0]));
    if (measures->lone)
        add_nan(search, &regions[0], measures);
    json_decref(regions[0].cause);
    json_decref(regions[1].cause);
}

/* Planes can only show as such if ACTUAL's samples are taken in EXPECTED's shape. */
static bool begin_inquiry(struct tx_inquiry *inquiry, const struct tx_pair *pair)
{
    const struct tx_side *expected = &pair->sides[TX_EXPECTED], *actual = &pair->sides[TX_ACTUAL];
    *inquiry = (struct tx_inquiry){.pair = pair,
                                   .expected = expected,
                                   .actual = *actual,
                                   .same_shape = tx_pair_same_shape(pair),
                                   .channels = expected->channels,
                                   .alpha = expected->raster.meant.alpha};
    if (actual->channels == expected->channels)
        return true;
    inquiry->actual.width = expected->width;
    inquiry->actual.height = expected->height;
    inquiry->actual.channels = expected->channels;
    return tx_side_index(actual, 0, actual->height) == tx_side_index(expected, 0, expected->height);
}

static void take_samples(struct search *search, double *memory)
{
    struct tx_inquiry *inquiry = &search->inquiry;
    size_t count = tx_sample_count(inquiry);
    inquiry->observed = memory;
    inquiry->error = memory + count;
    for (int i = 0; i <= MOST_CAUSES; i++)
        search->predictions[i] = memory + (2 + i) * count;
    tx_observe(inquiry);
    if (inquiry->same_shape)
        tx_predict_layout(inquiry, &(struct tx_guess){.predicted = search->predictions[0]});
    for (size_t i = 0; i < count; i++) {
        double *expected = &search->predictions[0][i], actual = inquiry->observed[i];
        *expected = inquiry->same_shape ? *expected : NAN;
        double distance = tx_distance(*expected, actual);
        inquiry->error[i] = actual < *expected ? -distance : distance;
    }
}

bool tx_find_causes(const struct tx_pair *pair, const struct tx_measures *measures,
                    struct tx_worker *worker, json_t *result, struct tx_error *err)
{
    struct search search = {.most = MOST_CAUSES};
    struct tx_inquiry *inquiry = &search.inquiry;
    struct tx_discord_map map = {0};
    if (!begin_inquiry(inquiry, pair))
        return true;
    bool ok = !inquiry->same_shape || tx_map_discord(pair, TX_PATCH, worker, &map, err);
    if (ok)
        tx_choose_patches(inquiry, &map);
    struct tx_buffer memory = {0};
    size_t size = (3 + MOST_CAUSES) * tx_sample_count(inquiry) * sizeof(double);
    ok = ok && tx_buffer_reserve(&memory, size + TX_MOTION_SCRATCH * sizeof(float), err);
    if (ok) {
        for (int role = 0; role < TX_ROLES; role++)
            tx_side_range(&pair->sides[role], worker, inquiry->ranges[role]);
        inquiry->scratch = (float *)(memory.data + size);
        take_samples(&search, (double *)memory.data);
        if (inquiry->same_shape)
            explain_same_shape(&search, &map, measures);
        else
            explore_all(&search);
        json_array_extend(json_object_get(result, "causes"), search.best.causes);
        if (!search.best.causes && search.partial)
            json_object_set(result, "partial", search.partial);
    }
    json_decref(search.best.causes);
    json_decref(search.partial);
    tx_buffer_free(&memory);
    free(map.cells);
    return ok && tx_keep_going(err);
}
