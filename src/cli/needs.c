#include "cli/needs.h"

struct use {
    const struct tx_invocation *invocation;
    const struct tx_step *step; /* NULL for an option of the whole command */
};

static bool reaches_outside(struct use use)
{
    return use.step->kind != TX_STEP_COPY || use.step->copy.crop.width;
}

static bool has_border(struct use use)
{
    return use.step->resize.fit == TX_FIT_PAD || tx_address_has_outside(use.step->address[0]) ||
           tx_address_has_outside(use.step->address[1]);
}

static bool has_filter(struct use use)
{
    return use.step->kind != TX_STEP_GRADIENT;
}

static bool resamples(struct use use)
{
    return use.step->kind != TX_STEP_COPY;
}

static bool filters(struct use use)
{
    return resamples(use) || use.invocation->spec.pyramid;
}

/* At the centres of texels, any other filter gives the samples themselves. */
static bool suits_copy(struct use use)
{
    return filters(use) || tx_filter_interpolates(use.step->filter);
}

static bool suits_overviews(struct use use)
{
    enum tx_filter_id filter = use.step->filter;
    return resamples(use) || !filters(use) || filter == TX_AREA || filter == TX_MODE ||
           filter == TX_NEAREST;
}

static bool makes_normals(struct use use)
{
    return use.step->gradient.kind == TX_NORMAL;
}

static bool has_box(struct use use)
{
    const struct tx_resize_step *resize = &use.step->resize;
    return resize->fit == TX_FIT_CONTAIN || (resize->box[0] && resize->box[1]);
}

static bool has_window(struct use use)
{
    return use.invocation->spec.request.range.kind != TX_RANGE_KEEP;
}

static bool has_list(struct use use)
{
    return use.invocation->batch.files_from;
}

static bool keeps_input(struct use use)
{
    return !use.invocation->batch.in_place;
}

static bool has_report(struct use use)
{
    return use.invocation->compare.report;
}

static bool joins_inputs(struct use use)
{
    return use.invocation->batch.stack || use.invocation->command == &tx_compare_command;
}

static const struct need {
    const char *option;
    bool (*holds)(struct use use);
    const char *otherwise;
} needs[] = {
    {"border", reaches_outside, "has no effect on a copy without --crop"},
    {"border", has_border, "has no effect under this address mode; add -a border"},
    {"filter", has_filter, "has no effect on a gradient; its weights come from --operator"},
    {"filter", suits_copy, "would blur, but copy keeps every sample; use resize -s 100%"},
    {"filter", suits_overviews, "of a copy makes its overviews, so it is area, mode or nearest"},
    {"linear", filters, "has no effect on a copy without --pyramid; resize and warp filter"},
    {"no-antialias", has_filter, "has no effect on a gradient"},
    {"green", makes_normals, "is for --kind normal"},
    {"fit", has_box, "needs a size with both sides, such as -s 800x600"},
    {"shared-range", has_window, "finds a window, but --range keep uses none"},
    {"null", has_list, "is for the list that --files-from names"},
    {"salvage", keeps_input, "never works in place, as what it loses would be gone for good"},
    {"report-size", has_report, "is for the page that --report names"},
    {"samples-only", joins_inputs, "is for --stack"},
};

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
        struct use use = {invocation,
                          choice->step ? &invocation->spec.request.steps[choice->step - 1] : NULL};
        for (const struct need *need = needs; need < needs + TX_COUNT(needs); need++)
            if (strcmp(need->option, name) == 0 && !need->holds(use))
                return tx_fail_usage(err, "--%s %s", name, need->otherwise);
    }
    return true;
}
