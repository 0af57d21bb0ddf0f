#include "batch/items.h"

#include "base/grow.h"
#include "base/hash.h"

#include <stdlib.h>

static void free_item(struct tx_item *item)
{
    free(item->input);
    free(item->output);
    free(item->error);
}

bool tx_items_add(struct tx_items *items, struct tx_item item, struct tx_error *err)
{
    struct tx_item *grown = item.input ? tx_grow(items->items, items->count, sizeof item) : NULL;
    if (!grown) {
        free_item(&item);
        return tx_fail_memory(err);
    }
    items->items = grown;
    items->items[items->count++] = item;
    return true;
}

void tx_items_free(struct tx_items *items)
{
    for (size_t i = 0; i < items->count; i++)
        free_item(&items->items[i]);
    free(items->items);
    *items = (struct tx_items){0};
}

void tx_item_fail(struct tx_item *item, const struct tx_error *err)
{
    item->state = TX_ITEM_UNREADABLE;
    free(item->error);
    item->error = strdup(err->cause);
}

uint64_t tx_file_version(const struct stat *status)
{
    int64_t facts[] = {status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec,
                       status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
    return tx_hash(0, facts, sizeof facts);
}
