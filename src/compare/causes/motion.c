/* Shift and scale: a search over whole texels, then Gauss-Newton steps on a blurred grey image. */
#define TX_PRECISE 1
#include "compare/causes/inquiry.h"
#include "kernels/filters.h"

enum {
    REACH = 48, /* of the search, in texels */
    OFFSETS = 2 * REACH + 1,
    AREA = TX_PATCH + 2 * REACH,
    VOTERS = 16,
    MOST_SPREAD = 24, /* the most that a scale moves the edges against the centre */
    SOURCE = 56,      /* holds a patch at any scale, with the taps around it */
    GREY = -1,
    MOST_STEPS = 10,
};
static_assert(VOTERS * OFFSETS * OFFSETS + AREA * AREA <= TX_MOTION_SCRATCH, "too little scratch");

#define MOST_SLOPE 0.2

/* What is at `x` in ACTUAL was at x - shift - slope × (x - centre). */
struct motion {
    double shift[2], slope[2];
    bool linear; /* else cubic */
    double residual;
};

struct fitting {
    const struct tx_inquiry *inquiry;
    const struct tx_layout *layout;
    int size[2], greyed;
    double pivot; /* a typical value, which sums do better without */
};

static double source_at(const struct fitting *self, int x, int y, int channel)
{
    if (channel != GREY)
        return tx_laid_out(self->inquiry, self->layout, x, y, channel);
    double sum = 0;
    for (int c = 0; c < self->greyed; c++)
        sum += tx_laid_out(self->inquiry, self->layout, x, y, c);
    return sum - self->pivot;
}

static double observed_grey(const struct fitting *self, int patch, int i)
{
    const struct tx_inquiry *inquiry = self->inquiry;
    double sum = 0;
    for (int c = 0; c < self->greyed; c++)
        sum += inquiry->observed[((size_t)patch * inquiry->channels + c) * TX_PLANE + i];
    return sum - self->pivot;
}

static double from_centre(const struct fitting *self, int axis, double texel)
{
    return texel + 0.5 - self->size[axis] / 2.0;
}

static double displacement(const struct fitting *self, const struct motion *motion, int axis,
                           double texel)
{
    return motion->shift[axis] + motion->slope[axis] * from_centre(self, axis, texel);
}

struct taps {
    int origin, length; /* of the source that a patch needs */
    int first[TX_PATCH];
    double weights[TX_PATCH][4];
};

static void plan_taps(const struct fitting *self, const struct motion *motion, int axis, int start,
                      struct taps *taps)
{
    for (int i = 0; i < TX_PATCH; i++) {
        double at = start + i - displacement(self, motion, axis, start + i), t = at - floor(at);
        for (int k = 0; k < 4; k++)
            taps->weights[i][k] =
                tx_filter_weight(motion->linear ? TX_LINEAR : TX_CUBIC, k - 1 - t);
        taps->origin = i ? taps->origin : (int)floor(at) - 1;
        taps->first[i] = (int)floor(at) - 1 - taps->origin;
    }
    taps->length = taps->first[TX_PATCH - 1] + 4;
}

static double interpolate(const struct taps *taps, int i, const double *line, ptrdiff_t stride)
{
    double sum = 0;
    for (int k = 0; k < 4; k++)
        sum += taps->weights[i][k] ? taps->weights[i][k] * line[(taps->first[i] + k) * stride] : 0;
    return sum;
}

static void render(const struct fitting *self, const struct motion *motion, int patch, int channel,
                   double *plane)
{
    struct taps across, down;
    plan_taps(self, motion, 0, self->inquiry->patches[patch].x, &across);
    plan_taps(self, motion, 1, self->inquiry->patches[patch].y, &down);
    double line[SOURCE] = {0}, rows[SOURCE * TX_PATCH] = {0};
    for (int y = 0; y < down.length; y++) {
        for (int x = 0; x < across.length; x++)
            line[x] = source_at(self, across.origin + x, down.origin + y, channel);
        for (int x = 0; x < TX_PATCH; x++)
            rows[y * TX_PATCH + x] = interpolate(&across, x, line, 1);
    }
    const struct tx_patch *place = &self->inquiry->patches[patch];
    for (int y = 0; y < TX_PATCH; y++)
        for (int x = 0; x < TX_PATCH; x++)
            plane[y * TX_PATCH + x] = place->x + x < self->size[0] && place->y + y < self->size[1]
                                          ? interpolate(&down, y, rows + x, TX_PATCH)
                                          : NAN;
}

