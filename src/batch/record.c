#include "batch/record.h"

#include "base/grow.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define RECORD_NAME ".texel-resume"
#define HEX "%016" PRIx64

enum { VERSION = 1, LINE_SIZE = 128 };

/* A line starts with its newline, so that one that a crash cut short cannot spoil the next. */
static int format_line(char line[LINE_SIZE], const struct tx_record_entry *entry)
{
    int length = snprintf(line, LINE_SIZE, "\ntexel%d " HEX " " HEX " " HEX " " HEX " ", VERSION,
                          entry->name, entry->options, entry->input, entry->output);
    return length +
           snprintf(line + length, LINE_SIZE - length, HEX, tx_hash(0, line + 1, length - 1));
}

static bool take_line(struct tx_record *record, char *line, struct tx_error *err)
{
    if (strncmp(line, "texel", 5) != 0)
        return true;
    char *at;
    long version = strtol(line + 5, &at, 10);
    if (version > VERSION && *at == ' ')
        return tx_fail(err, "a newer texel wrote this record (version %ld); use that one to resume",
                       version);
    struct tx_record_entry entry;
    entry.name = strtoull(at, &at, 16);
    entry.options = strtoull(at, &at, 16);
    entry.input = strtoull(at, &at, 16);
    entry.output = strtoull(at, &at, 16);
    char expected[LINE_SIZE];
    int length = format_line(expected, &entry);
    if (strncmp(line, expected + 1, length - 1) != 0)
        return true;

    struct tx_record_entry *grown = tx_grow(record->entries, record->count, sizeof entry);
    if (!grown)
        return tx_fail_memory(err);
    record->entries = grown;
    record->entries[record->count++] = entry;
    return true;
}

static bool load_file(struct tx_record *record, const char *path, struct tx_error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return tx_fail(err, "cannot open: %s", strerror(errno));
    bool ok = true;
    for (char line[LINE_SIZE]; ok && fgets(line, sizeof line, file);)
        ok = take_line(record, line, err);
    ok = ok && (!ferror(file) || tx_fail(err, "cannot read: %s", strerror(errno)));
    fclose(file);
    return ok;
}

static int compare_names(const void *a, const void *b)
{
    uint64_t first = ((const struct tx_record_entry *)a)->name,
             second = ((const struct tx_record_entry *)b)->name;
    return (first > second) - (first < second);
}

bool tx_record_load(struct tx_record *record, const char *folder, struct tx_error *err)
{
    DIR *listing = opendir(*folder ? folder : ".");
    if (!listing)
        return errno == ENOENT || tx_fail(err, "cannot read the folder: %s", strerror(errno)) ||
               tx_blame(err, folder);
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, RECORD_NAME, strlen(RECORD_NAME)) != 0)
            continue;
        char *path = tx_path_join(folder, entry->d_name);
        ok = (path ? load_file(record, path, err) : tx_fail_memory(err)) || tx_blame(err, path);
        free(path);
    }
    closedir(listing);
    if (record->count)
        qsort(record->entries, record->count, sizeof *record->entries, compare_names);
    return ok;
}

const struct tx_record_entry *tx_record_find(const struct tx_record *record, uint64_t name,
                                             size_t *count)
{
    const struct tx_record_entry key = {.name = name};
    const struct tx_record_entry *first =
        record->count ? bsearch(&key, record->entries, record->count, sizeof key, compare_names)
                      : NULL;
    while (first && first > record->entries && first[-1].name == name)
        first--;
    for (*count = 0;
         first && first + *count < record->entries + record->count && first[*count].name == name;)
        ++*count;
    return first;
}

/* Each shard has a file of its own, since appending is not atomic across machines. */
char *tx_record_path(const char *folder, int shard, int shard_count)
{
    char name[64] = RECORD_NAME;
    if (shard_count)
        snprintf(name, sizeof name, RECORD_NAME "-%d-of-%d", shard, shard_count);
    return tx_path_join(folder, name);
}

bool tx_record_open(struct tx_record *record, const char *folder, int shard, int shard_count,
                    struct tx_error *err)
{
    char *path = tx_record_path(folder, shard, shard_count);
    record->fd =
        path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666) : -1;
    bool opened = record->fd >= 0 || tx_fail(err, "cannot write: %s", strerror(errno)) ||
                  tx_blame(err, *folder ? folder : ".");
    free(path);
    return opened;
}

bool tx_record_add(const struct tx_record *record, const struct tx_record_entry *entry,
                   bool durable, struct tx_error *err)
{
    char line[LINE_SIZE];
    int length = format_line(line, entry);
    errno = ENOSPC; /* what a short write means */
    if (write(record->fd, line, length) != length || (durable && fdatasync(record->fd) != 0))
        return tx_fail(err, "cannot write the resume record: %s", strerror(errno));
    return true;
}

void tx_record_close(struct tx_record *record)
{
    if (record->fd >= 0)
        close(record->fd);
    free(record->entries);
    *record = (struct tx_record){.fd = -1};
}

bool tx_record_stamp(int fd, bool by_content, uint64_t *stamp, struct tx_error *err)
{
    struct stat status;
    /* A network file system settles a file's time when a descriptor is closed. */
    if (close(dup(fd)) != 0 || fstat(fd, &status) != 0)
        return tx_fail(err, "cannot write: %s", strerror(errno));
    *stamp = by_content ? 0 : tx_content_stamp(&status);
    uint8_t block[1 << 16];
    for (int64_t offset = 0; by_content && offset < status.st_size;
         offset += (int64_t)sizeof block) {
        size_t size = TX_MIN(sizeof block, (size_t)(status.st_size - offset));
        if (!tx_read_at(fd, block, size, (uint64_t)offset, err))
            return false;
        *stamp = tx_hash(*stamp, block, size);
    }
    return true;
}
