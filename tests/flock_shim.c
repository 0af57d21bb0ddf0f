/* Preloaded, it makes flock behave as on NFS, or with FLOCK_SHIM=none as where there are no locks.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

int flock(int fd, int operation)
{
    const char *kind = getenv("FLOCK_SHIM");
    bool none = kind && strcmp(kind, "none") == 0;
    if (none || (operation & LOCK_EX && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)) {
        errno = none ? ENOLCK : EBADF;
        return -1;
    }
    return (int)syscall(SYS_flock, fd, operation);
}
