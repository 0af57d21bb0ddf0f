#include "cli/values.h"

#include "cli/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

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
    return tx_take_integer(text, 1, INT_MAX, &size[0]) &&
           (tx_take_word(text, "x") || tx_take_word(text, "×")) &&
           tx_take_integer(text, 1, INT_MAX, &size[1]);
}

static bool take_offset(const char **text, int *offset)
{
    enum { FARTHEST = 1000000000 };
    if (**text != '+' && **text != '-')
        return false;
    *text += (*text)[0] == '+' && (*text)[1] == '-';
    return tx_take_integer(text, -FARTHEST, FARTHEST, offset);
}

bool tx_read_rect(const char *text, struct tx_rect *rect)
{
    int size[2];
    if (!tx_take_extent(&text, size))
        return false;
    *rect = (struct tx_rect){0, 0, size[0], size[1]};
    return !*text || (take_offset(&text, &rect->x) && take_offset(&text, &rect->y) && !*text);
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

bool tx_parse_switch(const struct tx_argument *argument, struct tx_error *)
{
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
