#include "base/context.h"
#include "base/path.h"
#include "base/safe/output.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/values.h"
#include "compare/gallery.h"
#include "compare/junit.h"
#include "compare/report.h"
#include "compare/summary.h"

#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_REPORT_SIZE = 50 * 1000 * 1000 };

struct session {
    const struct tx_invocation *invocation;
    struct tx_matching matching;
    struct tx_judge judge;
    bool pictures_each; /* -o is a folder */
    bool prints;        /* standard output is not taken */
    bool confirms;      /* it tells of a pass too */
    atomic_bool troubled;

    /* Under the console's lock. */
    bool *done;
    size_t printed;
};

static bool complain(struct session *session, const struct tx_error *err)
{
    if (!tx_interruption())
        tx_say_error(err);
    session->troubled = true;
    return false;
}

static void print_result(const struct session *session, const struct tx_comparison *comparison)
{
    const struct tx_invocation *invocation = session->invocation;
    if (invocation->json) {
        tx_put_json(comparison->result);
        return;
    }
    bool tells_pass = session->matching.of_trees ? invocation->verbose : session->confirms;
    if (comparison->verdict == TX_TROUBLE || (comparison->verdict < TX_DIFFERENT && !tells_pass))
        return;
    tx_put_text(stdout, comparison->name);
    printf(": %s: %s\n", tx_verdict_names[comparison->verdict],
           tx_text_of(comparison->result, "summary"));
    if (comparison->verdict == TX_DIFFERENT ||
        (comparison->verdict == TX_WITHIN && invocation->verbose))
        tx_write_details(stdout, comparison->result);
}

/* Results come out in the order of their names, as soon as those before them have. */
static void announce(struct session *session, size_t index)
{
    const struct tx_comparison *comparisons = session->matching.comparisons;
    if (comparisons[index].verdict == TX_TROUBLE && !tx_interruption())
        tx_say(NULL, "%s", tx_text_of(comparisons[index].result, "summary"));
    tx_console_lock();
    session->done[index] = !tx_interruption();
    for (; session->done[session->printed]; session->printed++)
        if (session->prints)
            print_result(session, &comparisons[session->printed]);
    tx_console_unlock();
}

static void compare_one(struct tx_worker *worker, void *context, size_t index)
{
    struct session *session = context;
    struct tx_comparison *comparison = &session->matching.comparisons[index];
    bool of_trees = session->matching.of_trees;
    tx_compare(comparison, &session->judge, worker);
    announce(session, index);
    struct tx_error err;
    if (session->pictures_each &&
        !tx_update_gallery(&session->matching, &session->judge, comparison,
                           session->invocation->compare.picture, worker, &err))
        complain(session, &err);
    if (of_trees)
        tx_comparison_close(comparison);
    worker->progress->texels += json_integer_value(json_object_get(comparison->result, "pixels"));
    worker->progress->rows = of_trees; /* the bar waits for this */
    worker->progress->done += TX_WHOLE_FILE;
    worker->progress->files_done++;
}

static void write_outputs(struct session *session, struct tx_worker *worker)
{
    const struct tx_compare_options *options = &session->invocation->compare;
    struct tx_matching *matching = &session->matching;
    struct tx_error err;
    if (options->picture && !session->pictures_each &&
        !tx_draw_worst(matching, &session->judge, options->picture, worker, &err))
        complain(session, &err);
    if (options->junit &&
        !tx_write_document(options->junit, worker->settings->temp, tx_write_junit, matching, &err))
        complain(session, &err);
    size_t budget = options->report_size ? options->report_size : DEFAULT_REPORT_SIZE;
    if (options->report &&
        !tx_write_report(matching, &session->judge, options->report, budget, worker, &err))
        complain(session, &err);
}

static int count_standard(const struct tx_compare_options *options)
{
    const char *paths[] = {options->picture, options->report, options->junit};
    int count = 0;
    for (size_t i = 0; i < TX_COUNT(paths); i++)
        count += paths[i] && tx_output_descriptor(paths[i]) == STDOUT_FILENO;
    return count;
}

