#include "compare/measure.h"

#include "base/context.h"
#include "compare/rows.h"

#include <float.h>
#include <stdlib.h>

enum { MOST_BANDS = 64, BAND_SAMPLES = 1 << 18, SSIM_SAMPLES = 384 };

/* Rows cut into bands by the size of the page alone. */
struct bands {
    int count, rows, height;
};

static struct bands bands_of(const struct tx_side *side, int height)
{
    int64_t wanted = tx_divide_up(tx_side_index(side, 0, height), BAND_SAMPLES);
    int rows = (int)tx_divide_up(height, TX_MIN(wanted, MOST_BANDS));
    return (struct bands){(int)tx_divide_up(height, rows), rows, height};
}

static int band_start(const struct bands *bands, size_t band)
{
    return TX_MIN((int)band * bands->rows, bands->height);
}

struct measuring {
    const struct tx_pair *pair;
    const struct tx_tolerance *tolerance;
    enum tx_type ulp_type;
    struct bands bands;
    struct tx_measures parts[MOST_BANDS];
};

static void include(struct tx_rect *bounds, struct tx_rect rect)
{
    if (!bounds->width || !rect.width) {
        *bounds = rect.width ? rect : *bounds;
        return;
    }
    int right = TX_MAX(bounds->x + bounds->width, rect.x + rect.width);
    int bottom = TX_MAX(bounds->y + bounds->height, rect.y + rect.height);
    bounds->x = TX_MIN(bounds->x, rect.x);
    bounds->y = TX_MIN(bounds->y, rect.y);
    bounds->width = right - bounds->x;
    bounds->height = bottom - bounds->y;
}

static void note_worst(struct tx_measures *measures, double distance, int x, int y)
{
    if (distance <= measures->worst)
        return;
    measures->worst = distance;
    measures->worst_x = x;
    measures->worst_y = y;
}

void tx_measures_add(struct tx_measures *total, const struct tx_measures *part)
{
    total->texels += part->texels;
    total->differing += part->differing;
    total->failing += part->failing;
    total->other_index += part->other_index;
    total->samples += part->samples;
    total->lone += part->lone;
    total->squares += part->squares;
    total->largest = fmax(total->largest, part->largest);
    note_worst(total, part->worst, part->worst_x, part->worst_y);
    include(&total->bounds, part->bounds);
}

/* How many values of a type lie between zero and `value`, with its sign. */
static long double ordinal(double value, enum tx_type type)
{
    if (!tx_type_is_float(type))
        return value;
    int digits = type == TX_F16 ? 10 : type == TX_F32 ? FLT_MANT_DIG - 1 : DBL_MANT_DIG - 1;
    int least = type == TX_F16 ? -14 : type == TX_F32 ? FLT_MIN_EXP - 1 : DBL_MIN_EXP - 1;
    int exponent = value == 0 ? least : TX_MAX(ilogb(value), least);
    long double count =
        (long double)ldexp(exponent - least, digits) + ldexp(fabs(value), digits - exponent);
    return value < 0 ? -count : count;
}

static bool passes(const struct measuring *self, double expected, double actual, double distance)
{
    const struct tx_tolerance *tolerance = self->tolerance;
    return distance <= tolerance->absolute || distance <= tolerance->relative * fabs(expected) ||
           (tolerance->ulps > 0 && fabsl(ordinal(actual, self->ulp_type) -
                                         ordinal(expected, self->ulp_type)) <= tolerance->ulps);
}

/* False if a run needs more care: it has a NaN or infinity, or its texels may fail. */
static bool measure_finite(const struct measuring *self, const double *expected,
                           const double *actual, struct tx_rect rect, struct tx_measures *total)
{
    int channels = self->pair->sides[TX_EXPECTED].channels, count = rect.width * channels;
    double distances[TX_SPAN];
    struct tx_number_run run = {.absolute = self->tolerance->absolute,
                                .relative = self->tolerance->relative};
    if (!TX_ISA_PICK(tx_row_ops)->subtract_numbers(expected, actual, count, distances, &run) ||
        (run.failing && (channels > 1 || self->tolerance->ulps > 0)))
        return false;
    struct tx_measures part = {.differing = channels == 1 ? run.differing : 0,
                               .failing = run.failing,
                               .samples = count,
                               .squares = run.squares,
                               .largest = run.largest};
    for (int i = 0; channels > 1 && run.differing && i < count; i += channels) {
        double sum = 0;
        for (int c = 0; c < channels; c++)
            sum += distances[i + c];
        part.differing += sum > 0;
    }
    int first = 0, last = count - 1;
    while (run.differing && distances[first] == 0)
        first++;
    while (run.differing && distances[last] == 0)
        last--;
    if (run.differing)
        part.bounds = (struct tx_rect){rect.x + first / channels, rect.y,
                                       last / channels - first / channels + 1, 1};
    for (int i = first; i <= last && run.largest > total->worst; i++)
        note_worst(total, distances[i], rect.x + i / channels, rect.y);
    tx_measures_add(total, &part);
    return true;
}

