/* Each parser of metadata. The first byte chooses one, the second is a number of pages, and the
 * rest is the block. */
#include "follow_all.h"

#include "meta/microscopy/stack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum parser { DESCRIPTION, XMP, PHOTOSHOP, GDAL, IMAGEJ_BLOCKS, GEO, EXIF, PNG_TEXT, PARSERS };

/* The block's first `head` values are one tag, and the rest another. */
static void split(struct tx_tags *tags, const uint8_t *data, size_t size, int first_id,
                  int first_type, size_t head, int id, int type)
{
    size_t skip = head * tx_tag_type_size(first_type);
    if (size < skip)
        return;
    tx_tags_set(tags, first_id, first_type, head, data);
    tx_tags_set(tags, id, type, (size - skip) / tx_tag_type_size(type), data + skip);
}

static void make_tags(struct tx_tags *tags, enum parser parser, int pages, const uint8_t *data,
                      size_t size)
{
    static const int ids[] = {TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_XMLPACKET, TIFFTAG_PHOTOSHOP,
                              TX_TAG_GDAL_METADATA};
    static const int geo_ids[] = {TX_TAG_GEO_TIE_POINTS, TX_TAG_GEO_MATRIX, TX_TAG_GEO_RPC,
                                  TX_TAG_GEO_DOUBLES};
    tx_tags_set_rationals(tags, TIFFTAG_XRESOLUTION, 1, &(double){2});
    if (parser == IMAGEJ_BLOCKS) {
        tx_tags_set_text(tags, TIFFTAG_IMAGEDESCRIPTION, "ImageJ=1\nchannels=2\nslices=3\n");
        split(tags, data, size, TX_TAG_IMAGEJ_SIZES, TIFF_LONG, 12, TX_TAG_IMAGEJ_BLOCKS,
              TIFF_BYTE);
    } else if (parser == GEO) {
        split(tags, data, size, TX_TAG_GEO_KEYS, TIFF_SHORT, 24, geo_ids[pages % 4], TIFF_DOUBLE);
        if (pages > 4 && size >= 3 * sizeof(double))
            tx_tags_set(tags, TX_TAG_GEO_SCALE, TIFF_DOUBLE, 3, data + size - 3 * sizeof(double));
    } else {
        tx_tags_set(tags, ids[parser], TIFF_BYTE, size, data);
    }
}

static void read_directory(const struct tx_container *container, int pages)
{
    struct tx_error err;
    struct tx_directory directory;
    struct tx_metadata *metadata;
    struct tx_stack *stack;
    struct tx_shape shape = {.page_count = pages};
    if (!tx_directory_read(container, 0, &directory, &err) ||
        !tx_metadata_create(&metadata, &err) ||
        !tx_metadata_read_directory(metadata, &directory, &err) ||
        !tx_stack_read(&directory, &stack, &(int){0}, &err) ||
        !tx_stack_place_pages(stack, &shape, NULL, &err))
        abort();
    struct tx_image image = tx_image_plain(8, 6, 1, TX_U16);
    image.metadata = metadata;
    for (int page = 0; page < TX_MIN(pages, 2); page++) {
        tx_metadata_join_stack(metadata, stack, page);
        image.orientation = tx_metadata_orientation(metadata);
        follow_all(&image, page, pages);
    }
    tx_stack_free(stack);
    tx_shape_free(&shape);
    tx_metadata_free(metadata);
    tx_directory_free(&directory);
}

static void fuzz_tiff(enum parser parser, int pages, const uint8_t *data, size_t size)
{
    struct tx_tags tags = {0};
    make_tags(&tags, parser, pages, data, size);
    char *bytes;
    struct tx_directory_sink sink = {.stream = open_memstream(&bytes, &size)};
    tx_directory_put(&sink, &tags, 0);
    fclose(sink.stream);
    read_directory(&(struct tx_container){.memory = (uint8_t *)bytes, .size = size}, pages);
    free(bytes);
    tx_tags_free(&tags);
}

/* Text is a keyword, a zero and the text itself. */
static void fuzz_png(enum parser parser, const uint8_t *data, size_t size)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, ignore_png_warning);
    png_infop info = png_create_info_struct(png);
    char *block = memcpy(calloc(size + 2, 1), data, size);
    png_text text = {PNG_TEXT_COMPRESSION_NONE, .key = block, .text = block + strlen(block) + 1};
    if (parser == EXIF)
        png_set_unknown_chunks(
            png, info, &(png_unknown_chunk){"eXIf", (png_bytep)block, size, PNG_HAVE_IHDR}, 1);
    else
        png_set_text(png, info, &text, 1);

    struct tx_error err;
    struct tx_metadata *metadata;
    struct tx_image image = tx_image_plain(8, 6, 3, TX_U8);
    if (!tx_png_read_metadata(png, info, NULL, &metadata, &err))
        abort();
    image.metadata = metadata;
    follow_all(&image, 0, 1);
    tx_metadata_free(metadata);
    free(block);
    png_destroy_read_struct(&png, &info, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 3)
        return 0;
    enum parser parser = data[0] % PARSERS;
    if (parser >= EXIF)
        fuzz_png(parser, data + 2, size - 2);
    else
        fuzz_tiff(parser, data[1] % 16 + 1, data + 2, size - 2);
    return 0;
}
