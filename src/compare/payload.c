#include "compare/payload.h"

#include "base/text.h"

#include <libdeflate.h>
#include <resolv.h>
#include <stdlib.h>

/* Each byte less the one before it, through Deflate, in base 64. Spoils `bytes`. */
static json_t *pack(uint8_t *bytes, size_t size)
{
    for (size_t i = size; i-- > 1;)
        bytes[i] -= bytes[i - 1];
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(4);
    size_t room = libdeflate_zlib_compress_bound(NULL, size), text_room = room / 3 * 4 + 8;
    uint8_t *packed = malloc(room + text_room);
    json_t *string = NULL;
    if (compressor && packed) {
        char *text = (char *)packed + room;
        size = libdeflate_zlib_compress(compressor, bytes, size, packed, room);
        string = b64_ntop(packed, size, text, text_room) > 0 ? json_string_nocheck(text) : NULL;
    }
    libdeflate_free_compressor(compressor);
    free(packed);
    return string;
}

static json_t *side_preview(const struct tx_pair *pair, int role, int cell, const double window[2],
                            struct tx_worker *worker, struct tx_error *err)
{
    const struct tx_side *side = &pair->sides[role];
    const struct tx_image *image = &side->raster.meant;
    struct tx_thumbnail small = {0};
    json_t *preview = NULL;
    if (tx_make_thumbnail(side, cell, window, pair->full, worker, &small, err))
        preview = json_pack(
            "{s:i, s:i, s:i, s:i, s:b, s:s, s:o, s:i, s:o}", "width", side->width, "height",
            side->height, "channels", side->channels, "alpha", image->alpha, "rgb",
            image->model == TX_MODEL_RGB, "type", tx_type_names[image->type], "scale",
            tx_json_number(side->multiplier[0] / side->divisor[0]), "planes", small.channels,
            "levels", pack(small.levels, (size_t)small.width * small.height * small.channels));
    free(small.levels);
    return preview;
}

static json_t *heat_preview(const struct tx_pair *pair, int cell, struct tx_worker *worker,
                            struct tx_error *err)
{
    struct tx_discord_map map = {0};
    bool mapped = tx_map_discord(pair, cell, worker, &map, err);
    size_t count = (size_t)map.width * map.height;
    uint8_t *levels = mapped ? malloc(count) : NULL;
    json_t *preview = NULL;
    if (levels) {
        double largest = tx_largest_in(&map);
        for (size_t i = 0; i < count; i++)
            levels[i] = (uint8_t)tx_heat_level(&map.cells[i], largest);
        preview = json_pack("{s:i, s:i, s:o, s:o}", "columns", map.width, "rows", map.height,
                            "largest", tx_json_number(largest), "levels", pack(levels, count));
    }
    free(levels);
    free(map.cells);
    return preview;
}

json_t *tx_report_preview(const struct tx_pair *pair, int roles, double texels,
                          struct tx_worker *worker, struct tx_error *err)
{
    struct tx_rect whole = tx_pair_canvas(pair);
    double area = (double)tx_area(whole), longest = TX_MAX(whole.width, whole.height);
    int cell = (int)ceil(fmax(sqrt(area / texels), longest / texels));
    double window[2];
    tx_choose_window(pair, worker, window);
    json_auto_t *preview =
        json_pack("{s:i, s:[o, o], s:o}", "cell", cell, "window", tx_json_number(window[0]),
                  tx_json_number(window[1]), "full", tx_json_number(pair->full));
    tx_fail_memory(err);
    int failed = 0;
    for (int role = 0; role < TX_ROLES; role++)
        if (roles == role || roles == TX_BOTH_ROLES)
            failed |= json_object_set_new(preview, tx_role_names[role],
                                          side_preview(pair, role, cell, window, worker, err));
    if (roles == TX_BOTH_ROLES)
        failed |= json_object_set_new(preview, "heat", heat_preview(pair, cell, worker, err));
    return failed ? NULL : json_incref(preview);
}

static enum tx_type narrowest_type(const double *values, size_t count)
{
    bool whole = true, single = true;
    double highest = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        whole = whole && !signbit(value) && value <= UINT16_MAX && value == (uint16_t)value;
        single &= value == (float)value || isnan(value);
        highest = TX_MAX(highest, value);
    }
    return whole ? highest <= UINT8_MAX ? TX_U8 : TX_U16 : single ? TX_F32 : TX_F64;
}

/* One plane for each byte of a sample, lowest first, and within it one for each channel. */
static void split_bytes(const double *values, size_t texels, int channels, enum tx_type type,
                        uint8_t *bytes)
{
    int size = tx_type_size(type);
    for (int c = 0; c < channels; c++) {
        for (size_t i = 0; i < texels; i++) {
            double value = values[i * channels + c];
            uint64_t bits = type == TX_F64   ? tx_double_bits(value)
                            : type == TX_F32 ? tx_float_bits((float)value)
                                             : (uint64_t)value;
            for (int byte = 0; byte < size; byte++)
                bytes[((size_t)byte * channels + c) * texels + i] = (uint8_t)(bits >> 8 * byte);
        }
    }
}

static json_t *side_tile(const struct tx_side *side, int x, int y)
{
    struct tx_rect rect =
        tx_cell_rect((struct tx_rect){0, 0, side->width, side->height}, TX_REPORT_TILE, x, y);
    if (rect.width <= 0 || rect.height <= 0)
        return json_null();
    size_t row = (size_t)rect.width * side->channels, count = row * rect.height;
    double *values = calloc(2 * count, sizeof *values);
    if (!values)
        return NULL;
    for (int i = 0; i < rect.height; i++)
        tx_side_read(side, rect.x, rect.y + i, rect.width, values + i * row);
    enum tx_type type = narrowest_type(values, count);
    uint8_t *bytes = (uint8_t *)(values + count);
    split_bytes(values, tx_area(rect), side->channels, type, bytes);
    json_t *tile = json_pack("{s:s, s:o}", "type", tx_type_names[type], "bytes",
                             pack(bytes, count * tx_type_size(type)));
    free(values);
    return tile;
}

json_t *tx_report_tile(const struct tx_pair *pair, int roles, int x, int y)
{
    json_auto_t *tile = json_object();
    for (int role = 0; role < TX_ROLES; role++)
        if ((roles == role || roles == TX_BOTH_ROLES) &&
            json_object_set_new(tile, tx_role_names[role], side_tile(&pair->sides[role], x, y)))
            return NULL;
    return json_incref(tile);
}