static void measure_any(const struct measuring *self, int x, int y, int count,
                        struct tx_measures *total)
{
    const struct tx_pair *pair = self->pair;
    double expected[TX_SPAN], actual[TX_SPAN];
    tx_side_read(&pair->sides[TX_EXPECTED], x, y, count, expected);
    tx_side_read(&pair->sides[TX_ACTUAL], x, y, count, actual);
    int channels = pair->sides[TX_EXPECTED].channels, first = -1, last = 0;
    bool indexed = pair->sides[TX_EXPECTED].indices.samples;
    if (!indexed && memcmp(expected, actual, (size_t)count * channels * sizeof *actual) == 0) {
        int64_t finite = 0;
        for (int i = 0; i < count * channels; i++)
            finite += fabs(expected[i]) < INFINITY;
        total->samples += finite;
        return;
    }
    if (!indexed && measure_finite(self, expected, actual, (struct tx_rect){x, y, count, 1}, total))
        return;
    struct tx_measures part = {0};
    for (int t = 0; t < count; t++) {
        double worst = 0;
        bool fails = false;
        for (int i = t * channels; i < (t + 1) * channels; i++) {
            double distance = tx_distance(expected[i], actual[i]);
            bool finite = distance < INFINITY;
            worst = TX_MAX(worst, distance);
            part.lone += !finite;
            part.samples += finite && isfinite(expected[i]);
            part.squares += finite ? distance * distance : 0;
            part.largest = finite ? TX_MAX(part.largest, distance) : part.largest;
            fails = fails ||
                    (distance > 0 && !(finite && passes(self, expected[i], actual[i], distance)));
        }
        bool other_index = indexed && tx_indices_differ(pair, x + t, y);
        bool differs = worst > 0 || other_index;
        first = first < 0 && differs ? t : first;
        last = differs ? t : last;
        part.differing += differs;
        part.other_index += other_index;
        part.failing += fails || other_index;
        note_worst(&part, TX_MAX(worst, other_index * DBL_MIN), x + t, y);
    }
    if (first >= 0)
        part.bounds = (struct tx_rect){x + first, y, last - first + 1, 1};
    tx_measures_add(total, &part);
}

static void measure_quickly(const struct measuring *self, int x, int y, int count,
                            struct tx_measures *total)
{
    const struct tx_side *sides = self->pair->sides;
    enum tx_type type = sides[0].raster.image.type;
    int64_t offset = tx_side_index(&sides[0], x, y) * tx_type_size(type);
    double tolerance = fmax(self->tolerance->absolute, self->tolerance->ulps);
    struct tx_quick_run run;
    TX_ISA_PICK(tx_row_ops)
        ->subtract(sides[0].raster.samples + offset, sides[1].raster.samples + offset, type,
                   sides[0].channels, count, (int)fmin(tolerance, UINT16_MAX), &run);
    struct tx_measures part = {.differing = run.differing,
                               .failing = run.failing,
                               .samples = (int64_t)count * sides[0].channels,
                               .squares = (double)run.squares,
                               .largest = run.largest};
    int first = 0, last = count - 1;
    while (run.differing && !run.distances[first])
        first++;
    while (run.differing && !run.distances[last])
        last--;
    if (run.differing)
        part.bounds = (struct tx_rect){x + first, y, last - first + 1, 1};
    for (int t = first; t <= last && run.largest > total->worst; t++)
        note_worst(total, run.distances[t], x + t, y);
    tx_measures_add(total, &part);
}

static bool suits_quick_loop(const struct measuring *self)
{
    const struct tx_side *sides = self->pair->sides;
    enum tx_type type = sides[0].raster.image.type;
    return (type == TX_U8 || type == TX_U16) && sides[1].raster.image.type == type &&
           sides[0].plain && sides[1].plain && !sides[0].indices.samples &&
           sides[0].channels <= TX_QUICK_CHANNELS && self->tolerance->relative == 0;
}

static void measure_band(struct tx_worker *, void *context, size_t band)
{
    struct measuring *self = context;
    const struct tx_side *side = &self->pair->sides[TX_EXPECTED];
    bool quick = suits_quick_loop(self);
    int span = quick ? TX_QUICK_TEXELS : TX_SPAN / side->channels;
    struct tx_measures part = {0};
    for (int y = band_start(&self->bands, band); y < band_start(&self->bands, band + 1); y++)
        for (int x = 0; x < side->width; x += span)
            (quick ? measure_quickly : measure_any)(self, x, y, TX_MIN(span, side->width - x),
                                                    &part);
    self->parts[band] = part;
}

