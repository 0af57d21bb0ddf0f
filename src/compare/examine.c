#include "compare/comparison.h"

#include "base/context.h"
#include "compare/causes.h"
#include "compare/peak.h"
#include "compare/summary.h"
#include "format/format.h"

#include <float.h>
#include <sys/stat.h>

const char *const tx_verdict_names[TX_VERDICTS] = {"same", "within", "different", "error"};

/* In the order of how surely a file is a dump. A pipe cannot be looked into beforehand. */
enum content { DESCRIBED, UNSEEN, BARE };

static enum content content_of(const char *path)
{
    const struct tx_format *format;
    if (!path || !tx_peek_format(path, &format))
        return UNSEEN;
    return format ? DESCRIBED : BARE;
}

static const struct tx_job_spec *spec_for(const struct tx_comparison *comparison, int role,
                                          const struct tx_judge *judge)
{
    const struct tx_read_options *read = &judge->spec->read;
    const char *const *paths = comparison->paths;
    if (read->raw.width && read->axes && paths[role] &&
        content_of(paths[role]) < content_of(paths[!role]))
        return &judge->beside_dumps;
    return comparison->longer_dump ? &judge->for_longer_dumps : judge->spec;
}

static bool open_sequences(struct tx_comparison *comparison, const struct tx_judge *judge,
                           const struct tx_settings *settings, struct tx_error *err)
{
    for (int role = 0; role < TX_ROLES; role++) {
        struct tx_sequence *sequence = &comparison->sequences[role];
        const char *const *path = &comparison->paths[comparison->paths[role] ? role : !role];
        if (!sequence->file &&
            !tx_sequence_open_file(sequence, path, spec_for(comparison, role, judge), settings,
                                   err))
            return tx_blame(err, *path);
        sequence->memory = judge->memory / TX_ROLES;
    }
    return true;
}

static bool turn_to(struct tx_comparison *comparison, int page, struct tx_worker *worker,
                    struct tx_error *err)
{
    struct tx_pair *pair = &comparison->pair;
    if (pair->sides[TX_EXPECTED].width && pair->page == page)
        return true;
    tx_pair_free(pair);
    return tx_pair_load(pair, comparison->sequences, page, worker, err);
}

bool tx_comparison_open(struct tx_comparison *comparison, const struct tx_judge *judge,
                        struct tx_worker *worker, struct tx_error *err)
{
    if (!open_sequences(comparison, judge, worker->settings, err))
        return false;
    for (int role = 0; role < TX_ROLES; role++)
        if (comparison->page >= comparison->sequences[role].page_count)
            return tx_fail(err, "it changed while it was being read") ||
                   tx_blame(err, comparison->sequences[role].paths[0]);
    return turn_to(comparison, comparison->page, worker, err);
}

void tx_comparison_close(struct tx_comparison *comparison)
{
    tx_pair_free(&comparison->pair);
    comparison->pair = (struct tx_pair){0};
    for (int role = 0; role < TX_ROLES; role++)
        tx_sequence_close(&comparison->sequences[role]);
}

static bool samples_pass(const struct tx_criteria *criteria, const struct tx_measures *total)
{
    double failing = (double)total->failing, allowed = criteria->allowed.value;
    return criteria->allows_percent ? 100 * failing <= allowed * (double)total->texels
                                    : failing <= allowed;
}

/* The limit holds for every sample, even one within the tolerance. A score cannot see a NaN, so
 * only --allow lets one pass. */
static struct tx_breaches find_breaches(const struct tx_criteria *criteria,
                                        const struct tx_findings *found)
{
    const struct tx_measures *total = &found->total;
    bool by_score = criteria->least_psnr.given || criteria->least_ssim.given;
    bool by_samples = !by_score || criteria->absolute.given || criteria->relative.given ||
                      criteria->ulps.given || criteria->allowed.given;
    return (struct tx_breaches){
        .allowance = by_samples && !samples_pass(criteria, total),
        .unscored = !by_samples && total->lone,
        .limit = criteria->limit.given && (total->lone || total->largest > criteria->limit.value),
        .psnr = criteria->least_psnr.given && !(tx_psnr(found) >= criteria->least_psnr.value),
        .ssim = criteria->least_ssim.given && !(tx_ssim(found) >= criteria->least_ssim.value),
    };
}

