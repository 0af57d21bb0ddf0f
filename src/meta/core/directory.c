#include "meta/core/directory.h"

#include "base/image.h"
#include "base/io.h"
#include "codec/predictor.h"

#include <stdlib.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tags are written as they lie in memory");

enum { MAX_ENTRIES = 4096 }; /* as in libtiff */

static size_t offset_size(bool big_tiff)
{
    return big_tiff ? 8 : 4;
}

static size_t count_size(bool big_tiff)
{
    return big_tiff ? 8 : 2;
}

static size_t entry_size(bool big_tiff)
{
    return 4 + 2 * offset_size(big_tiff);
}

uint64_t tx_directory_link_position(int tag_count, bool big_tiff)
{
    return count_size(big_tiff) + tag_count * entry_size(big_tiff);
}

static bool check_range(const struct tx_container *container, uint64_t size, uint64_t offset,
                        struct tx_error *err)
{
    return (offset <= container->size && size <= container->size - offset) ||
           tx_fail(err, "truncated: the file ends before its tags do");
}

static bool fetch(const struct tx_container *container, void *data, size_t size, uint64_t offset,
                  struct tx_error *err)
{
    if (!check_range(container, size, offset, err))
        return false;
    if (!container->memory)
        return tx_read_at(container->fd, data, size, offset, err);
    memcpy(data, container->memory + offset, size);
    return true;
}

static uint64_t number_at(const struct tx_container *container, const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[container->big_endian ? i : size - 1 - i];
    return value;
}

bool tx_container_open(struct tx_container *container, struct tx_error *err)
{
    uint8_t head[16];
    if (!fetch(container, head, 8, 0, err))
        return false;
    container->big_endian = head[0] == 'M';
    uint64_t version = number_at(container, head + 2, 2);
    container->big_tiff = version == TIFF_VERSION_BIG;
    if (head[0] != head[1] || (head[0] != 'M' && head[0] != 'I') ||
        (version != TIFF_VERSION_CLASSIC && !container->big_tiff))
        return tx_fail(err, "damaged: not a TIFF header");
    if (container->big_tiff && !fetch(container, head + 8, 8, 8, err))
        return false;
    size_t size = offset_size(container->big_tiff);
    container->first_directory = number_at(container, head + size, size);
    return true;
}

static void parse_entries(struct tx_directory *directory, const uint8_t *bytes)
{
    const struct tx_container *container = directory->container;
    size_t width = offset_size(container->big_tiff);
    for (int i = 0; i < directory->count; i++, bytes += entry_size(container->big_tiff)) {
        struct tx_entry *entry = &directory->entries[i];
        entry->id = (uint16_t)number_at(container, bytes, 2);
        entry->type = (uint16_t)number_at(container, bytes + 2, 2);
        entry->count = number_at(container, bytes + 4, width);
        memcpy(entry->field, bytes + 4 + width, width);
    }
    directory->next = number_at(container, bytes, width);
}

bool tx_directory_read(const struct tx_container *container, uint64_t offset,
                       struct tx_directory *directory, struct tx_error *err)
{
    bool big = container->big_tiff;
    uint8_t head[8];
    if (!fetch(container, head, count_size(big), offset, err))
        return false;
    uint64_t count = number_at(container, head, count_size(big));
    if (count > MAX_ENTRIES)
        return tx_fail(err, "damaged: a directory claims %llu tags", (unsigned long long)count);

    /* Some writers end the file before the last directory's link. */
    offset += count_size(big);
    size_t listed = count * entry_size(big), linked = listed + offset_size(big);
    uint8_t *bytes = calloc(linked, 1);
    *directory = (struct tx_directory){
        .container = container,
        .entries = calloc(count + 1, sizeof(struct tx_entry)),
        .count = (int)count,
        .offset = offset - count_size(big),
    };
    size_t size = container->size - offset == listed ? listed : linked;
    bool ok = bytes && directory->entries ? fetch(container, bytes, size, offset, err)
                                          : tx_fail_memory(err);
    if (ok)
        parse_entries(directory, bytes);
    else
        tx_directory_free(directory);
    free(bytes);
    return ok;
}

void tx_directory_free(struct tx_directory *directory)
{
    free(directory->entries);
    *directory = (struct tx_directory){0};
}

