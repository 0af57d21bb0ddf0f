#include "format/png/metadata.h"

#include "meta/exif/block.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#define XMP_KEYWORD "XML:com.adobe.xmp"

/* ImageMagick, GIMP and ExifTool put blocks that PNG has no chunk for in text under this keyword:
 * the block's name, its size and its bytes in hexadecimal. */
#define RAW_KEYWORD "Raw profile type "

/* Pillow refuses a text that inflates past a megabyte. */
enum { CHROMATICITIES = 8, MAX_COMPRESSED_TEXT = 1000000 };

/* The signalling chunks, and eXIf, which libpng drops if it starts as it does in a JPEG. */
static const char own_chunks[TX_SIGNALLING_CHUNKS + 1][5] = {"cICP", "mDCV", "cLLI", "eXIf"};

void tx_png_keep_metadata(png_structp png)
{
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep)own_chunks,
                                TX_COUNT(own_chunks));
}

static const png_unknown_chunk *find_chunk(png_structp png, png_infop info, const char *name)
{
    png_unknown_chunkp chunks = NULL;
    int count = png_get_unknown_chunks(png, info, &chunks);
    for (int i = 0; i < count; i++)
        if (strcmp((const char *)chunks[i].name, name) == 0 && chunks[i].size)
            return &chunks[i];
    return NULL;
}

static void read_signalling(png_structp png, png_infop info, struct tx_metadata *metadata)
{
    static const uint8_t sizes[TX_SIGNALLING_CHUNKS] = {4, 24, 8};
    for (int i = 0; i < TX_SIGNALLING_CHUNKS; i++) {
        const png_unknown_chunk *chunk = find_chunk(png, info, own_chunks[i]);
        if (chunk && chunk->size == sizes[i])
            memcpy(metadata->signalling[i].data, chunk->data,
                   metadata->signalling[i].size = sizes[i]);
    }
}

/* Decodes into `bytes`, which is as long as the text. Returns their number. */
static size_t decode_raw_block(const char *text, uint8_t *bytes)
{
    text += strspn(text, "\n");
    char *digits;
    size_t stated = strtoul(text + strcspn(text, "\n"), &digits, 10), count = 0;
    for (unsigned value = 0; *digits && count / 2 < stated; digits++) {
        int c = (unsigned char)*digits;
        if (isxdigit(c)) {
            value = value << 4 | (unsigned)(c <= '9' ? c - '0' : tolower(c) - 'a' + 10);
            bytes[count++ / 2] = (uint8_t)value;
        }
    }
    return count / 2;
}

static int tag_of_raw_block(const char *name, const uint8_t *bytes, size_t size)
{
    if (strcasecmp(name, "xmp") == 0)
        return TIFFTAG_XMLPACKET;
    if (strcasecmp(name, "icc") == 0 || strcasecmp(name, "icm") == 0)
        return TIFFTAG_ICCPROFILE;
    if (size >= 4 && memcmp(bytes, "8BIM", 4) == 0)
        return TIFFTAG_PHOTOSHOP;
    return strcasecmp(name, "iptc") == 0 ? TIFFTAG_RICHTIFFIPTC : 0;
}

static bool read_raw_block(struct tx_metadata *metadata, const png_text *text, bool has_exif,
                           const char *path, struct tx_error *err)
{
    const char *name = text->key + strlen(RAW_KEYWORD);
    uint8_t *bytes = malloc(strlen(text->text) + 1);
    if (!bytes)
        return tx_fail_memory(err);
    size_t size = decode_raw_block(text->text, bytes);
    int id = tag_of_raw_block(name, bytes, size);
    if (size && id)
        tx_tags_set(&metadata->tags[TX_TAGS_MAIN], id,
                    id == TIFFTAG_ICCPROFILE || id == TIFFTAG_RICHTIFFIPTC ? TIFF_UNDEFINED
                                                                           : TIFF_BYTE,
                    size, bytes);
    else if (strcasecmp(name, "exif") != 0 && strcasecmp(name, "APP1") != 0)
        tx_metadata_lose(metadata, "a raw profile");
    else if (!has_exif)
        tx_exif_read(metadata, bytes, size, path);
    free(bytes);
    return true;
}

