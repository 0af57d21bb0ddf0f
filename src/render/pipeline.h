/* The band pipeline. Pages are cut into chunks, which are rendered and digested on any worker,
 * several pages at once if they are small, and then put in order. A sink embeds struct tx_pipeline
 * as its first member and says what digesting and putting mean. */
#pragma once

#include "codec/chunk.h"
#include "input/planned_page.h"
#include "render/pool.h"

/* What a pipeline did. Times are nanoseconds, summed over the workers. */
struct tx_pipeline_report {
    int64_t reading, computing, encoding, writing;
    bool used_cpu, used_gpu, decoded_on_gpu, encoded_on_gpu;
    char device[sizeof((struct tx_device *)0)->name];
    char texture[sizeof((struct tx_device *)0)->texture];
};

struct tx_pipeline {
    int page_count;
    size_t memory;
    const char *temp;
    int64_t progress; /* what to add to the run's in all: TX_WHOLE_FILE, a share of it, or 0 */

    /* Called for each page in order, with a zeroed planned page. If the chunk size stays 0, chunks
     * are bands of whole rows. */
    bool (*open)(struct tx_pipeline *pipeline, struct tx_worker *worker, int index,
                 struct tx_planned_page *planned, struct tx_error *err);

    /* As `encode` in format/writer.h. */
    bool (*digest)(struct tx_pipeline *pipeline, struct tx_planned_page *planned,
                   struct tx_rect rect, struct tx_buffer *samples, struct tx_chunk *chunk,
                   struct tx_error *err);

    /* These may be NULL. `end` follows a page's last `put`. `close` releases what the sink added to
     * a planned page, also after a failure. */
    bool (*put)(struct tx_pipeline *pipeline, struct tx_planned_page *planned, struct tx_rect rect,
                struct tx_chunk *chunk, struct tx_error *err);
    bool (*end)(struct tx_pipeline *pipeline, struct tx_planned_page *planned,
                struct tx_error *err);
    void (*close)(struct tx_pipeline *pipeline, struct tx_planned_page *planned);

    struct tx_pipeline_report report;
    int64_t progress_added;
};

bool tx_pipeline_run(struct tx_pipeline *pipeline, struct tx_worker *worker, struct tx_error *err);
