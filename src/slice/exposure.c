/* Reaching definitions inside atomic and d_step. A write is hidden from other threads if its own surely
 * replaces it before letting them in; a read is safe from them if its own has surely just written. */
#include "slice/graph.h"

enum { LONGEST_WALK = 256 /* edges; past that the answer is the cautious one */ };

struct uw_exposure {
    const uw_graph *g;
    const uw_model *model;
    const uw_point **held_to; /* by edge: the point that it leads to while keeping others out; or NULL */
    bool *is_open;            /* by point: others may move just before a step from it */
    uw_digraph arrivals;      /* by point: the edges that are held to it */
    uw_digraph origins;       /* by edge: the points at which it is an option */
    uint32_t *walked;         /* by point: the number of the last walk that met it */
    uint32_t walk, steps_left, cell;
};

static bool can_always_move(const uw_graph *g, const uw_point *point) {
    UW_EACH (option, point->options) {
        const uw_point *body = uw_edge_action(option->edge)->body;
        if (option->edge->otherwise ||
            (body ? can_always_move(g, body) : !g->facts->of_edge[option->edge->id].may_wait))
            return true;
    }
    return false;
}

/* Whether a thread that has atomic control can lose it at this point, or have others' guards evaluated. */
static bool may_let_go(const uw_graph *g, const uw_point *point) {
    const uw_model *model = g->flow->model;
    if (point->inner)
        return g->asks_enabled;
    bool lets_go = model->has_priorities || model->reads_positions || point->unit->provided ||
                   !can_always_move(g, point);
    UW_EACH (option, point->options) {
        const uw_action *action = uw_edge_action(option->edge);
        lets_go |= action->kind == UW_DO_START || action->kind == UW_DO_START_EACH ||
                   action->kind == UW_DO_WAKE ||
                   (action->kind == UW_DO_SEND && g->facts->of_edge[option->edge->id].may_rendezvous);
    }
    return lets_go;
}

/* The edge whose target a step leads to: for the last step of a d_step, that of the d_step. */
static const uw_edge *leaving_edge(const uw_graph *g, const uw_edge *edge) {
    for (uint32_t spot = g->flow->edge_spots[edge->id]; edge->inner && !edge->target;
         spot = g->spots[spot].parent)
        if (!g->spots[spot].in_d_step)
            return g->flow->model->edges.items[g->flow->edges.of[spot].items[0]];
    return edge;
}

uw_exposure *uw_find_exposure(const uw_graph *g) {
    const uw_model *model = g->flow->model;
    uw_exposure *x = UW_NEW(g->arena, uw_exposure);
    *x = (uw_exposure){.g = g,
                       .model = model,
                       .held_to = UW_NEW_ARRAY(g->arena, const uw_point *, model->edges.count),
                       .is_open = UW_NEW_ARRAY(g->arena, bool, model->points.count),
                       .walked = UW_NEW_ARRAY(g->arena, uint32_t, model->points.count)};
    bool *lets_go = UW_NEW_ARRAY(g->arena, bool, model->points.count);
    uw_pair_list origins = {0};
    uw_pair_list arrivals = {0};
    UW_EACH (point, model->points) {
        x->is_open[(*point)->id] = lets_go[(*point)->id] = may_let_go(g, *point);
        x->is_open[(*point)->id] |= (*point)->unit->entry == *point;
        UW_EACH (option, (*point)->options)
            UW_PUSH(g->arena, origins, (uw_pair){option->edge->id, (*point)->id});
    }
    uw_digraph points_of = uw_digraph_from(g->arena, model->edges.count, origins);
    for (uint32_t id = 0; id < model->edges.count; id++) {
        const uw_edge *edge = model->edges.items[id];
        const uw_edge *leaving = leaving_edge(g, edge);
        const uw_point *body = uw_edge_action(edge)->body;
        const uw_point *target = body ? body : leaving->target;
        const uw_action *action = uw_edge_action(edge);
        bool hands_over = action->kind == UW_DO_SEND && g->facts->of_edge[id].may_rendezvous;
        if (!target || !points_of.of[id].count)
            continue;
        if ((body || leaving->inner || (leaving->keeps_control && !hands_over)) && !lets_go[target->id]) {
            x->held_to[id] = target;
            UW_PUSH(g->arena, arrivals, (uw_pair){target->id, id});
        } else {
            x->is_open[target->id] = true;
        }
    }
    x->origins = points_of;
    x->arrivals = uw_digraph_from(g->arena, model->points.count, arrivals);
    return x;
}

static bool fills_cell(const uw_exposure *x, uint32_t edge) {
    UW_EACH (output, x->g->facts->of_edge[edge].outputs)
        UW_EACH (cell, output->cells)
            if (*cell == x->cell && output->fills && !output->is_argument)
                return true;
    return false;
}

static bool is_new(uw_exposure *x, uint32_t point) {
    bool was_met = x->walked[point] == x->walk;
    x->walked[point] = x->walk;
    return !was_met;
}

static bool is_open_after(uw_exposure *x, uint32_t edge) {
    const uw_point *point = x->held_to[edge];
    if (!point)
        return true;
    if (is_new(x, point->id))
        UW_EACH (option, point->options)
            if (!x->steps_left-- || (!fills_cell(x, option->edge->id) && is_open_after(x, option->edge->id)))
                return true;
    return false;
}

static bool is_open_before(uw_exposure *x, uint32_t edge) {
    UW_EACH (point, x->origins.of[edge]) {
        if (x->is_open[*point] || !x->steps_left--)
            return true;
        if (is_new(x, *point))
            UW_EACH (earlier, x->arrivals.of[*point])
                if (!x->steps_left-- || (!fills_cell(x, *earlier) && is_open_before(x, *earlier)))
                    return true;
    }
    return false;
}

static uw_exposure *begin_walk(uw_exposure *x, uint32_t cell) {
    x->walk++;
    x->steps_left = LONGEST_WALK;
    x->cell = cell;
    return x;
}

bool uw_write_can_be_seen(uw_exposure *x, const uw_cell_access *write) {
    return x->origins.of[write->edge].count && is_open_after(begin_walk(x, write->cell), write->edge);
}

bool uw_read_can_be_disturbed(uw_exposure *x, const uw_cell_access *read) {
    return is_open_before(begin_walk(x, read->cell), read->edge);
}