static bool read_texts(png_structp png, png_infop info, struct tx_metadata *metadata,
                       const char *path, struct tx_error *err)
{
    png_textp texts = NULL;
    int count = png_get_text(png, info, &texts, NULL);
    bool ok = true, has_exif = find_chunk(png, info, "eXIf");
    for (int i = 0; ok && i < count; i++) {
        const png_text *text = &texts[i];
        if (strcmp(text->key, XMP_KEYWORD) == 0 && *text->text)
            tx_tags_set(&metadata->tags[TX_TAGS_MAIN], TIFFTAG_XMLPACKET, TIFF_BYTE,
                        strlen(text->text), text->text);
        else if (strncmp(text->key, RAW_KEYWORD, strlen(RAW_KEYWORD)) == 0)
            ok = read_raw_block(metadata, text, has_exif, path, err);
        else
            ok = tx_metadata_add_text(
                metadata,
                &(struct tx_text){text->key, text->text, text->lang, text->lang_key,
                                  text->compression == PNG_TEXT_COMPRESSION_zTXt ||
                                      text->compression == PNG_ITXT_COMPRESSION_zTXt},
                err);
    }
    return ok;
}

static void read_colour(png_structp png, png_infop info, struct tx_metadata *metadata)
{
    struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN], *exif = &metadata->tags[TX_TAGS_EXIF];
    png_charp name;
    png_bytep profile;
    png_uint_32 size;
    if (png_get_iCCP(png, info, &name, &(int){0}, &profile, &size))
        tx_tags_set(tags, TIFFTAG_ICCPROFILE, TIFF_UNDEFINED, size, profile);
    else if (png_get_sRGB(png, info, &metadata->rendering_intent))
        tx_tags_set_short(exif, EXIFTAG_COLORSPACE, TX_EXIF_SRGB);

    /* libpng makes up a gamma and chromaticities for an sRGB chunk. */
    if (png_get_valid(png, info, PNG_INFO_sRGB))
        return;
    png_fixed_point gamma;
    if (png_get_gAMA_fixed(png, info, &gamma))
        tx_tags_set(exif, EXIFTAG_GAMMA, TIFF_RATIONAL, 1, (uint32_t[]){PNG_FP_1, gamma});
    double xy[CHROMATICITIES];
    if (png_get_cHRM(png, info, xy, xy + 1, xy + 2, xy + 3, xy + 4, xy + 5, xy + 6, xy + 7)) {
        tx_tags_set_rationals(tags, TIFFTAG_WHITEPOINT, 2, xy);
        tx_tags_set_rationals(tags, TIFFTAG_PRIMARYCHROMATICITIES, 6, xy + 2);
    }
}

/* Whole texels to the metre cannot hold 300 dpi exactly, but that is what 11811 means. */
static bool is_whole_dpi(double per_metre)
{
    return rint(rint(per_metre * TX_METRES_IN_INCH) / TX_METRES_IN_INCH) == per_metre &&
           fmod(per_metre, 1000) != 0;
}

static void read_resolution(png_structp png, png_infop info, struct tx_metadata *metadata)
{
    png_uint_32 x, y;
    int unit;
    if (!png_get_pHYs(png, info, &x, &y, &unit) || !x || !y)
        return;
    if (unit != PNG_RESOLUTION_METER)
        metadata->resolution = (struct tx_resolution){x, y, RESUNIT_NONE};
    else if (is_whole_dpi(x) && is_whole_dpi(y))
        metadata->resolution = (struct tx_resolution){rint(x * TX_METRES_IN_INCH),
                                                      rint(y * TX_METRES_IN_INCH), RESUNIT_INCH};
    else
        metadata->resolution = (struct tx_resolution){x / 100.0, y / 100.0, RESUNIT_CENTIMETER};
}

