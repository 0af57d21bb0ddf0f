/* Looking up a typed word, and suggesting one where it is unknown. */
#pragma once

#include "cli/invocation.h"

/* Finds the first `length` characters of `text` in a table, or fails with a suggestion. */
bool tx_find_name(const struct tx_name *names, const char *text, size_t length, int *index,
                  struct tx_error *err);

/* How unlike a typed word is to a known one; suggest the least if it is below TX_TOO_UNLIKE. */
enum { TX_TOO_UNLIKE = 3 };
int tx_unlikeness(const char *typed, size_t length, const char *known);
