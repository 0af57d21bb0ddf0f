/* Overviews for --pyramid. Each level's samples wait in a temporary file, and the next level is
 * made by halving them. */
#pragma once

#include "input/planned_page.h"

enum { TX_OVERVIEW_TILE = 256 };

/* Starts zeroed. */
struct tx_overviews {
    int level;                  /* being written; 0 is the page itself */
    struct tx_kept_level *kept; /* that level, as far as it has come */
    const struct tx_holds *holds;
    enum tx_filter_id filter;
    bool linear;
};

/* Overviews average, unless a step keeps values apart with mode or nearest. */
void tx_overviews_follow(struct tx_overviews *overviews, const struct tx_request *request);

/* How many halvings it takes for the image to fit one tile. */
int tx_overview_count(const struct tx_image *image, int tile);

/* Starts to keep the output of a planned page, and keeps one chunk of it. */
bool tx_overview_keep(struct tx_overviews *overviews, const struct tx_planned_page *planned,
                      const char *temp, struct tx_error *err);
bool tx_overview_put(struct tx_overviews *overviews, struct tx_rect rect, const uint8_t *samples,
                     struct tx_error *err);

/* Opens a planned page that halves the level that was kept. */
bool tx_overview_open(struct tx_overviews *overviews, struct tx_planned_page *planned,
                      struct tx_error *err);

void tx_overviews_free(struct tx_overviews *overviews);
