#include "base/text.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static locale_t utf8;

static void open_utf8(void)
{
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* The length of the character that starts `text`, or 0 if it is not UTF-8. */
static size_t decode(const char *text, wchar_t *character)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    *character = (unsigned char)*text;
    if (*character < 0x80)
        return 1;
    pthread_once(&once, open_utf8);
    locale_t before = uselocale(utf8);
    size_t length = mbrtowc(character, text, strnlen(text, 4), &(mbstate_t){0});
    uselocale(before);
    return length <= 4 && *character <= 0x10ffff ? length : 0;
}

void tx_put_text(FILE *stream, const char *text)
{
    while (*text) {
        wchar_t character;
        size_t length = decode(text, &character);
        if (length && character >= ' ' && (character < 0x7f || character >= 0xa0)) {
            fwrite(text, 1, length, stream);
            text += length;
        } else if (*text++ == '\n') {
            fputs("\\n", stream);
        } else {
            fprintf(stream, "\\x%02x", (unsigned char)text[-1]);
        }
    }
}

json_t *tx_json_text(const char *text)
{
    static const char replacement[] = "\xef\xbf\xbd";
    char *clean = malloc(3 * strlen(text) + 1);
    if (!clean)
        return NULL;
    char *end = clean;
    while (*text) {
        wchar_t character;
        size_t length = decode(text, &character);
        end = length ? mempcpy(end, text, length) : stpcpy(end, replacement);
        text += length ? length : 1;
    }
    json_t *string = json_stringn(clean, (size_t)(end - clean));
    free(clean);
    return string;
}

json_t *tx_json_number(double value)
{
    char text[TX_NUMBER_SIZE];
    if (!isfinite(value))
        return json_string(tx_format_number(text, value, false));
    if (value == rint(value) && fabs(value) < 0x1p53)
        return json_integer((json_int_t)value);
    return json_real(value);
}

json_t *tx_rounded(double value, int digits)
{
    char text[TX_NUMBER_SIZE];
    snprintf(text, sizeof text, "%.*g", digits, value);
    return tx_json_number(strtod(text, NULL));
}

char *tx_format_number(char text[TX_NUMBER_SIZE], double value, bool single)
{
    if (isnan(value))
        value = NAN;
    /* %g drops trailing zeros, so starting at the digits that always survive loses no brevity. */
    for (int digits = single ? 6 : 15; digits <= 17; digits++) {
        snprintf(text, TX_NUMBER_SIZE, "%.*g", digits, value);
        if (single ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value)
            break;
    }
    return text;
}
