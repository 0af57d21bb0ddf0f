/* A text output that appears whole or not at all. */
#pragma once

#include "base/error.h"

#include <stdio.h>

typedef bool tx_author(FILE *stream, void *context, struct tx_error *err);

bool tx_write_document(const char *path, const char *temp, tx_author *author, void *context,
                       struct tx_error *err);
