/* A command line to an invocation: one getopt_long pass for each step of a chain. */
#include "base/hash.h"
#include "cli/needs.h"
#include "cli/words.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_OPTIONS = 96, FIRST_LONG_CODE = 256, OPERAND = 1 };

struct tx_owned {
    struct tx_owned *next;
    max_align_t memory[];
};

/* A command's options as getopt_long wants them. */
struct grammar {
    int count;
    const struct tx_option *options[MAX_OPTIONS];
    struct option long_options[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 3];
};

void *tx_invocation_alloc(struct tx_invocation *invocation, size_t size, struct tx_error *err)
{
    struct tx_owned *owned = calloc(1, sizeof *owned + size);
    if (!owned) {
        tx_fail_memory(err);
        return NULL;
    }
    owned->next = invocation->owned;
    invocation->owned = owned;
    return owned->memory;
}

void tx_invocation_free(struct tx_invocation *invocation)
{
    for (struct tx_owned *owned = invocation->owned, *next; owned; owned = next) {
        next = owned->next;
        free(owned);
    }
    tx_points_free(&invocation->points);
}

static void describe_grammar(const struct tx_command *command, struct grammar *grammar)
{
    *grammar = (struct grammar){.letters = "-:"};
    char *letter = grammar->letters + 2;
    for (const struct tx_option_group *const *group = command->groups; *group; group++) {
        for (const struct tx_option *option = (*group)->options; option->name; option++) {
            grammar->long_options[grammar->count] = (struct option){
                option->name, option->value != NULL, NULL, FIRST_LONG_CODE + grammar->count};
            grammar->options[grammar->count++] = option;
            if (option->letter)
                *letter++ = option->letter;
            if (option->letter && option->value)
                *letter++ = ':';
        }
    }
}

static const struct tx_option *option_of(const struct grammar *grammar, int code)
{
    for (int i = 0; i < grammar->count; i++)
        if (code == FIRST_LONG_CODE + i || (code && code == grammar->options[i]->letter))
            return grammar->options[i];
    return NULL;
}

static const struct tx_option *nearest_option(const struct tx_command *command, const char *typed,
                                              int *least)
{
    struct grammar grammar;
    describe_grammar(command, &grammar);
    const struct tx_option *nearest = NULL;
    *least = TX_TOO_UNLIKE;
    for (int i = 0; i < grammar.count; i++) {
        const struct tx_option *option = grammar.options[i];
        int unlikeness = typed[1] == '-'
                             ? tx_unlikeness(typed + 2, strcspn(typed + 2, "="), option->name)
                         : typed[1] == option->letter ? 0
                                                      : TX_TOO_UNLIKE;
        nearest = unlikeness < *least ? option : nearest;
        *least = TX_MIN(*least, unlikeness);
    }
    return nearest;
}

/* Whether a command has the option that a phrase starts with. */
static bool offers(const struct tx_command *command, const char *phrase)
{
    char option[32];
    int unlikeness;
    snprintf(option, sizeof option, "%.*s", (int)strcspn(phrase, " "), phrase);
    return nearest_option(command, option, &unlikeness) && unlikeness == 0;
}

static bool fail_unknown(const struct tx_command *command, const char *typed, struct tx_error *err)
{
    const char *phrase = tx_phrase_for(command->name, typed + 2, strcspn(typed + 2, "="));
    if (phrase && offers(command, phrase))
        return tx_fail_usage(err, "%s has no option %s; did you mean %s?", command->name, typed,
                             phrase);
    int unlikeness;
    for (const struct tx_command *const *other = tx_commands; *other; other++)
        if (*other != command && nearest_option(*other, typed, &unlikeness) && unlikeness == 0)
            return tx_fail_usage(err, "%s has no option %s, but %s has; see texel %s --help",
                                 command->name, typed, (*other)->name, command->name);
    const struct tx_option *nearest = nearest_option(command, typed, &unlikeness);
    if (nearest)
        return tx_fail_usage(err, "%s has no option %s; did you mean --%s?", command->name, typed,
                             nearest->name);
    return tx_fail_usage(err,
                         "%s has no option %s; see texel %s --help, and put -- before a file whose "
                         "name starts with a dash",
                         command->name, typed, command->name);
}

/* getopt would take ImageMagick's -filter for -f with the value "ilter". */
static bool check_dashes(const struct grammar *grammar, const char *word, struct tx_error *err)
{
    size_t length = word[0] == '-' ? strcspn(word + 1, "=") : 0;
    for (int i = 0; length && i < grammar->count; i++) {
        const char *name = grammar->options[i]->name;
        if (strlen(name) == length && strncmp(word + 1, name, length) == 0)
            return tx_fail_usage(err, "-%s needs two dashes; did you mean --%s?", name, name);
    }
    return true;
}

bool tx_was_given(const struct tx_invocation *invocation, int step, const char *name)
{
    for (int i = 0; i < invocation->choice_count; i++)
        if (invocation->choices[i].step == step &&
            strcmp(invocation->choices[i].option->name, name) == 0)
            return true;
    return false;
}

static bool accumulates(const struct tx_option *option)
{
    return strcmp(option->name, "at") == 0 || strcmp(option->name, "region") == 0 ||
           strcmp(option->name, "flip") == 0;
}

