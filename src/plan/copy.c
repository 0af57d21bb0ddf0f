/* Steps that move bits: crop, flip, quarter turns and picking channels. */
#include "base/matrix.h"
#include "plan/passes.h"

static void follow_move(struct tx_plan *plan, const struct tx_run runs[2], bool transposed)
{
    double matrix[9] = {[8] = 1};
    for (int a = 0; a < 2; a++) {
        double *row = matrix + 3 * (a ^ transposed);
        row[a] = runs[a].direction;
        row[2] = runs[a].direction > 0 ? -runs[a].start : runs[a].start + 1;
    }
    tx_matrix_append(plan->matrix, matrix);
}

bool tx_plan_move(struct tx_plan *plan, const struct tx_step *step, const struct tx_run runs[2],
                  bool transposed, const int size[2], struct tx_error *err)
{
    int input[2] = {plan->image.width, plan->image.height};
    bool identity = !transposed, reaches_border = false;
    for (int a = 0; a < 2; a++) {
        int start = runs[a].start, end = start + (size[a ^ transposed] - 1) * runs[a].direction;
        identity &= start == 0 && end == input[a] - 1;
        reaches_border |= step && tx_address_has_outside(step->address[a]) &&
                          (TX_MIN(start, end) < 0 || TX_MAX(start, end) >= input[a]);
    }
    if (identity && plan->program.count)
        return true;

    struct tx_pass *pass;
    if (!tx_add_pass(plan, TX_STAGE_MOVE, step, reaches_border, size, &pass, err))
        return false;
    pass->identity = identity;
    pass->stage.transposed = transposed;
    for (int a = 0; a < 2; a++) {
        int count = size[a ^ transposed];
        int *first =
            tx_pass_add_table(pass, count * sizeof *first, &pass->stage.axis[a].first, err);
        if (!first)
            return false;
        pass->stage.axis[a].taps = 1;
        for (int k = 0; k < count; k++)
            first[k] = runs[a].start + k * runs[a].direction;
    }
    plan->samples_changed |= !identity;
    follow_move(plan, runs, transposed);
    return true;
}

bool tx_plan_pick(struct tx_plan *plan, const int *channels, int count, struct tx_error *err)
{
    int size[2] = {plan->image.width, plan->image.height};
    struct tx_pass *pass;
    if (!tx_add_pass(plan, TX_STAGE_MOVE, NULL, false, size, &pass, err))
        return false;
    struct tx_stage *stage = &pass->stage;
    stage->picks = true;
    stage->store.bands = count;
    stage->store.mask = -1;
    int *table = tx_pass_add_table(pass, count * sizeof *table, &stage->channels, err);
    if (!table)
        return false;
    for (int c = 0; c < count; c++)
        table[c] = channels ? channels[c] : c;
    return tx_pass_add_table(pass, tx_store_texel_size(&stage->store), &stage->texels, err);
}

/* What the picked channels mean. */
static void describe_picks(struct tx_plan *plan, const int *picks, int count)
{
    struct tx_image *image = &plan->image;
    int alpha = -1, in_place = 0;
    for (int c = 1; c < count; c++)
        alpha = picks[c] == image->alpha ? c : alpha;
    while (in_place < count && picks[in_place] == in_place)
        in_place++;
    if (in_place < tx_model_channels(image->model) || image->model == TX_MODEL_GREY) {
        int colours = alpha < 0 ? count : alpha;
        bool rgb = image->model == TX_MODEL_RGB ? colours >= 3
                                                : image->model == TX_MODEL_GREY && colours == 3;
        plan->colours_changed |=
            rgb != (image->model == TX_MODEL_RGB) || image->model > TX_MODEL_RGB;
        if (tx_is_packed_grey(image) && count > 1)
            image->bits = 8;
        image->model = rgb ? TX_MODEL_RGB : TX_MODEL_GREY;
    }
    image->min_is_white &= picks[0] != image->alpha;
    image->alpha = alpha;
    image->premultiplied &= alpha >= 0;
    plan->straightened &= alpha >= 0;
    image->channels = count;
}

bool tx_plan_channels(struct tx_plan *plan, const int *channels, int count, struct tx_error *err)
{
    int bands = plan->image.channels;
    int held[TX_MAX_CHANNELS + 1], sources[TX_MAX_CHANNELS];
    for (int c = 0; c < count; c++) {
        held[c] = channels[c];
        if (held[c] >= bands)
            return tx_fail(
                err, "--channels names channel %d, but the image has only %d, counted from 0%s",
                held[c], bands,
                bands == 1 ? "; a stack keeps its channels in pages, which --page picks" : "");
        sources[c] = plan->picks ? plan->channels[held[c]] : held[c];
    }
    held[count] = bands;
    if (!tx_plan_pick(plan, held, count + plan->held_mask, err))
        return false;
    describe_picks(plan, held, count);
    memcpy(plan->channels, sources, count * sizeof *sources);
    plan->picks = !plan->is_measure;
    plan->samples_changed = true;
    return true;
}

bool tx_plan_copy(struct tx_plan *plan, const struct tx_step *step, struct tx_error *err)
{
    const struct tx_copy_step *copy = &step->copy;
    if (copy->channel_count && !tx_plan_channels(plan, copy->channels, copy->channel_count, err))
        return false;
    struct tx_rect crop = copy->crop;
    if (!crop.width)
        crop = (struct tx_rect){0, 0, plan->image.width, plan->image.height};
    struct tx_run runs[2] = {
        {copy->flip[0] ? crop.x + crop.width - 1 : crop.x, copy->flip[0] ? -1 : 1},
        {copy->flip[1] ? crop.y + crop.height - 1 : crop.y, copy->flip[1] ? -1 : 1},
    };
    return tx_plan_move(plan, step, runs, false, (int[]){crop.width, crop.height}, err) &&
           (!copy->background.count || tx_plan_background(plan, copy->background, err));
}
