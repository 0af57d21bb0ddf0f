/* The hidden file in which a destination is written. Its name depends on the destination alone, and
 * it is locked: so writers of one destination take turns, and one finds what a killed one left.
 * Failures set errno. */
#pragma once

#include <sys/types.h>

/* All zero means none. */
struct tx_temporary {
    int fd;
    char *path;
};

/* Waits for any other writer. Where the file system has no locks, the name is a private one. */
bool tx_temporary_create(struct tx_temporary *temporary, const char *destination, mode_t mode);

/* Renames it. The descriptor stays open, and the caller's to close, only after a success. */
bool tx_temporary_publish(struct tx_temporary *temporary, const char *destination);

/* Removes and closes it, unless it was published. */
void tx_temporary_discard(struct tx_temporary *temporary);

/* Removes what a killed writer left. */
void tx_temporary_clean(const char *destination);
