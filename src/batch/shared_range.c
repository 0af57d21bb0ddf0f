#include "batch/shared_range.h"

#include "base/context.h"
#include "stats/scan.h"

struct pass {
    struct tx_items *items;
    const struct tx_job_spec *spec;
    pthread_mutex_t lock;
    struct tx_histogram total;
};

static void scan_item(struct tx_worker *worker, void *context, size_t index)
{
    struct pass *pass = context;
    struct tx_item *item = &pass->items->items[index];
    if (item->state != TX_ITEM_PENDING || item->output_page > 0)
        return;
    struct tx_sequence sequence = {.spec = pass->spec,
                                   .memory = tx_memory_share(worker->settings, pass->items->count),
                                   .temp = worker->settings->temp,
                                   .paths = (const char *const *)&item->input,
                                   .path_count = 1,
                                   .only_page = -1};
    struct tx_scan scan = tx_range_scan(&sequence, item->format && item->format->holds.picture);
    struct tx_histogram histogram = {0};
    struct tx_error err;
    if (tx_sequence_open(&sequence, &err) &&
        tx_histogram_start(&histogram, pass->total.search, &err) &&
        tx_scan_pass(&scan, worker, &histogram, &err)) {
        pthread_mutex_lock(&pass->lock);
        tx_histogram_merge(&pass->total, &histogram);
        pthread_mutex_unlock(&pass->lock);
    } else {
        tx_item_fail(item, &err);
    }
    tx_histogram_free(&histogram);
    tx_sequence_close(&sequence);
}

bool tx_find_shared_range(struct tx_items *items, const struct tx_job_spec *spec,
                          struct tx_worker *worker, struct tx_range *range, struct tx_error *err)
{
    struct pass pass = {.items = items, .spec = spec, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct tx_search search;
    bool ok = tx_range_search_start(&search, spec->request.range, err);
    for (bool found = false; ok && !found;) {
        ok = tx_histogram_start(&pass.total, &search, err);
        if (ok)
            tx_parallel_for(worker, items->count, scan_item, &pass);
        ok = ok && tx_keep_going(err);
        found = ok && tx_search_advance(&search, &pass.total);
        tx_histogram_free(&pass.total);
    }
    if (ok)
        *range = tx_range_found(&search);
    tx_search_free(&search);
    return ok;
}
