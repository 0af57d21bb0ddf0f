#include "base/context.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/safe/output.h"
#include "batch/conflicts.h"
#include "batch/gather.h"
#include "batch/inspect.h"
#include "batch/naming.h"
#include "batch/resume.h"
#include "batch/shared_range.h"

#include <stdlib.h>

static bool writes_folder(const struct tx_batch_options *options, const struct tx_job_spec *spec)
{
    const char *output = options->output;
    if (output && (!*tx_path_name(output) || tx_is_folder(output)))
        return true;
    bool several =
        options->input_count != 1 || options->files_from || tx_is_folder(options->inputs[0]);
    return !options->stack &&
           (several || options->name ||
            (!output && (options->resume || options->shard_count || spec->format)));
}

static bool check_options(const struct tx_batch_options *options, const struct tx_job_spec *spec,
                          bool to_folder, struct tx_error *err)
{
    if (to_folder && options->stack)
        return tx_fail_usage(err, "--stack writes one file, but -o names a folder");
    if (to_folder && options->output && tx_output_descriptor(options->output) >= 0)
        return tx_fail_usage(err, "standard output takes one image; name a folder with -o, or join "
                                  "the inputs with --stack");
    if (options->name && !tx_check_name_template(options->name, err))
        return false;
    if (to_folder && options->output && !tx_is_folder(options->output) &&
        (tx_format_of_name(options->output) || tx_is_foreign_image(options->output)))
        return tx_fail_usage(
                   err,
                   "-o names one file, but several inputs or --name need a folder; end it with "
                   "a slash, or join them with --stack") ||
               tx_blame(err, options->output);
    if (!to_folder && (options->resume || options->shard_count || options->name))
        return tx_fail_usage(
            err, "--resume, --shard and --name need an output folder: end -o with a slash");
    const char *named = to_folder ? options->name : options->output;
    if (named && !spec->format && tx_is_foreign_image(named))
        return tx_fail_usage(err,
                             "texel writes %s, not %s; --format picks one "
                             "whatever the name",
                             tx_format_titles(" and ", true).text, tx_path_extension(named)) ||
               tx_blame(err, named);
    if (options->stack && !options->output)
        return tx_fail_usage(err, "--stack needs an output: name it with -o");
    if (options->shared_range && options->in_place && (options->resume || options->shard_count))
        return tx_fail_usage(err, "--shared-range needs every input as it was, so --in-place "
                                  "cannot be resumed or sharded");
    for (int i = 0; to_folder && i < options->input_count; i++)
        if (strcmp(options->inputs[i], "-") == 0)
            return tx_fail_usage(
                err,
                "standard input has no name to give an output in a folder; name a file with -o");
    return true;
}

/* Without -o, outputs go beside their inputs, below the folder that all those share. */
static char *folder_of_inputs(const struct tx_batch_options *options, struct tx_items *items)
{
    if (options->input_count == 1 && !options->files_from && tx_is_folder(options->inputs[0]))
        return strdup(options->inputs[0]);
    size_t length = SIZE_MAX;
    for (size_t i = 0; i < items->count; i++)
        length = tx_common_folders(items->items[0].input, items->items[i].input, length);
    for (size_t i = 0; i < items->count; i++)
        items->items[i].relative = items->items[i].input + length;
    return strndup(items->items[0].input, length);
}

static void mark_other_shards(struct tx_items *items, const struct tx_batch_options *options)
{
    for (size_t i = 0; options->shard_count && i < items->count; i++) {
        /* A CRC's bits are linear in the name's, so they are mixed before they pick a shard. */
        uint64_t mixed = tx_hash_text(0, items->items[i].relative) * 0x9e3779b97f4a7c15U >> 32;
        items->items[i].foreign = (int)(mixed % (uint64_t)options->shard_count) != options->shard;
    }
}

static uint64_t hash_maps(const struct tx_batch_options *options, uint64_t hash)
{
    struct stat status;
    for (int i = 0; i < TX_MAX_STEPS; i++)
        if (options->map_paths[i] && stat(options->map_paths[i], &status) == 0)
            hash = tx_hash(hash, &(uint64_t){tx_file_version(&status)}, sizeof(uint64_t));
    return hash;
}

/* Whether a walk may meet outputs: they lie in an input folder itself, not in one of their own. */
static bool walks_outputs(const struct tx_batch *batch)
{
    struct stat output, input;
    bool exists = stat(*batch->folder ? batch->folder : ".", &output) == 0;
    for (int i = 0; exists && i < batch->options->input_count; i++)
        if (stat(batch->options->inputs[i], &input) == 0 &&
            tx_same_file(tx_file_id_of(&input), tx_file_id_of(&output)))
            return true;
    return false;
}

