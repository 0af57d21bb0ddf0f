/* Completions for bash, zsh and fish. In a chain, they are for the command after the last +. */
#include "cli/help.h"

enum value_kind { NO_VALUE, A_CHOICE, A_FILE, A_FOLDER, FREE_TEXT };

static enum value_kind value_kind_of(const struct tx_option *option)
{
    if (!option->value)
        return NO_VALUE;
    if (option->choices)
        return A_CHOICE;
    if (strcmp(option->value, "FILE") == 0 || strcmp(option->value, "PATH") == 0)
        return A_FILE;
    return strcmp(option->value, "DIR") == 0 ? A_FOLDER : FREE_TEXT;
}

static void for_each_option(const struct tx_command *command,
                            void (*print)(const struct tx_option *option))
{
    for (const struct tx_option_group *const *group = command->groups; *group; group++)
        for (const struct tx_option *option = (*group)->options; option->name; option++)
            print(option);
}

static void print_names(const struct tx_command *command, const char *separator)
{
    printf("%s%s%s", command->name, command->alias ? separator : "",
           command->alias ? command->alias : "");
}

static void print_choices(const struct tx_option *option)
{
    for (const struct tx_name *choice = option->choices; choice->name; choice++)
        printf("%s%s", choice == option->choices ? "" : " ", choice->name);
}

/* For use between single quotes. The characters in `special` get a backslash. */
static void print_quoted(const char *text, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

static void print_bash_name(const struct tx_option *option)
{
    printf(" --%s", option->name);
}

static void print_bash_value(const struct tx_option *option)
{
    enum value_kind kind = value_kind_of(option);
    if (kind == NO_VALUE)
        return;
    printf("        --%s", option->name);
    if (option->letter)
        printf("|-%c", option->letter);
    if (kind == A_CHOICE) {
        fputs(") words='", stdout);
        print_choices(option);
        puts("' ;;");
    } else {
        puts(kind == A_FILE     ? ") files=default ;;"
             : kind == A_FOLDER ? ") files=dirnames ;;"
                                : ") ;;");
    }
}

void tx_print_bash_completions(void)
{
    fputs("_texel() {\n"
          "    local current=$2 previous=$3 start=1 i words='' files=''\n"
          "    for ((i = 1; i < COMP_CWORD; i++)); do\n"
          "        [[ ${COMP_WORDS[i]} == + ]] && start=$((i + 1))\n"
          "    done\n"
          "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    local command=${COMP_WORDS[start]}\n"
          "    ((start == COMP_CWORD)) && command=\n"
          "    case $command in\n"
          "    '') words='--help --version --generate",
          stdout);
    for (const struct tx_command *const *command = tx_commands; *command; command++)
        printf(" %s", (*command)->name);
    puts("' ;;");
    for (const struct tx_command *const *command = tx_commands; *command; command++) {
        fputs("    ", stdout);
        print_names(*command, "|");
        puts(")\n        case $previous in");
        for_each_option(*command, print_bash_value);
        fputs("        *) [[ $current == -* ]] && words='", stdout);
        for_each_option(*command, print_bash_name);
        puts("' || files=default ;;\n        esac\n        ;;");
    }
    puts("    esac\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
         "    [[ -z $files ]] || compopt -o \"$files\"\n"
         "}\n"
         "complete -F _texel texel");
}

static void print_zsh_option(const struct tx_option *option)
{
    static const char *const actions[] = {
        [A_CHOICE] = "(", [A_FILE] = "_files", [A_FOLDER] = "_files -/", [FREE_TEXT] = " "};
    enum value_kind kind = value_kind_of(option);
    const char *joint = kind == NO_VALUE ? "" : "=";
    if (option->letter)
        printf("        '*'{-%c%s,--%s%s}'[", option->letter, *joint ? "+" : "", option->name,
               joint);
    else
        printf("        '*--%s%s[", option->name, joint);
    print_quoted(option->help, "[]:\\");
    putchar(']');
    if (kind != NO_VALUE) {
        putchar(':');
        print_quoted(option->value, ":\\");
        printf(":%s", actions[kind]);
    }
    if (kind == A_CHOICE) {
        print_choices(option);
        putchar(')');
    }
    puts("' \\");
}

void tx_print_zsh_completions(void)
{
    puts("#compdef texel\n"
         "local -i i start=2\n"
         "for ((i = 2; i < CURRENT; i++)); do\n"
         "    [[ $words[i] == + ]] && start=i+1\n"
         "done\n"
         "local -a names=(");
    for (const struct tx_command *const *command = tx_commands; *command; command++) {
        printf("    '%s:", (*command)->name);
        print_quoted((*command)->summary, "");
        puts("'");
    }
    puts(")\n"
         "if ((CURRENT == start)); then\n"
         "    _describe command names\n"
         "    return\n"
         "fi\n"
         "shift $((start - 1)) words\n"
         "((CURRENT -= start - 1))\n"
         "case $words[1] in");
    for (const struct tx_command *const *command = tx_commands; *command; command++) {
        print_names(*command, "|");
        puts(")\n    _arguments -s -S \\");
        for_each_option(*command, print_zsh_option);
        puts("        '*:file:_files'\n    ;;");
    }
    puts("esac");
}

static void print_fish_option(const struct tx_option *option)
{
    static const char *const flags[] = {[NO_VALUE] = "",
                                        [A_CHOICE] = " -x -a '",
                                        [A_FILE] = " -r -F",
                                        [A_FOLDER] = " -x -a '(__fish_complete_directories)'",
                                        [FREE_TEXT] = " -x"};
    printf("complete -c texel -n $when -l %s", option->name);
    if (option->letter)
        printf(" -s %c", option->letter);
    fputs(flags[value_kind_of(option)], stdout);
    if (option->choices) {
        print_choices(option);
        putchar('\'');
    }
    fputs(" -d '", stdout);
    print_quoted(option->help, "\\");
    puts("'");
}

void tx_print_fish_completions(void)
{
    puts("function __texel_command_is\n"
         "    set -l words (commandline -opc)[2..]\n"
         "    while set -l plus (contains -i -- + $words)\n"
         "        set -e words[1..$plus]\n"
         "    end\n"
         "    contains -- \"$words[1]\" $argv\n"
         "end");
    for (const struct tx_command *const *command = tx_commands; *command; command++) {
        printf("\ncomplete -c texel -n '__texel_command_is \"\"' -f -a %s -d '", (*command)->name);
        print_quoted((*command)->summary, "\\");
        fputs("'\nset -l when '__texel_command_is ", stdout);
        print_names(*command, " ");
        puts("'");
        for_each_option(*command, print_fish_option);
    }
}
