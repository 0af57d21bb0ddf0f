#include "run/write.h"

#include "base/matrix.h"
#include "meta/metadata.h"
#include "run/agreement.h"
#include "run/labels.h"
#include "run/levels.h"
#include "run/overviews.h"
#include "run/survey.h"

#include <stdlib.h>

struct write_flow {
    struct tx_flow flow;
    struct tx_book *book;
    const struct tx_destination *destination;
    const struct tx_holds *holds; /* the destination's format's */
    struct tx_written *written;
    struct tx_range range;

    struct tx_output_file file;
    struct tx_write_options options;
    struct tx_writer *writer;
    struct tx_agreement agreement;

    /* With --pyramid, pages and their overviews flow one at a time. */
    int first_page;
    struct tx_overviews overviews;
};

struct page_state {
    struct tx_metadata *metadata;
    struct tx_encoder *encoder;
    struct tx_levels levels;
};

struct page_surveyor {
    struct tx_surveyor surveyor;
    const struct tx_book *book;
    const struct tx_sheet *sheet;
    struct tx_worker *worker;
    bool known[2];
    struct tx_extent extents[2];
};

static bool survey_page(struct tx_surveyor *surveyor, bool of_source, struct tx_extent *extent,
                        struct tx_error *err)
{
    struct page_surveyor *self = (struct page_surveyor *)surveyor;
    if (!self->known[of_source] && !tx_survey_extent(self->book, self->sheet, of_source,
                                                     self->worker, &self->extents[of_source], err))
        return false;
    self->known[of_source] = true;
    *extent = self->extents[of_source];
    return true;
}

static bool plan_page(struct write_flow *self, struct tx_worker *worker, int index,
                      struct tx_sheet *sheet, struct tx_error *err)
{
    const struct tx_request *request = &self->book->recipe->request;
    struct tx_treatment treatment = {.to_srgb = self->holds->picture};
    do {
        struct page_surveyor surveyor = {
            .surveyor = {survey_page}, .book = self->book, .sheet = sheet, .worker = worker};
        struct tx_target target = {self->holds, self->range, &surveyor.surveyor};
        tx_sheet_close(sheet);
        if (!tx_book_open_sheet(self->book, index, request, treatment, sheet, err) ||
            !tx_plan_output(&sheet->plan, request, &target, err))
            return false;
        treatment.expand = true;
    } while (sheet->plan.wants_colours);
    return true;
}

static bool follow_metadata(const struct write_flow *self, int index, struct tx_sheet *sheet,
                            struct tx_error *err)
{
    struct tx_plan *plan = &sheet->plan;
    const struct tx_book *book = self->book;
    struct page_state *state = sheet->state;
    bool projected = sheet->file->z_count > 1;
    struct tx_change change = {
        .from = &plan->source,
        .to = &plan->image,
        .path = sheet->path,
        .has_matrix = plan->has_matrix,
        .samples_changed = plan->samples_changed || projected,
        .values_changed = plan->values_changed,
        .colours_changed = plan->colours_changed,
        .channels = plan->picks ? plan->channels : NULL,
        .strip = book->recipe->strip,
        .to_picture = self->holds->metadata == TX_PICTURE_METADATA,
        .format = self->holds->title,
        .page = index,
        .page_count = book->page_count,
        .first_page = tx_leaf_page(sheet->file, TX_MAX(book->only_leaf, 0)),
        .source_page_count = sheet->file->reader->page_count,
        .projected = projected,
        .z_count = sheet->file->z_count,
        .z_stride = sheet->file->z_stride,
        .stacked = book->path_count > 1,
    };
    memcpy(change.matrix, plan->matrix, sizeof change.matrix);
    if (self->holds->metadata != TX_NO_METADATA &&
        !tx_metadata_follow(&change, &state->metadata, err))
        return false;
    plan->image.metadata = state->metadata;
    return true;
}

