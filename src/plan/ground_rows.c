#include "plan/ground_rows.h"

#include "base/matrix.h"
#include "meta/geo/ground.h"

#include <stdlib.h>

enum {
    PROJECTED_ROWS = 256, /* PROJ is asked about this many, and the others lie between */
    PROBES = 64,          /* along a row that leaves the globe */
};

typedef double row_terms[TX_MATRIX_TERMS][4];

struct scanner {
    struct tx_ground ground;
    double to_source[9];
    int width, height;
};

/* `place` runs from -1 to 1. */
static bool matrix_at(const struct scanner *self, double place, double y, double matrix[4])
{
    double x = (place + 1) / 2 * self->width, here[2], next[2], metres[4], steps[2][2];
    tx_matrix_apply(self->to_source, x, y, here);
    if (!tx_ground_metres(&self->ground, here[0], here[1], metres))
        return false;
    for (int a = 0; a < 2; a++) {
        tx_matrix_apply(self->to_source, x + !a, y + a, next);
        steps[a][0] = metres[0] * (next[0] - here[0]) + metres[1] * (next[1] - here[1]);
        steps[a][1] = metres[2] * (next[0] - here[0]) + metres[3] * (next[1] - here[1]);
    }
    double scale =
        self->ground.height_unit / (steps[0][0] * steps[1][1] - steps[1][0] * steps[0][1]);
    matrix[0] = steps[1][1] * scale;
    matrix[1] = -steps[0][1] * scale;
    matrix[2] = steps[1][0] * scale;
    matrix[3] = -steps[0][0] * scale;
    return isfinite(scale);
}

/* The polynomials through Chebyshev's nodes between two places, by Newton's divided differences. */
static bool fit_span(const struct scanner *self, double y, double low, double high, row_terms terms)
{
    double nodes[TX_MATRIX_TERMS];
    for (int k = 0; k < TX_MATRIX_TERMS; k++) {
        nodes[k] = (low + high + (high - low) * cos(M_PI * (k + 0.5) / TX_MATRIX_TERMS)) / 2;
        if (!matrix_at(self, nodes[k], y, terms[k]))
            return false;
    }
    for (int i = 0; i < 4; i++) {
        for (int order = 1; order < TX_MATRIX_TERMS; order++)
            for (int k = TX_MATRIX_TERMS - 1; k >= order; k--)
                terms[k][i] = (terms[k][i] - terms[k - 1][i]) / (nodes[k] - nodes[k - order]);
        for (int node = TX_MATRIX_TERMS - 2; node >= 0; node--)
            for (int k = node; k < TX_MATRIX_TERMS - 1; k++)
                terms[k][i] -= nodes[node] * terms[k + 1][i];
    }
    return true;
}

static bool fit_row(const struct scanner *self, int row, row_terms terms)
{
    if (fit_span(self, row + 0.5, -1, 1, terms))
        return true;
    double low = 1, high = -1, matrix[4];
    for (int i = 0; i <= PROBES; i++) {
        double place = 2.0 * i / PROBES - 1;
        if (matrix_at(self, place, row + 0.5, matrix)) {
            low = fmin(low, place);
            high = place;
        }
    }
    return low < high && fit_span(self, row + 0.5, low, high, terms);
}

/* Round a pole, north lies every way. */
static bool north_swings(const struct scanner *self)
{
    double middle[4], edge[4];
    if (!matrix_at(self, 0, self->height / 2.0, middle))
        return true;
    for (int corner = 0; corner < 4; corner++) {
        if (!matrix_at(self, corner & 1 ? 1 : -1, corner & 2 ? self->height : 0, edge))
            return true;
        double along = middle[2] * edge[2] + middle[3] * edge[3],
               across = middle[2] * edge[3] - middle[3] * edge[2];
        if (fabs(atan2(across, along)) > M_PI / 4)
            return true;
    }
    return false;
}

static void fill_between(row_terms *rows, int first, int last, int from, int to)
{
    for (int row = first; row < last; row++) {
        double share = from == to ? 0 : (double)(row - from) / (to - from);
        for (int k = 0; k < TX_MATRIX_TERMS; k++)
            for (int i = 0; i < 4; i++)
                rows[row][k][i] = rows[from][k][i] + share * (rows[to][k][i] - rows[from][k][i]);
    }
}

static bool fit_rows(const struct scanner *self, row_terms *rows)
{
    int stride = self->ground.kind == TX_GROUND_PROJECTED
                     ? (int)tx_divide_up(self->height, PROJECTED_ROWS)
                     : 1;
    int known = -1;
    for (int next = 0; next < self->height - 1 + stride; next += stride) {
        int row = TX_MIN(next, self->height - 1);
        if (!fit_row(self, row, rows[row]))
            continue;
        fill_between(rows, known + 1, row, known < 0 ? row : known, row);
        known = row;
    }
    if (known >= 0)
        fill_between(rows, known + 1, self->height, known, known);
    return known >= 0;
}

/* Less than a float can show. */
static bool is_constant(row_terms terms)
{
    double sizes[2] = {0};
    for (int k = 0; k < TX_MATRIX_TERMS; k++)
        for (int i = 0; i < 4; i++)
            sizes[k > 0] += fabs(terms[k][i]);
    return sizes[1] < 0x1p-24 * sizes[0];
}

bool tx_find_ground_rows(const struct tx_plan *plan, bool needs_north, struct tx_ground_rows *rows,
                         struct tx_error *err)
{
    struct scanner self = {.width = plan->image.width, .height = plan->image.height};
    *rows = (struct tx_ground_rows){1, calloc(self.height, sizeof *rows->rows)};
    if (!rows->rows)
        return tx_fail_memory(err);
    if (!plan->has_matrix || !tx_matrix_invert(plan->matrix, self.to_source))
        return tx_fail(err,
                       "the ground size of a texel is unknown after a map; give it with --spacing");
    if (!tx_ground_open(&self.ground, plan->image.metadata, plan->path, err))
        return false;
    self.ground.grid_north =
        self.ground.kind == TX_GROUND_PROJECTED && (!needs_north || north_swings(&self));
    bool fitted = fit_rows(&self, rows->rows);
    tx_ground_close(&self.ground);
    if (!fitted)
        return tx_fail(
            err,
            "its georeferencing gives a texel no area on the ground; give its size with --spacing");
    if (needs_north && self.ground.grid_north)
        tx_notice(plan->path,
                  "true north turns too far across this map, so the light is set by the map's top");
    for (int row = 0; row < self.height; row++)
        rows->terms = is_constant(rows->rows[row]) ? rows->terms : TX_MATRIX_TERMS;
    return true;
}
