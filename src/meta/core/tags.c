#include "meta/core/tags.h"

#include "kernels/types.h"

#include <stdlib.h>

/* Each value of a fraction is two numbers of type `held`. */
static const struct {
    uint8_t size;
    enum { UNREAD, PLAIN, FRACTION, LONG64 } form;
    enum tx_type held;
} types[] = {
    [TIFF_BYTE] = {1, PLAIN, TX_U8},
    [TIFF_SBYTE] = {.size = 1},
    [TIFF_ASCII] = {.size = 1},
    [TIFF_UNDEFINED] = {.size = 1},
    [TIFF_SHORT] = {2, PLAIN, TX_U16},
    [TIFF_SSHORT] = {2, PLAIN, TX_I16},
    [TIFF_LONG] = {4, PLAIN, TX_U32},
    [TIFF_SLONG] = {4, PLAIN, TX_I32},
    [TIFF_LONG8] = {.size = 8, .form = LONG64},
    [TIFF_SLONG8] = {.size = 8},
    [TIFF_IFD] = {4, PLAIN, TX_U32},
    [TIFF_IFD8] = {.size = 8, .form = LONG64},
    [TIFF_RATIONAL] = {8, FRACTION, TX_U32},
    [TIFF_SRATIONAL] = {8, FRACTION, TX_I32},
    [TIFF_FLOAT] = {4, PLAIN, TX_F32},
    [TIFF_DOUBLE] = {8, PLAIN, TX_F64},
};

size_t tx_tag_type_size(int type)
{
    return (size_t)type < TX_COUNT(types) ? types[type].size : 0;
}

size_t tx_tag_size(const struct tx_tag *tag)
{
    return tag->count * tx_tag_type_size(tag->type);
}

double tx_tag_number(const struct tx_tag *tag, size_t index)
{
    if (!tag || index >= tag->count || !tx_tag_type_size(tag->type) ||
        types[tag->type].form == UNREAD)
        return NAN;
    enum tx_type held = types[tag->type].held;
    if (types[tag->type].form == PLAIN)
        return tx_sample_get(tag->data, held, index);
    if (types[tag->type].form == LONG64)
        return (double)((const uint64_t *)tag->data)[index];
    double divisor = tx_sample_get(tag->data, held, 2 * index + 1);
    return divisor != 0 ? tx_sample_get(tag->data, held, 2 * index) / divisor : NAN;
}

/* Where the tag is, or would be. */
static int position_of(const struct tx_tags *tags, int id)
{
    int i = 0;
    while (i < tags->count && tags->items[i].id < id)
        i++;
    return i;
}

const struct tx_tag *tx_tags_find(const struct tx_tags *tags, int id)
{
    int i = position_of(tags, id);
    return i < tags->count && tags->items[i].id == id ? &tags->items[i] : NULL;
}

const char *tx_tags_text(const struct tx_tags *tags, int id)
{
    const struct tx_tag *tag = tx_tags_find(tags, id);
    return tag ? tag->data : NULL;
}

void *tx_tags_set(struct tx_tags *tags, int id, int type, size_t count, const void *data)
{
    size_t size = count * tx_tag_type_size(type);
    void *copy = calloc(size + 1, 1);
    struct tx_tag *items = copy ? realloc(tags->items, (tags->count + 1) * sizeof *items) : NULL;
    if (!items) {
        free(copy);
        tags->incomplete = true;
        return NULL;
    }
    if (data)
        memcpy(copy, data, size);
    tags->items = items;
    tx_tags_remove(tags, id);

    int i = position_of(tags, id);
    memmove(items + i + 1, items + i, (tags->count++ - i) * sizeof *items);
    items[i] = (struct tx_tag){id, type, count, copy};
    return copy;
}

void tx_tags_set_text(struct tx_tags *tags, int id, const char *text)
{
    tx_tags_set(tags, id, TIFF_ASCII, strlen(text) + 1, text);
}

void tx_tags_set_short(struct tx_tags *tags, int id, int value)
{
    tx_tags_set(tags, id, TIFF_SHORT, 1, &(uint16_t){value});
}

void tx_tags_set_long(struct tx_tags *tags, int id, uint32_t value)
{
    tx_tags_set(tags, id, TIFF_LONG, 1, &value);
}

void tx_tags_set_rationals(struct tx_tags *tags, int id, size_t count, const double *values)
{
    uint32_t *fractions = tx_tags_set(tags, id, TIFF_RATIONAL, count, NULL);
    for (size_t i = 0; fractions && i < count; i++)
        tx_nearest_fraction(values[i], UINT32_MAX, fractions + 2 * i);
}

size_t tx_tags_size(const struct tx_tags *tags)
{
    size_t size = 6;
    for (int i = 0; i < tags->count; i++)
        size += 13 + tx_tag_size(&tags->items[i]);
    return size;
}

void tx_tags_add_all(struct tx_tags *tags, const struct tx_tags *others)
{
    for (int i = 0; i < others->count; i++) {
        const struct tx_tag *tag = &others->items[i];
        tx_tags_set(tags, tag->id, tag->type, tag->count, tag->data);
    }
}

bool tx_tags_check(const struct tx_tags *tags, struct tx_error *err)
{
    return !tags->incomplete || tx_fail_memory(err);
}

bool tx_tags_remove(struct tx_tags *tags, int id)
{
    int i = position_of(tags, id);
    if (i == tags->count || tags->items[i].id != id)
        return false;
    free(tags->items[i].data);
    memmove(tags->items + i, tags->items + i + 1, (--tags->count - i) * sizeof *tags->items);
    return true;
}

void tx_tags_free(struct tx_tags *tags)
{
    for (int i = 0; i < tags->count; i++)
        free(tags->items[i].data);
    free(tags->items);
    *tags = (struct tx_tags){0};
}

bool tx_close_memory_stream(FILE *stream, struct tx_error *err)
{
    bool complete = !ferror(stream);
    return (fclose(stream) == 0 && complete) || tx_fail_memory(err);
}

/* Follows the continued fraction until it is exact but for rounding, or outgrows the limit. */
void tx_nearest_fraction(double value, uint32_t limit, uint32_t fraction[2])
{
    value = fmin(fmax(value, 0), limit);
    double before[2] = {1, 0}, best[2] = {floor(value), 1};
    double rest = value - best[0];
    while (rest > 0 && fabs(best[0] / best[1] - value) > 1e-13 * value) {
        double term = floor(1 / rest);
        double next[2] = {term * best[0] + before[0], term * best[1] + before[1]};
        if (!(next[0] <= limit && next[1] <= limit))
            break;
        rest = 1 / rest - term;
        memcpy(before, best, sizeof best);
        memcpy(best, next, sizeof best);
    }
    fraction[0] = (uint32_t)best[0];
    fraction[1] = (uint32_t)best[1];
}
