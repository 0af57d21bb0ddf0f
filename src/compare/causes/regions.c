#include "compare/causes/regions.h"

#include <stdio.h>

enum { WIDEST_RIM = 64, LINE_PROBES = 509 };

static void add_rect(const struct tx_inquiry *inquiry, struct tx_rect rect, struct tx_discord *sum)
{
    struct tx_discord part = tx_discord_in(inquiry->pair, rect);
    sum->squares += part.squares;
    sum->differing += part.differing;
    sum->lone += part.lone;
}

/* The mean squared difference of a sample in the top left of the page. */
static double noise_of(const struct tx_inquiry *inquiry, const struct tx_discord_map *map)
{
    int width = (map->width + 3) / 4, height = (map->height + 3) / 4;
    const struct tx_side *side = &inquiry->actual;
    if (TX_MIN(map->width, map->height) < 4) {
        struct tx_rect corner = {0, 0, (side->width + 3) / 4, (side->height + 3) / 4};
        return tx_discord_in(inquiry->pair, corner).squares / (double)tx_area(corner) /
               side->channels;
    }
    double squares = 0;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            squares += map->cells[(size_t)y * map->width + x].squares;
    return squares / width / height / TX_PLANE / side->channels;
}

struct strip_test {
    const struct tx_inquiry *inquiry;
    bool of_fill;     /* a line holds the last texel's value; else it has nothing of EXPECTED's */
    double tolerance; /* of a squared difference */
};

static bool is_unwritten(const struct strip_test *test, int axis, int line)
{
    const struct tx_side *side = &test->inquiry->actual;
    int length = axis ? side->width : side->height, stride = length / LINE_PROBES + 1;
    int64_t last = tx_side_index(side, side->width - 1, side->height - 1), far = 0, count = 0;
    for (int along = 0; along < length; along += stride, count++) {
        int64_t index = axis ? tx_side_index(side, along, line) : tx_side_index(side, line, along);
        double worst = 0;
        for (int c = 0; c < side->channels; c++)
            worst =
                fmax(worst,
                     tx_distance(test->of_fill ? tx_side_sample(side, last + c)
                                               : tx_side_sample(test->inquiry->expected, index + c),
                                 tx_side_sample(side, index + c)));
        far += worst * worst > test->tolerance;
    }
    return test->of_fill ? far <= (test->tolerance > 0 ? count / 50 : 0) : 10 * far >= 9 * count;
}

/* Lines that rightly hold the fill value are not part of the strip. */
static struct tx_region find_strips(const struct strip_test *test, double noise)
{
    const struct tx_inquiry *inquiry = test->inquiry;
    int size[2] = {inquiry->actual.width, inquiry->actual.height}, kept[2] = {size[0], size[1]};
    for (int axis = 0; axis < 2; axis++)
        while (kept[axis] > 0 && is_unwritten(test, axis, kept[axis] - 1))
            kept[axis]--;
    struct tx_region region = {0};
    if (!kept[0] || !kept[1])
        return region;
    int found[2] = {kept[0], kept[1]};
    for (int axis = 0; axis < 2; axis++) {
        for (; kept[axis] < size[axis]; kept[axis]++) {
            struct tx_rect line = axis ? (struct tx_rect){0, kept[1], found[0], 1}
                                       : (struct tx_rect){kept[0], 0, 1, found[1]};
            struct tx_discord discord = tx_discord_in(inquiry->pair, line);
            if (discord.lone ||
                discord.squares > 2 * noise * (double)tx_area(line) * inquiry->channels)
                break;
        }
    }
    region.sound = (struct tx_rect){0, 0, kept[0], kept[1]};
    add_rect(inquiry, (struct tx_rect){kept[0], 0, size[0] - kept[0], kept[1]}, &region.inside);
    add_rect(inquiry, (struct tx_rect){0, kept[1], size[0], size[1] - kept[1]}, &region.inside);
    return region;
}

