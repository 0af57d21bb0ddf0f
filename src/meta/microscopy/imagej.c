/* ImageJ's description, lines of key=value, and the blocks that it keeps in two private tags. */
#include "base/text.h"
#include "codec/predictor.h"
#include "meta/microscopy/stack_kinds.h"

#include <stdlib.h>

static const char *const axis_keys[TX_AXES] = {"channels", "slices", "frames"};

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

static const char *value_of(const char *description, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = description; *line; line = next_line(line))
        if (strncmp(line, key, length) == 0 && line[length] == '=')
            return line + length + 1;
    return NULL;
}

static double number_of(const char *description, const char *key, double otherwise)
{
    const char *value = value_of(description, key);
    return value ? strtod(value, NULL) : otherwise;
}

double tx_imagej_frames(const char *description)
{
    return number_of(description, "images", 1);
}

bool tx_imagej_place(struct tx_stack *stack, struct tx_error *err)
{
    static const enum tx_shape_axis order[TX_AXES] = {TX_AXIS_C, TX_AXIS_Z, TX_AXIS_T};
    const char *description = tx_stack_description(stack), *unit = value_of(description, "unit");
    if (unit && !value_of(description, "yunit"))
        stack->unit = tx_unit_metres(unit, strcspn(unit, "\r\n"));
    double sizes[TX_AXES];
    for (int axis = 0; axis < TX_AXES; axis++)
        sizes[axis] = number_of(description, axis_keys[axis], 1);
    return tx_shape_place_in_order(stack->shape, sizes, order, err);
}

static bool has_any_key(const char *line, const char *keys)
{
    size_t length = strcspn(line, "=\n");
    for (const char *key = keys; *key; key += strspn(key, " ")) {
        size_t key_length = strcspn(key, " ");
        if (key_length == length && strncmp(key, line, length) == 0)
            return true;
        key += key_length;
    }
    return false;
}

static bool line_stays(const struct tx_follow *follow, const struct tx_selection *selection,
                       const char *line)
{
    const struct tx_change *change = follow->change;
    if (has_any_key(line, "images channels slices frames"))
        return false;
    if (has_any_key(line, "xorigin yorigin"))
        return !follow->moved;
    if (has_any_key(line, "hyperstack mode"))
        return selection->planes && change->page_count > 1;
    if (has_any_key(line, "zorigin"))
        return tx_follow_keeps_all_pages(change);
    if (has_any_key(line, "spacing"))
        return !change->projected;
    if (has_any_key(line, "unit yunit"))
        return follow->result->resolution.x > 0 || !follow->moved;
    if (has_any_key(line, "min max"))
        return !change->values_changed && !change->strip;
    if (has_any_key(line, "cf c0 c1 c2 c3 c4 c5 c6 c7 c8 vunit zeroclip"))
        return !change->values_changed;
    return !change->strip || has_any_key(line, "zunit tunit finterval fps");
}

/* The origin is counted in texels, and means nothing once the axes have turned. */
static void put_origin(FILE *stream, const struct tx_follow *follow, const char *description)
{
    const double *n = follow->inverse;
    double origin[2] = {number_of(description, "xorigin", 0), number_of(description, "yorigin", 0)};
    bool stated = value_of(description, "xorigin") || value_of(description, "yorigin");
    char x[TX_NUMBER_SIZE], y[TX_NUMBER_SIZE];
    if (stated && follow->moved && follow->affine && n[0] > 0 && n[4] > 0 && n[1] == 0 &&
        n[3] == 0 && tx_follow_point(follow, origin))
        fprintf(stream, "xorigin=%s\nyorigin=%s\n", tx_format_number(x, origin[0], false),
                tx_format_number(y, origin[1], false));
}

static bool write_description(struct tx_follow *follow, const struct tx_selection *selection,
                              struct tx_error *err)
{
    const char *description = tx_stack_description(follow->source->stack);
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return tx_fail_memory(err);
    fprintf(stream, "%.*s\nimages=%d\n", (int)strcspn(description, "\n"), description,
            follow->change->page_count);
    for (int axis = 0; selection->planes && axis < TX_AXES; axis++)
        if (selection->boxes->size[axis] > 1)
            fprintf(stream, "%s=%d\n", axis_keys[axis], selection->boxes->size[axis]);
    for (const char *line = next_line(description); *line; line = next_line(line))
        if (line_stays(follow, selection, line))
            fprintf(stream, "%.*s\n", (int)strcspn(line, "\n"), line);
    put_origin(stream, follow, description);

    bool ok = tx_close_memory_stream(stream, err);
    if (ok)
        tx_tags_set_text(follow->tags, TIFFTAG_IMAGEDESCRIPTION, text);
    free(text);
    return ok;
}

/* The first block is a header of 32-bit words: "IJIJ", then the type and the number of each run of
 * blocks that follows. */
enum {
    MAGIC = 0x494a494a,
    INFO = 0x696e666f,
    LABELS = 0x6c61626c,
    RANGES = 0x72616e67,
    LUTS = 0x6c757473,
    PROPERTIES = 0x70726f70,
    MAX_RUNS = 16,
    RANGE_SIZE = 2 * sizeof(double),
};

struct rewrite {
    const struct tx_follow *follow;
    const struct tx_selection *selection;
    uint32_t header[1 + 2 * MAX_RUNS];
    size_t header_words;
    uint32_t *sizes; /* the header's comes first */
    size_t count;
    uint8_t *data; /* without the header */
    size_t size;
    bool lost_drawings;
};

/* Labels belong to pages, and look-up tables and ranges to channels. All else that is not text is
 * drawn on the image. */
