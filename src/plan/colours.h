/* Images whose colours become RGB, while their other channels carry over. */
#pragma once

#include "plan/plan.h"

/* With `colours` of 3, or 4 if they bring alpha. No one value stands for a converted colour, so
 * nodata becomes a mask. */
struct tx_image tx_image_as_rgb(const struct tx_image *from, int colours, enum tx_type type);
struct tx_image tx_image_expanded(const struct tx_image *indexed);

/* Fills in what follows the colours of `count` texels. */
void tx_carry_other_channels(const struct tx_image *from, const struct tx_image *to,
                             const uint8_t *src, uint8_t *dst, int count);

/* Fills in the colours of `count` texels from their palette. */
void tx_look_up_colours(const struct tx_image *from, const struct tx_image *to, const uint8_t *src,
                        uint8_t *dst, int count);

/* Adds the pass that makes the plan's source of an image that has only indices. */
bool tx_plan_expansion(struct tx_plan *plan, const struct tx_image *indexed, struct tx_error *err);
