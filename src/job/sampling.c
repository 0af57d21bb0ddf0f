#define TX_PRECISE 1
#include "job/sampling.h"

#include "device/texture_unit.h"
#include "kernels/footprint.h"
#include "plan/names.h"
#include "program/map.h"

#include <stdlib.h>

struct sampler {
    struct tx_sequence sequence; /* with the spec below */
    struct tx_job_spec spec;
    struct tx_step step;
    struct tx_treatment treatment;
    struct tx_worker *worker;
    struct tx_sampling *result;
};

static bool allocate(void *pointer, size_t count, size_t size, struct tx_error *err)
{
    return (*(void **)pointer = calloc(count + 1, size)) || tx_fail_memory(err);
}

static bool unpack(const struct tx_raster *raster, double **values, struct tx_error *err)
{
    const struct tx_image *image = &raster->image;
    int bands = tx_image_bands(image);
    if (!allocate((void *)values, (size_t)image->width * bands, sizeof **values, err))
        return false;
    for (size_t x = 0; x < (size_t)image->width; x++) {
        bool hidden = image->mask &&
                      tx_sample_get(raster->samples, image->type, x * image->channels + bands) == 0;
        for (int c = 0; c < bands; c++)
            (*values)[x * bands + c] =
                hidden ? NAN : tx_sample_get(raster->samples, image->type, x * image->channels + c);
    }
    return true;
}

/* Points are a coordinate map of one row. */
static bool warp_to_points(struct sampler *sampler, enum tx_filter_id filter,
                           const struct tx_points *points, enum tx_raster_form form,
                           struct tx_raster *raster, struct tx_error *err)
{
    struct tx_request *request = &sampler->spec.request;
    struct tx_map map = {.width = (int)points->count,
                         .height = 1,
                         .type = TX_F64,
                         .data = (const uint8_t *)points->xy};
    struct tx_step *step = &request->steps[request->step_count++];
    *step = sampler->step;
    step->filter = filter;
    step->no_antialias = true;
    step->warp.map = &map;

    bool ok =
        tx_map_index(&map, err) && tx_raster_load(raster, &sampler->sequence, 0, sampler->treatment,
                                                  form, sampler->worker, err);
    step->warp.map = NULL;
    request->step_count--;
    tx_map_free_index(&map);
    return ok;
}

static bool find_values(struct sampler *sampler, const struct tx_points *points,
                        struct tx_error *err)
{
    struct tx_sampling *result = sampler->result;
    struct tx_raster raster = {0};
    bool ok =
        warp_to_points(sampler, sampler->step.filter, points, TX_RASTER_STORED, &raster, err) &&
        unpack(&raster, &result->values, err);
    result->bands = tx_image_bands(&raster.image);
    result->single = raster.image.type == TX_F32 || raster.image.type == TX_F16;
    sampler->treatment.expand = raster.image.model != TX_MODEL_PALETTE;
    tx_raster_free(&raster);
    return ok;
}

static void add_taps(const struct sampler *sampler, size_t index, const double *xy)
{
    struct tx_sampling *result = sampler->result;
    const struct tx_step *step = &sampler->step;
    struct tx_stage stage = {.axis = {{.size = result->width, .address = step->address[0]},
                                      {.size = result->height, .address = step->address[1]}}};
    enum tx_filter_id filter = step->filter == TX_MODE ? TX_AREA : step->filter;
    struct tx_footprint footprint = tx_footprint_of(filter, (const double[2][2]){{1, 0}, {0, 1}});
    double point[2] = {xy[0], xy[1]};
    if (!tx_point_is_finite(point))
        return;
    if (!tx_warp_settle(&stage, footprint.reach, point) || filter == TX_NEAREST) {
        point[0] = floor(point[0]) + 0.5;
        point[1] = floor(point[1]) + 0.5;
        stage.axis[0].address =
            stage.axis[0].address == TX_SKIP ? TX_BORDER : stage.axis[0].address;
        stage.axis[1].address =
            stage.axis[1].address == TX_SKIP ? TX_BORDER : stage.axis[1].address;
        filter = TX_LINEAR;
    }

    struct tx_taps taps = tx_taps_of(&footprint, point);
    struct tx_tap *first = result->taps + result->tap_count, *tap = first;
    double total = 0;
    for (int j = taps.low[1]; j <= taps.high[1]; j++) {
        for (int i = taps.low[0]; i <= taps.high[0]; i++) {
            int x = taps.base[0] + i, y = taps.base[1] + j;
            *tap = (struct tx_tap){index,
                                   x,
                                   y,
                                   tx_address_index(step->address[0], x, result->width),
                                   tx_address_index(step->address[1], y, result->height),
                                   tx_tap_weight(filter, &taps, i, j),
                                   false};
            if (tap->weight != 0 && !tx_is_skipped(&stage, tap->column, tap->row))
                total += tap++->weight;
        }
    }
    result->tap_count += (size_t)(tap - first);
    while (tap-- > first)
        tap->weight /= total;
}

