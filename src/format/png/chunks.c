#include "format/png/chunks.h"

#include "base/io.h"
#include "format/damage.h"

#include <isa-l/crc.h>
#include <png.h>
#include <stdio.h>

struct head {
    uint32_t length;
    char type[4];
};

static bool is(const struct head *head, const char *type)
{
    return memcmp(head->type, type, sizeof head->type) == 0;
}

static bool read_head(int fd, uint64_t offset, struct head *head, struct tx_error *err)
{
    uint8_t bytes[TX_PNG_HEAD_SIZE];
    if (!tx_read_at(fd, bytes, sizeof bytes, offset, err))
        return false;
    head->length = png_get_uint_32(bytes);
    memcpy(head->type, bytes + 4, sizeof head->type);
    for (size_t i = 0; i < sizeof head->type; i++)
        if ((head->type[i] | 0x20) < 'a' || (head->type[i] | 0x20) > 'z')
            return tx_fail(err, "corrupt: no PNG chunk starts at byte %ju", (uintmax_t)offset);
    return true;
}

static bool is_movable(const struct head *head)
{
    return is(head, "tEXt") || is(head, "zTXt") || is(head, "iTXt") || is(head, "eXIf");
}

/* tIME and bKGD are too slight to mention, and the others help only with decoding these bytes. */
static void note_if_unknown(const struct head *head, struct tx_png_map *map)
{
    static const char known[] =
        "IHDR PLTE tRNS gAMA cHRM sRGB iCCP cICP mDCV cLLI mDCv cLLi sBIT pHYs tEXt zTXt iTXt eXIf "
        "pCAL sCAL tIME bKGD hIST iDOT";
    size_t used = strlen(map->unknown);
    if (!memmem(known, sizeof known, head->type, 4) && !memmem(map->unknown, used, head->type, 4) &&
        used + sizeof " abcd" <= sizeof map->unknown)
        snprintf(map->unknown + used, sizeof map->unknown - used, " %.4s", head->type);
}

static bool note_chunk(const struct head *head, uint64_t offset, struct tx_png_map *map,
                       struct tx_error *err)
{
    if (is(head, "IDAT")) {
        if (map->data_end && map->data_end != offset)
            return tx_fail(err, "corrupt: another chunk lies among the IDAT chunks");
        map->data_start = map->data_end ? map->data_start : offset;
        map->data_end = offset + TX_PNG_FRAME_SIZE + head->length;
        return true;
    }
    if (is(head, "fdAT"))
        return tx_fail(err, "an animated PNG, of which texel would lose all but one frame; "
                            "save the frames as separate files");
    if (is(head, "CgBI"))
        return tx_fail(err, "Apple's CgBI variant of PNG is not read; save it as a standard PNG");
    if (head->length > TX_MAX_METADATA)
        return tx_fail(err, "its %.4s chunk is past the limit of 64 MiB a metadata block",
                       head->type);
    note_if_unknown(head, map);
    map->has_profile |= is(head, "iCCP");
    map->has_transparency |= is(head, "tRNS");
    return true;
}

bool tx_png_map_chunks(const struct tx_input *input, struct tx_png_map *map, struct tx_error *err)
{
    *map = (struct tx_png_map){.end = TX_PNG_SIGNATURE_SIZE};
    for (;;) {
        struct head head;
        map->unended = map->data_end && input->size - map->end < TX_PNG_FRAME_SIZE;
        if (map->unended)
            return true;
        if (!read_head(input->fd, map->end, &head, err))
            return map->data_end && tx_salvages_without(input, "what follows", err);
        uint64_t next = map->end + TX_PNG_FRAME_SIZE + head.length;
        if (next > input->size) {
            tx_fail(err, "truncated: the file ends inside its %.4s chunk", head.type);
            bool in_data = is(&head, "IDAT");
            return (map->data_end || in_data) && tx_salvages_without(input, "the rest", err) &&
                   (!in_data || note_chunk(&head, map->end, map, err));
        }
        if (is(&head, "IEND"))
            return map->data_end || tx_fail(err, "corrupt: it has no IDAT chunk, so no samples");
        if (!note_chunk(&head, map->end, map, err))
            return false;
        map->end = next;
    }
}

static bool next_stretch(struct tx_png_reordered *file, struct tx_error *err)
{
    const struct tx_png_map *map = file->map;
    if (file->limit == 0) {
        file->limit = map->data_start;
        return true;
    }
    for (uint64_t at = TX_MAX(file->limit, map->data_end); at < map->end; at = file->limit) {
        struct head head;
        if (!read_head(file->input->fd, at, &head, err))
            return false;
        file->position = at;
        file->limit = at + TX_PNG_FRAME_SIZE + head.length;
        if (is_movable(&head))
            return true;
    }
    file->position = map->data_start;
    file->limit = UINT64_MAX;
    return true;
}

bool tx_png_read_reordered(struct tx_png_reordered *file, uint8_t *data, size_t size,
                           struct tx_error *err)
{
    while (size) {
        if (file->position == file->limit && !next_stretch(file, err))
            return false;
        size_t count = (size_t)TX_MIN(size, file->limit - file->position);
        if (!tx_read_at(file->input->fd, data, count, file->position, err))
            return false;
        file->position += count;
        data += count;
        size -= count;
    }
    return true;
}

static void enter_chunk(struct tx_png_data *stream, const uint8_t *head)
{
    stream->position += TX_PNG_HEAD_SIZE;
    stream->left = png_get_uint_32(head);
    stream->crc = crc32_gzip_refl(0, head + 4, 4);
}

bool tx_png_data_start(struct tx_png_data *stream, const struct tx_input *input,
                       const struct tx_png_map *map, struct tx_error *err)
{
    *stream =
        (struct tx_png_data){.input = input, .position = map->data_start, .end = map->data_end};
    uint8_t head[TX_PNG_HEAD_SIZE];
    if (!tx_read_at(input->fd, head, sizeof head, stream->position, err))
        return false;
    enter_chunk(stream, head);
    return true;
}

bool tx_png_data_read(void *context, uint8_t *data, size_t capacity, size_t *size,
                      struct tx_error *err)
{
    struct tx_png_data *stream = context;
    for (*size = 0; *size == 0 && stream->position < stream->end;) {
        /* One read also takes the chunk's CRC and the head of the next. */
        *size = TX_MIN(stream->left, capacity - TX_PNG_FRAME_SIZE);
        size_t present = TX_MIN(*size + TX_PNG_FRAME_SIZE, stream->input->size - stream->position);
        if (!tx_read_at(stream->input->fd, data, present, stream->position, err))
            return false;
        if (present < *size + 4) { /* a salvaged file ends here */
            *size = TX_MIN(*size, present);
            stream->end = stream->position;
            return true;
        }
        memset(data + present, 0, *size + TX_PNG_FRAME_SIZE - present);
        stream->crc = crc32_gzip_refl(stream->crc, data, *size);
        stream->position += *size;
        stream->left -= (uint32_t)*size;
        if (stream->left)
            continue;
        if (stream->crc != png_get_uint_32(data + *size) &&
            !tx_fail(err, "corrupt: an IDAT chunk fails its checksum") &&
            !tx_salvages_without(stream->input, "knowing which rows are wrong", err))
            return false;
        stream->position += 4;
        enter_chunk(stream, data + *size + 4);
    }
    return true;
}

bool tx_png_data_finish(struct tx_png_data *stream, struct tx_error *err)
{
    uint8_t surplus[4096];
    for (size_t size = 1; size;)
        if (!tx_png_data_read(stream, surplus, sizeof surplus, &size, err))
            return false;
    return true;
}
