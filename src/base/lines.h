/* Text files as people save them: with or without a byte order mark, or a last newline, and
 * with lines ended by LF, CR LF or CR. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* `line` has no line ending and may be changed. `number` counts from 1. */
typedef bool tx_line_handler(void *context, char *line, size_t number, struct tx_error *err);

/* "-" is standard input. If `null_separated`, lines end with NUL and are taken as they are. */
bool tx_read_lines(const char *path, bool null_separated, tx_line_handler *handle, void *context,
                   struct tx_error *err);
