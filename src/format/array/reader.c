#include "base/io.h"
#include "codec/predictor.h"
#include "format/array/array.h"

#include <inttypes.h>
#include <stdlib.h>

/* Elements out of order are gathered through a window of the file of at most this size. Reading
 * through a gap costs less than another system call, up to about the other. */
enum { WINDOW_SIZE = 256 << 10, SMALL_GAP = 2 << 10 };

struct array_reader {
    struct tx_reader reader;
    int fd;
    struct tx_array array;
};

struct array_page {
    struct tx_page page;
    const struct array_reader *reader;
    uint64_t offset;
};

/* One axis of a box of elements on its way from the file to memory. */
struct span {
    size_t count;
    uint64_t from; /* the strides */
    size_t to;
};

bool tx_array_check_sizes(const struct tx_array *array, struct tx_error *err)
{
    const int64_t *sizes = array->sizes;
    if (sizes[TX_ARRAY_PAGE] < 1)
        return tx_fail(err, "the array is empty: it has no pages");
    if (sizes[TX_ARRAY_PAGE] > TX_MAX_PAGES)
        return tx_fail(err, "%" PRId64 " pages are past the limit of 1,000,000 pages",
                       sizes[TX_ARRAY_PAGE]);
    if (sizes[TX_ARRAY_CHANNEL] > TX_MAX_CHANNELS)
        return tx_fail(
            err,
            "%" PRId64 " channels are past the limit of 1,024 channels; an array is "
            "height x width x channels, so transpose it, or name an input's axes with --axes",
            sizes[TX_ARRAY_CHANNEL]);
    return tx_check_size(sizes[TX_ARRAY_WIDTH], sizes[TX_ARRAY_HEIGHT], sizes[TX_ARRAY_CHANNEL],
                         err);
}

TX_KERNEL void copy_elements(uint8_t *dst, const uint8_t *src, struct span span, size_t size)
{
    for (size_t i = 0; i < span.count; i++)
        memcpy(dst + i * span.to, src + i * span.from, size);
}

static bool narrow_elements(const struct tx_array *array, uint8_t *dst, const uint8_t *src,
                            struct span span, struct tx_error *err)
{
    for (size_t i = 0; i < span.count; i++) {
        uint64_t wide;
        memcpy(&wide, src + i * span.from, sizeof wide);
        wide = array->big_endian ? __builtin_bswap64(wide) : wide;
        if (array->type == TX_U32 && wide > UINT32_MAX)
            return tx_fail(err, "the 64-bit integer %" PRIu64 " does not fit u32; save it as f64",
                           wide);
        if (array->type == TX_I32 && (int64_t)wide != (int32_t)wide)
            return tx_fail(err, "the 64-bit integer %" PRId64 " does not fit i32; save it as f64",
                           (int64_t)wide);
        memcpy(dst + i * span.to, &(uint32_t){(uint32_t)wide}, sizeof(uint32_t));
    }
    return true;
}

static bool move_elements(const struct tx_array *array, uint8_t *dst, const uint8_t *src,
                          struct span span, struct tx_error *err)
{
    if (array->element == TX_ELEMENT_WIDE)
        return narrow_elements(array, dst, src, span, err);
    size_t size = (size_t)tx_type_size(array->type);
    if (span.from == size && span.to == size)
        memcpy(dst, src, span.count * size);
    else if (size == 1)
        copy_elements(dst, src, span, 1);
    else if (size == 2)
        copy_elements(dst, src, span, 2);
    else if (size == 4)
        copy_elements(dst, src, span, 4);
    else
        copy_elements(dst, src, span, 8);
    return true;
}

static void swap_spans(struct span *a, struct span *b)
{
    struct span first = *a;
    *a = *b;
    *b = first;
}

/* From the window to memory, with the longest side innermost. */
static bool scatter(const struct tx_array *array, uint8_t *dst, const uint8_t *window,
                    const struct span box[3], struct tx_error *err)
{
    struct span order[3] = {box[0], box[1], box[2]};
    for (int i = 1; i < 3; i++)
        if (order[0].count < 16 && order[i].count > order[0].count)
            swap_spans(&order[0], &order[i]);
    for (size_t k = 0; k < order[2].count; k++)
        for (size_t j = 0; j < order[1].count; j++)
            if (!move_elements(array, dst + k * order[2].to + j * order[1].to,
                               window + k * order[2].from + j * order[1].from, order[0], err))
                return false;
    return true;
}

/* The part of a box that one read takes: whole sides from the finest up, until the window is full
 * or a gap is too wide. Gives its extent in the file. */
static size_t choose_part(const struct span box[3], size_t element_size, size_t part[3])
{
    size_t extent = element_size;
    bool whole = true;
    for (int i = 0; i < 3; i++) {
        bool near = whole && box[i].count > 1 && box[i].from <= extent + SMALL_GAP;
        part[i] = near ? TX_MIN(box[i].count, (WINDOW_SIZE - extent) / box[i].from + 1) : 1;
        extent += (part[i] - 1) * box[i].from;
        whole = whole && part[i] == box[i].count;
    }
    return extent;
}

