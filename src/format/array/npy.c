/* A .npy file is a magic string, a version, the length of a Python dictionary, that dictionary,
 * and the array. */
#include "base/io.h"
#include "format/array/array.h"
#include "format/format.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1, LONGEST_DICTIONARY = 1 << 16 };

static const char *const type_codes[TX_TYPE_COUNT] = {"u1", "u2", "u4", "i1", "i2",
                                                      "i4", "f2", "f4", "f8"};

struct shape {
    int rank;
    int64_t sizes[TX_ARRAY_AXES];
};

static bool recognise(const uint8_t *head, size_t size)
{
    return size >= MAGIC_SIZE && memcmp(head, magic, MAGIC_SIZE) == 0;
}

/* Where the value of a key starts; an empty string if it has none. */
static const char *find_value(const char *dictionary, const char *key)
{
    const char *at = strstr(dictionary, key);
    if (!at)
        return "";
    at += strlen(key);
    at += strspn(at, "'\"");
    return at + strspn(at, ": \t");
}

static bool parse_type(const char *value, struct tx_array *array, struct tx_error *err)
{
    if (*value == '[')
        return tx_fail(err, "an array of records is not an image; save one field");
    char code[8];
    if (sscanf(value, "%*1['\"]%7[^'\"]", code) != 1)
        return tx_fail(err, "corrupt: the .npy header names no type");
    array->big_endian = code[0] == '>';
    const char *name = code + strspn(code, "<>|=");
    if (strcmp(name, "b1") == 0) {
        array->element = TX_ELEMENT_BOOL;
        name = "u1";
    } else if (strcmp(name, "u8") == 0 || strcmp(name, "i8") == 0) {
        array->element = TX_ELEMENT_WIDE;
        name = name[0] == 'u' ? "u4" : "i4";
    }
    for (array->type = 0; (int)array->type < TX_TYPE_COUNT; array->type++)
        if (strcmp(name, type_codes[array->type]) == 0)
            return true;
    return tx_fail(err, "NumPy's type '%s' is not read; save it as bool, integers or floats", code);
}

static bool parse_shape(const char *value, struct shape *shape, struct tx_error *err)
{
    if (*value != '(')
        return tx_fail(err, "corrupt: the .npy header has no shape");
    for (value += 1 + strspn(value + 1, " "); *value != ')'; shape->rank++) {
        if (*value < '0' || *value > '9')
            return tx_fail(err, "corrupt: the .npy header has no valid shape");
        char *end;
        int64_t size = strtoll(value, &end, 10);
        if (shape->rank < TX_ARRAY_AXES)
            shape->sizes[shape->rank] = size;
        value = end + strspn(end, "L, "); /* Python 2 marked long integers */
    }
    if (shape->rank < 2 || shape->rank > TX_ARRAY_AXES)
        return tx_fail(err, "an image has 2 to 4 axes, but this array has %d", shape->rank);
    return true;
}

static bool parse(const char *dictionary, const char *axes, struct tx_array *array, uint64_t *size,
                  struct tx_error *err)
{
    struct shape shape = {0};
    if (!parse_type(find_value(dictionary, "descr"), array, err) ||
        !parse_shape(find_value(dictionary, "shape"), &shape, err))
        return false;
    const char *order = find_value(dictionary, "fortran_order");
    bool fortran = strncmp(order, "True", 4) == 0;
    if (!fortran && strncmp(order, "False", 5) != 0)
        return tx_fail(err, "corrupt: the .npy header names no order");

    if (!axes)
        axes = shape.rank == 2 ? "hw" : shape.rank == 3 ? "hwc" : "phwc";
    if ((int)strlen(axes) != shape.rank)
        return tx_fail(err, "--axes %s does not fit an array of %d axes", axes, shape.rank);
    for (int i = 0; i < shape.rank; i++)
        array->sizes[tx_array_axis_of(axes[i])] = shape.sizes[i];
    if (!tx_array_check_sizes(array, err))
        return false;

    *size = (uint64_t)tx_array_element_size(array);
    for (int i = 0; i < shape.rank; i++) {
        enum tx_array_axis axis = tx_array_axis_of(axes[fortran ? i : shape.rank - 1 - i]);
        array->strides[axis] = *size;
        if (__builtin_mul_overflow(*size, (uint64_t)array->sizes[axis], size))
            return tx_fail(err, "truncated: no file is large enough for this shape");
    }
    return true;
}

static bool read_dictionary(int fd, char dictionary[LONGEST_DICTIONARY + 1], uint64_t *end,
                            struct tx_error *err)
{
    uint8_t head[MAGIC_SIZE + 6];
    if (!tx_read_at(fd, head, sizeof head, 0, err))
        return false;
    int version = head[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return tx_fail(err, "version %d of the .npy format is not read", version);
    size_t length_size = version == 1 ? 2 : 4;
    uint32_t length = 0;
    memcpy(&length, head + MAGIC_SIZE + 2, length_size);
    if (length > LONGEST_DICTIONARY)
        return tx_fail(err, "the .npy header is too long to be that of an image");

    uint64_t start = MAGIC_SIZE + 2 + length_size;
    *end = start + length;
    dictionary[length] = '\0';
    return tx_read_at(fd, dictionary, length, start, err);
}

static bool open_reader(const struct tx_input *input, const struct tx_read_options *options,
                        struct tx_reader **reader, struct tx_error *err)
{
    struct tx_array array = {.sizes = {1, 1, 1, 1}};
    char dictionary[LONGEST_DICTIONARY + 1];
    uint64_t size = 0;
    if (!read_dictionary(input->fd, dictionary, &array.offset, err) ||
        !parse(dictionary, options->axes, &array, &size, err))
        return false;
    uint64_t held = input->size - TX_MIN(array.offset, input->size);
    if (held < size)
        return tx_fail(
            err, "truncated: the array takes %" PRIu64 " bytes, but only %" PRIu64 " are there",
            size, held);
    if (held > size)
        tx_notice(input->path, "only the first array is read; %" PRIu64 " more bytes follow it",
                  held - size);
    return tx_array_open_reader(&tx_npy_format, input, &array, reader, err);
}

static size_t write_header(char *header, const struct tx_image *image, int page_count)
{
    enum { START = MAGIC_SIZE + 4, LENGTH = TX_ARRAY_HEADER_SIZE - START };
    char pages[16] = "";
    char channels[16] = "";
    if (page_count > 1)
        snprintf(pages, sizeof pages, "%d, ", page_count);
    if (image->channels > 1)
        snprintf(channels, sizeof channels, ", %d", image->channels);

    memcpy(header, magic, MAGIC_SIZE);
    memcpy(header + MAGIC_SIZE, (uint8_t[]){1, 0, LENGTH, 0}, 4);
    int used = snprintf(header + START, LENGTH,
                        "{'descr': '%c%s', 'fortran_order': False, 'shape': (%s%d, %d%s), }",
                        tx_type_size(image->type) == 1 ? '|' : '<', type_codes[image->type], pages,
                        image->height, image->width, channels);
    memset(header + START + used, ' ', (size_t)(LENGTH - used));
    header[TX_ARRAY_HEADER_SIZE - 1] = '\n';
    return TX_ARRAY_HEADER_SIZE;
}

static bool open_writer(const struct tx_output_file *file, const struct tx_write_options *,
                        struct tx_writer **writer, struct tx_error *err)
{
    return tx_array_open_writer(file, write_header, writer, err);
}

const struct tx_format tx_npy_format = {
    "npy",     {"npy"},     {".npy", TX_EVERY_TYPE, .bare = true, .pages = true},
    recognise, open_reader, open_writer,
};
