#include "cli/help.h"

#include "cli/words.h"

enum { WIDTH = 100, HELP_COLUMN = 28 };

/* Writes words from `column` on, and continues further lines at `indent`. */
static void print_wrapped(const char *text, int column, int indent)
{
    for (bool first = true; *text; first = false) {
        int length = (int)strcspn(text, " ");
        if (!first && column + 1 + length > WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        else if (!first)
            column += printf(" ");
        column += printf("%.*s", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void print_option(const struct tx_option *option)
{
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    column += printf("--%s%s%s", option->name, option->value ? " " : "",
                     option->value ? option->value : "");
    if (column + 2 > HELP_COLUMN)
        column = printf("\n") - 1;
    printf("%*s", HELP_COLUMN - column, "");
    print_wrapped(option->help, HELP_COLUMN, HELP_COLUMN);
    for (const struct tx_name *choice = option->choices; choice && choice->name; choice++)
        printf("%*s%-11s %s\n", HELP_COLUMN + 2, "", choice->name, choice->summary);
}

void tx_print_command_help(const struct tx_command *command)
{
    printf("Usage: texel %s [OPTIONS] %s\n\n", command->name, command->operands);
    print_wrapped(command->description, 0, 0);
    printf("\nExamples:\n");
    for (const struct tx_example *example = command->examples; example->command; example++)
        printf("  # %s\n  texel %s\n", example->effect, example->command);
    for (const struct tx_option_group *const *group = command->groups; *group; group++) {
        printf("\n%s:\n", (*group)->title);
        for (const struct tx_option *option = (*group)->options; option->name; option++)
            print_option(option);
    }
}

void tx_print_overview(FILE *stream)
{
    fputs("Usage: texel " TX_SYNOPSIS "\n\n" TX_DESCRIPTION "\n\nCommands:\n", stream);
    for (const struct tx_command *const *command = tx_commands; *command; command++)
        fprintf(stream, "  %-10s%s\n", (*command)->name, (*command)->summary);
    fputs("\nExamples:\n", stream);
    for (const struct tx_command *const *command = tx_commands; *command; command++)
        fprintf(stream, "  texel %s\n", (*command)->examples[0].command);
    fputs("\n'texel COMMAND --help' lists a command's options. Exit status: 0 done, 1 an input "
          "failed, 2 bad usage.\n"
          "'texel --generate man|bash|zsh|fish' prints the manual page or a shell's completions.\n",
          stream);
}

bool tx_generate(const char *what, struct tx_error *err)
{
    static const struct tx_name names[] = {
        {.name = "man"}, {.name = "bash"}, {.name = "zsh"}, {.name = "fish"}, {0}};
    static void (*const printers[])(void) = {tx_print_manual, tx_print_bash_completions,
                                             tx_print_zsh_completions, tx_print_fish_completions};
    int index;
    if (!tx_find_name(names, what, strlen(what), &index, err))
        return tx_blame(err, "--generate");
    printers[index]();
    return true;
}
