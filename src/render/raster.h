/* A whole page in memory, for what needs all of it at once. */
#pragma once

#include "input/sequence.h"
#include "render/pipeline.h"

struct tx_raster {
    struct tx_image image; /* without palette and metadata; its type and channels are as held */
    struct tx_image meant; /* the same page as the user thinks of it: see struct tx_plan */
    uint8_t *samples;      /* packed rows */
    struct tx_buffer buffer;
    size_t mapped_size; /* if it lies in a temporary file instead, being larger than the budget */
};

/* How a raster holds its samples. */
enum tx_raster_form {
    TX_RASTER_STORED, /* as the steps leave them: the file's own bits if none computes */
    TX_RASTER_FLOATS, /* f32 or f64 in the file's units; missing samples are NaN, infinities stay */
};

/* Loads page `index` of a sequence through the steps of its spec. Free it even after a failure. */
bool tx_raster_load(struct tx_raster *raster, struct tx_sequence *sequence, int index,
                    struct tx_treatment treatment, enum tx_raster_form form,
                    struct tx_worker *worker, struct tx_error *err);
void tx_raster_free(struct tx_raster *raster);
