/* For the planners of steps: adding passes to a plan. */
#pragma once

#include "plan/plan.h"

bool tx_plan_copy(struct tx_plan *plan, const struct tx_step *step, struct tx_error *err);
bool tx_plan_resize(struct tx_plan *plan, const struct tx_step *step, struct tx_error *err);
bool tx_plan_warp(struct tx_plan *plan, const struct tx_step *step, struct tx_error *err);
bool tx_plan_gradient(struct tx_plan *plan, const struct tx_step *step, struct tx_error *err);

/* Samples the image through `inverse`, from output to input, or through the step's map. */
bool tx_plan_sampling(struct tx_plan *plan, const struct tx_step *step, const double inverse[9],
                      const int size[2], struct tx_error *err);

/* Along one axis of the input, output k takes texel start + k * direction. */
struct tx_run {
    int start, direction;
};

/* Adds a pass that moves bits. If `transposed`, the output's x runs along the input's y. */
bool tx_plan_move(struct tx_plan *plan, const struct tx_step *step, const struct tx_run runs[2],
                  bool transposed, const int size[2], struct tx_error *err);

/* Adds a pass that makes each of `count` held channels from the one that `channels` names, or zero
 * for -1; NULL keeps the first ones. The caller brings the plan's image up to date. */
bool tx_plan_pick(struct tx_plan *plan, const int *channels, int count, struct tx_error *err);

/* The same for bands that a user names, with the plan's image brought up to date. */
bool tx_plan_channels(struct tx_plan *plan, const int *channels, int count, struct tx_error *err);

/* Adds a pass that stores what it loads, with an output of this size. If `step` is not NULL, the
 * pass has its address modes and border; `reaches_border` says whether that can be used. */
bool tx_add_pass(struct tx_plan *plan, enum tx_stage_kind kind, const struct tx_step *step,
                 bool reaches_border, const int size[2], struct tx_pass **pass,
                 struct tx_error *err);

/* Call before adding a pass that moves bits and may make missing texels. */
bool tx_allow_missing(struct tx_plan *plan, struct tx_error *err);

/* Makes the last pass store floats. */
void tx_store_floats(struct tx_plan *plan, bool precise);

/* Adds a pass that turns each texel into floats, where it is. */
bool tx_add_conversion(struct tx_plan *plan, bool precise, struct tx_pass **pass,
                       struct tx_error *err);

/* Adds a pass that lays the image over a colour, which leaves it without alpha. */
bool tx_plan_background(struct tx_plan *plan, struct tx_colour colour, struct tx_error *err);

/* Adds a pass that divides premultiplied colours by their alpha. */
bool tx_straighten(struct tx_plan *plan, struct tx_error *err);

/* Whether the lowest of the numbers that the passes hold is white. */
static inline bool tx_plan_counts_from_white(const struct tx_plan *plan)
{
    return plan->image.min_is_white && plan->source.bits >= 8;
}

/* Whether a kind of pass sums the working values of several texels. */
static inline bool tx_kind_filters(enum tx_stage_kind kind)
{
    return kind != TX_STAGE_CONVERT && tx_stage_computes(&(struct tx_stage){.kind = kind});
}

/* Adds a pass that weighs texels, with the step's alpha and linear light. */
bool tx_add_filter(struct tx_plan *plan, enum tx_stage_kind kind, const struct tx_step *step,
                   bool reaches_border, const int size[2], struct tx_pass **pass,
                   struct tx_error *err);

/* Adds a table of `count` working values. Fill it with tx_sample_set and tx_working_type. */
void *tx_add_reals(struct tx_pass *pass, size_t count, tx_table *table, struct tx_error *err);

static inline enum tx_type tx_working_type(const struct tx_stage *stage)
{
    return stage->precise ? TX_F64 : TX_F32;
}

/* The step's border, a value for each band; NaN for missing. */
bool tx_resolve_border(const struct tx_plan *plan, const struct tx_step *step, double *border,
                       struct tx_error *err);
