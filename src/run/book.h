/* A book: the output pages that one or more input files give, in order. */
#pragma once

#include "run/settings.h"
#include "run/sheet.h"

struct tx_book {
    const struct tx_recipe *recipe;
    size_t memory;    /* its share of the budget */
    const char *temp; /* where to spill */

    const char *const *paths;
    int path_count;
    bool bare;     /* the files are known to have no sidecars */
    int only_leaf; /* of a single file, or -1 for all */

    int page_count;

    /* One file is open at a time, so that a stack of thousands needs few descriptors. */
    struct tx_file *file;
    int path_index, first_index;
    struct tx_file **spooled; /* by path: those that cannot be opened again */
};

/* Opens a book of one file, with the whole of the memory budget. `path` must outlive it. */
bool tx_book_open_file(struct tx_book *book, const char *const *path,
                       const struct tx_recipe *recipe, const struct tx_settings *settings,
                       struct tx_error *err);

/* Counts the pages of a book whose fields down to `only_leaf` are set, and `file` if the first
 * is open already. Close it even after a failure. */
bool tx_book_open(struct tx_book *book, struct tx_error *err);
void tx_book_close(struct tx_book *book);

/* A book of just the page that a sheet holds. */
struct tx_book tx_book_of_sheet(const struct tx_book *whole, const struct tx_sheet *sheet);

/* Makes book->file the file of page `index`, and gives its leaf. Cheapest in order. */
bool tx_book_turn_to(struct tx_book *book, int index, int *leaf, struct tx_error *err);

/* Opens page `index`: see tx_sheet_open. */
bool tx_book_open_sheet(struct tx_book *book, int index, const struct tx_request *request,
                        struct tx_treatment treatment, struct tx_sheet *sheet,
                        struct tx_error *err);
