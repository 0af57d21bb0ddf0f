#include "format/jpeg/metadata.h"

#include "meta/exif/block.h"
#include "meta/exif/photoshop.h"
#include "meta/exif/texts.h"

#include <stdlib.h>

/* Each of these starts its segment, with its closing zero. */
#define XMP_PREFIX "http://ns.adobe.com/xap/1.0/"
#define EXTENDED_XMP_PREFIX "http://ns.adobe.com/xmp/extension/"
#define ICC_PREFIX "ICC_PROFILE"
#define FURTHER_IMAGES_PREFIX "MPF"
#define PHOTOSHOP_PREFIX "Photoshop 3.0"

#define COMMENT_KEYWORD "Comment"

enum { APP1 = JPEG_APP0 + 1, APP2, APP11 = JPEG_APP0 + 11, APP13 = JPEG_APP0 + 13 };
enum { LARGEST_SEGMENT = 65533, LARGEST_PROFILE = 255 * 65519 };
enum { JFIF_ASPECT, JFIF_INCH, JFIF_CENTIMETRE };

struct span {
    const uint8_t *data;
    size_t size;
};

static bool after_prefix(jpeg_saved_marker_ptr segment, int marker, const char *prefix,
                         size_t length, struct span *rest)
{
    if (segment->marker != marker || segment->data_length < length ||
        memcmp(segment->data, prefix, length) != 0)
        return false;
    *rest = (struct span){segment->data + length, segment->data_length - length};
    return true;
}

#define IS(segment, marker, prefix, rest) \
    after_prefix(segment, marker, prefix, sizeof(prefix), rest)

static bool has(jpeg_saved_marker_ptr list, int marker, const char *prefix, size_t length,
                struct span *rest)
{
    while (list && !after_prefix(list, marker, prefix, length, rest))
        list = list->next;
    return list;
}

#define HAS(list, marker, prefix, rest) has(list, marker, prefix, sizeof(prefix), rest)

struct profile {
    j_decompress_ptr jpeg;
    JOCTET *data;
    unsigned size;
};

static bool gather_profile(void *context, struct tx_error *)
{
    struct profile *profile = context;
    jpeg_read_icc_profile(profile->jpeg, &profile->data, &profile->size);
    return true;
}

static bool read_profile(struct tx_jpeg_decoder *decoder, struct tx_tags *tags,
                         struct tx_error *err)
{
    struct profile profile = {.jpeg = &decoder->jpeg};
    if (!tx_jpeg_try(&decoder->errors, gather_profile, &profile, err))
        return false;
    if (profile.data)
        tx_tags_set(tags, TIFFTAG_ICCPROFILE, TIFF_UNDEFINED, profile.size, profile.data);
    else if (HAS(decoder->jpeg.marker_list, APP2, ICC_PREFIX, &(struct span){}))
        tx_notice(decoder->input->path, "its colour profile is damaged, and is left out");
    free(profile.data);
    return true;
}

/* Long resources go on from one segment to the next. */
static void read_photoshop(jpeg_saved_marker_ptr list, struct tx_tags *tags)
{
    struct span part;
    size_t size = 0;
    for (jpeg_saved_marker_ptr segment = list; segment; segment = segment->next)
        size += IS(segment, APP13, PHOTOSHOP_PREFIX, &part) ? part.size : 0;
    uint8_t *end = size ? tx_tags_set(tags, TIFFTAG_PHOTOSHOP, TIFF_BYTE, size, NULL) : NULL;
    for (jpeg_saved_marker_ptr segment = list; end && segment; segment = segment->next)
        if (IS(segment, APP13, PHOTOSHOP_PREFIX, &part))
            end = mempcpy(end, part.data, part.size);
}

