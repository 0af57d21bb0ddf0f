#include "render/pipeline.h"

#include "base/context.h"
#include "render/units.h"

#include <stdlib.h>

/* A page in flight. */
struct page_run {
    struct tx_planned_page planned;
    struct tx_resident resident;
    struct tx_units units;
    struct tx_source *source;
    int next_unit;
    int units_done; /* all before this one are rendered */
    bool *rendered;
    struct page_run *next;
};

/* A chunk in flight. */
struct slot {
    struct page_run *page;
    int index;
    int parts_left;
    bool digested;
    struct tx_buffer samples;
    struct tx_chunk chunk;
    struct slot *next;
};

struct run {
    struct tx_pipeline *pipeline;
    atomic_int_fast64_t budget;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct page_run *oldest, *newest;
    int pages_opened;
    struct slot *head, *tail, *spare;
    int slots_in_flight;
    bool opening, putting, failed;
    struct tx_error *error;
};

/* A worker's next piece. */
struct claim {
    struct page_run *page;
    struct slot *slot; /* of the first unit; those of later chunks follow it */
    int unit, count;
};

static void close_page(struct run *run, struct page_run *page)
{
    tx_resident_close(&page->resident);
    tx_source_close(page->source);
    if (run->pipeline->close)
        run->pipeline->close(run->pipeline, &page->planned);
    tx_planned_page_close(&page->planned);
    free(page->rendered);
    free(page);
}

static struct tx_rect reach_of(const void *units, int unit)
{
    return tx_unit_reach(units, unit);
}

static bool prepare_page(struct run *run, struct tx_worker *worker, struct page_run *page,
                         struct tx_error *err)
{
    struct tx_pipeline *pipeline = run->pipeline;
    if (!pipeline->open(pipeline, worker, run->pages_opened, &page->planned, err) ||
        !tx_resident_open(&page->resident, &page->planned,
                          worker->progress->files * pipeline->page_count, worker, err) ||
        !tx_units_plan(&page->units, &page->resident, worker->settings, pipeline->memory, err))
        return false;
    page->rendered = calloc(page->units.count, sizeof *page->rendered);
    if (!page->rendered)
        return tx_fail_memory(err);
    struct tx_source_needs needs = {page->units.count,        reach_of,     &page->units,
                                    page->units.narrow_reads, &run->budget, pipeline->temp,
                                    page->planned.watcher};
    return tx_source_open(page->planned.page, &needs, &page->source, err);
}

/* Notes the first failure. This and the functions down to `work` are called with the lock held,
 * and drop it around anything slow. */
static void fail(struct run *run, const struct page_run *page, const struct tx_error *err)
{
    if (!run->failed) {
        *run->error = *err;
        tx_name_file(run->error, page ? page->planned.path : NULL);
    }
    run->failed = true;
    pthread_cond_broadcast(&run->changed);
}

static void open_page(struct run *run, struct tx_worker *worker, struct tx_error *err)
{
    run->opening = true;
    pthread_mutex_unlock(&run->lock);
    struct page_run *page = calloc(1, sizeof *page);
    bool opened = page ? prepare_page(run, worker, page, err) : tx_fail_memory(err);
    pthread_mutex_lock(&run->lock);
    run->opening = false;
    run->pages_opened++;
    if (page) {
        *(run->oldest ? &run->newest->next : &run->oldest) = page;
        run->newest = page;
    }
    if (!opened)
        fail(run, page, err);
    pthread_cond_broadcast(&run->changed);
}

static bool add_slot(struct run *run, struct page_run *page, int index, struct tx_error *err)
{
    struct slot *slot = run->spare ? run->spare : calloc(1, sizeof *slot);
    if (!slot)
        return tx_fail_memory(err);
    run->spare = slot->next;

    *slot = (struct slot){.page = page,
                          .index = index,
                          .parts_left = page->units.parts,
                          .samples = slot->samples,
                          .chunk = slot->chunk};
    *(run->tail ? &run->tail->next : &run->head) = slot;
    run->tail = slot;
    run->slots_in_flight++;
    return tx_buffer_reserve(&slot->samples, page->units.chunk_size, err);
}

static bool take_units(struct run *run, struct page_run *page, int count, struct claim *claim,
                       struct tx_error *err)
{
    int parts = page->units.parts;
    if (page->next_unit % parts == 0 && !add_slot(run, page, page->next_unit / parts, err))
        return false;
    *claim = (struct claim){page, run->tail, page->next_unit, count};
    for (int later = parts; later < count; later += parts)
        if (!add_slot(run, page, (page->next_unit + later) / parts, err))
            return false;
    page->next_unit += count;
    return true;
}

