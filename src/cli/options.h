/* Commands and options as tables, which drive parsing, help, the manual page and completions. */
#pragma once

#include "base/error.h"
#include "plan/names.h"
#include "plan/request.h"

struct tx_invocation;
struct tx_worker;

enum tx_exit { TX_EXIT_OK, TX_EXIT_FAILED, TX_EXIT_USAGE };

enum tx_scope {
    TX_OF_STEP,    /* `offset` is into the step */
    TX_OF_SPEC,    /* into the invocation; the option can change an output */
    TX_OF_PROCESS, /* into the invocation; it cannot */
};

/* One use of an option. */
struct tx_argument {
    const struct tx_option *option;
    const char *text;
    void *field; /* where its value goes */
    struct tx_invocation *invocation;
};

/* A failure says what is wrong with the value; the caller names the option. */
typedef bool tx_parser(const struct tx_argument *argument, struct tx_error *err);

struct tx_option {
    const char *name;
    char letter;
    const char *value; /* its form, for help; NULL for a switch */
    const char *help;
    enum tx_scope scope;
    size_t offset;
    tx_parser *parse;
    const struct tx_name *choices; /* the words that it takes, if they are few */
};

#define TX_STEP_FIELD(field) TX_OF_STEP, offsetof(struct tx_step, field)
#define TX_SPEC_FIELD(field) TX_OF_SPEC, offsetof(struct tx_invocation, field)
#define TX_PROCESS_FIELD(field) TX_OF_PROCESS, offsetof(struct tx_invocation, field)

struct tx_option_group {
    const char *title;
    const struct tx_option *options; /* ends with a NULL name */
};

struct tx_example {
    const char *command, *effect;
};

enum { TX_MAX_GROUPS = 8, TX_MAX_EXAMPLES = 6 };

struct tx_command {
    const char *name, *alias;
    const char *operands, *summary, *description;
    struct tx_example examples[TX_MAX_EXAMPLES];
    const struct tx_option_group *groups[TX_MAX_GROUPS]; /* its own first */

    const struct tx_step *step; /* its defaults, if the command is a step of a chain */
    bool ends_chain;

    /* Checks a step once all its options are read. May be NULL. */
    bool (*check)(struct tx_invocation *invocation, struct tx_error *err);
    enum tx_exit (*run)(struct tx_invocation *invocation, struct tx_worker *worker);
};

/* Ends with NULL. */
extern const struct tx_command *const tx_commands[];

extern const struct tx_command tx_copy_command, tx_resize_command, tx_warp_command,
    tx_gradient_command, tx_sample_command, tx_compare_command, tx_info_command, tx_devices_command,
    tx_run_command;

extern const struct tx_option_group tx_sampling_options, tx_reading_options, tx_writing_options,
    tx_batch_options, tx_device_options, tx_reporting_options;

extern const struct tx_name tx_binding_names[];

/* The groups of a command that writes images. */
#define TX_IMAGE_GROUPS                                                                \
    &tx_sampling_options, &tx_reading_options, &tx_writing_options, &tx_batch_options, \
        &tx_device_options, &tx_reporting_options

const struct tx_command *tx_find_command(const char *name, struct tx_error *err);

/* Runs the commands that write images. */
enum tx_exit tx_run_images(struct tx_invocation *invocation, struct tx_worker *worker);

/* Parses and runs one command line, and prints what went wrong. `outer` is the `run` that it is a
 * line of, or NULL. */
enum tx_exit tx_execute(int argc, char **argv, const struct tx_invocation *outer,
                        struct tx_worker *worker);
