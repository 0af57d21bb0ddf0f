#include "base/safe/temporary.h"

#include "base/context.h"
#include "base/hash.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { PAUSE_NANOSECONDS = 10000000, PAUSES_BEFORE_NOTICE = 200 };

enum claim {
    CLAIMED,
    MOVED,      /* it was renamed or removed meanwhile, so try again */
    BUSY,       /* a writer has it */
    UNKNOWABLE, /* nothing tells whether a writer has it */
    FAILED,
};

static char *path_for(const char *destination, uint64_t salt)
{
    char name[32];
    snprintf(name, sizeof name, ".texel-%016" PRIx64 ".tmp",
             tx_hash_text(salt, tx_path_name(destination)));
    return tx_path_beside(destination, name);
}

static bool has_name(int fd, const char *path)
{
    struct stat opened, named;
    return fstat(fd, &opened) == 0 && lstat(path, &named) == 0 && opened.st_ino == named.st_ino;
}

static enum claim lock(int fd, const char *path)
{
    if (flock(fd, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? BUSY : UNKNOWABLE;
    return has_name(fd, path) ? CLAIMED : MOVED;
}

static enum claim remove_if_stale(const char *path)
{
    /* NFS gives an exclusive lock only on a descriptor that can write. */
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || (errno == ELOOP && unlink(path) == 0) ? MOVED : UNKNOWABLE;
    enum claim claim = lock(fd, path);
    if (claim == CLAIMED)
        claim = unlink(path) == 0 ? MOVED : UNKNOWABLE;
    close(fd);
    return claim;
}

static int create(const char *path, mode_t mode)
{
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

static enum claim try_shared_name(struct tx_temporary *temporary, mode_t mode)
{
    temporary->fd = create(temporary->path, mode);
    if (temporary->fd < 0)
        return errno == EEXIST ? remove_if_stale(temporary->path) : FAILED;
    enum claim claim = lock(temporary->fd, temporary->path);
    /* Without locks nobody takes a file for stale, so having made it is enough. */
    if (claim == CLAIMED || claim == UNKNOWABLE)
        return CLAIMED;
    close(temporary->fd);
    return claim;
}

static enum claim claim_shared_name(struct tx_temporary *temporary, const char *destination,
                                    mode_t mode)
{
    for (int pauses = 0; !tx_interruption();) {
        enum claim claim = try_shared_name(temporary, mode);
        if (claim != BUSY && claim != MOVED)
            return claim;
        if (claim == BUSY && ++pauses == PAUSES_BEFORE_NOTICE)
            tx_notice(destination, "waiting for another run that is writing it");
        if (claim == BUSY)
            nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
    }
    errno = EINTR;
    return FAILED;
}

static enum claim claim_private_name(struct tx_temporary *temporary, const char *destination,
                                     mode_t mode)
{
    uint64_t salt;
    free(temporary->path);
    temporary->path = getentropy(&salt, sizeof salt) == 0 ? path_for(destination, salt) : NULL;
    temporary->fd = temporary->path ? create(temporary->path, mode) : -1;
    return temporary->fd >= 0 ? CLAIMED : FAILED;
}

static void track(const struct tx_temporary *temporary, bool exists)
{
    struct tx_context *context = tx_context();
    if (context->track)
        context->track(context, temporary->path, exists);
}

static void forget(struct tx_temporary *temporary)
{
    free(temporary->path);
    *temporary = (struct tx_temporary){0};
}

bool tx_temporary_create(struct tx_temporary *temporary, const char *destination, mode_t mode)
{
    temporary->path = path_for(destination, 0);
    enum claim claim = temporary->path ? claim_shared_name(temporary, destination, mode) : FAILED;
    if (claim == UNKNOWABLE)
        claim = claim_private_name(temporary, destination, mode);
    if (claim == CLAIMED)
        track(temporary, true);
    else
        forget(temporary);
    return claim == CLAIMED;
}

bool tx_temporary_publish(struct tx_temporary *temporary, const char *destination)
{
    track(temporary, false);
    /* Where locks hold only within one machine, the name may be another writer's by now. */
    if (!has_name(temporary->fd, temporary->path)) {
        errno = EBUSY;
        return false;
    }
    if (rename(temporary->path, destination) != 0)
        return false;
    forget(temporary);
    return true;
}

void tx_temporary_discard(struct tx_temporary *temporary)
{
    if (!temporary->path)
        return;
    track(temporary, false);
    if (has_name(temporary->fd, temporary->path))
        unlink(temporary->path);
    close(temporary->fd);
    forget(temporary);
}

void tx_temporary_clean(const char *destination)
{
    char *path = path_for(destination, 0);
    if (path)
        remove_if_stale(path);
    free(path);
}
