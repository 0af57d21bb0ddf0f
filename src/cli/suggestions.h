/* Command lines that are valid, but seldom what their writer meant. */
#pragma once

#include "plan/request.h"

/* Gives a notice for each. */
void tx_suggest(const struct tx_request *request);
