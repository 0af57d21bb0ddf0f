#include "job/write.h"

#include "base/matrix.h"
#include "format/copier.h"
#include "input/recolour.h"
#include "job/agreement.h"
#include "job/overviews.h"
#include "meta/core/metadata.h"
#include "stats/labels.h"
#include "stats/levels.h"
#include "stats/scan.h"

#include <stdlib.h>

struct write_pipeline {
    struct tx_pipeline pipeline;
    struct tx_sequence *sequence;
    const struct tx_destination *destination;
    const struct tx_holds *holds; /* the destination's format's */
    struct tx_written *written;
    struct tx_range range;

    struct tx_output_file file;
    struct tx_write_options options;
    struct tx_writer *writer;
    struct tx_agreement agreement;

    /* With --pyramid, pages and their overviews are rendered one at a time. */
    int first_page;
    struct tx_overviews overviews;
};

struct page_state {
    struct tx_metadata *metadata;
    struct tx_encoder *encoder;
    struct tx_levels levels;
    struct tx_label_watch labels;
};

struct page_scanner {
    struct tx_scanner scanner;
    const struct tx_sequence *sequence;
    const struct tx_planned_page *planned;
    struct tx_worker *worker;
    bool known[2];
    struct tx_extent extents[2];
};

static bool scan_page(struct tx_scanner *scanner, bool of_source, struct tx_extent *extent,
                      struct tx_error *err)
{
    struct page_scanner *self = (struct page_scanner *)scanner;
    if (!self->known[of_source] && !tx_scan_extent(self->sequence, self->planned, of_source,
                                                   self->worker, &self->extents[of_source], err))
        return false;
    self->known[of_source] = true;
    *extent = self->extents[of_source];
    return true;
}

static bool keeps_format(const struct write_pipeline *self)
{
    return self->sequence->file->reader->format == self->destination->format;
}

/* Whether a format that can be lossy is to hold just the samples that it does already. */
static bool keeps_samples(const struct write_pipeline *self, const struct tx_planned_page *planned)
{
    const struct tx_job_spec *spec = self->sequence->spec;
    return self->holds->quality && keeps_format(self) && !planned->plan.samples_changed &&
           planned->plan.image.channels == planned->page->image.channels && !spec->salvage &&
           !spec->lossy.quality && !spec->lossy.chroma;
}

/* And all else too, so that nothing need be lost that texel does not understand. */
static bool keeps_file(const struct write_pipeline *self, const struct tx_planned_page *planned)
{
    const struct tx_job_spec *spec = self->sequence->spec;
    return keeps_samples(self, planned) && !spec->strip && !spec->lossy.progressive &&
           !planned->file->input.sidecars;
}

static bool plan_page(struct write_pipeline *self, struct tx_worker *worker, int index,
                      struct tx_planned_page *planned, struct tx_error *err)
{
    const struct tx_request *request = &self->sequence->spec->request;
    int output_page;
    if (!tx_sequence_turn_to(self->sequence, index, &output_page, err))
        return false;
    struct tx_treatment treatment = {.to_srgb = self->holds->picture &&
                                                !(self->holds->cmyk && keeps_format(self))};
    do {
        struct page_scanner scanner = {.scanner = {scan_page},
                                       .sequence = self->sequence,
                                       .planned = planned,
                                       .worker = worker};
        struct tx_target target = {self->holds, self->range, &scanner.scanner};
        tx_planned_page_close(planned);
        if (!tx_sequence_open_page(self->sequence, index, request, treatment, planned, err) ||
            !tx_plan_output(&planned->plan, request, &target, err))
            return false;
        treatment.expand = true;
    } while (planned->plan.wants_colours);
    return true;
}

static bool follow_metadata(const struct write_pipeline *self, int index,
                            struct tx_planned_page *planned, struct tx_error *err)
{
    struct tx_plan *plan = &planned->plan;
    const struct tx_sequence *sequence = self->sequence;
    struct page_state *state = planned->state;
    bool projected = planned->file->z_count > 1;
    struct tx_change change = {
        .from = &plan->source,
        .to = &plan->image,
        .path = planned->path,
        .has_matrix = plan->has_matrix,
        .samples_changed = plan->samples_changed || projected,
        .values_changed = plan->values_changed,
        .colours_changed = plan->colours_changed,
        .channels = plan->picks ? plan->channels : NULL,
        .strip = sequence->spec->strip,
        .to_picture = self->holds->metadata == TX_PICTURE_METADATA,
        .format = self->holds->title,
        .page = index,
        .page_count = sequence->page_count,
        .first_page = tx_first_source_page(planned->file, TX_MAX(sequence->only_page, 0)),
        .source_page_count = planned->file->reader->shape.page_count,
        .projected = projected,
        .z_count = planned->file->z_count,
        .z_stride = planned->file->z_stride,
        .stacked = sequence->path_count > 1,
    };
    memcpy(change.matrix, plan->matrix, sizeof change.matrix);
    if (self->holds->metadata != TX_NO_METADATA && !keeps_file(self, planned) &&
        !tx_metadata_follow(&change, &state->metadata, err))
        return false;
    plan->image.metadata = state->metadata;
    return true;
}

