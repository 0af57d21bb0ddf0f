#include "batch/resume.h"

#include "base/context.h"
#include "base/hash.h"

#include <fcntl.h>
#include <unistd.h>

struct tx_record_entry tx_batch_entry(const struct tx_batch *batch, const struct tx_item *item)
{
    const char *name = item->output + strlen(batch->folder);
    return (struct tx_record_entry){
        .name = tx_hash_text(0, name + (*batch->folder && *name == '/')),
        .options = batch->fingerprint,
        .input = item->replaces_input ? 0 : tx_hash_text(item->version, item->relative) | 1,
    };
}

bool tx_is_recorded(void *context, const struct tx_item *item)
{
    const struct tx_batch *batch = context;
    size_t count;
    const struct tx_record_entry *entries =
        tx_record_find(&batch->record, tx_batch_entry(batch, item).name, &count);
    while (count > 0 && !entries[count - 1].input)
        count--;
    return count > 0;
}

/* An input that was replaced cannot be redone, so under --resume any options will do for it. */
static void check_record(struct tx_worker *, void *context, size_t index)
{
    const struct tx_batch *batch = context;
    struct tx_item *item = &batch->items.items[index];
    if (item->state != TX_ITEM_PENDING || !item->exists)
        return;
    struct tx_record_entry wanted = tx_batch_entry(batch, item);
    size_t count;
    const struct tx_record_entry *entries = tx_record_find(&batch->record, wanted.name, &count);
    int fd = count ? open(item->output, O_RDONLY | O_CLOEXEC) : -1;
    struct tx_error err;
    bool stamped = fd >= 0 && tx_record_stamp(fd, item->replaces_input, &wanted.output, &err);
    for (size_t i = 0; stamped && i < count; i++) {
        if (entries[i].input != wanted.input || entries[i].output != wanted.output)
            continue;
        if (entries[i].options == wanted.options)
            item->state = TX_ITEM_UP_TO_DATE;
        else if (item->replaces_input && batch->options->resume && item->state == TX_ITEM_PENDING)
            item->state = TX_ITEM_REPLACED;
    }
    if (fd >= 0)
        close(fd);
}

static bool check_existing(const struct tx_batch *batch, struct tx_error *err)
{
    const struct tx_item *first = NULL;
    size_t count = 0;
    for (const struct tx_item *item = batch->items.items;
         item < batch->items.items + batch->items.count; item++) {
        bool in_the_way = item->state == TX_ITEM_UP_TO_DATE ||
                          (item->state == TX_ITEM_PENDING && item->exists && !item->replaces_input);
        first = in_the_way && !first ? item : first;
        count += in_the_way;
    }
    if (!first)
        return true;
    const char *what =
        first->replaces_input ? "this command has already been applied to it" : "the output exists";
    if (count == 1)
        tx_fail_usage(err, "%s; go on from there with --resume, or do it anew with --overwrite",
                      what);
    else
        tx_fail_usage(
            err,
            "%s, as with %zu more; go on from there with --resume, or do all anew with --overwrite",
            what, count - 1);
    return tx_blame(err, first->output);
}

bool tx_skip_done(struct tx_batch *batch, struct tx_worker *worker, struct tx_error *err)
{
    const struct tx_batch_options *options = batch->options;
    if (options->resume || (options->in_place && !options->overwrite))
        tx_parallel_for(worker, batch->items.count, check_record, batch);
    return tx_keep_going(err) &&
           (options->resume || options->overwrite || check_existing(batch, err));
}
