#include "input/recolour.h"

#include "meta/core/content.h"
#include "plan/colours.h"

#include <lcms2.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { RUN = 256 }; /* texels given to Little CMS at a time */
enum { MOST_MEMO_BITS = 19 };

struct adapter {
    struct tx_page page;
    struct tx_page *source;

    /* Writes the output's colours; the rest of each texel is done for it. */
    void (*convert)(const struct adapter *adapter, const uint8_t *src, uint8_t *dst, int texels);
    cmsHTRANSFORM transform; /* NULL for the plain formula */

    /* 8-bit colours that have been converted, by a hash: see convert_remembering. */
    _Atomic uint64_t *memo;
    int memo_bits;
};

static bool read_converted(struct tx_page *page, struct tx_rect rect, uint8_t *dst, size_t pitch,
                           struct tx_error *err)
{
    const struct adapter *adapter = (struct adapter *)page;
    size_t source_pitch = rect.width * tx_image_texel_size(&adapter->source->image);
    struct tx_buffer rows = {0};
    bool ok = tx_buffer_reserve(&rows, rect.height * source_pitch, err) &&
              adapter->source->read(adapter->source, rect, rows.data, source_pitch, err);
    for (int y = 0; ok && y < rect.height; y++) {
        adapter->convert(adapter, rows.data + y * source_pitch, dst + y * pitch, rect.width);
        tx_carry_other_channels(&adapter->source->image, &page->image, rows.data + y * source_pitch,
                                dst + y * pitch, rect.width);
    }
    tx_buffer_free(&rows);
    return ok;
}

static void close_adapter(struct tx_page *page)
{
    struct adapter *adapter = (struct adapter *)page;
    if (adapter->transform)
        cmsDeleteTransform(adapter->transform);
    adapter->source->close(adapter->source);
    free((void *)adapter->memo);
    free(adapter);
}

static struct adapter *wrap(struct tx_page **page)
{
    struct adapter *adapter = malloc(sizeof *adapter);
    if (!adapter)
        return NULL;
    *adapter = (struct adapter){.page = **page, .source = *page};
    adapter->page.read = read_converted;
    adapter->page.read_packed = NULL;
    adapter->page.close = close_adapter;
    *page = &adapter->page;
    return adapter;
}

static void look_up(const struct adapter *adapter, const uint8_t *src, uint8_t *dst, int texels)
{
    tx_look_up_colours(&adapter->source->image, &adapter->page.image, src, dst, texels);
}

bool tx_page_expand(struct tx_page **page, struct tx_error *err)
{
    struct adapter *adapter = wrap(page);
    if (!adapter)
        return tx_fail_memory(err);
    adapter->page.image = tx_image_expanded(&adapter->source->image);
    adapter->convert = look_up;
    return true;
}

/* As Little CMS counts them: inks in percent; L in percent, and a and b from -128. */
static void load_colour(const struct tx_image *image, double full, const uint8_t *texel,
                        double *colour)
{
    double alpha =
        image->premultiplied ? tx_sample_get(texel, image->type, image->alpha) / full : 1;
    double gain = alpha > 0 ? 1 / alpha : 0;
    if (image->model == TX_MODEL_CMYK) {
        for (int c = 0; c < 4; c++)
            colour[c] = fmin(fmax(tx_sample_get(texel, image->type, c) * gain / full, 0), 1) * 100;
    } else if (tx_type_is_float(image->type)) {
        for (int c = 0; c < 3; c++)
            colour[c] = fmin(fmax(tx_sample_get(texel, image->type, c) * gain, -128), 128);
    } else {
        bool wide = image->bits == 16;
        colour[0] =
            tx_sample_get(texel, wide ? TX_U16 : TX_U8, 0) * gain * 100 / (wide ? 65535 : 255);
        for (int c = 1; c < 3; c++)
            colour[c] = tx_sample_get(texel, wide ? TX_I16 : TX_I8, c) * gain / (wide ? 256 : 1);
    }
}

static void convert_to_srgb(const struct adapter *adapter, const uint8_t *src, uint8_t *dst,
                            int texels)
{
    const struct tx_image *from = &adapter->source->image, *to = &adapter->page.image;
    size_t inks = tx_model_channels(from->model);
    double full = tx_image_full_scale(from), colours[RUN * 4];
    uint16_t rgb[RUN][3];
    for (; texels > 0; texels -= RUN) {
        int count = TX_MIN(texels, RUN);
        memset(colours, 0, count * sizeof(double[4]));
        for (int x = 0; x < count; x++, src += tx_image_texel_size(from))
            load_colour(from, full, src, colours + x * inks);
        if (adapter->transform)
            cmsDoTransform(adapter->transform, colours, rgb, count);
        for (int x = 0; x < count; x++, dst += tx_image_texel_size(to)) {
            const double *ink = colours + x * inks;
            for (int c = 0; c < 3; c++) {
                unsigned value = adapter->transform
                                     ? rgb[x][c]
                                     : (unsigned)rint((100 - ink[c]) * (100 - ink[3]) * 6.5535);
                tx_sample_set(dst, to->type, c, to->type == TX_U8 ? (value + 128) / 257 : value);
            }
        }
    }
}

