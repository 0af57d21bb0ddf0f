/* The file formats, behind one interface. */
#pragma once

#include "base/holds.h"
#include "format/reader.h"
#include "format/writer.h"

/* A row for each format, whose folder defines tx_NAME_format. */
#define TX_FORMATS(ROW)                                                     \
    ROW(png, "8 or 16 bits, grey or RGB, with alpha; or a palette")         \
    ROW(tiff, "any type, channels and pages")                               \
    ROW(jpeg, "8 bits, grey or RGB; lossy")                                 \
    ROW(webp, "8 bits, RGB with alpha; lossless unless --quality is given") \
    ROW(npy, "a NumPy array")                                               \
    ROW(raw, "packed samples and nothing else")

struct tx_format {
    const char *name;          /* for --format */
    const char *extensions[4]; /* without the dot; the first is given to outputs; NULL ends them */
    struct tx_holds holds;

    /* Whether a file that starts with these bytes has this format. NULL for raw dumps. */
    bool (*recognise)(const uint8_t *head, size_t size);
    bool (*open_reader)(const struct tx_input *input, const struct tx_read_options *options,
                        struct tx_reader **reader, struct tx_error *err);
    bool (*open_writer)(const struct tx_output_file *file, const struct tx_write_options *options,
                        struct tx_writer **writer, struct tx_error *err);
};

#define TX_DECLARE_FORMAT(name, summary) extern const struct tx_format tx_##name##_format;
TX_FORMATS(TX_DECLARE_FORMAT)

/* Ends with NULL. */
extern const struct tx_format *const tx_formats[];

/* A memory dump shows nothing of its layout, so --raw must describe it. Takes NULL too. */
static inline bool tx_is_dump(const struct tx_format *format)
{
    return format && !format->recognise;
}

/* "PNG, TIFF, .npy and raw", with `last` for " and "; or only those that are recognised. */
struct tx_format_titles {
    char text[128];
};
struct tx_format_titles tx_format_titles(const char *last, bool with_dumps);

/* The format that the extension of `path` names, in any letter case, or NULL. */
const struct tx_format *tx_format_of_name(const char *path);

/* Whether the extension names a well-known image format that texel does not have. */
bool tx_is_foreign_image(const char *path);

/* The format that a file's first bytes show, or NULL. */
const struct tx_format *tx_format_of_content(int fd);

/* Opens a file by its content, or as a raw dump if options->raw describes one. `input` and
 * `options` must outlive the reader. */
bool tx_reader_open(const struct tx_input *input, const struct tx_read_options *options,
                    struct tx_reader **reader, struct tx_error *err);
bool tx_fail_foreign(const char *path, struct tx_error *err);

/* Which of --raw and --axes apply to a format, as bits. */
enum { TX_TAKES_RAW = 1, TX_TAKES_AXES = 2, TX_TAKES_NEITHER = 4 };
static inline unsigned tx_format_takes(const struct tx_format *format)
{
    return TX_TAKES_NEITHER | tx_is_dump(format) * TX_TAKES_RAW |
           format->holds.bare * TX_TAKES_AXES;
}

/* Fails if an option applies to none of the inputs, which together take `formats`. */
bool tx_check_read_options(const struct tx_read_options *options, unsigned formats,
                           struct tx_error *err);

/* The format of a file's content, or NULL. False for a pipe, or a file that cannot be opened. */
bool tx_peek_format(const char *path, const struct tx_format **format);
