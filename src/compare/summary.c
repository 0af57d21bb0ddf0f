#include "compare/summary.h"

#include "base/path.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

/* Every clause starts with "; ", which the first one loses at the end. */
struct sentence {
    char text[2 + 512];
};

TX_PRINTF(2) static void add(struct sentence *sentence, const char *format, ...)
{
    size_t length = strlen(sentence->text);
    va_list args;
    va_start(args, format);
    vsnprintf(sentence->text + length, sizeof sentence->text - length, format, args);
    va_end(args);
}

static double rmse_of(const struct tx_measures *total)
{
    return total->samples ? sqrt(total->squares / (double)total->samples) : 0;
}

double tx_psnr(const struct tx_findings *found)
{
    return 20 * log10(found->peak / rmse_of(&found->total));
}

double tx_ssim(const struct tx_findings *found)
{
    return found->ssim.sum / found->ssim.windows;
}

const char *tx_text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double tx_number_of(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

json_t *tx_blank_result(const struct tx_comparison *comparison)
{
    const char *const *paths = comparison->paths;
    return json_pack("{s:o, s:o?, s:o?, s:n, s:n, s:n, s:n, s:n, s:n, s:n, s:n, s:[]}", "name",
                     tx_json_text(comparison->name), "expected",
                     paths[TX_EXPECTED] ? tx_json_text(paths[TX_EXPECTED]) : NULL, "actual",
                     paths[TX_ACTUAL] ? tx_json_text(paths[TX_ACTUAL]) : NULL, "verdict", "summary",
                     "error", "differing", "max_abs", "rmse", "psnr", "ssim", "causes");
}

void tx_conclude(struct tx_comparison *comparison, const char *summary)
{
    json_object_set_new(comparison->result, "verdict",
                        json_string(tx_verdict_names[comparison->verdict]));
    json_object_set_new(comparison->result, "summary", tx_json_text(summary));
}

void tx_summarise_trouble(struct tx_comparison *comparison, const struct tx_error *err)
{
    char *text = tx_format_text("%s: %s", err->path, err->cause);
    tx_conclude(comparison, text ? text : err->cause);
    json_object_set_new(comparison->result, "error", tx_json_text(err->cause));
    free(text);
}

static void describe_shapes(struct sentence *sentence, const struct tx_pair *pair,
                            const struct tx_findings *found)
{
    const struct tx_side *expected = &pair->sides[TX_EXPECTED], *actual = &pair->sides[TX_ACTUAL];
    if (found->pages[TX_EXPECTED] != found->pages[TX_ACTUAL])
        add(sentence, "; the page count is %d, not %d", found->pages[TX_ACTUAL],
            found->pages[TX_EXPECTED]);
    if (found->misshapen &&
        (expected->width != actual->width || expected->height != actual->height))
        add(sentence, "; the size is %dx%d, not %dx%d", actual->width, actual->height,
            expected->width, expected->height);
    if (found->misshapen && expected->channels != actual->channels)
        add(sentence, "; the channel count is %d, not %d", actual->channels, expected->channels);
    if (found->misshapen && found->pages[TX_EXPECTED] > 1)
        add(sentence, " on page %d", pair->page);
    if (*found->disagreement)
        add(sentence, "; %s", found->disagreement);
}

static void describe_samples(struct sentence *sentence, int page, const struct tx_findings *found)
{
    const struct tx_measures *total = &found->total;
    add(sentence, "; %" PRId64 " of %" PRId64 " pixels differ%s (%.3g%%)", total->differing,
        total->texels, total->differing == 1 ? "s" : "",
        fmin(100 * (double)total->differing / (double)total->texels,
             total->differing < total->texels ? 99.9 : 100));
    if (total->largest > 0)
        add(sentence, ", by up to %.6g", total->largest);
    if (total->lone)
        add(sentence, "; %" PRId64 " sample%s missing or infinite on one side", total->lone,
            total->lone == 1 ? " is" : "s are");
    if (total->other_index)
        add(sentence, "; %" PRId64 " in their palette index (--expand compares only colours)",
            total->other_index);
    if (total->failing && total->failing < total->differing)
        add(sentence, "; %" PRId64 " beyond the tolerance", total->failing);
    if (found->pages[TX_EXPECTED] > 1 && !found->misshapen)
        add(sentence, "; on %d of %d pages, most on page %d", found->differing_pages,
            found->pages[TX_EXPECTED], page);
}

static void describe_breaches(struct sentence *sentence, const struct tx_findings *found,
                              const struct tx_criteria *criteria)
{
    const struct tx_breaches *broken = &found->breaches;
    if (broken->allowance && criteria->allowed.given)
        add(sentence, "; that fails --allow %.10g%s", criteria->allowed.value,
            criteria->allows_percent ? "%" : "");
    if (broken->limit)
        add(sentence, "; that fails --limit %.10g", criteria->limit.value);
    if (broken->unscored)
        add(sentence, "; a missing sample fails --min-%s unless --allow lets it by",
            criteria->least_psnr.given ? "psnr" : "ssim");
    if (broken->psnr)
        add(sentence, "; PSNR %.6g dB fails --min-psnr %.10g", tx_psnr(found),
            criteria->least_psnr.value);
    if (broken->ssim)
        add(sentence, "; SSIM %.6g fails --min-ssim %.10g", tx_ssim(found),
            criteria->least_ssim.value);
}

static json_t *shape_of(const struct tx_side *side, int pages)
{
    return json_pack("{s:i, s:i, s:i, s:s, s:i}", "width", side->width, "height", side->height,
                     "channels", side->channels, "type", tx_type_names[side->raster.meant.type],
                     "pages", pages);
}

static void set_measures(json_t *result, const struct tx_findings *found)
{
    const struct tx_measures *total = &found->total, *worst = &found->worst;
    json_object_update_new(
        result,
        json_pack("{s:I, s:I, s:I, s:I, s:o, s:o}", "pixels", (json_int_t)total->texels,
                  "differing", (json_int_t)total->differing, "failing", (json_int_t)total->failing,
                  "nonfinite", (json_int_t)total->lone, "max_abs", tx_json_number(total->largest),
                  "rmse", tx_json_number(rmse_of(total))));
    if (found->peak > 0)
        json_object_update_new(
            result, json_pack("{s:o, s:o?, s:o}", "psnr", tx_json_number(tx_psnr(found)), "ssim",
                              found->ssim.windows ? tx_json_number(tx_ssim(found)) : NULL, "peak",
                              tx_json_number(found->peak)));
    if (worst->differing && !found->misshapen)
        json_object_update_new(result,
                               json_pack("{s:{s:i, s:i}, s:{s:i, s:i, s:i, s:i}}", "worst", "x",
                                         worst->worst_x, "y", worst->worst_y, "bounds", "x",
                                         worst->bounds.x, "y", worst->bounds.y, "width",
                                         worst->bounds.width, "height", worst->bounds.height));
}

void tx_summarise(struct tx_comparison *comparison, const struct tx_findings *found,
                  const struct tx_criteria *criteria)
{
    const struct tx_side *sides = comparison->pair.sides;
    struct sentence sentence = {""};
    describe_shapes(&sentence, &comparison->pair, found);
    if (found->total.differing) {
        describe_samples(&sentence, comparison->page, found);
        describe_breaches(&sentence, found, criteria);
    }
    tx_conclude(comparison, *sentence.text ? sentence.text + 2 : "every sample is equal");
    if (found->total.texels)
        set_measures(comparison->result, found);
    json_object_update_new(comparison->result,
                           json_pack("{s:i, s:o, s:o}", "page", comparison->page, "expected_shape",
                                     shape_of(&sides[0], found->pages[0]), "actual_shape",
                                     shape_of(&sides[1], found->pages[1])));
}

/* Scores leave out samples that are not finite, so they must not seem to speak of those. */
static void write_scores(FILE *stream, const json_t *result)
{
    bool has_lone = tx_number_of(result, "nonfinite") > 0;
    if (tx_number_of(result, "max_abs") == 0) {
        fputs(has_lone ? "; every other sample is equal" : "", stream);
        return;
    }
    fputs(has_lone ? "; over the other samples" : ";", stream);
    if (json_is_number(json_object_get(result, "rmse")))
        fprintf(stream, " RMSE %.4g", tx_number_of(result, "rmse"));
    else
        fputs(" RMSE inf", stream);
    if (json_is_number(json_object_get(result, "psnr")))
        fprintf(stream, ", PSNR %.2f dB", tx_number_of(result, "psnr"));
    if (json_is_number(json_object_get(result, "ssim")))
        fprintf(stream, ", SSIM %.4f", tx_number_of(result, "ssim"));
}

static void write_measures(FILE *stream, const json_t *result)
{
    int x, y, left, top, width, height;
    if (json_unpack((json_t *)result, "{s:{s:i, s:i}, s:{s:i, s:i, s:i, s:i}}", "worst", "x", &x,
                    "y", &y, "bounds", "x", &left, "y", &top, "width", &width, "height",
                    &height) != 0)
        return;
    fprintf(stream, "  worst at %d,%d; all within %dx%d+%d+%d", x, y, width, height, left, top);
    write_scores(stream, result);
    fputc('\n', stream);
}

void tx_write_details(FILE *stream, const json_t *result)
{
    write_measures(stream, result);
    const json_t *causes = json_object_get(result, "causes"), *cause;
    size_t index;
    json_array_foreach(causes, index, cause)
    {
        fprintf(stream, "  cause: %s: %s\n    %s\n", tx_text_of(cause, "kind"),
                tx_text_of(cause, "text"), tx_text_of(cause, "hint"));
    }
    cause = json_array_get(causes, json_array_size(causes) - 1);
    bool only_lone = tx_number_of(result, "nonfinite") > 0 && tx_number_of(result, "max_abs") == 0;
    if (cause && !only_lone)
        fprintf(stream, "  with that undone, %.3g%% of the squared error remains (RMSE %.4g)\n",
                100 * tx_number_of(cause, "remaining"), tx_number_of(cause, "remaining_rmse"));
    else if (!cause && json_object_get(result, "page"))
        fputs("  no cause found\n", stream);
    if ((cause = json_object_get(result, "partial")))
        fprintf(stream, "  the closest leaves %.2g%% of the squared error: %s: %s\n    %s\n",
                100 * tx_number_of(cause, "remaining"), tx_text_of(cause, "kind"),
                tx_text_of(cause, "text"), tx_text_of(cause, "hint"));
}
