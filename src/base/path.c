#include "base/path.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

const char *tx_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *tx_path_extension(const char *path)
{
    const char *name = tx_path_name(path), *dot = strrchr(name, '.');
    return dot && dot > name ? dot : strchr(name, '\0');
}

bool tx_path_has_extension(const char *path, const char *const *extensions)
{
    while (*extensions && strcasecmp(tx_path_extension(path), *extensions) != 0)
        extensions++;
    return *extensions;
}

char *tx_path_join(const char *folder, const char *name)
{
    return tx_format_text("%s%s%s", folder, *tx_path_name(folder) ? "/" : "", name);
}

char *tx_path_beside(const char *path, const char *name)
{
    return tx_format_text("%.*s%s", *name == '/' ? 0 : (int)(tx_path_name(path) - path), path,
                          name);
}

char *tx_format_text(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text;
    int length = vasprintf(&text, format, args);
    va_end(args);
    return length < 0 ? NULL : text;
}

bool tx_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}
