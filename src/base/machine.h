/* What this process may use. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The cores of its affinity mask, or its control group's quota if that is less. */
int tx_usable_cores(void);

/* The machine's memory in bytes, or its control group's limit if that is less. */
size_t tx_usable_memory(void);

int64_t tx_nanoseconds(void);
