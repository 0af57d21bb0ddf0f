/* Causes that change each value where it is: gain, gamma, premultiplied and byte-order. */
#define TX_PRECISE 1
#include "compare/causes/tone.h"

#include "kernels/maths.h"

#include <stdio.h>

enum { MOST_LINES = 4 };

void tx_pick_tones(const struct tx_inquiry *inquiry, const struct tx_guess *base,
                   struct tx_tones *tones)
{
    size_t total = tx_sample_count(inquiry), known = 0;
    for (size_t i = 0; i < total; i++)
        known += isfinite(base->predicted[i] + inquiry->observed[i]) != 0;
    size_t stride = known / TX_MOST_TONES + 1, seen = 0;
    while (stride > 1 && (stride % 2 == 0 || stride % 5 == 0))
        stride++;
    tones->count = 0;
    for (size_t i = 0; i < total && tones->count < TX_MOST_TONES; i++) {
        int plane = (int)(i / TX_PLANE);
        if (isfinite(base->predicted[i] + inquiry->observed[i]) && seen++ % stride == 0 &&
            plane % inquiry->channels != inquiry->alpha)
            tones->list[tones->count++] = (struct tx_tone){base->predicted[i], inquiry->observed[i],
                                                           tx_plane_weight(inquiry, plane)};
    }
}

double tx_as_stored(const struct tx_inquiry *inquiry, double value)
{
    double step = inquiry->actual.step;
    return tx_clipped(inquiry, step > 0 ? rint(value / step) * step : value);
}

enum curve_kind {
    OF_FULL_SCALE,
    OF_HIGHEST,
    OF_RANGE,
    OF_ANY_SCALE,
    SRGB_ENCODED,
    SRGB_DECODED,
    CURVE_KINDS
};

/* low + height × ((v - low) / span) ^ gamma */
struct curve {
    enum curve_kind kind;
    double gamma, low, span, height;
    double squares;
};

static double shape_of(const struct curve *curve, double value)
{
    double v = (value - curve->low) / curve->span;
    if (curve->kind == SRGB_ENCODED)
        return tx_linear_to_srgb(v);
    if (curve->kind == SRGB_DECODED)
        return tx_srgb_to_linear(v);
    return v <= 0 ? 0 : pow(v, curve->gamma);
}

static struct curve try_curve(const struct tx_tones *tones, struct curve curve, double gamma)
{
    double shapes[TX_MOST_TONES], products = 0, squares = 0;
    curve.gamma = gamma;
    for (int i = 0; i < tones->count; i++) {
        const struct tx_tone *tone = &tones->list[i];
        shapes[i] = shape_of(&curve, tone->from);
        products += tone->weight * shapes[i] * (tone->to - curve.low);
        squares += tone->weight * shapes[i] * shapes[i];
    }
    curve.height = curve.kind == OF_ANY_SCALE ? products / squares : curve.span;
    curve.squares = 0;
    for (int i = 0; i < tones->count; i++) {
        double error = curve.low + curve.height * shapes[i] - tones->list[i].to;
        curve.squares += tones->list[i].weight * error * error;
    }
    return curve;
}

/* A golden-section search over the logarithm of gamma, from 1/8 to 8. */
static struct curve fit_power(const struct tx_tones *tones, struct curve start)
{
    double near = -log(8), far = log(8), inner = far - 0.618034 * (far - near);
    struct curve best = try_curve(tones, start, exp(inner));
    for (int step = 0; step < 30; step++) {
        double other = near + 0.618034 * (far - near);
        struct curve rival = try_curve(tones, start, exp(other));
        if (rival.squares < best.squares) {
            near = inner;
            inner = other;
            best = rival;
        } else {
            far = near;
            near = other;
        }
    }
    return best;
}

static bool is_curved(const struct curve *curve)
{
    return fabs(curve->gamma - 1) >= 0.015;
}

/* A curve with a free scale includes a plain gain, so it must fit clearly closer. */
static double penalty_of(const struct curve *curve)
{
    return curve->kind == OF_ANY_SCALE ? 1.6 : 1.15;
}

static struct curve fit_curve(const struct tx_inquiry *inquiry, const struct tx_tones *tones)
{
    const double *range = inquiry->ranges[TX_EXPECTED];
    struct curve best = {.squares = INFINITY};
    for (enum curve_kind kind = 0; kind < CURVE_KINDS; kind++) {
        struct curve curve = {.kind = kind,
                              .low = kind == OF_RANGE ? range[0] : 0,
                              .span = kind == OF_RANGE ? range[1] - range[0]
                                      : kind == OF_ANY_SCALE || kind == OF_HIGHEST
                                          ? range[1]
                                          : inquiry->pair->full};
        if (range[1] > 16 * curve.span && kind != OF_RANGE)
            continue; /* heights and the like have no full scale */
        curve = kind < SRGB_ENCODED ? fit_power(tones, curve)
                                    : try_curve(tones, curve, kind == SRGB_DECODED ? 2.2 : 1 / 2.2);
        if (curve.squares * penalty_of(&curve) < best.squares * penalty_of(&best))
            best = curve;
    }
    return best;
}

