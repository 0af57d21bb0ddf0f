#include "format/damage.h"
#include "format/format.h"
#include "format/tiff/index.h"
#include "format/tiff/packed.h"
#include "format/tiff/raster.h"
#include "format/tiff/tiff.h"
#include "meta/core/content.h"
#include "meta/geo/sidecars.h"
#include "meta/microscopy/stack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct tiff_page {
    struct tx_page page;
    struct tx_tiff_raster own_raster, mask;
    struct tx_metadata *metadata;

    /* A frame of a stack behind one directory borrows the first frame's raster. */
    struct tx_tiff_raster *raster;
    uint64_t shift;
};

struct tiff_reader {
    struct tx_reader reader;
    const struct tx_input *input;
    size_t memory;
    struct tx_container container;
    struct tx_tiff_index index;
    struct tx_stack *stack;

    struct tx_input mask_input; /* the .msk beside it; its fd is -1 if there is none */
    struct tx_container mask_container;

    struct tiff_page *first_frame; /* not NULL if all pages lie behind one directory */
};

static bool recognise(const uint8_t *head, size_t size)
{
    static const char magic[][5] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
    for (size_t i = 0; i < TX_COUNT(magic); i++)
        if (size >= 4 && memcmp(head, magic[i], 4) == 0)
            return true;
    return false;
}

static bool read_mask(struct tiff_page *page, struct tx_rect rect, uint8_t *dst, size_t pitch,
                      struct tx_error *err)
{
    const struct tx_image *image = &page->page.image, *mask = &page->mask.layout.image;
    size_t mask_pitch = rect.width * tx_image_texel_size(mask);
    struct tx_buffer samples = {0};
    bool ok = tx_buffer_reserve(&samples, rect.height * mask_pitch, err) &&
              tx_tiff_raster_read(&page->mask, 0, rect, samples.data, mask_pitch, err);
    double valid = tx_image_full_scale(image);
    for (int y = 0; ok && y < rect.height; y++) {
        for (size_t x = 0; x < (size_t)rect.width; x++) {
            double value =
                tx_sample_get(samples.data + y * mask_pitch, mask->type, x * mask->channels);
            tx_sample_set(dst + y * pitch, image->type, (x + 1) * image->channels - 1,
                          value != 0 ? valid : 0);
        }
    }
    tx_buffer_free(&samples);
    return ok;
}

static bool read_page(struct tx_page *base, struct tx_rect rect, uint8_t *dst, size_t pitch,
                      struct tx_error *err)
{
    struct tiff_page *page = (struct tiff_page *)base;
    return tx_tiff_raster_read(page->raster, page->shift, rect, dst, pitch, err) &&
           (!base->image.mask || read_mask(page, rect, dst, pitch, err));
}

static bool read_packed(struct tx_page *base, uint8_t *bytes, struct tx_packed_block *blocks,
                        struct tx_error *err)
{
    const struct tx_tiff_raster *raster = ((struct tiff_page *)base)->raster;
    return tx_tiff_read_packed(&raster->layout, raster->input, bytes, blocks, err);
}

static void close_page(struct tx_page *base)
{
    struct tiff_page *page = (struct tiff_page *)base;
    tx_tiff_raster_close(&page->own_raster);
    tx_tiff_raster_close(&page->mask);
    tx_metadata_free(page->metadata);
    free(page);
}

/* Narrows the page's access to what suits this layout too. */
static void limit_access(struct tx_page *page, const struct tx_tiff_layout *layout)
{
    if (layout->streamed) {
        page->access = TX_ACCESS_SEQUENTIAL;
    } else if (page->access != TX_ACCESS_SEQUENTIAL &&
               (layout->tiled || layout->method != TX_TIFF_STORED)) {
        page->access = TX_ACCESS_BLOCKS;
        int width = (int)tx_round_up(layout->block_width, TX_MAX(page->block_width, 1));
        int height = (int)tx_round_up(layout->block_height, TX_MAX(page->block_height, 1));
        page->block_width = TX_MIN(width, page->image.width);
        page->block_height = TX_MIN(height, page->image.height);
    }
}

