#include "batch/conflicts.h"

#include <stdlib.h>
#include <unistd.h>

/* A use of a regular file, as an item's input or as its existing output. */
struct use {
    struct tx_file_id id;
    struct tx_item *item; /* NULL for a file that is read but is no item's input */
    bool as_output;
    bool shared; /* an output that other names will follow when it is replaced */
};

struct scan {
    struct tx_items *items;
    struct use *uses; /* two for each item, then the other files */
};

static void look_at_output(struct tx_worker *, void *context, size_t index)
{
    const struct scan *scan = context;
    struct tx_item *item = &scan->items->items[index];
    struct stat status, link;
    if (item->state != TX_ITEM_PENDING)
        return;
    scan->uses[2 * index] = (struct use){.id = item->id, .item = item};
    bool standard = strcmp(item->output, "-") == 0;
    if (standard ? fstat(STDOUT_FILENO, &status) != 0
                 : lstat(item->output, &link) != 0 || stat(item->output, &status) != 0)
        return;
    item->exists = S_ISREG(status.st_mode);
    if (item->exists)
        scan->uses[2 * index + 1] =
            (struct use){tx_file_id_of(&status), item, true,
                         standard || S_ISLNK(link.st_mode) || status.st_nlink == 1};
}

static int compare_uses(const void *a, const void *b)
{
    return memcmp(&((const struct use *)a)->id, &((const struct use *)b)->id,
                  sizeof(struct tx_file_id));
}

static bool is_live(const struct use *use)
{
    return use->id.inode && (!use->item || use->item->state == TX_ITEM_PENDING);
}

static bool collide(const struct tx_item *a, const struct tx_item *b, struct tx_error *err)
{
    return tx_fail_usage(err,
                         "both %s and %s would be written to it; tell them apart with --name, or "
                         "run them apart",
                         a->input, b->input) ||
           tx_blame(err, b->output);
}

static void drop_earlier_outputs(struct use *uses, size_t count, tx_was_made *was_made,
                                 void *context)
{
    const struct tx_item *maker = NULL;
    for (size_t i = 0; i < count && !maker; i++)
        if (uses[i].as_output && !tx_same_file(uses[i].id, uses[i].item->id))
            maker = uses[i].item;
    for (size_t i = 0; maker && i < count; i++)
        if (!uses[i].as_output && uses[i].item && uses[i].item->walked && was_made(context, maker))
            uses[i].item->state = TX_ITEM_DROPPED;
}

/* Other shards may be replacing their files now, and a new file may get an old one's inode. */
static bool concerns_only_others(const struct use *uses, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!uses[i].item || !uses[i].item->foreign)
            return false;
    return true;
}

/* All these uses are of one file. Hard links that are each replaced by name part company. */
static bool check_file(const struct use *uses, size_t count, bool in_place, struct tx_error *err)
{
    if (concerns_only_others(uses, count))
        return true;
    const struct use *output = NULL, *reader = NULL, *stranger = NULL;
    for (const struct use *use = uses; use < uses + count; use++) {
        if (!is_live(use))
            continue;
        if (use->as_output && output && (use->shared || output->shared))
            return collide(output->item, use->item, err);
        if (use->as_output) {
            output = use;
            use->item->replaces_input =
                tx_same_file(use->id, use->item->id) && !use->item->output_pages;
            stranger = use->item->replaces_input ? stranger : use;
        }
    }
    for (const struct use *use = uses; output && use < uses + count; use++) {
        if (!is_live(use) || use->as_output)
            continue;
        reader = use;
        stranger = use->item && use->item->replaces_input ? stranger : output;
    }
    if (reader && stranger)
        return tx_fail_usage(err, "it is an input, and would be replaced by the output of %s",
                             stranger->item->input) ||
               tx_blame(err, stranger->item->output);
    if (reader && !in_place)
        return tx_fail_usage(
                   err, "the output is the input; choose another, or replace it with --in-place") ||
               tx_blame(err, output->item->output);
    return true;
}

/* The number of uses from `first` on that are of the same file. */
static size_t run_length(const struct use *first, const struct use *end)
{
    const struct use *last = first;
    while (last < end && compare_uses(first, last) == 0)
        last++;
    return (size_t)(last - first);
}

static int compare_outputs(const void *a, const void *b)
{
    const struct tx_item *first = ((const struct use *)a)->item,
                         *second = ((const struct use *)b)->item;
    int order = strcmp(first->output, second->output);
    return order ? order : (first > second) - (first < second);
}

static bool check_names(struct tx_items *items, struct use *uses, struct tx_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < items->count; i++)
        if (items->items[i].state == TX_ITEM_PENDING)
            uses[count++].item = &items->items[i];
    qsort(uses, count, sizeof *uses, compare_outputs);
    for (size_t i = 1; i < count; i++)
        if (strcmp(uses[i - 1].item->output, uses[i].item->output) == 0)
            return collide(uses[i - 1].item, uses[i].item, err);
    return true;
}

bool tx_check_conflicts(struct tx_items *items, const struct tx_batch_options *options,
                        tx_was_made *was_made, void *context, struct tx_worker *worker,
                        struct tx_error *err)
{
    size_t count = 2 * items->count;
    struct use *uses = calloc(count + TX_MAX_STEPS, sizeof *uses);
    if (!uses)
        return tx_fail_memory(err);
    tx_parallel_for(worker, items->count, look_at_output, &(struct scan){items, uses});
    struct stat status;
    for (int i = 0; i < TX_MAX_STEPS; i++)
        if (options->map_paths[i] && stat(options->map_paths[i], &status) == 0)
            uses[count++].id = tx_file_id_of(&status);
    qsort(uses, count, sizeof *uses, compare_uses);

    const struct use *end = uses + count;
    for (struct use *first = uses; was_made && first < end; first += run_length(first, end))
        drop_earlier_outputs(first, first->id.inode ? run_length(first, end) : 0, was_made,
                             context);
    bool ok = true;
    for (const struct use *first = uses; ok && first < end; first += run_length(first, end))
        ok = check_file(first, run_length(first, end), options->in_place, err);
    ok = ok && check_names(items, uses, err);
    free(uses);
    return ok;
}