bool tx_png_read_metadata(png_structp png, png_infop info, const char *path,
                          struct tx_metadata **result, struct tx_error *err)
{
    if (!tx_metadata_create(result, err))
        return false;
    struct tx_metadata *metadata = *result;
    metadata->from_picture = true;

    const png_unknown_chunk *exif = find_chunk(png, info, "eXIf");
    if (exif)
        tx_exif_read(metadata, exif->data, exif->size, path);
    if (!read_texts(png, info, metadata, path, err))
        return false;
    read_colour(png, info, metadata);
    read_signalling(png, info, metadata);
    read_resolution(png, info, metadata);
    if (png_get_valid(png, info, PNG_INFO_pCAL | PNG_INFO_sCAL))
        tx_metadata_lose(metadata, "the pCAL or sCAL calibration");
    return true;
}

static void set_text(png_structp png, png_infop info, const struct tx_text *text)
{
    int plain = text->language ? PNG_ITXT_COMPRESSION_NONE : PNG_TEXT_COMPRESSION_NONE;
    int compressed = text->language ? PNG_ITXT_COMPRESSION_zTXt : PNG_TEXT_COMPRESSION_zTXt;
    png_text chunk = {
        .compression = text->compressed ? compressed : plain,
        .key = text->keyword,
        .text = text->text,
        .lang = text->language,
        .lang_key = text->translated_keyword,
    };
    png_set_text(png, info, &chunk, 1);
}

static bool write_raw_block(png_structp png, png_infop info, const struct tx_tag *tag,
                            const char *name, struct tx_error *err)
{
    enum { LINE_BYTES = 36, HEAD_SIZE = 48 };
    if (!tag)
        return true;
    size_t size = tx_tag_size(tag);
    char keyword[HEAD_SIZE], *text = malloc(3 * size + HEAD_SIZE);
    if (!text)
        return tx_fail_memory(err);
    char *end = text + snprintf(text, HEAD_SIZE, "\n%s\n%8zu", name, size);
    for (size_t i = 0; i < size; i++)
        end += sprintf(end, i % LINE_BYTES ? "%02x" : "\n%02x", ((const uint8_t *)tag->data)[i]);
    stpcpy(end, "\n");
    snprintf(keyword, sizeof keyword, RAW_KEYWORD "%s", name);
    set_text(png, info,
             &(struct tx_text){
                 .keyword = keyword, .text = text, .compressed = end - text < MAX_COMPRESSED_TEXT});
    free(text);
    return true;
}

static bool has_printable(const char *latin1)
{
    for (const unsigned char *c = (const unsigned char *)latin1; *c; c++)
        if (isgraph(*c) || *c > 0xa0)
            return true;
    return false;
}

static bool write_texts(png_structp png, png_infop info, const struct tx_metadata *metadata,
                        struct tx_error *err)
{
    const struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN];
    for (int i = 0; i < metadata->text_count; i++) {
        const struct tx_text *text = &metadata->texts[i];
        /* libpng mends any keyword but one with nothing printable. */
        if (has_printable(text->keyword))
            set_text(png, info, text);
    }
    const char *xmp = tx_tags_text(tags, TIFFTAG_XMLPACKET);
    if (xmp)
        set_text(png, info, &(struct tx_text){XMP_KEYWORD, (char *)xmp, "", "", false});
    return write_raw_block(png, info, tx_tags_find(tags, TIFFTAG_PHOTOSHOP), "8bim", err) &&
           write_raw_block(png, info, tx_tags_find(tags, TIFFTAG_RICHTIFFIPTC), "iptc", err);
}

static void write_curve_and_primaries(png_structp png, png_infop info,
                                      const struct tx_metadata *metadata)
{
    const struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN];
    double gamma = tx_tag_number(tx_tags_find(&metadata->tags[TX_TAGS_EXIF], EXIFTAG_GAMMA), 0);
    if (gamma > 0.001 && gamma < 1000)
        png_set_gAMA_fixed(png, info, (png_fixed_point)lrint(PNG_FP_1 / gamma));

    png_fixed_point xy[CHROMATICITIES];
    for (int i = 0; i < CHROMATICITIES; i++) {
        int id = i < 2 ? TIFFTAG_WHITEPOINT : TIFFTAG_PRIMARYCHROMATICITIES;
        double value = tx_tag_number(tx_tags_find(tags, id), i < 2 ? i : i - 2);
        if (!(value >= 0 && value <= 1))
            return;
        xy[i] = (png_fixed_point)lrint(value * PNG_FP_1);
    }
    png_set_cHRM_fixed(png, info, xy[0], xy[1], xy[2], xy[3], xy[4], xy[5], xy[6], xy[7]);
}

