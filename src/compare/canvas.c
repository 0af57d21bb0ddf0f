#include "compare/canvas.h"

#include "base/safe/output.h"
#include "format/format.h"
#include "input/file.h"
#include "meta/core/content.h"

#include <sys/stat.h>

static const struct tx_text signature = {.keyword = "Software", .text = "texel compare"};

/* Five dots by seven, a row to each number, drawn at twice that size. */
static const char letters[] = "0123456789+-.exACDEFILNPRTUX";
static const uint8_t glyphs[][7] = {
    {14, 17, 19, 21, 25, 17, 14}, {4, 12, 4, 4, 4, 4, 14},      {14, 17, 1, 2, 4, 8, 31},
    {30, 1, 1, 14, 1, 1, 30},     {2, 6, 10, 18, 31, 2, 2},     {31, 16, 30, 1, 1, 17, 14},
    {6, 8, 16, 30, 17, 17, 14},   {31, 1, 2, 4, 8, 8, 8},       {14, 17, 17, 14, 17, 17, 14},
    {14, 17, 17, 15, 1, 2, 12},   {0, 4, 4, 31, 4, 4, 0},       {0, 0, 0, 31, 0, 0, 0},
    {0, 0, 0, 0, 0, 12, 12},      {0, 0, 14, 17, 31, 16, 14},   {0, 0, 17, 10, 4, 10, 17},
    {14, 17, 17, 31, 17, 17, 17}, {14, 17, 16, 16, 16, 17, 14}, {30, 17, 17, 17, 17, 17, 30},
    {31, 16, 16, 30, 16, 16, 31}, {31, 16, 16, 30, 16, 16, 16}, {14, 4, 4, 4, 4, 4, 14},
    {16, 16, 16, 16, 16, 16, 31}, {17, 25, 25, 21, 19, 19, 17}, {30, 17, 17, 30, 16, 16, 16},
    {30, 17, 17, 30, 20, 18, 17}, {31, 4, 4, 4, 4, 4, 4},       {17, 17, 17, 17, 17, 17, 14},
    {17, 17, 10, 4, 10, 17, 17}};

void tx_fill_rect(struct tx_canvas *canvas, struct tx_rect rect, const uint8_t colour[3])
{
    for (int y = TX_MAX(rect.y, 0); y < TX_MIN(rect.y + rect.height, canvas->height); y++)
        for (int x = TX_MAX(rect.x, 0); x < TX_MIN(rect.x + rect.width, canvas->width); x++)
            memcpy(canvas->rgb + 3 * ((size_t)y * canvas->width + x), colour, 3);
}

void tx_draw_text(struct tx_canvas *canvas, int x, int y, const char *text, const uint8_t colour[3])
{
    for (; *text; text++, x += TX_GLYPH_WIDTH) {
        const char *letter = strchr(letters, *text);
        for (int row = 0; letter && row < 7; row++)
            for (int column = 0; column < 5; column++)
                if (glyphs[letter - letters][row] & 16 >> column)
                    tx_fill_rect(canvas, (struct tx_rect){x + 2 * column, y + 2 * row, 2, 2},
                                 colour);
    }
}

static bool put_bands(const struct tx_canvas *canvas, struct tx_writer *writer,
                      const struct tx_encoder *encoder, struct tx_error *err)
{
    struct tx_buffer samples = {0};
    struct tx_chunk chunk = {0};
    size_t row_size = 3 * (size_t)canvas->width;
    bool ok = true;
    for (int y = 0; ok && y < canvas->height; y += encoder->chunk_height) {
        struct tx_rect rect = {0, y, canvas->width,
                               TX_MIN(encoder->chunk_height, canvas->height - y)};
        ok = tx_buffer_reserve(&samples, row_size * rect.height, err);
        if (ok)
            memcpy(samples.data, canvas->rgb + y * row_size, row_size * rect.height);
        ok = ok && encoder->encode(encoder, rect, &samples, &chunk, err) &&
             writer->put(writer, &chunk, err);
    }
    tx_buffer_free(&samples);
    tx_buffer_free(&chunk.bytes);
    return ok;
}

static bool encode(const struct tx_canvas *canvas, const struct tx_output *output,
                   struct tx_error *err)
{
    const struct tx_format *format = tx_format_of_name(output->path);
    format = format ? format : &tx_png_format;
    struct tx_image image = tx_image_plain(canvas->width, canvas->height, 3, TX_U8);
    struct tx_text text = signature;
    struct tx_metadata metadata = {.texts = &text, .text_count = 1};
    image.metadata = &metadata;
    struct tx_output_file file = {output->fd, output->path, 1,
                                  tx_image_row_size(&image) * image.height};
    struct tx_writer *writer;
    struct tx_encoder *encoder = NULL;
    if (!format->open_writer(&file, &(struct tx_write_options){.memory = SIZE_MAX}, &writer, err))
        return false;
    bool ok = writer->plan_page(writer, &image, 0, &encoder, err) &&
              writer->begin_page(writer, encoder, err) && put_bands(canvas, writer, encoder, err) &&
              writer->end_page(writer, err) && writer->finish(writer, err);
    if (encoder)
        encoder->close(encoder);
    writer->close(writer);
    return ok;
}

bool tx_save_canvas(const struct tx_canvas *canvas, const char *path, const char *temp,
                    struct tx_error *err)
{
    struct tx_output output;
    bool ok = tx_output_open(&output, path, temp, err) && encode(canvas, &output, err) &&
              tx_output_commit(&output, err);
    tx_output_close(&output);
    return ok || tx_blame(err, path);
}

static bool is_signed(const struct tx_metadata *metadata)
{
    return metadata && metadata->text_count == 1 &&
           strcmp(metadata->texts->keyword, signature.keyword) == 0 &&
           strcmp(metadata->texts->text, signature.text) == 0;
}

bool tx_is_saved_canvas(const char *path, size_t memory)
{
    struct stat status;
    struct tx_job_spec spec = {.read.memory = memory};
    struct tx_file *file;
    struct tx_page *page;
    struct tx_error ignored;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !tx_file_open(path, true, &spec, NULL, &file, &ignored))
        return false;
    bool opened = file->reader->open_page(file->reader, 0, &page, &ignored);
    bool own = opened && is_signed(page->image.metadata);
    if (opened)
        page->close(page);
    tx_file_release(file);
    return own;
}
