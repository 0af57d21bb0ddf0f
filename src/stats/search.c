/* Finding percentiles in as few passes as the samples allow. */
#include "stats/value_counts.h"

bool tx_scan_search(const struct tx_scan *scan, struct tx_worker *worker, struct tx_search *search,
                    struct tx_error *err)
{
    bool found = false;
    bool ok = !search->percentile_count || tx_count_values(scan, worker, search, &found, err);
    while (ok && !found) {
        struct tx_histogram histogram;
        ok = tx_histogram_start(&histogram, search, err) &&
             tx_scan_pass(scan, worker, &histogram, err);
        found = ok && tx_search_advance(search, &histogram);
        tx_histogram_free(&histogram);
    }
    return ok;
}
