#include "render/render.h"

#include "base/context.h"
#include "base/machine.h"
#include "program/map.h"
#include "program/window.h"

struct rendering {
    struct tx_renderer *renderer;
    const struct tx_program *program;
    struct tx_supply *supply;
    size_t memory;
    struct tx_error *err;
};

/* Part of a pass's output, and the input that it needs. */
struct part {
    struct tx_rect rect, window;
    bool needs_input;
};

static bool render_pass(const struct rendering *r, int slot, struct tx_rect rect, uint8_t *dst,
                        size_t pitch);

static struct part part_of(const struct tx_pass *pass, struct tx_rect rect)
{
    struct part part = {.rect = rect, .window = {0, 0, 1, 1}};
    part.needs_input = tx_pass_window(pass, rect, &part.window);
    return part;
}

/* Halves at a multiple of 16 where it can, which suits vectors. Returns the windows' joint area. */
static int64_t halve(const struct tx_pass *pass, struct tx_rect rect, int a, struct part halves[2])
{
    int side = a ? rect.height : rect.width;
    if (side == 1)
        return INT64_MAX / 16;
    int cut = side > 16 ? (int)tx_round_up(side / 2, 16) : side / 2;
    struct tx_rect first = rect, second = rect;
    *(a ? &first.height : &first.width) = cut;
    *(a ? &second.height : &second.width) -= cut;
    *(a ? &second.y : &second.x) += cut;
    halves[0] = part_of(pass, first);
    halves[1] = part_of(pass, second);
    return tx_area(halves[0].window) + tx_area(halves[1].window);
}

/* The bytes that a run touches for its window: as stored, and as working values if it loads it
 * whole. */
static double window_size(const struct tx_device *device, const struct tx_stage *stage,
                          struct tx_rect window)
{
    size_t texel_size = tx_load_texel_size(&stage->load);
    if (stage->kind == TX_STAGE_WARP || device->is_gpu)
        texel_size += (size_t)stage->load.bands * (stage->precise ? 8 : 4);
    return (double)tx_area(window) * (double)texel_size;
}

/* Splits a part whose window is too large, or wastefully so: a slanted or scattered one shrinks by
 * more than half when it is halved. */
static bool split(const struct rendering *r, const struct tx_pass *pass, const struct part *part,
                  struct part halves[2])
{
    const struct tx_device *device = r->renderer->device;
    int64_t area = tx_area(part->window);
    double size = window_size(device, &pass->stage, part->window);
    bool must =
        size > (double)r->memory || part->window.height > device->max_window[1] ||
        (int64_t)part->window.width * tx_load_channels(&pass->stage.load) > device->max_window[0];
    bool large = size > (double)device->tile_size;
    if (tx_area(part->rect) == 1 ||
        !(must || large || (tx_stage_is_warp(&pass->stage) && area > 2 * device->launch_cost)))
        return false;

    struct part columns[2];
    int64_t by_rows = halve(pass, part->rect, 1, halves),
            by_columns = halve(pass, part->rect, 0, columns);
    bool too_wide =
        (int64_t)part->window.width * tx_load_channels(&pass->stage.load) > device->max_window[0];
    int64_t joint = by_rows;
    /* Long rows are cheaper to read and to filter, so columns must win clearly. */
    if (10 * by_columns < 9 * by_rows || (too_wide && part->rect.width > 1)) {
        memcpy(halves, columns, sizeof columns);
        joint = by_columns;
    }
    return must || joint + device->launch_cost < area || (large && 4 * joint < 5 * area);
}

static bool read_supply(const struct rendering *r, struct tx_rect rect, uint8_t *dst, size_t pitch)
{
    const struct tx_supply *supply = r->supply;
    if (supply->on_card) {
        size_t size = tx_load_texel_size(&r->program->passes->stage.load);
        return r->renderer->device->copy(r->renderer->device, dst, pitch,
                                         supply->on_card + rect.y * supply->pitch + rect.x * size,
                                         supply->pitch, rect.width * size, rect.height, r->err);
    }
    int64_t start = tx_nanoseconds();
    r->renderer->supply_failed = !r->supply->read(r->supply, rect, dst, pitch, r->err);
    r->renderer->reading += tx_nanoseconds() - start;
    return !r->renderer->supply_failed;
}

