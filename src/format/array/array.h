/* What raw dumps and .npy files share: an array with a stride for each axis. */
#pragma once

#include "format/reader.h"
#include "format/writer.h"

/* In the order of the letters in TX_ARRAY_LETTERS. */
enum tx_array_axis {
    TX_ARRAY_PAGE,
    TX_ARRAY_HEIGHT,
    TX_ARRAY_WIDTH,
    TX_ARRAY_CHANNEL,
    TX_ARRAY_AXES
};
#define TX_ARRAY_LETTERS "phwc"

static inline enum tx_array_axis tx_array_axis_of(char letter)
{
    return (enum tx_array_axis)(strchr(TX_ARRAY_LETTERS, letter) - TX_ARRAY_LETTERS);
}

enum tx_element {
    TX_ELEMENT_SAMPLE,
    TX_ELEMENT_BOOL, /* read as bilevel */
    TX_ELEMENT_WIDE, /* a 64-bit integer, read as `type` if it fits */
};

struct tx_array {
    int64_t sizes[TX_ARRAY_AXES];
    uint64_t strides[TX_ARRAY_AXES]; /* in bytes */
    uint64_t offset;
    enum tx_type type;
    enum tx_element element;
    bool big_endian;
};

static inline int tx_array_element_size(const struct tx_array *array)
{
    return array->element == TX_ELEMENT_WIDE ? 8 : tx_type_size(array->type);
}

/* Checks the sizes against the limits. */
bool tx_array_check_sizes(const struct tx_array *array, struct tx_error *err);

/* The caller has checked the sizes, and that the array lies inside the file. */
bool tx_array_open_reader(const struct tx_format *format, const struct tx_input *input,
                          const struct tx_array *array, struct tx_reader **reader,
                          struct tx_error *err);

/* Writes what comes before the samples, at most TX_ARRAY_HEADER_SIZE bytes, and gives its size. */
enum { TX_ARRAY_HEADER_SIZE = 128 };
typedef size_t tx_array_header(char *header, const struct tx_image *image, int page_count);

/* `header` may be NULL. */
bool tx_array_open_writer(const struct tx_output_file *file, tx_array_header *header,
                          struct tx_writer **writer, struct tx_error *err);
