#include "traces/futures.h"

typedef struct {
    uw_arena *arena;
    uint32_t from;
    uw_pair_list own, started;
} linker;

static void lead_to(linker *l, uw_pair_list *arcs, const uw_point *point) {
    if (point)
        UW_PUSH(l->arena, *arcs, (uw_pair){l->from, point->id});
}

static bool link_spawn(const uw_expr *part, void *context) {
    linker *l = context;
    if (part->kind == UW_EXPR_SPAWN)
        lead_to(l, &l->started, part->unit->entry);
    return false;
}

static void link_edge(linker *l, const uw_edge *edge) {
    lead_to(l, &l->own, edge->target);
    uw_expr_find(edge->guard, link_spawn, l);
    UW_EACH (action, edge->actions) {
        lead_to(l, &l->own, action->body);
        if (action->unit)
            lead_to(l, action->unit->kind == UW_UNIT_PROCEDURE ? &l->own : &l->started, action->unit->entry);
        uw_expr_find(action->target, link_spawn, l);
        uw_expr_find(action->value, link_spawn, l);
        uw_expr_find(action->limit, link_spawn, l);
        UW_EACH (argument, action->arguments)
            uw_expr_find(*argument, link_spawn, l);
    }
}

/* What a unit's declarations start is counted as started from its entry. */
static void link_unit(linker *l, const uw_unit *unit) {
    UW_EACH (point, unit->points) {
        l->from = (*point)->id;
        UW_EACH (option, (*point)->options)
            link_edge(l, option->edge);
        if (*point == unit->entry)
            UW_EACH (variable, unit->variables)
                UW_EACH (value, (*variable)->initial)
                    uw_expr_find(*value, link_spawn, l);
    }
}

uw_futures uw_find_futures(uw_pool *pool) {
    const uw_model *model = pool->task->model;
    uint32_t points = model->points.count;
    linker l = {.arena = &pool->arena};
    UW_EACH (unit, model->units)
        link_unit(&l, *unit);
    uw_futures futures = {.pool = pool,
                          .starts_threads = UW_ARRAY(pool, bool, points),
                          .own = uw_digraph_from(l.arena, points, l.own),
                          .started = uw_digraph_from(l.arena, points, l.started),
                          .known = UW_ARRAY(pool, uint8_t *, points)};
    UW_EACH (start, l.started)
        futures.starts_threads[start->from] = true;
    uw_spread(l.arena, uw_digraph_reversed(l.arena, futures.own), futures.starts_threads);
    return futures;
}

static void visit(uw_futures *futures, uint8_t *ways, uint32_t point, unsigned how) {
    if (how & ~ways[point]) {
        ways[point] |= (uint8_t)how;
        UW_ADD(futures->pool, futures->pending, point);
    }
}

unsigned uw_ways_between(uw_futures *futures, uint32_t from, uint32_t to) {
    if (futures->known[from])
        return futures->known[from][to];
    uint8_t *ways = futures->known[from] = uw_pool_counted(futures->pool, futures->own.count, 1);
    visit(futures, ways, from, UW_BY_ITSELF);
    while (futures->pending.count) {
        uint32_t point = futures->pending.items[--futures->pending.count];
        UW_EACH (next, futures->own.of[point])
            visit(futures, ways, *next, ways[point]);
        UW_EACH (entry, futures->started.of[point])
            visit(futures, ways, *entry, UW_BY_NEW_THREAD);
        uw_task_tick(futures->pool->task, 10);
    }
    return ways[to];
}
