/* Each band opens the pages in turn, so that memory and open decoders do not grow with the stack.
 */
#include "input/projection.h"

#include "base/nodata.h"

#include <stdlib.h>

enum { BAND_SAMPLES = 128 << 10 };

/* Sums are kept this much too small, so that TX_MAX_PAGES of the largest f64 do not overflow. */
#define SUM_SCALE 0x1p-20

struct projection {
    struct tx_page page;
    struct tx_reader *reader;
    int first, count, stride;
    bool mean;
    struct tx_page *model; /* the first page, which lends its description */
};

/* For each sample of a band: the sum or the maximum so far, and of how many. */
struct totals {
    double *values;
    uint32_t *counts;
};

/* The same of the pages whose samples are all valid u8 or u16, which adds up far faster. */
struct small_totals {
    int32_t *values;
    uint32_t pages;
};

enum { MOST_SMALL_PAGES = INT32_MAX / UINT16_MAX };

static bool open_source(const struct projection *projection, int number, struct tx_page **page,
                        struct tx_error *err)
{
    struct tx_reader *reader = projection->reader;
    return reader->open_page(reader, projection->first + number * projection->stride, page, err);
}

static bool are_alike(const struct tx_image *a, const struct tx_image *b)
{
    return a->width == b->width && a->height == b->height && a->type == b->type &&
           a->bits == b->bits && tx_image_bands(a) == tx_image_bands(b) && a->model == b->model &&
           a->orientation == b->orientation &&
           (a->bits < 8 || a->min_is_white == b->min_is_white) &&
           (!a->palette || memcmp(a->palette->colours, b->palette->colours,
                                  a->palette->size * sizeof a->palette->colours[0]) == 0);
}

TX_KERNEL void add_sample(struct totals totals, size_t i, double value, bool valid, bool mean)
{
    double old = totals.values[i];
    valid &= mean ? value * 0 == 0 : value == value; // NOLINT(misc-redundant-expression)
    totals.values[i] = !valid ? old : mean ? old + value * SUM_SCALE : value > old ? value : old;
    totals.counts[i] += valid;
}

TX_KERNEL void add_plain(struct totals totals, const uint8_t *samples, enum tx_type type,
                         size_t count, bool mean)
{
    for (size_t i = 0; i < count; i++)
        add_sample(totals, i, tx_sample_get(samples, type, i), true, mean);
}

/* An RGB texel is nodata only if all three channels are. */
static void add_with_gaps(struct totals totals, const struct tx_image *image, const uint8_t *texel,
                          size_t texels, bool mean)
{
    int bands = tx_image_bands(image), joined = image->model == TX_MODEL_RGB ? 3 : 0;
    struct tx_span nodata = tx_image_nodata(image);
    for (size_t x = 0; x < texels; x++, texel += tx_image_texel_size(image)) {
        if (image->mask && tx_sample_get(texel, image->type, bands) == 0)
            continue;
        bool blank = true;
        for (int c = 0; c < joined; c++)
            blank &= tx_span_holds(nodata, tx_sample_get(texel, image->type, c));
        for (int c = 0; c < bands; c++) {
            double value = tx_sample_get(texel, image->type, c);
            bool missing = c < joined ? blank : tx_span_holds(nodata, value);
            add_sample(totals, x * bands + c, value, !missing, mean);
        }
    }
}

static void add_texels(struct totals totals, struct small_totals *small,
                       const struct tx_image *image, const uint8_t *samples, size_t texels,
                       bool mean)
{
    size_t count = texels * image->channels;
    if (image->mask || image->has_nodata) {
        add_with_gaps(totals, image, samples, texels, mean);
    } else if (image->type <= TX_U16 && small->pages < MOST_SMALL_PAGES) {
        small->pages++;
        TX_ISA_PICK(tx_total_ops)->add(small->values, samples, image->type, count, mean);
    } else if (image->type == TX_F32) {
        add_plain(totals, samples, TX_F32, count, mean);
    } else {
        add_plain(totals, samples, image->type, count, mean);
    }
}

/* Reads whole rows that include the band's, and gives the first of those. */
static bool read_band(struct tx_page *page, struct tx_rect band, struct tx_buffer *rows,
                      const uint8_t **samples, struct tx_error *err)
{
    int step = page->access == TX_ACCESS_BLOCKS ? page->block_height : 1;
    int top = band.y - band.y % step;
    int end = (int)TX_MIN(tx_round_up(band.y + band.height, step), page->image.height);
    size_t pitch = tx_image_row_size(&page->image);
    if (!tx_buffer_reserve(rows, (end - top) * pitch, err))
        return false;
    for (int y = 0; page->access == TX_ACCESS_SEQUENTIAL && y < top; y += band.height)
        if (!page->read(page, (struct tx_rect){0, y, band.width, TX_MIN(band.height, top - y)},
                        rows->data, pitch, err))
            return false;
    *samples = rows->data + (band.y - top) * pitch;
    return page->read(page, (struct tx_rect){0, top, band.width, end - top}, rows->data, pitch,
                      err);
}

static bool add_page(const struct projection *projection, int number, struct tx_rect band,
                     struct totals totals, struct small_totals *small, struct tx_buffer *rows,
                     struct tx_error *err)
{
    struct tx_page *page;
    if (!open_source(projection, number, &page, err))
        return false;
    const uint8_t *samples;
    bool ok = are_alike(&page->image, &projection->model->image) ||
              tx_fail(err,
                      "pages %d and %d differ in size, type or colours, so they cannot be "
                      "projected; pick others with --page",
                      projection->first, projection->first + number * projection->stride);
    ok = ok && read_band(page, band, rows, &samples, err);
    if (ok)
        add_texels(totals, small, &page->image, samples, (size_t)band.width * band.height,
                   projection->mean);
    page->close(page);
    return ok;
}

