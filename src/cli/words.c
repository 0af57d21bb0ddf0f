#include "cli/words.h"

#include <ctype.h>
#include <stdio.h>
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
    {"diff", "compare"},     {"thumbnail", "resize"},  {"directx", "down"},
    {"dx", "down"},          {"opengl", "up"},         {"gl", "up"},
};

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncasecmp(word, text, length) == 0;
}

/* Commands and options that people look for, and what does each job. NULL is any command. */
static const struct {
    const char *command, *typed, *meant;
} phrases[] = {
    {"", "slope", "gradient --kind slope"},
    {"", "hillshade", "gradient --kind hillshade"},
    {"", "normal", "gradient --kind normal"},
    {"gradient", "slope", "--kind slope"},
    {"gradient", "hillshade", "--kind hillshade"},
    {"gradient", "normal", "--kind normal"},
    {"compare", "html", "--report"},
    {"compare", "threshold", "--tolerance"},
    {"compare", "fuzz", "--tolerance"},
    {"compare", "atol", "--tolerance"},
    {"compare", "rtol", "--relative"},
    {"resize", "width", "-s 800x"},
    {"resize", "height", "-s x600"},
    {"resize", "scale", "-s 50%"},
    {NULL, "force", "--overwrite"},
    {NULL, "interpolation", "--filter"},
    {NULL, "wrap", "--address wrap"},
    {NULL, "pitch", "--raw WxHxC:TYPE:PITCH"},
    {NULL, "stride", "--raw WxHxC:TYPE:PITCH"},
};

const char *tx_phrase_for(const char *command, const char *text, size_t length)
{
    for (size_t i = 0; i < TX_COUNT(phrases); i++)
        if ((phrases[i].command ? strcmp(phrases[i].command, command) == 0 : *command != 0) &&
            is_word(text, length, phrases[i].typed))
            return phrases[i].meant;
    return NULL;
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
