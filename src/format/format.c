#include "format/format.h"

#include "base/path.h"
#include "format/png_format.h"
#include "format/raw.h"
#include "format/tiff.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

const struct tx_format tx_formats[TX_FORMAT_COUNT] = {
    [TX_FORMAT_PNG] = {"png", {"png"}, tx_png_recognise, tx_png_open_reader, tx_png_open_writer},
    [TX_FORMAT_TIFF] = {"tiff",
                        {"tif", "tiff", "btf"},
                        tx_tiff_recognise,
                        tx_tiff_open_reader,
                        tx_tiff_open_writer},
    [TX_FORMAT_NPY] = {"npy", {"npy"}, tx_npy_recognise, tx_npy_open_reader, tx_npy_open_writer},
    [TX_FORMAT_RAW] = {"raw", {"raw", "bin"}, NULL, tx_raw_open_reader, tx_raw_open_writer},
};

const struct tx_format *tx_format_of_name(const char *path)
{
    const char *dot = strrchr(path, '.');
    for (int i = 0; dot && i < TX_FORMAT_COUNT; i++)
        for (const char *const *extension = tx_formats[i].extensions; *extension; extension++)
            if (strcasecmp(dot + 1, *extension) == 0)
                return &tx_formats[i];
    return NULL;
}

const struct tx_format *tx_format_of_content(int fd)
{
    uint8_t head[16];
    ssize_t size = TEMP_FAILURE_RETRY(pread(fd, head, sizeof head, 0));
    for (int i = 0; size > 0 && i < TX_FORMAT_COUNT; i++)
        if (tx_formats[i].recognise && tx_formats[i].recognise(head, (size_t)size))
            return &tx_formats[i];
    return NULL;
}

bool tx_reader_open(const struct tx_input *input, const struct tx_read_options *options,
                    struct tx_reader **reader, struct tx_error *err)
{
    if (input->size == 0)
        return tx_fail(err, "the file is empty");
    const struct tx_format *format = tx_format_of_content(input->fd);
    if (!format && options->raw.width)
        format = &tx_formats[TX_FORMAT_RAW];
    if (!format && input->path && tx_is_foreign_image(input->path))
        return tx_fail_foreign(input->path, err);
    if (!format)
        return tx_fail(err, "not a PNG, TIFF or .npy file; describe a memory dump with --raw");
    return format->open_reader(input, options, reader, err);
}

bool tx_is_foreign_image(const char *path)
{
    static const char *const extensions[] = {
        ".jpg", ".jpeg", ".jxl", ".jp2", ".webp", ".avif", ".heic", ".gif",  ".bmp",
        ".tga", ".exr",  ".hdr", ".pbm", ".pgm",  ".ppm",  ".pnm",  ".pfm",  ".dds",
        ".ktx", ".ktx2", ".psd", ".pdf", ".svg",  ".ico",  ".npz",  ".heif", ".jfif",
        ".j2k", ".pam",  ".qoi", ".pcx", ".dpx",  ".fits", ".dcm",  ".cr2",  ".cr3",
        ".raf", ".orf",  ".rw2", ".czi", ".nd2",  ".lif",  ".ecw",  ".sid",  NULL};
    return tx_path_has_extension(path, extensions);
}

bool tx_fail_foreign(const char *path, struct tx_error *err)
{
    return tx_fail(
        err, "texel does not read %s files; convert it to PNG or TIFF with another program first",
        tx_path_extension(path));
}

bool tx_check_read_options(const struct tx_read_options *options, unsigned formats,
                           struct tx_error *err)
{
    bool dumps = formats & tx_format_bit(&tx_formats[TX_FORMAT_RAW]);
    if (options->raw.width && !dumps)
        return tx_fail_usage(err, "--raw describes a memory dump, but no input is one");
    return !options->axes || dumps || formats & tx_format_bit(&tx_formats[TX_FORMAT_NPY]) ||
           tx_fail_usage(err, "--axes is for raw and .npy inputs, but no input is one");
}

bool tx_peek_format(const char *path, const struct tx_format **format)
{
    struct stat status;
    bool regular = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    int fd = regular ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    *format = tx_format_of_content(fd);
    close(fd);
    return true;
}