/* The size of all the output's samples, judged from its first page and the sizes of the inputs. */
static bool estimate_size(const struct write_pipeline *self, const struct tx_plan *first,
                          uint64_t *size, struct tx_error *err)
{
    struct tx_sequence *sequence = self->sequence;
    double output = (double)tx_image_row_size(&first->image) * first->image.height;
    double input = (double)tx_image_row_size(&first->source) * first->source.height, total = output;
    bool alike = sequence->path_count == 1 && sequence->file->reader->shape.pages_alike;
    if (alike)
        total *= sequence->page_count;
    for (int index = 1, output_page; !alike && index < sequence->page_count; index++) {
        struct tx_page *page;
        if (!tx_sequence_turn_to(sequence, index, &output_page, err))
            return false;
        if (!sequence->file->reader->open_page(sequence->file->reader,
                                               tx_first_source_page(sequence->file, output_page),
                                               &page, err))
            return tx_blame(err, sequence->file->input.path);
        total +=
            output * fmax(1, (double)tx_image_row_size(&page->image) * page->image.height / input);
        page->close(page);
    }
    *size = (uint64_t)fmin(sequence->spec->pyramid ? total * 1.5 : total, 0x1p62);
    return true;
}

static struct tx_placement placement_of(const struct tx_plan *plan)
{
    struct tx_placement placement = {.has_matrix = plan->has_matrix};
    memcpy(placement.matrix, plan->to_stored, sizeof placement.matrix);
    tx_matrix_append(placement.matrix, plan->matrix);
    return placement;
}

static bool open_writer(struct write_pipeline *self, const struct tx_planned_page *first,
                        struct tx_error *err)
{
    const struct tx_job_spec *spec = self->sequence->spec;
    const struct tx_page *page = first->page;
    const struct tx_image *image = &first->plan.image;
    struct tx_write_options *options = &self->options;
    bool has_layout = self->holds->tiles;
    options->compression = has_layout && !spec->compression && page->uncompressed_tiff
                               ? TX_COMPRESS_NONE
                               : spec->compression;
    options->lossy = spec->lossy;
    options->memory = spec->read.memory;
    options->same_samples = keeps_samples(self, first) ? &first->file->input : NULL;
    if (has_layout) {
        options->input_predicted = page->predicted;
        options->stays_plain =
            page->plain_strips && !spec->compression && !spec->tile && !spec->pyramid;
        int tile = spec->tile || page->tile_width ? spec->tile
                   : spec->pyramid                ? TX_OVERVIEW_TILE
                                                  : 0;
        options->tile_width = tile ? tile : (int)tx_round_up(page->tile_width, 16);
        options->tile_height = tile ? tile : (int)tx_round_up(page->tile_height, 16);
        options->overview_count = spec->pyramid ? tx_overview_count(image, options->tile_width) : 0;
    }

    struct tx_written *written = self->written;
    *written = (struct tx_written){.width = image->width,
                                   .height = image->height,
                                   .pages = self->sequence->page_count,
                                   .placement = placement_of(&first->plan)};
    self->file =
        (struct tx_output_file){self->destination->fd, first->path, self->sequence->page_count, 0};
    return (!has_layout || estimate_size(self, &first->plan, &self->file.sample_size, err)) &&
           ((keeps_file(self, first) ? tx_open_copier : self->destination->format->open_writer)(
                &self->file, options, &self->writer, err) ||
            tx_blame(err, self->destination->path));
}

/* Four channels of an array are RGBA by custom. */
static bool check_alpha(const struct tx_planned_page *planned, const struct tx_holds *holds,
                        struct tx_error *err)
{
    bool from_array = planned->file->reader->format->holds.bare;
    return !planned->plan.alpha_assumed || planned->request->alpha != TX_ALPHA_AUTO ||
           (from_array && planned->plan.image.channels == 4) ||
           tx_fail(err,
                   "its last channel is not marked as alpha, but a %s would show it so; "
                   "leave it out with "
                   "--channels, say that it is with --alpha last, or write TIFF",
                   holds->title);
}