enum { ONE, VALUE, ALONG_X, ALONG_Y, SPREAD_X, SPREAD_Y, TERMS, TARGET = SPREAD_X };

static double derivative(const struct fitting *self, const double *plane, int i, int axis)
{
    int stride = axis ? TX_PATCH : 1, place = axis ? i / TX_PATCH : i % TX_PATCH;
    if (self->size[axis] < 3)
        return 0;
    return place > 0 && place < TX_PATCH - 1 ? (plane[i + stride] - plane[i - stride]) / 2 : NAN;
}

static void regress_patch(const struct fitting *self, const struct motion *motion, int patch,
                          struct tx_regression *regression)
{
    double moved[TX_PLANE], planes[TARGET + 1][TX_PLANE], blurred[TARGET + 1][TX_BLURRED];
    render(self, motion, patch, GREY, moved);
    for (int i = 0; i < TX_PLANE; i++) {
        double terms[] = {1, moved[i], derivative(self, moved, i, 0), derivative(self, moved, i, 1),
                          observed_grey(self, patch, i)};
        bool known = isfinite(terms[VALUE] + terms[ALONG_X] + terms[ALONG_Y] + terms[TARGET]);
        for (int term = 0; term <= TARGET; term++)
            planes[term][i] = known ? terms[term] : 0;
    }
    for (int term = 0; term <= TARGET; term++)
        tx_blur_plane(planes[term], blurred[term]);
    const struct tx_patch *place = &self->inquiry->patches[patch];
    for (int i = 0; i < TX_BLURRED; i++) {
        int x = place->x + 2 * (i % (TX_PATCH / 2)), y = place->y + 2 * (i / (TX_PATCH / 2));
        double terms[] = {blurred[ONE][i],
                          blurred[VALUE][i],
                          blurred[ALONG_X][i],
                          blurred[ALONG_Y][i],
                          blurred[ALONG_X][i] * from_centre(self, 0, x),
                          blurred[ALONG_Y][i] * from_centre(self, 1, y)};
        tx_regression_add(regression, terms, blurred[TARGET][i], place->weight);
    }
}

/* One step, with a free gain and offset. Gives how far it moved any texel. */
static double improve(const struct fitting *self, struct motion *motion, bool scales)
{
    struct tx_regression regression = {.unknowns = scales ? TERMS : SPREAD_X};
    for (int patch = 0; patch < self->inquiry->patch_count; patch++)
        regress_patch(self, motion, patch, &regression);
    double solution[TERMS] = {0}, furthest = 0;
    motion->residual = tx_regression_solve(&regression, solution) / regression.products[ONE][ONE];
    for (int axis = 0; axis < 2; axis++) {
        double half = self->size[axis] / 2.0, shift = -solution[ALONG_X + axis] / solution[VALUE];
        double spread = -solution[SPREAD_X + axis] / solution[VALUE] * half;
        if (!isfinite(shift + spread))
            return 0;
        motion->shift[axis] += TX_CLAMP(shift, -1.5, 1.5);
        motion->slope[axis] += TX_CLAMP(spread, -2, 2) / half;
        motion->slope[axis] = TX_CLAMP(motion->slope[axis], -MOST_SLOPE, MOST_SLOPE);
        furthest = fmax(furthest, fabs(shift) + fabs(spread));
    }
    return furthest;
}

static void refine(const struct fitting *self, struct motion *motion, bool scales)
{
    double before = INFINITY;
    for (int step = 0; step < MOST_STEPS && improve(self, motion, scales) > 0.004; step++) {
        if (step > 1 && motion->residual > 0.98 * before)
            break;
        before = motion->residual;
    }
}

/* The source around a patch, without holes. */
static void read_area(const struct fitting *self, const struct tx_patch *patch, float *area)
{
    double first = NAN, last = 0;
    for (int i = 0; i < AREA * AREA; i++) {
        int x = patch->x - REACH + i % AREA, y = patch->y - REACH + i / AREA;
        double value = source_at(self, TX_CLAMP(x, 0, self->size[0] - 1),
                                 TX_CLAMP(y, 0, self->size[1] - 1), GREY);
        first = isfinite(first) ? first : value;
        last = isfinite(value) ? value - first : last;
        area[i] = (float)last;
    }
}

