/* The stages that move stored bits, and hw-linear through the model of the texture unit. */
#define TX_PRECISE 1
#include "device/cpu/run_mode.h"
#include "device/cpu/run_move.h"
#include "device/cpu/warp_points.h"
#include "device/texture_unit.h"
#include "kernels/hardware.h"

static void lookup_strip(const struct tx_task *task, int x, int y, int count)
{
    size_t size = tx_store_texel_size(&task->stage.store);
    const uint8_t *indices = task->input.data +
                             window_offset(task, 1, tx_window_index(task, 1, y)) +
                             window_offset(task, 0, tx_window_index(task, 0, x));
    ptrdiff_t offsets[WARP_RUN];
    int index_size = tx_type_size(task->stage.load.type) == 1 ? 1 : 2;
    for (int k = 0; k < count; k++)
        offsets[k] = (ptrdiff_t)(tx_get_bits(indices, index_size, k) * size);
    gather_units(tx_table_texel(task, 0), offsets, NULL, size, count, size,
                 tx_task_texel(task, x, y));
}

/* A cast that vectorises without AVX-512: near 1.5 x 2^52, a double's low bits count units. */
TX_KERNEL ptrdiff_t whole_number(double x)
{
    return (ptrdiff_t)(tx_double_bits(x + 0x1.8p52) - tx_double_bits(0x1.8p52));
}

/* Gives the outputs their offsets if their points are inside the image, and do not lie in the part
 * of the window that has wrapped round; the others get -1. Tells whether there are others. */
static bool place_inside(const struct tx_task *task, double (*restrict points)[WARP_RUN],
                         ptrdiff_t *restrict offsets)
{
    struct tx_rect window = task->input.rect;
    double left = window.x, width = TX_MIN(window.width, task->stage.axis[0].size - window.x);
    double top = window.y, height = TX_MIN(window.height, task->stage.axis[1].size - window.y);
    double texel_size = (double)window_offset(task, 0, 1), pitch = (double)task->input.pitch;
    double nudge = tx_nearest_nudge(&task->stage.warp);

    for (int k = 0; k < WARP_RUN; k++) {
        double i = floor(points[0][k] + nudge) - left, j = floor(points[1][k] + nudge) - top;
        double offset = fma(j, pitch, i * texel_size);
        double room = TX_MIN(TX_MIN(i, width - 1 - i), TX_MIN(j, height - 1 - j));
        offsets[k] = whole_number(fma(offset, 0, room) >= 0 ? offset : -1); /* NaN fails too */
    }
    ptrdiff_t any = 0;
    for (int k = 0; k < WARP_RUN; k++)
        any |= offsets[k];
    return any < 0;
}

static void nearest_strip(const struct tx_task *task, int x, int y, int count)
{
    double points[2][WARP_RUN];
    ptrdiff_t offsets[WARP_RUN];
    find_points(task, x, y, count, points);
    bool any_outside = place_inside(task, points, offsets);
    bool bordered = tx_address_has_outside(task->stage.axis[0].address) &&
                    tx_address_has_outside(task->stage.axis[1].address);
    for (int k = 0; any_outside && !bordered && k < count; k++) {
        if (offsets[k] >= 0 || !tx_point_is_finite((double[]){points[0][k], points[1][k]}))
            continue;
        int i = tx_nearest_index(task, 0, points[0][k]),
            j = tx_nearest_index(task, 1, points[1][k]);
        if (i != TX_OUTSIDE && j != TX_OUTSIDE)
            offsets[k] = window_offset(task, 0, i) + window_offset(task, 1, j);
    }
    move_row(task, task->input.data, offsets, any_outside, count, tx_task_texel(task, x, y));
    bool any_lost = any_outside && !all_finite(points);
    for (int k = 0; any_lost && k < count; k++)
        if (offsets[k] < 0)
            tx_warp_nearest_texel(task, x + k, y);
}

static void hardware_texel(const struct tx_task *task, int x, int y)
{
    const struct tx_load *load = &task->stage.load;
    int position[2];
    if (!tx_hardware_point(task, x, y, 0, load->bands, position))
        return;
    for (int c = 0; c < load->bands; c++) {
        double taps[4];
        for (int t = 0; t < 4; t++)
            taps[t] =
                tx_fetch_value(task, (position[0] >> 8) + t % 2, (position[1] >> 8) + t / 2, c);
        float reading = tx_texture_blend(load->type, taps, position[0] & 255, position[1] & 255);
        tx_hardware_put(task, x, y, c, tx_hardware_units(load->type, reading));
    }
}

static void hardware_strip(const struct tx_task *task, int x, int y, int count)
{
    for (int k = 0; k < count; k++)
        hardware_texel(task, x + k, y);
}

static bool run_strips(const struct tx_task *task, struct tx_workspace *, struct tx_error *)
{
    enum tx_stage_kind kind = task->stage.kind;
    void (*run)(const struct tx_task *, int, int, int) = kind == TX_STAGE_LOOKUP ? lookup_strip
                                                         : kind == TX_STAGE_WARP_NEAREST
                                                             ? nearest_strip
                                                             : hardware_strip;
    struct tx_rect rect = task->rect;
    for (int y = rect.y; y < rect.y + rect.height; y++)
        for (int x = rect.x; x < rect.x + rect.width; x += WARP_RUN)
            run(task, x, y, TX_MIN(WARP_RUN, rect.x + rect.width - x));
    return true;
}

const struct tx_runners TX_ISA_NAME(tx_bit_runners) = {{
    [TX_STAGE_MOVE] = run_move,
    [TX_STAGE_LOOKUP] = run_strips,
    [TX_STAGE_RESIZE_MODE] = run_mode,
    [TX_STAGE_WARP_NEAREST] = run_strips,
    [TX_STAGE_WARP_MODE] = run_mode,
    [TX_STAGE_WARP_HARDWARE] = run_strips,
}};
