#include "base/safe/permissions.h"

#include <linux/limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

/* These vouch for the old content, or grant it privileges. */
static bool is_bound_to_content(const char *name)
{
    return strcmp(name, "security.capability") == 0 || strcmp(name, "security.ima") == 0 ||
           strcmp(name, "security.evm") == 0;
}

static void copy_attributes(int fd, const char *path)
{
    fremovexattr(fd, "system.posix_acl_access"); /* the folder's default, which `path` may lack */
    char *names = listxattr(path, NULL, 0) > 0 ? malloc(XATTR_LIST_MAX + XATTR_SIZE_MAX) : NULL;
    ssize_t length = names ? listxattr(path, names, XATTR_LIST_MAX) : 0;
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1) {
        char *value = names + XATTR_LIST_MAX;
        ssize_t size = getxattr(path, names + at, value, XATTR_SIZE_MAX);
        if (size >= 0 && !is_bound_to_content(names + at))
            fsetxattr(fd, names + at, value, (size_t)size, 0);
    }
    free(names);
}

void tx_inherit_permissions(int fd, const char *path, const struct stat *status)
{
    /* Only root can give a file away; others keep at least the group, if they are in it. */
    bool same_group = fchown(fd, status->st_uid, status->st_gid) == 0 ||
                      fchown(fd, (uid_t)-1, status->st_gid) == 0;
    copy_attributes(fd, path);
    fchmod(fd, status->st_mode & (same_group ? 0777 : 0707));
}
