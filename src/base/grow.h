/* Arrays that grow one element at a time. */
#pragma once

#include <stdlib.h>

/* Makes room for one more after the `count` elements of an array that only this function has sized.
 * The room doubles whenever `count` is a power of two, so no capacity need be kept. Gives the
 * array's new place, or NULL without memory, which leaves the array as it was. */
static inline void *tx_grow(void *array, size_t count, size_t element_size)
{
    return count & (count - 1) ? array : reallocarray(array, count ? 2 * count : 1, element_size);
}
