/* Puts a page's metadata through every kind of change, and writes each result. */
#pragma once

#include "format/png/metadata.h"
#include "meta/core/content.h"
#include "meta/geo/ground.h"
#include "meta/microscopy/stack.h"

#include <stdlib.h>

static void discard_png_bytes(png_structp png, png_bytep data, size_t size) // NOLINT: libpng's type
{
    (void)png, (void)data, (void)size;
}

static void ignore_png_warning(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

/* No metadata may make libpng fail: without a jump buffer, it would abort. */
static void write_png_header(const struct tx_image *image)
{
    struct tx_error err;
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, ignore_png_warning);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, NULL, discard_png_bytes, NULL);
    png_set_IHDR(png, info, 1, 1, 8,
                 image->model == TX_MODEL_GREY ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, 0, 0, 0);
    if (!tx_png_write_metadata(png, info, image, NULL, &err))
        abort();
    png_write_info(png, info);
    png_destroy_write_struct(&png, &info);
}

static void follow_change(struct tx_change change, struct tx_image to)
{
    change.format = "the output";
    struct tx_error err;
    struct tx_metadata *result;
    change.to = &to;
    if (!tx_metadata_follow(&change, &result, &err))
        abort();
    to.metadata = result;
    if (change.to_picture)
        write_png_header(&to);
    tx_metadata_free(result);
}

static void ask_everything(const struct tx_metadata *metadata)
{
    struct tx_error err;
    double numbers[2];
    json_t *object = json_object();
    tx_metadata_describe(metadata, object);
    json_decref(object);
    tx_metadata_dpi(metadata, numbers);
    struct tx_ground ground;
    if (metadata && tx_ground_open(&ground, metadata, NULL, &err)) {
        tx_ground_metres(&ground, 1, 2, (double[4]){0});
        tx_ground_close(&ground);
    }
}

/* `image` is page `page` of `pages`. */
static void follow_all(const struct tx_image *image, int page, int pages)
{
    ask_everything(image->metadata);
    const struct tx_change copy = {
        .from = image,
        .matrix = {1, 0, 0, 0, 1, 0, 0, 0, 1},
        .has_matrix = true,
        .first_page = page,
        .page_count = pages - page,
        .source_page_count = pages,
    };
    follow_change(copy, *image);

    struct tx_change change = copy;
    change.to_picture = true;
    follow_change(change, *image);

    struct tx_image doubled = *image;
    doubled.width *= 2;
    doubled.height *= 2;
    change = copy;
    change.matrix[0] = change.matrix[4] = 2;
    change.samples_changed = true;
    change.page_count = (change.page_count + 1) / 2;
    follow_change(change, doubled);

    change.strip = true;
    const struct tx_stack *stack = image->metadata ? image->metadata->stack : NULL;
    change.projected =
        stack &&
        tx_shape_z_axis(stack->shape, page, pages - page, &change.z_count, &change.z_stride) &&
        change.z_count;
    change.page_count = change.projected ? (pages - page) / change.z_count : 1;
    follow_change(change, doubled);

    change = copy;
    change.matrix[1] = change.matrix[2] = 0.5;
    change.samples_changed = change.values_changed = change.colours_changed = true;
    change.channels = (int[]){0};
    follow_change(change, tx_image_plain(3, 2, 1, TX_F32));
    change.matrix[6] = 0.01;
    change.stacked = true;
    follow_change(change, tx_image_plain(3, 2, 1, TX_F32));
}