/* Stale memory is told from a one-sided border by being thicker, and as wrong as can be. */
static bool looks_stale(const struct tx_inquiry *inquiry, const struct tx_region *region)
{
    const double *range = inquiry->ranges[TX_EXPECTED];
    int thickest = TX_MAX(inquiry->actual.width - region->sound.width,
                          inquiry->actual.height - region->sound.height);
    double mean = region->inside.squares / (double)region->inside.differing / inquiry->channels;
    return thickest >= 3 && sqrt(mean) > (range[1] - range[0]) / 6;
}

/* Whether the error in a rectangle is white noise, whose steps have twice its mean square. */
static bool is_noise_in(const struct tx_inquiry *inquiry, struct tx_rect rect)
{
    double squares = 0, steps = 0;
    for (size_t i = 0; i < tx_sample_count(inquiry); i++) {
        if (i % TX_PATCH == 0 || !tx_sample_is_in(inquiry, i - 1, rect) ||
            !tx_sample_is_in(inquiry, i, rect))
            continue;
        double error = inquiry->error[i], step = error - inquiry->error[i - 1];
        squares += isfinite(step) ? error * error : 0;
        steps += isfinite(step) ? step * step : 0;
    }
    return steps > 1.7 * squares;
}

/* The rest must be close in EXPECTED's own terms, not just beside a huge error in the region. */
bool tx_stands_out(const struct tx_inquiry *inquiry, const struct tx_region *region,
                   const struct tx_measures *measures)
{
    const double *range = inquiry->ranges[TX_EXPECTED];
    double sound = (double)tx_area(region->sound);
    double rest = fmax(measures->squares - region->inside.squares * (1 + 1e-9), 0) / sound;
    return rest < region->inside.squares / ((double)measures->texels - sound) / 40 &&
           (sqrt(rest / inquiry->channels) <= (range[1] - range[0]) / 12 ||
            is_noise_in(inquiry, region->sound));
}

/* Line 0 is at the left for axis 0, and at the top for axis 1. */
static struct tx_rect lines_of(const struct tx_side *side, int axis, int first, int count)
{
    return axis ? (struct tx_rect){0, first, side->width, count}
                : (struct tx_rect){first, 0, count, side->height};
}

static bool is_blank(const struct tx_side *side, struct tx_rect rect)
{
    for (int y = rect.y; y < rect.y + rect.height; y++)
        for (int64_t i = tx_side_index(side, rect.x, y);
             i < tx_side_index(side, rect.x + rect.width, y); i++)
            if (tx_side_sample(side, i) != 0)
                return false;
    return true;
}

/* Zeros at the left or top. They must hold nearly all the error, or they are part of a border. */
static struct tx_region find_leading_strip(const struct tx_inquiry *inquiry, int axis,
                                           const struct tx_measures *measures)
{
    const struct tx_side *side = &inquiry->actual;
    int size = axis ? side->height : side->width, count = 0;
    while (count < size && is_blank(side, lines_of(side, axis, count, 1)))
        count++;
    while (count > 0 && count < size &&
           !tx_discord_in(inquiry->pair, lines_of(side, axis, count - 1, 1)).differing)
        count--;
    struct tx_region region = {.sound = lines_of(side, axis, count, size - count)};
    if (count > 0 && count < size)
        add_rect(inquiry, lines_of(side, axis, 0, count), &region.inside);
    if (region.inside.differing < 4 || region.inside.squares <= TX_EXPLAINED * measures->squares)
        return region;
    const char *edge = axis ? "top" : "left";
    region.cause =
        tx_cause("unwritten",
                 json_pack("{s:i, s:i, s:i, s:i, s:i}", edge, count, "right", 0, "bottom", 0,
                           "width", region.sound.width, "height", region.sound.height),
                 "An index starts too late: look for an offset, or a bounds check that leaves out "
                 "the first threads.",
                 "%d %s%s at the %s stayed zero", count, axis ? "row" : "column",
                 count == 1 ? "" : "s", edge);
    return region;
}

