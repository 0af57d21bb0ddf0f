#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void tx_describe(struct tx_error *err, bool usage, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->cause, sizeof err->cause, format, args);
    va_end(args);
    err->path[0] = '\0';
    err->usage = usage;
}

void tx_name_file(struct tx_error *err, const char *path)
{
    if (!err->path[0] && path)
        snprintf(err->path, sizeof err->path, "%s", path);
}