static bool read_comments(jpeg_saved_marker_ptr list, struct tx_metadata *metadata,
                          struct tx_error *err)
{
    bool ok = true;
    for (; ok && list; list = list->next) {
        if (list->marker != JPEG_COM)
            continue;
        char *text = strndup((const char *)list->data, list->data_length);
        ok = text ? !*text || tx_add_plain_text(metadata, COMMENT_KEYWORD, text, err)
                  : tx_fail_memory(err);
        free(text);
    }
    return ok;
}

/* JFIF comes first, as in Pillow, but EXIF can state the same more exactly. */
static void read_density(j_decompress_ptr jpeg, struct tx_resolution *resolution)
{
    int unit = jpeg->density_unit == JFIF_INCH         ? RESUNIT_INCH
               : jpeg->density_unit == JFIF_CENTIMETRE ? RESUNIT_CENTIMETER
                                                       : RESUNIT_NONE;
    bool says_nothing =
        unit == RESUNIT_NONE && (resolution->x || jpeg->X_density == jpeg->Y_density);
    bool agrees = unit == resolution->unit && rint(resolution->x) == jpeg->X_density &&
                  rint(resolution->y) == jpeg->Y_density;
    if (jpeg->X_density && jpeg->Y_density && !says_nothing && !agrees)
        *resolution = (struct tx_resolution){jpeg->X_density, jpeg->Y_density, unit};
}

bool tx_jpeg_read_metadata(struct tx_jpeg_decoder *decoder, struct tx_metadata *metadata,
                           struct tx_error *err)
{
    jpeg_saved_marker_ptr list = decoder->jpeg.marker_list;
    struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN];
    struct span block;
    metadata->from_picture = true;
    if (HAS(list, APP1, TX_EXIF_PREFIX, &block))
        tx_exif_read(metadata, block.data, block.size, decoder->input->path);
    if (HAS(list, APP1, XMP_PREFIX, &block) && block.size)
        tx_tags_set(tags, TIFFTAG_XMLPACKET, TIFF_BYTE, block.size, block.data);
    if (HAS(list, APP1, EXTENDED_XMP_PREFIX, &block))
        tx_metadata_lose(metadata, "the extended XMP");
    if (HAS(list, APP2, FURTHER_IMAGES_PREFIX, &block))
        tx_metadata_lose(metadata, "a preview, gain map or second image");
    if (has(list, APP11, "JP", 2, &block))
        tx_metadata_lose(metadata, "the content credentials");
    read_photoshop(list, tags);
    read_density(&decoder->jpeg, &metadata->resolution);
    return read_profile(decoder, tags, err) && read_comments(list, metadata, err);
}

/* False if JFIF's whole numbers cannot state it exactly. */
static bool find_density(const struct tx_metadata *metadata, uint32_t density[2], int *unit)
{
    const struct tx_resolution *resolution = &metadata->resolution;
    density[0] = density[1] = 1;
    *unit = JFIF_ASPECT;
    if (resolution->x == 0)
        return true;
    if (resolution->unit == RESUNIT_NONE || fmin(resolution->x, resolution->y) < 1 ||
        fmax(resolution->x, resolution->y) > UINT16_MAX) {
        tx_nearest_fraction(resolution->x / resolution->y, UINT16_MAX, density);
        density[0] = TX_MAX(density[0], 1);
        return resolution->unit == RESUNIT_NONE;
    }
    *unit = resolution->unit == RESUNIT_INCH ? JFIF_INCH : JFIF_CENTIMETRE;
    density[0] = (uint32_t)lrint(resolution->x);
    density[1] = (uint32_t)lrint(resolution->y);
    return density[0] == resolution->x && density[1] == resolution->y;
}

void tx_jpeg_set_density(j_compress_ptr jpeg, const struct tx_metadata *metadata)
{
    uint32_t density[2] = {1, 1};
    int unit = JFIF_ASPECT;
    if (metadata)
        find_density(metadata, density, &unit);
    jpeg->density_unit = (UINT8)unit;
    jpeg->X_density = (UINT16)density[0];
    jpeg->Y_density = (UINT16)density[1];
}

