/* Carries a page's metadata over to an output, one family after another. */
#include "base/matrix.h"
#include "meta/core/follow.h"
#include "meta/microscopy/stack.h"

static bool is_near(double a, double b)
{
    return fabs(a - b) <= 1e-9 * fmax(fabs(b), 1);
}

static void study_geometry(struct tx_follow *follow)
{
    const struct tx_change *change = follow->change;
    const struct tx_image *from = change->from, *to = change->to;
    const double *m = change->matrix;
    double inverse[9];
    follow->moved = follow->reframed = true;
    if (!change->has_matrix || m[6] != 0 || m[7] != 0 || !tx_matrix_invert(m, inverse))
        return;
    for (int i = 0; i < 6; i++)
        follow->inverse[i] = inverse[i] / inverse[8];
    follow->affine = true;
    follow->reframed = m[1] != 0 || m[3] != 0 || !is_near(m[2] / m[8], 0) ||
                       !is_near(m[5] / m[8], 0) || !is_near(m[0] / m[8] * from->width, to->width) ||
                       !is_near(m[4] / m[8] * from->height, to->height);
    follow->moved = follow->reframed || from->width != to->width || from->height != to->height;
}

static bool follow_density(const struct tx_follow *follow, double *x, double *y)
{
    double size[2] = {1 / *x, 1 / *y};
    if (!follow->moved)
        return true;
    if (!tx_follow_texel_size(follow, size))
        return false;
    *x = 1 / size[0];
    *y = 1 / size[1];
    return true;
}

static void follow_resolution(struct tx_follow *follow)
{
    struct tx_resolution *resolution = &follow->result->resolution;
    bool says_nothing = resolution->unit == RESUNIT_NONE && resolution->x == resolution->y;
    if (resolution->x > 0 && !follow_density(follow, &resolution->x, &resolution->y)) {
        *resolution = (struct tx_resolution){0};
        if (!says_nothing || (follow->source->stack && follow->source->stack->unit > 0))
            tx_follow_dropped(follow, "the resolution", "the warp leaves texels no one size");
    }
}

static bool profile_fits(const struct tx_tag *profile, enum tx_model model)
{
    static const char spaces[][5] = {
        [TX_MODEL_GREY] = "GRAY", [TX_MODEL_RGB] = "RGB ", [TX_MODEL_PALETTE] = "RGB ",
        [TX_MODEL_CMYK] = "CMYK", [TX_MODEL_LAB] = "Lab ",
    };
    enum { HEADER_SIZE = 128, SPACE_OFFSET = 16 };
    return tx_tag_size(profile) >= HEADER_SIZE &&
           memcmp((const char *)profile->data + SPACE_OFFSET, spaces[model], 4) == 0;
}

static void follow_colour(struct tx_follow *follow)
{
    const struct tx_change *change = follow->change;
    struct tx_metadata *result = follow->result;
    const struct tx_tag *profile = tx_tags_find(follow->tags, TIFFTAG_ICCPROFILE);
    bool converted = profile && change->to->model == TX_MODEL_RGB &&
                     (profile_fits(profile, TX_MODEL_CMYK) || profile_fits(profile, TX_MODEL_LAB));
    if (change->colours_changed || converted) {
        tx_tags_remove_kind(follow->tags, TX_TAG_COLOUR);
        tx_tags_remove(&result->tags[TX_TAGS_EXIF], EXIFTAG_COLORSPACE);
        tx_tags_remove(&result->tags[TX_TAGS_EXIF], EXIFTAG_GAMMA);
        tx_tags_free(&result->tags[TX_TAGS_INTEROP]);
    } else if (profile && !profile_fits(profile, change->to->model) &&
               (change->to_picture || change->to->model != change->from->model)) {
        tx_tags_remove(follow->tags, TIFFTAG_ICCPROFILE);
        tx_follow_dropped(follow, "the colour profile",
                          "it is not for the output's kind of colour");
    }
    if (result->signalling[0].size && !change->to_picture && !change->colours_changed && !profile)
        tx_follow_unheld(follow, "the colour space in cICP", "it");
    if (change->colours_changed)
        memset(result->signalling, 0, sizeof result->signalling);
    /* Its table has an entry for each value of each channel. */
    if (change->to_picture || change->to->bits != change->from->bits ||
        change->to->model != change->from->model)
        tx_tags_remove(follow->tags, TIFFTAG_TRANSFERFUNCTION);
}