/* Tells where the format changes what the user may take for granted. */
static void mention_losses(const struct write_pipeline *self, const struct tx_planned_page *planned)
{
    const struct tx_plan *plan = &planned->plan;
    const struct tx_image *source = &plan->source;
    bool from_array = planned->file->reader->format->holds.bare;
    if (from_array && !self->sequence->spec->read.axes && source->channels > 16 &&
        source->channels > source->height)
        tx_notice(planned->path,
                  "read as %d rows of %d channels; if its first axis is channels or pages, "
                  "say --axes chw or phw",
                  source->height, source->channels);
    if (self->holds->metadata == TX_NO_METADATA &&
        tx_metadata_is_georeferenced(plan->source.metadata))
        tx_notice(planned->path, "dropped the georeferencing, which only TIFF holds");
    const struct tx_reader *reader = planned->file->reader;
    if (reader->shape.has_levels && !self->sequence->spec->pyramid)
        tx_notice(planned->path, "dropped the overviews; --pyramid makes new ones in a TIFF");
    if (reader->other_images)
        tx_notice(planned->path, "dropped %s", reader->other_images);
}

/* Notes an input's first page, which must agree with those of the inputs before it. */
static bool join_stack(struct write_pipeline *self, const struct tx_planned_page *planned,
                       struct tx_error *err)
{
    self->destination->placements[self->sequence->path_index] = placement_of(&planned->plan);
    return self->sequence->spec->samples_only || tx_agreement_check(&self->agreement, planned, err);
}

static bool open_full_page(struct write_pipeline *self, struct tx_worker *worker, int index,
                           struct tx_planned_page *planned, struct tx_error *err)
{
    if (!plan_page(self, worker, index, planned, err) || !check_alpha(planned, self->holds, err) ||
        (self->destination->replaces_input &&
         !tx_metadata_check_replaceable(planned->plan.source.metadata,
                                        self->holds->metadata == TX_TIFF_METADATA, err)) ||
        !follow_metadata(self, index, planned, err) ||
        (self->destination->placements && planned->output_page == 0 &&
         !join_stack(self, planned, err)) ||
        (index == 0 && !open_writer(self, planned, err)))
        return false;
    mention_losses(self, planned);
    if (planned->plan.default_filter)
        tx_watch_for_labels(&((struct page_state *)planned->state)->labels, planned);
    return true;
}

static bool open_page(struct tx_pipeline *pipeline, struct tx_worker *worker, int index,
                      struct tx_planned_page *planned, struct tx_error *err)
{
    struct write_pipeline *self = (struct write_pipeline *)pipeline;
    struct page_state *state = planned->state = calloc(1, sizeof *state);
    if (!state)
        return tx_fail_memory(err);
    tx_levels_start(&state->levels);
    int level = self->overviews.level;
    if (!(level ? tx_overview_open(&self->overviews, planned, err)
                : open_full_page(self, worker, self->first_page + index, planned, err)) ||
        !self->writer->plan_page(self->writer, &planned->plan.image, level, &state->encoder, err))
        return false;
    planned->chunk_width = state->encoder->chunk_width;
    planned->chunk_height = state->encoder->chunk_height;
    bool host_needs_samples = planned->plan.narrowed || planned->plan.image.model == TX_MODEL_LAB ||
                              self->options.overview_count;
    planned->coding = host_needs_samples ? NULL : state->encoder->coding;
    planned->tiled = self->options.tile_width > 0;
    return level == self->options.overview_count ||
           tx_overview_keep(&self->overviews, planned, pipeline->temp, err);
}

static bool digest(struct tx_pipeline *pipeline, struct tx_planned_page *planned,
                   struct tx_rect rect, struct tx_buffer *samples, struct tx_chunk *chunk,
                   struct tx_error *err)
{
    struct write_pipeline *self = (struct write_pipeline *)pipeline;
    struct page_state *state = planned->state;
    const struct tx_plan *plan = &planned->plan;
    if (self->overviews.level < self->options.overview_count &&
        !tx_overview_put(&self->overviews, rect, samples->data, err))
        return false;
    if (plan->narrowed)
        tx_levels_note(&state->levels, &plan->image, samples->data, (size_t)tx_area(rect));
    if (plan->lab_offset && plan->image.model == TX_MODEL_LAB)
        tx_flip_lab(&plan->image, samples->data, (size_t)tx_area(rect));
    return state->encoder->encode(state->encoder, rect, samples, chunk, err);
}