static bool claim_units(struct run *run, struct tx_worker *worker, struct claim *claim,
                        struct tx_error *err)
{
    while (!run->failed) {
        struct page_run *page = run->oldest ? run->newest : NULL;
        bool exhausted = !page || page->next_unit == page->units.count;
        if (exhausted && !run->opening && run->pages_opened == run->pipeline->page_count)
            return false;
        bool on_gpu = page && tx_gpu_at_hand(worker, page->resident.suits_gpu);
        bool full = page && page->next_unit % page->units.parts == 0 &&
                    run->slots_in_flight >= page->units.most_in_flight *
                                                (on_gpu ? TX_MAX(page->units.gpu_chunks, 1) : 1);
        if (full || (exhausted && run->opening))
            pthread_cond_wait(&run->changed, &run->lock);
        else if (exhausted)
            open_page(run, worker, err);
        else if (take_units(run, page, on_gpu ? tx_units_for_gpu(&page->units, page->next_unit) : 1,
                            claim, err))
            return true;
        else
            fail(run, page, err);
    }
    return false;
}

static bool put_slot(struct run *run, struct slot *slot, bool last, struct tx_error *err)
{
    struct tx_pipeline *pipeline = run->pipeline;
    struct page_run *page = slot->page;
    if (pipeline->put &&
        !pipeline->put(pipeline, &page->planned, tx_chunk_rect(&page->units, slot->index),
                       &slot->chunk, err))
        return false;
    return !last ||
           ((page->resident.residence == TX_RESIDENT || tx_source_finish(page->source, err)) &&
            (!page->planned.file || tx_file_check_unchanged(page->planned.file, err)) &&
            (!pipeline->end || pipeline->end(pipeline, &page->planned, err)));
}

static void note_progress(struct run *run, struct tx_progress *progress,
                          const struct page_run *page, int unit)
{
    struct tx_pipeline *pipeline = run->pipeline;
    if (!pipeline->progress)
        return;
    struct tx_rect rect = tx_unit_rect(&page->units, unit);
    int64_t share = pipeline->progress / pipeline->page_count / page->units.count;
    pipeline->progress_added += share;
    progress->done += share;
    const struct tx_image *input = &page->planned.plan.source;
    progress->texels +=
        TX_MAX(tx_area(rect), (int64_t)input->width * input->height / page->units.count);
    progress->rows = page->planned.plan.image.height;
    progress->rows_done = rect.y + rect.height;
}

/* Whoever finds the oldest chunk digested puts it, and those after it. */
static void put_ready_slots(struct run *run, struct tx_error *err)
{
    while (!run->putting && !run->failed && run->head && run->head->digested) {
        struct slot *slot = run->head;
        struct page_run *page = slot->page;
        bool last = (slot->index + 1) * page->units.parts == page->units.count;
        run->putting = true;
        pthread_mutex_unlock(&run->lock);
        int64_t start = tx_nanoseconds();
        bool put = put_slot(run, slot, last, err);
        pthread_mutex_lock(&run->lock);
        run->pipeline->report.writing += tx_nanoseconds() - start;
        run->putting = false;
        run->head = slot->next;
        run->tail = run->head ? run->tail : NULL;
        slot->next = run->spare;
        run->spare = slot;
        run->slots_in_flight--;
        if (!put) {
            fail(run, page, err);
        } else if (last) {
            run->oldest = page->next;
            close_page(run, page);
        }
        pthread_cond_broadcast(&run->changed);
    }
}

static void note_rendered(struct run *run, struct tx_worker *worker, struct page_run *page,
                          const struct tx_unit_run *unit_run)
{
    struct tx_pipeline_report *report = &run->pipeline->report;
    report->reading += unit_run->reading;
    report->computing += unit_run->computing;
    report->encoding += unit_run->encoding;
    report->encoded_on_gpu |= unit_run->encoded;
    report->decoded_on_gpu |= unit_run->decoded;
    if (*unit_run->device && (unit_run->on_gpu || !report->used_gpu)) {
        memcpy(report->device, unit_run->device, sizeof report->device);
        memcpy(report->texture, unit_run->texture, sizeof report->texture);
    }
    if (*unit_run->device)
        *(unit_run->on_gpu ? &report->used_gpu : &report->used_cpu) = true;
    worker->progress->computing += unit_run->computing;
    *(page->resident.decodable ? &worker->progress->computing : &worker->progress->reading) +=
        unit_run->reading;

    for (int unit = unit_run->first; unit < unit_run->first + unit_run->count; unit++) {
        page->rendered[unit] = true;
        note_progress(run, worker->progress, page, unit);
    }
    while (page->units_done < page->units.count && page->rendered[page->units_done])
        page->units_done++;
    tx_source_release(page->source, page->units_done);
}

