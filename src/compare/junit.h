#pragma once

#include "compare/document.h"

/* Writes one test case for each comparison of a ranked tx_matching. */
tx_author tx_write_junit;