static bool gather_parts(const struct array_reader *reader, uint64_t offset, uint8_t *dst,
                         const struct span box[3], const size_t part[3], uint8_t *window,
                         struct tx_error *err)
{
    for (size_t at[3] = {0}; at[2] < box[2].count;) {
        struct span piece[3];
        uint64_t from = offset;
        size_t to = 0;
        size_t extent = (size_t)tx_array_element_size(&reader->array);
        for (int i = 0; i < 3; i++) {
            piece[i] = (struct span){TX_MIN(part[i], box[i].count - at[i]), box[i].from, box[i].to};
            from += at[i] * box[i].from;
            to += at[i] * box[i].to;
            extent += (piece[i].count - 1) * box[i].from;
        }
        if (!tx_read_at(reader->fd, window, extent, from, err) ||
            !scatter(&reader->array, dst + to, window, piece, err))
            return false;
        for (int i = 0; (at[i] += part[i]) >= box[i].count && i < 2; i++)
            at[i] = 0;
    }
    return true;
}

static bool gather(const struct array_reader *reader, uint64_t offset, uint8_t *dst,
                   struct span box[3], struct tx_error *err)
{
    for (int i = 0; i < 3; i++) /* finest stride first */
        if (box[i % 2].from > box[i % 2 + 1].from)
            swap_spans(&box[i % 2], &box[i % 2 + 1]);
    size_t part[3];
    uint8_t *window = malloc(choose_part(box, (size_t)tx_array_element_size(&reader->array), part));
    bool ok =
        window ? gather_parts(reader, offset, dst, box, part, window, err) : tx_fail_memory(err);
    free(window);
    return ok;
}

static bool read_rows(int fd, uint64_t offset, uint8_t *dst, struct span rows, size_t row_size,
                      struct tx_error *err)
{
    if (rows.from == row_size && rows.to == row_size)
        return tx_read_at(fd, dst, rows.count * row_size, offset, err);
    for (size_t y = 0; y < rows.count; y++)
        if (!tx_read_at(fd, dst + y * rows.to, row_size, offset + y * rows.from, err))
            return false;
    return true;
}

static void to_native(const struct tx_array *array, uint8_t *row, size_t size)
{
    if (array->element == TX_ELEMENT_BOOL)
        for (size_t i = 0; i < size; i++)
            row[i] = row[i] ? UINT8_MAX : 0;
    else if (array->element == TX_ELEMENT_SAMPLE && array->big_endian)
        TX_ISA_PICK(tx_predictor)->swap_bytes(row, row, size, tx_type_size(array->type));
}

static bool read_rect(struct tx_page *page, struct tx_rect rect, uint8_t *dst, size_t pitch,
                      struct tx_error *err)
{
    const struct array_page *self = (const struct array_page *)page;
    const struct tx_array *array = &self->reader->array;
    size_t texel_size = tx_image_texel_size(&page->image);
    size_t row_size = rect.width * texel_size;
    struct span box[3] = {
        {(size_t)page->image.channels, array->strides[TX_ARRAY_CHANNEL],
         (size_t)tx_type_size(array->type)},
        {(size_t)rect.width, array->strides[TX_ARRAY_WIDTH], texel_size},
        {(size_t)rect.height, array->strides[TX_ARRAY_HEIGHT], pitch},
    };
    uint64_t offset = self->offset + rect.x * box[1].from + rect.y * box[2].from;
    bool in_order = array->element != TX_ELEMENT_WIDE && box[1].from == texel_size &&
                    (box[0].count == 1 || box[0].from == box[0].to);
    if (!(in_order ? read_rows(self->reader->fd, offset, dst, box[2], row_size, err)
                   : gather(self->reader, offset, dst, box, err)))
        return false;
    for (int y = 0; y < rect.height; y++)
        to_native(array, dst + y * pitch, row_size);
    return true;
}

static void close_page(struct tx_page *page)
{
    free(page);
}

static bool open_page(struct tx_reader *reader, int index, struct tx_page **page,
                      struct tx_error *err)
{
    struct array_page *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    self->reader = (const struct array_reader *)reader;
    const struct tx_array *array = &self->reader->array;
    self->offset = array->offset + index * array->strides[TX_ARRAY_PAGE];
    self->page = (struct tx_page){
        .image =
            tx_image_plain((int)array->sizes[TX_ARRAY_WIDTH], (int)array->sizes[TX_ARRAY_HEIGHT],
                           (int)array->sizes[TX_ARRAY_CHANNEL], array->type),
        .access = TX_ACCESS_DIRECT,
        .read = read_rect,
        .close = close_page,
        .encoding = "none",
    };
    if (array->element == TX_ELEMENT_BOOL && self->page.image.channels == 1)
        self->page.image.bits = 1;
    *page = &self->page;
    return true;
}

static void close_reader(struct tx_reader *reader)
{
    free(reader);
}

bool tx_array_open_reader(const struct tx_format *format, const struct tx_input *input,
                          const struct tx_array *array, struct tx_reader **reader,
                          struct tx_error *err)
{
    struct array_reader *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    *self = (struct array_reader){
        .reader = {.format = format,
                   .shape.page_count = (int)array->sizes[TX_ARRAY_PAGE],
                   .shape.pages_alike = true,
                   .open_page = open_page,
                   .close = close_reader},
        .fd = input->fd,
        .array = *array,
    };
    *reader = &self->reader;
    return true;
}
