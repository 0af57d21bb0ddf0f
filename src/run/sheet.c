#include "run/sheet.h"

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

static bool open_treated(struct tx_reader *reader, int index, struct tx_page **page,
                         struct tx_error *err)
{
    const struct tx_sheet *sheet = (const struct tx_sheet *)reader;
    if (!sheet->file->reader->open_page(sheet->file->reader, index, page, err))
        return false;
    enum tx_model model = (*page)->image.model;
    bool ok = declare(&(*page)->image, sheet->request, err);
    if (ok && model == TX_MODEL_PALETTE && sheet->treatment.expand)
        ok = tx_page_expand(page, err);
    else if (ok && (model == TX_MODEL_CMYK || model == TX_MODEL_LAB) && sheet->treatment.to_srgb)
        ok = tx_page_to_srgb(page, sheet->path, err);
    else if (ok && model == TX_MODEL_LAB && sheet->treatment.offset_lab)
        ok = tx_page_flip_lab(page, err);
    if (ok) {
        heed_alpha_option(&(*page)->image, sheet->request); /* a palette may have brought alpha */
        return true;
    }
    (*page)->close(*page);
    *page = NULL;
    return false;
}

/* A mean comes as floats, but still stands for the type of the pages. */
static bool project(struct tx_sheet *sheet, const struct tx_recipe *recipe,
                    struct tx_subject *subject, struct tx_error *err)
{
    const struct tx_file *file = sheet->file;
    sheet->page->close(sheet->page);
    sheet->page = NULL;
    if (!tx_page_project(&sheet->treated, tx_leaf_page(file, sheet->leaf), file->z_count,
                         file->z_stride, recipe->projection, recipe->read.memory, &sheet->page,
                         err))
        return false;
    const struct tx_image *held = &sheet->page->image;
    subject->floating = recipe->projection == TX_PROJECT_MEAN;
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

static bool open_and_plan(struct tx_sheet *sheet, const struct tx_recipe *recipe,
                          struct tx_error *err)
{
    if (!open_treated(&sheet->treated, tx_leaf_page(sheet->file, sheet->leaf), &sheet->page, err))
        return false;
    struct tx_subject subject = {.image = sheet->page->image,
                                 .path = sheet->path,
                                 .lab_offset = sheet->treatment.offset_lab};
    return (sheet->file->z_count == 1 || project(sheet, recipe, &subject, err)) &&
           tx_plan_steps(&sheet->plan, sheet->request, &subject, err);
}

bool tx_sheet_open(struct tx_sheet *sheet, struct tx_file *file, int leaf,
                   const struct tx_recipe *recipe, const struct tx_request *request,
                   struct tx_treatment treatment, struct tx_error *err)
{
    treatment.expand |=
        recipe->expand || (file->z_count > 1 && recipe->projection == TX_PROJECT_MEAN);
    treatment.offset_lab |= file->z_count > 1;
    sheet->path = file->input.path;
    sheet->file = tx_file_retain(file);
    sheet->leaf = leaf;
    sheet->treatment = treatment;
    sheet->request = request;
    sheet->treated = (struct tx_reader){.format = file->reader->format,
                                        .page_count = file->reader->page_count,
                                        .open_page = open_treated};
    if (!open_and_plan(sheet, recipe, err))
        return false;

    const struct tx_plan *plan = &sheet->plan;
    bool needs_offset =
        plan->source.model == TX_MODEL_LAB && plan->weighed && !treatment.offset_lab;
    if (!plan->wants_colours && !needs_offset)
        return true;
    if (plan->wants_colours && plan->weighed)
        tx_notice(sheet->path, "the palette was expanded to colours for filtering; label "
                               "masks want -f nearest or -f mode");
    treatment.expand = treatment.offset_lab = true;
    tx_sheet_close(sheet);
    return tx_sheet_open(sheet, file, leaf, recipe, request, treatment, err);
}

void tx_sheet_close(struct tx_sheet *sheet)
{
    tx_plan_free(&sheet->plan);
    if (sheet->page)
        sheet->page->close(sheet->page);
    tx_file_release(sheet->file);
    sheet->page = NULL;
    sheet->file = NULL;
}
