#include "compare/matching.h"

#include "base/context.h"
#include "base/path.h"
#include "batch/gather.h"
#include "batch/inspect.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct entry {
    char *stem;
    const struct tx_item *item;
    enum tx_role role;
    const char *unreadable;
    bool stray; /* counts only if it has a partner */
};

static int by_stem(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    int order = strverscmp(a->stem, b->stem);
    order = order ? order : (int)a->role - (int)b->role;
    return order ? order : strcmp(a->item->relative, b->item->relative);
}

static bool is_named_dump(const char *path)
{
    return tx_is_dump(tx_format_of_name(path));
}

/* Why an image cannot be compared, or NULL. Skipping it would let the trees pass unseen. */
static const char *obstacle(const struct tx_item *item)
{
    if (item->error || strncmp(tx_path_name(item->input), "._", 2) == 0)
        return item->error;
    if (!item->format && is_named_dump(item->input))
        return "not compared: describe a memory dump with --raw";
    bool recognised = item->format && !tx_is_dump(item->format);
    return !recognised && tx_is_foreign_image(item->input)
               ? "not compared: texel does not read this format"
               : NULL;
}

/* --raw makes almost any file a dump. A real one shows by its name or its size. */
static bool is_stray(const struct tx_item *item, const struct tx_read_options *read)
{
    struct stat status;
    if (!tx_is_dump(item->format) || is_named_dump(item->input) || stat(item->input, &status) != 0)
        return false;
    double size = (double)status.st_size, page = (double)read->raw.width * read->raw.height *
                                                 read->raw.channels * tx_type_size(read->raw.type);
    return size < page || (!read->raw.pitch && fmod(size, page) != 0);
}

static bool list_images(const struct tx_matching *matching, const struct tx_read_options *read,
                        struct entry *entries, size_t *count, struct tx_error *err)
{
    for (int role = 0; role < TX_ROLES; role++) {
        for (size_t i = 0; i < matching->items[role].count; i++) {
            const struct tx_item *item = &matching->items[role].items[i];
            const char *unreadable = obstacle(item);
            if (item->state == TX_ITEM_NO_IMAGE && !unreadable)
                continue;
            char *stem =
                strndup(item->relative, tx_path_extension(item->relative) - item->relative);
            if (!stem)
                return tx_fail_memory(err);
            entries[(*count)++] =
                (struct entry){stem, item, role, unreadable, !unreadable && is_stray(item, read)};
        }
    }
    qsort(entries, *count, sizeof *entries, by_stem);
    return true;
}

static bool has_partner(const struct entry *entries, size_t count, size_t index)
{
    const struct entry *entry = &entries[index];
    ptrdiff_t step = entry->role == TX_EXPECTED ? 1 : -1;
    for (size_t i = index; i < count && strcmp(entries[i].stem, entry->stem) == 0; i += step)
        if (entries[i].role != entry->role)
            return true;
    return false;
}

static bool pair_entries(struct tx_matching *matching, const struct entry *entries, size_t count,
                         struct tx_error *err)
{
    struct tx_comparison *last = NULL;
    const char *stem = NULL;
    bool paired = false;
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = &entries[i];
        if (entry->stray && !has_partner(entries, count, i))
            continue;
        if (!last || strcmp(entry->stem, stem) != 0) {
            stem = entry->stem;
            last = &matching->comparisons[matching->count++];
            last->name = strdup(*entry->item->relative ? entry->item->relative : ".");
            if (!last->name)
                return tx_fail_memory(err);
        }
        if (last->paths[entry->role])
            return tx_fail(err,
                           "it and %s differ only in their extension, so the pair is ambiguous",
                           entry->item->input) ||
                   tx_blame(err, last->paths[entry->role]);
        last->paths[entry->role] = entry->item->input;
        last->unreadable = entry->unreadable ? entry->unreadable : last->unreadable;
        paired |= last->paths[!entry->role] || last->unreadable;
    }
    return paired || tx_fail(err, "there are no pairs: %s",
                             count ? "no image has the same relative name in both folders"
                                   : "the folders hold no images (raw dumps need --raw)");
}

static bool match_trees(struct tx_matching *matching, const char *const roots[TX_ROLES],
                        const struct tx_job_spec *spec, struct tx_worker *worker,
                        struct tx_error *err)
{
    for (int role = 0; role < TX_ROLES; role++) {
        struct tx_batch_options options = {.input_count = 1, .inputs = &roots[role]};
        if (!tx_gather(&options, roots[!role], &matching->items[role], err))
            return false;
        tx_inspect(&matching->items[role], spec, 0, worker);
    }
    size_t most = matching->items[0].count + matching->items[1].count + 1, count = 0;
    struct entry *entries = calloc(most, sizeof *entries);
    matching->comparisons = calloc(most, sizeof *matching->comparisons);
    bool ok = entries && matching->comparisons
                  ? tx_keep_going(err) &&
                        list_images(matching, &spec->read, entries, &count, err) &&
                        pair_entries(matching, entries, count, err)
                  : tx_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        free(entries[i].stem);
    free(entries);
    return ok;
}

