/* Takes a prepared batch through its items. */
#include "base/context.h"
#include "base/io.h"
#include "base/safe/output.h"
#include "batch/resume.h"
#include "meta/geo/sidecars.h"

#include <stdlib.h>
#include <unistd.h>

static bool open_stack(const struct tx_batch *batch, struct tx_sequence *sequence,
                       struct tx_error *err)
{
    sequence->paths = batch->stack.paths;
    sequence->path_count = batch->stack.count;
    return tx_sequence_open(sequence, err);
}

static bool list_stack(struct tx_batch *batch, struct tx_error *err)
{
    struct tx_stacked *stack = &batch->stack;
    stack->paths = (const char **)calloc(batch->stacked.count, sizeof *stack->paths);
    stack->placements = calloc(batch->stacked.count, sizeof *stack->placements);
    if (!stack->paths || !stack->placements)
        return tx_fail_memory(err);
    for (size_t i = 0; i < batch->stacked.count; i++)
        if (batch->stacked.items[i].state != TX_ITEM_NO_IMAGE)
            stack->paths[stack->count++] = batch->stacked.items[i].input;
    return true;
}

static bool open_input(struct tx_batch *batch, const struct tx_item *item, struct tx_worker *worker,
                       struct tx_sequence *sequence, struct tx_error *err)
{
    struct tx_file **kept = &batch->split_files[worker->index];
    if (item->output_pages && *kept && strcmp((*kept)->input.path, item->input) == 0)
        sequence->file = tx_file_retain(*kept);
    if (!tx_sequence_open(sequence, err))
        return false;
    tx_file_release(*kept);
    *kept = item->output_pages ? tx_file_retain(sequence->file) : NULL;
    return batch->items.count > 1 ||
           tx_check_read_options(&batch->spec->read,
                                 tx_format_takes(sequence->file->reader->format), err);
}

static bool check_format(const struct tx_job_spec *spec, const struct tx_format *format,
                         struct tx_error *err)
{
    if (!format->holds.tiles && (spec->tile || spec->pyramid))
        return tx_fail_usage(err, "--tile and --pyramid are for TIFF, but the output is %s",
                             format->name);
    if (spec->lossy.quality && !format->holds.quality)
        return tx_fail_usage(err,
                             "--quality is for JPEG and WebP, but the output is %s; convert it "
                             "with --format, or leave it out with --only",
                             format->name);
    if ((spec->lossy.chroma || spec->lossy.progressive) && !format->holds.scans)
        return tx_fail_usage(err, "--chroma and --progressive are for JPEG, but the output is %s",
                             format->name);
    return format->holds.compression || spec->compression <= TX_COMPRESS_NONE ||
           tx_fail_usage(err, "--compress is for PNG and TIFF, but the output is %s", format->name);
}

static bool check_untouched(const struct tx_item *item, struct tx_error *err)
{
    struct stat status;
    return !item->replaces_input ||
           (stat(item->output, &status) == 0 && tx_same_file(item->id, tx_file_id_of(&status)) &&
            tx_content_stamp(&status) == item->stamp) ||
           tx_fail(err, "it changed while texel worked on it, so it is left as it is") ||
           tx_blame(err, item->output);
}

/* Another run may have written it since the batch made sure that it was not there. */
static bool check_still_absent(const struct tx_batch *batch, const struct tx_item *item,
                               const struct tx_output *output, struct tx_error *err)
{
    const struct tx_batch_options *options = batch->options;
    return !batch->folder || item->exists || options->overwrite || options->resume ||
           !output->folder || access(output->destination, F_OK) != 0 ||
           tx_fail(err, "another run has written it meanwhile; --overwrite replaces it") ||
           tx_blame(err, item->output);
}

static bool record_output(const struct tx_batch *batch, const struct tx_item *item,
                          const struct tx_output *output, struct tx_error *err)
{
    if (!batch->folder)
        return true;
    struct tx_record_entry entry = tx_batch_entry(batch, item);
    return (tx_record_stamp(output->fd, item->replaces_input, &entry.output, err) &&
            tx_record_add(&batch->record, &entry, item->replaces_input, err)) ||
           tx_blame(err, item->output);
}

/* A name that only repeats the input's wrong extension does not ask for a lossy format. */
static const struct tx_format *format_to_write(const struct tx_batch *batch,
                                               const struct tx_item *item,
                                               const struct tx_format *own)
{
    bool repeats = !batch->spec->format && (batch->folder || !batch->options->output) &&
                   item->format == tx_format_of_name(item->input);
    return !item->format || (repeats && item->format->holds.quality) ? own : item->format;
}

