#include "cli/values.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { LONGEST_WORD = 32, LONGEST_LIST = 300 };

/* Edits between the words, a swap of neighbours counting as one. */
int tx_unlikeness(const char *typed, size_t length, const char *known)
{
    size_t known_length = strlen(known);
    if (length >= LONGEST_WORD || known_length >= LONGEST_WORD)
        return TX_TOO_UNLIKE;
    int edits[LONGEST_WORD][LONGEST_WORD];
    for (size_t i = 0; i <= length; i++) {
        for (size_t j = 0; j <= known_length; j++) {
            int least = (int)(i + j);
            if (i && j) {
                least = TX_MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
                least = TX_MIN(least, edits[i - 1][j - 1] +
                                          (tolower((unsigned char)typed[i - 1]) != known[j - 1]));
            }
            if (i > 1 && j > 1 && typed[i - 1] == known[j - 2] && typed[i - 2] == known[j - 1])
                least = TX_MIN(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = least;
        }
    }
    int distance = edits[length][known_length];
    return 2 * distance >= (int)length ? TX_TOO_UNLIKE : distance;
}

/* Other programs' words. They are only suggested, since some mean one thing here and another there:
 * `reflect` repeats the edge texel in SciPy and OpenCV, but not in NumPy and PyTorch. */
static const struct {
    const char *typed, *meant;
} synonyms[] = {
    {"bilinear", "linear"},  {"triangle", "linear"},   {"tent", "linear"},
    {"bicubic", "cubic"},    {"catrom", "cubic"},      {"catmull-rom", "cubic"},
    {"lanczos", "lanczos3"}, {"lanczos", "lanczos2"},  {"sinc", "lanczos3"},
    {"point", "nearest"},    {"near", "nearest"},      {"nn", "nearest"},
    {"box", "area"},         {"average", "area"},      {"majority", "mode"},
    {"reflect", "mirror"},   {"reflect", "mirror101"}, {"reflect101", "mirror101"},
    {"symmetric", "mirror"}, {"repeat", "wrap"},       {"tile", "wrap"},
    {"periodic", "wrap"},    {"edge", "clamp"},        {"replicate", "clamp"},
    {"nearest", "clamp"},    {"constant", "border"},   {"zero", "border"},
    {"zeros", "border"},     {"black", "border"},      {"uint8", "u8"},
    {"uchar", "u8"},         {"byte", "u8"},           {"uint16", "u16"},
    {"ushort", "u16"},       {"uint32", "u32"},        {"uint", "u32"},
    {"int8", "i8"},          {"char", "i8"},           {"int16", "i16"},
    {"short", "i16"},        {"int32", "i32"},         {"int", "i32"},
    {"float16", "f16"},      {"half", "f16"},          {"float32", "f32"},
    {"float", "f32"},        {"float64", "f64"},       {"double", "f64"},
    {"zip", "deflate"},      {"cuda", "gpu"},          {"horizontal", "x"},
    {"vertical", "y"},       {"both", "xy"},           {"average", "mean"},
    {"crop", "copy"},        {"rotate", "warp"},       {"identify", "info"},
    {"diff", "compare"},     {"thumbnail", "resize"},
};

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncasecmp(word, text, length) == 0;
}

static int index_of(const struct tx_name *names, const char *text, size_t length)
{
    for (int i = 0; names[i].name; i++)
        if (is_word(text, length, names[i].name))
            return i;
    return -1;
}

static void add_word(char list[LONGEST_LIST], const char *separator, const char *word)
{
    size_t length = strlen(list);
    snprintf(list + length, LONGEST_LIST - length, "%s%s", length ? separator : "", word);
}

/* Lists the names that the text is a synonym of, or else the one that it is most like, if any. */
static void suggest(const struct tx_name *names, const char *text, size_t length,
                    char list[LONGEST_LIST])
{
    for (size_t i = 0; i < TX_COUNT(synonyms); i++)
        if (is_word(text, length, synonyms[i].typed) &&
            index_of(names, synonyms[i].meant, strlen(synonyms[i].meant)) >= 0)
            add_word(list, " or ", synonyms[i].meant);
    const char *nearest = NULL;
    for (int least = TX_TOO_UNLIKE - 1; names->name; names++) {
        int unlikeness = tx_unlikeness(text, length, names->name);
        nearest = unlikeness <= least ? names->name : nearest;
        least = TX_MIN(least, unlikeness);
    }
    if (nearest && !*list)
        add_word(list, "", nearest);
}

