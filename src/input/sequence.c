#include "input/sequence.h"

#include <stdlib.h>

static bool open_path(struct tx_sequence *sequence, int path_index, int first_index,
                      struct tx_error *err)
{
    struct tx_file **kept = sequence->spooled ? &sequence->spooled[path_index] : NULL;
    tx_file_release(sequence->file);
    sequence->file = kept && *kept ? tx_file_retain(*kept) : NULL;
    sequence->path_index = path_index;
    sequence->first_index = first_index;
    if (!sequence->file && !tx_file_open(sequence->paths[path_index], sequence->bare,
                                         sequence->spec, sequence->temp, &sequence->file, err))
        return false;
    if (kept && !*kept && sequence->file->spooled)
        *kept = tx_file_retain(sequence->file);
    return true;
}

bool tx_sequence_open(struct tx_sequence *sequence, struct tx_error *err)
{
    sequence->page_count = 0;
    if (sequence->path_count > 1) {
        sequence->spooled =
            (struct tx_file **)calloc(sequence->path_count, sizeof(struct tx_file *));
        if (!sequence->spooled)
            return tx_fail_memory(err);
    }
    for (int i = 0; i < sequence->path_count; i++) {
        if ((i > 0 || !sequence->file) && !open_path(sequence, i, sequence->page_count, err))
            return false;
        if (sequence->path_count > 1 && sequence->spec->projection &&
            sequence->file->page_count == 1)
            return tx_fail_usage(err,
                                 "--project reduces the pages of each input, and this has one; to "
                                 "project a stack of files, pipe them: texel copy --stack FILES "
                                 "--format tiff -o - | texel copy --project HOW - -o OUTPUT") ||
                   tx_blame(err, sequence->paths[i]);
        sequence->page_count += sequence->only_page < 0 ? tx_file_output_pages(sequence->file) : 1;
        if (sequence->page_count > TX_MAX_PAGES)
            return tx_fail(err, "the stack is past the limit of 1,000,000 pages");
    }
    if (sequence->only_page >= tx_file_output_pages(sequence->file))
        return tx_fail(err, "it changed while it was being read");
    return true;
}

bool tx_sequence_open_file(struct tx_sequence *sequence, const char *const *path,
                           const struct tx_job_spec *spec, const struct tx_settings *settings,
                           struct tx_error *err)
{
    *sequence = (struct tx_sequence){.spec = spec,
                                     .memory = settings->memory,
                                     .temp = settings->temp,
                                     .paths = path,
                                     .path_count = 1,
                                     .only_page = -1};
    return tx_sequence_open(sequence, err);
}

void tx_sequence_close(struct tx_sequence *sequence)
{
    tx_file_release(sequence->file);
    for (int i = 0; sequence->spooled && i < sequence->path_count; i++)
        tx_file_release(sequence->spooled[i]);
    free((void *)sequence->spooled);
    sequence->file = NULL;
    sequence->spooled = NULL;
}

struct tx_sequence tx_sequence_of_page(const struct tx_sequence *whole,
                                       const struct tx_planned_page *planned)
{
    return (struct tx_sequence){.spec = whole->spec,
                                .memory = whole->memory,
                                .temp = whole->temp,
                                .path_count = 1,
                                .only_page = planned->output_page,
                                .page_count = 1,
                                .file = tx_file_retain(planned->file)};
}

bool tx_sequence_turn_to(struct tx_sequence *sequence, int index, int *output_page,
                         struct tx_error *err)
{
    if (index < sequence->first_index && !open_path(sequence, 0, 0, err))
        return false;
    while (sequence->only_page < 0 &&
           index >= sequence->first_index + tx_file_output_pages(sequence->file)) {
        if (sequence->path_index + 1 == sequence->path_count)
            return tx_fail(err, "it changed while it was being read");
        if (!open_path(sequence, sequence->path_index + 1,
                       sequence->first_index + tx_file_output_pages(sequence->file), err))
            return false;
    }
    *output_page = sequence->only_page < 0 ? index - sequence->first_index : sequence->only_page;
    return true;
}

bool tx_sequence_open_page(struct tx_sequence *sequence, int index,
                           const struct tx_request *request, struct tx_treatment treatment,
                           struct tx_planned_page *planned, struct tx_error *err)
{
    int output_page;
    return tx_sequence_turn_to(sequence, index, &output_page, err) &&
           (tx_planned_page_open(planned, sequence->file, output_page, sequence->spec, request,
                                 treatment, err) ||
            tx_blame(err, sequence->file->input.path));
}
