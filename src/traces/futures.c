#include "traces/futures.h"

typedef struct {
    uw_futures *futures;
    uw_future *future;
} walker;

static void visit(walker *w, const uw_point *point, unsigned ways) {
    if (point && ways & ~w->future->ways[point->id]) {
        w->future->ways[point->id] |= (uint8_t)ways;
        w->future->starts_threads |= ways & UW_BY_NEW_THREAD;
        UW_ADD(w->futures->pool, w->futures->pending, point->id);
    }
}

static bool follow_spawn(const uw_expr *part, void *context) {
    if (part->kind != UW_EXPR_SPAWN)
        return false;
    const uw_point *entry = part->unit->entry;
    bool is_new = !(((walker *)context)->future->ways[entry->id] & UW_BY_NEW_THREAD);
    visit(context, entry, UW_BY_NEW_THREAD);
    UW_EACH (variable, part->unit->variables)
        for (uint32_t i = 0; is_new && i < (*variable)->initial.count; i++)
            uw_expr_find((*variable)->initial.items[i], follow_spawn, context);
    return false;
}

static void follow_edge(walker *w, const uw_edge *edge, unsigned ways) {
    visit(w, edge->target, ways);
    uw_expr_find(edge->guard, follow_spawn, w);
    UW_EACH (action, edge->actions) {
        visit(w, action->body, ways);
        if (action->unit)
            visit(w, action->unit->entry, action->unit->kind == UW_UNIT_PROCEDURE ? ways : UW_BY_NEW_THREAD);
        uw_expr_find(action->target, follow_spawn, w);
        uw_expr_find(action->value, follow_spawn, w);
        uw_expr_find(action->limit, follow_spawn, w);
        UW_EACH (argument, action->arguments)
            uw_expr_find(*argument, follow_spawn, w);
    }
}

const uw_future *uw_future_of(uw_futures *futures, const uw_point *point) {
    const uw_model *model = futures->pool->task->model;
    if (!futures->known)
        futures->known = UW_ARRAY(futures->pool, uw_future, model->points.count);
    walker w = {futures, &futures->known[point->id]};
    if (w.future->ways)
        return w.future;
    w.future->ways = uw_pool_counted(futures->pool, model->points.count, 1);
    visit(&w, point, UW_BY_ITSELF);
    while (futures->pending.count) {
        uint32_t id = futures->pending.items[--futures->pending.count];
        UW_EACH (option, model->points.items[id]->options)
            follow_edge(&w, option->edge, w.future->ways[id]);
        uw_task_tick(futures->pool->task, 10);
    }
    return w.future;
}
