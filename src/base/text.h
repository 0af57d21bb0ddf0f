/* Users' bytes as text that is safe to show. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* Writes `text` with control characters and invalid UTF-8 as \n, \xNN and the like, so that it
 * stays on one line and cannot drive a terminal. */
void tx_put_text(FILE *stream, const char *text);

/* A JSON string in which each byte that is not UTF-8 has become U+FFFD. */
json_t *tx_json_text(const char *text);

/* A JSON number, whole if it can be; NaN and infinities become "nan", "inf" and "-inf". */
json_t *tx_json_number(double value);

/* The same, to so many significant digits. */
json_t *tx_rounded(double value, int digits);

enum { TX_NUMBER_SIZE = 40 };

/* The fewest digits that read back as `value`: as a float if `single`, else as a double. */
char *tx_format_number(char text[TX_NUMBER_SIZE], double value, bool single);
