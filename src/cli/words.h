/* Looking up a typed word, and suggesting one where it is unknown. */
#pragma once

#include "cli/options.h"

/* Finds the first `length` characters of `text` in a table, or fails with a suggestion. */
bool tx_find_name(const struct tx_name *names, const char *text, size_t length, int *index,
                  struct tx_error *err);

/* What to type for an unknown option of `command`, or for an unknown command if that is "". NULL if
 * there is no advice. */
const char *tx_phrase_for(const char *command, const char *text, size_t length);

/* How unlike a typed word is to a known one; suggest the least if it is below TX_TOO_UNLIKE. */
enum { TX_TOO_UNLIKE = 3 };
int tx_unlikeness(const char *typed, size_t length, const char *known);
