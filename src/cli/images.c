/* Running the commands that write images, and telling what became of each input. */
#include "base/context.h"
#include "base/path.h"
#include "base/safe/output.h"
#include "base/text.h"
#include "batch/batch.h"
#include "cli/console.h"
#include "cli/invocation.h"
#include "cli/notices.h"
#include "job/maps.h"

#include <stdlib.h>
#include <unistd.h>

/* The closing summary repeats this many failures. */
enum { LISTED_FAILURES = 50 };

struct outcome {
    struct tx_reporter reporter;
    const struct tx_invocation *invocation;
    atomic_size_t counts[TX_STATUS_FAILED + 1];
    atomic_size_t misused; /* failures that the command line caused */
    char *failures[LISTED_FAILURES];
};

static const char *device_name(const struct tx_pipeline_report *report)
{
    return !report->used_gpu ? "cpu" : report->used_cpu ? "cpu+gpu" : "gpu";
}

static json_t *describe_matrix(const struct tx_placement *placement)
{
    if (!placement->has_matrix)
        return json_null();
    json_t *rows = json_array();
    for (const double *row = placement->matrix; row < placement->matrix + 9; row += 3)
        json_array_append_new(rows, json_pack("[ooo]", tx_json_number(row[0]),
                                              tx_json_number(row[1]), tx_json_number(row[2])));
    return rows;
}

static json_t *describe_stack(const struct tx_stacked *stack)
{
    json_t *inputs = json_array();
    for (int i = 0; i < stack->count; i++)
        json_array_append_new(inputs,
                              json_pack("{s:o, s:o, s:o}", "input", tx_json_text(stack->paths[i]),
                                        "matrix", describe_matrix(&stack->placements[i]), "notices",
                                        tx_notices_of(stack->paths[i])));
    return inputs;
}

static json_t *describe_result(const struct tx_result *result)
{
    static const char *const statuses[] = {"ok", "skipped", "failed"};
    const struct tx_written *written = result->written;
    bool ok = result->status == TX_STATUS_OK;
    return json_pack(
        "{s:o, s:o?, s:s, s:o?, s:s?, s:o?, s:o?, s:o?, s:s?, s:o?, s:o, s:o*}", "input",
        tx_json_text(result->input), "output", result->output ? tx_json_text(result->output) : NULL,
        "status", statuses[result->status], "error",
        result->status == TX_STATUS_FAILED ? tx_json_text(result->error->cause) : NULL, "reason",
        result->status == TX_STATUS_SKIPPED ? result->reason : NULL, "width",
        ok ? json_integer(written->width) : NULL, "height",
        ok ? json_integer(written->height) : NULL, "pages",
        ok ? json_integer(written->pages) : NULL, "device",
        ok ? device_name(&written->report) : NULL, "matrix",
        ok ? describe_matrix(&written->placement) : NULL, "notices", tx_notices_of(result->input),
        "inputs", ok && result->stack ? describe_stack(result->stack) : NULL);
}

static void say_details(const struct tx_result *result)
{
    const struct tx_pipeline_report *report = &result->written->report;
    tx_say(result->input,
           "%dx%d on %s%s%s%s; read %.1f ms%s, compute %.1f ms, encode %.1f ms%s, write %.1f ms",
           result->written->width, result->written->height, report->device,
           report->used_gpu && report->used_cpu ? " and the cpu" : "",
           *report->texture ? " through " : "", report->texture, (double)report->reading / 1e6,
           report->decoded_on_gpu ? " on the gpu" : "", (double)report->computing / 1e6,
           (double)report->encoding / 1e6, report->encoded_on_gpu ? " on the gpu" : "",
           (double)report->writing / 1e6);
}

static void print_plan(const struct tx_result *result)
{
    tx_console_lock();
    tx_put_text(stdout, result->input);
    fputs(" -> ", stdout);
    tx_put_text(stdout, result->output);
    fputc('\n', stdout);
    tx_console_unlock();
}

