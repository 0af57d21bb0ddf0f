#include "base/safe/output.h"

#include "base/io.h"
#include "base/path.h"
#include "base/safe/permissions.h"
#include "kernels/target.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

/* Such a name looks like a link to a file, but opening it would lose the shell's >>. */
static int descriptor_named(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    const char *name = tx_path_name(path);
    size_t length = (size_t)(name - path), digits = strspn(name, "0123456789");
    for (size_t i = 0; i < TX_COUNT(folders) && digits > 0 && digits < 8 && !name[digits]; i++)
        if (strlen(folders[i]) == length && strncmp(path, folders[i], length) == 0)
            return (int)strtol(name, NULL, 10);
    return -1;
}

/* The file that `path` leads to, which need not exist. NULL, with errno set, on failure. */
static char *follow_links(const char *path)
{
    char *current = strdup(path);
    for (int depth = 0; current && depth < MAX_LINKS; depth++) {
        char target[PATH_MAX];
        ssize_t length = readlink(current, target, sizeof target - 1);
        if (length < 0 || descriptor_named(current) >= 0)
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

int tx_output_descriptor(const char *path)
{
    if (strcmp(path, "-") == 0)
        return STDOUT_FILENO;
    char *destination = follow_links(path);
    int descriptor = destination ? descriptor_named(destination) : -1;
    free(destination);
    return descriptor;
}

static bool fail_to_write(struct tx_error *err)
{
    return tx_fail(err, "cannot write: %s", strerror(errno));
}

static bool open_regular(struct tx_output *output, bool existed, struct tx_error *err)
{
    if (existed && access(output->destination, W_OK) != 0)
        return fail_to_write(err);
    output->folder = tx_path_beside(output->destination, ".");
    if (!output->folder ||
        !tx_temporary_create(&output->temporary, output->destination, existed ? 0600 : 0666))
        return errno == ENOENT ? tx_fail(err, "cannot write: its folder does not exist")
                               : fail_to_write(err);
    output->fd = output->temporary.fd;

    /* That may have waited for another run, whose file is then the one to be replaced. */
    struct stat old;
    output->replaces = stat(output->destination, &old) == 0 && S_ISREG(old.st_mode);
    if (output->replaces)
        tx_inherit_permissions(output->fd, output->destination, &old);
    return !output->replaces || access(output->destination, W_OK) == 0 || fail_to_write(err);
}

static bool open_named(struct tx_output *output, const char *temp, struct tx_error *err)
{
    output->destination = follow_links(output->path);
    if (!output->destination)
        return fail_to_write(err);
    output->descriptor = descriptor_named(output->destination);
    struct stat status;
    bool exists = stat(output->path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return tx_fail(err, "cannot write: %s", strerror(EISDIR));
    if (output->descriptor >= 0 && !exists)
        return tx_fail(err, "cannot write: %s", strerror(EBADF));
    if (output->descriptor >= 0 || (exists && !S_ISREG(status.st_mode)))
        return tx_open_unlinked(temp, &output->fd, err);
    return open_regular(output, exists, err);
}

bool tx_output_open(struct tx_output *output, const char *path, const char *temp,
                    struct tx_error *err)
{
    bool standard = strcmp(path, "-") == 0;
    *output = (struct tx_output){.fd = -1,
                                 .path = standard ? "standard output" : path,
                                 .descriptor = standard ? STDOUT_FILENO : -1};
    bool opened =
        standard ? tx_open_unlinked(temp, &output->fd, err) : open_named(output, temp, err);
    if (opened && output->descriptor >= 0 && isatty(output->descriptor))
        opened = tx_fail_usage(
            err, "it is a terminal; pipe the image somewhere, or name a file with -o");
    return opened || tx_blame(err, output->path);
}

static bool send_stream(struct tx_output *output, struct tx_error *err)
{
    int fd = output->descriptor >= 0 ? dup(output->descriptor)
                                     : open(output->path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || lseek(output->fd, 0, SEEK_SET) != 0)
        return fail_to_write(err);
    bool sent = tx_copy_stream(output->fd, fd, err);
    close(fd);
    return sent;
}

bool tx_output_sync(const struct tx_output *output, struct tx_error *err)
{
    return fsync(output->fd) == 0 || fail_to_write(err) || tx_blame(err, output->path);
}

bool tx_output_commit(struct tx_output *output, struct tx_error *err)
{
    if (!output->temporary.path)
        return send_stream(output, err) || tx_blame(err, output->path);
    /* A network file system may report a failed write only when a descriptor is closed. */
    return (close(dup(output->fd)) == 0 &&
            tx_temporary_publish(&output->temporary, output->destination)) ||
           fail_to_write(err) || tx_blame(err, output->path);
}

void tx_output_close(struct tx_output *output)
{
    if (output->temporary.path)
        tx_temporary_discard(&output->temporary);
    else if (output->fd >= 0)
        close(output->fd);
    free(output->destination);
    free(output->folder);
    *output = (struct tx_output){.fd = -1};
}

void tx_output_clean(const char *path)
{
    char *destination = follow_links(path);
    if (destination)
        tx_temporary_clean(destination);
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
