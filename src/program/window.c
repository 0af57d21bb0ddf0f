#define TX_PRECISE 1
#include "program/window.h"

#include "kernels/hardware.h"
#include "program/map.h"

/* Texel indices, both ends included. */
struct span {
    int low, high;
};

/* The texels that a span of any indices means. Under `wrap` the result may pass the last texel. */
static struct span address_span(enum tx_address mode, struct span span, int size)
{
    int period = tx_address_period(mode, size), length = span.high - span.low;
    if (!period)
        return (struct span){TX_CLAMP(span.low, 0, size - 1), TX_CLAMP(span.high, 0, size - 1)};
    if (length + 1 >= period)
        return (struct span){0, size - 1};
    int low = tx_modulo(span.low, period), high = low + length;
    if (mode == TX_WRAP)
        return (struct span){low, high};

    int a = tx_address_index(mode, low, size), b = tx_address_index(mode, high, size);
    bool turns_at_start = high >= period;
    bool turns_at_end = (low < size && high >= size - 1) || high >= period + size - 1;
    return (struct span){turns_at_start ? 0 : TX_MIN(a, b), turns_at_end ? size - 1 : TX_MAX(a, b)};
}

/* The most that rounding can move a row's value within a rectangle, where its terms cancel. */
static double row_error(const double *row, struct tx_rect rect)
{
    return 0x1p-50 * (fabs(row[0]) * (rect.x + rect.width) + fabs(row[1]) * (rect.y + rect.height) +
                      fabs(row[2]));
}

/* Unless the horizon crosses a rectangle, its corners have the extreme points and slopes. */
static struct tx_map_bounds matrix_bounds(const double *matrix, struct tx_rect rect)
{
    struct tx_map_bounds bounds = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}, {0, 0}};
    double least_w = INFINITY;
    int sides = 0;
    for (int corner = 0; corner < 4; corner++) {
        double x = rect.x + 0.5 + (corner & 1 ? rect.width - 1 : 0);
        double y = rect.y + 0.5 + (corner & 2 ? rect.height - 1 : 0);
        double w = tx_matrix_row(matrix + 6, x, y);
        sides |= w > 0 ? 1 : w < 0 ? 2 : 3;
        least_w = TX_MIN(least_w, fabs(w));
        for (int a = 0; a < 2; a++) {
            const double *row = matrix + 3 * a;
            double point = tx_matrix_row(row, x, y) / w;
            double along = row[0] - point * matrix[6], across = row[1] - point * matrix[7];
            sides |= isfinite(point) ? 0 : 3;
            bounds.low[a] = TX_MIN(bounds.low[a], point);
            bounds.high[a] = TX_MAX(bounds.high[a], point);
            bounds.slope[a] = TX_MAX(bounds.slope[a], along * along + across * across);
        }
    }
    double w_error = row_error(matrix + 6, rect);
    for (int a = 0; a < 2; a++) {
        double farthest = fmax(-bounds.low[a], bounds.high[a]);
        double error = (row_error(matrix + 3 * a, rect) + farthest * w_error) / least_w;
        sides |= isfinite(error) ? 0 : 3;
        bounds.low[a] -= error;
        bounds.high[a] += error;
        bounds.slope[a] =
            (sqrt(bounds.slope[a]) + error * (fabs(matrix[6]) + fabs(matrix[7]))) / least_w;
    }
    if (sides == 3 || !(4 * w_error < least_w))
        return (struct tx_map_bounds){{-INFINITY, -INFINITY}, {INFINITY, INFINITY}, {0, 0}};
    return bounds;
}

/* A row of S is no longer than sqrt(slope^2 + 1), and its two terms add to sqrt 2 times that. */
static double warp_reach(const struct tx_warp *warp, const struct tx_map_bounds *bounds, int a)
{
    if (!warp->varying)
        return warp->footprint.reach[a];
    bool overflows = !(bounds->slope[0] + bounds->slope[1] < 1e70);
    double widening = overflows ? INFINITY : sqrt(bounds->slope[a] * bounds->slope[a] + 1);
    return tx_filter_radius(warp->filter) * M_SQRT2 * TX_MIN(widening, TX_MAX_WIDENING);
}

/* The indices within `margin` of the points from `low` to `high`, brought near the image. */
static struct span point_span(enum tx_address mode, int size, double low, double high,
                              double margin)
{
    int period = tx_address_period(mode, size);
    if (period && !(high - low < period && fabs(low) < 0x1p50))
        return (struct span){0, period};
    double start = tx_address_reduce(mode, low, size);
    double end = period ? start + (high - low) : tx_address_reduce(mode, high, size);
    return (struct span){(int)floor(start - margin), (int)floor(end + margin)};
}

