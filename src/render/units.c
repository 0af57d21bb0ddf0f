#include "render/units.h"

#include "program/window.h"

enum { BAND_SIZE = 512 << 10 };

/* The input that one unit had best cover: enough to outweigh the taps that it shares with its
 * neighbours, and little enough to be in cache still when it has been decoded. */
enum { UNIT_INPUT_SIZE = 512 << 10, LEAST_PART_HEIGHT = 16, HUGE_UNIT_INPUT_SIZE = 32 << 20 };

/* Bytes of input or output that a GPU takes at once: each launch and wait costs a worker time. */
enum { GPU_RUN_SIZE = 4 << 20 };

/* For the windows of a page that lies on a card, which take none of the host's memory. */
enum { RESIDENT_WINDOW_MEMORY = 256 << 20 };

static void choose_parts(struct tx_units *units)
{
    const struct tx_image *output = &units->plan->image;
    const struct tx_program *program = &units->plan->program;
    double input = 0;
    for (int k = 0; k < program->count; k++) {
        struct tx_program rest = {program->count - k, program->passes + k};
        struct tx_rect reach =
            tx_program_reach(&rest, (struct tx_rect){0, 0, output->width, output->height});
        input = fmax(input,
                     (double)tx_area(reach) * (double)tx_load_channels(&rest.passes->stage.load));
    }
    double row_input =
        input * tx_type_size(output->type) / output->height * units->chunk_width / output->width +
        1;
    int64_t rows = tx_round_up((int64_t)(UNIT_INPUT_SIZE / row_input) + 1, LEAST_PART_HEIGHT);
    rows = TX_CLAMP((int64_t)(HUGE_UNIT_INPUT_SIZE / row_input), 1, rows);
    bool shrinks = row_input > 1.5 * (double)units->chunk_size / units->chunk_height;
    units->part_height = shrinks && units->columns == 1 ? (int)TX_MIN(rows, units->chunk_height)
                                                        : units->chunk_height;
    units->parts = (int)tx_divide_up(units->chunk_height, units->part_height);

    bool uploads = units->resident->residence == TX_ELSEWHERE;
    double chunk_work = fmax(uploads * row_input * units->chunk_height, (double)units->chunk_size);
    double chunks = fmin(GPU_RUN_SIZE, (double)units->window_memory) / chunk_work;
    bool joins = units->planned->coding && !units->planned->tiled;
    units->gpu_chunks =
        chunks < 0.5 ? units->parts == 1 : (int)TX_CLAMP(chunks, 1, joins ? TX_MAX_RUN_CHUNKS : 1);
}

bool tx_units_plan(struct tx_units *units, struct tx_resident *resident,
                   const struct tx_settings *settings, size_t memory, struct tx_error *err)
{
    const struct tx_planned_page *planned = resident->planned;
    const struct tx_program *program = &planned->plan.program;
    const struct tx_stage *last = &tx_program_last(program)->stage;
    size_t texel_size = tx_store_texel_size(&last->store);
    int width = planned->chunk_width ? TX_MIN(planned->chunk_width, last->width) : last->width;
    int height = planned->chunk_height ? planned->chunk_height
                                       : (int)TX_MAX(1, BAND_SIZE / (width * texel_size));
    height = TX_MIN(height, last->height);
    *units = (struct tx_units){
        .planned = planned,
        .plan = &planned->plan,
        .resident = resident,
        .chunk_width = width,
        .chunk_height = height,
        .columns = (int)tx_divide_up(last->width, width),
        .chunk_size = width * texel_size * height,
        .window_memory = TX_MAX(settings->memory / 8 / settings->threads, (size_t)1 << 20),
    };
    size_t least = TX_MAX(units->chunk_size, tx_least_block_size(planned->page));
    if (least > settings->memory)
        return tx_fail(err, "one row, strip or tile needs --memory %zuK or more", least / 1024 + 1);

    choose_parts(units);
    units->count = units->columns * (int)tx_divide_up(last->height, height) * units->parts;
    units->most_in_flight =
        (int)TX_CLAMP(memory / 8 / units->chunk_size, 1, (size_t)settings->threads * 2);
    for (int k = 0; k < program->count; k++)
        units->narrow_reads |=
            tx_stage_is_warp(&program->passes[k].stage) || program->passes[k].stage.transposed;
    return true;
}

struct tx_rect tx_chunk_rect(const struct tx_units *units, int chunk)
{
    int x = chunk % units->columns * units->chunk_width,
        y = chunk / units->columns * units->chunk_height;
    return (struct tx_rect){x, y, TX_MIN(units->chunk_width, units->plan->image.width - x),
                            TX_MIN(units->chunk_height, units->plan->image.height - y)};
}

