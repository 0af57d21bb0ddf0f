/* What an option needs of the rest of the command line, without which it would do nothing. */
#pragma once

#include "cli/invocation.h"

bool tx_check_needs(const struct tx_invocation *invocation, struct tx_error *err);