/* With trees, only a name such as worst.png is one file. */
static bool names_folder(const char *picture, bool of_trees)
{
    return picture && strcmp(picture, "-") != 0 &&
           (tx_is_folder(picture) || !*tx_path_name(picture) ||
            (of_trees && !tx_format_of_name(picture)));
}

static bool check_picture_name(const char *picture, bool is_folder, struct tx_error *err)
{
    if (!picture || tx_is_folder(picture) || tx_format_of_name(picture))
        return true;
    bool misleads = is_folder ? tx_is_foreign_image(picture) : *tx_path_extension(picture) != 0;
    return !misleads ||
           tx_fail_usage(err, "texel cannot write this format; end the name in .png") ||
           tx_blame(err, picture);
}

/* Looks only as far as the first input that --raw or --axes applies to. */
static unsigned formats_among(const struct tx_matching *matching,
                              const struct tx_read_options *read)
{
    unsigned formats = 0;
    struct tx_error unmet;
    for (size_t i = 0;
         i < TX_ROLES * matching->count && !tx_check_read_options(read, formats, &unmet); i++) {
        const char *path = matching->comparisons[i / TX_ROLES].paths[i % TX_ROLES];
        const struct tx_format *format = NULL;
        if (path && !tx_peek_format(path, &format))
            return ~0U;
        if (format || (path && read->raw.width))
            formats |= tx_format_takes(format ? format : &tx_raw_format);
    }
    return formats;
}

static bool prepare(struct session *session, struct tx_worker *worker, struct tx_error *err)
{
    const struct tx_invocation *invocation = session->invocation;
    const struct tx_compare_options *options = &invocation->compare;
    struct tx_matching *matching = &session->matching;
    if (!tx_match(matching, invocation->batch.inputs, &invocation->spec, worker, err) ||
        !tx_check_read_options(&invocation->spec.read,
                               formats_among(matching, &invocation->spec.read), err) ||
        !tx_may_write(matching, options->picture, err) ||
        !tx_may_write(matching, options->report, err) ||
        !tx_may_write(matching, options->junit, err))
        return false;
    session->pictures_each = names_folder(options->picture, matching->of_trees);
    if (!check_picture_name(options->picture, session->pictures_each, err))
        return false;
    const char *outputs[] = {options->picture, options->report, options->junit};
    for (size_t i = session->pictures_each; i < TX_COUNT(outputs); i++)
        if (outputs[i] && !tx_make_parents(outputs[i], err))
            return false;
    session->prints = !count_standard(options);
    session->confirms = invocation->verbose || (!invocation->quiet && isatty(STDOUT_FILENO));
    session->judge = (struct tx_judge){
        .spec = &invocation->spec,
        .for_longer_dumps = invocation->spec,
        .beside_dumps = invocation->spec,
        .criteria = &options->criteria,
        .wants_scores = invocation->json || invocation->verbose || options->report,
        .wants_causes = invocation->verbose,
        .memory = tx_memory_share(worker->settings, matching->count),
    };
    session->judge.for_longer_dumps.read.raw.may_be_longer = true;
    session->judge.beside_dumps.read.axes = NULL;
    session->done = calloc(matching->count + 1, sizeof *session->done);
    return session->done || tx_fail_memory(err);
}

static enum tx_exit conclude(struct session *session, struct tx_worker *worker)
{
    tx_rank(&session->matching);
    const size_t *counts = session->matching.verdicts;
    const struct tx_invocation *invocation = session->invocation;
    if (session->matching.of_trees && session->prints && !invocation->json &&
        (counts[TX_DIFFERENT] || counts[TX_TROUBLE] || session->confirms))
        printf("%zu different, %zu within the tolerance, %zu the same, %zu unreadable\n",
               counts[TX_DIFFERENT], counts[TX_WITHIN], counts[TX_SAME], counts[TX_TROUBLE]);
    bool lost = fflush(stdout) != 0 || ferror(stdout);
    write_outputs(session, worker);
    if (lost || session->troubled || counts[TX_TROUBLE])
        return TX_EXIT_USAGE;
    return counts[TX_DIFFERENT] ? TX_EXIT_FAILED : TX_EXIT_OK;
}