static enum tx_outcome decide(const struct tx_findings *found)
{
    const struct tx_breaches *broken = &found->breaches;
    if (found->misshapen || *found->disagreement ||
        found->pages[TX_EXPECTED] != found->pages[TX_ACTUAL])
        return TX_DIFFERENT;
    if (!found->total.differing)
        return TX_SAME;
    bool fails =
        broken->allowance || broken->unscored || broken->limit || broken->psnr || broken->ssim;
    return fails ? TX_DIFFERENT : TX_WITHIN;
}

static bool is_worse(const struct tx_measures *a, const struct tx_measures *b)
{
    if (!a->failing != !b->failing)
        return a->failing;
    if (a->lone != b->lone)
        return a->lone > b->lone;
    return a->squares != b->squares ? a->squares > b->squares : a->differing > b->differing;
}

/* Scores cost more than the rest together, so they wait until something needs them. */
static bool add_scores(const struct tx_pair *pair, const struct tx_measures *page,
                       struct tx_bound given, struct tx_findings *found, struct tx_worker *worker,
                       struct tx_error *err)
{
    double peak = given.given ? given.value : tx_pair_peak(pair, worker);
    found->peak = fmax(found->peak, peak);
    struct tx_ssim ssim = {1, 1};
    if (page->differing && !tx_measure_ssim(pair, peak, worker, &ssim, err))
        return false;
    found->ssim.sum += ssim.windows ? ssim.sum / ssim.windows * (double)page->texels : 0;
    found->ssim.windows += ssim.windows ? (double)page->texels : 0;
    return true;
}

/* A tolerance is idle if it covers this share of the values, zero included. */
static const double idle_share = 0.8;

static void extend_values(const struct tx_pair *pair, double tolerance, struct tx_worker *worker,
                          double values[2])
{
    const struct tx_side *expected = &pair->sides[TX_EXPECTED];
    enum tx_type type = expected->raster.meant.type;
    if (tx_type_is_float(type)) {
        tx_side_extend(expected, tolerance / idle_share, worker, values);
    } else {
        values[0] = fmin(values[0], tx_type_lowest(type));
        values[1] = fmax(values[1], pair->full);
    }
}

static bool check_tolerance(const struct tx_criteria *criteria, const double values[2],
                            struct tx_error *err)
{
    double span = values[1] - values[0], tolerance = criteria->absolute.value;
    return span == 0 || tolerance < idle_share * span || criteria->limit.given ||
           tx_fail(err,
                   "--tolerance %g covers the range of its values, %g to %g, so almost any image "
                   "would pass; "
                   "one 8-bit step of that range is %.2g",
                   tolerance, values[0], values[1], span / UINT8_MAX);
}

static bool measure_pages(struct tx_comparison *comparison, const struct tx_judge *judge,
                          struct tx_findings *found, struct tx_worker *worker, struct tx_error *err)
{
    const struct tx_criteria *criteria = judge->criteria;
    const struct tx_pair *pair = &comparison->pair;
    struct tx_tolerance tolerance = {criteria->absolute.value, criteria->relative.value,
                                     criteria->ulps.value};
    bool scored = judge->wants_scores || criteria->least_psnr.given || criteria->least_ssim.given;
    int pages = TX_MIN(found->pages[TX_EXPECTED], found->pages[TX_ACTUAL]);
    double values[2] = {0};
    for (int index = 0; index < pages; index++) {
        if (!turn_to(comparison, index, worker, err))
            return false;
        if (!tx_pair_same_shape(pair)) {
            comparison->page = found->misshapen++ ? comparison->page : index;
            continue;
        }
        struct tx_measures page = tx_measure(pair, &tolerance, worker);
        if (tolerance.absolute > 0)
            extend_values(pair, tolerance.absolute, worker, values);
        if (!*found->disagreement && !judge->spec->samples_only)
            memcpy(found->disagreement, pair->disagreement, sizeof found->disagreement);
        tx_measures_add(&found->total, &page);
        found->differing_pages += page.differing > 0;
        if (!found->misshapen && (index == 0 || is_worse(&page, &found->worst))) {
            found->worst = page;
            comparison->page = index;
        }
        if ((scored || (pages == 1 && page.failing)) &&
            !add_scores(pair, &page, criteria->peak, found, worker, err))
            return false;
    }
    return tx_keep_going(err) && (check_tolerance(criteria, values, err) ||
                                  tx_blame(err, comparison->paths[TX_EXPECTED]));
}