struct tx_region tx_find_unwritten(const struct tx_inquiry *inquiry,
                                   const struct tx_discord_map *map,
                                   const struct tx_measures *measures)
{
    for (int axis = 0; axis < 2; axis++) {
        struct tx_region leading = find_leading_strip(inquiry, axis, measures);
        if (leading.cause)
            return leading;
    }
    double noise = noise_of(inquiry, map);
    const double *range = inquiry->ranges[TX_ACTUAL];
    bool quiet = sqrt(noise) < (range[1] - range[0]) / 10 &&
                 noise * (double)measures->samples <= 2 * TX_EXPLAINED * measures->squares;
    struct tx_region best = find_strips(&(struct strip_test){inquiry, true, 0}, quiet ? noise : 0);
    for (int stale = 0; quiet && stale < 2; stale++) {
        struct strip_test test = {inquiry, !stale, (stale ? 9 : 25) * noise};
        struct tx_region rival = find_strips(&test, noise);
        if (rival.inside.squares > 1.05 * best.inside.squares &&
            rival.inside.lone >= best.inside.lone && tx_stands_out(inquiry, &rival, measures) &&
            (!stale || looks_stale(inquiry, &rival)))
            best = rival;
    }
    /* One bad pixel at the edge of a flat image is not a strip. */
    if (best.inside.differing < 4)
        return best;
    int right = inquiry->actual.width - best.sound.width;
    int bottom = inquiry->actual.height - best.sound.height;
    best.cause = tx_cause("unwritten",
                          json_pack("{s:i, s:i, s:i, s:i}", "right", right, "bottom", bottom,
                                    "width", best.sound.width, "height", best.sound.height),
                          "The grid was rounded down: launch (n + block - 1) / block blocks, and "
                          "check the bounds in the kernel.",
                          "only %dx%d was written, which leaves %d column%s at the right and %d "
                          "row%s at the bottom",
                          best.sound.width, best.sound.height, right, right == 1 ? "" : "s", bottom,
                          bottom == 1 ? "" : "s");
    return best;
}

static struct tx_rect inset(const struct tx_side *side, int by)
{
    return (struct tx_rect){by, by, side->width - 2 * by, side->height - 2 * by};
}

static struct tx_discord ring_at(const struct tx_inquiry *inquiry, int depth)
{
    struct tx_rect r = inset(&inquiry->actual, depth);
    struct tx_discord ring = {0};
    add_rect(inquiry, (struct tx_rect){r.x, r.y, r.width, 1}, &ring);
    add_rect(inquiry, (struct tx_rect){r.x, r.y + r.height - 1, r.width, 1}, &ring);
    add_rect(inquiry, (struct tx_rect){r.x, r.y + 1, 1, r.height - 2}, &ring);
    add_rect(inquiry, (struct tx_rect){r.x + r.width - 1, r.y + 1, 1, r.height - 2}, &ring);
    return ring;
}

/* The rim goes on while each ring has clearly more error than the middle of the page. */
struct tx_region tx_find_border(const struct tx_inquiry *inquiry,
                                const struct tx_measures *measures)
{
    const struct tx_side *side = &inquiry->actual;
    int widest = TX_MIN(WIDEST_RIM, TX_MIN(side->width, side->height) / 4), width = 0;
    struct tx_discord rings[WIDEST_RIM];
    double middle = measures->squares;
    for (int depth = 0; depth < widest; depth++) {
        rings[depth] = ring_at(inquiry, depth);
        middle -= rings[depth].squares;
    }
    double level = fmax(middle, 0) / (double)tx_area(inset(side, widest));
    struct tx_region region = {0};
    for (; width < widest; width++) {
        int64_t area = tx_area(inset(side, width)) - tx_area(inset(side, width + 1));
        if (rings[width].squares <= 3 * level * (double)area)
            break;
        region.inside.squares += rings[width].squares;
        region.inside.differing += rings[width].differing;
    }
    region.sound = inset(side, width);
    if (width && rings[0].differing >= TX_MAX(4, (side->width + side->height) / 200))
        region.cause = tx_cause("border", json_pack("{s:i}", "width", width),
                                "The two sides read beyond the edge differently: clamp, wrap, "
                                "mirror or a border of zeros.",
                                "only a rim of %d texel%s differs", width, width == 1 ? "" : "s");
    return region;
}

