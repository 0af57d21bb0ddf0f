/* A planned page: an open page with its plan. */
#pragma once

#include "input/file.h"
#include "kernels/coding.h"
#include "plan/plan.h"

/* What is done to a page on the host before the plan sees it. */
struct tx_treatment {
    bool expand;
    bool to_srgb;
    bool offset_lab;
};

/* Is shown a page's samples as they are decoded, on any thread, until `see` returns false. */
struct tx_watcher {
    bool (*see)(struct tx_watcher *watcher, struct tx_rect rect, const uint8_t *samples,
                size_t pitch);
};

struct tx_planned_page {
    struct tx_reader treated; /* gives the file's pages with the treatment applied */
    const struct tx_request *request;
    const char *path;
    struct tx_file *file;
    int output_page;
    struct tx_treatment treatment;
    struct tx_page *page;
    struct tx_plan plan;
    int chunk_width, chunk_height;
    bool tiled; /* chunks that the image's edge cuts short are padded */
    const struct tx_coding
        *coding;                /* if digesting a whole chunk is just tx_deflate_chunk with this */
    struct tx_watcher *watcher; /* the sink's, or NULL */
    void *state;                /* the sink's */
};

/* Opens output page `output_page` of a file and plans the request's steps, expanding a palette or
 * offsetting Lab if they need it. Call tx_planned_page_close even after a failure. */
bool tx_planned_page_open(struct tx_planned_page *planned, struct tx_file *file, int output_page,
                          const struct tx_job_spec *spec, const struct tx_request *request,
                          struct tx_treatment treatment, struct tx_error *err);
void tx_planned_page_close(struct tx_planned_page *planned);
