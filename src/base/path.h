/* File names as text. Functions that return `char *` allocate, and give NULL if they cannot. */
#pragma once

#include "base/error.h"

/* The part after the last slash. */
const char *tx_path_name(const char *path);

/* The last dot of the name and what follows it, or the empty string at the path's end. */
const char *tx_path_extension(const char *path);

/* Whether the extension is one of a list that NULL ends, in any letter case. */
bool tx_path_has_extension(const char *path, const char *const *extensions);

char *tx_path_join(const char *folder, const char *name);

/* `name`, if it is absolute; otherwise that name in the folder that holds `path`. */
char *tx_path_beside(const char *path, const char *name);

TX_PRINTF(1) char *tx_format_text(const char *format, ...);

bool tx_is_folder(const char *path);
