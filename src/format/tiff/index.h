/* Which of a TIFF's directories are its pages, and which their masks. */
#pragma once

#include "format/reader.h"
#include "meta/core/directory.h"

struct tx_tiff_page_place {
    uint64_t directory;
    uint64_t mask; /* 0 if the page has none */
};

/* Starts zeroed; the caller frees `pages`. */
struct tx_tiff_index {
    struct tx_tiff_page_place *pages;
    int count;
    bool has_overviews; /* reduced images in tiles, which thumbnails are not */
    bool has_pictures;  /* a slide's thumbnail, label or macro image */
    bool pages_differ;  /* or may, in size, depth or channels */
};

bool tx_tiff_index_read(const struct tx_input *input, const struct tx_container *container,
                        struct tx_tiff_index *index, struct tx_error *err);