static void describe_page(struct tiff_page *page)
{
    const struct tx_tiff_layout *layout = &page->raster->layout;
    page->page = (struct tx_page){
        .image = layout->image,
        .access = TX_ACCESS_DIRECT,
        .read = read_page,
        .close = close_page,
        .encoding = layout->encoding,
        .uncompressed_tiff = layout->compression == COMPRESSION_NONE,
        .predicted = layout->predictor == PREDICTOR_FLOATINGPOINT,
        .plain_strips = !layout->tiled && (layout->compression == COMPRESSION_LZW ||
                                           layout->compression == COMPRESSION_PACKBITS ||
                                           (layout->method == TX_TIFF_INFLATE &&
                                            layout->predictor == PREDICTOR_NONE)),
        .tile_width = layout->tiled ? layout->block_width : 0,
        .tile_height = layout->tiled ? layout->block_height : 0,
    };
    page->page.image.metadata = page->metadata;
    if (!page->raster->input->salvage && tx_tiff_describe_packed(layout, &page->page))
        page->page.read_packed = read_packed;
    limit_access(&page->page, layout);
    if (layout->image.mask)
        limit_access(&page->page, &page->mask.layout);
}

static bool gives_meaning(int id)
{
    static const int ids[] = {
        TIFFTAG_BITSPERSAMPLE, TIFFTAG_SAMPLEFORMAT,      TIFFTAG_EXTRASAMPLES,
        TIFFTAG_COLORMAP,      TIFFTAG_IMAGEDESCRIPTION,  TIFFTAG_ICCPROFILE,
        TIFFTAG_JPEGTABLES,    TIFFTAG_YCBCRCOEFFICIENTS, TIFFTAG_REFERENCEBLACKWHITE,
        TX_TAG_GEO_SCALE,      TX_TAG_GEO_TIE_POINTS,     TX_TAG_GEO_MATRIX,
        TX_TAG_GEO_KEYS,       TX_TAG_GEO_DOUBLES,        TX_TAG_GEO_TEXT,
        TX_TAG_GEO_RPC,        TX_TAG_GDAL_METADATA,      TX_TAG_GDAL_NODATA,
        TX_TAG_IMAGEJ_SIZES,   TX_TAG_IMAGEJ_BLOCKS};
    for (size_t i = 0; i < TX_COUNT(ids); i++)
        if (ids[i] == id)
            return true;
    return false;
}

/* libtiff would go on without a tag that the file's end has cut off. A lesser tag that points far
 * outside is a writer's slip, and only that tag is lost. */
static bool read_directory(const struct tiff_reader *reader, uint64_t offset,
                           struct tx_directory *directory, struct tx_error *err)
{
    if (!tx_directory_read(&reader->container, offset, directory, err))
        return false;
    uint64_t size = reader->container.size;
    int kept = 0;
    for (int i = 0; i < directory->count; i++) {
        struct tx_entry entry = directory->entries[i];
        uint64_t start = tx_entry_offset(&reader->container, &entry);
        bool cut = start && (start > size || tx_entry_size(&entry) > size - start) &&
                   (gives_meaning(entry.id) || (start <= size + 1 && tx_tag_is_read(entry.id)));
        if (!cut) {
            directory->entries[kept++] = entry;
        } else if (!tx_fail(err, "truncated: the file ends before its tag %d does", entry.id) &&
                   !tx_salvages_without(reader->input, "that tag", err)) {
            tx_directory_free(directory);
            return false;
        }
    }
    directory->count = kept;
    return true;
}

