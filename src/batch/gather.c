#include "batch/gather.h"

#include "base/context.h"
#include "base/lines.h"
#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

struct walk {
    struct tx_items *items;
    size_t root_length;
    struct tx_file_id avoided;
};

static bool add_walked(struct walk *walk, char *path, struct tx_error *err)
{
    return tx_items_add(
        walk->items,
        (struct tx_item){.input = path,
                         .relative = path ? path + TX_MIN(walk->root_length, strlen(path)) : NULL,
                         .walked = true},
        err);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool walk_folder(struct walk *walk, const char *folder, struct tx_error *err);

static bool walk_entry(struct walk *walk, const char *folder, const struct dirent *entry,
                       struct tx_error *err)
{
    char *path = tx_path_join(folder, entry->d_name);
    struct stat status, link;
    if (!path || entry->d_type == DT_REG || stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return add_walked(walk, path, err);
    bool enters = lstat(path, &link) == 0 && S_ISDIR(link.st_mode) &&
                  !tx_same_file(tx_file_id_of(&status), walk->avoided);
    bool walked = !enters || walk_folder(walk, path, err);
    free(path);
    return walked;
}

/* Names sort as people count, z2 before z10, which is the order that a stack wants. */
static bool walk_folder(struct walk *walk, const char *folder, struct tx_error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);
    if (count < 0) {
        struct tx_error cause;
        tx_fail(&cause, "cannot read the folder: %s", strerror(errno));
        if (!add_walked(walk, strdup(folder), err))
            return false;
        tx_item_fail(&walk->items->items[walk->items->count - 1], &cause);
        return true;
    }
    bool ok = true;
    for (int i = 0; i < count; i++) {
        ok = ok && tx_keep_going(err) && walk_entry(walk, folder, entries[i], err);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

size_t tx_common_folders(const char *a, const char *b, size_t length)
{
    size_t common = 0;
    for (size_t i = 0; i < length && a[i] && a[i] == b[i]; i++)
        common = a[i] == '/' ? i + 1 : common;
    return common;
}

/* What is left of a path after whatever could lead out of the output folder. */
static const char *contained_part(const char *path)
{
    const char *start = path;
    for (const char *part = path; *part;) {
        size_t length = strcspn(part, "/");
        bool leads_up = length == 2 && strncmp(part, "..", 2) == 0;
        bool is_empty = part == start && (length == 0 || (length == 1 && *part == '.'));
        part += length + (part[length] == '/');
        start = leads_up || is_empty ? part : start;
    }
    return start;
}

/* Absolute paths are mirrored from the folder that they share. */
static void shorten_absolute(struct tx_item *items, size_t count)
{
    const char *first = NULL;
    size_t common = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        if (items[i].input[0] != '/')
            continue;
        first = first ? first : items[i].input;
        common = tx_common_folders(first, items[i].input, common);
    }
    for (size_t i = 0; i < count; i++)
        if (items[i].input[0] == '/')
            items[i].relative = contained_part(items[i].input + common);
}

static bool add_listed(void *context, char *line, size_t, struct tx_error *err)
{
    if (!*line || tx_is_folder(line)) /* as `find` prints them */
        return true;
    char *path = strdup(line);
    return tx_items_add(
        context, (struct tx_item){.input = path, .relative = path ? contained_part(path) : NULL},
        err);
}

bool tx_gather(const struct tx_batch_options *options, const char *output_folder,
               struct tx_items *items, struct tx_error *err)
{
    struct walk walk = {.items = items};
    struct stat status;
    if (output_folder && stat(output_folder, &status) == 0)
        walk.avoided = tx_file_id_of(&status);
    for (int i = 0; i < options->input_count; i++) {
        const char *input = options->inputs[i];
        if (tx_is_folder(input)) {
            walk.root_length = strlen(input) + (*tx_path_name(input) != '\0');
            if (!walk_folder(&walk, input, err))
                return false;
            continue;
        }
        char *path = strdup(input);
        if (!tx_items_add(
                items,
                (struct tx_item){.input = path, .relative = path ? tx_path_name(path) : NULL}, err))
            return false;
    }
    size_t named = items->count;
    if (options->files_from &&
        !tx_read_lines(options->files_from, options->null_separated, add_listed, items, err))
        return false;
    if (items->count > named)
        shorten_absolute(items->items + named, items->count - named);
    return true;
}