static bool explain(struct tx_comparison *comparison, const struct tx_findings *found,
                    struct tx_worker *worker, struct tx_error *err)
{
    const struct tx_pair *pair = &comparison->pair;
    bool is_dump[TX_ROLES];
    for (int role = 0; role < TX_ROLES; role++)
        is_dump[role] = tx_is_dump(comparison->sequences[role].file->reader->format);
    enum tx_role dump = is_dump[TX_ACTUAL] ? TX_ACTUAL : TX_EXPECTED;
    json_t *cause = is_dump[dump] && !is_dump[!dump] && !found->misshapen
                        ? tx_dump_type_cause(pair, dump, &found->worst, worker)
                        : NULL;
    if (!cause)
        return tx_find_causes(pair, &found->worst, worker, comparison->result, err);
    json_array_append_new(json_object_get(comparison->result, "causes"), cause);
    return tx_keep_going(err);
}

static bool examine(struct tx_comparison *comparison, const struct tx_judge *judge,
                    struct tx_worker *worker, struct tx_error *err)
{
    if (!open_sequences(comparison, judge, worker->settings, err))
        return false;
    struct tx_findings found = {
        .pages = {comparison->sequences[0].page_count, comparison->sequences[1].page_count}};
    if (!measure_pages(comparison, judge, &found, worker, err))
        return false;
    found.breaches = find_breaches(judge->criteria, &found);
    comparison->verdict = decide(&found);
    bool differs = found.misshapen || found.total.differing;
    bool explains = differs && (comparison->verdict == TX_DIFFERENT || judge->wants_causes);
    if ((explains || judge->wants_scores) && !turn_to(comparison, comparison->page, worker, err))
        return false;
    if (explains && !explain(comparison, &found, worker, err))
        return false;

    bool unmeasurable = found.misshapen || found.total.lone || found.pages[0] != found.pages[1];
    double peak = fmin(fmax(found.peak, comparison->pair.full), DBL_MAX),
           samples = (double)TX_MAX(found.total.samples, 1);
    comparison->severity = unmeasurable ? INFINITY : found.total.squares / samples / peak / peak;
    tx_summarise(comparison, &found, judge->criteria);
    return true;
}

static bool names_pitch(const json_t *result)
{
    const json_t *causes = json_object_get(result, "causes");
    for (size_t i = 0; i < json_array_size(causes); i++)
        if (strcmp(tx_text_of(json_array_get(causes, i), "kind"), "pitch") == 0)
            return true;
    return false;
}

/* A dump that is longer than --raw says is an error, unless its pitch turns out to be why. */
static bool examine_longer_dump(struct tx_comparison *comparison, const struct tx_judge *judge,
                                struct tx_worker *worker)
{
    struct tx_error err;
    for (int role = 0; role < TX_ROLES; role++) {
        struct stat status;
        bool reopens = stat(comparison->paths[role], &status) == 0 && S_ISREG(status.st_mode);
        if (!judge->spec->read.raw.width || (!comparison->sequences[role].file && !reopens))
            return false;
    }
    comparison->longer_dump = true;
    if (examine(comparison, judge, worker, &err) && comparison->verdict == TX_DIFFERENT &&
        names_pitch(comparison->result))
        return true;
    json_decref(comparison->result);
    comparison->result = tx_blank_result(comparison);
    return false;
}

void tx_compare(struct tx_comparison *comparison, const struct tx_judge *judge,
                struct tx_worker *worker)
{
    struct tx_error err;
    const char *const *paths = comparison->paths;
    comparison->result = tx_blank_result(comparison);
    if (comparison->unreadable) {
        tx_fail(&err, "%s", comparison->unreadable);
    } else if (!paths[TX_EXPECTED] || !paths[TX_ACTUAL]) {
        comparison->verdict = TX_DIFFERENT;
        comparison->severity = -INFINITY;
        tx_conclude(comparison,
                    paths[TX_EXPECTED] ? "it is only in EXPECTED" : "it is only in ACTUAL");
        return;
    } else if (examine(comparison, judge, worker, &err) ||
               examine_longer_dump(comparison, judge, worker)) {
        return;
    }
    comparison->verdict = TX_TROUBLE;
    tx_name_file(&err, paths[paths[TX_ACTUAL] ? TX_ACTUAL : TX_EXPECTED]);
    tx_summarise_trouble(comparison, &err);
}
