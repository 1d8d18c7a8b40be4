#include "reduce/reduction.h"

#include "property/stutter.h"
#include "reduce/reducer.h"
#include "reduce/study.h"

/* With these, any step can be noticed by any other. */
enum {
    ASKS_OF_EVERY_STEP = UW_ASKS_LAST | UW_ASKS_PRIORITY | UW_ASKS_ENABLED | UW_ASKS_PC | UW_ASKS_PROGRESS
};

static unsigned asked_by_threads(const uw_study *s) {
    unsigned asked = 0;
    UW_EACH (edge, s->model->edges) {
        if (!uw_can_pass(s, *edge))
            continue;
        asked |= s->steps[(*edge)->id].control.system;
        UW_EACH (output, s->facts->of_edge[(*edge)->id].outputs)
            asked |= output->from.system;
    }
    for (uint32_t unit = 0; unit < s->model->units.count; unit++)
        asked |= s->provided[unit].system | s->set_up[unit].system;
    return asked;
}

static bool may_reorder(const uw_study *s) {
    const uw_model *model = s->model;
    const uw_property *property = s->goal.property;
    if (model->has_last || model->has_priorities || asked_by_threads(s) & ASKS_OF_EVERY_STEP ||
        s->observed.system & (ASKS_OF_EVERY_STEP | UW_ASKS_TIMEOUT))
        return false;
    /* A receiver whose test fails makes any sender's move fail, and that can hide an outcome. */
    if (s->goal.lists_outcomes && model->has_rendezvous)
        return false;
    return !property || !(property->formula || property->claim) ||
           uw_ignores_stuttering(s->arena, model, property);
}

uw_reduction *uw_plan_reduction(uw_arena *arena, const uw_model *model, uw_goal goal) {
    uw_reduction *reduction = UW_NEW(arena, uw_reduction);
    uw_study *s = reduction->study = UW_NEW(arena, uw_study);
    *s = (uw_study){.arena = arena, .model = model, .goal = goal};
    uw_begin_study(s);
    if (!uw_find_dead_variables(s))
        return reduction;
    reduction->savings = &s->savings;
    reduction->may_reorder = !goal.keeps_steps && may_reorder(s);
    if (reduction->may_reorder) {
        uw_find_uses(s);
        uw_cut_loops(s);
        uw_merge_steps(s);
    }
    return reduction;
}

enum { STICKY = 1, MAY_HOLD = 2, DRAINS = 4 };

static uint64_t own_traits(const uw_study *s, const uw_edge *edge) {
    const uw_action *action = uw_edge_action(edge);
    bool drains = action->kind == UW_DO_RECEIVE && !action->keep && !uw_may_meet(s, edge, UW_DO_RECEIVE) &&
                  !s->goal.fair;
    return (!s->steps[edge->id].is_sticky ? 0
            : drains                      ? DRAINS
                                          : STICKY) |
           (edge->keeps_control ? MAY_HOLD : 0);
}

static bool may_meet_stickily(const uw_reach *reach, const uint64_t *own, const uint64_t *ahead) {
    const uw_study *s = reach->study;
    UW_EACH (edge, s->model->edges) {
        const uw_edge *whole = s->steps[(*edge)->id].whole ? s->steps[(*edge)->id].whole : *edge;
        if (uw_can_pass(s, *edge) && uw_may_meet(s, *edge, UW_DO_RECEIVE) &&
            uw_union_from(reach, own, ahead, whole) & (STICKY | DRAINS))
            return true;
    }
    return false;
}

static void trace_edges(uw_orders *orders) {
    const uw_study *s = orders->conflicts.study;
    const uw_model *model = s->model;
    uint64_t *own = UW_NEW_ARRAY(s->arena, uint64_t, model->edges.count);
    UW_EACH (edge, model->edges)
        own[(*edge)->id] = own_traits(s, *edge);
    uw_reach reach = uw_find_reach(s, UW_IN_MERGED_TRANSITION);
    const uint64_t *ahead = uw_union_ahead(&reach, own);
    /* A move names no partner in a later rendezvous of its transition, so that may be any. */
    if (s->has_relays && may_meet_stickily(&reach, own, ahead)) {
        UW_EACH (edge, model->edges)
            own[(*edge)->id] |=
                s->steps[(*edge)->id].is_later && uw_may_meet(s, *edge, UW_DO_SEND) ? STICKY : 0;
        ahead = uw_union_ahead(&reach, own);
    }
    orders->is_sticky = UW_NEW_ARRAY(s->arena, bool, model->edges.count);
    orders->drains = UW_NEW_ARRAY(s->arena, bool, model->edges.count);
    orders->may_hold = UW_NEW_ARRAY(s->arena, bool, model->edges.count);
    UW_EACH (edge, model->edges) {
        uint64_t traits = uw_union_from(&reach, own, ahead, *edge);
        orders->is_sticky[(*edge)->id] = traits & STICKY;
        orders->drains[(*edge)->id] = traits & DRAINS;
        orders->may_hold[(*edge)->id] = traits & MAY_HOLD;
    }
}

static uint8_t first_hopes(const uw_orders *orders, const uw_point *point, uint32_t pc) {
    const uw_study *s = orders->conflicts.study;
    if (!point->options.count || orders->conflicts.points[pc].is_exposed)
        return 0;
    return s->is_local[point->id] ? UW_IS_LOCAL : UW_MAY_GO_ALONE | UW_MAY_LEAD_GROUP;
}

/* Returns whether there is any hope at all. */
static bool find_arrivals(uw_orders *orders) {
    const uw_study *s = orders->conflicts.study;
    const uw_program *program = orders->conflicts.program;
    uint64_t *arrives = UW_NEW_ARRAY(s->arena, uint64_t, s->model->edges.count);
    UW_EACH (edge, s->model->edges)
        if ((*edge)->target)
            arrives[(*edge)->id] = orders->hopes[program->layout.pcs[(*edge)->target->id]] & UW_LEADS_ON;
    uw_reach reach = uw_find_reach(s, UW_IN_MERGED_TRANSITION);
    const uint64_t *ahead = uw_union_ahead(&reach, arrives);
    bool has_hope = false;
    for (uint32_t pc = 0; pc < program->layout.pc_count; pc++) {
        has_hope |= orders->hopes[pc] != 0;
        if (program->stands[pc].point && ahead[program->stands[pc].point->id])
            orders->hopes[pc] |= UW_MAY_ARRIVE;
    }
    return has_hope;
}

void uw_plan_orders(uw_reduction *reduction, const uw_program *program, const uw_claim *claim) {
    uw_study *s = reduction->study;
    reduction->orders = NULL;
    /* Whether a sender is able to move would depend on where each receiver stands. */
    if (!reduction->may_reorder || (s->goal.fair && s->model->has_rendezvous))
        return;
    uw_orders *orders = UW_NEW(s->arena, uw_orders);
    *orders = (uw_orders){.hopes = UW_NEW_ARRAY(s->arena, uint8_t, program->layout.pc_count),
                          .has_claim = claim != NULL,
                          .runs_on = !s->goal.fair,
                          .claim_offset = claim ? claim->memory_offset : 0,
                          .claim_size = claim ? claim->memory_size : 0};
    uw_plan_conflicts(&orders->conflicts, s, program);
    trace_edges(orders);
    for (uint32_t pc = 0; pc < program->layout.pc_count; pc++)
        if (program->stands[pc].point)
            orders->hopes[pc] = first_hopes(orders, program->stands[pc].point, pc);
    uw_fly_pilot(orders);
    if (find_arrivals(orders))
        reduction->orders = orders;
}