static bool note_choice(struct tx_invocation *invocation, struct tx_choice choice,
                        struct tx_error *err)
{
    struct tx_choice *same = invocation->choices, *end = same + invocation->choice_count;
    while (same < end && (same->option != choice.option || same->step != choice.step))
        same++;
    if (same < end && choice.text && strcmp(same->text, choice.text) != 0 &&
        !accumulates(choice.option))
        return tx_fail_usage(err, "--%s is given twice, as '%s' and as '%s'; keep one",
                             choice.option->name, same->text, choice.text);
    invocation->choice_count += same == end;
    *same = choice;
    return true;
}

/* A sum, so that the order in which options were typed does not matter. */
static uint64_t fingerprint_of(const struct tx_invocation *invocation)
{
    const struct tx_request *request = &invocation->spec.request;
    uint64_t sum = 0;
    for (int i = 0; i < request->step_count; i++)
        sum = tx_hash(sum, &(uint8_t){request->steps[i].kind}, 1);
    for (const struct tx_choice *choice = invocation->choices;
         choice < invocation->choices + invocation->choice_count; choice++)
        if (choice->option->scope != TX_OF_PROCESS)
            sum += tx_hash_text(tx_hash_text((uint64_t)choice->step, choice->option->name),
                                choice->text ? choice->text : "");
    return sum;
}

static bool apply(struct tx_invocation *invocation, const struct tx_option *option,
                  const char *text, struct tx_error *err)
{
    bool of_step = option->scope == TX_OF_STEP;
    char *base = of_step ? (char *)tx_current_step(invocation) : (char *)invocation;
    if (!note_choice(
            invocation,
            (struct tx_choice){option, of_step ? invocation->spec.request.step_count : 0, text},
            err))
        return false;
    struct tx_error cause;
    if (option->parse(&(struct tx_argument){option, text, base + option->offset, invocation},
                      &cause))
        return true;
    return tx_fail_usage(err, "--%s%s%s: %s", option->name, text ? " " : "", text ? text : "",
                         cause.cause);
}

static bool begin_step(struct tx_invocation *invocation, const char *name, struct tx_error *err)
{
    const struct tx_command *before = invocation->command, *command = tx_find_command(name, err);
    struct tx_request *request = &invocation->spec.request;
    if (!command)
        return false;
    if (before && (!before->step || before->ends_chain))
        return tx_fail_usage(err, "nothing can follow %s in a chain", before->name);
    if (before && !command->step)
        return tx_fail_usage(err, "%s cannot be part of a chain", command->name);
    if (request->step_count == TX_MAX_STEPS)
        return tx_fail_usage(err, "the chain is past the limit of %d steps", TX_MAX_STEPS);
    if (command->step)
        request->steps[request->step_count++] = *command->step;
    invocation->command = command;
    return true;
}

/* Reads up to the next "+", and gives in `*used` how many words that took, or all of them. */
static bool parse_step(struct tx_invocation *invocation, int argc, char **argv,
                       const char **operands, int *used, struct tx_error *err)
{
    struct grammar grammar;
    describe_grammar(invocation->command, &grammar);
    optind = opterr = 0;
    for (int code, word = 1;
         (code = getopt_long(argc, argv, grammar.letters, grammar.long_options, NULL)) != -1;
         word = optind) {
        if (!check_dashes(&grammar, argv[word], err))
            return false;
        const struct tx_option *option =
            option_of(&grammar, code == ':' || code == '?' ? optopt : code);
        if (code == OPERAND && strcmp(optarg, "+") == 0) {
            *used = optind;
            return optind < argc || tx_fail_usage(err, "a command must follow +");
        }
        if (code == OPERAND)
            operands[invocation->batch.input_count++] = optarg;
        else if (!option)
            return fail_unknown(invocation->command,
                                optopt ? (char[]){'-', (char)optopt, '\0'} : argv[optind - 1], err);
        else if (code == ':')
            return tx_fail_usage(err, "--%s needs a value: %s", option->name, option->value);
        else if (code == '?')
            return tx_fail_usage(err, "--%s takes no value", option->name);
        else if (!apply(invocation, option, option->value ? optarg : NULL, err))
            return false;
    }
    while (optind < argc)
        operands[invocation->batch.input_count++] = argv[optind++];
    *used = argc;
    return true;
}

bool tx_parse_command_line(struct tx_invocation *invocation, int argc, char **argv,
                           struct tx_error *err)
{
    const char **operands =
        (const char **)tx_invocation_alloc(invocation, argc * sizeof *operands, err);
    invocation->choices = tx_invocation_alloc(
        invocation, (argc + MAX_OPTIONS * 2) * sizeof *invocation->choices, err);
    if (!operands || !invocation->choices)
        return false;
    invocation->batch.inputs = operands;
    invocation->choice_count = 0;
    for (int used = 0; argc > 0 && !invocation->help; argc -= used, argv += used) {
        if (!begin_step(invocation, argv[0], err) ||
            !parse_step(invocation, argc, argv, operands, &used, err) ||
            (invocation->command->check && !invocation->help &&
             !invocation->command->check(invocation, err)))
            return false;
    }
    struct tx_request *request = &invocation->spec.request;
    request->has_type = tx_was_given(invocation, 0, "type");
    request->has_nodata = tx_was_given(invocation, 0, "nodata");
    request->has_colormap = tx_was_given(invocation, 0, "colormap");
    for (int i = 0; i < request->step_count; i++)
        request->steps[i].filter_given = tx_was_given(invocation, i + 1, "filter");
    invocation->batch.fingerprint = fingerprint_of(invocation);
    return invocation->help || tx_check_needs(invocation, err);
}
