#include "meta/exif/texts.h"

#include "meta/core/follow.h"
#include "meta/geo/gdal.h"

#include <stdlib.h>
#include <strings.h>

/* Text under any other keyword is an item of GDAL's metadata in a TIFF, as GDAL itself has it. */
static const struct {
    const char *keyword;
    int id;
} tag_keywords[] = {
    {"Title", TIFFTAG_DOCUMENTNAME},  {"Author", TIFFTAG_ARTIST},
    {"Copyright", TIFFTAG_COPYRIGHT}, {"Description", TIFFTAG_IMAGEDESCRIPTION},
    {"Software", TIFFTAG_SOFTWARE},
};

const char *tx_keyword_of_tag(int id)
{
    for (size_t i = 0; i < TX_COUNT(tag_keywords); i++)
        if (tag_keywords[i].id == id)
            return tag_keywords[i].keyword;
    return NULL;
}

static int tag_of_keyword(const char *keyword)
{
    for (size_t i = 0; i < TX_COUNT(tag_keywords); i++)
        if (strcmp(tag_keywords[i].keyword, keyword) == 0)
            return tag_keywords[i].id;
    return 0;
}

static bool is_ascii(const char *text)
{
    while (*text && !(*text & 0x80))
        text++;
    return !*text;
}

static char *to_utf8(const char *text, bool latin1)
{
    char *result = malloc(2 * strlen(text) + 1), *end = result;
    if (!result)
        return NULL;
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (latin1 && *c >= 0x80) {
            *end++ = (char)(0xc0 | *c >> 6);
            *end++ = (char)(0x80 | (*c & 0x3f));
        } else {
            *end++ = (char)*c;
        }
    }
    *end = '\0';
    return result;
}

static bool is_utf8(const char *text)
{
    json_t *string = json_string(text);
    json_decref(string);
    return string;
}

static bool add_item(struct tx_xml *list, const struct tx_text *text, struct tx_error *err)
{
    char *name = to_utf8(text->keyword, true);
    char *value = to_utf8(text->text, !text->language || !is_utf8(text->text));
    struct tx_xml *item = name && value ? tx_gdal_add_item(list, name, value) : NULL;
    free(name);
    free(value);
    return item || tx_fail_memory(err);
}

static bool set_tag(struct tx_tags *tags, int id, const struct tx_text *text, struct tx_error *err)
{
    char *value = to_utf8(text->text, !text->language);
    if (!value)
        return tx_fail_memory(err);
    tx_tags_set_text(tags, id, value);
    free(value);
    return true;
}

static bool move_texts_to_tags(struct tx_metadata *metadata, struct tx_error *err)
{
    struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN];
    struct tx_xml *document = tx_gdal_open(metadata);
    struct tx_xml *list = tx_xml_child(document, NULL);
    bool ok = list || tx_fail_memory(err);
    for (int i = 0; ok && i < metadata->text_count; i++) {
        const struct tx_text *text = &metadata->texts[i];
        int id = tag_of_keyword(text->keyword);
        const char *existing = id ? tx_tags_text(tags, id) : NULL;
        if (id && !existing)
            ok = set_tag(tags, id, text, err);
        else if (!existing || strcmp(existing, text->text) != 0)
            ok = add_item(list, text, err);
    }
    ok =
        ok && (!list->first || tx_xml_store(document, tags, TX_TAG_GDAL_METADATA, TIFF_ASCII, err));
    tx_xml_free(document);
    return ok;
}

bool tx_texts_to_exif(struct tx_metadata *metadata, struct tx_error *err)
{
    struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN];
    for (const struct tx_text *text = metadata->texts;
         text < metadata->texts + metadata->text_count; text++) {
        int id = tag_of_keyword(text->keyword);
        if (id && !tx_tags_find(tags, id) && !set_tag(tags, id, text, err))
            return false;
    }
    return true;
}

