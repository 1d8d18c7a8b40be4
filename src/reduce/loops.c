/* Cutting the loops of the control-flow graphs, after Kurshan, Levin, Minea, Peled and Yenigün.
 *
 * An endless run takes some frame round a loop for ever. Each loop is cut at a sticky edge, unless it holds
 * an exposed one or counts towards a bound. A sticky edge costs least where few orders could be left out
 * anyway, so edges that touch shared variables go first, and local ones last. */
#include "model/arithmetic.h"
#include "reduce/study.h"

enum { MOST_ROUNDS = 32, LARGEST_BOUND = 4096, LONGEST_WAY_TO_TEST = 16 };

typedef enum { IN_NO_LOOP, LOCAL, SENDING, RECEIVING, SHARED } rank;

typedef struct {
    rank highest;
    uint32_t head; /* its first point, plus one */
    bool has_counter;
    uint32_t variable, writer; /* the last variable found to be written in it, plus one; and by which edge */
} loop;

typedef struct {
    uw_study *study;
    bool *is_cut;          /* by edge */
    bool *has_rival;       /* by edge: another edge of its loop writes a variable that it does */
    uw_id_list *writers;   /* by variable */
    const uint32_t *loops; /* by point */
    rank *ranks;           /* by edge */
} cutter;

static const uw_edge *whole_edge(const uw_study *s, const uw_edge *edge) {
    return s->steps[edge->id].whole ? s->steps[edge->id].whole : edge;
}

static bool lies_in_loop(const cutter *c, const uw_edge *edge) {
    if (c->is_cut[edge->id] || edge->inner || !edge->target)
        return false;
    UW_EACH (source, c->study->steps[edge->id].sources)
        if (c->loops[(*source)->id] == c->loops[edge->target->id])
            return true;
    return false;
}

/* ---- Counters ---- */

static bool is_variable(const uw_expr *expr, const uw_variable *variable) {
    return expr->kind == UW_EXPR_VARIABLE && expr->variable == variable;
}

/* Whether `counter < limit`, or with `reaches` `counter <= limit`, leaves room to add one. */
static bool leaves_room(const uw_model *model, const uw_variable *counter, const uw_expr *limit,
                        bool reaches) {
    int64_t bound = UINT8_MAX;
    bool is_byte = uw_expr_is_place(limit) && limit->type->bits <= 8 && !limit->type->is_signed;
    if (!is_byte && !uw_fold(limit, model->arithmetic, false, &bound))
        return false;
    return bound <= LARGEST_BOUND && uw_truncate(counter->type, bound + reaches) == bound + reaches;
}

static bool bounds(const uw_model *model, const uw_expr *guard, const uw_variable *counter, bool holds) {
    if (!guard)
        return false;
    if (guard->kind == (holds ? UW_EXPR_AND : UW_EXPR_OR))
        return bounds(model, guard->left, counter, holds) || bounds(model, guard->right, counter, holds);
    bool reaches = guard->kind == (holds ? UW_EXPR_LESS_EQUAL : UW_EXPR_GREATER);
    return (reaches || guard->kind == (holds ? UW_EXPR_LESS : UW_EXPR_GREATER_EQUAL)) &&
           is_variable(guard->left, counter) && leaves_room(model, counter, guard->right, reaches);
}

static bool is_bounded(const uw_model *model, const uw_point *point, const uw_option *option,
                       const uw_variable *counter) {
    for (const uw_option *before = point->options.items; option->edge->otherwise && before < option; before++)
        if (!before->edge->otherwise && !before->edge->actions.count &&
            bounds(model, before->edge->guard, counter, false))
            return true;
    return bounds(model, option->edge->guard, counter, true);
}

/* Whether each way on from the point that stays in its loop soon tests the counter. */
static bool leads_to_test(const cutter *c, const uw_point *point, const uw_edge *count,
                          const uw_variable *counter) {
    for (unsigned length = 0; length < LONGEST_WAY_TO_TEST; length++) {
        const uw_edge *untested = NULL;
        UW_EACH (option, point->options) {
            const uw_edge *edge = option->edge;
            if (c->is_cut[edge->id] || !edge->target || c->loops[edge->target->id] != c->loops[point->id] ||
                is_bounded(c->study->model, point, option, counter))
                continue;
            if (untested || edge == count)
                return false;
            untested = edge;
        }
        if (!untested)
            return true;
        point = untested->target;
    }
    return false;
}

/* Whether the edge adds one to a variable that nothing else in its loop changes, and that cannot wrap round.
 */
