/* Causes that leave every value as it is, in another place: flip, planar, pitch and channels. */
#include "compare/causes/inquiry.h"

#include <stdio.h>

enum { SCREENED_TEXELS = 2048, PROBES = 256, FEWEST_PROBES = 8, MOST_PADDING = 4096 };

static int64_t size_of(const struct tx_side *side)
{
    return tx_side_index(side, 0, side->height);
}

static int64_t flipped_index(const struct tx_side *side, const bool flip[2], int x, int y)
{
    return tx_side_index(side, flip[0] ? side->width - 1 - x : x,
                         flip[1] ? side->height - 1 - y : y);
}

/* -1 for padding, or beyond the end. */
static int64_t source_index(const struct tx_inquiry *inquiry, const struct tx_layout *layout, int x,
                            int y, int channel)
{
    const struct tx_side *from = inquiry->expected;
    int64_t channels = inquiry->channels, texels = (int64_t)from->width * from->height;
    int64_t texel = (int64_t)y * inquiry->actual.width + x, sample = texel * channels + channel;
    switch (layout->kind) {
    case TX_AS_IS:
    case TX_FLIPPED:
        return flipped_index(from, layout->flip, x, y) + channel;
    case TX_TRANSPOSED:
        return flipped_index(from, layout->flip, (int)(texel / from->height),
                             (int)(texel % from->height)) +
               channel;
    case TX_BY_COLUMNS:
        return ((int64_t)x * inquiry->actual.height + y) * channels + channel;
    case TX_IN_PLANES:
        return sample % texels * channels + sample / texels;
    case TX_FROM_PLANES:
        return channel * texels + texel;
    default:
        sample = y * layout->read + x * channels + channel;
        int64_t row = sample / layout->written, column = sample % layout->written;
        return row < from->height && column < from->width * channels
                   ? flipped_index(from, layout->flip, 0, (int)row) + column
                   : -1;
    }
}

double tx_laid_out(const struct tx_inquiry *inquiry, const struct tx_layout *layout, int x, int y,
                   int channel)
{
    if (x < 0 || y < 0 || x >= inquiry->actual.width || y >= inquiry->actual.height)
        return NAN;
    int64_t index =
        source_index(inquiry, layout, x, y, layout->reordered ? layout->order[channel] : channel);
    return index < 0 ? NAN : tx_side_sample(inquiry->expected, index);
}

void tx_predict_layout(const struct tx_inquiry *inquiry, struct tx_guess *guess)
{
    double *sample = guess->predicted;
    for (int plane = 0; plane < tx_plane_count(inquiry); plane++) {
        const struct tx_patch *patch = &inquiry->patches[plane / inquiry->channels];
        int channel = plane % inquiry->channels;
        for (int y = patch->y; y < patch->y + TX_PATCH; y++)
            for (int x = patch->x; x < patch->x + TX_PATCH; x++)
                *sample++ = tx_laid_out(inquiry, &guess->layout, x, y, channel);
    }
}

/* The share of the variance of `y` that no line through `x` explains. */
static double unrelatedness(const struct tx_regression *line)
{
    double solution[2];
    double sum = line->products[0][TX_MOST_UNKNOWNS];
    double variation = line->target_squares - sum * sum / line->products[0][0];
    return variation > 0 ? tx_regression_solve(line, solution) / variation : 1;
}

/* A quick look at sums over the channels, which a later swap or gain hardly changes. */
static double screen(const struct tx_inquiry *inquiry, const struct tx_layout *layout)
{
    struct tx_regression line = {.unknowns = 2};
    int texels = inquiry->patch_count * TX_PLANE, stride = texels / SCREENED_TEXELS | 1;
    stride += stride % 5 == 0 ? 2 : 0; /* or it would keep to a few columns */
    for (int texel = 0; texel < texels; texel += stride) {
        int index = texel / TX_PLANE, i = texel % TX_PLANE;
        const struct tx_patch *patch = &inquiry->patches[index];
        double from = 0, to = 0;
        for (int c = 0; c < TX_MIN(inquiry->channels, TX_MOST_REORDERED); c++) {
            from +=
                tx_laid_out(inquiry, layout, patch->x + i % TX_PATCH, patch->y + i / TX_PATCH, c);
            to += inquiry->observed[((size_t)index * inquiry->channels + c) * TX_PLANE + i];
        }
        if (isfinite(from + to))
            tx_regression_add(&line, (double[]){1, from}, to, 1);
    }
    return unrelatedness(&line);
}

