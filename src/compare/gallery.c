#include "compare/gallery.h"

#include "base/context.h"
#include "base/path.h"
#include "base/safe/output.h"
#include "compare/canvas.h"
#include "compare/picture.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static bool has_picture(const struct tx_comparison *comparison)
{
    return comparison->verdict != TX_TROUBLE && comparison->paths[0] && comparison->paths[1];
}

static bool draw(struct tx_comparison *comparison, const struct tx_judge *judge, const char *path,
                 struct tx_worker *worker, struct tx_error *err)
{
    return tx_comparison_open(comparison, judge, worker, err) &&
           tx_write_picture(&comparison->pair, path, worker, err);
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* The user did not name this file, so it is replaced only if it is an earlier run's picture. */
static bool make_room(const struct tx_matching *matching, const char *path, size_t memory,
                      struct tx_error *err)
{
    if (!tx_may_write(matching, path, err))
        return false;
    if (exists(path) && !tx_is_saved_canvas(path, memory))
        return tx_fail(err, "it is not a picture that compare drew, so it is not replaced; "
                            "choose another folder with -o");
    return tx_make_parents(path, err);
}

static bool remove_stale(const struct tx_matching *matching, const char *path, size_t memory,
                         struct tx_error *err)
{
    if (!exists(path) || tx_interruption() || tx_is_compared(matching, path))
        return true;
    if (tx_is_saved_canvas(path, memory))
        return unlink(path) == 0 || tx_fail(err, "cannot remove: %s", strerror(errno));
    tx_notice(path, "its pair has no picture this time, but it stays: compare did not draw it");
    return true;
}

bool tx_update_gallery(const struct tx_matching *matching, const struct tx_judge *judge,
                       struct tx_comparison *comparison, const char *folder,
                       struct tx_worker *worker, struct tx_error *err)
{
    const char *name = matching->of_trees ? comparison->name : tx_path_name(comparison->name);
    char *path = tx_format_text("%s%s%.*s.png", folder, *tx_path_name(folder) ? "/" : "",
                                (int)(tx_path_extension(name) - name), name);
    if (!path)
        return tx_fail_memory(err);
    bool wanted =
        has_picture(comparison) && (!matching->of_trees || comparison->verdict == TX_DIFFERENT);
    bool ok = wanted ? make_room(matching, path, judge->memory, err) &&
                           draw(comparison, judge, path, worker, err)
                     : remove_stale(matching, path, judge->memory, err);
    if (!ok)
        tx_name_file(err, path);
    free(path);
    return ok;
}

bool tx_draw_worst(const struct tx_matching *matching, const struct tx_judge *judge,
                   const char *path, struct tx_worker *worker, struct tx_error *err)
{
    for (size_t rank = 0; rank < matching->count; rank++)
        if (has_picture(matching->ranking[rank]))
            return draw(matching->ranking[rank], judge, path, worker, err);
    return true;
}