/* The size of all the output's samples, judged from its first page and the sizes of the inputs. */
static bool estimate_size(const struct write_flow *self, const struct tx_plan *first,
                          uint64_t *size, struct tx_error *err)
{
    struct tx_book *book = self->book;
    double output = (double)tx_image_row_size(&first->image) * first->image.height;
    double input = (double)tx_image_row_size(&first->source) * first->source.height, total = output;
    bool alike = book->path_count == 1 && book->file->reader->pages_alike;
    if (alike)
        total *= book->page_count;
    for (int index = 1, leaf; !alike && index < book->page_count; index++) {
        struct tx_page *page;
        if (!tx_book_turn_to(book, index, &leaf, err))
            return false;
        if (!book->file->reader->open_page(book->file->reader, tx_leaf_page(book->file, leaf),
                                           &page, err))
            return tx_blame(err, book->file->input.path);
        total +=
            output * fmax(1, (double)tx_image_row_size(&page->image) * page->image.height / input);
        page->close(page);
    }
    *size = (uint64_t)fmin(book->recipe->pyramid ? total * 1.5 : total, 0x1p62);
    return true;
}

static struct tx_placement placement_of(const struct tx_plan *plan)
{
    struct tx_placement placement = {.has_matrix = plan->has_matrix};
    memcpy(placement.matrix, plan->to_stored, sizeof placement.matrix);
    tx_matrix_append(placement.matrix, plan->matrix);
    return placement;
}

static bool open_writer(struct write_flow *self, const struct tx_sheet *first, struct tx_error *err)
{
    const struct tx_recipe *recipe = self->book->recipe;
    const struct tx_page *page = first->page;
    const struct tx_image *image = &first->plan.image;
    struct tx_write_options *options = &self->options;
    bool has_layout = self->holds->tiles;
    options->compression = has_layout && !recipe->compression && page->uncompressed_tiff
                               ? TX_COMPRESS_NONE
                               : recipe->compression;
    if (has_layout) {
        options->input_predicted = page->predicted;
        options->stays_plain =
            page->plain_strips && !recipe->compression && !recipe->tile && !recipe->pyramid;
        int tile = recipe->tile || page->tile_width ? recipe->tile
                   : recipe->pyramid                ? TX_OVERVIEW_TILE
                                                    : 0;
        options->tile_width = tile ? tile : (int)tx_round_up(page->tile_width, 16);
        options->tile_height = tile ? tile : (int)tx_round_up(page->tile_height, 16);
        options->overview_count =
            recipe->pyramid ? tx_overview_count(image, options->tile_width) : 0;
    }

    struct tx_written *written = self->written;
    *written = (struct tx_written){.width = image->width,
                                   .height = image->height,
                                   .pages = self->book->page_count,
                                   .placement = placement_of(&first->plan)};
    self->file =
        (struct tx_output_file){self->destination->fd, first->path, self->book->page_count, 0};
    return (!has_layout || estimate_size(self, &first->plan, &self->file.sample_size, err)) &&
           (self->destination->format->open_writer(&self->file, options, &self->writer, err) ||
            tx_blame(err, self->destination->path));
}

/* Four channels of an array are RGBA by custom. */
static bool check_alpha(const struct tx_sheet *sheet, const struct tx_holds *holds,
                        struct tx_error *err)
{
    bool from_array = sheet->file->reader->format->holds.bare;
    return !sheet->plan.alpha_assumed || sheet->request->alpha != TX_ALPHA_AUTO ||
           (from_array && sheet->plan.image.channels == 4) ||
           tx_fail(err,
                   "its last channel is not marked as alpha, but a %s would show it so; "
                   "leave it out with "
                   "--channels, say that it is with --alpha last, or write TIFF",
                   holds->title);
}