static void report(struct tx_reporter *reporter, const struct tx_result *result)
{
    struct outcome *outcome = (struct outcome *)reporter;
    const struct tx_invocation *invocation = outcome->invocation;
    size_t number = outcome->counts[result->status]++;
    if (result->status == TX_STATUS_FAILED) {
        tx_say_error(result->error);
        outcome->misused += result->error->usage;
        if (number < LISTED_FAILURES)
            outcome->failures[number] =
                tx_format_text("%s: %s", result->error->path, result->error->cause);
    } else if (invocation->verbose && result->status == TX_STATUS_OK) {
        say_details(result);
    } else if (invocation->verbose) {
        tx_say(result->input, "skipped: %s", result->reason);
    }
    if (invocation->json)
        tx_print_json(describe_result(result));
    else if (result->status == TX_STATUS_SKIPPED && result->planned)
        print_plan(result);
}

static void summarise(struct outcome *outcome, bool watched, const struct tx_progress *progress)
{
    size_t done = outcome->counts[TX_STATUS_OK], skipped = outcome->counts[TX_STATUS_SKIPPED],
           failed = outcome->counts[TX_STATUS_FAILED];
    if (done + skipped + failed > 1 && (watched || failed || outcome->invocation->verbose))
        tx_say(NULL, "%zu done, %zu skipped, %zu failed in %.1f s", done, skipped, failed,
               (double)(tx_nanoseconds() - progress->started) / 1e9);
    for (size_t i = 0; i < LISTED_FAILURES; i++) {
        if (watched && done + skipped + failed > 1 && outcome->failures[i])
            tx_say("failed", "%s", outcome->failures[i]);
        free(outcome->failures[i]);
    }
}

static bool check_steps(const struct tx_invocation *invocation, struct tx_error *err)
{
    for (int i = 0; i < invocation->batch.input_count; i++) {
        const char *input = invocation->batch.inputs[i];
        const struct tx_command *meant =
            tx_find_command(input + (*input == '+'), &(struct tx_error){0});
        if (meant && meant->step && access(input, F_OK) != 0)
            return tx_fail_usage(err, "there is no file '%s'; to chain the command, write + %s",
                                 input, meant->name);
    }
    return true;
}

static bool check_run(struct tx_invocation *invocation, struct tx_error *err)
{
    struct tx_batch_options *batch = &invocation->batch;
    struct tx_request *request = &invocation->spec.request;
    const char *name = invocation->command->name;
    if (!batch->input_count && !batch->files_from)
        return tx_fail_usage(err, "%s needs an input; see texel %s --help", name, name);
    if (batch->input_count <= TX_MAX_STEPS && !check_steps(invocation, err))
        return false;
    if (!batch->output && !batch->in_place)
        return tx_fail_usage(err, "there is no output: name a file or a folder with -o");
    if (invocation->json && batch->output && tx_output_descriptor(batch->output) == STDOUT_FILENO)
        return tx_fail_usage(err, "--json and -o - cannot share standard output");
    if (batch->shared_range && request->range.kind == TX_RANGE_DEFAULT)
        request->range = (struct tx_range){TX_RANGE_PERCENTILES, 0, 100};
    batch->shared_range &= request->range.kind == TX_RANGE_PERCENTILES;
    if (request->has_colormap && request->has_type && request->type != TX_U8)
        return tx_fail_usage(err, "--colormap gives u8 colours, not %s",
                             tx_type_names[request->type]);
    return true;
}

enum tx_exit tx_run_images(struct tx_invocation *invocation, struct tx_worker *worker)
{
    struct outcome outcome = {.reporter = {report}, .invocation = invocation};
    struct tx_maps maps = {0};
    struct tx_error err;
    bool alone = !worker->has_core;
    if (alone && !invocation->quiet)
        tx_progress_bar_start(worker->progress);
    bool started =
        check_run(invocation, &err) &&
        tx_maps_load(&maps, invocation->batch.map_paths, &invocation->spec.request, worker, &err) &&
        tx_batch_run(&invocation->batch, &invocation->spec, &outcome.reporter, worker, &err);
    summarise(&outcome, alone && tx_progress_bar_stop(), worker->progress);
    tx_maps_free(&maps);
    if (!started && !tx_interruption())
        tx_say_error(&err);
    size_t failed = outcome.counts[TX_STATUS_FAILED];
    if (!started || (failed && outcome.misused == failed && !outcome.counts[TX_STATUS_OK]))
        return TX_EXIT_USAGE;
    return failed ? TX_EXIT_FAILED : TX_EXIT_OK;
}