static void store_row(const struct projection *projection, struct totals totals, uint8_t *texel)
{
    const struct tx_image *image = &projection->page.image;
    int bands = tx_image_bands(image);
    double missing = image->has_nodata ? image->nodata : tx_type_is_float(image->type) ? NAN : 0;
    for (size_t x = 0, i = 0; x < (size_t)image->width; x++, texel += tx_image_texel_size(image)) {
        if (image->mask)
            tx_sample_set(texel, image->type, bands,
                          totals.counts[i] ? tx_image_full_scale(image) : 0);
        for (int c = 0; c < bands; c++, i++) {
            double value =
                totals.values[i] / (projection->mean ? TX_MAX(totals.counts[i], 1) * SUM_SCALE : 1);
            tx_sample_set(texel, image->type, c, totals.counts[i] ? value : missing);
        }
    }
}

static bool project_band(const struct projection *projection, struct tx_rect band, uint8_t *dst,
                         size_t pitch, struct tx_error *err)
{
    size_t row = (size_t)band.width * tx_image_bands(&projection->page.image);
    size_t count = row * band.height;
    struct totals totals = {calloc(count, sizeof(double)), calloc(count, sizeof(uint32_t))};
    struct small_totals small = {calloc(count, sizeof(int32_t)), 0};
    struct tx_buffer rows = {0};
    bool ok = (totals.values && totals.counts && small.values) || tx_fail_memory(err);
    for (size_t i = 0; ok && i < count; i++)
        totals.values[i] = projection->mean ? 0 : -INFINITY;
    for (int number = 0; ok && number < projection->count; number++)
        ok = add_page(projection, number, band, totals, &small, &rows, err);
    for (size_t i = 0; ok && small.pages && i < count; i++) {
        add_sample(totals, i, small.values[i], true, projection->mean);
        totals.counts[i] += small.pages - 1;
    }
    for (int y = 0; ok && y < band.height; y++)
        store_row(projection, (struct totals){totals.values + y * row, totals.counts + y * row},
                  dst + y * pitch);
    tx_buffer_free(&rows);
    free(totals.values);
    free(totals.counts);
    free(small.values);
    return ok;
}

static bool read_projection(struct tx_page *page, struct tx_rect rect, uint8_t *dst, size_t pitch,
                            struct tx_error *err)
{
    for (int y = 0; y < rect.height; y += page->block_height) {
        struct tx_rect band = {0, rect.y + y, rect.width,
                               TX_MIN(page->block_height, rect.height - y)};
        if (!project_band((struct projection *)page, band, dst + y * pitch, pitch, err))
            return false;
    }
    return true;
}

static void close_projection(struct tx_page *page)
{
    struct projection *projection = (struct projection *)page;
    projection->model->close(projection->model);
    free(projection);
}

/* A page that is read only from its top is decoded again for each band, so its bands are as tall
 * as the budget allows. */
static bool choose_bands(struct tx_page *page, const struct tx_page *model, size_t memory,
                         struct tx_error *err)
{
    const struct tx_image *image = &model->image;
    size_t samples = (size_t)image->width * image->channels;
    size_t row_cost = samples * (sizeof(double) + 2 * sizeof(uint32_t)) + tx_image_row_size(image);
    int step = model->access == TX_ACCESS_BLOCKS ? model->block_height : 1;
    if (row_cost * step > memory)
        return tx_fail(err, "projecting needs %zu MiB, more than --memory allows",
                       (row_cost * step >> 20) + 1);
    size_t rows = memory / 4 / row_cost;
    if (model->access != TX_ACCESS_SEQUENTIAL)
        rows = TX_MIN(rows, BAND_SAMPLES / samples);
    rows = TX_CLAMP(rows, 1, (size_t)image->height);
    page->access = TX_ACCESS_BLOCKS;
    page->block_width = image->width;
    page->block_height = (int)TX_MIN(tx_round_up((int64_t)rows, step), image->height);
    return true;
}

static void describe_mean(struct tx_image *image)
{
    image->type = tx_type_needs_double(image->type) ? TX_F64 : TX_F32;
    image->bits = 8 * tx_type_size(image->type);
    image->significant_bits = 0;
    image->channels = tx_image_bands(image);
    image->mask = image->has_nodata = false;
}

bool tx_page_project(struct tx_reader *reader, int first, int count, int stride,
                     enum tx_projection projection, size_t memory, struct tx_page **page,
                     struct tx_error *err)
{
    struct projection *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    *self = (struct projection){
        .reader = reader,
        .first = first,
        .count = count,
        .stride = stride,
        .mean = projection == TX_PROJECT_MEAN,
    };
    if (!open_source(self, 0, &self->model, err)) {
        free(self);
        return false;
    }
    self->page = *self->model;
    self->page.read = read_projection;
    self->page.read_packed = NULL;
    self->page.close = close_projection;
    if (self->mean)
        describe_mean(&self->page.image);
    if (!choose_bands(&self->page, self->model, memory, err)) {
        close_projection(&self->page);
        return false;
    }
    *page = &self->page;
    return true;
}
