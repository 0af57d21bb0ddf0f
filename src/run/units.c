#include "run/units.h"

#include "plan/window.h"

enum { BAND_SIZE = 512 << 10 };

/* The input that one unit had best cover: enough to outweigh the taps that it shares with its
 * neighbours, and little enough to be in cache still when it has been decoded. */
enum { UNIT_INPUT_SIZE = 512 << 10, LEAST_PART_HEIGHT = 16, HUGE_UNIT_INPUT_SIZE = 32 << 20 };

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
}

bool tx_units_plan(struct tx_units *units, const struct tx_sheet *sheet,
                   const struct tx_settings *settings, size_t memory, struct tx_error *err)
{
    const struct tx_program *program = &sheet->plan.program;
    const struct tx_stage *last = &tx_program_last(program)->stage;
    size_t texel_size = tx_store_texel_size(&last->store);
    int width = sheet->chunk_width ? TX_MIN(sheet->chunk_width, last->width) : last->width;
    int height = sheet->chunk_height ? sheet->chunk_height
                                     : (int)TX_MAX(1, BAND_SIZE / (width * texel_size));
    height = TX_MIN(height, last->height);
    *units = (struct tx_units){
        .plan = &sheet->plan,
        .chunk_width = width,
        .chunk_height = height,
        .columns = (int)tx_divide_up(last->width, width),
        .chunk_size = width * texel_size * height,
        .window_memory = TX_MAX(settings->memory / 8 / settings->threads, (size_t)1 << 20),
    };
    size_t least = TX_MAX(units->chunk_size, tx_least_block_size(sheet->page));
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

struct tx_rect tx_unit_reach(const struct tx_units *units, int unit)
{
    struct tx_rect rect = tx_unit_rect(units, unit);
    return rect.height ? tx_program_reach(&units->plan->program, rect) : (struct tx_rect){0};
}

bool tx_unit_render(const struct tx_units *units, int unit, struct tx_worker *worker,
                    struct tx_source *source, uint8_t *samples, struct tx_unit_report *report,
                    struct tx_error *err)
{
    const struct tx_program *program = &units->plan->program;
    struct tx_rect rect = tx_unit_rect(units, unit);
    samples += (size_t)(rect.y % units->chunk_height) * rect.width *
               tx_store_texel_size(&tx_program_last(program)->stage.store);
    int64_t start = tx_nanoseconds();
    if (!tx_source_fetch(source, tx_unit_reach(units, unit), err))
        return false;
    *report = (struct tx_unit_report){.reading = tx_nanoseconds() - start};

    for (;;) {
        struct tx_renderer *renderer;
        if (!tx_choose_renderer(worker, !units->plan->inexact, &renderer, err))
            return false;
        report->device = renderer->device;
        if (!rect.height)
            return true;
        if (tx_render(renderer, program, tx_source_supply(source), rect, units->window_memory,
                      samples, err)) {
            report->reading += renderer->reading;
            report->computing = tx_nanoseconds() - start - report->reading;
            worker->progress->computing += report->computing;
            return true;
        }
        if (renderer->supply_failed || !renderer->device->is_gpu || !tx_leave_gpu(worker, err))
            return false;
    }
}
