#include "render/resident.h"

#include "program/window.h"

/* A quick core decodes and samples about so many bytes a second. */
static const double CORE_RATE = 400e6;

/* The first files of a run may shrink far more than the rest. */
static const double MOST_ASSUMED_RATIO = 3;

enum { FIRST_WATCHED_SIZE = 128 << 10, MOST_WATCHED_SIZE = 4 << 20 };

static int64_t size_of(const struct tx_image *image)
{
    return (int64_t)tx_image_row_size(image) * image->height;
}

/* A small part of a page that comes in blocks is quicker decoded alone. */
static bool is_decodable(const struct tx_planned_page *planned)
{
    const struct tx_page *page = planned->page;
    const struct tx_image *result = &planned->plan.image;
    if (!page->read_packed || !tx_queue_takes(&page->packed, page->packed_size))
        return false;
    struct tx_rect reach = tx_program_reach(&planned->plan.program,
                                            (struct tx_rect){0, 0, result->width, result->height});
    return page->access == TX_ACCESS_SEQUENTIAL ||
           8 * tx_area(reach) >= (int64_t)page->image.width * page->image.height;
}

static void expect_more_like(const struct tx_page *page, struct tx_worker *worker)
{
    double ratio =
        fmin((double)size_of(&page->image) / (double)page->packed_size, MOST_ASSUMED_RATIO);
    double left = (double)worker->progress->bytes * (1 - tx_progress_fraction(worker->progress));
    tx_gpus_expect(worker, left * ratio / CORE_RATE / worker->settings->threads);
}

/* Half of the cores stay free to feed the GPU. */
static bool works_beside(struct tx_resident *self, const struct tx_worker *worker)
{
    if (worker->settings->device != TX_DEVICE_AUTO || !tx_queue_is_full(self->queue))
        return false;
    self->beside = ++self->gpus->pages_beside <= worker->settings->threads / 2;
    self->gpus->pages_beside -= !self->beside;
    return self->beside;
}

bool tx_resident_open(struct tx_resident *resident, const struct tx_planned_page *planned,
                      int64_t pages, struct tx_worker *worker, struct tx_error *err)
{
    const struct tx_page *page = planned->page;
    *resident = (struct tx_resident){
        .planned = planned,
        .suits_gpu =
            !planned->plan.inexact &&
            size_of(&page->image) + size_of(&planned->plan.image) >= tx_gpu_costs().least_page,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .gpus = worker->gpus,
    };
    if (!is_decodable(planned))
        return true;
    /* The pages that are open before CUDA has started gain nothing by it. */
    resident->decodable = resident->suits_gpu && pages > 2 * worker->settings->threads;
    if (resident->decodable && !worker->gpus->ready)
        expect_more_like(page, worker);
    if (!tx_gpu_at_hand(worker, resident->suits_gpu))
        return true;
    resident->gpu = tx_gpu_of(worker);
    if (!tx_gpu_queue(worker, resident->gpu, &resident->queue, err))
        return tx_leave_gpu(worker, err);
    if (works_beside(resident, worker))
        resident->suits_gpu = false;
    else if (tx_queue_enter(resident->queue, &page->packed, page->packed_size, &resident->ticket))
        resident->residence = TX_ADMITTED;
    return true;
}

void tx_resident_close(struct tx_resident *resident)
{
    if (resident->queue)
        tx_queue_leave(resident->queue, &resident->ticket);
    if (resident->beside)
        resident->gpus->pages_beside--;
}

/* Most watchers have seen enough after a few rows. */
static bool show_rows(const struct tx_resident *self, struct tx_device *device,
                      struct tx_buffer *rows, struct tx_error *err)
{
    const struct tx_image *image = &self->planned->page->image;
    struct tx_watcher *watcher = self->planned->watcher;
    size_t row_size = tx_image_row_size(image), size = FIRST_WATCHED_SIZE;
    for (struct tx_rect band = {.width = image->width}; band.y < image->height;
         band.y += band.height, size = TX_MIN(4 * size, MOST_WATCHED_SIZE)) {
        band.height = (int)TX_CLAMP(size / row_size, 1, (size_t)(image->height - band.y));
        if (!tx_buffer_reserve(rows, band.height * row_size, err) ||
            !tx_fetch_from_card(device, rows->data,
                                self->supply.on_card + band.y * self->supply.pitch,
                                self->supply.pitch, row_size, band.height, err))
            return false;
        if (!watcher->see(watcher, band, rows->data, row_size))
            break;
    }
    return true;
}

static bool show_to_watcher(const struct tx_resident *self, struct tx_worker *worker,
                            struct tx_error *err)
{
    struct tx_renderer *renderer;
    if (!tx_borrow_renderer(worker, true, self->gpu, &renderer, err))
        return false;
    struct tx_buffer rows = {};
    bool shown = !renderer->device->is_gpu || show_rows(self, renderer->device, &rows, err);
    tx_buffer_free(&rows);
    tx_return_renderer(worker, renderer);
    return shown;
}

/* False only if the GPU has failed. */
static bool decode(struct tx_resident *self, struct tx_worker *worker, struct tx_error *err)
{
    struct tx_page *page = self->planned->page;
    self->residence = TX_ELSEWHERE;
    if (!page->read_packed(page, self->ticket.bytes, self->ticket.blocks, err))
        return true;
    tx_lend_core(worker);
    bool ok = tx_queue_decode(self->queue, &self->ticket, err);
    tx_take_core_back(worker);
    if (!ok || self->ticket.outcome != TX_DECODED)
        return ok;
    self->supply = (struct tx_supply){.on_card = self->ticket.samples,
                                      .pitch = (size_t)tx_decoded_pitch(&page->packed)};
    if (self->planned->watcher && !show_to_watcher(self, worker, err))
        return false;
    self->residence = TX_RESIDENT;
    return true;
}

bool tx_resident_fetch(struct tx_resident *resident, struct tx_worker *worker,
                       struct tx_supply **supply, struct tx_error *err)
{
    bool ok = true;
    pthread_mutex_lock(&resident->lock);
    if (resident->residence == TX_ADMITTED) {
        ok = decode(resident, worker, err) || tx_leave_gpu(worker, err);
        if (resident->residence == TX_ELSEWHERE)
            tx_queue_leave(resident->queue, &resident->ticket);
    }
    *supply = resident->residence == TX_RESIDENT ? &resident->supply : NULL;
    pthread_mutex_unlock(&resident->lock);
    return ok;
}