static void write_colour(png_structp png, png_infop info, const struct tx_metadata *metadata,
                         const char *path)
{
    const struct tx_tag *profile = tx_tags_find(&metadata->tags[TX_TAGS_MAIN], TIFFTAG_ICCPROFILE);
    if (!profile && tx_metadata_is_srgb(metadata) &&
        !tx_tags_find(&metadata->tags[TX_TAGS_EXIF], EXIFTAG_GAMMA))
        png_set_sRGB_gAMA_and_cHRM(png, info, metadata->rendering_intent);
    else if (!profile || metadata->from_picture)
        write_curve_and_primaries(png, info, metadata);
    if (!profile)
        return;

    /* A profile states its own size, which a TIFF tag may have padded. */
    size_t size = tx_tag_size(profile);
    size = size < 4 ? size : TX_MIN(size, png_get_uint_32((png_const_bytep)profile->data));
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, profile->data,
                 (png_uint_32)size);
    if (!png_get_valid(png, info, PNG_INFO_iCCP))
        tx_notice(path, "dropped the colour profile: it is not valid in this PNG");
}

static void write_signalling(png_structp png, png_infop info, const struct tx_metadata *metadata)
{
    for (int i = 0; i < TX_SIGNALLING_CHUNKS; i++) {
        png_unknown_chunk chunk = {.data = (png_bytep)metadata->signalling[i].data,
                                   .size = metadata->signalling[i].size,
                                   .location = PNG_HAVE_IHDR};
        if (!chunk.size)
            continue;
        memcpy(chunk.name, own_chunks[i], sizeof chunk.name);
        tx_png_keep_metadata(png);
        png_set_unknown_chunks(png, info, &chunk, 1);
    }
}

static void write_resolution(png_structp png, png_infop info, const struct tx_metadata *metadata,
                             const char *path)
{
    const struct tx_resolution *resolution = &metadata->resolution;
    double density[2];
    if (tx_metadata_density(metadata, density)) {
        if (fmin(density[0], density[1]) >= 1 && fmax(density[0], density[1]) <= PNG_UINT_31_MAX)
            png_set_pHYs(png, info, lrint(density[0]), lrint(density[1]), PNG_RESOLUTION_METER);
        else
            tx_notice(path, "dropped the resolution: it is beyond what PNG can state");
    } else if (resolution->x != resolution->y) {
        uint32_t ratio[2];
        tx_nearest_fraction(resolution->x / resolution->y, PNG_UINT_31_MAX, ratio);
        png_set_pHYs(png, info, TX_MAX(ratio[0], 1), ratio[1], PNG_RESOLUTION_UNKNOWN);
    }
}

static bool write_exif(png_structp png, png_infop info, const struct tx_image *image,
                       struct tx_error *err)
{
    char *bytes;
    size_t size;
    bool ok = tx_exif_write(image, TX_HAS_TEXTS | TX_HAS_RESOLUTION, &bytes, &size, err);
    if (ok && size)
        png_set_eXIf_1(png, info, (png_uint_32)size, (png_bytep)bytes);
    free(bytes);
    return ok;
}

bool tx_png_write_metadata(png_structp png, png_infop info, const struct tx_image *image,
                           const char *path, struct tx_error *err)
{
    if (!image->metadata)
        return true;
    png_set_benign_errors(png, 1);
    write_colour(png, info, image->metadata, path);
    write_signalling(png, info, image->metadata);
    write_resolution(png, info, image->metadata, path);
    return write_texts(png, info, image->metadata, err) && write_exif(png, info, image, err);
}
