/* Sharper or softer: one side is the other under a symmetric kernel, which is fitted as a sum of
 * boxes. */
#include "compare/causes/inquiry.h"

enum { NEAR_BOXES = 8, TABLE = TX_PATCH + 1, FEWEST_SAMPLES = 100 };

static const int radii[][2] = {{1, 1}, {1, 0}, {0, 1}, {2, 0}, {0, 2}, {2, 1},
                               {1, 2}, {2, 2}, {3, 3}, {4, 4}, {6, 6}};

/* The sums of all samples above and to the left of each corner, and how many are unknown. */
struct table {
    double pivot, sums[TABLE * TABLE], holes[TABLE * TABLE];
};

struct kernel {
    int boxes;
    double weights[TX_COUNT(radii)];
    double remaining; /* share of the difference */
    bool softens;
};

static void fill_table(const double *plane, struct table *table)
{
    *table = (struct table){.pivot = NAN};
    for (int y = 0; y < TX_PATCH; y++) {
        double sum = 0, holes = 0;
        for (int x = 0; x < TX_PATCH; x++) {
            double value = plane[y * TX_PATCH + x];
            table->pivot = isfinite(table->pivot) ? table->pivot : value;
            sum += isfinite(value) ? value - table->pivot : 0;
            holes += !isfinite(value);
            int corner = (y + 1) * TABLE + x + 1;
            table->sums[corner] = table->sums[corner - TABLE] + sum;
            table->holes[corner] = table->holes[corner - TABLE] + holes;
        }
    }
}

static double box_sum(const double *table, int x, int y, const int radius[2])
{
    int left = x - radius[0], right = x + radius[0] + 1;
    int top = (y - radius[1]) * TABLE, bottom = (y + radius[1] + 1) * TABLE;
    return table[bottom + right] - table[bottom + left] - table[top + right] + table[top + left];
}

/* Each box's mean less the sample at its centre. False where the largest lacks a sample. */
static bool read_boxes(const struct table *table, const double *plane, int i, int boxes,
                       double *terms)
{
    int x = i % TX_PATCH, y = i / TX_PATCH, reach = radii[boxes - 1][0];
    if (TX_MIN(x, y) < reach || TX_MAX(x, y) >= TX_PATCH - reach ||
        box_sum(table->holes, x, y, radii[boxes - 1]) > 0)
        return false;
    for (int box = 0; box < boxes; box++)
        terms[box] = box_sum(table->sums, x, y, radii[box]) /
                         ((2 * radii[box][0] + 1) * (2 * radii[box][1] + 1)) -
                     (plane[i] - table->pivot);
    return true;
}

static struct kernel fit_kernel(const struct tx_inquiry *inquiry, const double *from,
                                const double *to)
{
    bool small = TX_MIN(inquiry->actual.width, inquiry->actual.height) < 32;
    struct kernel kernel = {.boxes = small ? NEAR_BOXES : (int)TX_COUNT(radii)};
    struct tx_regression regression = {.unknowns = kernel.boxes};
    struct table table;
    double terms[TX_COUNT(radii)];
    int stride = tx_plane_count(inquiry) > 16 ? 3 : 1;
    for (int plane = 0; plane < tx_plane_count(inquiry); plane++) {
        size_t first = (size_t)plane * TX_PLANE;
        fill_table(from + first, &table);
        for (int i = 0; i < TX_PLANE; i += stride)
            if (isfinite(to[first + i]) && !tx_is_extreme(inquiry, to[first + i]) &&
                read_boxes(&table, from + first, i, kernel.boxes, terms))
                tx_regression_add(&regression, terms, to[first + i] - from[first + i],
                                  tx_plane_weight(inquiry, plane));
    }
    double squares = tx_regression_solve(&regression, kernel.weights);
    kernel.remaining = regression.count < FEWEST_SAMPLES ? 1 : squares / regression.target_squares;
    kernel.softens = regression.products[0][TX_MOST_UNKNOWNS] > 0;
    return kernel;
}

static void apply_kernel(const struct tx_inquiry *inquiry, const struct kernel *kernel,
                         const double *from, double *to)
{
    struct table table;
    double terms[TX_COUNT(radii)];
    for (int plane = 0; plane < tx_plane_count(inquiry);
         plane++, from += TX_PLANE, to += TX_PLANE) {
        fill_table(from, &table);
        for (int i = 0; i < TX_PLANE; i++) {
            bool known = read_boxes(&table, from, i, kernel->boxes, terms);
            to[i] = known ? from[i] : NAN;
            for (int box = 0; known && box < kernel->boxes; box++)
                to[i] += kernel->weights[box] * terms[box];
        }
    }
}

/* That of the Gaussian with the kernel's second moment. */
static double sigma_of(const struct kernel *kernel)
{
    double variance = 0;
    for (int box = 0; box < kernel->boxes; box++)
        for (int axis = 0; axis < 2; axis++)
            variance += kernel->weights[box] * radii[box][axis] * (radii[box][axis] + 1) / 6;
    return sqrt(fabs(variance));
}

/* What a blur of EXPECTED lost cannot be predicted from it, so then ACTUAL is blurred instead.
 * That would also remove noise; but noise has nothing in common with EXPECTED's own detail. */
bool tx_fit_filter(const struct tx_inquiry *inquiry, const struct tx_guess *base, int,
                   struct tx_guess *next)
{
    struct kernel forward = fit_kernel(inquiry, base->predicted, inquiry->observed);
    if (!(forward.remaining < 0.8))
        return false;
    struct kernel backward = forward;
    if (!forward.softens)
        backward = fit_kernel(inquiry, inquiry->observed, base->predicted);
    bool reversed = backward.remaining < forward.remaining && forward.remaining > TX_EXPLAINED / 2;
    const struct kernel *kernel = reversed ? &backward : &forward;
    apply_kernel(inquiry, kernel, reversed ? inquiry->observed : base->predicted, next->predicted);
    for (size_t i = 0; i < tx_sample_count(inquiry); i++)
        next->predicted[i] = reversed
                                 ? inquiry->observed[i] - (next->predicted[i] - base->predicted[i])
                                 : tx_clipped(inquiry, next->predicted[i]);
    const char *direction = forward.softens ? "softer" : "sharper";
    next->moved = true;
    next->penalty *= 1.5;
    next->cause = tx_cause(
        "filter",
        json_pack("{s:s, s:o}", "direction", direction, "sigma", tx_rounded(sigma_of(kernel), 2)),
        forward.softens ? "Another filter was used, such as linear for cubic, or the image was "
                          "resampled twice."
                        : "Another filter was used, or the image was shrunk without antialiasing.",
        "%s, by about a blur of sigma %.2g", direction, sigma_of(kernel));
    return true;
}
