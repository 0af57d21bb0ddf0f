#include "batch/shared_range.h"

#include "base/interrupt.h"
#include "run/survey.h"

struct pass {
    struct tx_items *items;
    const struct tx_recipe *recipe;
    pthread_mutex_t lock;
    struct tx_tally total;
};

static void survey_item(struct tx_worker *worker, void *context, size_t index)
{
    struct pass *pass = context;
    struct tx_item *item = &pass->items->items[index];
    if (item->state != TX_ITEM_PENDING || item->leaf > 0)
        return;
    struct tx_book book = {.recipe = pass->recipe,
                           .memory = tx_memory_share(worker->settings, pass->items->count),
                           .temp = worker->settings->temp,
                           .paths = (const char *const *)&item->input,
                           .path_count = 1,
                           .only_leaf = -1};
    struct tx_survey survey = tx_range_survey(&book, item->format && item->format->holds.picture);
    struct tx_tally tally = {0};
    struct tx_error err;
    if (tx_book_open(&book, &err) && tx_tally_start(&tally, pass->total.search, &err) &&
        tx_survey_pass(&survey, worker, &tally, &err)) {
        pthread_mutex_lock(&pass->lock);
        tx_tally_merge(&pass->total, &tally);
        pthread_mutex_unlock(&pass->lock);
    } else {
        tx_item_fail(item, &err);
    }
    tx_tally_free(&tally);
    tx_book_close(&book);
}

bool tx_find_shared_range(struct tx_items *items, const struct tx_recipe *recipe,
                          struct tx_worker *worker, struct tx_range *range, struct tx_error *err)
{
    struct pass pass = {.items = items, .recipe = recipe, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct tx_search search;
    bool ok = tx_range_search_start(&search, recipe->request.range, err);
    for (bool found = false; ok && !found;) {
        ok = tx_tally_start(&pass.total, &search, err);
        if (ok)
            tx_parallel_for(worker, items->count, survey_item, &pass);
        ok = ok && tx_keep_going(err);
        found = ok && tx_search_advance(&search, &pass.total);
        tx_tally_free(&pass.total);
    }
    if (ok)
        *range = tx_range_found(&search);
    tx_search_free(&search);
    return ok;
}
