#include "format/format.h"
#include "format/tiff.h"
#include "format/tiff_index.h"
#include "format/tiff_raster.h"
#include "meta/content.h"
#include "meta/stack.h"

#include <stdlib.h>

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

    struct tiff_page *first_frame; /* not NULL if all pages lie behind one directory */
};

bool tx_tiff_recognise(const uint8_t *head, size_t size)
{
    static const char magic[][4] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
    for (size_t i = 0; i < TX_COUNT(magic); i++)
        if (size >= sizeof magic[i] && memcmp(head, magic[i], sizeof magic[i]) == 0)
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
        .tile_width = layout->tiled ? layout->block_width : 0,
        .tile_height = layout->tiled ? layout->block_height : 0,
    };
    page->page.image.metadata = page->metadata;
    page->page.image.orientation = tx_metadata_orientation(page->metadata);
    limit_access(&page->page, layout);
    if (layout->image.mask)
        limit_access(&page->page, &page->mask.layout);
}

static bool open_mask(const struct tiff_reader *reader, uint64_t offset, struct tiff_page *page,
                      struct tx_error *err)
{
    struct tx_directory directory;
    if (!tx_directory_read(&reader->container, offset, &directory, err))
        return false;
    bool ok =
        tx_tiff_raster_open(&page->mask, reader->input, &directory, false, reader->memory, err);
    tx_directory_free(&directory);
    const struct tx_image *mask = &page->mask.layout.image, *image = &page->raster->layout.image;
    return ok && ((mask->width == image->width && mask->height == image->height) ||
                  tx_fail(err, "damaged: its mask has another size than the image"));
}

static bool load_page(const struct tiff_reader *reader, int index, struct tiff_page *page,
                      struct tx_error *err)
{
    struct tx_tiff_page_place place = reader->index.pages[index];
    struct tx_directory directory;
    if (!tx_directory_read(&reader->container, place.directory, &directory, err))
        return false;
    page->raster = &page->own_raster;
    bool ok = tx_tiff_raster_open(page->raster, reader->input, &directory, place.mask != 0,
                                  reader->memory, err) &&
              (!place.mask || open_mask(reader, place.mask, page, err)) &&
              tx_metadata_create(&page->metadata, err) &&
              tx_metadata_read_directory(page->metadata, &directory, err);
    tx_directory_free(&directory);
    if (ok) {
        tx_metadata_join_stack(page->metadata, reader->stack, index);
        describe_page(page);
        if (page->raster->layout.photometric == PHOTOMETRIC_LOGLUV)
            tx_notice(reader->input->path,
                      "LogLuv is read as the bands X, Y and Z of CIE XYZ, not as RGB");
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
    tx_stack_free(reader->stack);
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
        if ((end - start) / size >= (uint64_t)claimed) {
            reader->first_frame = page;
            reader->reader.page_count = claimed;
            return claimed <= TX_MAX_PAGES ||
                   tx_fail(err, "it is past the limit of 1,000,000 pages");
        }
        if (directory < start && end - start > size + 16)
            ok = tx_fail(err, "truncated: the file ends before the last of its %d pages", claimed);
    }
    close_page(first);
    return ok;
}

static bool read_stack(struct tiff_reader *reader, struct tx_error *err)
{
    struct tx_directory first;
    if (!tx_directory_read(&reader->container, reader->index.pages[0].directory, &first, err))
        return false;
    int claimed;
    bool ok = tx_stack_read(&first, &reader->stack, &claimed, err) &&
              (reader->index.count > 1 || claimed <= 1 || find_frames(reader, claimed, err)) &&
              tx_stack_place_pages(reader->stack, reader->reader.page_count, err);
    tx_directory_free(&first);
    return ok;
}

bool tx_tiff_open_reader(const struct tx_input *input, const struct tx_read_options *options,
                         struct tx_reader **result, struct tx_error *err)
{
    struct tiff_reader *reader = malloc(sizeof *reader);
    if (!reader)
        return tx_fail_memory(err);
    *reader = (struct tiff_reader){
        .reader = {.format = &tx_formats[TX_FORMAT_TIFF],
                   .open_page = open_page,
                   .close = close_reader},
        .input = input,
        .memory = options->memory,
        .container = {.fd = input->fd, .size = input->size},
    };
    bool ok = tx_container_open(&reader->container, err) &&
              tx_tiff_index_read(&reader->container, &reader->index, err);
    reader->reader.page_count = reader->index.count;
    reader->reader.has_overviews = reader->index.has_overviews;
    reader->reader.pages_alike = !reader->index.pages_differ;
    if (!ok || !read_stack(reader, err)) {
        close_reader(&reader->reader);
        return false;
    }
    *result = &reader->reader;
    return true;
}
