/* The manual page, in roff with the man macros. */
#include "cli/help.h"

/* `text` reads as it is written, also where a line starts with a dot. The others are roff. */
static void print_between(const char *before, const char *text, const char *after)
{
    printf("%s\\&", before);
    for (; *text; text++) {
        if (*text == '\'')
            fputs("\\(aq", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else
            printf("%s%c", *text == '-' ? "\\" : "", *text);
    }
    fputs(after, stdout);
}

static void print_option(const struct tx_option *option)
{
    puts(".TP");
    if (option->letter)
        printf("\\fB\\-%c\\fR, ", option->letter);
    print_between("\\fB\\-\\-", option->name, "\\fR");
    if (option->value)
        print_between(" \\fI", option->value, "\\fR");
    print_between("\n", option->help, "\n");
    if (!option->choices)
        return;
    puts(".RS\n.PD 0");
    for (const struct tx_name *choice = option->choices; choice->name; choice++) {
        print_between(".TP 12\n\\fB", choice->name, "\\fR\n");
        print_between("", choice->summary, "\n");
    }
    puts(".PD\n.RE");
}

static void print_group(const struct tx_option_group *group)
{
    print_between(".SS ", group->title, "\n");
    for (const struct tx_option *option = group->options; option->name; option++)
        print_option(option);
}

/* How many commands, from this place in the table on, have the group. */
static int count_users(const struct tx_command *const *command, const struct tx_option_group *group)
{
    int count = 0;
    for (; *command; command++)
        for (const struct tx_option_group *const *own = (*command)->groups; *own; own++)
            count += *own == group;
    return count;
}

static void print_command(const struct tx_command *command)
{
    printf(".SH texel %s\n\\fBtexel %s\\fR", command->name, command->name);
    print_between(" [OPTIONS] ", command->operands, "");
    if (command->alias)
        printf("\n.br\nAlso called \\fB%s\\fR.", command->alias);
    print_between("\n.PP\n", command->description, "\n");
    for (const struct tx_example *example = command->examples; example->command; example++) {
        print_between(".PP\nTo ", example->effect, ":\n");
        print_between(".RS 2\n.EX\ntexel ", example->command, "\n.EE\n.RE\n");
    }
    for (const struct tx_option_group *const *group = command->groups; *group; group++)
        if (count_users(tx_commands, *group) == 1)
            print_group(*group);
    puts(".SS Shared options");
    for (const struct tx_option_group *const *group = command->groups; *group; group++)
        if (count_users(tx_commands, *group) > 1)
            printf("\\(lq%.*s\\(rq%s\n", (int)strcspn((*group)->title, ",;"), (*group)->title,
                   group[1] ? "," : ".");
}

/* In the order of the first command, and each only once. */
static void print_shared_groups(void)
{
    puts(".SH SHARED OPTIONS");
    for (const struct tx_command *const *command = tx_commands; *command; command++) {
        for (const struct tx_option_group *const *group = (*command)->groups; *group; group++) {
            int users = count_users(tx_commands, *group);
            if (users > 1 && count_users(command, *group) == users)
                print_group(*group);
        }
    }
}

void tx_print_manual(void)
{
    puts(".TH TEXEL 1 \"\" \"texel " TX_VERSION "\" \"User Commands\"\n.nr HY 0\n.nh\n.ad l\n"
         ".SH NAME\ntexel \\- convert, resample and compare images on a GPU or a CPU");
    print_between(".SH SYNOPSIS\n\\fBtexel\\fR ", TX_SYNOPSIS, "\n.br\n");
    print_between("\\fBtexel\\fR ", "--help | --version | --generate man|bash|zsh|fish", "\n");
    print_between(".SH DESCRIPTION\n", TX_DESCRIPTION, "\n");
    puts("Options may follow operands, and \\fB\\-\\-\\fR ends them.\n"
         "\\fB\\-\\fR is standard input or output.");
    for (const struct tx_command *const *command = tx_commands; *command; command++) {
        printf(".TP 10\n.B %s\n", (*command)->name);
        print_between("", (*command)->summary, "\n");
    }
    for (const struct tx_command *const *command = tx_commands; *command; command++)
        print_command(*command);
    print_shared_groups();
    puts(".SH EXIT STATUS\n"
         "0 if all was done, 1 if an input failed, 2 for bad usage or if nothing could start.\n"
         "\\fBcompare\\fR has its own.\n"
         ".SH ENVIRONMENT\n"
         ".TP\n.B TEXEL_ISA\nportable, avx2 or avx512, instead of the widest that the CPU has\n"
         ".TP\n.B TMPDIR\nwhere pipes are buffered, unless \\fB\\-\\-temp\\fR is given\n"
         ".SH FILES\n"
         ".TP\n.B .texel\\-resume\nin a batch's output folder: what \\fB\\-\\-resume\\fR reads\n"
         ".SH SEE ALSO\n"
         "Recipes and exact definitions are in share/doc/texel, below where texel is installed.");
}
