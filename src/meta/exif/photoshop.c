/* Photoshop's image resources: blocks of "8BIM", an id, a name and data, each padded to even. */
#include "meta/exif/photoshop.h"

#include "meta/core/follow.h"

#include <endian.h>

enum {
    RESOLUTION = 0x03ed,
    IPTC = 0x0404,
    GUIDES = 0x0408,
    OLD_THUMBNAIL = 0x0409,
    THUMBNAIL = 0x040c,
    PROFILE = 0x040f,
    SLICES = 0x041a,
    EXIF = 0x0422,
    MORE_EXIF = 0x0423,
    XMP = 0x0424,
    PIXEL_ASPECT = 0x0428,
    FIRST_PATH = 0x07d0,
    LAST_PATH = 0x0bb8,
};

struct resource {
    int id;
    size_t data_offset, data_size, size; /* from the block's start */
};

static bool parse_resource(const uint8_t *bytes, size_t left, struct resource *resource)
{
    enum { NAME_OFFSET = 6 };
    uint32_t data_size;
    if (left <= NAME_OFFSET)
        return false;
    size_t data_offset = NAME_OFFSET + tx_round_up(1 + bytes[NAME_OFFSET], 2) + sizeof data_size;
    if (data_offset > left)
        return false;
    memcpy(&data_size, bytes + data_offset - sizeof data_size, sizeof data_size);
    *resource = (struct resource){bytes[4] << 8 | bytes[5], data_offset, be32toh(data_size), 0};
    resource->size = TX_MIN(data_offset + resource->data_size + resource->data_size % 2, left);
    return bytes[0] != 0 && resource->data_size <= left - data_offset;
}

static bool is_path(int id)
{
    return id >= FIRST_PATH && id <= LAST_PATH;
}

/* Copies of the EXIF, XMP and profile go, with their previews; their own tags are kept true. */
static bool stays_true(const struct tx_follow *follow, int id)
{
    const struct tx_change *change = follow->change;
    switch (id) {
    case OLD_THUMBNAIL:
    case THUMBNAIL:
    case EXIF:
    case MORE_EXIF:
    case XMP:
        return !change->samples_changed && !follow->moved;
    case PROFILE:
        return !change->colours_changed && change->from->model == change->to->model;
    case GUIDES:
    case SLICES:
    case PIXEL_ASPECT:
        return !follow->moved;
    default:
        return !is_path(id) || !follow->reframed;
    }
}

/* Each axis has 8 bytes, which start with its texels to the inch in 16.16 fixed point. */
static bool update_resolution(const struct tx_follow *follow, uint8_t *data, size_t size)
{
    double dpi[2];
    if (!follow->moved)
        return true;
    if (size < 16 || !tx_metadata_dpi(follow->result, dpi) || !(fmax(dpi[0], dpi[1]) < INT16_MAX))
        return false;
    for (int axis = 0; axis < 2; axis++)
        memcpy(data + 8 * axis, &(uint32_t){htobe32((uint32_t)lrint(dpi[axis] * 65536))}, 4);
    return true;
}

bool tx_photoshop_follow(struct tx_follow *follow, struct tx_error *err)
{
    const struct tx_tag *tag = tx_tags_find(follow->tags, TIFFTAG_PHOTOSHOP);
    if (!tag || !(follow->change->samples_changed || follow->moved))
        return true;
    uint8_t *bytes = tag->data;
    size_t size = tx_tag_size(tag), kept = 0;
    bool lost_paths = false;
    struct resource resource;
    for (size_t at = 0; parse_resource(bytes + at, size - at, &resource); at += resource.size) {
        bool stays =
            resource.id == RESOLUTION
                ? update_resolution(follow, bytes + at + resource.data_offset, resource.data_size)
                : stays_true(follow, resource.id);
        lost_paths |= !stays && is_path(resource.id);
        if (stays) {
            memmove(bytes + kept, bytes + at, resource.size);
            kept += resource.size;
        }
    }
    if (lost_paths)
        tx_follow_dropped(follow, "Photoshop's paths", "they describe the old frame");
    if (kept)
        tx_tags_set(follow->tags, TIFFTAG_PHOTOSHOP, TIFF_BYTE, kept, bytes);
    else
        tx_tags_remove(follow->tags, TIFFTAG_PHOTOSHOP);
    return tx_tags_check(follow->tags, err);
}

void tx_photoshop_put(const struct tx_tags *tags, FILE *stream)
{
    const struct tx_tag *own = tx_tags_find(tags, TIFFTAG_PHOTOSHOP);
    const struct tx_tag *iptc = tx_tags_find(tags, TIFFTAG_RICHTIFFIPTC);
    struct resource resource;
    size_t size = own ? tx_tag_size(own) : 0;
    for (size_t at = 0; own && parse_resource((uint8_t *)own->data + at, size - at, &resource);
         at += resource.size) {
        fwrite((uint8_t *)own->data + at, 1, resource.size, stream);
        fwrite("", 1, resource.size % 2, stream);
        iptc = resource.id == IPTC ? NULL : iptc;
    }
    if (!iptc)
        return;
    size = tx_tag_size(iptc);
    fwrite((uint8_t[]){'8', 'B', 'I', 'M', IPTC >> 8, IPTC & 0xff, 0, 0}, 1, 8, stream);
    fwrite(&(uint32_t){htobe32((uint32_t)size)}, sizeof(uint32_t), 1, stream);
    fwrite(iptc->data, 1, size + size % 2, stream);
}
