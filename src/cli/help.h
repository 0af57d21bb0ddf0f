/* Help, from the tables of commands and options. */
#pragma once

#include "cli/options.h"

#include <stdio.h>

void tx_print_overview(FILE *stream);
void tx_print_command_help(const struct tx_command *command);
void tx_print_version(void);
