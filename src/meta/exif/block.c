#include "meta/exif/block.h"

#include "meta/exif/texts.h"

#include <stdlib.h>

void tx_exif_read(struct tx_metadata *metadata, const uint8_t *bytes, size_t size, const char *path)
{
    static const char jpeg_prefix[] = TX_EXIF_PREFIX;
    size_t skip = size > sizeof jpeg_prefix && memcmp(bytes, jpeg_prefix, sizeof jpeg_prefix) == 0
                      ? sizeof jpeg_prefix
                      : 0;
    struct tx_container container = {.memory = bytes + skip, .size = size - skip};
    struct tx_directory directory = {0};
    struct tx_error err;
    if (!tx_container_open(&container, &err) ||
        !tx_directory_read(&container, container.first_directory, &directory, &err) ||
        !tx_metadata_read_directory(metadata, &directory, &err)) {
        tx_tags_free(&metadata->tags[TX_TAGS_MAIN]);
        tx_notice(path, "its EXIF is damaged, and is left out");
    }
    tx_tags_remove_kind(&metadata->tags[TX_TAGS_MAIN], TX_TAG_GEO);
    tx_directory_free(&directory);
}

/* Leaves what has no place of its own. False if that is nothing. */
static bool reduce_to_exif(struct tx_metadata *metadata, int orientation, unsigned places)
{
    struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN];
    tx_tags_remove_kind(tags, TX_TAG_COLOUR);
    tx_tags_remove(tags, TIFFTAG_XMLPACKET);
    tx_tags_remove(tags, TIFFTAG_PHOTOSHOP);
    tx_tags_remove(tags, TIFFTAG_RICHTIFFIPTC);
    tx_tags_remove(tags, TX_TAG_GDAL_METADATA);
    if (orientation != ORIENTATION_TOPLEFT)
        tx_tags_set_short(tags, TIFFTAG_ORIENTATION, orientation);
    bool needed = tx_metadata_has_exif(metadata) || metadata->tags[TX_TAGS_GPS].count;
    for (int i = 0; i < tags->count; i++)
        needed |= metadata->from_picture || !(places & TX_HAS_TEXTS) ||
                  !tx_keyword_of_tag(tags->items[i].id);
    return needed || (!(places & TX_HAS_RESOLUTION) && metadata->resolution.unit > RESUNIT_NONE);
}

static bool put_exif(const struct tx_metadata *metadata, char **bytes, size_t *size,
                     struct tx_error *err)
{
    static const char header[8] = "II*";
    struct tx_directory_sink sink = {.stream = open_memstream(bytes, size)};
    if (!sink.stream)
        return tx_fail_memory(err);
    fwrite(header, sizeof header, 1, sink.stream);
    struct tx_tags tags = {0};
    bool ok = tx_metadata_put(metadata, &sink, &tags, err);
    uint32_t first = (uint32_t)tx_directory_put(&sink, &tags, 0);
    tx_tags_free(&tags);
    if (!tx_close_memory_stream(sink.stream, err))
        return false;
    memcpy(*bytes + sizeof header - sizeof first, &first, sizeof first);
    return ok;
}

bool tx_exif_write(const struct tx_image *image, unsigned places, char **bytes, size_t *size,
                   struct tx_error *err)
{
    struct tx_metadata *rest;
    *bytes = NULL;
    *size = 0;
    if (!tx_metadata_copy(image->metadata, &rest, err))
        return false;
    bool ok =
        (places & TX_HAS_TEXTS || tx_texts_to_exif(rest, err)) &&
        (!reduce_to_exif(rest, image->orientation, places) || put_exif(rest, bytes, size, err));
    tx_metadata_free(rest);
    return ok;
}
