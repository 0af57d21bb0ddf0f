/* Units of work. A chunk is one unit, or several runs of its rows if it shrinks a large input. */
#pragma once

#include "run/pool.h"
#include "run/sheet.h"
#include "run/source.h"

struct tx_units {
    const struct tx_plan *plan;
    int chunk_width, chunk_height, columns;
    size_t chunk_size; /* in bytes */
    int parts, part_height;
    int count;
    int most_in_flight;   /* chunks */
    size_t window_memory; /* for each worker */
    bool narrow_reads;
};

/* `memory` is the page's share of the budget. Fails if even the whole budget is too small. */
bool tx_units_plan(struct tx_units *units, const struct tx_sheet *sheet,
                   const struct tx_settings *settings, size_t memory, struct tx_error *err);

struct tx_rect tx_chunk_rect(const struct tx_units *units, int chunk);

/* May be empty at the bottom of the page. */
struct tx_rect tx_unit_rect(const struct tx_units *units, int unit);
struct tx_rect tx_unit_reach(const struct tx_units *units, int unit);

struct tx_unit_report {
    const struct tx_device *device;
    int64_t reading, computing;
};

/* Renders a unit into its place in `samples`, its chunk's packed rows. */
bool tx_unit_render(const struct tx_units *units, int unit, struct tx_worker *worker,
                    struct tx_source *source, uint8_t *samples, struct tx_unit_report *report,
                    struct tx_error *err);
