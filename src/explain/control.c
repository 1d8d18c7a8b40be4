#include "explain/control.h"

static bool waits_for_signal(const uw_action *receive) {
    bool stores = false;
    UW_EACH (field, receive->arguments) {
        if ((*field)->kind == UW_EXPR_MATCH)
            return true;
        stores |= uw_expr_is_place(*field);
    }
    return !stores;
}

bool uw_edge_decides(const uw_edge *edge) {
    const uw_action *action = uw_edge_action(edge);
    if (action->kind == UW_DO_SEQUENCE)
        UW_EACH (option, action->body->options)
            if (uw_edge_decides(option->edge))
                return true;
    if (action->kind == UW_DO_RECEIVE)
        return waits_for_signal(action);
    return edge->otherwise ||
           (edge->guard && edge->guard->kind != UW_EXPR_CONSTANT && edge->node->kind != UW_NODE_CALL);
}

/* Every unit's graph, all ending in one exit. */
static uw_pair_list list_flow(uw_arena *arena, const uw_model *model) {
    uint32_t exit = model->points.count;
    uw_pair_list flow = {0};
    UW_EACH (item, model->points) {
        const uw_point *point = *item;
        UW_EACH (option, point->options)
            UW_PUSH(arena, flow,
                    (uw_pair){point->id, option->edge->target ? option->edge->target->id : exit});
        if (!point->options.count || (point->options.count == 1 && !uw_point_is_silent(point) &&
                                      uw_edge_decides(point->options.items[0].edge)))
            UW_PUSH(arena, flow, (uw_pair){point->id, exit});
    }
    return flow;
}

/* A loop that never ends is given a way out at its head. */
static void end_endless_loops(uw_arena *arena, uw_pair_list *flow, uint32_t exit) {
    uw_digraph backward = uw_digraph_reversed(arena, uw_digraph_from(arena, exit + 1, *flow));
    bool *ends = UW_NEW_ARRAY(arena, bool, exit + 1);
    uw_id_list stack = {0};
    uw_spread_from(arena, backward, ends, exit, &stack);
    for (uint32_t i = 0, count = flow->count; i < count; i++) {
        uw_pair edge = flow->items[i];
        if (edge.to > edge.from || ends[edge.to])
            continue;
        UW_PUSH(arena, *flow, (uw_pair){edge.to, exit});
        uw_spread_from(arena, backward, ends, edge.to, &stack);
    }
}

static void add_guarding(uw_arena *arena, const uw_model *model, const uw_control *control,
                         const uw_point *point, const uw_expr *place, uw_pair_list *pairs) {
    enum { MOST_FOR_A_WRITE = 8 };
    uint32_t found[MOST_FOR_A_WRITE + 1] = {point->id};
    for (uint32_t next = 0, count = 1; place && uw_expr_is_place(place) && next < count; next++) {
        if (model->points.items[found[next]]->options.count > 1)
            UW_PUSH(arena, *pairs, (uw_pair){uw_place_variable(place)->id, found[next]});
        UW_EACH (decider, control->deciders.of[found[next]]) {
            bool is_new = count <= MOST_FOR_A_WRITE;
            for (uint32_t i = 0; i < count; i++)
                is_new &= found[i] != *decider;
            if (is_new)
                found[count++] = *decider;
        }
    }
}

static uw_digraph find_guarding(uw_arena *arena, const uw_model *model, const uw_control *control) {
    enum { MOST_FOR_A_VARIABLE = 32 };
    uw_pair_list pairs = {0};
    UW_EACH (point, model->points)
        UW_EACH (option, (*point)->options)
            UW_EACH (action, option->edge->actions)
                if (action->kind == UW_DO_ASSIGN || action->kind == UW_DO_CHOOSE ||
                    action->kind == UW_DO_APPEND)
                    add_guarding(arena, model, control, *point, action->target, &pairs);
    uw_digraph guarding = uw_digraph_from(arena, model->variables.count, pairs);
    for (uint32_t i = 0; i < guarding.count; i++)
        guarding.of[i].count =
            guarding.of[i].count < MOST_FOR_A_VARIABLE ? guarding.of[i].count : MOST_FOR_A_VARIABLE;
    return guarding;
}

uw_control uw_find_control(uw_arena *arena, const uw_model *model) {
    uint32_t exit = model->points.count;
    uw_pair_list flow = list_flow(arena, model);
    end_endless_loops(arena, &flow, exit);
    uw_digraph forward = uw_digraph_from(arena, exit + 1, flow);
    uw_digraph frontiers =
        uw_find_dominance(arena, uw_digraph_reversed(arena, forward), forward, exit).frontiers;

    /* A silent branch takes no step, so what decides it stands in for it. */
    uw_control control = {.is_decider = UW_NEW_ARRAY(arena, bool, exit)};
    uw_pair_list deciders = {0};
    uint32_t *seen_for = UW_NEW_ARRAY(arena, uint32_t, exit + 1);
    uw_id_list waiting = {0};
    for (uint32_t point = 0; point < exit; point++) {
        UW_PUSH(arena, waiting, point);
        while (waiting.count) {
            uw_id_list frontier = frontiers.of[waiting.items[--waiting.count]];
            UW_EACH (branch, frontier) {
                if (*branch == exit || seen_for[*branch] == point + 1)
                    continue;
                seen_for[*branch] = point + 1;
                control.is_decider[*branch] = true;
                if (uw_point_is_silent(model->points.items[*branch]))
                    UW_PUSH(arena, waiting, *branch);
                else
                    UW_PUSH(arena, deciders, (uw_pair){point, *branch});
            }
        }
    }
    control.deciders = uw_digraph_from(arena, exit, deciders);
    control.guarding = find_guarding(arena, model, &control);
    return control;
}
