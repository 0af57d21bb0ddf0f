#include "run/book.h"

#include <stdlib.h>

static bool open_path(struct tx_book *book, int path_index, int first_index, struct tx_error *err)
{
    struct tx_file **kept = book->spooled ? &book->spooled[path_index] : NULL;
    tx_file_release(book->file);
    book->file = kept && *kept ? tx_file_retain(*kept) : NULL;
    book->path_index = path_index;
    book->first_index = first_index;
    if (!book->file && !tx_file_open(book->paths[path_index], book->bare, book->recipe, book->temp,
                                     &book->file, err))
        return false;
    if (kept && !*kept && book->file->spooled)
        *kept = tx_file_retain(book->file);
    return true;
}

bool tx_book_open(struct tx_book *book, struct tx_error *err)
{
    book->page_count = 0;
    if (book->path_count > 1) {
        book->spooled = (struct tx_file **)calloc(book->path_count, sizeof(struct tx_file *));
        if (!book->spooled)
            return tx_fail_memory(err);
    }
    for (int i = 0; i < book->path_count; i++) {
        if ((i > 0 || !book->file) && !open_path(book, i, book->page_count, err))
            return false;
        if (book->path_count > 1 && book->recipe->projection && book->file->page_count == 1)
            return tx_fail_usage(err,
                                 "--project reduces the pages of each input, and this has one; to "
                                 "project a stack of files, pipe them: texel copy --stack FILES "
                                 "--format tiff -o - | texel copy --project HOW - -o OUTPUT") ||
                   tx_blame(err, book->paths[i]);
        book->page_count += book->only_leaf < 0 ? tx_file_leaves(book->file) : 1;
        if (book->page_count > TX_MAX_PAGES)
            return tx_fail(err, "the stack is past the limit of 1,000,000 pages");
    }
    if (book->only_leaf >= tx_file_leaves(book->file))
        return tx_fail(err, "it changed while it was being read");
    return true;
}

bool tx_book_open_file(struct tx_book *book, const char *const *path,
                       const struct tx_recipe *recipe, const struct tx_settings *settings,
                       struct tx_error *err)
{
    *book = (struct tx_book){.recipe = recipe,
                             .memory = settings->memory,
                             .temp = settings->temp,
                             .paths = path,
                             .path_count = 1,
                             .only_leaf = -1};
    return tx_book_open(book, err);
}

void tx_book_close(struct tx_book *book)
{
    tx_file_release(book->file);
    for (int i = 0; book->spooled && i < book->path_count; i++)
        tx_file_release(book->spooled[i]);
    free((void *)book->spooled);
    book->file = NULL;
    book->spooled = NULL;
}

struct tx_book tx_book_of_sheet(const struct tx_book *whole, const struct tx_sheet *sheet)
{
    return (struct tx_book){.recipe = whole->recipe,
                            .memory = whole->memory,
                            .temp = whole->temp,
                            .path_count = 1,
                            .only_leaf = sheet->leaf,
                            .page_count = 1,
                            .file = tx_file_retain(sheet->file)};
}

bool tx_book_turn_to(struct tx_book *book, int index, int *leaf, struct tx_error *err)
{
    if (index < book->first_index && !open_path(book, 0, 0, err))
        return false;
    while (book->only_leaf < 0 && index >= book->first_index + tx_file_leaves(book->file)) {
        if (book->path_index + 1 == book->path_count)
            return tx_fail(err, "it changed while it was being read");
        if (!open_path(book, book->path_index + 1, book->first_index + tx_file_leaves(book->file),
                       err))
            return false;
    }
    *leaf = book->only_leaf < 0 ? index - book->first_index : book->only_leaf;
    return true;
}

bool tx_book_open_sheet(struct tx_book *book, int index, const struct tx_request *request,
                        struct tx_treatment treatment, struct tx_sheet *sheet, struct tx_error *err)
{
    int leaf;
    return tx_book_turn_to(book, index, &leaf, err) &&
           (tx_sheet_open(sheet, book->file, leaf, book->recipe, request, treatment, err) ||
            tx_blame(err, book->file->input.path));
}
