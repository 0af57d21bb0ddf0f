#include "job/agreement.h"

#include "meta/core/metadata.h"

bool tx_agreement_check(struct tx_agreement *agreement, const struct tx_planned_page *planned,
                        struct tx_error *err)
{
    const struct tx_image *image = &planned->plan.source;
    char how[TX_DISAGREEMENT_SIZE];
    if (agreement->page)
        return !tx_metadata_disagreement(&agreement->page->image, image, how, sizeof how) ||
               tx_fail(err,
                       "it does not belong in a stack with %s: %s; --samples-only stacks them all "
                       "the same",
                       agreement->file->input.path, how) ||
               tx_blame(err, planned->path);
    if (!tx_metadata_is_georeferenced(image->metadata) && !tx_metadata_is_measurement(image))
        return true;
    struct tx_file *file = agreement->file = tx_file_retain(planned->file);
    return file->reader->open_page(file->reader, tx_first_source_page(file, planned->output_page),
                                   &agreement->page, err);
}

void tx_agreement_free(struct tx_agreement *agreement)
{
    if (agreement->page)
        agreement->page->close(agreement->page);
    tx_file_release(agreement->file);
}
