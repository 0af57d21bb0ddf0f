#include "compare/causes/inquiry.h"

#include <stdarg.h>
#include <stdlib.h>

enum { BLUR_RADIUS = 4, HALF = TX_PATCH / 2, MOST_PLANES = 192, FEWEST_SAMPLES = 12 };

json_t *tx_cause(const char *kind, json_t *parameters, const char *hint, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *text = json_vsprintf(format, args), *cause = json_pack("{s:s}", "kind", kind);
    va_end(args);
    json_object_update_new(cause, parameters);
    json_object_update_new(cause, json_pack("{s:o, s:s}", "text", text, "hint", hint));
    return cause;
}

void tx_set_remaining(json_t *cause, double remaining, double rmse)
{
    remaining = remaining < 1e-6 ? 0 : remaining;
    json_object_set_new(cause, "remaining", tx_rounded(remaining < INFINITY ? remaining : 1, 4));
    json_object_set_new(cause, "remaining_rmse", tx_rounded(rmse, 4));
}

/* The chance of a cell to be drawn: a part for its area, one for its error, one for its NaNs. */
static double chance_of(const struct tx_discord_map *map, const struct tx_discord *total,
                        int64_t cell, int64_t cells)
{
    bool by_error = total->squares > 0 && total->squares < INFINITY;
    double chance = 1 / (double)cells;
    chance += by_error ? map->cells[cell].squares / total->squares : 0;
    chance += total->lone ? 0.25 * (double)map->cells[cell].lone / (double)total->lone : 0;
    return chance / (1 + by_error + (total->lone ? 0.25 : 0));
}

/* One draw from each of `wanted` equal stretches of chance, at a place that does not repeat. */
void tx_choose_patches(struct tx_inquiry *inquiry, const struct tx_discord_map *map)
{
    int64_t across = tx_divide_up(inquiry->actual.width, TX_PATCH);
    int64_t cells = across * tx_divide_up(inquiry->actual.height, TX_PATCH);
    int wanted = TX_CLAMP(MOST_PLANES / inquiry->channels, 2, TX_MOST_PATCHES), drawn = 0;
    struct tx_discord total = {0};
    for (int64_t cell = 0; map->cells && cell < cells; cell++) {
        total.squares += map->cells[cell].squares;
        total.lone += map->cells[cell].lone;
    }
    double reached = 0, next = 0.5;
    for (int64_t cell = 0; cell < cells; cell++) {
        double chance = wanted * chance_of(map, &total, cell, cells), weight = 0;
        reached += chance;
        while (drawn < wanted && next < reached) {
            weight += 1 / chance;
            drawn++;
            next = drawn + fmod(0.5 + drawn * 0.6180339887, 1);
        }
        weight = cells <= wanted ? 1 : weight;
        if (weight > 0)
            inquiry->patches[inquiry->patch_count++] = (struct tx_patch){
                (int)(cell % across) * TX_PATCH, (int)(cell / across) * TX_PATCH, weight};
    }
}

void tx_observe(struct tx_inquiry *inquiry)
{
    const struct tx_side *side = &inquiry->actual;
    double *sample = inquiry->observed;
    for (int plane = 0; plane < tx_plane_count(inquiry); plane++) {
        const struct tx_patch *patch = &inquiry->patches[plane / inquiry->channels];
        int channel = plane % inquiry->channels;
        for (int y = patch->y; y < patch->y + TX_PATCH; y++)
            for (int x = patch->x; x < patch->x + TX_PATCH; x++)
                *sample++ = x < side->width && y < side->height
                                ? tx_side_sample(side, tx_side_index(side, x, y) + channel)
                                : NAN;
    }
}

/* Blurs down the columns of `width` samples, keeps every other row, and transposes. */
static void blur_columns(const double *restrict samples, int width, double *restrict blurred)
{
    static const double taps[] = {0.2666, 0.2134, 0.1096, 0.0361, 0.0076};
    for (int y = 0; y < HALF; y++) {
        double row[TX_PATCH] = {0};
        for (int from = TX_MAX(2 * y - BLUR_RADIUS, 0);
             from <= TX_MIN(2 * y + BLUR_RADIUS, TX_PATCH - 1); from++)
            for (int x = 0; x < width; x++)
                row[x] += taps[abs(from - 2 * y)] * samples[from * width + x];
        for (int x = 0; x < width; x++)
            blurred[x * HALF + y] = row[x];
    }
}

void tx_blur_plane(const double *plane, double *blurred)
{
    double turned[TX_PATCH * HALF];
    blur_columns(plane, TX_PATCH, turned);
    blur_columns(turned, HALF, blurred);
}

