#include "base/lines.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool handle_text(char *line, size_t length, size_t *number, tx_line_handler *handle,
                        void *context, struct tx_error *err)
{
    if (strlen(line) < length)
        return tx_fail_usage(err,
                             "line %zu holds a NUL: save the file as UTF-8, not UTF-16 (a list "
                             "from find -print0 needs -0)",
                             *number + 1);
    while (length > 0 && (line[length - 1] == '\n' || line[length - 1] == '\r'))
        line[--length] = '\0';
    line += *number == 0 && strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    bool ok = true;
    while (ok && line)
        ok = handle(context, strsep(&line, "\r"), ++*number, err);
    return ok;
}

bool tx_read_lines(const char *path, bool null_separated, tx_line_handler *handle, void *context,
                   struct tx_error *err)
{
    bool standard = strcmp(path, "-") == 0;
    FILE *file = standard ? stdin : fopen(path, "re");
    if (!file)
        return tx_fail_usage(err, "cannot open: %s", strerror(errno)) || tx_blame(err, path);
    char *line = NULL;
    size_t capacity = 0, number = 0;
    bool ok = true;
    for (ssize_t length;
         ok && (length = getdelim(&line, &capacity, null_separated ? '\0' : '\n', file)) >= 0;)
        ok = null_separated ? handle(context, line, ++number, err)
                            : handle_text(line, (size_t)length, &number, handle, context, err);
    if (ok && ferror(file))
        ok = tx_fail_usage(err, "cannot read: %s", strerror(errno));
    free(line);
    if (!standard)
        fclose(file);
    return ok || tx_blame(err, standard ? "standard input" : path);
}
