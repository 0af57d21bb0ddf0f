#include "job/overviews.h"

#include "base/io.h"
#include "plan/output.h"

#include <stdlib.h>
#include <unistd.h>

struct tx_kept_level {
    struct tx_page page;
    int fd;
    bool lab_offset;
    const char *path;
    struct tx_palette *palette;
};

int tx_overview_count(const struct tx_image *image, int tile)
{
    int count = 0;
    for (int side = TX_MAX(image->width, image->height); side > tile; side = (side + 1) / 2)
        count++;
    return count;
}

static uint64_t offset_of(const struct tx_image *image, int x, int y)
{
    return y * tx_image_row_size(image) + x * tx_image_texel_size(image);
}

static bool read_level(struct tx_page *page, struct tx_rect rect, uint8_t *dst, size_t pitch,
                       struct tx_error *err)
{
    for (int y = 0; y < rect.height; y++)
        if (!tx_read_at(((struct tx_kept_level *)page)->fd, dst + y * pitch,
                        rect.width * tx_image_texel_size(&page->image),
                        offset_of(&page->image, rect.x, rect.y + y), err))
            return false;
    return true;
}

static void close_level(struct tx_page *page)
{
    struct tx_kept_level *level = (struct tx_kept_level *)page;
    if (level->fd >= 0)
        close(level->fd);
    free(level->palette);
    free(level);
}

void tx_overviews_follow(struct tx_overviews *overviews, const struct tx_request *request)
{
    overviews->filter = TX_AREA;
    for (const struct tx_step *step = request->steps; step < request->steps + request->step_count;
         step++) {
        if (step->filter == TX_MODE || step->filter == TX_NEAREST)
            overviews->filter = step->filter;
        overviews->linear |= step->linear;
    }
}

bool tx_overview_keep(struct tx_overviews *overviews, const struct tx_planned_page *planned,
                      const char *temp, struct tx_error *err)
{
    struct tx_kept_level *level = overviews->kept = malloc(sizeof *level);
    if (!level)
        return tx_fail_memory(err);
    *level = (struct tx_kept_level){
        .page = {.image = planned->plan.image,
                 .access = TX_ACCESS_DIRECT,
                 .read = read_level,
                 .close = close_level},
        .fd = -1,
        .lab_offset = planned->plan.lab_offset,
        .path = planned->path,
    };
    struct tx_image *image = &level->page.image;
    image->metadata = NULL;
    if (image->palette && !tx_palette_copy(image->palette, &level->palette, err))
        return false;
    image->palette = level->palette;
    return tx_open_unlinked(temp, &level->fd, err);
}

bool tx_overview_put(struct tx_overviews *overviews, struct tx_rect rect, const uint8_t *samples,
                     struct tx_error *err)
{
    const struct tx_image *image = &overviews->kept->page.image;
    size_t row_size = rect.width * tx_image_texel_size(image);
    for (int y = 0; y < rect.height; y++)
        if (!tx_write_at(overviews->kept->fd, samples + y * row_size, row_size,
                         offset_of(image, rect.x, rect.y + y), err))
            return false;
    return true;
}

bool tx_overview_open(struct tx_overviews *overviews, struct tx_planned_page *planned,
                      struct tx_error *err)
{
    struct tx_kept_level *level = overviews->kept;
    overviews->kept = NULL;
    planned->page = &level->page;
    planned->path = level->path;

    const struct tx_image *image = &level->page.image;
    bool averages = image->model != TX_MODEL_PALETTE && image->bits >= 8 &&
                    (image->model != TX_MODEL_LAB || level->lab_offset) &&
                    !(image->mask && tx_type_is_float(image->type));
    struct tx_request request = {.step_count = 1, .no_orient = true};
    request.steps[0] = (struct tx_step){
        .kind = TX_STEP_RESIZE,
        .filter = averages || overviews->filter != TX_AREA ? overviews->filter : TX_MODE,
        .linear = averages && overviews->filter == TX_AREA && overviews->linear,
        .filter_given = true,
        .resize = {.box = {(image->width + 1) / 2, (image->height + 1) / 2}, .fit = TX_FIT_STRETCH},
    };
    struct tx_subject subject = {
        .image = *image, .path = level->path, .lab_offset = level->lab_offset};
    struct tx_target target = {.holds = overviews->holds};
    if (!tx_plan_steps(&planned->plan, &request, &subject, err) ||
        !tx_plan_output(&planned->plan, &request, &target, err))
        return false;
    planned->plan.image.bits = image->bits;
    return true;
}

void tx_overviews_free(struct tx_overviews *overviews)
{
    if (overviews->kept)
        close_level(&overviews->kept->page);
    overviews->kept = NULL;
}
