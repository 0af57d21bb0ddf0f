#include "cli/script.h"

#include "base/context.h"
#include "base/grow.h"
#include "base/path.h"
#include "cli/console.h"
#include "cli/line_files.h"

#include <stdlib.h>

enum { MOST_WAITING = 2048 };

struct tx_script_line {
    size_t number;
    char *text, **words, *origin;
    int word_count;
    const char *complaint;

    struct tx_invocation invocation; /* if it waits */
    struct tx_line_files files;
    char *said[2]; /* to standard output and error */
    size_t said_size[2];
    bool done;
};

static void free_line(struct tx_script_line *line)
{
    tx_invocation_free(&line->invocation);
    free(line->said[0]);
    free(line->said[1]);
    free(line->origin);
    free((void *)line->words);
    free(line->text);
    free(line);
}

static enum tx_exit execute(const struct tx_script *script, struct tx_script_line *line,
                            struct tx_worker *worker)
{
    if (line->complaint) {
        tx_say(NULL, "%s", line->complaint);
        return TX_EXIT_USAGE;
    }
    return worker->has_core ? tx_perform(&line->invocation, worker)
                            : tx_execute(line->word_count, line->words, script->invocation, worker);
}

static void run_line(struct tx_script *script, struct tx_script_line *line,
                     struct tx_worker *worker)
{
    const struct tx_context *outer = tx_context();
    struct tx_voice voice = {.origin = line->origin};
    struct tx_context context = {.track = outer->track,
                                 .parent = outer,
                                 .client = &voice,
                                 .limits_isa = outer->limits_isa,
                                 .widest_isa = outer->widest_isa};
    for (int i = 0; worker->has_core && i < 2; i++)
        voice.held[i] = open_memstream(&line->said[i], &line->said_size[i]);
    struct tx_context_frame frame = tx_context_enter(&context);
    enum tx_exit status = execute(script, line, worker);
    bool json = script->invocation->json;
    for (char **word = line->words; *word; word++)
        json |= strcmp(*word, "--json") == 0;
    if (json && status != TX_EXIT_OK && !tx_interruption())
        tx_print_unreported_failure(line->number);
    tx_context_leave(frame);
    for (int i = 0; i < 2; i++)
        if (voice.held[i])
            fclose(voice.held[i]);

    tx_console_lock(); /* unlocking flushes, for a program that waits at the other end of a pipe */
    script->status = TX_MAX(script->status, status);
    line->done = true;
    for (; script->printed < script->count && script->waiting[script->printed]->done;
         script->printed++) {
        const struct tx_script_line *next = script->waiting[script->printed];
        for (int i = 1; i >= 0; i--)
            if (next->said[i])
                fwrite(next->said[i], 1, next->said_size[i], i ? stderr : stdout);
    }
    tx_console_unlock();
}

static void run_waiting(struct tx_worker *worker, void *context, size_t index)
{
    struct tx_script *script = context;
    run_line(script, script->waiting[index], worker);
}

void tx_script_flush(struct tx_script *script)
{
    struct tx_worker *worker = script->worker;
    struct tx_error ignored; /* each line meets it again, and tells of it */
    if (script->count > 1 &&
        tx_pool_configure(worker, &script->waiting[0]->invocation.settings, &ignored)) {
        tx_progress_start(worker->progress, (int64_t)script->count);
        for (size_t i = 0; i < script->count; i++)
            worker->progress->bytes += (int64_t)script->waiting[i]->files.input_size;
        if (!script->waiting[0]->invocation.quiet)
            tx_progress_bar_start(worker->progress);
        tx_parallel_files(worker, script->count, run_waiting, script);
        tx_progress_bar_stop();
    } else {
        for (size_t i = 0; i < script->count && !tx_interruption(); i++)
            run_waiting(worker, script, i);
    }
    for (size_t i = 0; i < script->count; i++)
        free_line(script->waiting[i]);
    free((void *)script->waiting);
    script->waiting = NULL;
    script->count = script->printed = 0;
}

/* Parsing any other command may read a file that an earlier line has yet to write. */
static bool has_only_steps(const struct tx_script_line *line)
{
    for (int i = 0; i < line->word_count; i++) {
        if (i > 0 && strcmp(line->words[i - 1], "+") != 0)
            continue;
        const struct tx_command *command = tx_find_command(line->words[i], &(struct tx_error){});
        if (!command || command->run != tx_run_images)
            return false;
    }
    return true;
}

static bool can_wait(const struct tx_script *script, struct tx_script_line *line)
{
    line->invocation = tx_invocation_within(script->invocation);
    return !line->complaint && has_only_steps(line) &&
           tx_parse_command_line(&line->invocation, line->word_count, line->words,
                                 &(struct tx_error){}) &&
           tx_find_line_files(&line->invocation, &line->files);
}

static bool are_alike(const struct tx_settings *a, const struct tx_settings *b)
{
    return a->device == b->device && a->gpu == b->gpu && a->binding == b->binding &&
           a->threads == b->threads && a->memory == b->memory && a->temp == b->temp;
}

static bool can_join(const struct tx_script *script, const struct tx_script_line *line)
{
    for (size_t i = 0; i < script->count; i++)
        if (tx_writes_to(&line->files, &script->waiting[i]->files) ||
            tx_writes_to(&script->waiting[i]->files, &line->files))
            return false;
    return script->count > 0 && script->count < MOST_WAITING &&
           are_alike(&line->invocation.settings, &script->waiting[0]->invocation.settings);
}

bool tx_script_add(struct tx_script *script, size_t number, char *text, char **words,
                   const char *complaint, struct tx_error *err)
{
    struct tx_script_line *line = calloc(1, sizeof *line);
    if (!line) {
        free((void *)words);
        free(text);
        return tx_fail_memory(err);
    }
    line->number = number;
    line->text = text;
    line->words = words;
    line->origin = tx_format_text("%s:%zu", script->invocation->batch.inputs[0], number);
    line->complaint = complaint;
    while (words[line->word_count])
        line->word_count++;

    bool waits = can_wait(script, line);
    if (!waits || !can_join(script, line))
        tx_script_flush(script);
    struct tx_script_line **waiting =
        (struct tx_script_line **)tx_grow((void *)script->waiting, script->count, sizeof *waiting);
    if (!waiting) {
        free_line(line);
        return tx_fail_memory(err);
    }
    script->waiting = waiting;
    waiting[script->count++] = line;
    if (!waits)
        tx_script_flush(script);
    return true;
}