struct segments {
    j_compress_ptr jpeg;
    const struct tx_metadata *metadata;
    const char *path;
    char *exif, *photoshop;
    size_t exif_size, photoshop_size;
};

static void put_segment(const struct segments *self, int marker, struct span prefix,
                        struct span block, const char *name)
{
    if (block.size > LARGEST_SEGMENT - prefix.size) {
        tx_notice(self->path, "dropped the %s: it is past the 64 KB that JPEG holds", name);
    } else if (block.size) {
        jpeg_write_m_header(self->jpeg, marker, (unsigned)(prefix.size + block.size));
        for (size_t i = 0; i < prefix.size + block.size; i++)
            jpeg_write_m_byte(self->jpeg,
                              i < prefix.size ? prefix.data[i] : block.data[i - prefix.size]);
    }
}

#define PREFIX(text) ((struct span){(const uint8_t *)(text), sizeof(text)})

static struct span span_of(const char *text, size_t size)
{
    return (struct span){(const uint8_t *)text, size};
}

static bool put_segments(void *context, struct tx_error *)
{
    const struct segments *self = context;
    const struct tx_metadata *metadata = self->metadata;
    const struct tx_tag *profile = tx_tags_find(&metadata->tags[TX_TAGS_MAIN], TIFFTAG_ICCPROFILE);
    const char *xmp = tx_tags_text(&metadata->tags[TX_TAGS_MAIN], TIFFTAG_XMLPACKET);
    put_segment(self, APP1, PREFIX(TX_EXIF_PREFIX), span_of(self->exif, self->exif_size), "EXIF");
    put_segment(self, APP1, PREFIX(XMP_PREFIX), span_of(xmp, xmp ? strlen(xmp) : 0), "XMP");
    if (profile && tx_tag_size(profile) > LARGEST_PROFILE)
        tx_notice(self->path, "dropped the colour profile: it is past the 16 MB that JPEG holds");
    else if (profile && profile->count)
        jpeg_write_icc_profile(self->jpeg, profile->data, (unsigned)tx_tag_size(profile));
    for (size_t done = 0, most = LARGEST_SEGMENT - sizeof PHOTOSHOP_PREFIX;
         done < self->photoshop_size; done += most)
        put_segment(self, APP13, PREFIX(PHOTOSHOP_PREFIX),
                    span_of(self->photoshop + done, TX_MIN(self->photoshop_size - done, most)),
                    "IPTC");
    for (int i = 0; i < metadata->text_count; i++) {
        const struct tx_text *text = &metadata->texts[i];
        if (strcmp(text->keyword, COMMENT_KEYWORD) == 0)
            put_segment(self, JPEG_COM, span_of("", 0), span_of(text->text, strlen(text->text)),
                        "comment");
    }
    return true;
}

bool tx_jpeg_write_metadata(struct tx_jpeg_encoder *encoder, const struct tx_image *image,
                            const char *path, struct tx_error *err)
{
    if (!image->metadata)
        return true;
    tx_mention_unheld(image->metadata, COMMENT_KEYWORD, path, "JPEG");
    struct segments self = {.jpeg = &encoder->jpeg, .metadata = image->metadata, .path = path};
    FILE *stream = open_memstream(&self.photoshop, &self.photoshop_size);
    if (!stream)
        return tx_fail_memory(err);
    tx_photoshop_put(&image->metadata->tags[TX_TAGS_MAIN], stream);
    bool in_jfif = encoder->jpeg.write_JFIF_header &&
                   find_density(image->metadata, (uint32_t[2]){}, &(int){0});
    bool ok = tx_close_memory_stream(stream, err) &&
              tx_exif_write(image, in_jfif * TX_HAS_RESOLUTION, &self.exif, &self.exif_size, err) &&
              tx_jpeg_try(&encoder->errors, put_segments, &self, err);
    free(self.exif);
    free(self.photoshop);
    return ok;
}
