/* Units of work. A chunk is one unit, or several runs of its rows if it shrinks a large input. */
#pragma once

#include "render/resident.h"
#include "render/source.h"

enum { TX_MAX_RUN_CHUNKS = 64 };

struct tx_units {
    const struct tx_planned_page *planned;
    const struct tx_plan *plan;
    struct tx_resident *resident;
    int chunk_width, chunk_height, columns;
    size_t chunk_size; /* in bytes */
    int parts, part_height;
    int count;
    int gpu_chunks;       /* how many a GPU takes at once; 0 if even one is too much */
    int most_in_flight;   /* chunks */
    size_t window_memory; /* for each worker */
    bool narrow_reads;
};

/* `memory` is the page's share of the budget. Fails if even the whole budget is too small. */
bool tx_units_plan(struct tx_units *units, struct tx_resident *resident,
                   const struct tx_settings *settings, size_t memory, struct tx_error *err);

struct tx_rect tx_chunk_rect(const struct tx_units *units, int chunk);

/* May be empty at the bottom of the page. */
struct tx_rect tx_unit_rect(const struct tx_units *units, int unit);
/* Holds all that is read by any run of units that starts with this unit. */
struct tx_rect tx_unit_reach(const struct tx_units *units, int unit);

/* How many units from this one on a GPU had best take at once: whole chunks, or just the one. */
int tx_units_for_gpu(const struct tx_units *units, int unit);

/* Units that are rendered as one rectangle. */
struct tx_unit_run {
    int first, count;
    uint8_t *samples;               /* the packed rows of their chunk, if they have just one */
    struct tx_chunk *const *chunks; /* one for each chunk */

    /* What came of it. */
    bool on_gpu;
    char device[sizeof((struct tx_device *)0)->name];
    char texture[sizeof((struct tx_device *)0)->texture];
    bool decoded;   /* on a GPU */
    bool encoded;   /* the chunks are filled, not the samples */
    bool postponed; /* nothing is done: they are several chunks, and the GPU is gone */
    int64_t reading, computing, encoding;
};

bool tx_unit_run_render(const struct tx_units *units, struct tx_unit_run *unit_run,
                        struct tx_worker *worker, struct tx_source *source, struct tx_error *err);
