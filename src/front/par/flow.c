/* Resolved trees to control-flow graphs. Statements are lowered last to first, each given the point that
 * follows it. What takes no step (forking, joining, moving on to a loop's next item) is a silent edge. */
#include "front/par/par.h"

/* A point to go to, and whether going there stays inside the atomic section around the edge. */
typedef struct {
    const uw_point *point;
    bool in_atomic;
} destination;

typedef struct {
    uw_model *model;
    uw_arena *arena;
    uw_cursor *cursor; /* for its errors */
    const uw_type *integer, *counter;
    uw_unit *unit;
    bool in_atomic;
    destination next_iteration;
} builder;

static destination lower(builder b, const uw_node *node, destination next);

/* ---- Pieces ---- */

static uw_point *new_point(builder b) {
    uw_point *point = uw_model_add_point(b.model, b.unit);
    point->in_atomic = b.in_atomic;
    return point;
}

static destination at(const uw_point *point) {
    return (destination){point, point->in_atomic};
}

static uw_edge *add_step(builder b, uw_point *from, const uw_node *node, destination to) {
    uw_edge *edge = uw_model_add_edge(b.model, b.unit, node);
    edge->target = to.point;
    edge->keeps_control = b.in_atomic && to.in_atomic;
    UW_PUSH(b.arena, from->options, (uw_option){.edge = edge});
    return edge;
}

static uw_edge *add_silent(builder b, uw_point *from, const uw_node *node, destination to) {
    uw_edge *edge = add_step(b, from, node, to);
    edge->silent = edge->implied = true;
    return edge;
}

/* Says which of a statement's steps this is. */
static uw_edge *retitle(builder b, uw_edge *edge, uw_edge_part part) {
    static const char *const titles[] = {
        [UW_PART_TRUE] = "true",  [UW_PART_FALSE] = "false",   [UW_PART_TAKE] = "take",
        [UW_PART_END] = "end",    [UW_PART_RETURN] = "return", [UW_PART_ENTER] = "enter",
        [UW_PART_LEAVE] = "leave"};
    edge->text = uw_format(b.arena, "%s: %s", edge->text, titles[part]);
    edge->part = part;
    return edge;
}

static uw_expr *number(builder b, int64_t value) {
    return uw_expr_constant(b.arena, b.unit->at, value);
}

static uw_expr *combine(builder b, uw_expr_kind kind, uw_expr *left, uw_expr *right) {
    return uw_expr_new(b.arena, kind, left->at, left, right);
}

static uw_expr *place_of(builder b, const uw_variable *variable) {
    return uw_expr_variable(b.arena, variable->at, variable);
}

static const uw_variable *add_internal(builder b, const char *name, const uw_type *type) {
    return uw_model_add_internal(b.model, b.unit, name, b.unit->at, type);
}

static uw_expr *children(builder b) {
    if (!b.unit->children)
        b.unit->children = add_internal(b, "children", b.counter);
    return place_of(b, b.unit->children);
}

static uw_expr *has_no_children(builder b) {
    return combine(b, UW_EXPR_EQUAL, children(b), number(b, 0));
}

static void assign(builder b, uw_edge *edge, uw_expr *target, uw_expr *value) {
    UW_PUSH(b.arena, edge->actions, (uw_action){.kind = UW_DO_ASSIGN, .target = target, .value = value});
}

/* What lies on the way through statements that take no step. */
typedef struct {
    bool continues;
    const uw_node *block; /* a deterministic one */
} passage;

/* Whether running it can involve no step at all. Without a step there is no branch, so then it never does. */
static bool takes_no_step(const uw_node *node, passage *way) {
    if (node->kind == UW_NODE_DETERMINISTIC)
        way->block = node;
    switch (node->kind) {
    case UW_NODE_CONTINUE: way->continues = true; return true;
    case UW_NODE_SKIP: return true;
    case UW_NODE_DECLARATION: return node->action.kind == UW_DO_NOTHING;
    case UW_NODE_SEQUENCE:
    case UW_NODE_ATOMIC:
    case UW_NODE_SCOPE:
    case UW_NODE_PARALLEL:
    case UW_NODE_DETERMINISTIC:
        UW_EACH (child, node->children)
            if (!way->continues && !takes_no_step(*child, way))
                return false;
        return true;
    default: return false;
    }
}

