/* Which pairs get a picture, and where. */
#pragma once

#include "compare/matching.h"

/* Brings a judged pair's place in a folder of pictures up to date. It replaces or removes only a
 * picture that compare drew. */
bool tx_update_gallery(const struct tx_matching *matching, const struct tx_judge *judge,
                       struct tx_comparison *comparison, const char *folder,
                       struct tx_worker *worker, struct tx_error *err);

/* Draws the first pair of the ranking that can be drawn, if there is one. */
bool tx_draw_worst(const struct tx_matching *matching, const struct tx_judge *judge,
                   const char *path, struct tx_worker *worker, struct tx_error *err);
