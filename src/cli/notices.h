/* The notices of one command. Each file keeps its own, and the terminal gets each kind once. Texts
 * that differ only in their numbers are of one kind. Safe on any thread. */
#pragma once

#include <jansson.h>

/* If `quiet`, notices are kept but not shown. */
void tx_notices_begin(bool quiet);

/* Tells how many files had a notice that was not shown, and forgets them all. */
void tx_notices_end(void);

/* A new list of the texts about a file so far. "-" is standard input. */
json_t *tx_notices_of(const char *path);
