/* tifffile's description: JSON with the array's "shape", perhaps its "axes", and the user's own
 * members. The shape's leading dimensions count pages; the rest are a page's. */
#include "meta/microscopy/stack_kinds.h"

#include <stdlib.h>

enum { MAX_DIMENSIONS = 32 };

/* Python writes NaN, Infinity and integers of any length, none of which jansson takes. Such a word
 * travels as a string that starts with this. */
#define MARK "\"\\u0001bare\\u0001"

static size_t string_length(const char *text)
{
    size_t length = 1;
    while (text[length] && text[length] != '"')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == '"');
}

static bool is_beyond_json(const char *word, size_t length)
{
    size_t sign = *word == '-';
    return word[sign] == 'N' || word[sign] == 'I' ||
           (length - sign > 18 && strspn(word + sign, "0123456789") == length - sign);
}

static json_t *parse(const char *description)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    for (const char *at = description; stream && *at;) {
        size_t length = *at == '"' ? string_length(at) : TX_MAX(strcspn(at, "\"{}[]:, \t\r\n"), 1);
        fprintf(stream, is_beyond_json(at, length) ? MARK "%.*s\"" : "%.*s", (int)length, at);
        at += length;
    }
    struct tx_error ignored;
    json_t *object = stream && tx_close_memory_stream(stream, &ignored)
                         ? json_loads(text, JSON_ALLOW_NUL, NULL)
                         : NULL;
    free(text);
    return object;
}

static char *dump(const json_t *object)
{
    char *text = json_dumps(object, JSON_ENSURE_ASCII), *to = text;
    for (const char *at = text; text && *at;) {
        size_t length = *at == '"' ? string_length(at) : 1;
        size_t mark = strncmp(at, MARK, strlen(MARK)) == 0 ? strlen(MARK) : 0,
               kept = length - mark - (mark > 0);
        memmove(to, at + mark, kept);
        to += kept;
        at += length;
    }
    if (text)
        *to = '\0';
    return text;
}

static double dimension(const json_t *object, size_t index)
{
    return json_number_value(json_array_get(json_object_get(object, "shape"), index));
}

static size_t rank_of(const json_t *object)
{
    size_t rank = json_array_size(json_object_get(object, "shape"));
    return rank <= MAX_DIMENSIONS ? rank : 0;
}

/* One letter for each dimension, or NULL. */
static const char *axes_of(const json_t *object)
{
    const char *axes = json_string_value(json_object_get(object, "axes"));
    return axes && strlen(axes) == rank_of(object) ? axes : NULL;
}

double tx_tifffile_frames(const char *description, const struct tx_directory *first)
{
    /* The directories of later frames follow all the samples, so a cut file has lost them. */
    json_auto_t *object =
        first->next || strstr(description, "\"truncated\"") ? parse(description) : NULL;
    double frames = 1;
    if (first->next || json_is_true(json_object_get(object, "truncated"))) {
        for (size_t i = 0; i < rank_of(object); i++)
            frames *= dimension(object, i);
        frames /= (double)tx_directory_number(first, TIFFTAG_IMAGEWIDTH) *
                  (double)tx_directory_number(first, TIFFTAG_IMAGELENGTH) *
                  fmax((double)tx_directory_number(first, TIFFTAG_SAMPLESPERPIXEL), 1);
    }
    return frames;
}

/* How many dimensions count the pages; 0 if they do not, or if none is C, Z or T. */
static int count_page_axes(const json_t *object, int pages)
{
    const char *axes = axes_of(object);
    int most = axes ? (int)strcspn(axes, "YX") : 0, count = 0;
    double product = 1;
    for (; count < most && (product < pages || dimension(object, count) == 1); count++) {
        double size = dimension(object, count);
        if (!(size >= 1 && size == rint(size)))
            return 0;
        product *= size;
    }
    return count && product == pages && (int)strcspn(axes, TX_AXIS_LETTERS) < count ? count : 0;
}

/* Each place along the other axes, such as a stage position, is a series. */
bool tx_tifffile_place(struct tx_stack *stack, struct tx_error *err)
{
    const char *description = tx_stack_description(stack), *letters = TX_AXIS_LETTERS;
    json_auto_t *object = strstr(description, "\"axes\"") ? parse(description) : NULL;
    const char *axes = axes_of(object);
    int count = count_page_axes(object, stack->shape->page_count), series_count = 1;
    for (int i = 0; i < count; i++)
        series_count *= strchr(letters, axes[i]) ? 1 : (int)dimension(object, i);
    bool ok = !count || tx_shape_make_room(stack->shape, series_count, err);
    for (int page = 0; ok && count && page < stack->shape->page_count; page++) {
        struct tx_plane *plane = &stack->shape->planes[page];
        plane->series = 0;
        for (int i = 0, stride = stack->shape->page_count; i < count; i++) {
            int size = (int)dimension(object, i);
            const char *letter = strchr(letters, axes[i]);
            int *index = letter ? &plane->at[letter - letters] : &plane->series;
            stride /= size;
            *index = *index * size + page / stride % size;
        }
    }
    return ok;
}

