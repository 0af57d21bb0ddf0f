/* The table of commands, and running one command line. */
#include "cli/console.h"
#include "cli/help.h"
#include "cli/invocation.h"
#include "cli/notices.h"
#include "cli/suggestions.h"
#include "cli/words.h"

const struct tx_command *const tx_commands[] = {
    &tx_copy_command,   &tx_resize_command,
    &tx_warp_command,   &tx_gradient_command,
    &tx_sample_command, &tx_compare_command,
    &tx_info_command,   &tx_devices_command,
    &tx_run_command,    NULL,
};

const struct tx_command *tx_find_command(const char *name, struct tx_error *err)
{
    struct tx_name names[TX_COUNT(tx_commands)] = {0};
    for (int i = 0; tx_commands[i]; i++) {
        if (tx_commands[i]->alias && strcmp(name, tx_commands[i]->alias) == 0)
            return tx_commands[i];
        names[i].name = tx_commands[i]->name;
    }
    int index;
    struct tx_error cause;
    if (tx_find_name(names, name, strlen(name), &index, &cause))
        return tx_commands[index];
    const char *phrase = tx_phrase_for("", name, strlen(name));
    if (phrase)
        tx_fail_usage(&cause, "did you mean %s?", phrase);
    tx_fail_usage(err, "there is no command '%s': %s", name, cause.cause);
    return NULL;
}

struct tx_invocation tx_invocation_within(const struct tx_invocation *outer)
{
    return (struct tx_invocation){.settings = outer->settings,
                                  .json = outer->json,
                                  .quiet = outer->quiet,
                                  .verbose = outer->verbose};
}

enum tx_exit tx_perform(struct tx_invocation *invocation, struct tx_worker *worker)
{
    tx_notices_begin(invocation->quiet);
    tx_suggest(&invocation->spec.request);
    invocation->spec.read.memory = worker->settings->memory;
    enum tx_exit status = invocation->command->run(invocation, worker);
    tx_notices_end();
    return status;
}

enum tx_exit tx_execute(int argc, char **argv, const struct tx_invocation *outer,
                        struct tx_worker *worker)
{
    struct tx_invocation invocation =
        outer ? tx_invocation_within(outer) : (struct tx_invocation){};
    struct tx_error err;
    enum tx_exit status = TX_EXIT_OK;
    if (!tx_parse_command_line(&invocation, argc, argv, &err) ||
        (!invocation.help && !tx_pool_configure(worker, &invocation.settings, &err))) {
        tx_say_error(&err);
        status = TX_EXIT_USAGE;
    } else if (invocation.help) {
        tx_print_command_help(invocation.command);
    } else {
        status = tx_perform(&invocation, worker);
    }
    tx_invocation_free(&invocation);
    return status;
}
