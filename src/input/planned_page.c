#include "input/planned_page.h"

#include "input/recolour.h"
#include "plan/colours.h"

static bool can_hold(const struct tx_image *image, double value)
{
    return tx_type_is_float(image->type) ||
           (value == rint(value) && value >= tx_type_lowest(image->type) &&
            value <= tx_type_highest(image->type));
}

static void heed_alpha_option(struct tx_image *image, const struct tx_request *request)
{
    if (request->alpha == TX_ALPHA_IGNORE) {
        image->alpha = -1;
        image->premultiplied = false;
    }
}

/* Applies what the user declared about the samples. */
static bool declare(struct tx_image *image, const struct tx_request *request, struct tx_error *err)
{
    heed_alpha_option(image, request);
    int last = tx_image_bands(image) - 1;
    if (request->alpha == TX_ALPHA_LAST && last >= tx_model_channels(image->model)) {
        image->premultiplied &= image->alpha == last;
        image->alpha = last;
    } else if (request->alpha == TX_ALPHA_LAST && !(image->palette && image->palette->has_alpha)) {
        return tx_fail(err, "--alpha last: it has no channel beyond its colours");
    }
    if (request->has_nodata && !can_hold(image, request->nodata))
        return tx_fail(err, "--nodata %g is not a value that %s holds", request->nodata,
                       tx_type_names[image->type]);
    if (request->has_nodata) {
        image->has_nodata = true;
        image->nodata = request->nodata;
    }
    image->has_nodata &= can_hold(image, image->nodata);
    return true;
}

/* Whether a pass can give a palette's colours. */
static bool expands_in_pass(const struct tx_planned_page *planned, const struct tx_image *image)
{
    return planned->treatment.expand && image->model == TX_MODEL_PALETTE && image->channels == 1 &&
           tx_type_size(image->type) <= 2 && planned->file->z_count == 1;
}

static bool open_treated(struct tx_reader *reader, int index, struct tx_page **page,
                         struct tx_error *err)
{
    const struct tx_planned_page *planned = (const struct tx_planned_page *)reader;
    if (!planned->file->reader->open_page(planned->file->reader, index, page, err))
        return false;
    enum tx_model model = (*page)->image.model;
    bool ok = declare(&(*page)->image, planned->request, err);
    if (ok && model == TX_MODEL_PALETTE && planned->treatment.expand)
        ok = expands_in_pass(planned, &(*page)->image) || tx_page_expand(page, err);
    else if (ok && (model == TX_MODEL_CMYK || model == TX_MODEL_LAB) && planned->treatment.to_srgb)
        ok = tx_page_to_srgb(page, planned->path, err);
    else if (ok && model == TX_MODEL_LAB && planned->treatment.offset_lab)
        ok = tx_page_flip_lab(page, err);
    if (ok) {
        heed_alpha_option(&(*page)->image, planned->request); /* a palette may have brought alpha */
        return true;
    }
    (*page)->close(*page);
    *page = NULL;
    return false;
}

/* A mean comes as floats, but still stands for the type of the pages. */
static bool project(struct tx_planned_page *planned, const struct tx_job_spec *spec,
                    struct tx_subject *subject, struct tx_error *err)
{
    const struct tx_file *file = planned->file;
    planned->page->close(planned->page);
    planned->page = NULL;
    if (!tx_page_project(&planned->treated, tx_first_source_page(file, planned->output_page),
                         file->z_count, file->z_stride, spec->projection, spec->read.memory,
                         &planned->page, err))
        return false;
    const struct tx_image *held = &planned->page->image;
    subject->floating = spec->projection == TX_PROJECT_MEAN;
    subject->held_type = held->type;
    if (!subject->floating) {
        subject->image = *held;
    } else if (subject->image.bits < 8) {
        subject->image.bits = 8;
        subject->image.min_is_white = false;
    }
    subject->image.metadata = held->metadata;
    subject->image.palette = held->palette;
    return true;
}

static bool open_and_plan(struct tx_planned_page *planned, const struct tx_job_spec *spec,
                          struct tx_error *err)
{
    if (!open_treated(&planned->treated, tx_first_source_page(planned->file, planned->output_page),
                      &planned->page, err))
        return false;
    struct tx_subject subject = {.image = planned->page->image,
                                 .path = planned->path,
                                 .lab_offset = planned->treatment.offset_lab};
    if (expands_in_pass(planned, &subject.image)) {
        subject.indexed = &planned->page->image;
        subject.image = tx_image_expanded(subject.indexed);
        heed_alpha_option(&subject.image, planned->request);
    }
    return (planned->file->z_count == 1 || project(planned, spec, &subject, err)) &&
           tx_plan_steps(&planned->plan, planned->request, &subject, err);
}

bool tx_planned_page_open(struct tx_planned_page *planned, struct tx_file *file, int output_page,
                          const struct tx_job_spec *spec, const struct tx_request *request,
                          struct tx_treatment treatment, struct tx_error *err)
{
    treatment.expand |= spec->expand || (file->z_count > 1 && spec->projection == TX_PROJECT_MEAN);
    treatment.offset_lab |= file->z_count > 1;
    planned->path = file->input.path;
    planned->file = tx_file_retain(file);
    planned->output_page = output_page;
    planned->treatment = treatment;
    planned->request = request;
    planned->treated = (struct tx_reader){.open_page = open_treated};
    if (!open_and_plan(planned, spec, err))
        return false;

    const struct tx_plan *plan = &planned->plan;
    bool needs_offset =
        plan->source.model == TX_MODEL_LAB && plan->weighed && !treatment.offset_lab;
    if (!plan->wants_colours && !needs_offset)
        return true;
    if (plan->wants_colours && plan->weighed)
        tx_notice(planned->path, "the palette was expanded to colours for filtering; label "
                                 "masks want -f nearest or -f mode");
    treatment.expand = treatment.offset_lab = true;
    tx_planned_page_close(planned);
    return tx_planned_page_open(planned, file, output_page, spec, request, treatment, err);
}

void tx_planned_page_close(struct tx_planned_page *planned)
{
    tx_plan_free(&planned->plan);
    if (planned->page)
        planned->page->close(planned->page);
    tx_file_release(planned->file);
    planned->page = NULL;
    planned->file = NULL;
}