/* `offset` is 0 for the mask beside the file. */
static bool open_mask(const struct tiff_reader *reader, uint64_t offset, struct tiff_page *page,
                      struct tx_error *err)
{
    struct tx_directory directory;
    if (!(offset ? tx_directory_read(&reader->container, offset, &directory, err)
                 : tx_directory_read(&reader->mask_container,
                                     reader->mask_container.first_directory, &directory, err)))
        return false;
    bool ok = tx_tiff_raster_open(&page->mask, offset ? reader->input : &reader->mask_input,
                                  &directory, false, reader->memory, err);
    tx_directory_free(&directory);
    const struct tx_image *mask = &page->mask.layout.image, *image = &page->raster->layout.image;
    if (ok && !offset && mask->channels > 1)
        return tx_fail(err, "its .msk has a mask for each band, but texel takes only one for all");
    return ok && ((mask->width == image->width && mask->height == image->height) ||
                  tx_fail(err, "damaged: its mask has another size than the image"));
}

static bool load_page(const struct tiff_reader *reader, int index, struct tiff_page *page,
                      struct tx_error *err)
{
    struct tx_tiff_page_place place = reader->index.pages[index];
    struct tx_directory directory;
    if (!read_directory(reader, place.directory, &directory, err))
        return false;
    page->raster = &page->own_raster;
    bool masked = place.mask || (index == 0 && reader->mask_input.fd >= 0);
    bool ok =
        tx_tiff_raster_open(page->raster, reader->input, &directory, masked, reader->memory, err) &&
        (!masked || open_mask(reader, place.mask, page, err)) &&
        tx_metadata_create(&page->metadata, err) &&
        tx_metadata_read_directory(page->metadata, &directory, err);
    tx_directory_free(&directory);
    if (ok) {
        tx_metadata_join_stack(page->metadata, reader->stack, index);
        describe_page(page);
        if (page->raster->layout.photometric == PHOTOMETRIC_LOGLUV)
            tx_notice(reader->input->path,
                      "LogLuv is read as the bands X, Y and Z of CIE XYZ, not as RGB");
        ok = index > 0 || tx_sidecars_read(reader->input->path, reader->input->sidecars,
                                           page->metadata, &page->page.image, err);
        page->page.image.orientation = tx_metadata_orientation(page->metadata);
    }
    return ok;
}

static uint64_t frame_size(const struct tx_tiff_layout *layout)
{
    return layout->sizes[0] * layout->planes;
}

static bool open_page(struct tx_reader *base, int index, struct tx_page **result,
                      struct tx_error *err)
{
    struct tiff_reader *reader = (struct tiff_reader *)base;
    struct tiff_page *page = calloc(1, sizeof *page);
    if (!page)
        return tx_fail_memory(err);
    if (reader->first_frame) {
        page->page = reader->first_frame->page;
        page->raster = reader->first_frame->raster;
        page->shift = index * frame_size(&page->raster->layout);
    } else if (!load_page(reader, index, page, err)) {
        close_page(&page->page);
        return false;
    }
    *result = &page->page;
    return true;
}

static void close_reader(struct tx_reader *base)
{
    struct tiff_reader *reader = (struct tiff_reader *)base;
    if (reader->first_frame)
        close_page(&reader->first_frame->page);
    if (reader->mask_input.fd >= 0)
        close(reader->mask_input.fd);
    tx_stack_free(reader->stack);
    tx_shape_free(&base->shape);
    free(reader->index.pages);
    free(reader);
}

/* ImageJ, MetaMorph and tifffile may store a stack as one directory and the frames back to back.
 * But a page that another program has cut from a stack may carry the same claim; it is told by
 * having nothing, or its own directory, where the second frame would be. */
