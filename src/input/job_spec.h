/* Everything that decides the bytes of an output. All zero means the defaults. */
#pragma once

#include "format/format.h"
#include "input/projection.h"
#include "plan/request.h"

struct tx_job_spec {
    struct tx_request request;
    struct tx_read_options read;

    bool has_pages, has_page_range;
    int first_page, last_page;
    enum tx_projection projection;
    bool expand, strip, salvage;
    bool samples_only; /* inputs may disagree about where they lie and what their numbers mean */

    const struct tx_format *format;
    enum tx_compression compression;
    struct tx_lossy_options lossy;
    int tile;
    bool pyramid;
};
