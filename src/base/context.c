#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>

static thread_local struct tx_context *current, blank;

struct tx_context_frame tx_context_enter(struct tx_context *context)
{
    struct tx_context_frame frame = {current, uselocale(newlocale(LC_ALL_MASK, "C", NULL))};
    current = context;
    return frame;
}

void tx_context_leave(struct tx_context_frame frame)
{
    current = frame.outer;
    locale_t own = uselocale(frame.locale);
    if (own != frame.locale)
        freelocale(own);
}

struct tx_context *tx_context(void)
{
    return current ? current : &blank;
}

void tx_notice(const char *path, const char *format, ...)
{
    struct tx_context *context = tx_context();
    char text[TX_NOTICE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (context->notice)
        context->notice(context, path, text);
}