static bool digest_slot(struct run *run, struct tx_worker *worker, struct slot *slot,
                        struct tx_error *err)
{
    struct page_run *page = slot->page;
    pthread_mutex_unlock(&run->lock);
    int64_t start = tx_nanoseconds();
    bool digested = run->pipeline->digest(run->pipeline, &page->planned,
                                          tx_chunk_rect(&page->units, slot->index), &slot->samples,
                                          &slot->chunk, err);
    int64_t spent = tx_nanoseconds() - start;
    worker->progress->computing += page->planned.coding ? spent : 0;
    pthread_mutex_lock(&run->lock);
    run->pipeline->report.encoding += spent;
    slot->digested = digested;
    return digested;
}

static bool do_claim(struct run *run, struct tx_worker *worker, struct claim claim,
                     struct tx_error *err)
{
    struct page_run *page = claim.page;
    int parts = page->units.parts, count = 0;
    struct slot *slots[TX_MAX_RUN_CHUNKS];
    struct tx_chunk *chunks[TX_MAX_RUN_CHUNKS];
    uint8_t *samples = claim.slot->samples.data;
    for (struct slot *slot = claim.slot; slot && count * parts < claim.count; slot = slot->next) {
        slots[count] = slot;
        chunks[count++] = &slot->chunk;
    }
    struct tx_unit_run unit_run = {
        .first = claim.unit, .count = claim.count, .samples = samples, .chunks = chunks};
    pthread_mutex_unlock(&run->lock);
    bool ok = tx_keep_going(err) &&
              tx_unit_run_render(&page->units, &unit_run, worker, page->source, err);
    pthread_mutex_lock(&run->lock);
    if (ok && !unit_run.postponed)
        note_rendered(run, worker, page, &unit_run);
    for (int i = 0; ok && i < count; i++) {
        if (unit_run.postponed)
            ok = do_claim(run, worker,
                          (struct claim){page, slots[i], claim.unit + i * parts, parts}, err);
        else if (unit_run.encoded)
            slots[i]->digested = true;
        else if ((slots[i]->parts_left -= claim.count) == 0)
            ok = digest_slot(run, worker, slots[i], err);
    }
    return ok;
}

static void work(struct tx_worker *worker, void *context)
{
    struct run *run = context;
    struct tx_error err;
    struct claim claim;
    pthread_mutex_lock(&run->lock);
    while (claim_units(run, worker, &claim, &err)) {
        if (do_claim(run, worker, claim, &err))
            put_ready_slots(run, &err);
        else
            fail(run, claim.page, &err);
    }
    pthread_mutex_unlock(&run->lock);
}

static void free_slots(struct slot *slot)
{
    for (struct slot *next; slot; slot = next) {
        next = slot->next;
        tx_buffer_free(&slot->samples);
        tx_buffer_free(&slot->chunk.bytes);
        free(slot);
    }
}

bool tx_pipeline_run(struct tx_pipeline *pipeline, struct tx_worker *worker, struct tx_error *err)
{
    struct run run = {
        .pipeline = pipeline,
        .budget = (int64_t)(pipeline->memory / 2),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .error = err,
    };
    /* The first page tells how many helpers are worth waking, and may need them for a scan. */
    struct tx_error cause;
    pthread_mutex_lock(&run.lock);
    open_page(&run, worker, &cause);
    pthread_mutex_unlock(&run.lock);
    if (!run.failed) {
        const struct tx_units *units = &run.newest->units;
        int at_once =
            run.newest->resident.residence == TX_ADMITTED ? tx_units_for_gpu(units, 0) : 1;
        int64_t runs = tx_divide_up(units->count, at_once) * pipeline->page_count;
        tx_parallel(worker, (int)TX_MIN(runs, TX_MAX_THREADS) - 1, work, &run);
    }

    free_slots(run.head);
    free_slots(run.spare);
    for (struct page_run *page = run.oldest, *next; page; page = next) {
        next = page->next;
        close_page(&run, page);
    }
    return !run.failed;
}
