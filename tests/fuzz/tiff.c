/* Reads any bytes as a TIFF. What can be read must survive being written and read again. */
#include "follow_all.h"

#include "base/io.h"
#include "format/format.h"
#include "format/tiff/tiff.h"
#include "input/projection.h"
#include "input/recolour.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MAX_PAGES = 3, MAX_SIZE = 1 << 20 };

static const struct tx_read_options options = {.memory = 16 << 20};
static struct tx_error err;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static bool read_all(struct tx_page *page, struct tx_buffer *samples)
{
    const struct tx_image *image = &page->image;
    size_t pitch = tx_image_row_size(image);
    return pitch * image->height <= MAX_SIZE &&
           tx_buffer_reserve(samples, pitch * image->height, &err) &&
           page->read(page, (struct tx_rect){0, 0, image->width, image->height}, samples->data,
                      pitch, &err);
}

static void write_chunks(struct tx_writer *writer, const struct tx_encoder *encoder,
                         const struct tx_image *image, const uint8_t *samples)
{
    struct tx_buffer rows = {0};
    struct tx_chunk chunk = {0};
    size_t texel = tx_image_texel_size(image), pitch = tx_image_row_size(image);
    for (int y = 0; y < image->height; y += encoder->chunk_height) {
        for (int x = 0; x < image->width; x += encoder->chunk_width) {
            struct tx_rect rect = {x, y, TX_MIN(encoder->chunk_width, image->width - x),
                                   TX_MIN(encoder->chunk_height, image->height - y)};
            size_t row = rect.width * texel;
            require(tx_buffer_reserve(&rows, row * rect.height, &err));
            tx_copy_rows(rows.data, row, samples + y * pitch + x * texel, pitch, row, rect.height);
            require(encoder->encode(encoder, rect, &rows, &chunk, &err) &&
                    writer->put(writer, &chunk, &err));
        }
    }
    tx_buffer_free(&rows);
    tx_buffer_free(&chunk.bytes);
}

static void write_tiff(int fd, const struct tx_image *image, const uint8_t *samples, size_t choice)
{
    static const enum tx_compression kinds[] = {TX_COMPRESS_NONE, TX_COMPRESS_FAST,
                                                TX_COMPRESS_LZW};
    int tile =
        choice % 2 && image->channels < 8 && TX_MAX(image->width, image->height) < 1000 ? 32 : 0;
    struct tx_write_options encoding = {.compression = kinds[choice % TX_COUNT(kinds)],
                                        .tile_width = tile,
                                        .tile_height = tile,
                                        .input_predicted = choice & 1,
                                        .stays_plain = choice & 2};
    struct tx_writer *writer;
    struct tx_encoder *encoder;
    require(tx_tiff_open_writer(&(struct tx_output_file){.fd = fd, .page_count = 1}, &encoding,
                                &writer, &err));
    require(writer->plan_page(writer, image, 0, &encoder, &err) &&
            writer->begin_page(writer, encoder, &err));
    write_chunks(writer, encoder, image, samples);
    require(writer->end_page(writer, &err) && writer->finish(writer, &err));
    encoder->close(encoder);
    writer->close(writer);
}

static void round_trip(struct tx_image image, const uint8_t *samples, size_t choice)
{
    int fd = memfd_create("output", 0);
    image.metadata = NULL;
    write_tiff(fd, &image, samples, choice);

    struct tx_input input = {fd, (uint64_t)lseek(fd, 0, SEEK_END), NULL, 0, false};
    struct tx_reader *reader;
    struct tx_page *page;
    struct tx_buffer again = {0};
    require(tx_tiff_format.open_reader(&input, &options, &reader, &err));
    require(reader->open_page(reader, 0, &page, &err));
    require(page->image.channels == image.channels && read_all(page, &again));
    require(memcmp(again.data, samples, tx_image_row_size(&image) * image.height) == 0);
    tx_buffer_free(&again);
    page->close(page);
    reader->close(reader);
    close(fd);
}

static void read_page(struct tx_reader *reader, int index, size_t choice)
{
    struct tx_page *page;
    struct tx_buffer samples = {0};
    if (!reader->open_page(reader, index, &page, &err))
        return;
    follow_all(&page->image, index, reader->shape.page_count);
    if (page->image.model == TX_MODEL_PALETTE && choice % 5 < 2)
        require(tx_page_expand(&page, &err));
    if (page->image.model >= TX_MODEL_CMYK && choice % 5 < 2)
        require(tx_page_to_srgb(&page, NULL, &err));
    if (read_all(page, &samples))
        round_trip(page->image, samples.data, choice);
    tx_buffer_free(&samples);
    page->close(page);
}

static void project(struct tx_reader *reader, enum tx_projection projection)
{
    struct tx_page *page;
    struct tx_buffer samples = {0};
    if (!tx_page_project(reader, 0, 2, 1, projection, options.memory, &page, &err))
        return;
    read_all(page, &samples);
    tx_buffer_free(&samples);
    page->close(page);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tx_input input = {memfd_create("input", 0), size, NULL, 0, size % 3 == 0};
    struct tx_reader *reader;
    require(tx_write_at(input.fd, data, size, 0, &err));
    if (tx_tiff_format.recognise(data, size) &&
        tx_tiff_format.open_reader(&input, &options, &reader, &err)) {
        for (int index = 0; index < TX_MIN(reader->shape.page_count, MAX_PAGES); index++)
            read_page(reader, index, size);
        if (reader->shape.page_count > 1)
            project(reader, size % 2 ? TX_PROJECT_MAX : TX_PROJECT_MEAN);
        reader->close(reader);
    }
    close(input.fd);
    return 0;
}
