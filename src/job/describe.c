#include "job/describe.h"

#include "base/text.h"
#include "meta/core/metadata.h"
#include "stats/scan.h"

#include <stdio.h>

static void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

static json_t *describe_shape(const struct tx_image *image)
{
    return json_pack("{s:i, s:i, s:i, s:s}", "width", image->width, "height", image->height,
                     "channels", image->channels, "type", tx_type_names[image->type]);
}

static void describe_page(const struct tx_planned_page *planned, json_t *object)
{
    static const char *const models[] = {"grey", "rgb", "palette", "cmyk", "lab"};
    const struct tx_page *page = planned->page;
    const struct tx_image *image = &planned->plan.source;
    json_object_update_new(object, describe_shape(&planned->plan.image));
    set(object, "bits", json_integer(image->bits));
    set(object, "colour", json_string(models[image->model]));
    set(object, "alpha",
        json_string(image->alpha >= 0 ? image->premultiplied ? "premultiplied" : "straight"
                    : image->palette && image->palette->has_alpha ? "palette"
                                                                  : "none"));
    set(object, "compression", json_string(page->encoding));
    if (page->tile_width)
        set(object, "tile", json_pack("[ii]", page->tile_width, page->tile_height));
    if (image->palette)
        set(object, "palette", json_integer(image->palette->size));
    if (image->significant_bits)
        set(object, "significant_bits", json_integer(image->significant_bits));
    if (image->orientation != 1)
        set(object, "orientation", json_integer(image->orientation));
    if (image->has_nodata)
        set(object, "nodata", tx_json_number(image->nodata));
    if (image->mask)
        set(object, "mask", json_true());
    tx_metadata_describe(image->metadata, object);
}

bool tx_describe_file(struct tx_sequence *sequence, json_t *object, struct tx_error *err)
{
    set(object, "format", json_string(sequence->file->reader->format->name));
    set(object, "bytes", json_integer((json_int_t)sequence->file->input.size));
    set(object, "pages", json_integer(sequence->page_count));
    json_t *first = NULL, *others = json_array();
    bool ok = true;
    for (int index = 0; ok && index < sequence->page_count; index++) {
        struct tx_planned_page planned = {0};
        ok = tx_sequence_open_page(sequence, index, &sequence->spec->request,
                                   (struct tx_treatment){0}, &planned, err);
        json_t *shape = ok ? describe_shape(&planned.plan.image) : NULL;
        if (ok && index == 0) {
            describe_page(&planned, object);
            first = json_incref(shape);
        } else if (ok && !json_equal(shape, first)) {
            set(shape, "page", json_integer(sequence->file->first_page + index));
            json_array_append(others, shape);
        }
        json_decref(shape);
        tx_planned_page_close(&planned);
    }
    if (json_array_size(others))
        json_object_set(object, "other_pages", others);
    json_decref(others);
    json_decref(first);
    return ok;
}

static json_t *describe_series(const struct tx_search *search, int series)
{
    const struct tx_moments *moments = &search->moments[series];
    bool any = moments->count > 0;
    json_t *object =
        json_pack("{s:o?, s:o?, s:o?}", "min", any ? tx_json_number(moments->low) : NULL, "max",
                  any ? tx_json_number(moments->high) : NULL, "mean",
                  any ? tx_json_number(moments->sum / (double)moments->count) : NULL);
    for (int i = 0; i < search->percentile_count; i++) {
        char key[16];
        snprintf(key, sizeof key, "p%g", search->percentiles[i]);
        set(object, key,
            any ? tx_json_number(tx_search_percentile(search, series, i)) : json_null());
    }
    set(object, "missing", json_integer((json_int_t)moments->missing));
    return object;
}

bool tx_describe_samples(struct tx_sequence *sequence, struct tx_worker *worker, json_t *object,
                         struct tx_error *err)
{
    static const double percentiles[] = {1, 5, 50, 95, 99};
    int channels = (int)json_integer_value(json_object_get(object, "channels"));
    struct tx_request unchanged = tx_request_unchanged(&sequence->spec->request);
    struct tx_scan scan = {.sequence = sequence, .request = &unchanged};
    struct tx_search search;
    bool ok = tx_search_start(&search, channels, percentiles, TX_COUNT(percentiles), err) &&
              tx_scan_search(&scan, worker, &search, err);
    json_t *stats = json_array();
    for (int c = 0; ok && c < channels; c++)
        json_array_append_new(stats, describe_series(&search, c));
    set(object, "stats", stats);
    tx_search_free(&search);
    return ok;
}
