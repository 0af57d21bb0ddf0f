/* One parsed command line. */
#pragma once

#include "batch/items.h"
#include "cli/options.h"
#include "compare/comparison.h"
#include "job/points.h"

/* One option as it was typed. */
struct tx_choice {
    const struct tx_option *option;
    int step; /* counted from 1; 0 for an option of the whole command */
    const char *text;
};

struct tx_compare_options {
    struct tx_criteria criteria;
    const char *picture, *report, *junit;
    size_t report_size; /* 0 for the default */
};

struct tx_invocation {
    const struct tx_command *command; /* the last of the chain */
    struct tx_job_spec spec;
    struct tx_batch_options batch;
    struct tx_settings settings;
    bool json, quiet, verbose, help;

    struct tx_points points; /* sample */
    const char *points_file;
    bool normalized, explain;
    bool stats; /* info */
    bool check; /* devices */
    struct tx_compare_options compare;

    struct tx_choice *choices;
    int choice_count;

    struct tx_owned *owned; /* memory that the fields above point into */
};

/* `argv` starts at the first command's name, and the invocation holds the defaults. Free the
 * invocation even after a failure. */
bool tx_parse_command_line(struct tx_invocation *invocation, int argc, char **argv,
                           struct tx_error *err);
void tx_invocation_free(struct tx_invocation *invocation);

/* The defaults of a script's lines. */
struct tx_invocation tx_invocation_within(const struct tx_invocation *outer);

/* Runs a parsed command on a pool that is configured for it. */
enum tx_exit tx_perform(struct tx_invocation *invocation, struct tx_worker *worker);

/* Whether the option of this name was typed, in that step if it is a step's. */
bool tx_was_given(const struct tx_invocation *invocation, int step, const char *name);

/* Zeroed memory that lasts as long as the invocation; NULL on failure. */
void *tx_invocation_alloc(struct tx_invocation *invocation, size_t size, struct tx_error *err);

/* The step whose options are being parsed. */
static inline struct tx_step *tx_current_step(struct tx_invocation *invocation)
{
    return &invocation->spec.request.steps[invocation->spec.request.step_count - 1];
}
