#include "cli/needs.h"

/* Why an option would do nothing, or NULL. */
static const char *unmet_need(const struct tx_invocation *invocation, const struct tx_step *step,
                              const char *option)
{
    const struct tx_batch_options *batch = &invocation->batch;
    const struct tx_resize_step *resize = &step->resize;
    enum tx_filter_id filter = step->filter;
    bool copies = step->kind == TX_STEP_COPY, pyramid = invocation->spec.pyramid;
    bool has_filter = step->kind != TX_STEP_GRADIENT, filters = !copies || pyramid;
    bool has_border = resize->fit == TX_FIT_PAD || tx_address_has_outside(step->address[0]) ||
                      tx_address_has_outside(step->address[1]);
    bool has_box = resize->fit == TX_FIT_CONTAIN || (resize->box[0] && resize->box[1]);
    bool has_window = invocation->spec.request.range.kind != TX_RANGE_KEEP;
    bool suits_overviews = filter == TX_AREA || filter == TX_MODE || filter == TX_NEAREST;
    const struct {
        const char *option;
        bool met;
        const char *otherwise;
    } needs[] = {
        {"border", !copies || step->copy.crop.width, "has no effect on a copy without --crop"},
        {"border", has_border, "has no effect under this address mode; add -a border"},
        {"filter", has_filter, "has no effect on a gradient; its weights come from --operator"},
        /* At the centres of texels, one that interpolates gives the samples themselves. */
        {"filter", filters || tx_filter_interpolates(filter),
         "would blur, but copy keeps every sample; use resize -s 100%"},
        {"filter", !(copies && pyramid) || suits_overviews,
         "of a copy makes its overviews, so it is area, mode or nearest"},
        {"linear", filters, "has no effect on a copy without --pyramid; resize and warp filter"},
        {"no-antialias", has_filter, "has no effect on a gradient"},
        {"green", step->gradient.kind == TX_NORMAL, "is for --kind normal"},
        {"fit", has_box, "needs a size with both sides, such as -s 800x600"},
        {"shared-range", has_window, "finds a window, but --range keep uses none"},
        {"null", batch->files_from, "is for the list that --files-from names"},
        {"salvage", !batch->in_place,
         "never works in place, as what it loses would be gone for good"},
        {"report-size", invocation->compare.report, "is for the page that --report names"},
        {"samples-only", batch->stack || invocation->command == &tx_compare_command,
         "is for --stack"},
    };
    for (size_t i = 0; i < TX_COUNT(needs); i++)
        if (!needs[i].met && strcmp(needs[i].option, option) == 0)
            return needs[i].otherwise;
    return NULL;
}

static bool takes(const struct tx_command *command, const struct tx_option *wanted)
{
    for (const struct tx_option_group *const *group = command->groups; *group; group++)
        for (const struct tx_option *option = (*group)->options; option->name; option++)
            if (option == wanted)
                return true;
    return false;
}

bool tx_check_needs(const struct tx_invocation *invocation, struct tx_error *err)
{
    for (const struct tx_choice *choice = invocation->choices;
         choice < invocation->choices + invocation->choice_count; choice++) {
        const char *name = choice->option->name;
        if (!choice->step && !takes(invocation->command, choice->option))
            return tx_fail_usage(err, "--%s has no effect, as the chain ends in %s", name,
                                 invocation->command->name);
        /* An option of the whole command needs nothing of a step, so any will do. */
        const struct tx_step *step = &invocation->spec.request.steps[TX_MAX(choice->step - 1, 0)];
        const char *unmet = unmet_need(invocation, step, name);
        if (unmet)
            return tx_fail_usage(err, "--%s %s", name, unmet);
    }
    return true;
}
