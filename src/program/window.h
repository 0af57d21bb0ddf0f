/* Which of its input a pass needs for part of its output. */
#pragma once

#include "program/program.h"

/* The window for `rect`, which may run past the right or bottom edge: see struct tx_window. False
 * if the outputs need no input at all. */
bool tx_pass_window(const struct tx_pass *pass, struct tx_rect rect, struct tx_rect *window);

/* A rectangle of the source that holds every window that rendering `rect`, in whatever parts, will
 * read. It is empty if there is none. */
struct tx_rect tx_program_reach(const struct tx_program *program, struct tx_rect rect);