bool tx_fit_gamma(const struct tx_inquiry *inquiry, const struct tx_guess *base, int,
                  struct tx_guess *next)
{
    struct tx_tones tones;
    tx_pick_tones(inquiry, base, &tones);
    struct curve curve = fit_curve(inquiry, &tones);
    if (!(curve.squares < tx_tone_error(&tones) / 2) || !is_curved(&curve))
        return false;
    for (size_t i = 0; i < tx_sample_count(inquiry); i++) {
        double value = base->predicted[i];
        bool kept = (int)(i / TX_PLANE) % inquiry->channels == inquiry->alpha || !isfinite(value);
        next->predicted[i] =
            kept ? value
                 : tx_as_stored(inquiry, curve.low + curve.height * shape_of(&curve, value));
    }
    const char *hint = "One side is in linear light and the other is not: an sRGB conversion is "
                       "missing or was done twice.";
    bool srgb = curve.kind >= SRGB_ENCODED;
    json_t *parameters = json_pack("{s:o, s:s}", "gamma", tx_rounded(curve.gamma, 4), "curve",
                                   srgb ? "srgb" : "power");
    next->any_tone = true;
    next->penalty *= penalty_of(&curve);
    next->cause = srgb ? tx_cause("gamma", parameters, hint, "converted from %s",
                                  curve.gamma > 1 ? "sRGB to linear light" : "linear light to sRGB")
                       : tx_cause("gamma", parameters, hint, "values were raised to the power %.4g",
                                  curve.gamma);
    return true;
}

struct line {
    double gain, offset;
};

/* Which line a channel follows: its own, or one for the colours and one for alpha. */
static int line_of(const struct tx_inquiry *inquiry, int plane, bool apart)
{
    int channel = plane % inquiry->channels;
    return apart ? channel : channel == inquiry->alpha;
}

/* Leaves out what may be clipped by `earlier`, or takes every sample if that is NULL. */
static bool fit_line(const struct tx_inquiry *inquiry, const struct tx_guess *base, bool apart,
                     int index, const struct line *earlier, struct line *line)
{
    struct tx_regression regression = {.unknowns = 2};
    double pivot = NAN, solution[2];
    for (int plane = 0; plane < tx_plane_count(inquiry); plane++) {
        if (line_of(inquiry, plane, apart) != index)
            continue;
        double weight = tx_plane_weight(inquiry, plane);
        for (size_t i = (size_t)plane * TX_PLANE; i < (size_t)(plane + 1) * TX_PLANE; i += 3) {
            double from = base->predicted[i], to = inquiry->observed[i];
            if (!isfinite(from + to) ||
                (earlier && (tx_is_extreme(inquiry, to) ||
                             tx_is_extreme(inquiry, from * earlier->gain + earlier->offset))))
                continue;
            pivot = isnan(pivot) ? from : pivot;
            tx_regression_add(&regression, (double[]){1, from - pivot}, to - from, weight);
        }
    }
    tx_regression_solve(&regression, solution);
    if (!regression.count || (earlier && (regression.count < 16 || solution[1] == 0)))
        return false;
    *line = (struct line){1 + solution[1], solution[0] - solution[1] * pivot};
    return true;
}

static json_t *gain_cause(const struct tx_inquiry *inquiry, const struct line *lines, bool apart)
{
    json_t *gains = json_array(), *offsets = json_array();
    char text[256] = "";
    struct line chief = lines[0];
    int count = apart ? inquiry->channels : 1;
    for (int c = 0; c < count; c++) {
        /* An offset far below the values is the fit's own rounding. */
        double size =
            fmax(fabs(inquiry->ranges[TX_ACTUAL][0]), fabs(inquiry->ranges[TX_ACTUAL][1]));
        bool slight = fabs(lines[c].offset) < fmax(1e-7 * size, inquiry->actual.step / 10);
        struct line line = {lines[c].gain, slight ? 0 : lines[c].offset};
        json_array_append_new(gains, tx_rounded(line.gain, 6));
        json_array_append_new(offsets, tx_rounded(line.offset, 6));
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s%.5g v %c %.4g", c ? ", " : "",
                 line.gain, line.offset < 0 ? '-' : '+', fabs(line.offset));
        chief = c == 0 || fabs(line.gain - 1) > fabs(chief.gain - 1) ? line : chief;
    }
    json_t *parameters =
        json_pack("{s:o, s:o, s:o, s:o}", "gain", tx_rounded(chief.gain, 6), "offset",
                  tx_rounded(chief.offset, 6), "gains", gains, "offsets", offsets);
    double scaling = inquiry->actual.multiplier[0] / inquiry->actual.divisor[0];
    bool ours = scaling != 1 && fabs(chief.gain / scaling - 1) < 0.02;
    return tx_cause(
        "gain", parameters,
        ours ? "The types differ, so full scale was matched to full scale; --range keep compares "
               "the stored numbers."
             : "A scale factor is off: 255 against 256 or 1, weights that do not sum to 1, or "
               "a normalised read.",
        "%s v became %s", apart ? "channel by channel," : "each value", text);
}