static bool find_frames(struct tiff_reader *reader, int claimed, struct tx_error *err)
{
    struct tx_page *first;
    if (!open_page(&reader->reader, 0, &first, err))
        return false;
    struct tiff_page *page = (struct tiff_page *)first;
    const struct tx_tiff_layout *layout = &page->raster->layout;
    bool ok = true;
    if (layout->method == TX_TIFF_STORED && !layout->tiled && layout->down == 1 &&
        layout->offsets[0] && !layout->image.mask) {
        uint64_t start = layout->offsets[0], size = frame_size(layout);
        uint64_t directory = reader->index.pages[0].directory;
        uint64_t end = directory > start ? directory : reader->input->size;
        uint64_t present = end > start ? (end - start) / size : 0;
        bool cut = present < (uint64_t)claimed && directory < start && end > start + size + 16;
        if (cut)
            ok = tx_fail(err, "truncated: the file ends after %d of its %d pages", (int)present,
                         claimed) ||
                 tx_salvages_without(reader->input, "the others", err);
        if (ok && (cut || present >= (uint64_t)claimed)) {
            reader->first_frame = page;
            reader->reader.shape.page_count = cut ? (int)present : claimed;
            return reader->reader.shape.page_count <= TX_MAX_PAGES ||
                   tx_fail(err, "it is past the limit of 1,000,000 pages");
        }
    }
    close_page(first);
    return ok;
}

static bool read_stack(struct tiff_reader *reader, struct tx_error *err)
{
    struct tx_directory first;
    if (!read_directory(reader, reader->index.pages[0].directory, &first, err))
        return false;
    int claimed;
    bool ok = tx_stack_read(&first, &reader->stack, &claimed, err) &&
              (reader->index.count > 1 || claimed <= 1 || find_frames(reader, claimed, err)) &&
              tx_stack_place_pages(reader->stack, &reader->reader.shape, reader->input->path, err);
    tx_directory_free(&first);
    return ok;
}

static bool open_mask_file(struct tiff_reader *reader, struct tx_error *err)
{
    const struct tx_input *input = reader->input;
    char name[PATH_MAX];
    if (!(input->sidecars & 1U << TX_SIDECAR_MASK) ||
        !tx_sidecar_find(input->path, TX_SIDECAR_MASK, name))
        return true;
    struct stat status;
    int fd = reader->mask_input.fd = open(name, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) != 0)
        return tx_fail(err, "cannot open its .msk: %s", strerror(errno));
    reader->mask_input =
        (struct tx_input){fd, (uint64_t)status.st_size, input->path, 0, input->salvage};
    reader->mask_container = (struct tx_container){.fd = fd, .size = reader->mask_input.size};
    reader->index.pages_differ = true;
    return tx_container_open(&reader->mask_container, err) ||
           tx_fail(err, "its .msk is not a TIFF");
}

static bool open_reader(const struct tx_input *input, const struct tx_read_options *options,
                        struct tx_reader **result, struct tx_error *err)
{
    struct tiff_reader *reader = malloc(sizeof *reader);
    if (!reader)
        return tx_fail_memory(err);
    *reader = (struct tiff_reader){
        .reader = {.format = &tx_tiff_format, .open_page = open_page, .close = close_reader},
        .input = input,
        .memory = options->memory,
        .container = {.fd = input->fd, .size = input->size},
        .mask_input.fd = -1,
    };
    bool ok = tx_container_open(&reader->container, err) &&
              tx_tiff_index_read(input, &reader->container, &reader->index, err) &&
              open_mask_file(reader, err);
    reader->reader.shape.page_count = reader->index.count;
    reader->reader.shape.has_levels =
        reader->index.has_overviews || input->sidecars & 1U << TX_SIDECAR_OVERVIEWS;
    reader->reader.other_images =
        reader->index.has_pictures ? "the slide's thumbnail, label and macro image" : NULL;
    reader->reader.shape.pages_alike = !reader->index.pages_differ;
    if (!ok || !read_stack(reader, err)) {
        close_reader(&reader->reader);
        return false;
    }
    *result = &reader->reader;
    return true;
}

const struct tx_format tx_tiff_format = {
    "tiff",
    {"tif", "tiff", "btf"},
    {"TIFF", TX_EVERY_TYPE, .pages = true, .masks = true, .compression = true, .tiles = true,
     .palettes = TX_OPAQUE_PALETTES, .metadata = TX_TIFF_METADATA},
    recognise,
    open_reader,
    tx_tiff_open_writer,
};
