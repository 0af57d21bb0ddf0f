#include "render/raster.h"

#include "base/io.h"
#include "plan/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

struct raster_pipeline {
    struct tx_pipeline pipeline;
    struct tx_raster *raster;
    struct tx_sequence *sequence;
    int index;
    struct tx_treatment treatment;
    enum tx_raster_form form;
};

/* The space is allocated first, so that a full disk is an error here and not a signal later. */
static bool map_temporary(struct tx_raster *raster, size_t size, const char *temp,
                          struct tx_error *err)
{
    int fd;
    if (!tx_open_unlinked(temp, &fd, err))
        return false;
    size += TX_BUFFER_SLACK;
    int cause = posix_fallocate(fd, 0, (off_t)size);
    void *samples =
        cause ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    cause = cause ? cause : errno;
    close(fd);
    if (samples == MAP_FAILED)
        return tx_fail(err, "temporary file: %s; raise --memory or choose a folder with --temp",
                       strerror(cause));
    raster->samples = samples;
    raster->mapped_size = size;
    return true;
}

static bool open_page(struct tx_pipeline *pipeline, struct tx_worker *, int,
                      struct tx_planned_page *planned, struct tx_error *err)
{
    const struct raster_pipeline *self = (struct raster_pipeline *)pipeline;
    struct tx_plan *plan = &planned->plan;
    if (!tx_sequence_open_page(self->sequence, self->index, &self->sequence->spec->request,
                               self->treatment, planned, err) ||
        !(self->form == TX_RASTER_FLOATS ? tx_plan_floats(plan, true, err)
                                         : tx_plan_as_held(plan, err)))
        return false;

    struct tx_raster *raster = self->raster;
    raster->meant = plan->image;
    raster->meant.palette = NULL;
    raster->meant.metadata = NULL;
    raster->image = raster->meant;
    raster->image.type = plan->held_type;
    raster->image.bits = plan->floating ? 8 * tx_type_size(plan->held_type) : plan->image.bits;
    raster->image.has_nodata &= !plan->floating;
    raster->image.mask = plan->held_mask;
    raster->image.channels += plan->held_mask;

    size_t size = tx_image_row_size(&raster->image) * raster->image.height;
    if (size > pipeline->memory / 2)
        return map_temporary(raster, size, pipeline->temp, err);
    bool reserved = tx_buffer_reserve(&raster->buffer, size, err);
    raster->samples = raster->buffer.data;
    return reserved;
}

static bool digest(struct tx_pipeline *pipeline, struct tx_planned_page *, struct tx_rect rect,
                   struct tx_buffer *samples, struct tx_chunk *, struct tx_error *)
{
    const struct tx_raster *raster = ((struct raster_pipeline *)pipeline)->raster;
    size_t row_size = tx_image_row_size(&raster->image);
    memcpy(raster->samples + rect.y * row_size, samples->data, rect.height * row_size);
    return true;
}

bool tx_raster_load(struct tx_raster *raster, struct tx_sequence *sequence, int index,
                    struct tx_treatment treatment, enum tx_raster_form form,
                    struct tx_worker *worker, struct tx_error *err)
{
    *raster = (struct tx_raster){0};
    struct raster_pipeline self = {
        {.page_count = 1,
         .memory = sequence->memory,
         .temp = sequence->temp,
         .open = open_page,
         .digest = digest},
        raster,
        sequence,
        index,
        treatment,
        form,
    };
    return tx_pipeline_run(&self.pipeline, worker, err);
}

void tx_raster_free(struct tx_raster *raster)
{
    if (raster->mapped_size)
        munmap(raster->samples, raster->mapped_size);
    tx_buffer_free(&raster->buffer);
    *raster = (struct tx_raster){0};
}