const struct tx_entry *tx_directory_find(const struct tx_directory *directory, int id)
{
    for (int i = 0; i < directory->count; i++)
        if (directory->entries[i].id == id)
            return &directory->entries[i];
    return NULL;
}

uint64_t tx_directory_number(const struct tx_directory *directory, int id)
{
    const struct tx_entry *entry = tx_directory_find(directory, id);
    if (!entry || entry->count != 1 || tx_entry_offset(directory->container, entry))
        return 0;
    return number_at(directory->container, entry->field, tx_tag_type_size(entry->type));
}

uint64_t tx_entry_size(const struct tx_entry *entry)
{
    return entry->count < UINT64_MAX / 8 ? entry->count * tx_tag_type_size(entry->type)
                                         : UINT64_MAX;
}

uint64_t tx_entry_offset(const struct tx_container *container, const struct tx_entry *entry)
{
    size_t width = offset_size(container->big_tiff);
    return tx_entry_size(entry) <= width ? 0 : number_at(container, entry->field, width);
}

bool tx_entry_load(const struct tx_container *container, const struct tx_entry *entry,
                   struct tx_tags *tags, struct tx_error *err)
{
    uint64_t size = tx_entry_size(entry), offset = tx_entry_offset(container, entry);
    bool in_entry = size <= offset_size(container->big_tiff);
    if (size == 0)
        return true;
    if (size > TX_MAX_METADATA)
        return tx_fail(err, "tag %d is past the limit of 64 MiB a metadata block", entry->id);
    if (!in_entry && !check_range(container, size, offset, err))
        return false;

    uint8_t *data =
        tx_tags_set(tags, entry->id, entry->type, entry->count, in_entry ? entry->field : NULL);
    if (!data)
        return tx_fail_memory(err);
    if (!in_entry && !fetch(container, data, size, offset, err))
        return false;
    bool fraction = entry->type == TIFF_RATIONAL || entry->type == TIFF_SRATIONAL;
    int word = fraction ? 4 : (int)tx_tag_type_size(entry->type);
    if (container->big_endian && word > 1)
        TX_ISA_PICK(tx_predictor)->swap_bytes(data, data, size, word);
    return true;
}

/* Writes `size` bytes, and zeros up to `room`. */
static void put_padded(FILE *stream, const void *data, size_t size, size_t room)
{
    static const uint8_t zeros[8];
    fwrite(data, 1, size, stream);
    fwrite(zeros, 1, room - size, stream);
}

uint64_t tx_directory_put(const struct tx_directory_sink *sink, const struct tx_tags *tags,
                          uint64_t next)
{
    FILE *stream = sink->stream;
    size_t width = offset_size(sink->big_tiff);
    uint64_t offset = sink->base + (uint64_t)ftell(stream);
    uint64_t values = offset + tx_directory_link_position(tags->count, sink->big_tiff) + width;

    fwrite(&(uint64_t){tags->count}, count_size(sink->big_tiff), 1, stream);
    for (int i = 0; i < tags->count; i++) {
        const struct tx_tag *tag = &tags->items[i];
        size_t size = tx_tag_size(tag);
        fwrite((uint16_t[]){tag->id, tag->type}, 2, 2, stream);
        fwrite(&(uint64_t){tag->count}, width, 1, stream);
        if (size <= width) {
            put_padded(stream, tag->data, size, width);
        } else {
            fwrite(&values, width, 1, stream);
            values += size + size % 2;
        }
    }
    fwrite(&next, width, 1, stream);
    for (int i = 0; i < tags->count; i++) {
        size_t size = tx_tag_size(&tags->items[i]);
        if (size > width)
            put_padded(stream, tags->items[i].data, size, size + size % 2);
    }
    return offset;
}

void tx_tags_set_offsets(struct tx_tags *tags, int id, size_t count, const uint64_t *values,
                         bool big_tiff)
{
    if (big_tiff) {
        tx_tags_set(tags, id, TIFF_LONG8, count, values);
        return;
    }
    uint32_t *narrow = tx_tags_set(tags, id, TIFF_LONG, count, NULL);
    for (size_t i = 0; narrow && i < count; i++)
        narrow[i] = (uint32_t)values[i];
}