/* A loop's body, or a branch that runs in its turn, is left out if it takes no step. That must not lose a
 * deterministic block, which would then hold for want of a run. */
static bool is_left_out(builder b, const uw_node *body, const char *what) {
    passage way = {0};
    if (!takes_no_step(body, &way))
        return false;
    if (way.block)
        uw_complain(b.cursor, way.block->at,
                    "this block cannot be checked, since nothing in its %s takes a step; give it a statement "
                    "such as 'assert true'",
                    what);
    return true;
}

/* ---- Statements ---- */

static destination lower_step(builder b, const uw_node *node, destination next) {
    uw_point *point = new_point(b);
    uw_edge *edge = add_step(b, point, node, next);
    edge->guard = node->condition;
    if (node->kind == UW_NODE_REMOVAL && node->variable) /* So that dead values tell no states apart. */
        assign(b, edge, place_of(b, node->variable), number(b, 0));
    else if (node->action.kind != UW_DO_NOTHING)
        UW_PUSH(b.arena, edge->actions, node->action);
    edge->implied |= node->kind == UW_NODE_REMOVAL;
    edge->overwrites_zero = node->kind == UW_NODE_DECLARATION;
    return at(point);
}

static void add_test(builder b, uw_point *point, const uw_node *node, destination yes, destination no) {
    if (b.model->inputs.sequential && uw_count_stars(node->condition)) {
        uw_expr_list for_yes = uw_star_guards(b.arena, node->condition, true);
        uw_expr_list for_no = uw_star_guards(b.arena, node->condition, false);
        UW_EACH (guard, for_yes)
            retitle(b, add_step(b, point, node, yes), UW_PART_TRUE)->guard = *guard;
        UW_EACH (guard, for_no)
            retitle(b, add_step(b, point, node, no), UW_PART_FALSE)->guard = *guard;
        return;
    }
    retitle(b, add_step(b, point, node, yes), UW_PART_TRUE)->guard = node->condition;
    retitle(b, add_step(b, point, node, no), UW_PART_FALSE)->otherwise = true;
}

static destination lower_if(builder b, const uw_node *node, destination next) {
    uw_point *test = new_point(b);
    uw_point *close = new_point(b);
    retitle(b, add_step(b, close, node, next), UW_PART_END);
    destination yes = lower(b, node->children.items[0], at(close));
    destination no = node->children.count > 1 ? lower(b, node->children.items[1], at(close)) : at(close);
    add_test(b, test, node, yes, no);
    return at(test);
}

static destination lower_while(builder b, const uw_node *node, destination next) {
    uw_point *test = new_point(b);
    add_test(b, test, node, lower(b, node->children.items[0], at(test)), next);
    return at(test);
}

static destination lower_scope(builder b, const uw_node *node, destination next) {
    const uw_node *removals = node->children.items[2];
    if (b.next_iteration.point)
        b.next_iteration = lower(b, removals, b.next_iteration);
    return lower(b, node->children.items[0], lower(b, node->children.items[1], lower(b, removals, next)));
}

static destination lower_atomic(builder b, const uw_node *node, destination next) {
    bool is_nested = b.in_atomic;
    b.in_atomic = true;
    destination entry = lower(b, node->children.items[0], next);
    entry.in_atomic &= is_nested;
    return entry;
}

static destination lower_call(builder b, const uw_node *node, destination next) {
    uw_point *call = new_point(b);
    uw_point *waiting = new_point(b);
    uw_edge *entry = (node->action.arguments.count ? add_step : add_silent)(b, call, node, at(waiting));
    UW_PUSH(b.arena, entry->actions,
            (uw_action){.kind = UW_DO_START, .unit = node->unit, .arguments = node->action.arguments});
    entry->implied = false;
    retitle(b, add_step(b, waiting, node, next), UW_PART_RETURN)->guard = has_no_children(b);
    return at(call);
}

static destination join(builder b, const uw_node *node, destination next) {
    uw_point *waiting = new_point(b);
    add_silent(b, waiting, node, next)->guard = has_no_children(b);
    return at(waiting);
}