static bool block_stays(struct rewrite *rewrite, uint32_t type, int64_t index)
{
    const struct tx_change *change = rewrite->follow->change;
    const struct tx_box *box = rewrite->selection->planes ? rewrite->selection->boxes : NULL;
    switch (type) {
    case INFO:
    case PROPERTIES:
        return true;
    case LABELS:
        return !change->projected && index >= change->first_page &&
               index < change->first_page + change->page_count;
    case LUTS:
        return box && index >= box->start[TX_AXIS_C] &&
               index < box->start[TX_AXIS_C] + box->size[TX_AXIS_C];
    case RANGES:
        return box && !change->values_changed;
    default:
        if (!rewrite->follow->moved && tx_follow_keeps_all_pages(change))
            return true;
        rewrite->lost_drawings = true;
        return false;
    }
}

static void add_block(struct rewrite *rewrite, uint32_t type, const uint8_t *data, size_t size)
{
    if (type == RANGES) {
        const struct tx_box *box = rewrite->selection->boxes;
        size_t skip = TX_MIN((size_t)box->start[TX_AXIS_C] * RANGE_SIZE, size);
        data += skip;
        size = TX_MIN((size_t)box->size[TX_AXIS_C] * RANGE_SIZE, size - skip);
    }
    uint8_t *copy = memcpy(rewrite->data + rewrite->size, data, size);
    int word = type == RANGES ? 8 : type == INFO || type == LABELS || type == PROPERTIES ? 2 : 1;
    if (rewrite->follow->source->stack->big_endian && word > 1)
        TX_ISA_PICK(tx_predictor)->swap_bytes(copy, copy, size - size % word, word);
    rewrite->size += size;
    rewrite->sizes[rewrite->count++] = (uint32_t)size;
}

static uint32_t header_word(const struct tx_stack *stack, const uint8_t *data, size_t index)
{
    uint32_t word;
    memcpy(&word, data + 4 * index, sizeof word);
    return stack->big_endian ? __builtin_bswap32(word) : word;
}

/* False if the blocks are malformed. */
static bool rewrite_blocks(struct rewrite *rewrite, const struct tx_tag *size_tag,
                           const struct tx_tag *data_tag)
{
    const struct tx_stack *stack = rewrite->follow->source->stack;
    const uint32_t *sizes = size_tag->data;
    const uint8_t *data = data_tag->data;
    size_t at = sizes[0], end = tx_tag_size(data_tag), block = 1;
    if (at < 4 || at > end || at > sizeof rewrite->header || header_word(stack, data, 0) != MAGIC)
        return false;
    for (size_t word = 1; 4 * (word + 2) <= sizes[0]; word += 2) {
        uint32_t type = header_word(stack, data, word), count = header_word(stack, data, word + 1);
        size_t before = rewrite->count;
        for (uint32_t i = 0; i < count; i++, at += sizes[block++]) {
            if (block >= size_tag->count || sizes[block] > end - at)
                return false;
            if (block_stays(rewrite, type, i))
                add_block(rewrite, type, data + at, sizes[block]);
        }
        if (rewrite->count > before) {
            rewrite->header[rewrite->header_words++] = type;
            rewrite->header[rewrite->header_words++] = (uint32_t)(rewrite->count - before);
        }
    }
    return true;
}

static void store_blocks(struct rewrite *rewrite, struct tx_tags *tags)
{
    size_t header_size = 4 * rewrite->header_words;
    rewrite->sizes[0] = (uint32_t)header_size;
    tx_tags_set(tags, TX_TAG_IMAGEJ_SIZES, TIFF_LONG, rewrite->count, rewrite->sizes);
    uint8_t *data =
        tx_tags_set(tags, TX_TAG_IMAGEJ_BLOCKS, TIFF_BYTE, header_size + rewrite->size, NULL);
    if (data)
        memcpy(mempcpy(data, rewrite->header, header_size), rewrite->data, rewrite->size);
}

static bool follow_blocks(struct tx_follow *follow, const struct tx_selection *selection,
                          struct tx_error *err)
{
    const struct tx_tags *tags = &follow->source->stack->tags;
    const struct tx_tag *sizes = tx_tags_find(tags, TX_TAG_IMAGEJ_SIZES);
    const struct tx_tag *data = tx_tags_find(tags, TX_TAG_IMAGEJ_BLOCKS);
    if (!sizes || !data || sizes->type != TIFF_LONG || follow->change->strip)
        return true;
    struct rewrite rewrite = {
        .follow = follow,
        .selection = selection,
        .header = {MAGIC},
        .header_words = 1,
        .sizes = malloc(tx_tag_size(sizes)),
        .count = 1,
        .data = malloc(tx_tag_size(data)),
    };
    bool ok = (rewrite.sizes && rewrite.data) || tx_fail_memory(err);
    if (ok && !rewrite_blocks(&rewrite, sizes, data))
        tx_follow_dropped(follow, "ImageJ's labels and overlays", "they are malformed");
    else if (ok && rewrite.count > 1)
        store_blocks(&rewrite, follow->tags);
    if (rewrite.lost_drawings)
        tx_follow_dropped(follow, "ImageJ's selections and overlays",
                          "they describe the old image");
    free(rewrite.sizes);
    free(rewrite.data);
    return ok;
}

bool tx_imagej_follow(struct tx_follow *follow, const struct tx_selection *selection,
                      struct tx_error *err)
{
    if (follow->change->values_changed &&
        value_of(tx_stack_description(follow->source->stack), "cf"))
        tx_follow_dropped(follow, "ImageJ's calibration of values", "the values have changed");
    follow->result->stack_kind = TX_STACK_IMAGEJ;
    return write_description(follow, selection, err) && follow_blocks(follow, selection, err);
}
