#define TX_PRECISE 1
#include "base/matrix.h"
#include "kernels/mode.h"
#include "meta/core/metadata.h"
#include "plan/names.h"
#include "plan/passes.h"
#include "plan/weights.h"

/* A float sum of more taps than this could miss the promised accuracy: each may add 2^-25 of the
 * sum, against 1e-5, or against half a step of 8 bits. */
enum { MAX_FLOAT_TAPS = 192, MAX_FLOAT_TAPS_8_BITS = 8192 };

/* An output with more taps than this is made in two passes, each with a small window. */
enum { MAX_JOINT_TAPS = 1 << 20 };

static int64_t rounded_side(double side)
{
    return (int64_t)TX_CLAMP(floor(side * (1 + 0x1p-50) + 0.5), 1, 1e15);
}

static bool size_for_dpi(const struct tx_plan *plan, double target, int64_t size[2],
                         struct tx_error *err)
{
    double dpi[2];
    if (!plan->has_matrix || !tx_metadata_dpi(plan->image.metadata, dpi))
        return tx_fail(err,
                       "it states no resolution to work -s %gdpi out from; give a size such as "
                       "50%% or 800x600",
                       target);
    for (int a = 0; a < 2; a++) {
        double now = hypot(plan->matrix[3 * a] * dpi[0], plan->matrix[3 * a + 1] * dpi[1]);
        size[a] = rounded_side((double)size[a] * target / now);
    }
    return true;
}

static void size_for_box(const struct tx_resize_step *resize, int64_t size[2])
{
    const int *box = resize->box;
    if (box[0] && box[1] && resize->fit == TX_FIT_STRETCH) {
        size[0] = box[0];
        size[1] = box[1];
        return;
    }
    bool narrower = box[0] * size[1] < box[1] * size[0];
    int a = !box[0] ? 1 : !box[1] ? 0 : narrower == (resize->fit == TX_FIT_COVER);
    size[!a] = TX_MAX(1, (2 * size[!a] * box[a] + size[a]) / (2 * size[a]));
    size[a] = box[a];
}

static bool scaled_size(const struct tx_plan *plan, const struct tx_resize_step *resize,
                        int result[2], struct tx_error *err)
{
    const int64_t before[2] = {plan->image.width, plan->image.height};
    int64_t size[2] = {before[0], before[1]};
    if (resize->percent > 0) {
        for (int a = 0; a < 2; a++)
            size[a] = rounded_side((double)size[a] * resize->percent / 100);
    } else if (resize->dpi > 0) {
        if (!size_for_dpi(plan, resize->dpi, size, err))
            return false;
    } else {
        size_for_box(resize, size);
    }
    for (int a = 0; resize->shrink_only && a < 2; a++)
        size[a] = TX_MIN(size[a], before[a]);
    result[0] = (int)size[0];
    result[1] = (int)size[1];
    return tx_check_size(size[0], size[1], 1, err);
}

static bool add_axes(struct tx_pass *pass, const struct tx_step *step, struct tx_error *err)
{
    return tx_add_resize_axis(pass, step, 0, err) && tx_add_resize_axis(pass, step, 1, err);
}

static bool add_picking(struct tx_plan *plan, const struct tx_step *step, const int size[2],
                        struct tx_error *err)
{
    struct tx_pass *pass;
    enum tx_stage_kind kind = step->filter == TX_MODE ? TX_STAGE_RESIZE_MODE : TX_STAGE_MOVE;
    if (!tx_add_pass(plan, kind, step, false, size, &pass, err) || !add_axes(pass, step, err))
        return false;
    struct tx_stage *stage = &pass->stage;
    stage->vote_slots = tx_vote_slots((int64_t)stage->axis[0].taps * stage->axis[1].taps,
                                      tx_load_texel_size(&stage->load));
    return true;
}

static bool add_weighing(struct tx_plan *plan, const struct tx_step *step, const int size[2],
                         struct tx_error *err)
{
    int taps[2] = {tx_resize_taps(step, 0, plan->image.width, size[0]),
                   tx_resize_taps(step, 1, plan->image.height, size[1])};
    if ((int64_t)taps[0] * taps[1] > MAX_JOINT_TAPS && size[0] != plan->image.width &&
        !plan->may_miss && tx_filter_interpolates(step->filter))
        return add_weighing(plan, step, (int[]){size[0], plan->image.height}, err) &&
               add_weighing(plan, step, size, err);

    bool reaches_border = false;
    for (int a = 0; a < 2; a++)
        reaches_border |= step->address[a] == TX_BORDER && taps[a] > 1 && step->filter != TX_AREA;
    struct tx_pass *pass;
    if (!tx_add_filter(plan, TX_STAGE_RESIZE, step, reaches_border, size, &pass, err))
        return false;
    bool coarse =
        plan->image.type == TX_U8 && !plan->retyped && !step->linear && plan->image.alpha < 0;
    tx_store_floats(plan, taps[0] + taps[1] > (coarse ? MAX_FLOAT_TAPS_8_BITS : MAX_FLOAT_TAPS));
    /* The horizontal pass costs more, so it gets the fewer rows. */
    pass->stage.columns_first = size[1] <= pass->stage.axis[1].size;
    pass->stage.store.lowered = pass->stage.load.type >= TX_F32;
    return add_axes(pass, step, err);
}

static bool add_scaling(struct tx_plan *plan, const struct tx_step *step, const int size[2],
                        struct tx_error *err)
{
    double x = (double)size[0] / plan->image.width, y = (double)size[1] / plan->image.height;
    if (x == 1 && y == 1 && tx_filter_interpolates(step->filter))
        return true;
    double inverse[9] = {(double)plan->image.width / size[0],
                         [4] = (double)plan->image.height / size[1], [8] = 1};
    tx_matrix_append(plan->matrix, (double[9]){x, [4] = y, [8] = 1});
    plan->samples_changed = true;
    if (tx_filter_is_hardware(step->filter))
        return tx_plan_sampling(plan, step, inverse, size, err);
    if (step->filter == TX_NEAREST || step->filter == TX_MODE)
        return add_picking(plan, step, size, err);
    return add_weighing(plan, step, size, err);
}

/* Crops or pads about the centre. */
static bool fit_to_box(struct tx_plan *plan, const struct tx_step *step, struct tx_error *err)
{
    const int scaled[2] = {plan->image.width, plan->image.height};
    int size[2];
    struct tx_run runs[2];
    for (int a = 0; a < 2; a++) {
        size[a] = step->resize.box[a] ? step->resize.box[a] : scaled[a];
        if (step->resize.fit == TX_FIT_COVER)
            size[a] = TX_MIN(size[a], scaled[a]);
        runs[a] = (struct tx_run){(scaled[a] - size[a]) / 2, 1};
    }
    struct tx_step padding = *step;
    padding.address[0] = padding.address[1] = TX_BORDER;
    return tx_check_size(size[0], size[1], 1, err) &&
           tx_plan_move(plan, &padding, runs, false, size, err);
}

bool tx_plan_resize(struct tx_plan *plan, const struct tx_step *step, struct tx_error *err)
{
    int size[2];
    if (tx_is_packed_grey(&plan->image) && plan->image.bits == 1 && tx_filter_blends(step->filter))
        plan->image.bits = 8;
    if (!scaled_size(plan, &step->resize, size, err) || !add_scaling(plan, step, size, err))
        return false;
    bool boxed = step->resize.fit == TX_FIT_COVER || step->resize.fit == TX_FIT_PAD;
    return !boxed || plan->wants_colours || fit_to_box(plan, step, err);
}