static bool counts(const cutter *c, const uw_edge *edge) {
    const uw_study *s = c->study;
    const uw_action *action = uw_edge_action(edge);
    if (edge->actions.count != 1 || action->kind != UW_DO_ASSIGN || action->target->kind != UW_EXPR_VARIABLE)
        return false;
    const uw_variable *counter = action->target->variable;
    const uw_expr *sum = action->value;
    int64_t amount = 0;
    if (s->variables[counter->id].is_shared || counter->hidden || sum->kind != UW_EXPR_ADD ||
        !is_variable(sum->left, counter) || !uw_fold(sum->right, s->model->arithmetic, false, &amount) ||
        amount != 1)
        return false;
    return !c->has_rival[edge->id] && leads_to_test(c, edge->target, edge, counter);
}

static void find_rivals(cutter *c, loop *loops) {
    const uw_model *model = c->study->model;
    c->has_rival = UW_NEW_ARRAY(c->study->arena, bool, model->edges.count);
    for (uint32_t variable = 0; variable < model->variables.count; variable++) {
        UW_EACH (id, c->writers[variable]) {
            const uw_edge *writer = model->edges.items[*id];
            if (!lies_in_loop(c, writer))
                continue;
            loop *l = &loops[c->loops[writer->target->id]];
            if (l->variable == variable + 1 && l->writer != *id)
                c->has_rival[l->writer] = c->has_rival[*id] = true;
            l->variable = variable + 1;
            l->writer = *id;
        }
    }
}

/* ---- Cutting ---- */

static void rank_edge(cutter *c, const uw_edge *edge) {
    uw_study *s = c->study;
    uint32_t id = whole_edge(s, edge)->id;
    c->is_cut[id] |= s->steps[edge->id].is_exposed;
    c->ranks[id] = c->ranks[id] ? c->ranks[id] : LOCAL;
    UW_EACH (use, s->steps[edge->id].uses) {
        rank own = use->subject != UW_OF_CHANNEL || !use->needs || use->may_be_rendezvous ? SHARED
                   : use->needs == UW_TAKES                                               ? RECEIVING
                                                                                          : SENDING;
        c->ranks[id] = own > c->ranks[id] ? own : c->ranks[id];
    }
    UW_EACH (output, s->facts->of_edge[edge->id].outputs)
        if (output->place && !output->is_argument)
            UW_PUSH(s->arena, c->writers[uw_place_variable(output->place)->id], id);
}

/* Returns whether there was any loop left. */
static bool cut_round(cutter *c, bool is_last) {
    uw_study *s = c->study;
    uw_links links = {0};
    UW_EACH (point, s->model->points)
        UW_EACH (option, (*point)->options)
            if (!c->is_cut[option->edge->id] && !option->edge->inner && option->edge->target)
                UW_PUSH(s->arena, links,
                        (uw_link_between){.from = (*point)->id, .to = option->edge->target->id});
    uw_components components = uw_find_components(s->arena, s->model->points.count, links);
    loop *loops = UW_NEW_ARRAY(s->arena, loop, components.count);
    c->loops = components.of;
    find_rivals(c, loops);
    UW_LIST(const uw_edge *) edges = {0};
    UW_EACH (edge, s->model->edges)
        if (lies_in_loop(c, *edge))
            UW_PUSH(s->arena, edges, *edge);
    UW_EACH (item, edges) {
        const uw_edge *edge = *item;
        loop *l = &loops[c->loops[edge->target->id]];
        l->highest = c->ranks[edge->id] > l->highest ? c->ranks[edge->id] : l->highest;
        l->head = l->head && l->head <= edge->target->id ? l->head : edge->target->id + 1;
        s->savings.of_edge[edge->id].may_repeat = !is_last && counts(c, edge);
        l->has_counter |= s->savings.of_edge[edge->id].may_repeat;
    }
    UW_EACH (item, edges) {
        const uw_edge *edge = *item;
        const loop *l = &loops[c->loops[edge->target->id]];
        bool is_chosen =
            l->highest == LOCAL ? edge->target->id + 1 == l->head : c->ranks[edge->id] == l->highest;
        s->steps[edge->id].is_sticky = is_last || (is_chosen && !l->has_counter);
        c->is_cut[edge->id] = s->steps[edge->id].is_sticky || s->savings.of_edge[edge->id].may_repeat;
    }
    return edges.count > 0;
}

void uw_cut_loops(uw_study *s) {
    const uw_model *model = s->model;
    cutter c = {.study = s,
                .is_cut = UW_NEW_ARRAY(s->arena, bool, model->edges.count),
                .writers = UW_NEW_ARRAY(s->arena, uw_id_list, model->variables.count),
                .ranks = UW_NEW_ARRAY(s->arena, rank, model->edges.count)};
    UW_EACH (edge, model->edges) {
        c.is_cut[(*edge)->id] |= !uw_can_pass(s, *edge);
        rank_edge(&c, *edge);
    }
    for (unsigned round = 1; cut_round(&c, round == MOST_ROUNDS);)
        round++;
}
