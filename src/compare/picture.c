#include "compare/picture.h"

#include "compare/canvas.h"
#include "compare/overview.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    PANEL_SIDE = 768,
    LEAST_SIDE = 384,  /* that a small image is enlarged to */
    LEAST_WIDTH = 324, /* that the labels need */
    MARGIN = 16,
    TITLE = TX_GLYPH_HEIGHT + 10,
    BAR = 12,
    LEGEND = 10 + BAR + 6 + TX_GLYPH_HEIGHT,
    MOST_RINGS = 24,
    RING = 9,
};

static const uint8_t paper[] = {24, 26, 32}, ink[] = {226, 230, 238};

struct picture {
    struct tx_canvas canvas;
    struct tx_thumbnail thumbnails[TX_ROLES];
    struct tx_discord_map map;
    uint8_t heat[TX_LEVEL_MISSING + 1][3];
    int zoom; /* pixels to a cell */
    struct tx_rect panels[TX_ROLES + 1];
};

/* Side by side, unless the image is much wider than it is high. */
static void lay_out(struct picture *self, int columns, int rows)
{
    self->zoom = (int)tx_divide_up(LEAST_SIDE, TX_MAX(columns, rows));
    int width = TX_MAX(columns * self->zoom, LEAST_WIDTH), height = rows * self->zoom;
    bool stacked = columns > 3 * rows;
    for (int i = 0; i <= TX_ROLES; i++)
        self->panels[i] = (struct tx_rect){
            MARGIN + (stacked ? 0 : i * (width + MARGIN)),
            MARGIN + TITLE + (stacked ? i * (height + TITLE + MARGIN) : 0), width, height};
    self->canvas.width = self->panels[TX_ROLES].x + width + MARGIN;
    self->canvas.height = self->panels[TX_ROLES].y + height + LEGEND + MARGIN;
}

static void draw_cell(struct picture *self, int panel, int x, int y, const uint8_t colour[3])
{
    struct tx_rect place = self->panels[panel];
    tx_fill_rect(&self->canvas,
                 (struct tx_rect){place.x + x * self->zoom, place.y + y * self->zoom, self->zoom,
                                  self->zoom},
                 colour);
}

static void draw_side(struct picture *self, const struct tx_side *side, int role)
{
    const struct tx_thumbnail *thumbnail = &self->thumbnails[role];
    size_t plane = (size_t)thumbnail->width * thumbnail->height;
    int alpha = side->raster.meant.alpha < thumbnail->channels ? side->raster.meant.alpha : -1;
    int colours = alpha > 0 ? alpha : thumbnail->channels;
    for (size_t i = 0; i < plane; i++) {
        int x = (int)(i % thumbnail->width), y = (int)(i / thumbnail->width);
        int opacity = alpha < 0 ? TX_LEVEL_TOP : thumbnail->levels[alpha * plane + i];
        int behind = (x * self->zoom / 8 + y * self->zoom / 8) % 2 ? 100 : 150;
        bool missing = opacity == TX_LEVEL_MISSING;
        uint8_t colour[3];
        for (int c = 0; c < 3; c++) {
            int level =
                colours == 1 || c < colours ? thumbnail->levels[c % colours * plane + i] : 0;
            missing |= level == TX_LEVEL_MISSING;
            colour[c] = (uint8_t)((level * 255 / TX_LEVEL_TOP * opacity +
                                   behind * (TX_LEVEL_TOP - opacity)) /
                                  TX_LEVEL_TOP);
        }
        draw_cell(self, role, x, y, missing ? self->heat[TX_LEVEL_MISSING] : colour);
    }
    char title[64];
    snprintf(title, sizeof title, "%s %dx%d", role == TX_EXPECTED ? "EXPECTED" : "ACTUAL",
             side->width, side->height);
    tx_draw_text(&self->canvas, self->panels[role].x, self->panels[role].y - TITLE, title, ink);
}