struct histogram {
    double count, known; /* weighted, and not */
    double residual, error, judged_residual, judged_error;
    double lone, unaccounted;
    double sum, squares, pivot; /* of ACTUAL in one channel, less the pivot */
};

static double blurred_squares(const double *plane)
{
    double blurred[TX_BLURRED], squares = 0;
    tx_blur_plane(plane, blurred);
    for (int i = 0; i < TX_BLURRED; i++)
        squares += blurred[i] * blurred[i];
    return squares;
}

static void histogram_plane(const struct tx_inquiry *inquiry, const struct tx_guess *guess,
                            int plane, struct histogram *total)
{
    size_t first = (size_t)plane * TX_PLANE;
    const double *observed = inquiry->observed + first, *predicted = guess->predicted + first;
    double residuals[TX_PLANE], errors[TX_PLANE], weight = tx_plane_weight(inquiry, plane);
    struct histogram own = {0};
    for (int i = 0; i < TX_PLANE; i++) {
        double residual = observed[i] - predicted[i], error = inquiry->error[first + i];
        bool known = isfinite(residual);
        total->pivot = known && isnan(total->pivot) ? observed[i] : total->pivot;
        double value = known ? observed[i] - total->pivot : 0;
        residuals[i] = known ? residual : 0;
        errors[i] = known && isfinite(error) ? error : 0;
        own.known += known;
        own.lone += isinf(error) != 0;
        own.unaccounted += !isfinite(observed[i]) && isfinite(predicted[i]);
        own.residual += residuals[i] * residuals[i];
        own.error += errors[i] * errors[i];
        own.sum += value;
        own.squares += value * value;
    }
    total->known += own.known;
    total->count += weight * own.known;
    total->lone += own.lone;
    total->unaccounted += own.unaccounted;
    total->residual += weight * own.residual;
    total->judged_residual += weight * (guess->blurred ? blurred_squares(residuals) : own.residual);
    total->judged_error += weight * (guess->blurred ? blurred_squares(errors) : own.error);
    total->sum += weight * own.sum;
    total->squares += weight * own.squares;
}

struct tx_fit_quality tx_assess(const struct tx_inquiry *inquiry, const struct tx_guess *guess)
{
    struct histogram total = {0};
    double variation = 0;
    for (int channel = 0; channel < inquiry->channels; channel++) {
        double before = total.count;
        total.sum = total.squares = 0;
        total.pivot = NAN;
        for (int plane = channel; plane < tx_plane_count(inquiry); plane += inquiry->channels)
            histogram_plane(inquiry, guess, plane, &total);
        if (total.count > before)
            variation += total.squares - total.sum * total.sum / (total.count - before);
    }
    /* Where there is no error to speak of, or swapped bytes made it astronomical, it is taken to
     * be that of two unrelated images. */
    double remaining = inquiry->same_shape && !inquiry->actual.swapped
                           ? total.judged_residual / total.judged_error
                           : total.residual / (2 * variation);
    bool enough = total.known >= FEWEST_SAMPLES && remaining < INFINITY;
    return (struct tx_fit_quality){
        .remaining = enough ? remaining : INFINITY,
        .unfitted = variation > 0 ? total.residual / variation : INFINITY,
        .rmse = sqrt(total.residual / total.count),
        .accounts_for_nan = guess->moved && total.unaccounted <= TX_EXPLAINED * total.lone,
    };
}

/* Elimination in the order of the unknowns, on the lower triangle of the normal equations. */
double tx_regression_solve(const struct tx_regression *regression, double *solution)
{
    struct tx_regression work = *regression;
    double (*rows)[TX_MOST_UNKNOWNS + 1] = work.products, remaining = work.target_squares;
    int count = work.unknowns;
    for (int k = 0; k < count; k++) {
        if (!(rows[k][k] > 1e-11 * regression->products[k][k]))
            rows[k][k] = INFINITY;
        remaining -= rows[k][TX_MOST_UNKNOWNS] * rows[k][TX_MOST_UNKNOWNS] / rows[k][k];
        for (int i = k + 1; i < count; i++) {
            double factor = rows[i][k] / rows[k][k];
            for (int j = k + 1; j <= i; j++)
                rows[i][j] -= factor * rows[j][k];
            rows[i][TX_MOST_UNKNOWNS] -= factor * rows[k][TX_MOST_UNKNOWNS];
        }
    }
    for (int k = count - 1; k >= 0; k--) {
        double target = rows[k][TX_MOST_UNKNOWNS];
        for (int i = k + 1; i < count; i++)
            target -= rows[i][k] * solution[i];
        solution[k] = target / rows[k][k];
    }
    return fmax(remaining, 0);
}