struct probe {
    int x, y, channel;
    double value;
};

/* The sample of a run that lies furthest from its first, which on a flat page is where ink is. */
static int most_telling(const double *plane, int first, int count)
{
    int best = first;
    for (int i = first; i < first + count; i++)
        if (fabs(plane[i % TX_PLANE] - plane[first]) > fabs(plane[best] - plane[first]))
            best = i % TX_PLANE;
    return best;
}

/* Every other probe is taken blindly, since padding may be more striking than any picture. */
static int choose_probes(const struct tx_inquiry *inquiry, struct probe *probes)
{
    int count = 0;
    for (uint32_t n = 0; n < 64 * PROBES && count < PROBES; n++) {
        uint32_t random = n * 2654435761U;
        int plane = (int)((uint64_t)random * tx_plane_count(inquiry) >> 32);
        const double *samples = inquiry->observed + (size_t)plane * TX_PLANE;
        const struct tx_patch *patch = &inquiry->patches[plane / inquiry->channels];
        int i = (int)(n * 733 % TX_PLANE);
        i = n % 2 ? i : most_telling(samples, i, 3 * TX_PATCH);
        if (isfinite(samples[i]))
            probes[count++] = (struct probe){patch->x + i % TX_PATCH, patch->y + i / TX_PATCH,
                                             plane % inquiry->channels, samples[i]};
    }
    return count;
}

/* What a wrong pitch costs a probe: the error against another probe's place in EXPECTED. */
static double error_of_chance(const struct tx_inquiry *inquiry, const struct probe *probes,
                              int count)
{
    const double *range = inquiry->ranges[TX_EXPECTED];
    double sum = 0;
    for (int i = 0; i < count; i++) {
        int64_t index = size_of(inquiry->expected) / count * i + i % inquiry->channels;
        double error = TX_CLAMP(probes[i].value, range[0], range[1]) -
                       tx_side_sample(inquiry->expected, index % size_of(inquiry->expected));
        sum += isfinite(error) ? error * error : 0;
    }
    return sum / count;
}

/* The mean squared error at the probes, raised a little if few of them meet the picture. Gives up
 * as soon as it is unlikely to come below `bound`. */
static double probe_error(const struct tx_inquiry *inquiry, const struct tx_layout *layout,
                          const struct probe *probes, int count, double bound, double chance)
{
    double sum = 0;
    int known = 0;
    for (const struct probe *probe = probes; probe < probes + count; probe++) {
        double error =
            probe->value - tx_laid_out(inquiry, layout, probe->x, probe->y, probe->channel);
        if (!isfinite(error))
            continue;
        sum += error * error;
        if (sum > bound * (++known + 16))
            return INFINITY;
    }
    return known < FEWEST_PROBES ? INFINITY : (sum + chance / 20) / known;
}

/* Either the rows were written with some pitch and read as if packed, or the other way round. */
static bool find_pitch(const struct tx_inquiry *inquiry, struct tx_layout *best)
{
    struct probe probes[PROBES];
    int count = choose_probes(inquiry, probes);
    double chance = error_of_chance(inquiry, probes, count), bound = chance / 5;
    int64_t rows[TX_ROLES] = {tx_side_index(inquiry->expected, 0, 1),
                              tx_side_index(&inquiry->actual, 0, 1)};
    int64_t most = TX_MAX(4 * rows[0], rows[0] + MOST_PADDING);
    best->written = 0;
    for (int64_t pitch = TX_MAX(rows[0] / 8, 1); pitch <= most; pitch++) {
        for (int packed = 0; packed < 2; packed++) {
            struct tx_layout layout = {.kind = TX_RESTRIDED,
                                       .flip = {false, best->flip[1]},
                                       .written = packed ? rows[TX_EXPECTED] : pitch,
                                       .read = packed ? pitch : rows[TX_ACTUAL]};
            bool is_crop = layout.written == layout.read && rows[TX_ACTUAL] <= rows[TX_EXPECTED];
            double error =
                is_crop ? INFINITY : probe_error(inquiry, &layout, probes, count, bound, chance);
            if (error < bound) {
                bound = error;
                *best = layout;
            }
        }
    }
    return best->written > 0;
}

