/* The options of `compare`. */
#pragma once

#include "compare/comparison.h"

struct tx_compare_options {
    struct tx_criteria criteria;
    const char *picture, *report, *junit;
    size_t report_size; /* 0 for the default */
};