/* An infinity is missing only to a filter that weighs texels. */
static void mark_missing(const struct sampler *sampler)
{
    const struct tx_sampling *result = sampler->result;
    bool weighs = sampler->step.filter != TX_NEAREST && sampler->step.filter != TX_MODE;
    for (size_t i = 0; i < result->tap_count * result->bands; i++) {
        double value = result->tap_values[i];
        result->taps[i / result->bands].missing |= weighs ? !isfinite(value) : isnan(value);
    }
}

static bool find_taps(struct sampler *sampler, const struct tx_points *points, struct tx_error *err)
{
    struct tx_sampling *result = sampler->result;
    size_t side = 2 * (size_t)tx_filter_radius(sampler->step.filter);
    if (!allocate((void *)&result->taps, points->count * side * side, sizeof *result->taps, err))
        return false;
    for (size_t i = 0; i < points->count; i++)
        add_taps(sampler, i, points->xy + 2 * i);

    struct tx_points centres = {0};
    struct tx_raster raster = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < result->tap_count; i++)
        ok = tx_points_add(&centres, result->taps[i].x + 0.5, result->taps[i].y + 0.5, err);
    ok = ok && (!centres.count ||
                (warp_to_points(sampler, TX_NEAREST, &centres, TX_RASTER_FLOATS, &raster, err) &&
                 unpack(&raster, &result->tap_values, err)));
    if (ok)
        mark_missing(sampler);
    tx_raster_free(&raster);
    tx_points_free(&centres);
    return ok;
}

static bool sample_exactly(struct sampler *sampler, const struct tx_points *points, bool normalized,
                           bool with_taps, struct tx_error *err)
{
    struct tx_sampling *result = sampler->result;
    struct tx_planned_page planned = {0};
    bool ok = tx_sequence_open_page(&sampler->sequence, 0, &sampler->spec.request,
                                    sampler->treatment, &planned, err);
    result->width = planned.plan.image.width;
    result->height = planned.plan.image.height;
    tx_planned_page_close(&planned);

    struct tx_points scaled = {0};
    for (size_t i = 0; ok && normalized && i < points->count; i++)
        ok = tx_points_add(&scaled, points->xy[2 * i] * result->width,
                           points->xy[2 * i + 1] * result->height, err);
    points = normalized ? &scaled : points;
    ok = ok && find_values(sampler, points, err) && (!with_taps || find_taps(sampler, points, err));
    tx_points_free(&scaled);
    return ok;
}

static bool find_hardware_taps(const struct tx_probe *probe, struct tx_sampling *result,
                               struct tx_error *err)
{
    if (!allocate((void *)&result->taps, 4 * (size_t)probe->count, sizeof *result->taps, err) ||
        !allocate((void *)&result->tap_values, 4 * (size_t)probe->count * result->bands,
                  sizeof(double), err))
        return false;
    for (int p = 0; p < probe->count; p++) {
        struct tx_texture_taps taps = tx_texture_taps_of(probe, p);
        for (int t = 0; t < taps.count; t++) {
            for (int c = 0; c < result->bands; c++)
                result->tap_values[result->tap_count * result->bands + c] =
                    tx_texture_texel(probe, &taps, t, c);
            result->taps[result->tap_count++] =
                (struct tx_tap){(size_t)p,      taps.x[t],   taps.y[t],
                                taps.column[t], taps.row[t], taps.weight[t] / 256.0,
                                false};
        }
    }
    return true;
}

