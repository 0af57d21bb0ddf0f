#include "base/io.h"

#include "base/context.h"
#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool tx_read_at(int fd, void *data, size_t size, uint64_t offset, struct tx_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(fd, (char *)data + done, size - done, (off_t)(offset + done));
        if (count == 0)
            return tx_fail(err, "truncated: the file ends before its data does");
        if (count < 0 && errno != EINTR)
            return tx_fail(err, "cannot read: %s", strerror(errno));
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool tx_write_at(int fd, const void *data, size_t size, uint64_t offset, struct tx_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(fd, (const char *)data + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            return tx_fail(err, "cannot write: %s", strerror(errno));
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool tx_copy_stream(int from, int to, struct tx_error *err)
{
    char block[1 << 16];
    while (tx_keep_going(err)) {
        ssize_t size = read(from, block, sizeof block);
        if (size == 0)
            return true;
        if (size < 0 && errno != EINTR)
            return tx_fail(err, "cannot read: %s", strerror(errno));
        for (ssize_t done = 0; done < size && !tx_interruption();) {
            ssize_t count = write(to, block + done, (size_t)(size - done));
            if (count < 0 && errno != EINTR)
                return tx_fail(err, "cannot write: %s", strerror(errno));
            done += count > 0 ? count : 0;
        }
    }
    return false;
}

bool tx_open_unlinked(const char *folder, int *fd, struct tx_error *err)
{
    if (!folder)
        folder = getenv("TMPDIR");
    if (!folder || !*folder)
        folder = P_tmpdir;

    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.texel-XXXXXX", folder);
    *fd = mkostemp(path, O_CLOEXEC);
    if (*fd < 0)
        return tx_fail(err, "cannot make a temporary file in %s: %s; choose a folder with --temp",
                       folder, strerror(errno));
    unlink(path);
    return true;
}

uint64_t tx_content_stamp(const struct stat *status)
{
    int64_t facts[] = {status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec};
    return tx_hash(0, facts, sizeof facts);
}

bool tx_read_text(const char *path, size_t limit, char **text, struct tx_error *err)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    *text = NULL;
    if (fd < 0)
        return tx_fail(err, "cannot open: %s", strerror(errno));
    bool ok = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && (size_t)status.st_size <= limit;
    if (ok) {
        *text = calloc((size_t)status.st_size + 1, 1);
        ok = *text ? tx_read_at(fd, *text, (size_t)status.st_size, 0, err) : tx_fail_memory(err);
    } else {
        tx_fail(err, "it is not a file of at most %zu bytes", limit);
    }
    close(fd);
    return ok;
}