struct tx_rect tx_unit_rect(const struct tx_units *units, int unit)
{
    struct tx_rect rect = tx_chunk_rect(units, unit / units->parts);
    int above = TX_MIN(unit % units->parts * units->part_height, rect.height);
    return (struct tx_rect){rect.x, rect.y + above, rect.width,
                            TX_MIN(units->part_height, rect.height - above)};
}

static struct tx_rect joint_rect(const struct tx_units *units, int first, int count)
{
    struct tx_rect rect = tx_unit_rect(units, first), last = tx_unit_rect(units, first + count - 1);
    rect.height = last.y + last.height - rect.y;
    return rect;
}

struct tx_rect tx_unit_reach(const struct tx_units *units, int unit)
{
    struct tx_rect rect = joint_rect(units, unit, tx_units_for_gpu(units, unit));
    return rect.height ? tx_program_reach(&units->plan->program, rect) : (struct tx_rect){0};
}

/* Whether a GPU's coder gives the bytes that the sink would, for chunks that cover `rect`. */
static bool is_codable(const struct tx_units *units, struct tx_rect rect)
{
    const struct tx_planned_page *planned = units->planned;
    return planned->coding && (!planned->tiled || (rect.width == planned->chunk_width &&
                                                   rect.height == planned->chunk_height));
}

int tx_units_for_gpu(const struct tx_units *units, int unit)
{
    if (unit % units->parts || !units->gpu_chunks)
        return 1;
    return TX_MIN(units->gpu_chunks * units->parts, units->count - unit);
}

static bool render_on(struct tx_renderer *renderer, const struct tx_units *units,
                      struct tx_unit_run *unit_run, struct tx_rect rect, struct tx_supply *supply,
                      struct tx_error *err)
{
    struct tx_device *device = renderer->device;
    size_t row_size =
        rect.width * tx_store_texel_size(&tx_program_last(&units->plan->program)->stage.store);
    unit_run->encoded =
        device->deflate && unit_run->count % units->parts == 0 && is_codable(units, rect);
    unit_run->postponed = !unit_run->encoded && unit_run->count > units->parts;
    if (unit_run->postponed || !rect.height)
        return true;

    int64_t start = tx_nanoseconds();
    uint8_t *dst =
        unit_run->encoded ? NULL : unit_run->samples + rect.y % units->chunk_height * row_size;
    if (!tx_render(renderer, &units->plan->program, supply, rect,
                   supply->on_card ? RESIDENT_WINDOW_MEMORY : units->window_memory, dst, err))
        return false;
    int64_t rendered = tx_nanoseconds();
    if (unit_run->encoded && !device->deflate(device, units->planned->coding, row_size, rect.height,
                                              units->chunk_height, unit_run->chunks, err))
        return false;
    unit_run->on_gpu = device->is_gpu;
    unit_run->decoded = supply->on_card;
    memcpy(unit_run->device, device->name, sizeof unit_run->device);
    memcpy(unit_run->texture, device->texture, sizeof unit_run->texture);
    unit_run->reading += renderer->reading;
    unit_run->computing = rendered - start - renderer->reading;
    unit_run->encoding = tx_nanoseconds() - rendered;
    return true;
}

bool tx_unit_run_render(const struct tx_units *units, struct tx_unit_run *unit_run,
                        struct tx_worker *worker, struct tx_source *source, struct tx_error *err)
{
    struct tx_rect rect = joint_rect(units, unit_run->first, unit_run->count);
    struct tx_resident *resident = units->resident;
    for (;;) {
        int64_t start = tx_nanoseconds();
        struct tx_supply *on_card;
        if (!tx_resident_fetch(resident, worker, &on_card, err))
            return false;
        on_card = tx_gpu_at_hand(worker, resident->suits_gpu) ? on_card : NULL;
        if (!on_card && rect.height &&
            !tx_source_fetch(source, tx_program_reach(&units->plan->program, rect), err))
            return false;
        unit_run->reading += tx_nanoseconds() - start;

        struct tx_renderer *renderer;
        if (!tx_borrow_renderer(worker, resident->suits_gpu, on_card ? resident->gpu : TX_ANY_GPU,
                                &renderer, err))
            return false;
        bool on_gpu = renderer->device->is_gpu;
        if (on_card && !on_gpu) /* the GPU has been given up meanwhile */
            continue;
        bool done = render_on(renderer, units, unit_run, rect,
                              on_card ? on_card : tx_source_supply(source), err);
        bool device_failed = !done && on_gpu && !renderer->supply_failed;
        tx_return_renderer(worker, renderer);
        if (!device_failed || !tx_leave_gpu(worker, err))
            return done;
    }
}
