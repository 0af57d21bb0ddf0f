/* One HTML page that holds everything: the results, previews, and as many true values as fit. */
#pragma once

#include "compare/matching.h"

/* share/report/ as one text, with this comment where the data goes. */
extern const char tx_report_page[];
#define TX_REPORT_DATA "<!-- data -->"

/* The file takes at most `budget` bytes. */
bool tx_write_report(struct tx_matching *matching, const struct tx_judge *judge, const char *path,
                     size_t budget, struct tx_worker *worker, struct tx_error *err);
