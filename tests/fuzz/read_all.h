/* Reads a file that lies in memory. Any result will do, but a failure must name its cause. */
#pragma once

#include "base/io.h"
#include "format/format.h"
#include "tests/unit/expect.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline bool read_page(struct tx_page *page, struct tx_error *err)
{
    const struct tx_image *image = &page->image;
    size_t row_size = tx_image_row_size(image);
    int rows = TX_MIN(image->height, 11);
    if (row_size * image->height > 16 << 20)
        return true;
    struct tx_buffer band = {0};
    bool ok = tx_buffer_reserve(&band, row_size * rows, err);
    for (int y = 0; ok && y < image->height; y += rows)
        ok = page->read(page, (struct tx_rect){0, y, image->width, TX_MIN(rows, image->height - y)},
                        band.data, row_size, err);
    tx_buffer_free(&band);
    return ok;
}

static inline void read_all(const struct tx_format *format, struct tx_read_options options,
                            const uint8_t *data, size_t size)
{
    struct tx_error err = {0};
    struct tx_input input = {memfd_create("input", 0), size, "input", 0, size % 3 == 0};
    EXPECT(tx_write_at(input.fd, data, size, 0, &err));
    options.memory = 32 << 20;
    struct tx_reader *reader;
    bool ok = format->open_reader(&input, &options, &reader, &err);
    if (ok) {
        struct tx_page *page;
        EXPECT(reader->open_page(reader, reader->shape.page_count - 1, &page, &err));
        ok = read_page(page, &err);
        page->close(page);
        reader->close(reader);
    }
    EXPECT(ok || err.cause[0]);
    close(input.fd);
}

static inline const char *pick_axes(uint8_t choice)
{
    static const char *const axes[] = {NULL,  "hw",  "wh",   "chw", "hcw",
                                       "phw", "hwp", "pchw", "cwhp"};
    return axes[choice % TX_COUNT(axes)];
}