/* An entry of the memo holds the inks, then the result, then a byte that marks it as used. */
static void convert_remembering(const struct adapter *adapter, const uint8_t *src, uint8_t *dst,
                                int texels)
{
    for (int x = 0; x < texels; x++, src += 4, dst += 3) {
        uint32_t inks;
        memcpy(&inks, src, sizeof inks);
        _Atomic uint64_t *slot = &adapter->memo[inks * 0x9e3779b1U >> (32 - adapter->memo_bits)];
        uint64_t entry = atomic_load_explicit(slot, memory_order_relaxed);
        if (!entry || (uint32_t)entry != inks) {
            uint8_t rgb[4] = {[3] = 1};
            uint32_t result;
            convert_to_srgb(adapter, src, rgb, 1);
            memcpy(&result, rgb, sizeof result);
            entry = (uint64_t)result << 32 | inks;
            atomic_store_explicit(slot, entry, memory_order_relaxed);
        }
        uint32_t result = (uint32_t)(entry >> 32);
        memcpy(dst, &result, 3);
    }
}

/* Takes over `profile`. NULL if it is NULL or does not suit the model. */
static cmsHTRANSFORM transform_from(cmsHPROFILE profile, enum tx_model model)
{
    if (!profile)
        return NULL;
    cmsHPROFILE srgb = cmsCreate_sRGBProfile();
    bool lab = model == TX_MODEL_LAB;

    /* Little CMS's shortcut, a coarse table, is tens of steps off at the edge of sRGB's gamut. */
    cmsHTRANSFORM transform =
        srgb ? cmsCreateTransform(profile, lab ? TYPE_Lab_DBL : TYPE_CMYK_DBL, srgb, TYPE_RGB_16,
                                  lab ? INTENT_RELATIVE_COLORIMETRIC : INTENT_PERCEPTUAL,
                                  cmsFLAGS_NOOPTIMIZE)
             : NULL;
    if (srgb)
        cmsCloseProfile(srgb);
    cmsCloseProfile(profile);
    return transform;
}

bool tx_page_to_srgb(struct tx_page **page, const char *path, struct tx_error *err)
{
    const struct tx_image *from = &(*page)->image;
    const struct tx_tag *tag =
        from->metadata ? tx_tags_find(&from->metadata->tags[TX_TAGS_MAIN], TIFFTAG_ICCPROFILE)
                       : NULL;
    cmsHTRANSFORM transform = transform_from(
        tag ? cmsOpenProfileFromMem(tag->data, (cmsUInt32Number)tx_tag_size(tag)) : NULL,
        from->model);
    if (!transform)
        tx_notice(path,
                  "it has no usable colour profile, so its %s became sRGB by the plain formula",
                  from->model == TX_MODEL_LAB ? "Lab (taken as D50)" : "CMYK");
    if (!transform && from->model == TX_MODEL_LAB &&
        !(transform = transform_from(cmsCreateLab4Profile(NULL), from->model)))
        return tx_fail_memory(err);

    struct adapter *adapter = wrap(page);
    if (!adapter) {
        if (transform)
            cmsDeleteTransform(transform);
        return tx_fail_memory(err);
    }
    adapter->page.image = tx_image_as_rgb(from, 3, from->type == TX_U8 ? TX_U8 : TX_U16);
    adapter->page.image.premultiplied = false;
    adapter->convert = convert_to_srgb;
    adapter->transform = transform;
    if (!transform || from->type != TX_U8 || from->model != TX_MODEL_CMYK || from->channels != 4)
        return true;
    adapter->convert = convert_remembering;
    adapter->memo_bits = TX_CLAMP(ilogb((double)from->width * from->height), 1, MOST_MEMO_BITS);
    adapter->memo = calloc((size_t)1 << adapter->memo_bits, sizeof *adapter->memo);
    return adapter->memo || tx_fail_memory(err);
}

void tx_flip_lab(const struct tx_image *image, uint8_t *texels, size_t count)
{
    size_t size = tx_type_size(image->type), step = tx_image_texel_size(image);
    for (size_t i = 0; image->type <= TX_U32 && i < count; i++, texels += step) {
        texels[2 * size - 1] ^= 0x80;
        texels[3 * size - 1] ^= 0x80;
    }
}

static bool read_flipped(struct tx_page *page, struct tx_rect rect, uint8_t *dst, size_t pitch,
                         struct tx_error *err)
{
    struct tx_page *source = ((struct adapter *)page)->source;
    if (!source->read(source, rect, dst, pitch, err))
        return false;
    for (int y = 0; y < rect.height; y++)
        tx_flip_lab(&page->image, dst + y * pitch, rect.width);
    return true;
}

bool tx_page_flip_lab(struct tx_page **page, struct tx_error *err)
{
    if (!wrap(page))
        return tx_fail_memory(err);
    (*page)->read = read_flipped;
    return true;
}