/* How many dimensions come before those of the page; -1 if the shape is not the page's. */
static int count_leading(const json_t *object, const struct tx_image *image)
{
    double page = (double)image->width * image->height * tx_image_bands(image), product = 1;
    int rank = (int)rank_of(object), leading = rank;
    while (leading > 0 && (product < page || rank - leading < 2))
        product *= dimension(object, --leading);
    return product == page ? leading : -1;
}

/* A leading dimension in the output; 0 if it is not known. */
static double output_dimension(const struct tx_follow *follow, const struct tx_selection *selection,
                               const json_t *object, int index)
{
    if (tx_follow_keeps_all_pages(follow->change))
        return dimension(object, index);
    const char *axes = axes_of(object), *letters = TX_AXIS_LETTERS;
    if (!axes || !selection->planes)
        return 0;
    const char *letter = strchr(letters, axes[index]);
    const struct tx_box *box = &selection->boxes[selection->planes->series];
    if (letter)
        return box->size[letter - letters];
    int series_count = follow->source->stack->shape->series_count;
    if (box->count == follow->change->page_count)
        return 1;
    return (double)box->count * series_count == follow->change->page_count
               ? dimension(object, index)
               : 0;
}

/* Picked pages have a shape only if they are all of one array. A shape that says no more than the
 * pages do is left out, as it would make tifffile take overviews for damage. */
static bool is_worth_stating(const struct tx_follow *follow, const struct tx_selection *selection,
                             const json_t *object, int leading)
{
    const struct tx_change *change = follow->change;
    double pages = 1;
    for (int i = 0; i < leading; i++)
        pages *= output_dimension(follow, selection, object, i);
    if (pages == change->page_count && change->page == 0)
        return leading > 1 || axes_of(object);
    return tx_follow_keeps_all_pages(change) && pages <= change->page_count - change->page;
}

/* False if the output is to have no shape. */
static bool reshape(const struct tx_follow *follow, const struct tx_selection *selection,
                    json_t *object)
{
    const struct tx_image *to = follow->change->to;
    int leading = count_leading(object, follow->change->from), bands = tx_image_bands(to);
    if (leading < 0 || follow->change->to_picture ||
        !is_worth_stating(follow, selection, object, leading))
        return false;

    json_t *shape = json_array();
    bool known = true;
    for (int i = 0; i < leading; i++) {
        double size = output_dimension(follow, selection, object, i);
        known &= size >= 1 && size <= TX_MAX_PAGES;
        json_array_append_new(shape, json_integer(known ? (json_int_t)size : 0));
    }
    json_array_append_new(shape, json_integer(to->height));
    json_array_append_new(shape, json_integer(to->width));
    if (bands > 1)
        json_array_append_new(shape, json_integer(bands));
    if (axes_of(object)) {
        /* The letter of a page's samples, wherever it stood, goes last. */
        const char *axes = axes_of(object),
                   *samples = axes + leading + strspn(axes + leading, "YX");
        json_object_set_new(
            object, "axes",
            json_sprintf("%.*sYX%.*s", leading, axes, bands > 1, *samples ? samples : "S"));
    }
    return json_object_set_new(object, "shape", shape) == 0 && known;
}

static void keep_only_shape(json_t *object)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(object, next, key, value)
    {
        if (strcmp(key, "shape") != 0 && strcmp(key, "axes") != 0)
            json_object_del(object, key);
    }
}

bool tx_tifffile_follow(struct tx_follow *follow, const struct tx_selection *selection,
                        struct tx_error *err)
{
    json_auto_t *object =
        parse(tx_tags_text(&follow->source->tags[TX_TAGS_MAIN], TIFFTAG_IMAGEDESCRIPTION));
    if (!rank_of(object))
        return true;
    json_object_del(object, "truncated");
    if (follow->change->strip)
        keep_only_shape(object);
    if (reshape(follow, selection, object)) {
        follow->result->stack_kind = TX_STACK_TIFFFILE;
    } else {
        json_object_del(object, "shape");
        json_object_del(object, "axes");
    }
    char *text = dump(object);
    if (!text)
        return tx_fail_memory(err);
    if (json_object_size(object) == 0)
        tx_tags_remove(follow->tags, TIFFTAG_IMAGEDESCRIPTION);
    else
        tx_tags_set_text(follow->tags, TIFFTAG_IMAGEDESCRIPTION, text);
    free(text);
    return true;
}
