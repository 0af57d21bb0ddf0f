#include "input/file.h"

#include "base/io.h"
#include "meta/geo/sidecars.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool open_input(const char *path, bool bare, const char *temp, struct tx_file *file,
                       struct tx_error *err)
{
    struct tx_input *input = &file->input;
    bool standard = strcmp(path, "-") == 0;
    input->path = standard ? "standard input" : path;
    if (standard && isatty(STDIN_FILENO))
        return tx_fail(err, "it is a terminal; pipe an image in, or name a file");
    input->fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (input->fd < 0 || fstat(input->fd, &status) != 0)
        return tx_fail(err, "cannot open: %s", strerror(errno));
    if (S_ISDIR(status.st_mode))
        return tx_fail(err, "it is a folder, not an image");
    input->size = (uint64_t)status.st_size;
    input->sidecars = !bare && !standard && S_ISREG(status.st_mode) ? tx_sidecars_present(path) : 0;
    file->stamp = tx_content_stamp(&status);
    file->spooled = !S_ISREG(status.st_mode) || (standard && lseek(input->fd, 0, SEEK_CUR) != 0);
    if (!file->spooled)
        return true;

    int stream = input->fd;
    bool copied = tx_open_unlinked(temp, &input->fd, err) && tx_copy_stream(stream, input->fd, err);
    close(stream);
    input->size = copied ? (uint64_t)lseek(input->fd, 0, SEEK_CUR) : 0;
    return copied;
}

/* Makes the file one result of projecting all its pages, if their axes are named and include Z. */
static bool pick_projection(struct tx_file *file, struct tx_error *err)
{
    const struct tx_shape *shape = &file->reader->shape;
    int total = shape->page_count, result = file->first_page, count, stride;
    if (!tx_shape_z_axis(shape, 0, total, &count, &stride) || count == 1)
        return true;
    file->z_count = count;
    file->z_stride = stride;
    if (count == 0)
        return true;
    if (result >= total / count)
        return tx_fail(err, "--page %d: --project makes %d page%s of it, counted from 0", result,
                       total / count, total == count ? "" : "s");
    file->first_page = 0;
    file->first_page = tx_first_source_page(file, result);
    file->page_count = count;
    return true;
}

static bool find_z_axis(struct tx_file *file, const struct tx_job_spec *spec, struct tx_error *err)
{
    const struct tx_shape *shape = &file->reader->shape;
    tx_shape_z_axis(shape, file->first_page, file->page_count, &file->z_count, &file->z_stride);
    if (spec->has_pages && !spec->has_page_range && !pick_projection(file, err))
        return false;
    if (!spec->has_pages && file->page_count > 1 && shape->hides_axes)
        return tx_fail(err, "its OME description does not say which pages are Z planes, or lies in "
                            "a file that is not beside it; pick those to project with --page N-M");
    if (file->z_count == 1 && file->page_count > 1)
        tx_notice(file->input.path,
                  "its axes are named and it has only one Z plane, so --project changes nothing");
    return file->z_count > 0 ||
           tx_fail(err, "Z does not run evenly through these pages; --page N-M must pick as many "
                        "planes of each channel and time");
}

static bool pick_pages(struct tx_file *file, const struct tx_job_spec *spec, struct tx_error *err)
{
    int total = file->reader->shape.page_count;
    if (spec->has_pages && spec->last_page >= total)
        return tx_fail(err, "--page %d: it has %d page%s, counted from 0", spec->last_page, total,
                       total == 1 ? "" : "s");
    file->first_page = spec->first_page;
    file->page_count = spec->has_pages ? spec->last_page - spec->first_page + 1 : total;
    file->z_count = spec->projection ? file->page_count : 1;
    file->z_stride = 1;
    return !spec->projection || find_z_axis(file, spec, err);
}

static void close_file(struct tx_file *file)
{
    if (file->reader)
        file->reader->close(file->reader);
    if (file->input.fd >= 0)
        close(file->input.fd);
    free(file);
}

bool tx_file_open(const char *path, bool bare, const struct tx_job_spec *spec, const char *temp,
                  struct tx_file **file, struct tx_error *err)
{
    struct tx_file *opened = malloc(sizeof *opened);
    if (!opened)
        return tx_fail_memory(err);
    *opened = (struct tx_file){.input = {.fd = -1, .salvage = spec->salvage}, .references = 1};
    if (open_input(path, bare, temp, opened, err) &&
        tx_reader_open(&opened->input, &spec->read, &opened->reader, err) && opened->reader &&
        pick_pages(opened, spec, err)) {
        *file = opened;
        return true;
    }
    tx_name_file(err, opened->input.path);
    close_file(opened);
    return false;
}

struct tx_file *tx_file_retain(struct tx_file *file)
{
    file->references++;
    return file;
}

void tx_file_release(struct tx_file *file)
{
    if (file && --file->references == 0)
        close_file(file);
}

bool tx_file_check_unchanged(const struct tx_file *file, struct tx_error *err)
{
    struct stat status;
    return file->spooled ||
           (fstat(file->input.fd, &status) == 0 && tx_content_stamp(&status) == file->stamp) ||
           tx_fail(err, "it changed while it was being read") || tx_blame(err, file->input.path);
}
