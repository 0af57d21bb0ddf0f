/* tifffile's description: JSON with the array's "shape", perhaps its "axes", and the user's own
 * members. The shape's leading dimensions count pages; the rest are a page's. */
#include "meta/stack_kinds.h"

#include <stdlib.h>

enum { MAX_DIMENSIONS = 32 };

static json_t *parse(const char *description)
{
    return json_loads(description, 0, NULL);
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
    json_t *object = strstr(description, "\"truncated\"") ? parse(description) : NULL;
    double frames = 1;
    if (json_is_true(json_object_get(object, "truncated"))) {
        for (size_t i = 0; i < rank_of(object); i++)
            frames *= dimension(object, i);
        frames /= (double)tx_directory_number(first, TIFFTAG_IMAGEWIDTH) *
                  (double)tx_directory_number(first, TIFFTAG_IMAGELENGTH) *
                  fmax((double)tx_directory_number(first, TIFFTAG_SAMPLESPERPIXEL), 1);
    }
    json_decref(object);
    return frames;
}

bool tx_tifffile_place(struct tx_stack *stack, struct tx_error *err)
{
    const char *description = tx_stack_description(stack);
    json_t *object = strstr(description, "\"axes\"") ? parse(description) : NULL;
    const char *axes = axes_of(object);
    size_t leading = axes ? strspn(axes, TX_AXIS_LETTERS) : 0;

    double sizes[TX_AXES];
    enum tx_stack_axis order[TX_AXES] = {0};
    size_t named = 0, unnamed = TX_AXES;
    for (int axis = 0; axis < TX_AXES && leading <= TX_AXES; axis++) {
        const char *letter = leading ? memchr(axes, TX_AXIS_LETTERS[axis], leading) : NULL;
        sizes[axis] = letter ? dimension(object, letter - axes) : 1;
        order[letter ? leading - 1 - (letter - axes) : --unnamed] = axis;
        named += letter != NULL;
    }
    json_decref(object);
    return !leading || named != leading || tx_stack_place_in_order(stack, sizes, order, err);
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
    const char *letter = axes && selection->planes ? strchr(letters, axes[index]) : NULL;
    return letter ? selection->boxes->size[letter - letters] : 0;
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
    return tx_follow_keeps_all_pages(change);
}

/* False if the output is to have no shape. */
static bool reshape(const struct tx_follow *follow, const struct tx_selection *selection,
                    json_t *object)
{
    const struct tx_image *to = follow->change->to;
    int leading = count_leading(object, follow->change->from), bands = tx_image_bands(to);
    if (leading < 0 || follow->change->to_png ||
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
    json_t *object =
        parse(tx_tags_text(&follow->source->tags[TX_TAGS_MAIN], TIFFTAG_IMAGEDESCRIPTION));
    if (!rank_of(object)) {
        json_decref(object);
        return true;
    }
    json_object_del(object, "truncated");
    if (follow->change->strip)
        keep_only_shape(object);
    if (reshape(follow, selection, object)) {
        follow->result->stack_kind = TX_STACK_TIFFFILE;
    } else {
        json_object_del(object, "shape");
        json_object_del(object, "axes");
    }
    bool empty = json_object_size(object) == 0;
    char *text = json_dumps(object, JSON_ENSURE_ASCII);
    json_decref(object);
    if (!text)
        return tx_fail_memory(err);
    if (empty)
        tx_tags_remove(follow->tags, TIFFTAG_IMAGEDESCRIPTION);
    else
        tx_tags_set_text(follow->tags, TIFFTAG_IMAGEDESCRIPTION, text);
    free(text);
    return true;
}