/* Tells where the format changes what the user may take for granted. */
static void mention_losses(const struct write_flow *self, const struct tx_sheet *sheet)
{
    const struct tx_plan *plan = &sheet->plan;
    const struct tx_image *source = &plan->source;
    bool from_array = sheet->file->reader->format->holds.bare;
    if (from_array && !self->book->recipe->read.axes && source->channels > 16 &&
        source->channels > source->height)
        tx_notice(sheet->path,
                  "read as %d rows of %d channels; if its first axis is channels or pages, "
                  "say --axes chw or phw",
                  source->height, source->channels);
    if (self->holds->metadata == TX_NO_METADATA &&
        tx_metadata_is_georeferenced(plan->source.metadata))
        tx_notice(sheet->path, "dropped the georeferencing, which only TIFF holds");
    const struct tx_reader *reader = sheet->file->reader;
    if (reader->has_overviews && !self->book->recipe->pyramid)
        tx_notice(sheet->path, "dropped the overviews; --pyramid makes new ones in a TIFF");
    if (reader->other_images)
        tx_notice(sheet->path, "dropped %s", reader->other_images);
}

/* Notes an input's first page, which must agree with those of the inputs before it. */
static bool join_stack(struct write_flow *self, const struct tx_sheet *sheet, struct tx_error *err)
{
    self->destination->placements[self->book->path_index] = placement_of(&sheet->plan);
    return self->book->recipe->samples_only || tx_agreement_check(&self->agreement, sheet, err);
}

static bool open_full_page(struct write_flow *self, struct tx_worker *worker, int index,
                           struct tx_sheet *sheet, struct tx_error *err)
{
    if (!plan_page(self, worker, index, sheet, err) || !check_alpha(sheet, self->holds, err) ||
        (self->destination->replaces_input &&
         !tx_metadata_check_replaceable(sheet->plan.source.metadata,
                                        self->holds->metadata == TX_TIFF_METADATA, err)) ||
        !follow_metadata(self, index, sheet, err) ||
        (self->destination->placements && sheet->leaf == 0 && !join_stack(self, sheet, err)) ||
        (index == 0 && !open_writer(self, sheet, err)))
        return false;
    mention_losses(self, sheet);
    return !sheet->plan.default_filter || tx_watch_for_labels(&sheet->page, sheet->path, err);
}

static bool open_page(struct tx_flow *flow, struct tx_worker *worker, int index,
                      struct tx_sheet *sheet, struct tx_error *err)
{
    struct write_flow *self = (struct write_flow *)flow;
    struct page_state *state = sheet->state = calloc(1, sizeof *state);
    if (!state)
        return tx_fail_memory(err);
    tx_levels_start(&state->levels);
    int level = self->overviews.level;
    if (!(level ? tx_overview_open(&self->overviews, sheet, err)
                : open_full_page(self, worker, self->first_page + index, sheet, err)) ||
        !self->writer->plan_page(self->writer, &sheet->plan.image, level, &state->encoder, err))
        return false;
    sheet->chunk_width = state->encoder->chunk_width;
    sheet->chunk_height = state->encoder->chunk_height;
    bool host_needs_samples = sheet->plan.narrowed || sheet->plan.image.model == TX_MODEL_LAB ||
                              self->options.overview_count;
    sheet->coding = host_needs_samples ? NULL : state->encoder->coding;
    sheet->tiled = self->options.tile_width > 0;
    return level == self->options.overview_count ||
           tx_overview_keep(&self->overviews, sheet, flow->temp, err);
}

static bool digest(struct tx_flow *flow, struct tx_sheet *sheet, struct tx_rect rect,
                   struct tx_buffer *samples, struct tx_chunk *chunk, struct tx_error *err)
{
    struct write_flow *self = (struct write_flow *)flow;
    struct page_state *state = sheet->state;
    const struct tx_plan *plan = &sheet->plan;
    if (self->overviews.level < self->options.overview_count &&
        !tx_overview_put(&self->overviews, rect, samples->data, err))
        return false;
    if (plan->narrowed)
        tx_levels_note(&state->levels, &plan->image, samples->data, (size_t)tx_area(rect));
    if (plan->lab_offset && plan->image.model == TX_MODEL_LAB)
        tx_flip_lab(&plan->image, samples->data, (size_t)tx_area(rect));
    return state->encoder->encode(state->encoder, rect, samples, chunk, err);
}