/* The variance of a patch's difference at each whole shift, relative to its mean over them all,
 * so that every patch has one vote. */
static void vote(const struct fitting *self, int patch, float *area, float *costs)
{
    read_area(self, &self->inquiry->patches[patch], area);
    float values[TX_PLANE], first = NAN;
    int places[TX_PLANE], count = 0;
    for (int i = 0; i < TX_PLANE; i += 11) {
        float value = (float)observed_grey(self, patch, i);
        first = isfinite(first) ? first : value;
        values[count] = value - first;
        places[count] = i / TX_PATCH * AREA + i % TX_PATCH;
        count += isfinite(value) != 0;
    }
    double total = 0;
    for (int y = 0; y < OFFSETS; y++) {
        float sums[OFFSETS] = {0}, squares[OFFSETS] = {0};
        for (int i = 0; i < count; i++) {
            const float *row = area + places[i] + y * AREA;
            for (int x = 0; x < OFFSETS; x++) {
                sums[x] += values[i] - row[x];
                squares[x] += (values[i] - row[x]) * (values[i] - row[x]);
            }
        }
        for (int x = 0; x < OFFSETS; x++)
            total += costs[y * OFFSETS + x] = squares[x] - sums[x] * sums[x] / (float)count;
    }
    for (int i = 0; i < OFFSETS * OFFSETS; i++)
        costs[i] =
            total > 0 && total < INFINITY ? (float)(costs[i] / total * OFFSETS * OFFSETS) : 0;
}

struct ballot {
    int count;
    const struct tx_patch *voters[VOTERS];
    const float *costs;
};

/* Of equal costs, the least motion wins. */
static void consider(const struct fitting *self, const struct ballot *ballot, struct motion motion,
                     struct motion *best)
{
    motion.residual =
        1e-4 * (fabs(motion.shift[0]) + fabs(motion.shift[1]) +
                fabs(motion.slope[0]) * self->size[0] + fabs(motion.slope[1]) * self->size[1]);
    for (int i = 0; i < ballot->count && motion.residual < best->residual; i++) {
        const struct tx_patch *patch = ballot->voters[i];
        double x = REACH + 0.5 - displacement(self, &motion, 0, patch->x + TX_PATCH / 2.0);
        double y = REACH + 0.5 - displacement(self, &motion, 1, patch->y + TX_PATCH / 2.0);
        bool inside = x >= 0 && y >= 0 && x < OFFSETS && y < OFFSETS;
        motion.residual += inside ? ballot->costs[(i * OFFSETS + (int)y) * OFFSETS + (int)x] : 1;
    }
    *best = motion.residual < best->residual ? motion : *best;
}

/* Scales are tried about the centre and about the corner. */
static void search(const struct fitting *self, struct motion *shifted, struct motion *scaled)
{
    const struct tx_inquiry *inquiry = self->inquiry;
    struct ballot ballot = {.count = TX_MIN(VOTERS, inquiry->patch_count),
                            .costs = inquiry->scratch + AREA * AREA};
    for (int i = 0; i < ballot.count; i++) {
        int patch = (2 * i + 1) * inquiry->patch_count / (2 * ballot.count);
        ballot.voters[i] = &inquiry->patches[patch];
        vote(self, patch, inquiry->scratch, inquiry->scratch + AREA * AREA + i * OFFSETS * OFFSETS);
    }
    int reach[2], spread[2];
    for (int axis = 0; axis < 2; axis++) {
        reach[axis] = TX_MIN(REACH, self->size[axis] / 3);
        spread[axis] = TX_MIN(MOST_SPREAD, (int)(MOST_SLOPE * self->size[axis] / 2));
    }
    *shifted = *scaled = (struct motion){.residual = INFINITY};
    for (int y = -reach[1]; y <= reach[1]; y++)
        for (int x = -reach[0]; x <= reach[0]; x++)
            consider(self, &ballot, (struct motion){.shift = {x, y}}, shifted);
    for (int y = -spread[1]; y <= spread[1]; y++)
        for (int x = -spread[0]; x <= spread[0]; x++)
            for (int corner = 0; corner < 2; corner++)
                consider(
                    self, &ballot,
                    (struct motion){.shift = {corner * x, corner * y},
                                    .slope = {2.0 * x / self->size[0], 2.0 * y / self->size[1]}},
                    scaled);
    *scaled = shifted->residual < 0.8 * scaled->residual ? *shifted : *scaled;
}