static bool write_output(const struct tx_batch *batch, const struct tx_item *item,
                         struct tx_sequence *sequence, struct tx_worker *worker,
                         struct tx_written *written, struct tx_error *err)
{
    const struct tx_format *format = format_to_write(batch, item, sequence->file->reader->format);
    if (!check_format(batch->spec, format, err) ||
        (batch->folder && !tx_make_parents(item->output, err)))
        return false;
    struct tx_output output;
    bool ok = tx_output_open(&output, item->output, worker->settings->temp, err) &&
              check_still_absent(batch, item, &output, err);
    sequence->temp = sequence->temp ? sequence->temp : output.folder;
    struct tx_destination destination = {
        output.fd,    output.path,          format,
        batch->range, item->replaces_input, batch->stack.placements};
    ok = ok && tx_write_sequence(sequence, &destination, worker, written, err) &&
         tx_keep_going(err) && (!item->replaces_input || tx_output_sync(&output, err)) &&
         record_output(batch, item, &output, err) && check_untouched(item, err) &&
         tx_output_commit(&output, err);
    if (ok && output.replaces) {
        if (!item->bare_output)
            tx_sidecars_remove(output.path);
        if (strcmp(output.path, output.destination) != 0)
            tx_sidecars_remove(output.destination);
    }
    tx_output_close(&output);
    return ok;
}

static bool process(struct tx_batch *batch, const struct tx_item *item, struct tx_worker *worker,
                    struct tx_written *written, struct tx_error *err)
{
    struct tx_sequence sequence = {
        .spec = batch->spec,
        .memory = tx_memory_share(worker->settings, batch->pending),
        .temp = worker->settings->temp,
        .paths = (const char *const *)&item->input,
        .path_count = 1,
        .bare = item->bare_input,
        .only_page = item->output_pages ? item->output_page : -1,
    };
    bool ok = (batch->options->stack ? open_stack(batch, &sequence, err)
                                     : open_input(batch, item, worker, &sequence, err)) &&
              write_output(batch, item, &sequence, worker, written, err);
    tx_sequence_close(&sequence);
    return ok || tx_blame(err, item->input);
}

static void take_item(struct tx_worker *worker, void *context, size_t index)
{
    static const char *const reasons[] = {
        [TX_ITEM_PENDING] = "dry run",
        [TX_ITEM_NO_IMAGE] = "not an image",
        [TX_ITEM_UP_TO_DATE] = "up to date",
        [TX_ITEM_REPLACED] = "already replaced, with other options",
    };
    struct tx_batch *batch = context;
    const struct tx_item *item = &batch->items.items[index];
    if (item->state == TX_ITEM_DROPPED)
        return;
    struct tx_error err;
    struct tx_written written = {0};
    struct tx_result result = {item->input,
                               item->output,
                               TX_STATUS_SKIPPED,
                               reasons[item->state],
                               item->state == TX_ITEM_PENDING,
                               &err,
                               &written,
                               batch->options->stack ? &batch->stack : NULL};
    if (item->state == TX_ITEM_UNREADABLE) {
        tx_fail(&err, "%s", item->error ? item->error : "out of memory");
        tx_name_file(&err, item->input);
        result.status = TX_STATUS_FAILED;
    } else if (item->state == TX_ITEM_PENDING && !batch->options->dry_run) {
        result.status =
            process(batch, item, worker, &written, &err) ? TX_STATUS_OK : TX_STATUS_FAILED;
        worker->progress->done += TX_WHOLE_FILE - written.progress_added;
        worker->progress->files_done++;
    } else if (item->output && !batch->options->dry_run) {
        tx_output_clean(item->output);
    }
    if (item->state == TX_ITEM_REPLACED)
        tx_notice(item->input,
                  "a run with other options has already replaced it, so it is left as it is");
    if (result.status != TX_STATUS_FAILED || !tx_interruption())
        batch->reporter->report(batch->reporter, &result);
}

static void take_items(struct tx_batch *batch, struct tx_worker *worker)
{
    const struct tx_items *items = &batch->items;
    if (worker->has_core) { /* the caller has made it one of the files of a larger run */
        batch->pending = (size_t)worker->progress->files;
        tx_parallel_for(worker, items->count, take_item, batch);
        return;
    }
    uint64_t bytes = 0;
    for (const struct tx_item *item = items->items; item < items->items + items->count; item++) {
        batch->pending += item->state == TX_ITEM_PENDING;
        bytes += item->state == TX_ITEM_PENDING ? item->size / TX_MAX(item->output_pages, 1) : 0;
    }
    tx_progress_start(worker->progress, (int64_t)TX_MAX(batch->pending, 1));
    worker->progress->bytes = (int64_t)bytes;
    tx_parallel_files(worker, items->count, take_item, batch);
}

bool tx_batch_run(const struct tx_batch_options *options, const struct tx_job_spec *spec,
                  struct tx_reporter *reporter, struct tx_worker *worker, struct tx_error *err)
{
    struct tx_batch batch = {.options = options,
                             .spec = spec,
                             .reporter = reporter,
                             .record.fd = -1,
                             .range = spec->request.range};
    bool started =
        tx_batch_prepare(&batch, worker, err) && (!options->stack || list_stack(&batch, err));
    if (started)
        take_items(&batch, worker);
    for (int i = 0; i < TX_MAX_THREADS; i++)
        tx_file_release(batch.split_files[i]);
    tx_record_close(&batch.record);
    tx_temporary_discard(&batch.turn);
    free((void *)batch.stack.paths);
    free(batch.stack.placements);
    tx_items_free(&batch.items);
    tx_items_free(&batch.stacked);
    free(batch.folder);
    return started;
}
