/* The taps of a resize along one axis, worked out in double with the edges folded in. */
#pragma once

#include "plan/request.h"

/* How many taps an output has when `from` texels become `to`. */
int tx_resize_taps(const struct tx_step *step, int a, int from, int to);

/* Adds the tables of axis `a` to a pass whose sizes and working type are set. Only a pass that
 * weighs texels gets weights. */
bool tx_add_resize_axis(struct tx_pass *pass, const struct tx_step *step, int a,
                        struct tx_error *err);
