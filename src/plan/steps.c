#include "base/matrix.h"
#include "plan/colours.h"
#include "plan/passes.h"

#include <stdlib.h>

static bool (*const planners[])(struct tx_plan *, const struct tx_step *, struct tx_error *) = {
    [TX_STEP_COPY] = tx_plan_copy,
    [TX_STEP_RESIZE] = tx_plan_resize,
    [TX_STEP_WARP] = tx_plan_warp,
    [TX_STEP_GRADIENT] = tx_plan_gradient,
};

static bool turn_upright(struct tx_plan *plan, struct tx_error *err)
{
    int orientation = plan->image.orientation;
    bool transposed = orientation >= 5;
    bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
    bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    int stored[2] = {plan->image.width, plan->image.height};
    struct tx_run runs[2] = {
        {from_right ? stored[0] - 1 : 0, from_right ? -1 : 1},
        {from_bottom ? stored[1] - 1 : 0, from_bottom ? -1 : 1},
    };
    plan->image.orientation = 1;
    return tx_plan_move(plan, NULL, runs, transposed,
                        (int[]){stored[transposed], stored[!transposed]}, err);
}

/* Whether some step speaks of red, green and blue, which a palette's indices lack. */
static bool names_channels(const struct tx_request *request)
{
    for (int i = 0; i < request->step_count; i++)
        if (request->steps[i].border_count > 2 || request->steps[i].copy.channel_count ||
            request->steps[i].copy.background.count)
            return true;
    return false;
}

bool tx_plan_steps(struct tx_plan *plan, const struct tx_request *request,
                   const struct tx_subject *subject, struct tx_error *err)
{
    const struct tx_image *image = &subject->image;
    *plan = (struct tx_plan){
        .path = subject->path,
        .source = *image,
        .image = *image,
        .held_type = subject->floating ? subject->held_type : image->type,
        .held_mask = image->mask && !subject->floating,
        .floating = subject->floating,
        .lab_offset = subject->lab_offset,
        .samples_changed = subject->floating,
        .precise = request->has_type && tx_type_needs_double(request->type),
        .retyped = request->has_type || request->range.kind != TX_RANGE_DEFAULT,
        .may_miss = tx_type_is_float(image->type) || image->mask || image->has_nodata,
        .border_range = {INFINITY, -INFINITY},
        .matrix = TX_IDENTITY,
        .has_matrix = true,
    };
    plan->image.channels = tx_image_bands(image);
    plan->image.mask = false;
    plan->wants_colours = image->model == TX_MODEL_PALETTE && names_channels(request);

    if (subject->indexed && !tx_plan_expansion(plan, subject->indexed, err))
        return false;
    if (image->orientation != 1 && !request->no_orient && !turn_upright(plan, err))
        return false;
    tx_matrix_invert(plan->matrix, plan->to_stored);
    for (int i = 0; i < request->step_count && !plan->wants_colours; i++) {
        plan->awaits_background = false;
        for (int later = i; later < request->step_count; later++)
            plan->awaits_background |= request->steps[later].copy.background.count > 0;
        if (!planners[request->steps[i].kind](plan, &request->steps[i], err))
            return false;
    }
    return true;
}

void tx_plan_free(struct tx_plan *plan)
{
    tx_program_free(&plan->program);
    free(plan->palette);
    plan->palette = NULL;
}
