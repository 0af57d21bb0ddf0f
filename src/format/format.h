/* The file formats, behind one interface. A new format is one row of tx_formats. */
#pragma once

#include "format/reader.h"
#include "format/writer.h"

struct tx_format {
    const char *name;          /* for --format */
    const char *extensions[4]; /* without the dot; the first is given to outputs; NULL ends them */

    /* Whether a file that starts with these bytes has this format. NULL for raw dumps. */
    bool (*recognise)(const uint8_t *head, size_t size);
    bool (*open_reader)(const struct tx_input *input, const struct tx_read_options *options,
                        struct tx_reader **reader, struct tx_error *err);
    bool (*open_writer)(const struct tx_output_file *file, const struct tx_write_options *options,
                        struct tx_writer **writer, struct tx_error *err);
};

enum tx_format_id { TX_FORMAT_PNG, TX_FORMAT_TIFF, TX_FORMAT_NPY, TX_FORMAT_RAW, TX_FORMAT_COUNT };

extern const struct tx_format tx_formats[TX_FORMAT_COUNT];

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

static inline unsigned tx_format_bit(const struct tx_format *format)
{
    return 1U << (format - tx_formats);
}

/* Fails if an option applies to none of the inputs, whose formats' bits are given. */
bool tx_check_read_options(const struct tx_read_options *options, unsigned formats,
                           struct tx_error *err);

/* The format of a file's content, or NULL. False for a pipe, or a file that cannot be opened. */
bool tx_peek_format(const char *path, const struct tx_format **format);