static bool prepare_folder(struct tx_batch *batch, struct tx_worker *worker, struct tx_error *err)
{
    const struct tx_batch_options *options = batch->options;
    struct tx_items *items = &batch->items;
    mark_other_shards(items, options);
    bool needs_record = options->resume || options->in_place || walks_outputs(batch);
    if (!tx_name_outputs(items, batch->folder, options, batch->spec, worker, err) ||
        (needs_record && !tx_record_load(&batch->record, batch->folder, err)) ||
        !tx_check_conflicts(items, options, tx_is_recorded, batch, worker, err))
        return false;

    batch->fingerprint = hash_maps(options, options->fingerprint);
    if (options->shared_range) {
        if (!tx_find_shared_range(items, batch->spec, worker, &batch->range, err))
            return false;
        batch->fingerprint =
            tx_hash(batch->fingerprint, (double[]){batch->range.low, batch->range.high},
                    2 * sizeof(double));
    }
    for (size_t i = 0; i < items->count; i++)
        if (items->items[i].foreign)
            items->items[i].state = TX_ITEM_DROPPED;
    if (!tx_skip_done(batch, worker, err))
        return false;
    if (options->dry_run)
        return true;
    tx_rule_out_sidecars(items, true);
    char *inside = tx_path_join(batch->folder, "");
    bool made = inside ? tx_make_parents(inside, err) : tx_fail_memory(err);
    free(inside);
    return made &&
           tx_record_open(&batch->record, batch->folder, options->shard, options->shard_count, err);
}

/* The stack's one item stands for all its inputs, none of which its output may be. */
static bool prepare_stack(struct tx_batch *batch, struct tx_error *err)
{
    batch->stacked = batch->items;
    batch->items = (struct tx_items){0};
    struct stat status;
    bool exists = stat(batch->options->output, &status) == 0;
    struct tx_item whole = {0};
    const char *first = NULL;
    for (const struct tx_item *item = batch->stacked.items;
         item < batch->stacked.items + batch->stacked.count; item++) {
        if (exists && tx_same_file(item->id, tx_file_id_of(&status)))
            whole = (struct tx_item){.id = item->id, .stamp = item->stamp, .replaces_input = true};
        first = first || item->state == TX_ITEM_NO_IMAGE ? first : item->input;
    }
    if (whole.replaces_input && !batch->options->in_place)
        return tx_fail_usage(err, "the output is one of the inputs; choose another, or replace "
                                  "it with --in-place") ||
               tx_blame(err, batch->options->output);
    whole.input = first ? strdup(first) : NULL;
    return tx_items_add(&batch->items, whole, err);
}

static bool prepare_file(struct tx_batch *batch, struct tx_worker *worker, struct tx_error *err)
{
    const struct tx_batch_options *options = batch->options;
    if (options->stack && !prepare_stack(batch, err))
        return false;
    struct tx_item *item = &batch->items.items[0];
    item->output = strdup(options->output ? options->output : item->input);
    if (!item->output)
        return tx_fail_memory(err);
    item->format = batch->spec->format ? batch->spec->format : tx_format_of_name(item->output);
    return tx_check_conflicts(&batch->items, options, NULL, NULL, worker, err);
}

/* Runs that replace inputs take turns, so that each sees what the other has done. One that cannot
 * write there goes on, and fails for each file. */
static bool take_folder(struct tx_batch *batch, struct tx_error *err)
{
    const struct tx_batch_options *options = batch->options;
    batch->folder =
        options->output ? strdup(options->output) : folder_of_inputs(options, &batch->items);
    char *record =
        batch->folder ? tx_record_path(batch->folder, options->shard, options->shard_count) : NULL;
    if (!record)
        return tx_fail_memory(err);
    if (options->in_place && !options->dry_run)
        tx_temporary_create(&batch->turn, record, 0666);
    free(record);
    return true;
}

bool tx_batch_prepare(struct tx_batch *batch, struct tx_worker *worker, struct tx_error *err)
{
    const struct tx_batch_options *options = batch->options;
    bool to_folder = writes_folder(options, batch->spec);
    if (!check_options(options, batch->spec, to_folder, err) ||
        !tx_gather(options, to_folder ? options->output : NULL, &batch->items, err))
        return false;
    const char *first = options->input_count ? options->inputs[0] : options->files_from;
    if (!batch->items.count)
        return tx_fail_usage(err, "there is no file to read") || tx_blame(err, first);
    if (to_folder && !take_folder(batch, err))
        return false;
    tx_inspect(&batch->items, batch->spec, options->only, worker);
    return tx_keep_going(err) &&
           (tx_check_for_images(&batch->items, err) || tx_blame(err, first)) &&
           tx_check_read_options(&batch->spec->read, tx_formats_among(&batch->items), err) &&
           (to_folder ? prepare_folder(batch, worker, err) : prepare_file(batch, worker, err));
}
