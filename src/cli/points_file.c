#include "cli/points_file.h"

#include "base/lines.h"
#include "cli/values.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#define SEPARATORS " \t,;\""

struct reading {
    struct tx_points *points;
    bool begun;       /* a row has been read */
    size_t empty_row; /* the first line since the last point that has cells but nothing in them */
};

static void trim_end(char *line, const char *junk)
{
    for (char *end = strchr(line, '\0'); end > line && strchr(junk, end[-1]); end--)
        end[-1] = '\0';
}

/* A comma is a decimal mark inside quotes, and wherever something else parts the cells. */
static void make_plain(char *line)
{
    trim_end(line, " \t,;");
    line += strspn(line, " ");
    bool parted = strchr(line, ';') || (strchr(line + 1, '\t') && !strstr(line, ",\t"));
    bool quoted = false;
    for (char *at = line; *at; at++) {
        quoted ^= *at == '"';
        if (*at == '"' || *at == ';')
            *at = ' ';
        else if (*at == ',' && (parted || quoted))
            *at = '.';
    }
}

/* Whether a # starts a spreadsheet's #N/A or #DIV/0!. To take that for a comment would skip a
 * point, and so shift every later line. */
static bool is_failed_cell(const char *hash)
{
    char end = hash[strcspn(hash, "/!? ,;")];
    return isupper((unsigned char)hash[1]) && end && strchr("/!?", end);
}

static bool is_any_word(const char *cell, const char *const *words)
{
    size_t length = strcspn(cell, SEPARATORS);
    for (; *words; words++)
        if (strlen(*words) == length && strncasecmp(cell, *words, length) == 0)
            return true;
    return false;
}

/* Names, and neither numbers nor the words that stand for a missing one. */
static bool is_heading(const char *cell)
{
    static const char *const missing[] = {"na", "n/a", "nan", "inf", "null", "none", NULL};
    if (!isalpha((unsigned char)*cell) && (unsigned char)*cell < 0x80)
        return false;
    for (; *cell; cell += strcspn(cell, SEPARATORS), cell += strspn(cell, SEPARATORS))
        if (strchr("+-.0123456789#", *cell) || is_any_word(cell, missing))
            return false;
    return true;
}

static bool check_heading(const char *first, size_t number, struct tx_error *err)
{
    static const char *const of_maps[] = {"lon",      "long",    "lng",      "longitude", "lat",
                                          "latitude", "easting", "northing", NULL};
    if (is_any_word(first, of_maps))
        return tx_fail_usage(
            err, "line %zu: the heading names map coordinates, but sample takes texels", number);
    return !is_any_word(first, (const char *[]){"y", "row", "rows", "line", NULL}) ||
           tx_fail_usage(err, "line %zu: the heading puts Y first, but a point is X,Y", number);
}

static bool read_row(void *context, char *line, size_t number, struct tx_error *err)
{
    struct reading *reading = context;
    char typed[64];
    snprintf(typed, sizeof typed, "%s", line);
    char *comment = strchr(line, '#');
    if (comment && !is_failed_cell(comment))
        *comment = '\0';
    const char *first = line + strspn(line, SEPARATORS);
    if (!*first) {
        if (!reading->empty_row && !comment && strpbrk(line, ",;\t\""))
            reading->empty_row = number;
        return true;
    }
    if (number == 1 && strncmp(line, "sep=", 4) == 0) /* Excel's hint */
        return true;
    bool heads = !reading->begun && is_heading(first);
    reading->begun = true;
    if (heads)
        return check_heading(first, number, err);
    if (reading->empty_row)
        return tx_fail_usage(
            err, "line %zu: an empty row; without it every later result would move up a line",
            reading->empty_row);
    make_plain(line);
    double point[2];
    if (tx_read_numbers(line, point, 2) != 2)
        return tx_fail_usage(
            err, "line %zu: expected a point as X,Y or X Y and no other column, not '%s'", number,
            typed);
    return tx_points_add(reading->points, point[0], point[1], err);
}

bool tx_read_points(const char *path, struct tx_points *points, struct tx_error *err)
{
    return tx_read_lines(path, false, read_row, &(struct reading){.points = points}, err);
}