static json_t *pitch_cause(const struct tx_inquiry *inquiry, const struct tx_layout *layout)
{
    const char *hint = "A padded row was taken for a packed one, or the reverse: pass the pitch "
                       "that cudaMallocPitch returned, in bytes, to every kernel and copy, "
                       "or after the type in --raw.";
    enum tx_type type = inquiry->actual.raster.meant.type;
    json_int_t size = tx_type_size(type), written = layout->written * size,
               read = layout->read * size;
    json_t *parameters = json_pack(
        "{s:b, s:I, s:I, s:o, s:o}", "upside_down", layout->flip[1], "pitch", written, "read_pitch",
        read, "pitch_texels", tx_rounded((double)layout->written / inquiry->channels, 9),
        "read_pitch_texels", tx_rounded((double)layout->read / inquiry->channels, 9));
    const struct tx_side *expected = inquiry->expected, *actual = &inquiry->actual;
    if (!inquiry->same_shape && actual->width == expected->height &&
        actual->height == expected->width && layout->written == tx_side_index(expected, 0, 1))
        hint = "Width and height are swapped: --raw takes the width first, and NumPy the height.";
    if (written == read)
        return tx_cause("pitch", parameters, hint,
                        "the padding of rows with pitch %lld bytes is part of the image%s", written,
                        layout->flip[1] ? ", which is upside down" : "");
    return tx_cause(
        "pitch", parameters, hint,
        "rows were written with pitch %lld bytes (%.9g texels) and read with %lld (%.9g)%s",
        written, (double)layout->written / inquiry->channels, read,
        (double)layout->read / inquiry->channels, layout->flip[1] ? ", and are upside down" : "");
}

static const struct {
    struct tx_layout layout;
    const char *name, *text;
} variants[TX_LAYOUT_VARIANTS] = {
    {{.kind = TX_FLIPPED, .flip = {false, true}}, "y", "upside down"},
    {{.kind = TX_FLIPPED, .flip = {true, false}}, "x", "mirrored left to right"},
    {{.kind = TX_FLIPPED, .flip = {true, true}}, "xy", "turned by 180 degrees"},
    {{.kind = TX_TRANSPOSED}, "transpose", "transposed"},
    {{.kind = TX_TRANSPOSED, .flip = {false, true}}, "clockwise", "turned a quarter clockwise"},
    {{.kind = TX_TRANSPOSED, .flip = {true, false}},
     "anticlockwise",
     "turned a quarter anticlockwise"},
    {{.kind = TX_TRANSPOSED, .flip = {true, true}},
     "transverse",
     "transposed about the other diagonal"},
    {{.kind = TX_BY_COLUMNS}, "transpose", "rows were read as if they were columns"},
    {{.kind = TX_IN_PLANES}, "chw", "each channel is a plane of its own"},
    {{.kind = TX_FROM_PLANES}, "hwc", "interleaved channels were read as planes"},
    {{.kind = TX_RESTRIDED}, NULL, NULL},
    {{.kind = TX_RESTRIDED, .flip = {false, true}}, NULL, NULL},
};

static json_t *layout_cause(int variant)
{
    const char *name = variants[variant].name, *text = variants[variant].text;
    enum tx_layout_kind kind = variants[variant].layout.kind;
    if (kind == TX_IN_PLANES || kind == TX_FROM_PLANES)
        return tx_cause("planar", json_pack("{s:s}", "axes", name),
                        "One side has channels first (CHW, as in PyTorch) and the other last; "
                        "--axes chw reads planes.",
                        "%s", text);
    return tx_cause("flip", json_pack("{s:s}", "axis", name),
                    kind == TX_FLIPPED
                        ? "The origin is in another corner: OpenGL counts rows from the bottom, "
                          "image files from the top."
                        : "x and y changed places in an index, or one side is column-major.",
                    "%s", text);
}

