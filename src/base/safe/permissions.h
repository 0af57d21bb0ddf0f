/* Handing on who may use a file, to the one that replaces it. */
#pragma once

#include <sys/stat.h>

/* Gives `fd` the owner, mode, ACL and extended attributes of `path`, as far as this user may. */
void tx_inherit_permissions(int fd, const char *path, const struct stat *status);
