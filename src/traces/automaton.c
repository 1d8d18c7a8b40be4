#include "base/names.h"
#include "traces/graph.h"

typedef struct {
    const uw_graph *g;
    uw_pool *pool;
    uint32_t *kind; /* by vertex: equal for those with the same future; UW_NONE for one that has none */
    uint32_t *example, *entries, *number; /* by kind */
    uint32_t kinds;
    UW_LIST(uw_verdict) states;
    UW_LIST(uw_arrow) arrows;
    uw_indices queue;
} reducer;

/* The vertex's first arc that is kept, from `arc` on. */
static uint32_t kept_arc(const reducer *r, const uw_vertex *vertex, uint32_t arc) {
    while (arc < vertex->end_arc && r->kind[r->g->arcs.items[arc].to] == UW_NONE)
        arc++;
    return arc;
}

#define EACH_KEPT_ARC(r, vertex, arc)                                                      \
    for (uint32_t arc = kept_arc(r, vertex, (vertex)->first_arc); arc < (vertex)->end_arc; \
         arc = kept_arc(r, vertex, arc + 1))

/* Moore's method: tell vertices apart by their arcs, until that tells no more apart. */
static void merge_equal_vertices(reducer *r) {
    const uw_graph *g = r->g;
    uw_byte_set *signatures = uw_pool_set(r->pool);
    uint32_t *finer = uw_pool_counted(r->pool, g->vertices.count, sizeof *finer);
    uw_indices words = {0};
    for (uint32_t v = 0; v < g->vertices.count; v++)
        r->kind[v] = r->kind[v] == UW_NONE && v ? UW_NONE : 0;
    for (uint32_t before = UW_NONE; before != r->kinds; r->kinds = (uint32_t)signatures->members.count) {
        before = r->kinds;
        uw_byte_set_clear(signatures);
        for (uint32_t v = 0; v < g->vertices.count; v++) {
            const uw_vertex *vertex = &g->vertices.items[v];
            finer[v] = UW_NONE;
            if (r->kind[v] == UW_NONE)
                continue;
            words.count = 0;
            UW_ADD(r->pool, words, vertex->ending);
            UW_ADD(r->pool, words, vertex->tag);
            EACH_KEPT_ARC (r, vertex, a) {
                UW_ADD(r->pool, words, g->arcs.items[a].label);
                UW_ADD(r->pool, words, r->kind[g->arcs.items[a].to]);
            }
            finer[v] =
                uw_intern(r->pool->task, signatures, words.items, words.count * sizeof *words.items, NULL);
            uw_task_tick(r->pool->task, 30);
        }
        memcpy(r->kind, finer, g->vertices.count * sizeof *finer);
    }
}

static const uw_vertex *example_of(const reducer *r, uint32_t kind) {
    return &r->g->vertices.items[r->example[kind]];
}

/* The one way on from a kind that has one way in, unless it is the start; else UW_NONE. */
static uint32_t only_arc(const reducer *r, uint32_t kind) {
    const uw_vertex *vertex = example_of(r, kind);
    uint32_t arc = kept_arc(r, vertex, vertex->first_arc);
    return kind != r->kind[0] && r->entries[kind] == 1 && arc < vertex->end_arc &&
                   kept_arc(r, vertex, arc + 1) == vertex->end_arc
               ? arc
               : UW_NONE;
}

static uint32_t state_of(reducer *r, uint32_t kind) {
    if (!r->number[kind]) {
        UW_PUSH(r->pool->task->arena, r->states, example_of(r, kind)->ending);
        UW_ADD(r->pool, r->queue, kind);
        r->number[kind] = r->states.count;
    }
    return r->number[kind] - 1;
}

static void add_arrow(reducer *r, uint32_t from, uint32_t arc) {
    uw_arena *arena = r->pool->task->arena;
    UW_LIST(const uw_letter *) letters = {0};
    uint32_t kind = 0;
    for (; arc != UW_NONE; arc = only_arc(r, kind)) {
        size_t length = 0;
        const uw_labelled_move *label = uw_graph_label(r->g, r->g->arcs.items[arc].label, &length);
        for (size_t i = 0; i < length; i++)
            UW_PUSH(arena, letters, r->g->letters.items[label[i].letter]);
        kind = r->kind[r->g->arcs.items[arc].to];
    }
    UW_PUSH(arena, r->arrows, (uw_arrow){from, state_of(r, kind), letters.items, letters.count});
}

static const uw_class_automaton *reduce(uw_pool *pool, const uw_graph *g, uint32_t *distances) {
    reducer r = {.g = g, .pool = pool, .kind = distances};
    merge_equal_vertices(&r);
    r.example = uw_pool_counted(pool, r.kinds, sizeof *r.example);
    r.entries = uw_pool_counted(pool, r.kinds, sizeof *r.entries);
    r.number = uw_pool_counted(pool, r.kinds, sizeof *r.number);
    for (uint32_t v = 0; v < g->vertices.count; v++)
        if (r.kind[v] != UW_NONE)
            r.example[r.kind[v]] = v;
    for (uint32_t kind = 0; kind < r.kinds; kind++)
        EACH_KEPT_ARC (&r, example_of(&r, kind), a)
            r.entries[r.kind[g->arcs.items[a].to]]++;
    state_of(&r, r.kind[0]);
    for (uint32_t state = 0; state < r.queue.count; state++)
        EACH_KEPT_ARC (&r, example_of(&r, r.queue.items[state]), a)
            add_arrow(&r, state, a);
    uw_class_automaton *automaton = UW_NEW(pool->task->arena, uw_class_automaton);
    *automaton = (uw_class_automaton){r.states.items, r.states.count, r.arrows.items, r.arrows.count};
    return automaton;
}

void uw_publish_automaton(const uw_graph *g) {
    uw_task *task = g->pool->task;
    task->doing = "reducing the automaton";
    uint32_t *distances = uw_graph_distances(g, false);
    uw_pool *pool = uw_pool_open(task);
    const uw_class_automaton *automaton = task->result->automaton = reduce(pool, g, distances);
    uw_text text = {.arena = &pool->arena};
    if (task->options->dot_path) {
        uw_write_dot(&text, automaton);
        uw_task_write(task, task->options->dot_path, &text);
    }
    if (task->options->program_path) {
        text.size = 0;
        uw_write_program(&text, automaton, task->model, uw_ends_with(task->options->program_path, ".c"));
        uw_task_write(task, task->options->program_path, &text);
    }
    uw_pool_close(pool);
}
