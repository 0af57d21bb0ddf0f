#include "run/output.h"

#include "base/hash.h"
#include "base/io.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

/* The file that `path` leads to, which need not exist. NULL, with errno set, on failure. */
static char *follow_links(const char *path)
{
    char *current = strdup(path);
    for (int depth = 0; current && depth < MAX_LINKS; depth++) {
        char target[PATH_MAX];
        ssize_t length = readlink(current, target, sizeof target - 1);
        if (length < 0)
            return current;
        target[length] = '\0';
        char *next = tx_path_beside(current, target);
        free(current);
        current = next;
    }
    errno = current ? ELOOP : ENOMEM;
    free(current);
    return NULL;
}

/* The name depends on the output alone, so that a later run finds what a killed one left. */
static char *temporary_for(const char *destination)
{
    char name[32];
    snprintf(name, sizeof name, ".texel-%016" PRIx64 ".tmp",
             tx_hash_text(0, tx_path_name(destination)));
    return tx_path_beside(destination, name);
}

/* Waits for whoever is writing the file. False if it has meanwhile been renamed or removed. */
static bool lock_in_place(int fd, const char *path)
{
    struct stat opened, named;
    flock(fd, LOCK_EX);
    return fstat(fd, &opened) == 0 && lstat(path, &named) == 0 && opened.st_ino == named.st_ino;
}

static bool remove_stale(const char *temporary)
{
    int fd = open(temporary, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || unlink(temporary) == 0;
    bool removed = !lock_in_place(fd, temporary) || unlink(temporary) == 0;
    close(fd);
    return removed;
}

static int create_locked(const char *temporary, mode_t mode)
{
    for (;;) {
        int fd = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (fd < 0 && (errno != EEXIST || !remove_stale(temporary)))
            return -1;
        if (fd >= 0 && lock_in_place(fd, temporary))
            return fd;
        if (fd >= 0)
            close(fd);
    }
}

static bool open_regular(struct tx_output *output, const struct stat *old, struct tx_error *err)
{
    output->destination = follow_links(output->path);
    if (!output->destination || (old && access(output->destination, W_OK) != 0))
        return tx_fail(err, "cannot write: %s", strerror(errno));
    output->folder = tx_path_beside(output->destination, ".");
    char *temporary = temporary_for(output->destination);
    output->fd = temporary && output->folder ? create_locked(temporary, old ? 0600 : 0666) : -1;
    if (output->fd < 0) {
        tx_fail(err, "cannot write: %s",
                errno == ENOENT ? "its folder does not exist" : strerror(errno));
        free(temporary);
        return false;
    }
    output->temporary = temporary;
    if (old) {
        /* Only root can give a file away; others keep at least the group, if they are in it. */
        bool owned = fchown(output->fd, old->st_uid, old->st_gid) == 0 ||
                     fchown(output->fd, (uid_t)-1, old->st_gid) == 0;
        fchmod(output->fd, old->st_mode & (owned ? 0777 : 0707));
    }
    return true;
}

bool tx_output_open(struct tx_output *output, const char *path, const char *temp,
                    struct tx_error *err)
{
    bool standard = strcmp(path, "-") == 0;
    *output = (struct tx_output){
        .fd = -1, .path = standard ? "standard output" : path, .standard = standard};
    struct stat status;
    bool exists = !standard && stat(path, &status) == 0;
    bool opened;
    if (standard && isatty(STDOUT_FILENO))
        opened = tx_fail_usage(
            err, "it is a terminal; pipe the image somewhere, or name a file with -o");
    else if (exists && S_ISDIR(status.st_mode))
        opened = tx_fail(err, "cannot write: %s", strerror(EISDIR));
    else if (standard || (exists && !S_ISREG(status.st_mode)))
        opened = tx_open_unlinked(temp, &output->fd, err);
    else
        opened = open_regular(output, exists ? &status : NULL, err);
    return opened || tx_blame(err, output->path);
}

static bool send_stream(struct tx_output *output, struct tx_error *err)
{
    int fd = output->standard ? dup(STDOUT_FILENO) : open(output->path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || lseek(output->fd, 0, SEEK_SET) != 0)
        return tx_fail(err, "cannot write: %s", strerror(errno));
    bool sent = tx_copy_stream(output->fd, fd, err);
    close(fd);
    return sent;
}

bool tx_output_commit(struct tx_output *output, bool durable, struct tx_error *err)
{
    if (!output->destination)
        return send_stream(output, err) || tx_blame(err, output->path);
    /* A network file system may report a failed write only when a descriptor is closed. */
    if ((durable && fsync(output->fd) != 0) || close(dup(output->fd)) != 0 ||
        rename(output->temporary, output->destination) != 0)
        return tx_fail(err, "cannot write: %s", strerror(errno)) || tx_blame(err, output->path);
    free(output->temporary);
    output->temporary = NULL;
    return true;
}

void tx_output_close(struct tx_output *output)
{
    if (output->temporary)
        unlink(output->temporary);
    if (output->fd >= 0)
        close(output->fd);
    free(output->destination);
    free(output->temporary);
    free(output->folder);
    *output = (struct tx_output){.fd = -1};
}

void tx_output_clean(const char *path)
{
    char *destination = follow_links(path);
    char *temporary = destination ? temporary_for(destination) : NULL;
    if (temporary)
        remove_stale(temporary);
    free(temporary);
    free(destination);
}

bool tx_make_parents(const char *path, struct tx_error *err)
{
    char folder[PATH_MAX];
    int length = (int)(tx_path_name(path) - path);
    snprintf(folder, sizeof folder, "%.*s", length, path);
    while (length > 1 && length < PATH_MAX && folder[length - 1] == '/')
        folder[--length] = '\0';
    if (length == 0 || access(folder, F_OK) == 0)
        return true;
    if (!tx_make_parents(folder, err))
        return false;
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return tx_fail(err, "cannot make the folder: %s", strerror(errno)) || tx_blame(err, folder);
    return true;
}
