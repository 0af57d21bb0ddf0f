#include "plan/colours.h"

#include "base/nodata.h"

struct tx_image tx_image_as_rgb(const struct tx_image *from, int colours, enum tx_type type)
{
    struct tx_image to = *from;
    int added = colours - tx_model_channels(from->model);
    to.model = TX_MODEL_RGB;
    to.palette = NULL;
    to.type = type;
    to.bits = 8 * tx_type_size(type);
    to.significant_bits = 0;
    to.mask = from->mask || from->has_nodata;
    to.has_nodata = false;
    to.channels = tx_image_bands(from) + added + to.mask;
    to.alpha = colours == 4 ? 3 : from->alpha >= 0 ? from->alpha + added : -1;
    return to;
}

struct tx_image tx_image_expanded(const struct tx_image *indexed)
{
    enum tx_type type = indexed->palette->type;
    return tx_image_as_rgb(indexed, 3 + indexed->palette->has_alpha,
                           tx_image_bands(indexed) > 1 ? TX_MAX(type, indexed->type) : type);
}

static bool is_missing(const struct tx_image *image, struct tx_span nodata, const uint8_t *texel)
{
    if (image->mask && tx_sample_get(texel, image->type, image->channels - 1) == 0)
        return true;
    for (int c = 0; c < tx_model_channels(image->model); c++)
        if (!tx_span_holds(nodata, tx_sample_get(texel, image->type, c)))
            return false;
    return true;
}

void tx_carry_other_channels(const struct tx_image *from, const struct tx_image *to,
                             const uint8_t *src, uint8_t *dst, int count)
{
    int added = tx_image_bands(to) - tx_image_bands(from), first = tx_model_channels(from->model);
    struct tx_span nodata = tx_image_nodata(from);
    double full = tx_image_full_scale(to), gain = full / tx_image_full_scale(from);
    for (int x = 0; x < count && to->channels > first + added; x++) {
        for (int c = first; c < tx_image_bands(from); c++) {
            double value = rint(tx_sample_get(src, from->type, c) * gain);
            tx_sample_set(dst, to->type, c + added, fmin(fmax(value, 0), full));
        }
        if (to->mask)
            tx_sample_set(dst, to->type, to->channels - 1,
                          is_missing(from, nodata, src) ? 0 : full);
        src += tx_image_texel_size(from);
        dst += tx_image_texel_size(to);
    }
}

/* An index past the palette's end is opaque black, as in PNG. */
void tx_look_up_colours(const struct tx_image *from, const struct tx_image *to, const uint8_t *src,
                        uint8_t *dst, int count)
{
    const struct tx_palette *palette = from->palette;
    const uint16_t black[4] = {[3] = (uint16_t)tx_type_highest(palette->type)};
    unsigned gain = to->type == palette->type ? 1 : 257;
    for (size_t x = 0; x < (size_t)count; x++) {
        double index = tx_sample_get(src, from->type, x * from->channels);
        const uint16_t *colour =
            index >= 0 && index < palette->size ? palette->colours[(int)index] : black;
        for (int c = 0; c < 3 + palette->has_alpha; c++)
            tx_sample_set(dst, to->type, x * to->channels + c, colour[c] * gain);
    }
}

bool tx_plan_expansion(struct tx_plan *plan, const struct tx_image *indexed, struct tx_error *err)
{
    const struct tx_image *colours = &plan->source;
    struct tx_pass *pass;
    if (!tx_program_add(&plan->program, &pass, err))
        return false;
    pass->stage = (struct tx_stage){
        .kind = TX_STAGE_LOOKUP,
        .width = colours->width,
        .height = colours->height,
        .axis = {{.size = colours->width}, {.size = colours->height}},
        .load = {.type = indexed->type, .bands = 1, .alpha = -1},
        .store = {.type = colours->type, .bands = colours->channels, .alpha = -1, .mask = -1},
    };
    size_t size = tx_image_texel_size(colours),
           count = tx_type_size(indexed->type) == 1 ? 1 << 8 : 1 << 16;
    uint8_t *texel = tx_pass_add_table(pass, (count + 1) * size, &pass->stage.texels, err);
    for (uint64_t index = 0; texel && index < count; index++, texel += size) {
        tx_look_up_colours(indexed, colours, (uint8_t *)&index, texel, 1);
        tx_carry_other_channels(indexed, colours, (uint8_t *)&index, texel, 1);
    }
    return texel;
}