void tx_mention_unheld(const struct tx_metadata *metadata, const char *held, const char *path,
                       const char *format)
{
    bool texts = false;
    for (int i = 0; i < metadata->text_count; i++) {
        const char *keyword = metadata->texts[i].keyword;
        texts |= !tag_of_keyword(keyword) && !(held && strcmp(keyword, held) == 0);
    }
    if (texts)
        tx_notice(path, "dropped some texts: %s cannot hold them", format);
    const struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN];
    double gamma = tx_tag_number(tx_tags_find(&metadata->tags[TX_TAGS_EXIF], EXIFTAG_GAMMA), 0);
    double red_x = tx_tag_number(tx_tags_find(tags, TIFFTAG_PRIMARYCHROMATICITIES), 0);
    bool unlike_srgb = fabs(gamma - 2.2) > 0.05 || fabs(red_x - 0.64) > 0.005;
    if (unlike_srgb && !tx_tags_find(tags, TIFFTAG_ICCPROFILE))
        tx_notice(path,
                  "its gamma or primaries are not sRGB's, as viewers of a %s will take them to be",
                  format);
    if (metadata->signalling[0].size && !tx_tags_find(tags, TIFFTAG_ICCPROFILE))
        tx_notice(path, "dropped the colour space in cICP: %s cannot hold it", format);
}

/* TIFF says ASCII; files hold UTF-8, or else most often Latin-1. */
bool tx_add_plain_text(struct tx_metadata *metadata, const char *keyword, const char *value,
                       struct tx_error *err)
{
    char *language = !is_ascii(value) && is_utf8(value) ? "" : NULL;
    return tx_metadata_add_text(
        metadata, &(struct tx_text){(char *)keyword, (char *)value, language, language, false},
        err);
}

static void unescape(char *text)
{
    static const char *const entities[] = {"&&amp;", "<&lt;", ">&gt;", "\"&quot;", "'&apos;"};
    char *end = text;
    while (*text) {
        size_t i = 0;
        while (i < TX_COUNT(entities) &&
               strncmp(text, entities[i] + 1, strlen(entities[i] + 1)) != 0)
            i++;
        bool found = i < TX_COUNT(entities);
        *end++ = *(found ? entities[i] : text);
        text += found ? strlen(entities[i] + 1) : 1;
    }
    *end = '\0';
}

static bool is_keyword(const char *name)
{
    enum { MAX_KEYWORD = 79 };
    return name && name[0] > ' ' && strlen(name) <= MAX_KEYWORD && is_ascii(name);
}

static bool move_tags_to_texts(struct tx_metadata *metadata, struct tx_error *err)
{
    struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN];
    bool ok = true;
    for (size_t i = 0; ok && i < TX_COUNT(tag_keywords); i++) {
        const char *value = tx_tags_text(tags, tag_keywords[i].id);
        ok = !value || !*value || tx_add_plain_text(metadata, tag_keywords[i].keyword, value, err);
    }
    struct tx_xml *document = tx_gdal_parse(metadata);
    for (struct tx_xml *item = tx_gdal_first_item(document); ok && item;
         item = tx_xml_sibling(item, "Item")) {
        const char *name = tx_xml_get(item, "name");
        if (!is_keyword(name) || item->attribute_count > 1 || !*tx_xml_text(item))
            continue;
        unescape(item->first->text);
        ok = tx_add_plain_text(metadata, name, item->first->text, err);
    }
    tx_xml_free(document);
    return ok;
}

/* ImageMagick repeats tags as text, where they would go stale unseen. */
static bool repeats_a_changing_tag(const struct tx_text *text)
{
    static const char *const starts[] = {
        "exif:Orientation", "tiff:Orientation",     "exif:thumbnail:",  "exif:PixelXDim",
        "exif:PixelYDim",   "exif:ImageWidth",      "exif:ImageLength", "exif:ExifImage",
        "exif:XResolution", "exif:YResolution",     "exif:MakerNote",   "exif:FocalPlane",
        "exif:SubjectArea", "exif:JPEGInterchange", "Thumb::Image::",
    };
    for (size_t i = 0; i < TX_COUNT(starts); i++)
        if (strncasecmp(text->keyword, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

bool tx_texts_follow(struct tx_follow *follow, struct tx_error *err)
{
    const struct tx_change *change = follow->change;
    struct tx_metadata *result = follow->result;
    if (change->samples_changed || follow->moved)
        tx_metadata_remove_texts(result, repeats_a_changing_tag);
    if (change->to_picture)
        return result->from_picture || move_tags_to_texts(result, err);
    return !result->text_count || move_texts_to_tags(result, err);
}
