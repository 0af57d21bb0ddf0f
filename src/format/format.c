#include "format/format.h"

#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define ADDRESS(name, summary) &tx_##name##_format,
const struct tx_format *const tx_formats[] = {TX_FORMATS(ADDRESS) NULL};

struct tx_format_titles tx_format_titles(const char *last, bool with_dumps)
{
    struct tx_format_titles titles = {};
    int left = 0;
    for (int i = 0; tx_formats[i]; i++)
        left += with_dumps || !tx_is_dump(tx_formats[i]);
    for (int i = 0, used = 0; tx_formats[i]; i++) {
        if (with_dumps || !tx_is_dump(tx_formats[i])) {
            left--;
            used += snprintf(titles.text + used, sizeof titles.text - used, "%s%s",
                             tx_formats[i]->holds.title,
                             left > 1 ? ", "
                             : left   ? last
                                      : "");
        }
    }
    return titles;
}

const struct tx_format *tx_format_of_name(const char *path)
{
    const char *dot = strrchr(path, '.');
    for (int i = 0; dot && tx_formats[i]; i++)
        for (const char *const *extension = tx_formats[i]->extensions; *extension; extension++)
            if (strcasecmp(dot + 1, *extension) == 0)
                return tx_formats[i];
    return NULL;
}

const struct tx_format *tx_format_of_content(int fd)
{
    uint8_t head[16];
    ssize_t size = TEMP_FAILURE_RETRY(pread(fd, head, sizeof head, 0));
    for (int i = 0; size > 0 && tx_formats[i]; i++)
        if (tx_formats[i]->recognise && tx_formats[i]->recognise(head, (size_t)size))
            return tx_formats[i];
    return NULL;
}

bool tx_reader_open(const struct tx_input *input, const struct tx_read_options *options,
                    struct tx_reader **reader, struct tx_error *err)
{
    if (input->size == 0)
        return tx_fail(err, "the file is empty");
    const struct tx_format *format = tx_format_of_content(input->fd);
    if (!format && options->raw.width)
        format = &tx_raw_format;
    if (!format && input->path && tx_is_foreign_image(input->path))
        return tx_fail_foreign(input->path, err);
    if (!format)
        return tx_fail(err, "not a %s file; describe a memory dump with --raw",
                       tx_format_titles(" or ", false).text);
    return format->open_reader(input, options, reader, err);
}

bool tx_is_foreign_image(const char *path)
{
    static const char *const extensions[] = {
        ".jxl",  ".jp2", ".avif", ".heic", ".gif", ".bmp",  ".tga",  ".exr", ".hdr", ".pbm", ".pgm",
        ".ppm",  ".pnm", ".pfm",  ".dds",  ".ktx", ".ktx2", ".psd",  ".pdf", ".svg", ".ico", ".npz",
        ".heif", ".j2k", ".pam",  ".qoi",  ".pcx", ".dpx",  ".fits", ".dcm", ".cr2", ".cr3", ".raf",
        ".orf",  ".rw2", ".czi",  ".nd2",  ".lif", ".ecw",  ".sid",  NULL};
    return tx_path_has_extension(path, extensions) && !tx_format_of_name(path);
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
    if (options->raw.width && !(formats & TX_TAKES_RAW))
        return tx_fail_usage(err, "--raw describes a memory dump, but no input is one");
    return !options->axes || formats & TX_TAKES_AXES ||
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
