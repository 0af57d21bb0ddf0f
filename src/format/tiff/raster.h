/* The samples of one TIFF directory. */
#pragma once

#include "format/tiff/layout.h"

#include <pthread.h>
#include <stdatomic.h>

/* Starts zeroed. */
struct tx_tiff_raster {
    struct tx_tiff_layout layout;
    const struct tx_input *input;
    uint64_t directory_offset;
    size_t memory;

    atomic_int bad_lines;        /* of a fax */
    _Atomic int64_t lost_texels; /* under --salvage; counted in each plane */

    pthread_mutex_t lock;
    struct tx_tiff_decoder *idle;     /* a list, which grows to one for each thread */
    struct tx_tiff_decoder **streams; /* one for each plane, if the layout is streamed */
};

/* Whether or not it fails, the caller closes the raster. */
bool tx_tiff_raster_open(struct tx_tiff_raster *raster, const struct tx_input *input,
                         const struct tx_directory *directory, bool masked, size_t memory,
                         struct tx_error *err);

/* Reads any rectangle on any thread; if the layout is streamed, only the next whole rows. Stored
 * samples are read from `shift` bytes further on in the file. */
bool tx_tiff_raster_read(struct tx_tiff_raster *raster, uint64_t shift, struct tx_rect rect,
                         uint8_t *dst, size_t pitch, struct tx_error *err);

void tx_tiff_raster_close(struct tx_tiff_raster *raster);