static json_t *constant_cause(const double *values, int channels, const char *manner)
{
    json_t *list = json_array();
    char text[160] = "";
    for (int c = 0; c < channels; c++) {
        json_array_append_new(list, tx_json_number(values[c]));
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s%.6g", c ? ", " : "",
                 values[c]);
    }
    return tx_cause("constant", json_pack("{s:o}", "value", list),
                    "Nothing was read or written: a launch failed unchecked, a texture was not "
                    "bound, or the result was not copied back.",
                    "every pixel is %s%s", text, manner);
}

json_t *tx_constant_cause(const struct tx_inquiry *inquiry)
{
    const struct tx_side *side = &inquiry->pair->sides[TX_ACTUAL];
    const uint8_t *samples = side->raster.samples;
    size_t texel = tx_image_texel_size(&side->raster.image);
    size_t size = tx_image_row_size(&side->raster.image) * side->height;
    double values[TX_MAX_CHANNELS];
    tx_side_read(side, 0, 0, 1, values);
    bool constant =
        size > texel && isfinite(values[0]) && memcmp(samples, samples + texel, size - texel) == 0;
    return constant ? constant_cause(values, side->channels, "") : NULL;
}

struct spread {
    double variance, steps; /* the mean squares about the mean, and between neighbours */
};

static struct spread spread_of(const struct tx_inquiry *inquiry, const double *samples,
                               double *means)
{
    struct spread spread = {0};
    for (int c = 0; c < inquiry->channels; c++) {
        double sum = 0, squares = 0, steps = 0, count = 0;
        for (int plane = c; plane < tx_plane_count(inquiry); plane += inquiry->channels) {
            const double *row = samples + (size_t)plane * TX_PLANE;
            for (int i = 0; i < TX_PLANE; i++) {
                double step = i % TX_PATCH ? row[i] - row[i - 1] : NAN;
                if (!isfinite(step))
                    continue;
                sum += row[i];
                squares += row[i] * row[i];
                steps += step * step;
                count++;
            }
        }
        means[c] = sum / count;
        spread.variance += squares / count - means[c] * means[c];
        spread.steps += steps / count;
    }
    return spread;
}

/* Neighbours in white noise differ by twice its variance, and in any picture by less. */
json_t *tx_noisy_constant_cause(const struct tx_inquiry *inquiry, const double *expected)
{
    double means[TX_MAX_CHANNELS];
    struct spread wanted = spread_of(inquiry, expected, means);
    struct spread got = spread_of(inquiry, inquiry->observed, means);
    bool faint = got.variance < wanted.variance / 20 && got.steps > 1.94 * got.variance;
    return faint ? constant_cause(means, inquiry->channels, ", but for noise") : NULL;
}

json_t *tx_nan_cause(const struct tx_inquiry *inquiry, const struct tx_measures *measures)
{
    int64_t index = tx_side_index(inquiry->expected, measures->worst_x, measures->worst_y);
    const struct tx_side *sides = inquiry->pair->sides;
    double values[TX_ROLES] = {0};
    for (int c = 0; c < inquiry->channels && tx_distance(values[0], values[1]) < INFINITY; c++)
        for (int role = 0; role < TX_ROLES; role++)
            values[role] = tx_side_sample(&sides[role], index + c);
    bool in_actual = !isfinite(values[TX_ACTUAL]);
    return tx_cause(
        "nan",
        json_pack("{s:I, s:s, s:i, s:i}", "count", (json_int_t)measures->lone, "side",
                  tx_role_names[in_actual], "x", measures->worst_x, "y", measures->worst_y),
        "Look for 0/0, the root or logarithm of a negative number, uninitialised memory, or nodata "
        "on one side only.",
        "%lld sample%s NaN, infinite or missing on one side; the first, at %d,%d, is %s in %s",
        (long long)measures->lone, measures->lone == 1 ? " is" : "s are", measures->worst_x,
        measures->worst_y, isnan(values[in_actual]) ? "NaN" : "infinite",
        in_actual ? "ACTUAL" : "EXPECTED");
}
