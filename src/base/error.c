#include "base/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

enum { MAX_ONCE_NOTICES = 64 };

static tx_notice_handler *notice_handler;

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

void tx_set_notice_handler(tx_notice_handler *handler)
{
    notice_handler = handler;
}

static void announce(const char *path, const char *format, va_list args)
{
    char text[768];
    vsnprintf(text, sizeof text, format, args);
    if (notice_handler)
        notice_handler(path, text);
}

void tx_notice(const char *path, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    announce(path, format, args);
    va_end(args);
}

static bool is_first_use(const char *format)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const char *heard[MAX_ONCE_NOTICES];

    pthread_mutex_lock(&lock);
    int i = 0;
    while (i < MAX_ONCE_NOTICES - 1 && heard[i] && heard[i] != format)
        i++;
    bool first = heard[i] != format;
    heard[i] = format;
    pthread_mutex_unlock(&lock);
    return first;
}

void tx_notice_once(const char *path, const char *format, ...)
{
    if (!is_first_use(format))
        return;
    va_list args;
    va_start(args, format);
    announce(path, format, args);
    va_end(args);
}
