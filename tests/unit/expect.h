/* What the codec's tests and fuzz targets share. */
#pragma once

#include "base/isa.h"

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)

/* Which seeded case is running, for the message. */
static int case_number;

static inline void expect(bool holds, const char *condition, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: case %d, %s: expected %s\n", file, line, case_number,
            tx_isa_names[tx_isa_chosen()], condition);
    abort();
}

/* Exactly `size` bytes, so that a sanitizer sees any step outside. */
static inline void *allocate(size_t size)
{
    void *data = malloc(size ? size : 1);
    EXPECT(data != NULL);
    return data;
}

/* False past the widest set that this processor runs. */
static inline bool use_isa(int isa)
{
    struct tx_error err = {0};
    return isa <= (int)tx_isa_widest() && tx_isa_choose(tx_isa_names[isa], &err);
}