static bool put(struct tx_pipeline *pipeline, struct tx_planned_page *planned, struct tx_rect rect,
                struct tx_chunk *chunk, struct tx_error *err)
{
    struct write_pipeline *self = (struct write_pipeline *)pipeline;
    struct tx_writer *writer = self->writer;
    bool first = rect.x == 0 && rect.y == 0;
    return ((!first ||
             writer->begin_page(writer, ((struct page_state *)planned->state)->encoder, err)) &&
            writer->put(writer, chunk, err)) ||
           tx_blame(err, self->destination->path);
}

static bool end(struct tx_pipeline *pipeline, struct tx_planned_page *planned, struct tx_error *err)
{
    struct write_pipeline *self = (struct write_pipeline *)pipeline;
    struct page_state *state = planned->state;
    if (planned->plan.narrowed)
        tx_levels_report(&state->levels, planned->path);
    tx_report_labels(&state->labels, planned->path);
    return self->writer->end_page(self->writer, err) || tx_blame(err, self->destination->path);
}

static void close_page(struct tx_pipeline *, struct tx_planned_page *planned)
{
    struct page_state *state = planned->state;
    if (!state)
        return;
    if (state->encoder)
        state->encoder->close(state->encoder);
    tx_metadata_free(state->metadata);
    free(state);
}

static bool write_pages(struct write_pipeline *self, struct tx_worker *worker, struct tx_error *err)
{
    int count = self->sequence->page_count;
    if (!self->sequence->spec->pyramid)
        return tx_pipeline_run(&self->pipeline, worker, err);
    self->pipeline.page_count = 1;
    tx_overviews_follow(&self->overviews, &self->sequence->spec->request);
    for (self->first_page = 0; self->first_page < count; self->first_page++) {
        for (self->overviews.level = 0; self->overviews.level <= self->options.overview_count;
             self->overviews.level++) {
            self->pipeline.progress = self->overviews.level ? 0 : TX_WHOLE_FILE / count;
            if (!tx_pipeline_run(&self->pipeline, worker, err))
                return false;
        }
    }
    return true;
}

/* One window serves all the pages of a file, so that they stay comparable. */
static bool find_range(struct write_pipeline *self, struct tx_worker *worker, struct tx_error *err)
{
    if (self->range.kind != TX_RANGE_PERCENTILES)
        return true;
    struct tx_scan scan = tx_range_scan(self->sequence, self->holds->picture);
    struct tx_search search;
    bool found = tx_range_search_start(&search, self->range, err) &&
                 tx_scan_search(&scan, worker, &search, err);
    if (found)
        self->range = tx_range_found(&search);
    tx_search_free(&search);
    return found;
}

bool tx_write_sequence(struct tx_sequence *sequence, const struct tx_destination *destination,
                       struct tx_worker *worker, struct tx_written *written, struct tx_error *err)
{
    *written = (struct tx_written){0};
    if (!destination->format->holds.pages && sequence->page_count > 1)
        return tx_fail(err, "a %s holds one page, not %d; pick %s, or write to a folder or a TIFF",
                       destination->format->holds.title, sequence->page_count,
                       sequence->spec->projection
                           ? "one time and channel with --page N, as --project reduces only Z"
                           : "one with --page, reduce them with --project");
    struct write_pipeline self = {
        .pipeline = {.page_count = sequence->page_count,
                     .memory = sequence->memory,
                     .temp = sequence->temp,
                     .progress = TX_WHOLE_FILE,
                     .open = open_page,
                     .digest = digest,
                     .put = put,
                     .end = end,
                     .close = close_page},
        .sequence = sequence,
        .destination = destination,
        .holds = &destination->format->holds,
        .overviews.holds = &destination->format->holds,
        .written = written,
        .range = destination->range,
    };
    bool ok = find_range(&self, worker, err) && write_pages(&self, worker, err) && self.writer &&
              (self.writer->finish(self.writer, err) || tx_blame(err, destination->path));
    if (self.writer)
        self.writer->close(self.writer);
    tx_overviews_free(&self.overviews);
    tx_agreement_free(&self.agreement);
    written->report = self.pipeline.report;
    written->progress_added = self.pipeline.progress_added;
    return ok;
}
