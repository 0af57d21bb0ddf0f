#include "run/describe.h"

#include "base/text.h"
#include "meta/metadata.h"
#include "run/survey.h"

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

static void describe_page(const struct tx_sheet *sheet, json_t *object)
{
    static const char *const models[] = {"grey", "rgb", "palette", "cmyk", "lab"};
    const struct tx_page *page = sheet->page;
    const struct tx_image *image = &sheet->plan.source;
    json_object_update_new(object, describe_shape(&sheet->plan.image));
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

bool tx_describe_book(struct tx_book *book, json_t *object, struct tx_error *err)
{
    set(object, "format", json_string(book->file->reader->format->name));
    set(object, "bytes", json_integer((json_int_t)book->file->input.size));
    set(object, "pages", json_integer(book->page_count));
    json_t *first = NULL, *others = json_array();
    bool ok = true;
    for (int index = 0; ok && index < book->page_count; index++) {
        struct tx_sheet sheet = {0};
        ok = tx_book_open_sheet(book, index, &book->recipe->request, (struct tx_treatment){0},
                                &sheet, err);
        json_t *shape = ok ? describe_shape(&sheet.plan.image) : NULL;
        if (ok && index == 0) {
            describe_page(&sheet, object);
            first = json_incref(shape);
        } else if (ok && !json_equal(shape, first)) {
            set(shape, "page", json_integer(book->file->first_page + index));
            json_array_append(others, shape);
        }
        json_decref(shape);
        tx_sheet_close(&sheet);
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

bool tx_describe_samples(struct tx_book *book, struct tx_worker *worker, json_t *object,
                         struct tx_error *err)
{
    static const double percentiles[] = {1, 5, 50, 95, 99};
    int channels = (int)json_integer_value(json_object_get(object, "channels"));
    struct tx_request unchanged = tx_request_unchanged(&book->recipe->request);
    struct tx_survey survey = {.book = book, .request = &unchanged};
    struct tx_search search;
    bool ok = tx_search_start(&search, channels, percentiles, TX_COUNT(percentiles), err) &&
              tx_survey_search(&survey, worker, &search, err);
    json_t *stats = json_array();
    for (int c = 0; ok && c < channels; c++)
        json_array_append_new(stats, describe_series(&search, c));
    set(object, "stats", stats);
    tx_search_free(&search);
    return ok;
}
