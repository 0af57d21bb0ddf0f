#define TX_PRECISE 1
#include "plan/weights.h"

#include "kernels/mode.h"
#include "plan/names.h"
#include "plan/passes.h"

#include <stdlib.h>

/* Distances are counted in units of 1/2m texel, in which every centre is a whole number. */
struct resampling {
    enum tx_filter_id filter;
    enum tx_address address;
    int64_t n, m;
    int64_t unit; /* the distance that is 1 to the filter */
    int taps;
};

static int64_t floor_divide(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

static bool is_box(enum tx_filter_id filter)
{
    return filter == TX_AREA || filter == TX_MODE;
}

/* The first and last texel to which output `x` gives weight. */
static void support(const struct resampling *r, int64_t x, int *low, int *high)
{
    int64_t centre = (2 * x + 1) * r->n, reach = tx_filter_radius(r->filter) * r->unit;
    if (r->filter == TX_NEAREST || (r->n == r->m && tx_filter_interpolates(r->filter))) {
        *low = *high = (int)(centre / (2 * r->m));
    } else if (is_box(r->filter)) {
        *low = (int)(x * r->n / r->m);
        *high = (int)(((x + 1) * r->n - 1) / r->m);
    } else {
        *low = (int)floor_divide(centre - reach - r->m, 2 * r->m) + 1;
        *high = (int)floor_divide(centre + reach - r->m - 1, 2 * r->m);
    }
}

static double weight_of(const struct resampling *r, int64_t i, int64_t x)
{
    if (is_box(r->filter))
        return (double)tx_overlap(i, x, r->n, r->m);
    return tx_filter_weight(r->filter,
                            (double)((2 * i + 1) * r->m - (2 * x + 1) * r->n) / (double)r->unit);
}

/* Outputs this far apart have the same weights. */
static int period_of(const struct resampling *r)
{
    int64_t a = r->n, b = r->m;
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return (int)(r->m / a);
}

/* Under `border`, the texel just outside stands for all beyond it. */
static int rim_of(const struct resampling *r)
{
    return r->address == TX_BORDER && r->filter != TX_NEAREST && !is_box(r->filter);
}

static struct resampling describe(const struct tx_step *step, int a, int n, int m)
{
    struct resampling r = {step->filter,
                           step->address[a],
                           n,
                           m,
                           2 * (int64_t)(step->no_antialias ? m : TX_MAX(n, m)),
                           1};
    for (int x = period_of(&r) - 1; x >= 0; x--) {
        int low, high;
        support(&r, x, &low, &high);
        r.taps = TX_MAX(r.taps, high - low + 1);
    }
    r.taps = TX_MIN(r.taps, n + 2 * rim_of(&r));
    return r;
}

int tx_resize_taps(const struct tx_step *step, int a, int from, int to)
{
    return describe(step, a, from, to).taps;
}

/* Only `wrap` keeps taps outside, as they could not be neighbours otherwise. */
static bool keeps_outside(const struct resampling *r)
{
    return r->address == TX_WRAP && r->taps < r->n;
}

static int first_tap(const struct resampling *r, int x)
{
    int low, high;
    support(r, x, &low, &high);
    return keeps_outside(r) ? low : TX_CLAMP(low, -rim_of(r), (int)r->n + rim_of(r) - r->taps);
}

static void fold_weights(const struct resampling *r, int x, int first, double *weights)
{
    int low, high, n = (int)r->n;
    support(r, x, &low, &high);
    memset(weights, 0, r->taps * sizeof *weights);
    double total = 0;
    for (int i = low; i <= high; i++) {
        int texel = keeps_outside(r) ? i
                    : rim_of(r)      ? TX_CLAMP(i, -1, n)
                                     : tx_address_index(r->address, i, n);
        if (r->address == TX_SKIP && texel == TX_OUTSIDE)
            continue;
        double weight = low == high ? 1 : weight_of(r, i, x);
        weights[texel - first] += weight;
        total += weight;
    }
    for (int t = 0; t < r->taps; t++)
        weights[t] /= total;
}

static bool is_interior(const struct resampling *r, int x)
{
    int low, high;
    support(r, x, &low, &high);
    return low >= 0 && low + r->taps < r->n;
}

/* Gives each output its row of weights, in order of first use, and returns how many there are. */
static int assign_phases(const struct resampling *r, int *phases)
{
    int period = period_of(r), count = 0;
    for (int x = 0; x < r->m; x++)
        phases[x] = x >= period && is_interior(r, x - period) && is_interior(r, x)
                        ? phases[x - period]
                        : count++;
    return count;
}

static bool add_weights(struct tx_pass *pass, const struct resampling *r, int a,
                        struct tx_error *err)
{
    struct tx_axis *axis = &pass->stage.axis[a];
    int *phases = tx_pass_add_table(pass, r->m * sizeof *phases, &axis->phases, err);
    void *table =
        phases ? tx_add_reals(pass, (size_t)assign_phases(r, phases) * r->taps, &axis->weights, err)
               : NULL;
    if (!table)
        return false;
    double *weights = malloc(r->taps * sizeof *weights);
    if (!weights)
        return tx_fail_memory(err);
    phases = (int *)(pass->tables + axis->phases);
    double divisor = pass->stage.store.lowered && a == pass->stage.columns_first ? TX_HEADROOM : 1;
    for (int x = 0, filled = 0; x < r->m; x++) {
        if (phases[x] < filled)
            continue;
        fold_weights(r, x, first_tap(r, x), weights);
        for (int t = 0; t < r->taps; t++)
            tx_sample_set(table, tx_working_type(&pass->stage), (size_t)filled * r->taps + t,
                          weights[t] / divisor);
        filled++;
    }
    free(weights);
    return true;
}

bool tx_add_resize_axis(struct tx_pass *pass, const struct tx_step *step, int a,
                        struct tx_error *err)
{
    struct tx_axis *axis = &pass->stage.axis[a];
    struct resampling r = describe(step, a, axis->size, a ? pass->stage.height : pass->stage.width);
    axis->taps = r.taps;
    int *first = tx_pass_add_table(pass, r.m * sizeof *first, &axis->first, err);
    if (!first)
        return false;
    for (int x = 0; x < r.m; x++)
        first[x] = first_tap(&r, x);
    return pass->stage.kind != TX_STAGE_RESIZE || add_weights(pass, &r, a, err);
}
