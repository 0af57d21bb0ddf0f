/* An open input file, shared by the pages that are being read from it. */
#pragma once

#include "input/job_spec.h"

#include <stdatomic.h>

struct tx_file {
    struct tx_input input;
    struct tx_reader *reader;
    bool spooled;   /* it is a copy of a pipe, which cannot be opened again */
    uint64_t stamp; /* when it was opened */
    atomic_int references;
    int first_page, page_count; /* those that the spec picks */
    int z_count, z_stride;      /* how a projection groups them; 1 and 1 without one */
};

/* "-" is standard input, which like any pipe is first copied to a temporary file in `temp`. A
 * `bare` file is known to have no sidecars. */
bool tx_file_open(const char *path, bool bare, const struct tx_job_spec *spec, const char *temp,
                  struct tx_file **file, struct tx_error *err);
struct tx_file *tx_file_retain(struct tx_file *file);
void tx_file_release(struct tx_file *file);

/* Fails if the file has been written to since it was opened. */
bool tx_file_check_unchanged(const struct tx_file *file, struct tx_error *err);

/* How many output pages the spec makes of a file. */
static inline int tx_file_output_pages(const struct tx_file *file)
{
    return file->page_count / file->z_count;
}

/* The first of the pages, z_stride apart, that output page `output_page` is made of. */
static inline int tx_first_source_page(const struct tx_file *file, int output_page)
{
    return file->first_page + output_page / file->z_stride * file->z_stride * file->z_count +
           output_page % file->z_stride;
}