static bool suits(const struct tx_inquiry *inquiry, enum tx_layout_kind kind)
{
    bool same_size = size_of(inquiry->expected) == size_of(&inquiry->actual);
    if (kind == TX_FLIPPED)
        return inquiry->same_shape;
    if (kind == TX_BY_COLUMNS)
        return inquiry->same_shape && inquiry->actual.width != inquiry->actual.height;
    return same_size && (kind == TX_TRANSPOSED || inquiry->channels > 1);
}

bool tx_fit_layout(const struct tx_inquiry *inquiry, const struct tx_guess *base, int variant,
                   struct tx_guess *next)
{
    next->layout = variants[variant].layout;
    bool restrided = next->layout.kind == TX_RESTRIDED;
    if (restrided ? !find_pitch(inquiry, &next->layout) : !suits(inquiry, next->layout.kind))
        return false;
    double before = inquiry->same_shape ? screen(inquiry, &base->layout) : 1;
    if (!restrided && screen(inquiry, &next->layout) > 0.85 * before + 1e-9)
        return false;
    tx_predict_layout(inquiry, next);
    next->moved = true;
    next->penalty *= restrided ? 1.1 : 1;
    next->cause = restrided ? pitch_cause(inquiry, &next->layout) : layout_cause(variant);
    return true;
}

/* The squared difference between one channel of ACTUAL and one of the prediction. */
static double unlikeness(const struct tx_inquiry *inquiry, const struct tx_guess *base, int to,
                         int from)
{
    double squares = 0;
    for (int patch = 0; patch < inquiry->patch_count; patch++) {
        size_t first = (size_t)patch * inquiry->channels;
        const double *observed = inquiry->observed + (first + to) * TX_PLANE;
        const double *predicted = base->predicted + (first + from) * TX_PLANE;
        for (int i = 0; i < TX_PLANE; i++) {
            double error = observed[i] - predicted[i];
            squares += isfinite(error) ? error * error : 0;
        }
    }
    return squares;
}

static json_t *channels_cause(const struct tx_layout *layout, int channels)
{
    json_t *order = json_array();
    char numbers[4 * TX_MOST_REORDERED] = "", letters[8] = " (";
    for (int c = 0; c < channels; c++) {
        json_array_append_new(order, json_integer(layout->order[c]));
        sprintf(numbers + strlen(numbers), "%s%d", c ? "," : "", layout->order[c]);
    }
    bool lettered = channels == 3 || channels == 4;
    for (int c = 0; lettered && c < channels; c++)
        letters[2 + c] = "RGBA"[layout->order[c]];
    return tx_cause("channels", json_pack("{s:o}", "order", order),
                    "The two sides order their channels differently: OpenCV and many frame "
                    "buffers use BGR.",
                    "the channels are %s%s%s", numbers, lettered ? letters : "",
                    lettered ? ")" : "");
}

bool tx_fit_channels(const struct tx_inquiry *inquiry, const struct tx_guess *base, int,
                     struct tx_guess *next)
{
    int channels = inquiry->channels;
    for (int to = 0; channels <= TX_MOST_REORDERED && to < channels; to++) {
        double least = 0.95 * unlikeness(inquiry, base, to, to);
        next->layout.order[to] = (uint8_t)to;
        for (int from = 0; from < channels; from++) {
            double error = from == to ? INFINITY : unlikeness(inquiry, base, to, from);
            if (error < least) {
                least = error;
                next->layout.order[to] = (uint8_t)from;
                next->layout.reordered = true;
            }
        }
    }
    if (!next->layout.reordered)
        return false;
    tx_predict_layout(inquiry, next);
    next->cause = channels_cause(&next->layout, channels);
    return true;
}
