/* A libtiff handle that prints nothing and shares no file position with any other. */
#pragma once

#include "codec/chunk.h"
#include "format/reader.h"

#include <tiffio.h>

struct tx_tiff_handle {
    TIFF *tiff;
    const struct tx_input *input; /* NULL if the handle encodes */
    struct tx_chunk *capture;     /* what libtiff writes is added to it, or else discarded */
    uint64_t position, written;

    bool pads; /* with zeros, a strip that the file ends in; libtiff would decode none of it */
    bool counts_bad_lines; /* a fax decoder finds its way again at the next line */
    int bad_lines;
    char last_bad_line[48];

    bool failed; /* libtiff has reported an error, or damage in a warning */
    char cause[sizeof((struct tx_error *)0)->cause];
};

/* Opens the directory at `offset`. libtiff may allocate up to `memory` at a time. */
bool tx_tiff_handle_open(const struct tx_input *input, uint64_t offset, size_t memory,
                         struct tx_tiff_handle **handle, struct tx_error *err);

/* A handle on no file, through which libtiff's compressors can be used. */
bool tx_tiff_handle_create(struct tx_tiff_handle **handle, struct tx_error *err);

/* Judges a call to libtiff by its result and by what it reported. */
bool tx_tiff_handle_check(struct tx_tiff_handle *handle, bool succeeded, struct tx_error *err);

/* Takes NULL too. */
void tx_tiff_handle_close(struct tx_tiff_handle *handle);
