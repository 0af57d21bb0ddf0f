#include "job/maps.h"

#include "base/context.h"

static bool check_shape(const struct tx_sequence *sequence, const struct tx_image *image,
                        const int size[2], struct tx_error *err)
{
    if (image->channels != 2 || !tx_type_is_float(image->type) || sequence->page_count > 1)
        return tx_fail(err,
                       "a map is one page with two float channels, x and y, but this has %d page%s "
                       "with %d of %s; an array must be height x width x 2",
                       sequence->page_count, sequence->page_count == 1 ? "" : "s", image->channels,
                       tx_type_names[image->type]);
    if (size[0] && (size[0] != image->width || size[1] != image->height))
        return tx_fail(err, "the map is %dx%d, which sets the output's size, but -s asks for %dx%d",
                       image->width, image->height, size[0], size[1]);
    return true;
}

static void index_strip(struct tx_worker *, void *map, size_t strip)
{
    tx_map_index_strip(map, strip);
}

static bool load_map(struct tx_raster *raster, struct tx_map *map, const char *path,
                     struct tx_warp_step *warp, struct tx_worker *worker, struct tx_error *err)
{
    struct tx_job_spec spec = {.read.memory = worker->settings->memory};
    struct tx_sequence sequence;
    bool ok = tx_sequence_open_file(&sequence, &path, &spec, worker->settings, err) &&
              tx_raster_load(raster, &sequence, 0, (struct tx_treatment){0}, TX_RASTER_FLOATS,
                             worker, err) &&
              check_shape(&sequence, &raster->meant, warp->size, err);
    tx_sequence_close(&sequence);
    *map = (struct tx_map){.width = raster->image.width,
                           .height = raster->image.height,
                           .type = raster->image.type,
                           .data = raster->samples};
    warp->map = map;
    if (!ok || !tx_map_start_index(map, err))
        return tx_blame(err, path);
    tx_parallel_for(worker, tx_map_strips(map), index_strip, map);
    return tx_keep_going(err);
}

bool tx_maps_load(struct tx_maps *maps, const char *const *paths, struct tx_request *request,
                  struct tx_worker *worker, struct tx_error *err)
{
    for (int i = 0; i < request->step_count; i++)
        if (paths[i] && !load_map(&maps->rasters[i], &maps->maps[i], paths[i],
                                  &request->steps[i].warp, worker, err))
            return false;
    return true;
}

void tx_maps_free(struct tx_maps *maps)
{
    for (int i = 0; i < TX_MAX_STEPS; i++) {
        tx_map_free_index(&maps->maps[i]);
        tx_raster_free(&maps->rasters[i]);
    }
}
