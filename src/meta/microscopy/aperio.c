#include "meta/microscopy/aperio.h"

#include "meta/core/follow.h"

#include <stdlib.h>

static bool is_field(const char *field, const char *name)
{
    size_t length = strlen(name);
    return strncmp(field + 1, name, length) == 0 &&
           field[1 + length + strspn(field + 1 + length, " ")] == '=';
}

/* `growth` is how much larger a texel has become; 0 if it has no one size. */
static void put_field(const struct tx_follow *follow, FILE *stream, const char *field,
                      double growth)
{
    bool size = is_field(field, "MPP"), magnification = is_field(field, "AppMag");
    double value = size || magnification ? strtod(strchr(field, '=') + 1, NULL) : 0;
    if (value > 0 && growth > 0)
        fprintf(stream, "|%s = %.9g", size ? "MPP" : "AppMag",
                size ? value * growth : value / growth);
    else if (size || magnification)
        tx_follow_dropped(follow, "the slide's MPP and magnification",
                          "texels are no longer square");
    else if (!follow->reframed || !(is_field(field, "Left") || is_field(field, "Top")))
        fprintf(stream, "%.*s", (int)strcspn(field + 1, "|") + 1, field);
}

bool tx_aperio_follow(struct tx_follow *follow, struct tx_error *err)
{
    const char *old = tx_tags_text(follow->tags, TIFFTAG_IMAGEDESCRIPTION);
    if (!old || strncmp(old, TX_APERIO_MARK, strlen(TX_APERIO_MARK)) != 0)
        return true;
    if (follow->change->stacked) {
        tx_tags_remove(follow->tags, TIFFTAG_IMAGEDESCRIPTION);
        tx_follow_dropped(follow, "the slide's description",
                          "it would make the other pages its thumbnails");
        return true;
    }
    if (!follow->moved)
        return true;
    double size[2] = {1, 1};
    bool square = tx_follow_texel_size(follow, size) && fabs(size[0] / size[1] - 1) < 0.01;
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return tx_fail_memory(err);
    fprintf(stream, "%.*s\n%dx%d", (int)strcspn(old, "\r\n|"), old, follow->change->to->width,
            follow->change->to->height);
    for (const char *field = strchr(old, '|'); field; field = strchr(field + 1, '|'))
        put_field(follow, stream, field, square ? sqrt(size[0] * size[1]) : 0);
    bool ok = tx_close_memory_stream(stream, err);
    if (ok)
        tx_tags_set_text(follow->tags, TIFFTAG_IMAGEDESCRIPTION, text);
    free(text);
    return ok;
}
