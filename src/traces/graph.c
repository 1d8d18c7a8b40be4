#include "traces/graph.h"

uw_graph uw_graph_new(uw_pool *pool, const void *start, size_t size) {
    uw_graph g = {.pool = pool, .keys = uw_pool_set(pool), .labels = uw_pool_set(pool)};
    uw_intern(pool->task, g.keys, start, size, NULL);
    UW_ADD(pool, g.vertices, (uw_vertex){.parent = UW_NONE, .ending = UW_INCOMPLETE});
    return g;
}

uint32_t uw_graph_link(uw_graph *g, uint32_t from, const uw_labelled_move *label, size_t length,
                       const void *key, size_t size) {
    uw_task *task = g->pool->task;
    bool is_new = false;
    uw_arc arc = {uw_intern(task, g->keys, key, size, &is_new),
                  uw_intern(task, g->labels, label, length * sizeof *label, NULL)};
    if (is_new)
        UW_ADD(g->pool, g->vertices,
               (uw_vertex){.parent = from,
                           .label = arc.label,
                           .depth = g->vertices.items[from].depth + 1,
                           .ending = UW_INCOMPLETE});
    uw_vertex *source = &g->vertices.items[from];
    if (source->first_arc == source->end_arc)
        source->first_arc = (uint32_t)g->arcs.count;
    UW_ADD(g->pool, g->arcs, arc);
    source->end_arc = (uint32_t)g->arcs.count;
    uw_task_tick(task, 100 + size / 4);
    return arc.to;
}

uint32_t uw_graph_add_letter(uw_graph *g, uw_letter letter, uw_position at) {
    uw_arena *arena = g->pool->task->arena;
    uw_position shown = uw_position_shown(at);
    if (shown.source) {
        letter.line = uw_position_line(shown);
        letter.column = uw_position_column(shown);
    }
    UW_ADD(g->pool, g->letters, memcpy(UW_NEW(arena, uw_letter), &letter, sizeof letter));
    return (uint32_t)g->letters.count - 1;
}

const uw_labelled_move *uw_graph_label(const uw_graph *g, uint32_t label, size_t *length) {
    *length = g->labels->members.items[label].size / sizeof(uw_labelled_move);
    return uw_member_at(g->labels, label);
}

void uw_graph_path(const uw_graph *g, uint32_t vertex, uw_indices *labels) {
    const uw_vertex *at = &g->vertices.items[vertex];
    UW_ROOM(g->pool, *labels, at->depth);
    labels->count = at->depth;
    for (; at->depth; at = &g->vertices.items[at->parent])
        labels->items[at->depth - 1] = at->label;
}

uint32_t *uw_graph_distances(const uw_graph *g, bool proper) {
    size_t count = g->vertices.count;
    const uw_vertex *vertices = g->vertices.items;
    uint32_t *distances = uw_pool_counted(g->pool, count, sizeof *distances);
    uw_pool *scratch = uw_pool_open(g->pool->task);
    uint32_t *first_in = uw_pool_counted(scratch, count + 1, sizeof *first_in);
    uint32_t *sources = uw_pool_counted(scratch, g->arcs.count, sizeof *sources);
    uint32_t *queue = uw_pool_counted(scratch, count, sizeof *queue);
    UW_EACH (arc, g->arcs)
        first_in[arc->to]++;
    for (size_t v = 0; v < count; v++)
        first_in[v + 1] += first_in[v];
    size_t queued = 0;
    for (uint32_t v = 0; v < count; v++) {
        for (uint32_t a = vertices[v].first_arc; a < vertices[v].end_arc; a++)
            sources[--first_in[g->arcs.items[a].to]] = v;
        bool ends = proper ? vertices[v].ending == UW_OK : vertices[v].ending != UW_INCOMPLETE;
        distances[v] = ends ? 0 : UW_NONE;
        if (ends)
            queue[queued++] = v;
    }
    for (size_t i = 0; i < queued; i++) {
        for (uint32_t in = first_in[queue[i]]; in < first_in[queue[i] + 1]; in++)
            if (distances[sources[in]] == UW_NONE)
                distances[queue[queued++] = sources[in]] = distances[queue[i]] + 1;
        uw_task_tick(scratch->task, 10);
    }
    uw_pool_close(scratch);
    return distances;
}