static bool put(struct tx_flow *flow, struct tx_sheet *sheet, struct tx_rect rect,
                struct tx_chunk *chunk, struct tx_error *err)
{
    struct write_flow *self = (struct write_flow *)flow;
    struct tx_writer *writer = self->writer;
    bool first = rect.x == 0 && rect.y == 0;
    return ((!first ||
             writer->begin_page(writer, ((struct page_state *)sheet->state)->encoder, err)) &&
            writer->put(writer, chunk, err)) ||
           tx_blame(err, self->destination->path);
}

static bool end(struct tx_flow *flow, struct tx_sheet *sheet, struct tx_error *err)
{
    struct write_flow *self = (struct write_flow *)flow;
    if (sheet->plan.narrowed)
        tx_levels_report(&((struct page_state *)sheet->state)->levels, sheet->path);
    return self->writer->end_page(self->writer, err) || tx_blame(err, self->destination->path);
}

static void close_page(struct tx_flow *flow, struct tx_sheet *sheet)
{
    (void)flow;
    struct page_state *state = sheet->state;
    if (!state)
        return;
    if (state->encoder)
        state->encoder->close(state->encoder);
    tx_metadata_free(state->metadata);
    free(state);
}

static bool flow_pages(struct write_flow *self, struct tx_worker *worker, struct tx_error *err)
{
    int count = self->book->page_count;
    if (!self->book->recipe->pyramid)
        return tx_flow_run(&self->flow, worker, err);
    self->flow.page_count = 1;
    tx_overviews_follow(&self->overviews, &self->book->recipe->request);
    for (self->first_page = 0; self->first_page < count; self->first_page++) {
        for (self->overviews.level = 0; self->overviews.level <= self->options.overview_count;
             self->overviews.level++) {
            self->flow.progress = self->overviews.level ? 0 : TX_WHOLE_FILE / count;
            if (!tx_flow_run(&self->flow, worker, err))
                return false;
        }
    }
    return true;
}

/* One window serves all the pages of a file, so that they stay comparable. */
static bool find_range(struct write_flow *self, struct tx_worker *worker, struct tx_error *err)
{
    if (self->range.kind != TX_RANGE_PERCENTILES)
        return true;
    struct tx_survey survey = tx_range_survey(self->book, self->holds->picture);
    struct tx_search search;
    bool found = tx_range_search_start(&search, self->range, err) &&
                 tx_survey_search(&survey, worker, &search, err);
    if (found)
        self->range = tx_range_found(&search);
    tx_search_free(&search);
    return found;
}

bool tx_write_book(struct tx_book *book, const struct tx_destination *destination,
                   struct tx_worker *worker, struct tx_written *written, struct tx_error *err)
{
    *written = (struct tx_written){0};
    if (!destination->format->holds.pages && book->page_count > 1)
        return tx_fail(err, "a %s holds one page, not %d; pick %s, or write to a folder or a TIFF",
                       destination->format->holds.title, book->page_count,
                       book->recipe->projection
                           ? "one time and channel with --page N, as --project reduces only Z"
                           : "one with --page, reduce them with --project");
    struct write_flow self = {
        .flow = {.page_count = book->page_count,
                 .memory = book->memory,
                 .temp = book->temp,
                 .progress = TX_WHOLE_FILE,
                 .open = open_page,
                 .digest = digest,
                 .put = put,
                 .end = end,
                 .close = close_page},
        .book = book,
        .destination = destination,
        .holds = &destination->format->holds,
        .overviews.holds = &destination->format->holds,
        .written = written,
        .range = destination->range,
    };
    bool ok = find_range(&self, worker, err) && flow_pages(&self, worker, err) && self.writer &&
              (self.writer->finish(self.writer, err) || tx_blame(err, destination->path));
    if (self.writer)
        self.writer->close(self.writer);
    tx_overviews_free(&self.overviews);
    tx_agreement_free(&self.agreement);
    written->report = self.flow.report;
    written->progress_added = self.flow.progress_added;
    return ok;
}
