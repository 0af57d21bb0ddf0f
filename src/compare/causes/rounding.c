/* Rounding: differences of a step that are all on one side, or a coarser grid of values. */
#include "compare/causes/tone.h"

#include <stdlib.h>

enum { FEWEST_ROUNDED = 12 };

/* A gain or a curve that fits exactly says more. */
#define HANDICAP 0.01

/* The second variant looks for rounding up. Noise is one-sided too where it meets black or white,
 * so the other side must be all but empty among the samples in between. */
bool tx_fit_truncation(const struct tx_inquiry *inquiry, const struct tx_guess *base, int variant,
                       struct tx_guess *next)
{
    double step = fmax(inquiry->expected->step, inquiry->actual.step), sign = variant ? 1 : -1;
    int64_t with = 0, with_between = 0, against = 0;
    if (step == 0 || base->blurred)
        return false;
    for (size_t i = 0; i < tx_sample_count(inquiry); i++) {
        double from = base->predicted[i], steps = sign * (inquiry->observed[i] - from) / step;
        bool rounded = steps > 0 && steps < 1.001;
        with += rounded;
        with_between += rounded && !tx_is_extreme(inquiry, from);
        against += steps < -0.01 && !tx_is_extreme(inquiry, from);
        next->predicted[i] = rounded ? inquiry->observed[i] : from;
    }
    if (with < FEWEST_ROUNDED || 8 * against > with_between || !with_between)
        return false;
    next->handicap += HANDICAP;
    next->cause = tx_cause(
        "rounding",
        json_pack("{s:o, s:s}", "step", tx_rounded(step, 6), "mode", variant ? "up" : "down"),
        "A cast to an integer truncates: add 0.5 first, or use rintf or __float2int_rn.",
        "values are %s by up to one step of %g", variant ? "higher" : "lower", step);
    return true;
}

enum grid_mode { NEAREST, DOWN, MIDDLE, UP, UNIFORM_MODES, TO_HALF = UNIFORM_MODES, TO_SINGLE };

struct grid {
    enum grid_mode mode;
    double step, origin, squares;
};

static double on_grid(const struct tx_inquiry *inquiry, const struct grid *grid, double value)
{
    if (grid->mode == TO_HALF)
        return tx_half_to_float(tx_half_from_double(value));
    if (grid->mode == TO_SINGLE)
        return (float)value;
    double steps = (value - grid->origin) / grid->step;
    steps = grid->mode == NEAREST ? rint(steps)
            : grid->mode == UP    ? ceil(steps - 1e-9)
                                  : floor(steps + 1e-9) + (grid->mode == MIDDLE ? 0.5 : 0);
    return tx_as_stored(inquiry, grid->origin + steps * grid->step);
}

struct grid_search {
    const struct tx_inquiry *inquiry;
    struct tx_tones tones;
    double rmse;
    struct grid best;
};

/* A value halfway between two levels may have gone to either. */
static double grid_error(const struct tx_inquiry *inquiry, const struct grid *grid, double from,
                         double to)
{
    double level = on_grid(inquiry, grid, from);
    bool tied =
        grid->mode == NEAREST && fabs(fabs(from - level) - grid->step / 2) < 1e-6 * grid->step;
    return tied && fabs(to - (2 * from - level)) < fabs(to - level) ? to - (2 * from - level)
                                                                    : to - level;
}

static void try_grid(struct grid_search *search, struct grid grid)
{
    const struct tx_tone *tone = search->tones.list, *end = tone + search->tones.count;
    for (; tone < end && grid.squares < search->best.squares; tone++) {
        double error = grid_error(search->inquiry, &grid, tone->from, tone->to);
        grid.squares += tone->weight * error * error;
    }
    search->best = grid.squares < search->best.squares ? grid : search->best;
}

static void try_step(struct grid_search *search, double origin, double step)
{
    if (step > 0.9 * search->rmse && step < 64 * search->rmse &&
        step > 1.5 * search->inquiry->expected->step)
        for (enum grid_mode mode = 0; mode < UNIFORM_MODES; mode++)
            try_grid(search, (struct grid){mode, step, origin, 0});
}

/* The usual gap between ACTUAL's levels, made exact by the number of them up to the highest. */
static double usual_gap(const struct tx_tones *tones)
{
    double values[TX_MOST_TONES];
    for (int i = 0; i < tones->count; i++)
        values[i] = fabs(tones->list[i].to);
    qsort(values, tones->count, sizeof *values, tx_by_value);
    int gaps = 0;
    double highest = values[tones->count - 1];
    for (int i = 1; i < tones->count; i++)
        if (values[i] > values[i - 1])
            values[gaps++] = values[i] - values[i - 1];
    qsort(values, gaps, sizeof *values, tx_by_value);
    return gaps ? highest / rint(highest / values[gaps / 4]) : 0;
}

static void try_usual_grids(struct grid_search *search)
{
    double full = search->inquiry->pair->full, unit = search->inquiry->expected->step;
    const double *range = search->inquiry->ranges[TX_EXPECTED];
    try_grid(search, (struct grid){.mode = TO_SINGLE});
    try_grid(search, (struct grid){.mode = TO_HALF});
    for (int power = -40; power <= 32; power++) {
        try_step(search, 0, ldexp(1, power));
        try_step(search, 0, power > 0 ? full / (ldexp(1, power) - 1) : pow(10, power + 4));
    }
    for (int n = 2; n <= 256; n++) {
        try_step(search, 0, n * (unit > 0 ? unit : 1));
        try_step(search, 0, full / n);
        try_step(search, range[0], (range[1] - range[0]) / n);
    }
    try_step(search, 0, usual_gap(&search->tones));
}

static json_t *grid_cause(const struct grid *grid)
{
    static const char *const names[] = {"nearest", "down", "middle", "up", "f16", "f32"};
    const char *hint = "The values passed through a narrower type on the way, such as 8 bits or "
                       "half floats.";
    json_t *parameters = json_pack("{s:s}", "mode", names[grid->mode]);
    if (grid->mode >= UNIFORM_MODES)
        return tx_cause("rounding", parameters, hint, "values were rounded to %s",
                        names[grid->mode]);
    json_object_set_new(parameters, "step", tx_rounded(grid->step, 6));
    return tx_cause("rounding", parameters, hint, "values were %s to steps of %g",
                    grid->mode == DOWN ? "truncated" : "rounded", grid->step);
}

bool tx_fit_grid(const struct tx_inquiry *inquiry, const struct tx_guess *base, int,
                 struct tx_guess *next)
{
    struct grid_search search = {.inquiry = inquiry};
    tx_pick_tones(inquiry, base, &search.tones);
    if (search.tones.count < FEWEST_ROUNDED || base->blurred)
        return false;
    double weights = 0, error = tx_tone_error(&search.tones);
    for (int i = 0; i < search.tones.count; i++)
        weights += search.tones.list[i].weight;
    search.rmse = sqrt(error / weights);
    search.best.squares = error / 3;
    try_usual_grids(&search);
    if (!(search.best.squares < error / 3))
        return false;
    for (size_t i = 0; i < tx_sample_count(inquiry); i++) {
        double from = base->predicted[i], to = inquiry->observed[i];
        double residual = grid_error(inquiry, &search.best, from, to);
        bool spared = (int)(i / TX_PLANE) % inquiry->channels == inquiry->alpha && from == to;
        next->predicted[i] = spared || !isfinite(to) ? from : to - residual;
    }
    next->handicap += HANDICAP / 10;
    next->cause = grid_cause(&search.best);
    return true;
}