static double spread_of(const struct fitting *self, const struct motion *motion)
{
    return fmax(fabs(motion->slope[0]) * self->size[0], fabs(motion->slope[1]) * self->size[1]) / 2;
}

static double tidy(double shift)
{
    return (fabs(shift - rint(shift)) < 0.004 ? rint(shift) : rint(shift * 1000) / 1000) + 0.0;
}

static json_t *motion_cause(const struct fitting *self, const struct motion *motion, bool scales)
{
    double dx = motion->shift[0], dy = motion->shift[1];
    json_t *parameters = json_pack("{s:o, s:o}", "dx", tx_rounded(dx, 6), "dy", tx_rounded(dy, 6));
    if (!scales)
        return tx_cause("shift", parameters,
                        dx == rint(dx) && dy == rint(dy)
                            ? "An index or an origin is off: check the kernel's radius, a crop's "
                              "corner, and counting from 0 or 1."
                            : "A texel's centre is at i + 0.5: the half was left out or added "
                              "twice, as in tex2D(t, x, y) for tex2D(t, x + 0.5f, y + 0.5f).",
                        "moved by dx %g, dy %g texels", dx, dy);
    double x = 1 / (1 - motion->slope[0]), y = 1 / (1 - motion->slope[1]);
    json_object_set_new(parameters, "scale_x", tx_rounded(x, 7));
    json_object_set_new(parameters, "scale_y", tx_rounded(y, 7));
    return tx_cause(
        "scale", parameters,
        "Corners were aligned instead of centres: (n - 1) / (m - 1) for n / m, as with "
        "align_corners=True.",
        "scaled by %.5f x %.5f; dx runs from %.2f to %.2f texels, dy from %.2f to %.2f", x, y,
        displacement(self, motion, 0, 0), displacement(self, motion, 0, self->size[0] - 1),
        displacement(self, motion, 1, 0), displacement(self, motion, 1, self->size[1] - 1));
}

static void clip_overshoot(const struct tx_inquiry *inquiry, double *samples)
{
    enum tx_type type = inquiry->expected->raster.meant.type;
    double low = tx_type_lowest(type), high = tx_type_highest(type);
    for (size_t i = 0; inquiry->actual.step > 0 && i < tx_sample_count(inquiry); i++)
        samples[i] = isfinite(samples[i]) ? TX_CLAMP(samples[i], low, high) : NAN;
}

bool tx_fit_motion(const struct tx_inquiry *inquiry, const struct tx_guess *base, int,
                   struct tx_guess *next)
{
    struct fitting self = {inquiry,
                           &base->layout,
                           {inquiry->actual.width, inquiry->actual.height},
                           TX_MIN(inquiry->channels, 4),
                           0};
    for (int i = 0; i < inquiry->patch_count && self.pivot == 0; i++) {
        double value = source_at(&self, inquiry->patches[i].x, inquiry->patches[i].y, GREY);
        self.pivot = isfinite(value) ? value : 0;
    }
    struct motion shifted, scaled;
    search(&self, &shifted, &scaled);
    refine(&self, &shifted, false);
    refine(&self, &scaled, true);
    bool scales = scaled.residual < shifted.residual / 2 && spread_of(&self, &scaled) > 0.04;
    struct motion motion = scales ? scaled : shifted;
    if (!scales && fmax(fabs(motion.shift[0]), fabs(motion.shift[1])) < 0.015)
        return false;

    struct motion softer = motion;
    softer.linear = true;
    refine(&self, &softer, scales);
    motion = softer.residual < motion.residual ? softer : motion;
    for (int axis = 0; axis < 2; axis++)
        motion.shift[axis] = tidy(motion.shift[axis]);
    for (int plane = 0; plane < tx_plane_count(inquiry); plane++)
        render(&self, &motion, plane / inquiry->channels, plane % inquiry->channels,
               next->predicted + (size_t)plane * TX_PLANE);
    clip_overshoot(inquiry, next->predicted);
    next->moved = next->blurred = true;
    next->penalty *= 1.2;
    next->cause = motion_cause(&self, &motion, scales);
    return true;
}
