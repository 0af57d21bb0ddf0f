#include "meta/core/content.h"
#include "base/grow.h"

#include <stdarg.h>
#include <stdlib.h>

bool tx_metadata_create(struct tx_metadata **metadata, struct tx_error *err)
{
    *metadata = calloc(1, sizeof **metadata);
    return *metadata || tx_fail_memory(err);
}

static void free_text(struct tx_text *text)
{
    free(text->keyword);
    free(text->text);
    free(text->language);
    free(text->translated_keyword);
}

void tx_metadata_free(struct tx_metadata *metadata)
{
    if (!metadata)
        return;
    for (int group = 0; group < TX_TAG_GROUPS; group++)
        tx_tags_free(&metadata->tags[group]);
    for (int i = 0; i < metadata->text_count; i++)
        free_text(&metadata->texts[i]);
    free(metadata->texts);
    free(metadata);
}

bool tx_metadata_check(const struct tx_metadata *metadata, struct tx_error *err)
{
    for (int group = 0; group < TX_TAG_GROUPS; group++)
        if (!tx_tags_check(&metadata->tags[group], err))
            return false;
    return true;
}

bool tx_metadata_copy(const struct tx_metadata *metadata, struct tx_metadata **result,
                      struct tx_error *err)
{
    struct tx_metadata *copy;
    *result = NULL;
    if (!metadata)
        return true;
    if (!tx_metadata_create(&copy, err))
        return false;
    *copy = *metadata;
    copy->stack = NULL;
    copy->texts = NULL;
    copy->text_count = 0;
    for (int group = 0; group < TX_TAG_GROUPS; group++) {
        copy->tags[group] = (struct tx_tags){0};
        tx_tags_add_all(&copy->tags[group], &metadata->tags[group]);
    }
    bool ok = tx_metadata_check(copy, err);
    for (int i = 0; ok && i < metadata->text_count; i++)
        ok = tx_metadata_add_text(copy, &metadata->texts[i], err);
    if (ok)
        *result = copy;
    else
        tx_metadata_free(copy);
    return ok;
}

void tx_metadata_lose(struct tx_metadata *metadata, const char *format, ...)
{
    static const char more[] = " and more";
    char name[96], *lost = metadata->lost;
    va_list args;
    va_start(args, format);
    vsnprintf(name, sizeof name, format, args);
    va_end(args);
    if (strstr(lost, name) || strstr(lost, more))
        return;
    size_t used = strlen(lost);
    bool fits = used + strlen(", ") + strlen(name) + sizeof more <= sizeof metadata->lost;
    stpcpy(stpcpy(lost + used, used && fits ? ", " : ""), fits ? name : more);
}

bool tx_metadata_check_replaceable(const struct tx_metadata *metadata, bool by_tiff,
                                   struct tx_error *err)
{
    if (metadata && metadata->sidecar_unread)
        return tx_fail(err, "a file beside it describes it in ways that texel cannot bring up to "
                            "date; write the output elsewhere");
    return !metadata || !metadata->from_sidecar || by_tiff ||
           tx_fail(err, "a world file or .aux.xml describes it, and only a TIFF can hold that; "
                        "write one, or write the output elsewhere");
}

bool tx_metadata_add_text(struct tx_metadata *metadata, const struct tx_text *text,
                          struct tx_error *err)
{
    struct tx_text *texts = tx_grow(metadata->texts, metadata->text_count, sizeof *texts);
    if (!texts)
        return tx_fail_memory(err);
    metadata->texts = texts;
    struct tx_text copy = {strdup(text->keyword), strdup(text->text), NULL, NULL, text->compressed};
    if (text->language) {
        copy.language = strdup(text->language);
        copy.translated_keyword = strdup(text->translated_keyword);
    }
    if (!copy.keyword || !copy.text ||
        (text->language && (!copy.language || !copy.translated_keyword))) {
        free_text(&copy);
        return tx_fail_memory(err);
    }
    texts[metadata->text_count++] = copy;
    return true;
}

void tx_metadata_remove_texts(struct tx_metadata *metadata, bool (*goes)(const struct tx_text *))
{
    int kept = 0;
    for (int i = 0; i < metadata->text_count; i++) {
        struct tx_text text = metadata->texts[i];
        if (!goes || goes(&text))
            free_text(&text);
        else
            metadata->texts[kept++] = text;
    }
    metadata->text_count = kept;
}

bool tx_metadata_has_exif(const struct tx_metadata *metadata)
{
    const struct tx_tags *exif = &metadata->tags[TX_TAGS_EXIF];
    return exif->count >
           !!tx_tags_find(exif, EXIFTAG_GAMMA) + !!tx_tags_find(exif, EXIFTAG_COLORSPACE);
}

bool tx_metadata_is_srgb(const struct tx_metadata *metadata)
{
    const struct tx_tag *space = tx_tags_find(&metadata->tags[TX_TAGS_EXIF], EXIFTAG_COLORSPACE);
    return tx_tag_number(space, 0) == TX_EXIF_SRGB;
}
