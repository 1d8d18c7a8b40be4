/* Which statements can hold a thread up for ever, by blocking or by looping. */
#include "slice/graph.h"

typedef struct {
    uw_graph *g;
    const uw_unit **writers; /* by cell: the only unit that writes it; NULL if there are several, or none */
} finder;

/* ---- Blocking ---- */

static bool is_negation(const uw_expr *a, const uw_expr *b) {
    static const uw_expr_kind opposites[][2] = {{UW_EXPR_EQUAL, UW_EXPR_NOT_EQUAL},
                                                {UW_EXPR_LESS, UW_EXPR_GREATER_EQUAL},
                                                {UW_EXPR_GREATER, UW_EXPR_LESS_EQUAL},
                                                {UW_EXPR_EMPTY, UW_EXPR_NOT_EMPTY},
                                                {UW_EXPR_FULL, UW_EXPR_NOT_FULL}};
    if (uw_expr_contains(a, UW_EXPR_SPAWN))
        return false;
    for (size_t i = 0; i < UW_COUNT(opposites); i++)
        if (a->kind == opposites[i][0] && b->kind == opposites[i][1])
            return uw_expr_equal(a->left, b->left) && uw_expr_equal(a->right, b->right);
    return a->kind == UW_EXPR_NOT && uw_expr_equal(a->left, b);
}

/* The condition with which an option opens, or NULL. */
static const uw_expr *opening_condition(const uw_graph *g, uint32_t spot) {
    while (spot != UW_NONE && uw_is_container(g->spots[spot].node) &&
           g->spots[spot].node->kind != UW_NODE_UNLESS)
        spot = uw_first_part(g->flow, spot);
    return spot != UW_NONE && g->spots[spot].node->kind == UW_NODE_CONDITION ? g->spots[spot].node->condition
                                                                             : NULL;
}

bool uw_is_never_blocked(const uw_graph *g, uint32_t spot) {
    const uw_node *node = g->spots[spot].node;
    if (uw_is_choice(node)) {
        const uw_expr *before = NULL;
        UW_EACH_PART (option, g->flow, spot) {
            const uw_expr *condition = opening_condition(g, option);
            if (uw_is_never_blocked(g, option) ||
                (before && condition && (is_negation(before, condition) || is_negation(condition, before))))
                return true;
            before = condition;
        }
        return false;
    }
    if (node->children.count) {
        uint32_t first = uw_is_container(node) ? uw_first_part(g->flow, spot) : UW_NONE;
        return first == UW_NONE || uw_is_never_blocked(g, first);
    }
    UW_EACH (edge, g->flow->edges.of[spot])
        if (g->facts->of_edge[*edge].may_wait && node->kind != UW_NODE_CALL)
            return false;
    return true;
}

/* Blocking later in a d_step is a runtime error, which a slice does not keep. */
static bool can_stall(const uw_graph *g, uint32_t spot) {
    const uw_spot *at = &g->spots[spot];
    if (at->node->kind == UW_NODE_UNLESS)
        return true;
    return !uw_is_container(at->node) && !at->is_weighed && (!at->in_d_step || at->leads_d_step) &&
           !uw_is_never_blocked(g, spot);
}

/* ---- Looping ---- */

static bool is_increment(const uw_node *node, const uw_expr *counter) {
    const uw_expr *sum = node->action.value;
    return node->kind == UW_NODE_ACTION && node->action.kind == UW_DO_ASSIGN &&
           uw_expr_equal(node->action.target, counter) && sum->kind == UW_EXPR_ADD &&
           uw_expr_equal(sum->left, counter) && sum->right->kind == UW_EXPR_CONSTANT &&
           sum->right->value == 1;
}

static uint32_t count_writes(const uw_graph *g, uint32_t whole, uint32_t cell) {
    uint32_t count = 0;
    for (uint32_t spot = whole; spot < g->spots[whole].end; spot++)
        UW_EACH (edge, g->flow->edges.of[spot])
            UW_EACH (output, g->facts->of_edge[*edge].outputs)
                UW_EACH (written, output->cells)
                    count += *written == cell;
    return count;
}

