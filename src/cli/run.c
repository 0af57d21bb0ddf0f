/* `texel run`: a file of commands in one process. */
#include "base/context.h"
#include "base/lines.h"
#include "cli/console.h"
#include "cli/script.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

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

/* A program that feeds a pipe may wait for the answer to one line before it sends the next. */
static bool more_is_at_hand(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 ? poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0
                                  : stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool reads_standard_input(char *const *words)
{
    for (; words[0] && words[1]; words++)
        if (strcmp(words[1], "-") == 0 && strcmp(words[0], "-o") != 0 &&
            strcmp(words[0], "--output") != 0 && strcmp(words[0], "--report") != 0 &&
            strcmp(words[0], "--junit") != 0)
            return true;
    return false;
}

static bool take_line(void *context, char *line, size_t number, struct tx_error *err)
{
    struct tx_script *script = context;
    char *text = strdup(line), **words = (char **)calloc(strlen(line) / 2 + 2, sizeof *words);
    bool continued = *line && strchr(line, '\0')[-1] == '\\' && !strchr(line, '#');
    bool ok = (text && words) || tx_fail_memory(err);
    int count = !ok ? 0 : continued ? -1 : split_words(text, words);
    if (count > 1 && strcmp(words[0], "texel") == 0)
        memmove((void *)words, (void *)(words + 1), count * sizeof *words);
    const char *complaint = NULL;
    if (count < 0)
        complaint =
            "a quote is not closed, or the line ends in a backslash; a command takes one line";
    else if (count && strcmp(words[0], tx_run_command.name) == 0)
        complaint = "run cannot be used within run";
    else if (count && strcmp(script->invocation->batch.inputs[0], "-") == 0 &&
             reads_standard_input(words))
        complaint = "standard input holds the script, so a line cannot read it";
    if (count) {
        ok = tx_script_add(script, number, text, words, complaint, err);
    } else {
        free((void *)words);
        free(text);
    }
    if (script->count && !more_is_at_hand(script->invocation->batch.inputs[0]))
        tx_script_flush(script);
    return ok && tx_keep_going(err);
}

static enum tx_exit run(struct tx_invocation *invocation, struct tx_worker *worker)
{
    if (invocation->batch.input_count != 1) {
        tx_say(NULL, "run needs one file of commands, or - for standard input");
        return TX_EXIT_USAGE;
    }
    struct tx_script script = {.invocation = invocation, .worker = worker};
    struct tx_error err;
    bool read = tx_read_lines(invocation->batch.inputs[0], false, take_line, &script, &err);
    tx_script_flush(&script);
    if (read || tx_interruption())
        return script.status;
    tx_say_error(&err);
    return TX_EXIT_USAGE;
}

const struct tx_command tx_run_command = {
    .name = "run",
    .operands = "FILE",
    .summary = "run a file of commands in one process",
    .description = "Runs one texel command a line, so that start-up and CUDA are paid "
                   "for once. A line may read what an earlier one wrote; lines that do not depend "
                   "on each other run together. Quotes work as in a shell "
                   "and # starts a comment, but no shell is involved and nothing is expanded. "
                   "Options given here are the defaults of every line. A line that fails is "
                   "reported and the rest go on; the status is the worst of them.",
    .examples = {{"run jobs.txt", "run the commands in a file"},
                 {"run -d gpu --json -", "take them from standard input, on the GPU"}},
    .groups = {&tx_device_options, &tx_reporting_options},
    .run = run,
};