bool tx_find_name(const struct tx_name *names, const char *text, size_t length, int *index,
                  struct tx_error *err)
{
    int found = index_of(names, text, length);
    if (found >= 0) {
        *index = found;
        return true;
    }
    char meant[LONGEST_LIST] = "", all[LONGEST_LIST] = "";
    suggest(names, text, length, meant);
    for (; names->name; names++)
        add_word(all, ", ", names->name);
    if (*meant)
        return tx_fail_usage(err, "did you mean %s? The choices are %s", meant, all);
    return tx_fail_usage(err, "the choices are %s", all);
}

bool tx_take_number(const char **text, double *number)
{
    /* strtod would read the x of 0x10 as hexadecimal. */
    const char *digits = *text + strspn(*text, " \t+-");
    char *end;
    if (strncasecmp(digits, "0x", 2) == 0)
        return false;
    *number = strtod(*text, &end);
    bool taken = end > *text;
    *text = end;
    return taken;
}

bool tx_take_integer(const char **text, int64_t low, int64_t high, int *integer)
{
    char *end;
    long long value = strtoll(*text, &end, 10);
    if (end == *text || value < low || value > high)
        return false;
    *integer = (int)value;
    *text = end;
    return true;
}

bool tx_take_word(const char **text, const char *word)
{
    bool found = strncasecmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

bool tx_take_extent(const char **text, int size[2])
{
    const char *at = *text;
    if (!tx_take_integer(&at, 1, INT_MAX, &size[0]) ||
        !(tx_take_word(&at, "x") || tx_take_word(&at, "×")) ||
        !tx_take_integer(&at, 1, INT_MAX, &size[1]))
        return false;
    *text = at;
    return true;
}

static bool take_offset(const char **text, int *offset)
{
    enum { FARTHEST = 1000000000 };
    if (**text != '+' && **text != '-')
        return false;
    *text += (*text)[0] == '+' && (*text)[1] == '-';
    return tx_take_integer(text, -FARTHEST, FARTHEST, offset);
}

bool tx_take_rect(const char **text, struct tx_rect *rect)
{
    const char *at = *text;
    int size[2];
    if (!tx_take_extent(&at, size))
        return false;
    *rect = (struct tx_rect){0, 0, size[0], size[1]};
    if (*at && !(take_offset(&at, &rect->x) && take_offset(&at, &rect->y)))
        return false;
    *text = at;
    return true;
}

int tx_read_numbers(const char *text, double *numbers, int most)
{
    for (int count = 0; count < most && tx_take_number(&text, &numbers[count]);) {
        count++;
        size_t spaces = strspn(text, " \t\n");
        text += spaces;
        if (!*text)
            return count;
        if (!tx_take_word(&text, ",") && !spaces)
            break;
    }
    return -1;
}

bool tx_read_finite(const char *text, double *numbers, int count)
{
    bool valid = tx_read_numbers(text, numbers, count) == count;
    for (int i = 0; valid && i < count; i++)
        valid = isfinite(numbers[i]);
    return valid;
}

bool tx_fail_form(const struct tx_argument *argument, const char *example, struct tx_error *err)
{
    return tx_fail_usage(err, "expected %s, such as %s", argument->option->value, example);
}

bool tx_parse_switch(const struct tx_argument *argument, struct tx_error *err)
{
    (void)err;
    *(bool *)argument->field = true;
    return true;
}

bool tx_parse_path(const struct tx_argument *argument, struct tx_error *err)
{
    *(const char **)argument->field = argument->text;
    return *argument->text || tx_fail_usage(err, "the name is empty");
}

bool tx_parse_choice(const struct tx_argument *argument, struct tx_error *err)
{
    return tx_find_name(argument->option->choices, argument->text, strlen(argument->text),
                        argument->field, err);
}

bool tx_parse_either(const struct tx_argument *argument, struct tx_error *err)
{
    int index = 0;
    bool found = tx_find_name(argument->option->choices, argument->text, strlen(argument->text),
                              &index, err);
    *(bool *)argument->field = index;
    return found;
}

bool tx_parse_number(const struct tx_argument *argument, struct tx_error *err)
{
    return tx_read_finite(argument->text, argument->field, 1) ||
           tx_fail_usage(err, "expected a number");
}

bool tx_parse_size(const struct tx_argument *argument, struct tx_error *err)
{
    static const char units[] = "KMGT";
    const char *text = argument->text;
    double size = 0;
    bool valid = tx_take_number(&text, &size);
    text += strspn(text, " ");
    const char *unit = *text ? strchr(units, toupper((unsigned char)*text)) : NULL;
    if (valid && unit) {
        size = ldexp(size, 10 * (int)(unit - units + 1));
        text++;
        tx_take_word(&text, "i");
    }
    tx_take_word(&text, "B");
    if (!valid || *text || !(size >= 1 && size < 0x1p60))
        return tx_fail_form(argument, "512M or 4G", err);
    *(size_t *)argument->field = (size_t)size;
    return true;
}