static struct span hardware_span(const struct tx_stage *stage, int a, double low, double high,
                                 double margin)
{
    enum tx_address mode = stage->warp.unpadded_address[a];
    int size = stage->warp.unpadded_size[a], period = tx_address_period(mode, size);
    struct span span = point_span(mode, size, low, high, margin);
    if (period) { /* the padded image has one texel more than a period */
        int start = tx_modulo(span.low, period);
        return (struct span){start, start + span.high - span.low + 1};
    }
    int origin = tx_padded_origin(mode);
    return (struct span){TX_MIN(span.low - origin, stage->axis[a].size - 2),
                         TX_MAX(span.high - origin, 1)};
}

static bool warp_spans(const struct tx_pass *pass, struct tx_rect rect, int slack,
                       struct span spans[2])
{
    const struct tx_stage *stage = &pass->stage;
    struct tx_map_bounds bounds =
        pass->map ? tx_map_bounds_of(pass->map, rect) : matrix_bounds(stage->warp.matrix, rect);
    if (bounds.low[0] > bounds.high[0])
        return false;
    for (int a = 0; a < 2; a++) {
        double margin = warp_reach(&stage->warp, &bounds, a) + 1 + slack;
        const struct tx_axis *axis = &stage->axis[a];
        spans[a] =
            stage->kind == TX_STAGE_WARP_HARDWARE
                ? hardware_span(stage, a, bounds.low[a], bounds.high[a], margin)
                : point_span(axis->address, axis->size, bounds.low[a], bounds.high[a], margin);
    }
    return true;
}

static struct span table_span(const struct tx_pass *pass, int a, int start, int count)
{
    const struct tx_axis *axis = &pass->stage.axis[a];
    const int *first = (const int *)(pass->tables + axis->first) + start;
    return (struct span){TX_MIN(first[0], first[count - 1]),
                         TX_MAX(first[0], first[count - 1]) + axis->taps - 1};
}

/* `slack` widens a warp's window beyond any rounding in the windows of its parts. */
static bool find_window(const struct tx_pass *pass, struct tx_rect rect, int slack,
                        struct tx_rect *window)
{
    const struct tx_stage *stage = &pass->stage;
    struct span spans[2];
    bool is_warp = tx_stage_is_warp(stage);
    if (is_warp) {
        if (!warp_spans(pass, rect, slack, spans))
            return false;
    } else if (stage->axis[0].taps) {
        spans[stage->transposed] = table_span(pass, stage->transposed, rect.x, rect.width);
        spans[!stage->transposed] = table_span(pass, !stage->transposed, rect.y, rect.height);
    } else {
        rect = tx_tap_rect(stage, pass->tables, rect);
        spans[0] = (struct span){rect.x, rect.x + rect.width - 1};
        spans[1] = (struct span){rect.y, rect.y + rect.height - 1};
    }
    for (int a = 0; a < 2; a++)
        spans[a] = address_span(stage->axis[a].address, spans[a], stage->axis[a].size);
    *window = (struct tx_rect){spans[0].low, spans[1].low, spans[0].high - spans[0].low + 1,
                               spans[1].high - spans[1].low + 1};

    /* Scattered points take the whole input, so that one window serves many parts. */
    struct tx_rect whole = {0, 0, stage->axis[0].size, stage->axis[1].size};
    if (is_warp && stage->warp.mapping != TX_AFFINE && 4 * tx_area(*window) > 3 * tx_area(whole))
        *window = whole;
    return true;
}

bool tx_pass_window(const struct tx_pass *pass, struct tx_rect rect, struct tx_rect *window)
{
    return find_window(pass, rect, 0, window);
}

struct tx_rect tx_program_reach(const struct tx_program *program, struct tx_rect rect)
{
    for (int k = program->count - 1; k >= 0; k--) {
        const struct tx_axis *axis = program->passes[k].stage.axis;
        if (!find_window(&program->passes[k], rect, 1, &rect))
            return (struct tx_rect){0};
        if (rect.x + rect.width > axis[0].size)
            rect = (struct tx_rect){0, rect.y, axis[0].size, rect.height};
        if (rect.y + rect.height > axis[1].size)
            rect = (struct tx_rect){rect.x, 0, rect.width, axis[1].size};
    }
    return rect;
}