struct tx_measures tx_measure(const struct tx_pair *pair, const struct tx_tolerance *tolerance,
                              struct tx_worker *worker)
{
    const struct tx_side *side = &pair->sides[TX_EXPECTED];
    enum tx_type own = side->raster.meant.type, other = pair->sides[TX_ACTUAL].raster.meant.type;
    struct measuring self = {.pair = pair,
                             .tolerance = tolerance,
                             .ulp_type = tx_type_is_float(other) ? TX_MIN(own, other) : own,
                             .bands = bands_of(side, side->height)};
    tx_parallel_for(worker, self.bands.count, measure_band, &self);
    struct tx_measures total = {.texels = (int64_t)side->width * side->height};
    for (int band = 0; band < self.bands.count; band++)
        tx_measures_add(&total, &self.parts[band]);
    return total;
}

struct scoring {
    const struct tx_pair *pair;
    double peak;
    int window;
    struct bands bands; /* of the windows' top rows */
    struct tx_ssim parts[MOST_BANDS];
    atomic_bool starved;
};

/* Works down narrow columns, so that the rows of a window stay in the cache. */
static void score_band(struct tx_worker *, void *context, size_t band)
{
    struct scoring *self = context;
    const struct tx_side *sides = self->pair->sides;
    int window = self->window, channels = sides[0].channels;
    int span = TX_MAX(SSIM_SAMPLES / channels, 16), across = sides[0].width - window + 1;
    int top = band_start(&self->bands, band), end = band_start(&self->bands, band + 1) + window - 1;
    size_t length = (size_t)(span + window) * channels;
    double *rows = malloc((2 * window + 5) * length * sizeof *rows);
    self->starved |= !rows;
    struct tx_ssim part = {0};
    for (int x = 0; rows && x < across; x += span) {
        int count = TX_MIN(span, across - x);
        struct tx_ssim_run run = {.window = window,
                                  .stride = channels,
                                  .count = count * channels,
                                  .peak = self->peak,
                                  .scratch = rows + 2 * length * window};
        for (int y = top; y < end; y++) {
            double *row = rows + 2 * length * (y % window);
            tx_side_read(&sides[TX_EXPECTED], x, y, count + window - 1, row);
            tx_side_read(&sides[TX_ACTUAL], x, y, count + window - 1, row + length);
            run.expected[y % window] = row;
            run.actual[y % window] = row + length;
            if (y >= top + window - 1)
                TX_ISA_PICK(tx_row_ops)->add_ssim(&run, &part.sum, &part.windows);
        }
    }
    self->parts[band] = part;
    free(rows);
}

bool tx_measure_ssim(const struct tx_pair *pair, double peak, struct tx_worker *worker,
                     struct tx_ssim *ssim, struct tx_error *err)
{
    const struct tx_side *side = &pair->sides[TX_EXPECTED];
    int window = TX_MIN(TX_SSIM_WINDOW, (TX_MIN(side->width, side->height) - 1) | 1); /* odd */
    struct scoring self = {.pair = pair,
                           .peak = peak,
                           .window = window,
                           .bands = bands_of(side, side->height - window + 1)};
    tx_parallel_for(worker, self.bands.count, score_band, &self);
    *ssim = (struct tx_ssim){0};
    for (int band = 0; band < self.bands.count; band++) {
        ssim->sum += self.parts[band].sum;
        ssim->windows += self.parts[band].windows;
    }
    return self.starved ? tx_fail_memory(err) : tx_keep_going(err);
}

struct ranging {
    const struct tx_side *side;
    struct bands bands;
    double parts[MOST_BANDS][2];
};

static void range_band(struct tx_worker *, void *context, size_t band)
{
    struct ranging *self = context;
    const struct tx_side *side = self->side;
    double samples[TX_SPAN], range[2] = {INFINITY, -INFINITY};
    int span = TX_SPAN / side->channels;
    for (int y = band_start(&self->bands, band); y < band_start(&self->bands, band + 1); y++) {
        for (int x = 0; x < side->width; x += span) {
            int count = TX_MIN(span, side->width - x);
            tx_side_read(side, x, y, count, samples);
            TX_ISA_PICK(tx_row_ops)->extend(samples, count * side->channels, range);
        }
    }
    memcpy(self->parts[band], range, sizeof range);
}

void tx_side_range(const struct tx_side *side, struct tx_worker *worker, double range[2])
{
    struct ranging self = {.side = side, .bands = bands_of(side, side->height)};
    tx_parallel_for(worker, self.bands.count, range_band, &self);
    range[0] = INFINITY;
    range[1] = -INFINITY;
    TX_ISA_PICK(tx_row_ops)->extend((const double *)self.parts, 2 * self.bands.count, range);
    if (range[0] > range[1])
        range[0] = range[1] = 0;
}