static void draw_ring(struct picture *self, int cell)
{
    struct tx_rect place = self->panels[TX_ROLES];
    int x = place.x + cell % self->map.width * self->zoom + self->zoom / 2;
    int y = place.y + cell / self->map.width * self->zoom + self->zoom / 2;
    for (int dy = -RING; dy <= RING; dy++)
        for (int dx = -RING; dx <= RING; dx++)
            if (fabs(hypot(dx, dy) - RING + 0.5) < 0.8)
                tx_fill_rect(&self->canvas, (struct tx_rect){x + dx, y + dy, 1, 1}, ink);
}

/* The scale is one of square roots, so its middle is a quarter. */
static void draw_legend(struct picture *self, double largest, bool has_lone)
{
    struct tx_rect place = self->panels[TX_ROLES];
    int top = place.y + place.height + 10;
    for (int x = 0; x < place.width; x++)
        tx_fill_rect(&self->canvas, (struct tx_rect){place.x + x, top, 1, BAR},
                     self->heat[x < BAR ? 0 : 1 + x * TX_LEVEL_TOP / place.width]);
    for (int mark = 0; mark <= 2; mark++) {
        char text[32];
        int length = snprintf(text, sizeof text, "%.5g", largest * mark * mark / 4);
        tx_draw_text(&self->canvas, place.x + (place.width - length * TX_GLYPH_WIDTH) * mark / 2,
                     top + BAR + 6, text, ink);
    }
    tx_draw_text(&self->canvas, place.x, place.y - TITLE, "DIFFERENCE", ink);
    if (has_lone)
        tx_draw_text(&self->canvas, place.x + place.width - 7 * TX_GLYPH_WIDTH, place.y - TITLE,
                     "NAN INF", self->heat[TX_LEVEL_MISSING]);
}

/* Each cell shows its worst texel. Rings mark a few lone cells, or else the worst. */
static void draw_heat(struct picture *self)
{
    const struct tx_discord *cells = self->map.cells;
    int count = self->map.width * self->map.height, differing = 0, worst = 0;
    double largest = tx_largest_in(&self->map);
    for (int i = 0; i < count; i++) {
        differing += cells[i].differing > 0;
        worst = cells[i].worst > cells[worst].worst ? i : worst;
    }
    for (int i = 0; i < count; i++)
        draw_cell(self, TX_ROLES, i % self->map.width, i / self->map.width,
                  self->heat[tx_heat_level(&cells[i], largest)]);
    for (int i = 0; i < count && self->zoom < RING; i++)
        if (cells[i].differing && (differing <= MOST_RINGS || i == worst))
            draw_ring(self, i);
    draw_legend(self, largest, cells[worst].lone);
}

bool tx_write_picture(const struct tx_pair *pair, const char *path, struct tx_worker *worker,
                      struct tx_error *err)
{
    struct picture self = {0};
    struct tx_rect whole = tx_pair_canvas(pair);
    int cell = (int)tx_divide_up(TX_MAX(whole.width, whole.height), PANEL_SIDE);
    lay_out(&self, (int)tx_divide_up(whole.width, cell), (int)tx_divide_up(whole.height, cell));
    tx_heat_colours(self.heat);
    double window[2];
    tx_choose_window(pair, worker, window);
    self.canvas.rgb = malloc(3 * (size_t)self.canvas.width * self.canvas.height);
    bool ok =
        self.canvas.rgb ? tx_map_discord(pair, cell, worker, &self.map, err) : tx_fail_memory(err);
    for (int role = 0; ok && role < TX_ROLES; role++)
        ok = tx_make_thumbnail(&pair->sides[role], cell, window, pair->full, worker,
                               &self.thumbnails[role], err);
    if (ok) {
        tx_fill_rect(&self.canvas, (struct tx_rect){0, 0, self.canvas.width, self.canvas.height},
                     paper);
        for (int role = 0; role < TX_ROLES; role++)
            draw_side(&self, &pair->sides[role], role);
        draw_heat(&self);
        ok = tx_save_canvas(&self.canvas, path, worker->settings->temp, err);
    }
    for (int role = 0; role < TX_ROLES; role++)
        free(self.thumbnails[role].levels);
    free(self.map.cells);
    free(self.canvas.rgb);
    return ok;
}