static bool match_roots(struct tx_matching *matching, const char *const roots[TX_ROLES],
                        const struct tx_job_spec *spec, struct tx_worker *worker,
                        struct tx_error *err)
{
    bool folders[TX_ROLES] = {tx_is_folder(roots[0]), tx_is_folder(roots[1])};
    matching->of_trees = folders[0] && folders[1];
    if (matching->of_trees)
        return match_trees(matching, roots, spec, worker, err);
    if (folders[0] || folders[1]) {
        const char *other = roots[folders[0]];
        struct stat status;
        if (strcmp(other, "-") != 0 && stat(other, &status) != 0)
            return tx_fail(err, "cannot open: %s", strerror(errno)) || tx_blame(err, other);
        return tx_fail_usage(err, "compare takes two files or two folders, but only %s is a folder",
                             roots[folders[1]]);
    }
    matching->comparisons = calloc(1, sizeof *matching->comparisons);
    if (!matching->comparisons)
        return tx_fail_memory(err);
    matching->count = 1;
    *matching->comparisons =
        (struct tx_comparison){.name = strdup(roots[TX_ACTUAL]), .paths = {roots[0], roots[1]}};
    return matching->comparisons->name || tx_fail_memory(err);
}

/* Zero unless it is a regular file. "-" stands for `standard`. */
static struct tx_file_id id_of(const char *path, int standard)
{
    struct stat status;
    bool found =
        path && (strcmp(path, "-") == 0 ? fstat(standard, &status) : stat(path, &status)) == 0;
    return found && S_ISREG(status.st_mode) ? tx_file_id_of(&status) : (struct tx_file_id){0};
}

static int by_id(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct tx_file_id));
}

bool tx_match(struct tx_matching *matching, const char *const roots[TX_ROLES],
              const struct tx_job_spec *spec, struct tx_worker *worker, struct tx_error *err)
{
    if (!match_roots(matching, roots, spec, worker, err))
        return false;
    size_t files = TX_ROLES * matching->count;
    matching->ranking =
        (struct tx_comparison **)calloc(matching->count, sizeof(struct tx_comparison *));
    matching->ids = calloc(files, sizeof *matching->ids);
    if (!matching->ranking || !matching->ids)
        return tx_fail_memory(err);
    for (size_t i = 0; i < files; i++)
        matching->ids[i] =
            id_of(matching->comparisons[i / TX_ROLES].paths[i % TX_ROLES], STDIN_FILENO);
    qsort(matching->ids, files, sizeof *matching->ids, by_id);
    return true;
}

void tx_matching_free(struct tx_matching *matching)
{
    for (size_t i = 0; i < matching->count; i++) {
        tx_comparison_close(&matching->comparisons[i]);
        json_decref(matching->comparisons[i].result);
        free(matching->comparisons[i].name);
    }
    free(matching->comparisons);
    free((void *)matching->ranking);
    free(matching->ids);
    for (int role = 0; role < TX_ROLES; role++)
        tx_items_free(&matching->items[role]);
}

bool tx_is_compared(const struct tx_matching *matching, const char *path)
{
    struct tx_file_id id = id_of(path, STDOUT_FILENO);
    return id.inode && bsearch(&id, matching->ids, TX_ROLES * matching->count, sizeof id, by_id);
}

bool tx_may_write(const struct tx_matching *matching, const char *path, struct tx_error *err)
{
    return !tx_is_compared(matching, path) ||
           tx_fail(err, "it is one of the inputs; choose another name for the output") ||
           tx_blame(err, path);
}

/* Among failures, those with something to look at come before files without a partner. */
static int worst_first(const void *first, const void *second)
{
    const struct tx_comparison *a = *(struct tx_comparison *const *)first;
    const struct tx_comparison *b = *(struct tx_comparison *const *)second;
    if (a->verdict != b->verdict)
        return (int)b->verdict - (int)a->verdict;
    if (a->severity != b->severity)
        return a->severity > b->severity ? -1 : 1;
    return (a > b) - (a < b);
}

void tx_rank(struct tx_matching *matching)
{
    for (size_t i = 0; i < matching->count; i++) {
        matching->ranking[i] = &matching->comparisons[i];
        matching->verdicts[matching->comparisons[i].verdict]++;
    }
    qsort((void *)matching->ranking, matching->count, sizeof(struct tx_comparison *), worst_first);
}