/* Every item or branch has a dormant frame, and they are woken one at a time. */
static destination wake_in_any_order(builder b, const uw_node *node, const uw_unit *unit, destination next) {
    uw_expr *asleep = place_of(b, add_internal(b, "asleep", b.counter));
    uw_point *pick = new_point(b);
    uw_point *waiting = new_point(b);
    add_silent(b, waiting, node, at(pick))->guard = combine(b, UW_EXPR_EQUAL, children(b), asleep);
    uw_edge *wake = add_silent(b, pick, node, at(waiting));
    UW_PUSH(b.arena, wake->actions, (uw_action){.kind = UW_DO_WAKE, .unit = unit});
    assign(b, wake, asleep, combine(b, UW_EXPR_SUBTRACT, children(b), number(b, 1)));
    add_silent(b, pick, node, next)->otherwise = true;
    return at(pick);
}

/* Each new frame goes before the others. A choice belongs to the step after it, so a branch that has none is
 * left out. */
static destination lower_in_turns(builder b, const uw_node *node, destination next) {
    uw_edge starts = {0};
    for (uint32_t i = node->children.count; i-- > 0;)
        if (!is_left_out(b, node->children.items[i], "branch"))
            UW_PUSH(b.arena, starts.actions,
                    (uw_action){.kind = UW_DO_START_EACH,
                                .unit = node->children.items[i]->unit,
                                .value = number(b, 0),
                                .limit = number(b, 0),
                                .dormant = true});
    if (!starts.actions.count)
        return next;
    uw_point *fork = new_point(b);
    add_silent(b, fork, node, wake_in_any_order(b, node, starts.actions.items->unit, next))->actions =
        starts.actions;
    return at(fork);
}

static destination lower_parallel(builder b, const uw_node *node, destination next) {
    uw_point *fork = new_point(b);
    uw_edge *edge = add_silent(b, fork, node, join(b, node, next));
    UW_EACH (branch, node->children)
        UW_PUSH(b.arena, edge->actions, (uw_action){.kind = UW_DO_START, .unit = (*branch)->unit});
    return at(fork);
}

static destination pass_border(builder b, const uw_node *node, uw_edge_part part, destination next) {
    uw_point *point = new_point(b);
    retitle(b, add_silent(b, point, node, next), part);
    return at(point);
}

static destination lower_deterministic(builder b, const uw_node *node, destination next) {
    if (b.next_iteration.point)
        b.next_iteration = pass_border(b, node, UW_PART_LEAVE, b.next_iteration);
    return pass_border(b, node, UW_PART_ENTER,
                       lower(b, node->children.items[0], pass_border(b, node, UW_PART_LEAVE, next)));
}

/* ---- Loops over work ---- */

/* The loop keeps its own count, so the body may assign to the item. It never counts past its last item. */
static void count_through(builder b, uw_point *start, const uw_node *node, destination next) {
    uw_expr *item = node->action.target;
    uw_expr *current = place_of(b, add_internal(b, "current", b.integer));
    uw_expr *last = place_of(b, add_internal(b, "last", b.integer));
    uw_point *first = new_point(b);
    uw_point *again = new_point(b);
    uw_edge *bounds = add_step(b, start, node, at(first));
    assign(b, bounds, current, node->action.value);
    assign(b, bounds, last, node->action.limit);
    b.next_iteration = at(again);
    destination body = lower(b, node->children.items[0], at(again));
    for (uw_point *point = first; point; point = point == first ? again : NULL) {
        uw_edge *enter = add_silent(b, point, node, body);
        enter->guard = combine(b, point == first ? UW_EXPR_LESS_EQUAL : UW_EXPR_LESS, current, last);
        if (point == again)
            assign(b, enter, current, combine(b, UW_EXPR_ADD, current, number(b, 1)));
        assign(b, enter, item, current);
        uw_edge *leave = add_silent(b, point, node, next);
        leave->otherwise = true;
        assign(b, leave, item, number(b, 0));
        assign(b, leave, current, number(b, 0));
        assign(b, leave, last, number(b, 0));
    }
}

