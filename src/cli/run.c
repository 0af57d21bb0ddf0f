/* `texel run`: a file of commands in one process. */
#include "base/context.h"
#include "base/lines.h"
#include "cli/console.h"
#include "cli/invocation.h"

#include <stdlib.h>

struct script {
    const struct tx_invocation *invocation;
    struct tx_worker *worker;
    enum tx_exit status;
};

/* Copies one word over itself without its quotes, and returns what follows it; NULL if a quote is
 * left open. Quotes and backslashes work as in a shell, but nothing is expanded. */
static char *unquote_word(char *text)
{
    char *to = text, quote = '\0';
    for (; *text && (quote || (*text != ' ' && *text != '\t')); text++) {
        bool escapes =
            *text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\$`", text[1])));
        if (escapes)
            *to++ = *++text;
        else if (*text == quote)
            quote = '\0';
        else if (!quote && (*text == '"' || *text == '\''))
            quote = *text;
        else
            *to++ = *text;
    }
    char *rest = text + (*text != '\0');
    *to = '\0';
    return quote ? NULL : rest;
}

/* Returns how many words there are before any comment, or -1. */
static int split_words(char *line, char **words)
{
    int count = 0;
    while (line) {
        line += strspn(line, " \t");
        if (!*line || *line == '#')
            return count;
        words[count++] = line;
        line = unquote_word(line);
    }
    return -1;
}

static enum tx_exit run_words(const struct script *script, int count, char **words)
{
    if (count < 0) {
        tx_say(NULL,
               "a quote is not closed, or the line ends in a backslash; a command takes one line");
        return TX_EXIT_USAGE;
    }
    int skipped = count > 1 && strcmp(words[0], "texel") == 0;
    if (count > 0 && strcmp(words[skipped], tx_run_command.name) == 0) {
        tx_say(NULL, "run cannot be used within run");
        return TX_EXIT_USAGE;
    }
    return count ? tx_execute(count - skipped, words + skipped, script->invocation, script->worker)
                 : TX_EXIT_OK;
}

static bool run_line(void *context, char *line, size_t number, struct tx_error *err)
{
    struct script *script = context;
    char origin[PATH_MAX], **words = (char **)calloc(strlen(line) / 2 + 2, sizeof *words);
    if (!words)
        return tx_fail_memory(err);
    snprintf(origin, sizeof origin, "%s:%zu", script->invocation->batch.inputs[0], number);
    tx_console_set_origin(origin);
    bool continued = *line && strchr(line, '\0')[-1] == '\\' && !strchr(line, '#');
    enum tx_exit status = run_words(script, continued ? -1 : split_words(line, words), words);
    bool json = script->invocation->json;
    for (char **word = words; *word; word++)
        json |= strcmp(*word, "--json") == 0;
    if (json && status != TX_EXIT_OK && !tx_interruption())
        tx_print_unreported_failure(number);
    tx_console_set_origin(NULL);
    fflush(stdout); /* a program at the other end of a pipe may be waiting for it */
    script->status = TX_MAX(script->status, status);
    free((void *)words);
    return tx_keep_going(err);
}

static enum tx_exit run(struct tx_invocation *invocation, struct tx_worker *worker)
{
    if (invocation->batch.input_count != 1) {
        tx_say(NULL, "run needs one file of commands, or - for standard input");
        return TX_EXIT_USAGE;
    }
    struct script script = {invocation, worker, TX_EXIT_OK};
    struct tx_error err;
    if (tx_read_lines(invocation->batch.inputs[0], false, run_line, &script, &err) ||
        tx_interruption())
        return script.status;
    tx_say_error(&err);
    return TX_EXIT_USAGE;
}

const struct tx_command tx_run_command = {
    .name = "run",
    .operands = "FILE",
    .summary = "run a file of commands in one process",
    .description = "Runs one texel command a line, in order, so that start-up and CUDA are paid "
                   "for once. A line may read what an earlier one wrote. Quotes work as in a shell "
                   "and # starts a comment, but no shell is involved and nothing is expanded. "
                   "Options given here are the defaults of every line. A line that fails is "
                   "reported and the rest go on; the status is the worst of them.",
    .examples = {{"run jobs.txt", "run the commands in a file"},
                 {"run -d gpu --json -", "take them from standard input, on the GPU"}},
    .groups = {&tx_device_options, &tx_reporting_options},
    .run = run,
};