/* Over a narrow range a power is so nearly a line that the search would stop at the line. If the
 * power fits as well, with one parameter for two, that is no chance. */
static bool is_piece_of_power(const struct tx_inquiry *inquiry, const struct tx_guess *base,
                              struct line line)
{
    struct tx_tones tones;
    tx_pick_tones(inquiry, base, &tones);
    double squares = 0;
    for (const struct tx_tone *tone = tones.list; tone < tones.list + tones.count; tone++) {
        double error = tone->from * line.gain + line.offset - tone->to;
        squares += tone->weight * error * error;
    }
    if (!(squares < 1e-5 * tx_tone_error(&tones)))
        return false;
    struct curve power = fit_power(&tones, (struct curve){.span = inquiry->pair->full});
    return power.squares < 1.2 * squares && is_curved(&power);
}

/* The second variant gives each channel a line of its own. */
bool tx_fit_gain(const struct tx_inquiry *inquiry, const struct tx_guess *base, int variant,
                 struct tx_guess *next)
{
    bool apart = variant;
    if (apart && (inquiry->channels == 1 || inquiry->channels > MOST_LINES))
        return false;
    struct line lines[MOST_LINES];
    for (int i = 0; i < MOST_LINES; i++) {
        lines[i] = (struct line){1, 0};
        bool fitted = (apart || i == 0) && fit_line(inquiry, base, apart, i, NULL, &lines[i]);
        for (int round = 0; fitted && round < 2; round++)
            fitted = fit_line(inquiry, base, apart, i, &lines[i], &lines[i]);
    }
    if (is_piece_of_power(inquiry, base, lines[0]))
        return false;
    for (int plane = 0; plane < tx_plane_count(inquiry); plane++) {
        struct line line = lines[line_of(inquiry, plane, apart)];
        for (size_t i = (size_t)plane * TX_PLANE; i < (size_t)(plane + 1) * TX_PLANE; i++)
            next->predicted[i] =
                tx_as_stored(inquiry, base->predicted[i] * line.gain + line.offset);
    }
    next->any_tone = true;
    next->penalty *= apart ? 3 : 1.2;
    next->cause = gain_cause(inquiry, lines, apart);
    return true;
}

/* The second variant divides. In a dump, the last of two or four channels may be alpha. */
bool tx_fit_premultiplied(const struct tx_inquiry *inquiry, const struct tx_guess *base,
                          int variant, struct tx_guess *next)
{
    int channels = inquiry->channels, alpha = inquiry->alpha;
    alpha = alpha < 0 && (channels == 2 || channels == 4) ? channels - 1 : alpha;
    if (alpha < 0)
        return false;
    for (int plane = 0; plane < tx_plane_count(inquiry); plane++) {
        int channel = plane % channels;
        const double *from = base->predicted + (size_t)plane * TX_PLANE;
        const double *alphas = from + (ptrdiff_t)(alpha - channel) * TX_PLANE;
        for (int i = 0; i < TX_PLANE; i++) {
            double share = channel < alpha ? alphas[i] / inquiry->pair->full : 1;
            next->predicted[(size_t)plane * TX_PLANE + i] =
                variant && share == 0
                    ? NAN
                    : tx_as_stored(inquiry, variant ? from[i] / share : from[i] * share);
        }
    }
    const char *done = variant ? "divided" : "multiplied";
    next->cause = tx_cause("premultiplied", json_pack("{s:s}", "direction", done),
                           "Premultiplied colours were saved as straight ones, or the reverse; "
                           "PNG's are always straight.",
                           "the colours were %s by alpha", done);
    return true;
}

json_t *tx_byte_order_cause(const struct tx_inquiry *inquiry)
{
    int size = tx_type_size(inquiry->actual.raster.image.type);
    return tx_cause(
        "byte-order", json_pack("{s:i}", "bytes", size),
        "Big-endian samples, such as PNG's, were taken as little-endian, or the reverse.",
        "the %d bytes of each sample are in reverse order", size);
}

/* For integers that gained noise after the swap, which swapping back would blow up. */
bool tx_fit_swapped(const struct tx_inquiry *inquiry, const struct tx_guess *base, int,
                    struct tx_guess *next)
{
    enum tx_type type = inquiry->actual.raster.image.type;
    if (tx_type_is_float(type) || tx_type_size(type) == 1 || !inquiry->actual.plain)
        return false;
    for (size_t i = 0; i < tx_sample_count(inquiry); i++) {
        double value = rint(base->predicted[i]);
        uint32_t stored = 0;
        bool fits = value >= tx_type_lowest(type) && value <= tx_type_highest(type);
        tx_sample_set(&stored, type, 0, fits ? value : 0);
        next->predicted[i] = fits ? tx_swap_bytes(&stored, type) : NAN;
    }
    next->cause = tx_byte_order_cause(inquiry);
    return true;
}