static bool read_texture(const struct sampler *sampler, struct tx_probe *probe,
                         const struct tx_points *points, struct tx_error *err)
{
    struct tx_sampling *result = sampler->result;
    const struct tx_step *step = &sampler->step;
    size_t value_count = points->count * result->bands;
    if (!tx_texture_can_filter(probe->image->type))
        return tx_fail(err, "the texture unit cannot filter %s; use -f nearest or -f linear",
                       tx_type_names[probe->image->type]);
    if (step->border_count > 1 && step->border_count != result->bands)
        return tx_fail(err, "--border has %d values, but the image has %d channels",
                       step->border_count, result->bands);
    float *coordinates;
    double *border = NULL;
    if (!allocate((void *)&coordinates, 2 * points->count + value_count, sizeof(float), err))
        return false;
    for (size_t i = 0; i < 2 * points->count; i++)
        coordinates[i] = (float)points->xy[i];
    probe->points = coordinates;
    probe->readings = coordinates + 2 * points->count;

    struct tx_renderer *renderer;
    bool ok = allocate((void *)&result->values, value_count, sizeof(double), err) &&
              allocate((void *)&border, result->bands, sizeof *border, err);
    for (int c = 0; ok && c < result->bands; c++)
        border[c] = step->border_count ? step->border[c % step->border_count] : 0;
    probe->border = border;
    ok = ok && tx_borrow_renderer(sampler->worker, false, TX_ANY_GPU, &renderer, err);
    if (ok) {
        ok = renderer->device->probe(renderer->device, probe, err);
        tx_return_renderer(sampler->worker, renderer);
    }
    for (size_t i = 0; ok && i < value_count; i++)
        result->values[i] = probe->readings[i];
    return ok;
}

static bool sample_hardware(struct sampler *sampler, const struct tx_points *points,
                            bool normalized, bool with_taps, struct tx_error *err)
{
    struct tx_sampling *result = sampler->result;
    const struct tx_step *step = &sampler->step;
    struct tx_raster raster;
    struct tx_probe probe = {.image = &raster.image,
                             .linear = step->filter == TX_HW_LINEAR,
                             .normalized = normalized,
                             .address = {step->address[0], step->address[1]},
                             .count = (int)points->count};
    bool ok = tx_raster_load(&raster, &sampler->sequence, 0, sampler->treatment, TX_RASTER_STORED,
                             sampler->worker, err);
    *result = (struct tx_sampling){.width = raster.image.width,
                                   .height = raster.image.height,
                                   .bands = raster.image.channels,
                                   .single = true};
    probe.samples = raster.samples;
    ok = ok && read_texture(sampler, &probe, points, err) &&
         (!with_taps || find_hardware_taps(&probe, result, err));
    free((void *)probe.points);
    free((void *)probe.border);
    tx_raster_free(&raster);
    return ok;
}

bool tx_sample(struct tx_sequence *sequence, const struct tx_points *points, bool normalized,
               bool with_taps, struct tx_worker *worker, struct tx_sampling *sampling,
               struct tx_error *err)
{
    if (sequence->page_count > 1)
        return tx_fail(err, "it has %d pages; pick one with --page, or reduce them with --project",
                       sequence->page_count);
    struct sampler sampler = {
        .sequence = *sequence, .spec = *sequence->spec, .worker = worker, .result = sampling};
    sampler.sequence.spec = &sampler.spec;
    sampler.step = sampler.spec.request.steps[--sampler.spec.request.step_count];
    return (tx_filter_is_hardware(sampler.step.filter) ? sample_hardware : sample_exactly)(
        &sampler, points, normalized, with_taps, err);
}

void tx_sampling_free(struct tx_sampling *sampling)
{
    free(sampling->values);
    free(sampling->taps);
    free(sampling->tap_values);
    *sampling = (struct tx_sampling){0};
}
