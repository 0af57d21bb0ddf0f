#include "base/nodata.h"

#include <float.h>

/* The sum is rounded to the type, where it may overflow. So a nodata value near the end of the
 * type's range matches all that is very large, as files that round it to few digits need. */
static bool matches(enum tx_type type, double value, double nodata)
{
    value = tx_stored_value(type, value);
    return value == nodata ||
           fabs(value - nodata) < 2 * FLT_EPSILON * tx_stored_value(type, value + nodata);
}

/* The last match on the way from a positive `nodata` to `limit`. */
static double last_match(enum tx_type type, double nodata, double limit)
{
    if (matches(type, limit, nodata))
        return tx_stored_value(type, limit);
    uint64_t inside = tx_double_bits(nodata), outside = tx_double_bits(limit);
    while (TX_MAX(inside, outside) - TX_MIN(inside, outside) > 1) {
        uint64_t middle = (inside + outside) / 2;
        *(matches(type, tx_double_from_bits(middle), nodata) ? &inside : &outside) = middle;
    }
    return tx_stored_value(type, tx_double_from_bits(inside));
}

struct tx_span tx_nodata_span(enum tx_type type, double nodata)
{
    nodata = tx_stored_value(type, nodata);
    if (type < TX_F32 || nodata == 0 || !isfinite(nodata))
        return (struct tx_span){nodata, nodata};
    double size = fabs(nodata), low = last_match(type, size, 0);
    bool overflows = isinf(tx_stored_value(type, 2 * size));
    double high = last_match(type, size, overflows ? tx_type_highest(type) : size * 1.001);
    return nodata > 0 ? (struct tx_span){low, high} : (struct tx_span){-high, -low};
}