static void follow_exif(struct tx_follow *follow)
{
    struct tx_tags *exif = &follow->result->tags[TX_TAGS_EXIF];
    const struct tx_change *change = follow->change;
    if (change->samples_changed && tx_tags_remove(exif, EXIFTAG_MAKERNOTE))
        tx_follow_dropped(follow, "the camera maker's note", "it may hold a preview");
    if (!follow->moved)
        return;
    if (tx_tags_find(exif, EXIFTAG_PIXELXDIMENSION) ||
        tx_tags_find(exif, EXIFTAG_PIXELYDIMENSION)) {
        tx_tags_set_long(exif, EXIFTAG_PIXELXDIMENSION, change->to->width);
        tx_tags_set_long(exif, EXIFTAG_PIXELYDIMENSION, change->to->height);
    }
    tx_tags_remove(exif, EXIFTAG_SUBJECTAREA);
    tx_tags_remove(exif, EXIFTAG_SUBJECTLOCATION);
    tx_tags_remove(exif, EXIFTAG_CFAPATTERN);

    double x = tx_tag_number(tx_tags_find(exif, EXIFTAG_FOCALPLANEXRESOLUTION), 0);
    double y = tx_tag_number(tx_tags_find(exif, EXIFTAG_FOCALPLANEYRESOLUTION), 0);
    tx_tags_remove(exif, EXIFTAG_FOCALPLANEXRESOLUTION);
    tx_tags_remove(exif, EXIFTAG_FOCALPLANEYRESOLUTION);
    if (x > 0 && y > 0 && follow_density(follow, &x, &y)) {
        tx_tags_set_rationals(exif, EXIFTAG_FOCALPLANEXRESOLUTION, 1, &x);
        tx_tags_set_rationals(exif, EXIFTAG_FOCALPLANEYRESOLUTION, 1, &y);
    }
}

static void follow_main_tags(struct tx_follow *follow)
{
    const struct tx_change *change = follow->change;
    struct tx_tags *tags = follow->tags;
    if (follow->reframed || change->to_picture) {
        tx_tags_remove(tags, TIFFTAG_XPOSITION);
        tx_tags_remove(tags, TIFFTAG_YPOSITION);
    }
    if ((change->to_picture || !tx_follow_keeps_all_pages(change)) &&
        tx_tags_remove(tags, TIFFTAG_PAGENUMBER) && !change->to_picture &&
        change->page_count <= UINT16_MAX)
        tx_tags_set(tags, TIFFTAG_PAGENUMBER, TIFF_SHORT, 2,
                    (uint16_t[]){change->page, change->page_count});

    bool leaves_tiff = change->to_picture && !follow->source->from_picture;
    bool layers = tx_tags_find(tags, TIFFTAG_IMAGESOURCEDATA);
    if ((change->samples_changed || leaves_tiff) && tx_tags_remove_kind(tags, TX_TAG_PRIVATE)) {
        const char *what = layers ? "Photoshop's layers" : "private tags";
        if (leaves_tiff)
            tx_follow_unheld(follow, what, "them");
        else
            tx_follow_dropped(follow, what, "they describe the old samples");
    }
    if (follow->source->lost[0] && !change->strip)
        tx_follow_dropped(follow, follow->source->lost, "texel cannot carry it over");
}

/* Gamma and chromaticities stand in for a profile, so they stay with it. */
static void strip(struct tx_metadata *metadata)
{
    struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN], *exif = &metadata->tags[TX_TAGS_EXIF];
    tx_tags_remove_kind(tags, TX_TAG_DESCRIPTIVE);
    tx_tags_remove_kind(tags, TX_TAG_PRIVATE);
    bool has_profile = tx_tags_find(tags, TIFFTAG_ICCPROFILE);
    for (int i = exif->count - 1; i >= 0; i--) {
        int id = exif->items[i].id;
        if (has_profile || !metadata->from_picture ||
            (id != EXIFTAG_GAMMA && id != EXIFTAG_COLORSPACE))
            tx_tags_remove(exif, id);
    }
    tx_tags_free(&metadata->tags[TX_TAGS_GPS]);
    tx_tags_free(&metadata->tags[TX_TAGS_INTEROP]);
    tx_metadata_remove_texts(metadata, NULL);
}

bool tx_metadata_follow(const struct tx_change *change, struct tx_metadata **result,
                        struct tx_error *err)
{
    struct tx_follow follow = {.change = change, .source = change->from->metadata};
    *result = NULL;
    if (!follow.source)
        return true;
    if (!tx_metadata_copy(follow.source, &follow.result, err))
        return false;
    follow.tags = &follow.result->tags[TX_TAGS_MAIN];
    study_geometry(&follow);

    if (change->strip)
        strip(follow.result);
    follow_resolution(&follow);
    follow_colour(&follow);
    follow_exif(&follow);
    follow_main_tags(&follow);
    tx_geo_follow(&follow);
    if (tx_stack_follow(&follow, err) && tx_xmp_follow(&follow, err) &&
        tx_aperio_follow(&follow, err) && tx_photoshop_follow(&follow, err) &&
        tx_gdal_follow(&follow, err) && tx_texts_follow(&follow, err) &&
        tx_metadata_check(follow.result, err)) {
        *result = follow.result;
        return true;
    }
    tx_metadata_free(follow.result);
    return false;
}
