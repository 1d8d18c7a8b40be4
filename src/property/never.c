/* A never claim's graph as an automaton. The variables that it declares or writes become its memory. */
#include "machine/compiler.h"
#include "property/claim.h"

typedef struct {
    uw_arena *arena;
    uw_claim *claim;
    uw_model *model;
    const uw_unit *unit;
    const uw_variable **stand_ins; /* by variable */
    uint32_t *states;              /* by point: its state plus one */
    UW_LIST(const uw_point *) points;
    UW_LIST(const uw_edge *) d_steps; /* by state: the one that it is inside, or NULL */
} converter;

static void refuse(converter *c, uw_position at, const char *what) {
    if (!c->claim->refusal)
        c->claim->refusal = uw_format(c->arena, "On line %u the claim %s. A claim may only watch the model.",
                                      (unsigned)uw_position_line(uw_position_shown(at)), what);
}

static bool is_variable(const uw_expr *part, void *variable) {
    return part->kind == UW_EXPR_VARIABLE && part->variable == variable;
}

static void take_over(converter *c, const uw_variable *variable, uw_position at) {
    if (c->stand_ins[variable->id])
        return;
    if (variable->channel)
        refuse(c, at, "makes or changes a channel");
    else if (uw_find_in_code(c->model, is_variable, (void *)variable))
        refuse(c, at, uw_format(c->arena, "writes '%s', which the processes use", variable->name));
    uw_variable pattern = *variable;
    pattern.initial = (uw_expr_list){0};
    UW_EACH (value, variable->initial)
        UW_PUSH(c->arena, pattern.initial, uw_plain_copy(c->arena, *value, c->stand_ins));
    c->stand_ins[variable->id] = uw_add_memory(c->arena, c->claim, c->model, pattern);
}

static void gather_memory(converter *c) {
    UW_EACH (variable, c->unit->variables)
        take_over(c, *variable, (*variable)->at);
    UW_EACH (edge, c->model->edges) {
        const uw_action *action = uw_edge_action(*edge);
        if ((*edge)->unit != c->unit)
            continue;
        if (action->kind == UW_DO_SEND || action->kind == UW_DO_RECEIVE)
            refuse(c, (*edge)->node->at, "sends or receives");
        else if (uw_expr_contains((*edge)->guard, UW_EXPR_SPAWN) ||
                 uw_expr_contains(action->value, UW_EXPR_SPAWN))
            refuse(c, (*edge)->node->at, "starts a process");
        else if (action->kind == UW_DO_ASSIGN && !uw_expr_is_place(action->target))
            refuse(c, (*edge)->node->at, "sets a priority");
        else if (action->kind == UW_DO_ASSIGN)
            take_over(c, uw_place_variable(action->target), (*edge)->node->at);
    }
}

static uint32_t state_at(converter *c, const uw_point *point, const uw_edge *d_step) {
    if (!c->states[point->id]) {
        UW_PUSH(c->arena, c->points, point);
        UW_PUSH(c->arena, c->d_steps, d_step);
        c->states[point->id] = c->points.count;
    }
    return c->states[point->id] - 1;
}

static uint32_t add_atom(converter *c, const uw_expr *expr) {
    UW_PUSH(c->arena, c->claim->automaton.atoms, uw_plain_copy(c->arena, expr, c->stand_ins));
    return c->claim->automaton.atoms.count - 1;
}

/* NULL if the edge is always open. A d_step is open when one of its first statements is. */
static uw_expr *guard_of(converter *c, const uw_edge *edge) {
    const uw_point *body = uw_edge_action(edge)->body;
    uw_expr *any = edge->guard;
    for (uint32_t i = 0; body && i < body->options.count; i++) {
        uw_expr *guard = body->options.items[i].edge->guard;
        if (!guard)
            return NULL;
        any = any ? uw_expr_new(c->arena, UW_EXPR_OR, guard->at, any, guard) : guard;
    }
    return any;
}

/* An expression that fails if one of these does; or NULL, if none can. */
static uw_expr *any_failure(converter *c, uw_expr *const *values, uint32_t count) {
    if (count <= 1)
        return count && uw_can_fail(c->model, *values) ? *values : NULL;
    uw_expr *left = any_failure(c, values, count / 2);
    uw_expr *right = any_failure(c, values + count / 2, count - count / 2);
    return left && right ? uw_expr_new(c->arena, UW_EXPR_BIT_OR, left->at, left, right) : left ? left : right;
}

static const uw_expr *computed_by(converter *c, const uw_action *action) {
    if (action->kind == UW_DO_PRINT)
        return any_failure(c, action->arguments.items, action->arguments.count);
    return action->kind == UW_DO_ASSERT || action->kind == UW_DO_EVALUATE ? action->value : NULL;
}

static uw_arc convert_edge(converter *c, const uw_edge *edge, const uw_edge *d_step) {
    const uw_action *action = uw_edge_action(edge);
    const uw_expr *guard = guard_of(c, edge);
    const uw_edge *leaving = edge->target ? edge : d_step;
    uw_arc arc = {.edge = edge, .goes_on = action->body || leaving->inner || leaving->keeps_control};
    arc.target = action->body ? state_at(c, action->body, edge)
                              : state_at(c, leaving->target, leaving->inner ? d_step : NULL);
    if (guard)
        UW_PUSH(c->arena, arc.guard, (uw_literal){add_atom(c, guard), true});
    const uw_expr *computed = computed_by(c, action);
    arc.computes = computed != NULL;
    if (computed)
        arc.effect = add_atom(c, computed);
    if (action->kind == UW_DO_ASSIGN) {
        arc.effect = c->claim->assignments.count;
        UW_PUSH(c->arena, c->claim->assignments,
                (uw_assignment){uw_plain_copy(c->arena, action->target, c->stand_ins),
                                uw_plain_copy(c->arena, action->value, c->stand_ins)});
    }
    return arc;
}

void uw_convert_never(uw_arena *arena, uw_claim *claim, uw_model *model) {
    converter c = {.arena = arena,
                   .claim = claim,
                   .model = model,
                   .unit = claim->property->claim,
                   .stand_ins = UW_NEW_ARRAY(arena, const uw_variable *, model->variables.count),
                   .states = UW_NEW_ARRAY(arena, uint32_t, model->points.count)};
    gather_memory(&c);
    if (claim->refusal)
        return;
    state_at(&c, c.unit->entry, NULL);
    for (uint32_t i = 0; i < c.points.count; i++) {
        const uw_point *point = c.points.items[i];
        uw_automaton_state state = {.is_end = uw_ends_claim(point), .takes_first = point->inner};
        UW_EACH (option, point->options) {
            if (state.is_end)
                break;
            uw_arc arc = convert_edge(&c, option->edge, c.d_steps.items[i]);
            arc.tier = option->tier;
            arc.owed = !(point->marks & UW_MARK_ACCEPT);
            UW_PUSH(arena, state.arcs, arc);
        }
        UW_PUSH(arena, claim->automaton.states, state);
    }
}
