/* Reading the values of options. */
#pragma once

#include "cli/invocation.h"

tx_parser tx_parse_switch; /* a bool */
tx_parser tx_parse_path;   /* a const char * */
tx_parser tx_parse_choice; /* an enum: the index among the option's choices */
tx_parser tx_parse_number; /* a finite double */
tx_parser tx_parse_size;   /* a size_t, from 512M or 2G */

/* Each reads from *text and moves it on; on failure *text stays. */
bool tx_take_number(const char **text, double *number);
bool tx_take_integer(const char **text, int64_t low, int64_t high, int *integer);
bool tx_take_word(const char **text, const char *word);
bool tx_take_extent(const char **text, int size[2]); /* WxH; a failure may move *text */

bool tx_read_rect(const char *text, struct tx_rect *rect); /* WxH+X+Y, or WxH */

/* Reads numbers set apart by commas or spaces. Returns how many, or -1 if it is not such a list or
 * has more than `most`. */
int tx_read_numbers(const char *text, double *numbers, int most);

/* The same for exactly `count` finite ones. */
bool tx_read_finite(const char *text, double *numbers, int count);

/* Fails with the form that the option's value should have. */
bool tx_fail_form(const struct tx_argument *argument, const char *example, struct tx_error *err);
