/* What texel says about itself. All but the version comes from the tables of commands. */
#pragma once

#include "cli/options.h"

#include <stdio.h>

#define TX_SYNOPSIS "COMMAND [OPTIONS] [+ COMMAND [OPTIONS]]... INPUT... -o OUTPUT"
#define TX_DESCRIPTION                                                                          \
    "Converts, resamples and checks TIFF, PNG, JPEG, WebP, .npy and raw images, with the same " \
    "bits on a GPU or a CPU.\n"                                                                 \
    "+ chains steps in one pass, with no rounding between them."

void tx_print_overview(FILE *stream);
void tx_print_command_help(const struct tx_command *command);
void tx_print_version(void);

void tx_print_manual(void);
void tx_print_bash_completions(void);
void tx_print_zsh_completions(void);
void tx_print_fish_completions(void);

/* Prints one of those four: "man", or the name of a shell. */
bool tx_generate(const char *what, struct tx_error *err);