/* Whether `condition` is `i < N` or `i <= N`, and the only write to i in the loop is an `i++` in `body`. */
static bool counts_up(const finder *f, uint32_t loop, const uw_expr *condition, uint32_t body) {
    const uw_graph *g = f->g;
    const uw_unit *unit = g->spots[loop].unit;
    int64_t bound = 0;
    if (!condition || (condition->kind != UW_EXPR_LESS && condition->kind != UW_EXPR_LESS_EQUAL) ||
        condition->left->kind != UW_EXPR_VARIABLE ||
        !uw_fold(condition->right, g->flow->model->arithmetic, false, &bound) || bound == INT64_MAX)
        return false;
    const uw_variable *counter = condition->left->variable;
    uint32_t cell = g->facts->regions.of_variable[counter->id].first;
    bound += condition->kind == UW_EXPR_LESS_EQUAL;
    if (uw_truncate(counter->type, bound) != bound || f->writers[cell] != unit ||
        (counter->owner != unit && g->facts->instances[unit->id].count == UW_MANY))
        return false;
    UW_EACH_PART (part, g->flow, body)
        if (is_increment(g->spots[part].node, condition->left))
            return count_writes(g, loop, cell) == 1;
    return false;
}

static bool ends_with_break(const uw_node *option) {
    return option->children.items[option->children.count - 1]->kind == UW_NODE_BREAK;
}

static bool surely_ends(const finder *f, uint32_t loop) {
    const uw_graph *g = f->g;
    if (g->spots[loop].node->kind == UW_NODE_WHILE)
        return counts_up(f, loop, g->spots[loop].node->condition, loop + 1);
    unsigned repeating = 0;
    for (uint32_t spot = loop + 1; spot < g->spots[loop].end; spot++)
        if (g->spots[spot].node->labels.count)
            return false;
    UW_EACH_PART (option, g->flow, loop)
        if (!ends_with_break(g->spots[option].node) &&
            (repeating++ || !counts_up(f, loop, opening_condition(g, option), option)))
            return false;
    return true;
}

static bool can_loop(const finder *f, uint32_t spot) {
    const uw_spot *at = &f->g->spots[spot];
    switch (at->node->kind) {
    case UW_NODE_GOTO: return at->destination <= spot;
    case UW_NODE_REPETITION:
    case UW_NODE_WHILE: return !surely_ends(f, spot);
    case UW_NODE_FOR:
    case UW_NODE_PARALLEL_FOR:
    case UW_NODE_ANY_ORDER_FOR: return !at->node->action.limit; /* Its queue may keep growing. */
    default: return false;
    }
}

/* Sets aside the procedures whose calls all end, until none is left. Calls of the others may recur. */
static void find_recursion(uw_graph *g) {
    uint32_t count = g->flow->spots.count;
    uint32_t *open_calls = UW_NEW_ARRAY(g->arena, uint32_t, count);
    uw_pair_list pairs = {0};
    uw_id_list ending = {0};
    for (uint32_t spot = 0; spot < count; spot++) {
        if (g->spots[spot].node->kind != UW_NODE_CALL)
            continue;
        UW_PUSH(g->arena, pairs, (uw_pair){g->spots[spot].destination, spot});
        open_calls[g->spots[spot].home]++;
        g->loops[spot] = true;
    }
    uw_digraph calls = uw_digraph_from(g->arena, count, pairs);
    for (uint32_t spot = 0; spot < count; spot++)
        if (calls.of[spot].count && !open_calls[spot])
            UW_PUSH(g->arena, ending, spot);
    for (uint32_t i = 0; i < ending.count; i++) {
        uw_id_list callers = calls.of[ending.items[i]];
        UW_EACH (call, callers) {
            g->loops[*call] = false;
            if (--open_calls[g->spots[*call].home] == 0)
                UW_PUSH(g->arena, ending, g->spots[*call].home);
        }
    }
}

void uw_find_halting(uw_graph *g) {
    uint32_t count = g->flow->spots.count;
    finder f = {g, UW_NEW_ARRAY(g->arena, const uw_unit *, g->facts->cell_count)};
    UW_EACH (write, g->writes)
        if (!write->is_argument)
            f.writers[write->cell] = g->spots[write->spot].unit;
    UW_EACH (write, g->writes)
        if (!write->is_argument && f.writers[write->cell] != g->spots[write->spot].unit)
            f.writers[write->cell] = NULL;
    g->stalls = UW_NEW_ARRAY(g->arena, bool, count);
    g->loops = UW_NEW_ARRAY(g->arena, bool, count);
    for (uint32_t spot = 0; spot < count; spot++) {
        g->stalls[spot] = can_stall(g, spot);
        g->loops[spot] = can_loop(&f, spot);
    }
    find_recursion(g);
}
