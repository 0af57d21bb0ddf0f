#include "base/io.h"
#include "format/array/array.h"

#include <stdlib.h>

enum { CHUNK_SIZE = 512 << 10 };

struct array_encoder {
    struct tx_encoder encoder;
    const struct tx_image *image;
};

struct array_writer {
    struct tx_writer writer;
    struct tx_output_file file;
    tx_array_header *header;
    struct tx_image first; /* only its shape; the width is 0 until a page is planned */
    uint64_t size;
};

static bool encode(const struct tx_encoder *encoder, struct tx_rect rect, struct tx_buffer *samples,
                   struct tx_chunk *chunk, struct tx_error *)
{
    const struct tx_image *image = ((const struct array_encoder *)encoder)->image;
    tx_chunk_take(chunk, samples, rect.height * tx_image_row_size(image));
    return true;
}

static void close_encoder(struct tx_encoder *encoder)
{
    free(encoder);
}

static bool plan_page(struct tx_writer *writer, const struct tx_image *image, int,
                      struct tx_encoder **encoder, struct tx_error *err)
{
    struct tx_image *first = &((struct array_writer *)writer)->first;
    if (first->width == 0)
        *first = tx_image_plain(image->width, image->height, image->channels, image->type);
    if (image->width != first->width || image->height != first->height ||
        image->channels != first->channels || image->type != first->type)
        return tx_fail(
            err,
            "one array cannot hold pages of both %dx%dx%d %s and %dx%dx%d %s; pick pages "
            "with --page, or write TIFF",
            first->width, first->height, first->channels, tx_type_names[first->type], image->width,
            image->height, image->channels, tx_type_names[image->type]);

    struct array_encoder *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    int rows = (int)(CHUNK_SIZE / tx_image_row_size(image));
    *self = (struct array_encoder){
        .encoder = {.chunk_width = image->width,
                    .chunk_height = TX_CLAMP(rows, 1, image->height),
                    .encode = encode,
                    .close = close_encoder},
        .image = image,
    };
    *encoder = &self->encoder;
    return true;
}

static bool append(struct array_writer *self, const void *data, size_t size, struct tx_error *err)
{
    self->size += size;
    return tx_write_at(self->file.fd, data, size, self->size - size, err);
}

static bool begin_page(struct tx_writer *writer, struct tx_encoder *, struct tx_error *err)
{
    struct array_writer *self = (struct array_writer *)writer;
    if (!self->header || self->size)
        return true;
    char header[TX_ARRAY_HEADER_SIZE];
    return append(self, header, self->header(header, &self->first, self->file.page_count), err);
}

static bool put(struct tx_writer *writer, struct tx_chunk *chunk, struct tx_error *err)
{
    return append((struct array_writer *)writer, chunk->bytes.data, chunk->size, err);
}

static bool write_nothing(struct tx_writer *, struct tx_error *)
{
    return true;
}

static void close_writer(struct tx_writer *writer)
{
    free(writer);
}

bool tx_array_open_writer(const struct tx_output_file *file, tx_array_header *header,
                          struct tx_writer **writer, struct tx_error *err)
{
    struct array_writer *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    *self = (struct array_writer){
        .writer = {plan_page, begin_page, put, write_nothing, write_nothing, close_writer},
        .file = *file,
        .header = header,
    };
    *writer = &self->writer;
    return true;
}
