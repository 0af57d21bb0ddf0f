/* The input as a command line, one word a line, and as a list of points. */
#include "cli/invocation.h"
#include "cli/points_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void parse_command(char *text)
{
    char *words[64];
    int count = 0;
    for (char *rest = text; rest && count < (int)TX_COUNT(words) - 1;)
        words[count++] = strsep(&rest, "\n");
    words[count] = NULL;
    struct tx_invocation invocation = {};
    struct tx_error err;
    tx_parse_command_line(&invocation, count, words, &err);
    tx_invocation_free(&invocation);
}

static void parse_points(const uint8_t *data, size_t size)
{
    char path[32];
    int fd = memfd_create("points", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct tx_points points = {};
    struct tx_error err;
    if (write(fd, data, size) == (ssize_t)size)
        tx_read_points(path, &points, &err);
    tx_points_free(&points);
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    /* While it is parsed, sample reads a file or lists a region of any size. */
    if (text && !strstr(text, "--po") && !strstr(text, "--re"))
        parse_command(text);
    free(text);
    parse_points(data, size);
    return 0;
}
