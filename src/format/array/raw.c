#include "format/array/array.h"
#include "format/format.h"

#include <inttypes.h>

/* The pitch is the stride of the height axis, or of the width axis where that is the coarser. */
static enum tx_array_axis pitched_axis(const char *axes)
{
    return strchr(axes, 'h') < strchr(axes, 'w') ? TX_ARRAY_HEIGHT : TX_ARRAY_WIDTH;
}

/* Gives the size of the array with all its padding, which the last row may lack. */
static bool lay_out(struct tx_array *array, const char *axes, uint64_t pitch, uint64_t *size,
                    uint64_t *padding, struct tx_error *err)
{
    *size = (uint64_t)tx_type_size(array->type);
    *padding = 0;
    for (size_t i = strlen(axes); i-- > 0;) {
        enum tx_array_axis axis = tx_array_axis_of(axes[i]);
        if (pitch && axis == pitched_axis(axes)) {
            if (pitch < *size)
                return tx_fail(
                    err, "--raw: a pitch of %" PRIu64 " is less than a row's %" PRIu64 " bytes",
                    pitch, *size);
            *padding = pitch - *size;
            *size = pitch;
        }
        array->strides[axis] = *size;
        if (__builtin_mul_overflow(*size, (uint64_t)array->sizes[axis], size))
            return tx_fail(err, "--raw: no file is large enough for this pitch");
    }
    return true;
}

static bool open_reader(const struct tx_input *input, const struct tx_read_options *options,
                        struct tx_reader **reader, struct tx_error *err)
{
    const struct tx_raw_layout *raw = &options->raw;
    const char *axes = options->axes ? options->axes : "hwc";
    struct tx_array array = {
        .sizes = {1, raw->height, raw->width, raw->channels},
        .offset = raw->offset,
        .type = raw->type,
    };
    if (raw->channels > 1 && !strchr(axes, 'c'))
        return tx_fail_usage(err, "--axes %s has no c for the %d channels of --raw", axes,
                             raw->channels);
    uint64_t size;
    uint64_t padding;
    if (!tx_array_check_sizes(&array, err) ||
        !lay_out(&array, axes, raw->pitch, &size, &padding, err))
        return false;

    uint64_t held = input->size - TX_MIN(raw->offset, input->size);
    if (strchr(axes, 'p') && held > size) {
        array.sizes[TX_ARRAY_PAGE] = (int64_t)((held + padding) / size);
        if (!tx_array_check_sizes(&array, err) ||
            !lay_out(&array, axes, raw->pitch, &size, &padding, err))
            return false;
    }
    uint64_t rows = (uint64_t)raw->height;
    if (held > size && !raw->may_be_longer && !raw->pitch && !raw->offset && !options->axes &&
        held % rows == 0 && held % size)
        return tx_fail(err,
                       "--raw describes %" PRIu64 " bytes, but the file has %" PRIu64
                       "; if its rows are padded, give their pitch: --raw %dx%dx%d:%s:%" PRIu64,
                       size, held, raw->width, raw->height, raw->channels, tx_type_names[raw->type],
                       held / rows);
    if (held < size - padding || (held > size && !raw->may_be_longer))
        return tx_fail(err,
                       "--raw describes %" PRIu64 " bytes, but the file has %" PRIu64
                       " after the offset; check the size, type, pitch and offset%s",
                       size, held, held > size ? ", or give --axes phwc for several pages" : "");
    return tx_array_open_reader(&tx_raw_format, input, &array, reader, err);
}

static bool open_writer(const struct tx_output_file *file, const struct tx_write_options *,
                        struct tx_writer **writer, struct tx_error *err)
{
    return tx_array_open_writer(file, NULL, writer, err);
}

const struct tx_format tx_raw_format = {
    "raw", {"raw", "bin"}, {"raw", TX_EVERY_TYPE, .bare = true, .pages = true},
    NULL,  open_reader,    open_writer,
};
