/* Whole reads and writes at an offset, safe on any thread. Files are never mapped: one that
 * shrinks while it is read must be an error, not a signal. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

bool tx_read_at(int fd, void *data, size_t size, uint64_t offset, struct tx_error *err);
bool tx_write_at(int fd, const void *data, size_t size, uint64_t offset, struct tx_error *err);

/* Copies what is left of `from` to `to`. Either may be a pipe. */
bool tx_copy_stream(int from, int to, struct tx_error *err);

/* A file without a name in `folder`, or in the system's folder for such files if that is NULL. */
bool tx_open_unlinked(const char *folder, int *fd, struct tx_error *err);

/* Changes when a file is written to, but not when it gains a link or a permission. */
uint64_t tx_content_stamp(const struct stat *status);

/* A whole regular file of at most `limit` bytes, with a zero after it. The caller frees it. */
bool tx_read_text(const char *path, size_t limit, char **text, struct tx_error *err);