/* A window that passes the image's edges is up to four rectangles of it. */
static bool fill_window(const struct rendering *r, int slot, struct tx_rect window, uint8_t *data,
                        size_t pitch)
{
    const struct tx_stage *stage = &r->program->passes[slot].stage;
    int width = TX_MIN(window.width, stage->axis[0].size - window.x);
    int height = TX_MIN(window.height, stage->axis[1].size - window.y);
    for (int corner = 0; corner < 4; corner++) {
        bool right = corner & 1, below = corner & 2;
        struct tx_rect piece = {right ? 0 : window.x, below ? 0 : window.y,
                                right ? window.width - width : width,
                                below ? window.height - height : height};
        if (tx_area(piece) == 0)
            continue;
        uint8_t *dst = data + (below ? height * pitch : 0) +
                       (right ? width * tx_load_texel_size(&stage->load) : 0);
        if (!(slot == 0 ? read_supply(r, piece, dst, pitch)
                        : render_pass(r, slot - 1, piece, dst, pitch)))
            return false;
    }
    return true;
}

static bool run_part(const struct rendering *r, int slot, const struct part *part, uint8_t *dst,
                     size_t pitch)
{
    const struct tx_pass *pass = &r->program->passes[slot];
    struct tx_device *device = r->renderer->device;
    int device_slot = slot + (r->supply->on_card != NULL);
    struct tx_held_window *held = &r->renderer->held[device_slot];
    bool fresh = held->pass_id != pass->id ||
                 memcmp(&held->window.rect, &part->window, sizeof part->window) != 0;
    if (fresh) {
        size_t window_pitch = (size_t)tx_round_up(
            (int64_t)(part->window.width * tx_load_texel_size(&pass->stage.load)),
            device->row_alignment);
        uint8_t *data;
        held->pass_id = 0;
        if (!device->reserve(device, device_slot, window_pitch * part->window.height, &data,
                             r->err) ||
            (part->needs_input && !fill_window(r, slot, part->window, data, window_pitch)))
            return false;
        held->window =
            (struct tx_window){.rect = part->window, .data = data, .pitch = window_pitch};
        held->pass_id = part->needs_input ? pass->id : 0;
    }
    struct tx_task task = {.stage = pass->stage,
                           .tables = pass->tables,
                           .input = held->window,
                           .rect = part->rect,

                           .pitch = pitch};
    task.dst = dst;
    if (pass->map)
        task.map = (struct tx_window){.rect = {0, 0, pass->map->width, pass->map->height},
                                      .data = pass->map->data,
                                      .pitch = tx_map_pitch(pass->map)};
    return device->run(device, device_slot, pass, &task, fresh, r->err);
}

static bool render_part(const struct rendering *r, int slot, const struct part *part, uint8_t *dst,
                        size_t pitch)
{
    const struct tx_pass *pass = &r->program->passes[slot];
    struct part halves[2];
    r->renderer->supply_failed = !tx_keep_going(r->err);
    if (r->renderer->supply_failed)
        return false;
    if (!split(r, pass, part, halves))
        return run_part(r, slot, part, dst, pitch);
    size_t offset = (halves[1].rect.y - part->rect.y) * pitch +
                    (halves[1].rect.x - part->rect.x) * tx_store_texel_size(&pass->stage.store);
    return render_part(r, slot, &halves[0], dst, pitch) &&
           render_part(r, slot, &halves[1], dst + offset, pitch);
}

static bool render_pass(const struct rendering *r, int slot, struct tx_rect rect, uint8_t *dst,
                        size_t pitch)
{
    const struct tx_pass *pass = &r->program->passes[slot];
    if (slot == 0 && pass->identity && !r->renderer->device->is_gpu)
        return read_supply(r, rect, dst, pitch);
    struct part part = part_of(pass, rect);
    return render_part(r, slot, &part, dst, pitch);
}

bool tx_render(struct tx_renderer *renderer, const struct tx_program *program,
               struct tx_supply *supply, struct tx_rect rect, size_t memory, uint8_t *dst,
               struct tx_error *err)
{
    struct tx_device *device = renderer->device;
    struct rendering r = {renderer, program, supply, memory / program->count, err};
    size_t pitch = rect.width * tx_store_texel_size(&tx_program_last(program)->stage.store);
    renderer->supply_failed = false;
    renderer->reading = 0;
    if (!device->is_gpu)
        return render_pass(&r, program->count - 1, rect, dst, pitch);

    uint8_t *result;
    return device->reserve_result(device, pitch * rect.height, &result, err) &&
           render_pass(&r, program->count - 1, rect, result, pitch) &&
           (!dst || device->download(device, dst, pitch * rect.height, err));
}

void tx_renderer_close(struct tx_renderer *renderer)
{
    if (renderer->device)
        renderer->device->close(renderer->device);
    *renderer = (struct tx_renderer){0};
}