static destination lower_range_loop(builder b, const uw_node *node, destination next) {
    uw_point *start = new_point(b);
    if (is_left_out(b, node->children.items[0], "loop")) {
        uw_edge *bounds = add_step(b, start, node, next);
        UW_PUSH(b.arena, bounds->actions, (uw_action){.kind = UW_DO_EVALUATE, .value = node->action.value});
        UW_PUSH(b.arena, bounds->actions, (uw_action){.kind = UW_DO_EVALUATE, .value = node->action.limit});
    } else if (node->kind == UW_NODE_FOR) {
        count_through(b, start, node, next);
    } else {
        bool dormant = node->kind == UW_NODE_ANY_ORDER_FOR;
        uw_edge *bounds = add_step(
            b, start, node, dormant ? wake_in_any_order(b, node, node->unit, next) : join(b, node, next));
        UW_PUSH(b.arena, bounds->actions,
                (uw_action){.kind = UW_DO_START_EACH,
                            .unit = node->unit,
                            .value = node->action.value,
                            .limit = node->action.limit,
                            .dormant = dormant});
    }
    return at(start);
}

static destination lower_queue_loop(builder b, const uw_node *node, destination next) {
    uw_expr *queue = node->action.value;
    uw_point *head = new_point(b);
    b.next_iteration = at(head);
    destination body = node->unit ? at(head) : lower(b, node->children.items[0], at(head));
    uw_edge *take = retitle(b, add_step(b, head, node, body), UW_PART_TAKE);
    take->guard = combine(b, UW_EXPR_NOT_EMPTY, queue, NULL);
    uw_edge *end = retitle(b, add_step(b, head, node, next), UW_PART_END);
    end->guard = combine(b, UW_EXPR_EMPTY, queue, NULL);
    uw_action taking = {.kind = UW_DO_TAKE, .value = queue, .anywhere = node->kind == UW_NODE_ANY_ORDER_FOR};
    if (node->unit) {
        uw_action start = {.kind = UW_DO_START, .unit = node->unit};
        UW_PUSH(b.arena, start.arguments, uw_expr_index(b.arena, queue->at, queue, number(b, 0)));
        UW_PUSH(b.arena, take->actions, start);
        end->guard = combine(b, UW_EXPR_AND, end->guard, has_no_children(b));
    } else {
        taking.target = node->action.target;
        assign(b, end, taking.target, number(b, 0));
    }
    UW_PUSH(b.arena, take->actions, taking);
    return at(head);
}

static destination lower(builder b, const uw_node *node, destination next) {
    switch (node->kind) {
    case UW_NODE_SKIP: return next;
    case UW_NODE_CONTINUE: return b.next_iteration;
    case UW_NODE_DECLARATION: return node->action.kind == UW_DO_NOTHING ? next : lower_step(b, node, next);
    case UW_NODE_IF: return lower_if(b, node, next);
    case UW_NODE_WHILE: return lower_while(b, node, next);
    case UW_NODE_SCOPE: return lower_scope(b, node, next);
    case UW_NODE_ATOMIC: return lower_atomic(b, node, next);
    case UW_NODE_CALL: return lower_call(b, node, next);
    case UW_NODE_PARALLEL:
        return (b.model->inputs.sequential ? lower_in_turns : lower_parallel)(b, node, next);
    case UW_NODE_FOR:
    case UW_NODE_PARALLEL_FOR:
    case UW_NODE_ANY_ORDER_FOR:
        return (node->action.limit ? lower_range_loop : lower_queue_loop)(b, node, next);
    case UW_NODE_DETERMINISTIC: return lower_deterministic(b, node, next);
    case UW_NODE_SEQUENCE:
        for (uint32_t i = node->children.count; i-- > 0;)
            next = lower(b, node->children.items[i], next);
        return next;
    default: return lower_step(b, node, next);
    }
}

void uw_par_build_graphs(uw_cursor *cursor, const uw_type *integer) {
    uw_model *model = cursor->model;
    const uw_type *counter = uw_scalar_type(&model->arena, "count", 32, true);
    UW_EACH (unit, model->units) {
        builder b = {.model = model,
                     .arena = &model->arena,
                     .cursor = cursor,
                     .integer = integer,
                     .counter = counter,
                     .unit = *unit};
        uw_point *end = new_point(b);
        uw_edge *exit = add_silent(b, end, b.unit->body, (destination){0});
        UW_PUSH(b.arena, exit->actions, (uw_action){.kind = UW_DO_EXIT});
        if (b.unit->kind == UW_UNIT_BRANCH)
            b.unit->number = add_internal(b, "number", counter);
        if (b.unit->is_iteration) {
            b.next_iteration = at(end);
            b.unit->dormant = new_point(b);
        }
        b.unit->entry = lower(b, b.unit->body, at(end)).point;
    }
}
