#include "batch/inspect.h"

#include "base/io.h"
#include "base/path.h"
#include "meta/geo/sidecars.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct inspection {
    struct tx_items *items;
    const struct tx_job_spec *spec;
    unsigned only;
};

/* GDAL keeps an image's overviews and mask beside it, as TIFFs. */
static bool is_companion(const char *path)
{
    return tx_path_has_extension(path, (const char *[]){".ovr", ".msk", NULL});
}

/* What a program writes beside its dumps. --raw does not make dumps of these in a walk. */
static bool is_text(const char *path)
{
    static const char *const extensions[] = {".txt",  ".log", ".md",   ".csv", ".tsv",  ".json",
                                             ".yaml", ".yml", ".toml", ".xml", ".html", NULL};
    return tx_path_has_extension(path, extensions);
}

/* macOS leaves a ._ file beside each one that it copies to another file system. */
static bool is_foreign_image(const char *path)
{
    return tx_is_foreign_image(path) && strncmp(tx_path_name(path), "._", 2) != 0 &&
           !tx_path_has_extension(path, (const char *[]){".pdf", ".svg", ".npz", ".hdr", NULL});
}

static bool is_among(const struct tx_format *format, unsigned formats)
{
    for (int i = 0; tx_formats[i]; i++)
        if (tx_formats[i] == format)
            return formats >> i & 1;
    return false;
}

/* A pipe is not looked into, since that would use up what it holds. */
static void inspect(struct tx_worker *, void *context, size_t index)
{
    const struct inspection *inspection = context;
    struct tx_item *item = &inspection->items->items[index];
    if (item->state != TX_ITEM_PENDING)
        return;
    struct stat status;
    bool standard = !item->walked && strcmp(item->input, "-") == 0;
    bool found = (standard ? fstat(STDIN_FILENO, &status) : stat(item->input, &status)) == 0;
    struct tx_error cause;
    if (!found)
        tx_fail(&cause, "cannot open: %s", strerror(errno));
    bool regular = found && S_ISREG(status.st_mode);
    if (regular) {
        item->id = tx_file_id_of(&status);
        item->version = tx_file_version(&status);
        item->size = (uint64_t)status.st_size;
        item->stamp = tx_content_stamp(&status);
    }
    int fd = regular && !standard ? open(item->input, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        item->format = tx_format_of_content(fd);
        if (!item->format && inspection->spec->read.raw.width &&
            !(item->walked && (is_text(item->input) || is_foreign_image(item->input))))
            item->format = &tx_raw_format;
        close(fd);
    }
    if (item->format && !item->bare_input)
        item->version ^= tx_sidecars_stamp(item->input);
    const struct tx_format *named = tx_format_of_name(item->input);
    bool looks_like_image = named && !tx_is_dump(named) && (regular || !found);
    bool unwanted =
        inspection->only && !is_among(item->format ? item->format : named, inspection->only);
    if (item->walked && !unwanted && regular && !item->format && is_foreign_image(item->input)) {
        tx_fail_foreign(item->input, &cause);
        tx_item_fail(item, &cause);
    } else if (item->walked &&
               (unwanted || (!item->format && !looks_like_image) || is_companion(item->input))) {
        item->state = TX_ITEM_NO_IMAGE;
    } else if (!found) {
        tx_item_fail(item, &cause);
    }
}

static bool share_folder(const char *a, const char *b)
{
    size_t length = (size_t)(tx_path_name(a) - a);
    return b && (size_t)(tx_path_name(b) - b) == length && memcmp(a, b, length) == 0;
}

/* For many small files, one listing of their folder is far quicker than a dozen guesses for each.
 */
void tx_rule_out_sidecars(struct tx_items *items, bool of_outputs)
{
    enum { LEAST_FILES = 8, NAMES_FOR_EACH = 16 };
    struct tx_item *end = items->items + items->count;
    for (struct tx_item *first = items->items, *next; first < end; first = next) {
        const char *path = of_outputs ? first->output : first->input;
        for (next = first + 1;
             path && next < end && share_folder(path, of_outputs ? next->output : next->input);)
            next++;
        if (next - first >= LEAST_FILES &&
            tx_folder_lacks_sidecars(path, (size_t)(next - first) * NAMES_FOR_EACH))
            for (struct tx_item *item = first; item < next; item++)
                *(of_outputs ? &item->bare_output : &item->bare_input) = true;
    }
}

void tx_inspect(struct tx_items *items, const struct tx_job_spec *spec, unsigned only,
                struct tx_worker *worker)
{
    tx_rule_out_sidecars(items, false);
    tx_parallel_for(worker, items->count, inspect, &(struct inspection){items, spec, only});
}

unsigned tx_formats_among(const struct tx_items *items)
{
    unsigned formats = 0;
    for (const struct tx_item *item = items->items; item < items->items + items->count; item++)
        if (item->state != TX_ITEM_NO_IMAGE)
            formats |= item->format ? tx_format_takes(item->format) : item->walked ? 0 : ~0U;
    return formats ? formats : ~0U;
}

bool tx_check_for_images(const struct tx_items *items, struct tx_error *err)
{
    for (size_t i = 0; i < items->count; i++)
        if (items->items[i].state != TX_ITEM_NO_IMAGE)
            return true;
    return tx_fail_usage(err, "there is no image to read");
}