static enum tx_exit run(struct tx_invocation *invocation, struct tx_worker *worker)
{
    struct session session = {.invocation = invocation};
    struct tx_error err;
    enum tx_exit status = TX_EXIT_USAGE;
    if (prepare(&session, worker, &err) || complain(&session, &err)) {
        tx_progress_start(worker->progress, (int64_t)session.matching.count);
        if (!invocation->quiet)
            tx_progress_bar_start(worker->progress);
        tx_parallel_for(worker, session.matching.count, compare_one, &session);
        tx_progress_bar_stop();
        status = tx_interruption() ? status : conclude(&session, worker);
    }
    free(session.done);
    tx_matching_free(&session.matching);
    return status;
}

static bool same_text(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static bool check(struct tx_invocation *invocation, struct tx_error *err)
{
    const struct tx_compare_options *options = &invocation->compare;
    const char *const *inputs = invocation->batch.inputs;
    if (invocation->batch.input_count != TX_ROLES)
        return tx_fail_usage(err, "compare needs EXPECTED and ACTUAL, two files or two folders; "
                                  "see texel compare --help");
    if (same_text(inputs[0], "-") && same_text(inputs[1], "-"))
        return tx_fail_usage(err, "only one of the two can be standard input");
    if (count_standard(options) + invocation->json > 1)
        return tx_fail_usage(
            err, "only one of --json, -o, --report and --junit can have standard output");
    if (same_text(options->picture, options->report) ||
        same_text(options->picture, options->junit) || same_text(options->report, options->junit))
        return tx_fail_usage(err, "-o, --report and --junit each need a file of their own");
    const struct tx_criteria *criteria = &options->criteria;
    if (criteria->allows_percent && criteria->allowed.value == 100 && !criteria->limit.given &&
        !criteria->least_psnr.given && !criteria->least_ssim.given)
        return tx_fail_usage(
            err, "--allow 100%% would pass any image; add --limit, --min-psnr or --min-ssim");
    return true;
}

static bool take_bound(const char **text, struct tx_bound *bound)
{
    bound->given = true;
    return tx_take_number(text, &bound->value) && isfinite(bound->value) && bound->value >= 0;
}

static bool parse_bound(const struct tx_argument *argument, struct tx_error *err)
{
    const char *text = argument->text;
    return (take_bound(&text, argument->field) && !*text) ||
           tx_fail_usage(err, "expected a number that is not negative%s",
                         *text == '%' ? "; --relative 0.01 is 1% of each value, and --allow 1% "
                                        "lets 1% of the pixels fail"
                                      : "");
}

static bool parse_ssim(const struct tx_argument *argument, struct tx_error *err)
{
    return (parse_bound(argument, err) && ((struct tx_bound *)argument->field)->value <= 1) ||
           tx_fail_usage(err, "expected a number from 0 to 1, such as 0.99");
}

static bool parse_peak(const struct tx_argument *argument, struct tx_error *err)
{
    return (parse_bound(argument, err) && ((struct tx_bound *)argument->field)->value > 0) ||
           tx_fail_usage(err, "expected a number above 0, such as 1");
}

static bool parse_allowance(const struct tx_argument *argument, struct tx_error *err)
{
    struct tx_criteria *criteria = argument->field;
    const char *text = argument->text;
    bool valid = take_bound(&text, &criteria->allowed);
    double value = criteria->allowed.value;
    criteria->allows_percent = tx_take_word(&text, "%");
    return (valid && !*text && (criteria->allows_percent ? value <= 100 : value == rint(value))) ||
           tx_fail_form(argument, "10 or 0.1%", err);
}

static bool parse_keep(const struct tx_argument *argument, struct tx_error *err)
{
    ((struct tx_range *)argument->field)->kind = TX_RANGE_KEEP;
    return strcmp(argument->text, "keep") == 0 || tx_fail_usage(err, "compare takes only keep");
}

static bool parse_output(const struct tx_argument *argument, struct tx_error *err)
{
    if (strncmp(argument->text, "--", 2) == 0)
        return tx_fail_usage(err, "expected a file name, not an option; write ./%s if it is one",
                             argument->text);
    return tx_parse_path(argument, err);
}

#define CRITERION(field) TX_PROCESS_FIELD(compare.criteria.field)

static const struct tx_option_group criteria_options = {
    "What passes (default: only equal samples)",
    (const struct tx_option[]){
        {"tolerance", 0, "V", "a sample passes within V, in EXPECTED's units", CRITERION(absolute),
         parse_bound, NULL},
        {"relative", 0, "R", "or within R times its expected value", CRITERION(relative),
         parse_bound, NULL},
        {"ulp", 0, "N", "or within N steps of the coarser float type", CRITERION(ulps), parse_bound,
         NULL},
        {"allow", 0, "N|P%", "so many pixels may fail", TX_PROCESS_FIELD(compare.criteria),
         parse_allowance, NULL},
        {"limit", 0, "V", "but no sample may differ by more than V", CRITERION(limit), parse_bound,
         NULL},
        {"min-psnr", 0, "DB", "judge by PSNR instead", CRITERION(least_psnr), parse_bound, NULL},
        {"min-ssim", 0, "S", "judge by SSIM instead", CRITERION(least_ssim), parse_ssim, NULL},
        {"peak", 0, "V",
         "the range that those scores refer to (default: full scale, or for floats the span of the "
         "bulk of EXPECTED)",
         CRITERION(peak), parse_peak, NULL},
        {"samples-only", 0, NULL,
         "pass rasters even if they lie in different places or scale their values differently",
         TX_PROCESS_FIELD(spec.samples_only), tx_parse_switch, NULL},
        {"range", 0, "keep", "compare the stored numbers of unlike types, not shares of full scale",
         TX_PROCESS_FIELD(spec.request.range), parse_keep, NULL},
        {0},
    }};

static const struct tx_option_group output_options = {
    "Outputs",
    (const struct tx_option[]){
        {"output", 'o', "FILE",
         "a picture of the difference; with trees, of the worst pair, or a folder for all that "
         "differ",
         TX_PROCESS_FIELD(compare.picture), parse_output, NULL},
        {"report", 0, "FILE", "one HTML page to explore the differences in, which works offline",
         TX_PROCESS_FIELD(compare.report), parse_output, NULL},
        {"report-size", 0, "SIZE", "the most that the page may take (default 50 MB)",
         TX_PROCESS_FIELD(compare.report_size), tx_parse_size, NULL},
        {"junit", 0, "FILE", "the results as JUnit XML, for CI", TX_PROCESS_FIELD(compare.junit),
         parse_output, NULL},
        {0},
    }};

const struct tx_command tx_compare_command = {
    .name = "compare",
    .operands = "EXPECTED ACTUAL",
    .summary = "show how two images differ, and say why",
    .description =
        "Compares two files, or two trees paired by relative name without the extension. Where "
        "they differ it looks for the cause: a shift, a wrong pitch, a flip, swapped channels or "
        "bytes, a gain, a curve, rounding, another filter, an unwritten strip and more. The exit "
        "status is 0 if they pass, 1 if they differ and 2 on trouble.",
    .examples = {{"compare expected.png actual.png -o diff.png",
                  "see the difference and its cause"},
                 {"compare expected/ actual/ --tolerance 1 --report report.html",
                  "check a tree of results"},
                 {"compare expected.npy dump.bin --raw 400x300x1:f32 --ulp 4",
                  "check a kernel's output"}},
    .groups = {&criteria_options, &output_options, &tx_reading_options, &tx_device_options,
               &tx_reporting_options},
    .check = check,
    .run = run,
};
