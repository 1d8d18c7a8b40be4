#include "traces/explore.h"

#include "traces/sharing.h"

/* Unless the user gives a bound, a search is taken to be endless once it is very deep, or deep and large. It
 * is then made again with a short bound, which is shortened further if even that gives a large graph. */
enum {
    VERY_DEEP = 200000,
    DEEP = 300,
    LARGE = 2000000,
    SHORT_BOUND = 100,
    LARGE_WHEN_ENDLESS = 200000,
    MOST_CORRECTIONS = 32
};

static const uint32_t failure_mark = UW_NONE; /* in place of the number of sleepers */

typedef struct {
    uw_exploration *x;
    uw_pool *pool;
    uw_sharing *sharing;
    bool is_endless, has_conflict;
    uw_byte_set *last_states;
    UW_BUFFER(uint8_t) key;   /* the number of sleepers, their names, who holds the mutexes, the state */
    uw_indices asleep, names; /* the first are indices of transitions */
} explorer;

const uw_program *uw_compile_for_traces(uw_pool *pool) {
    return uw_compile(&pool->arena, pool->task->model,
                      (uw_compile_options){.prints = true, .footprints = true}, pool->task->diagnostics);
}

static void make_key(explorer *e, uint32_t sleepers, uint32_t holders, const void *state, size_t size) {
    e->key.count = 0;
    UW_ROOM(e->pool, e->key, (e->names.count + 2) * sizeof sleepers + size);
    uw_buffer_append(e->key.items, &e->key.count, &sleepers, sizeof sleepers, 1);
    uw_buffer_append(e->key.items, &e->key.count, e->names.items, e->names.count * sizeof sleepers, 1);
    uw_buffer_append(e->key.items, &e->key.count, &holders, sizeof holders, 1);
    uw_buffer_append(e->key.items, &e->key.count, state, size, 1);
}

static const uint8_t *state_of(const uw_graph *g, uint32_t vertex, size_t *size) {
    const uint8_t *key = uw_member_at(g->keys, vertex);
    size_t skipped = ((size_t)uw_read_u32(key) + 2) * sizeof(uint32_t);
    *size = g->keys->members.items[vertex].size - skipped;
    return key + skipped;
}

void uw_go_to_vertex(uw_exploration *x, uint32_t vertex) {
    size_t size = 0;
    const uint8_t *state = state_of(&x->graph, vertex, &size);
    if (!uw_load(&x->stepper->machine, state, size))
        uw_stepper_check_fault(x->stepper);
}

uw_trace uw_trace_of(const uw_graph *g, uw_schedule_writer *writer, const uw_indices *labels,
                     uw_verdict verdict) {
    writer->text.size = 0;
    UW_EACH (label, *labels) {
        size_t length = 0;
        const uw_labelled_move *moves = uw_graph_label(g, *label, &length);
        for (size_t i = 0; i < length; i++)
            uw_schedule_add(writer, g->letters.items[moves[i].letter]->thread, moves[i].move);
    }
    const char *schedule = uw_schedule_finish(writer);
    return (uw_trace){.schedule = schedule, .size = writer->text.size, .verdict = verdict};
}

/* The first violation is kept at once: a limit, or a shorter bound, may come before the next chance. */
static void set_ending(explorer *e, uint32_t v, uw_verdict ending, uint32_t tag) {
    uw_graph *g = &e->x->graph;
    g->vertices.items[v].ending = ending;
    g->vertices.items[v].tag = tag;
    if (ending != UW_OK && !e->pool->task->violation) {
        uw_indices labels = {0};
        uw_schedule_writer writer = {.text.arena = &e->pool->arena};
        uw_graph_path(g, v, &labels);
        uw_task_note_violation(e->pool->task, ending, uw_trace_of(g, &writer, &labels, ending).schedule);
    }
}

static const char *thread_of(const explorer *e, const uw_transition *t) {
    const uw_stepper *s = e->x->stepper;
    return e->x->graph.letters.items[s->pieces.items[t->last_piece].spelling.letter]->thread;
}

static void suggest_pair(explorer *e, const uw_transition *a, const uw_transition *b, bool conflict) {
    if (!e->has_conflict && (conflict || !e->x->pair[0]) && strcmp(thread_of(e, a), thread_of(e, b)) != 0) {
        e->x->pair[0] = thread_of(e, a);
        e->x->pair[1] = thread_of(e, b);
        e->has_conflict = conflict;
    }
}

/* A failure ends the run for every thread, so it never sleeps. */
static void add_arc(explorer *e, uint32_t from, uint32_t holders, uint32_t index) {
    uw_stepper *s = e->x->stepper;
    uw_graph *g = &e->x->graph;
    const uw_transition *t = &s->transitions.items[index];
    uw_spell_transition(s, t);
    e->names.count = 0;
    holders = e->sharing ? uw_holders_after(e->sharing, s, holders, t) : 0;
    if (t->failure != UW_OK) {
        uint32_t cause[] = {t->failure, s->facts.items[s->label.items[s->label.count - 1].letter].edge->id};
        make_key(e, failure_mark, 0, cause, sizeof cause);
        uint32_t to = uw_graph_link(g, from, s->label.items, s->label.count, e->key.items, e->key.count);
        set_ending(e, to, t->failure, to);
        return;
    }
    UW_EACH (sleeper, e->asleep) {
        const uw_transition *other = &s->transitions.items[*sleeper];
        bool conflict = uw_transitions_conflict(s, other, t);
        suggest_pair(e, other, t, conflict);
        if (!conflict)
            UW_ADD(e->pool, e->names, other->name);
    }
    uw_sort_ids(e->names.items, e->names.count);
    make_key(e, (uint32_t)e->names.count, holders, s->bytes.items + t->state, t->size);
    uw_graph_link(g, from, s->label.items, s->label.count, e->key.items, e->key.count);
    UW_ADD(e->pool, e->asleep, index);
}

static bool sleeps_at(const uw_graph *g, uint32_t vertex, uint32_t name) {
    const uint8_t *key = uw_member_at(g->keys, vertex);
    for (size_t i = uw_read_u32(key); i > 0; i--)
        if (uw_read_u32(key + i * sizeof name) == name)
            return true;
    return false;
}

/* Returns false if some run goes on where it may not. */
static bool expand(explorer *e, uint32_t v, bool may_go_on) {
    uw_stepper *s = e->x->stepper;
    uw_graph *g = &e->x->graph;
    size_t size = 0;
    const uint8_t *state = state_of(g, v, &size);
    uw_find_transitions(s, state, size);
    if (!s->transitions.count && !s->is_endless)
        set_ending(e, v, uw_is_proper_end(&s->machine) ? UW_OK : UW_DEADLOCK,
                   uw_intern(e->pool->task, e->last_states, state, size, NULL));
    if (!may_go_on || !s->transitions.count)
        return !s->transitions.count && !s->is_endless;
    suggest_pair(e, s->transitions.items, s->transitions.items + s->transitions.count - 1, false);
    uint32_t holders = uw_read_u32(state - sizeof holders);
    const bool *movers = e->sharing ? uw_find_movers(e->sharing, s) : NULL;
    e->asleep.count = 0;
    for (uint32_t i = 0; i < s->transitions.count; i++)
        if (sleeps_at(g, v, s->transitions.items[i].name))
            UW_ADD(e->pool, e->asleep, i);
    for (uint32_t i = 0; i < s->transitions.count; i++)
        if ((!movers || movers[s->transitions.items[i].frame]) &&
            !sleeps_at(g, v, s->transitions.items[i].name))
            add_arc(e, v, holders, i);
    return !s->is_endless;
}

/* The arcs on the longest path, or UINT64_MAX if there is a cycle. */
static uint64_t longest_path(const uw_graph *g) {
    uw_pool *pool = uw_pool_open(g->pool->task);
    uint32_t *entries = uw_pool_counted(pool, g->vertices.count, sizeof *entries);
    uint32_t *queue = uw_pool_counted(pool, g->vertices.count, sizeof *queue);
    UW_EACH (arc, g->arcs)
        entries[arc->to]++;
    size_t queued = !entries[0];
    uint64_t longest = 0;
    for (size_t i = 0, layer_end = queued; i < queued; i++) {
        longest += i == layer_end;
        layer_end = i == layer_end ? queued : layer_end;
        for (uint32_t a = g->vertices.items[queue[i]].first_arc; a < g->vertices.items[queue[i]].end_arc; a++)
            if (!--entries[g->arcs.items[a].to])
                queue[queued++] = g->arcs.items[a].to;
    }
    uw_pool_close(pool);
    return queued == g->vertices.count ? longest : UINT64_MAX;
}

static uint64_t bound_at(const explorer *e, uint32_t depth) {
    uint64_t given = e->pool->task->options->steps;
    size_t size = e->x->graph.vertices.count;
    if (given)
        return given;
    if (e->is_endless)
        return size > LARGE_WHEN_ENDLESS ? depth : SHORT_BOUND;
    return depth >= DEEP && size > LARGE ? depth : VERY_DEEP;
}

/* Returns whether every run was followed to its end. Unless told that they are endless, it stops at once if
 * they are not. */
static bool search(explorer *e) {
    uw_graph *g = &e->x->graph;
    bool ends = true;
    uint64_t bound = bound_at(e, 0);
    for (uint32_t v = 0, next_check = 64; v < g->vertices.count && (ends || e->is_endless); v++) {
        uint32_t depth = g->vertices.items[v].depth;
        if (v && depth > g->vertices.items[v - 1].depth)
            bound = bound_at(e, depth);
        if (g->vertices.items[v].ending == UW_INCOMPLETE)
            ends &= expand(e, v, depth < bound);
        if (v == next_check && !e->is_endless) {
            ends &= longest_path(g) != UINT64_MAX;
            next_check *= 2;
        }
    }
    uint64_t longest = ends ? longest_path(g) : UINT64_MAX;
    bool is_bounded = e->is_endless || e->pool->task->options->steps;
    e->x->bound = longest == UINT64_MAX || (is_bounded && longest > bound) ? bound : 0;
    return longest != UINT64_MAX;
}

static bool make_pass(explorer *e, const uw_program *program) {
    e->x = UW_NEW(&e->pool->arena, uw_exploration);
    e->last_states = uw_pool_set(e->pool);
    uw_stepper *s = e->x->stepper = uw_stepper_new(e->pool, program);
    s->graph = &e->x->graph;
    s->sharing = e->sharing;
    bool starts = uw_machine_start(&s->machine);
    if (!starts)
        uw_stepper_check_fault(s);
    make_key(e, 0, 0, s->machine.state.items, s->machine.state.count);
    e->x->graph = uw_graph_new(e->pool, e->key.items, e->key.count);
    if (!starts)
        set_ending(e, 0, uw_fault_verdict(s->machine.fault.kind), 0);
    return search(e);
}

uw_exploration *uw_explore(uw_task *task, const uw_program *program) {
    uw_sharing *sharing = uw_sharing_new(uw_pool_open(task));
    bool is_endless = false;
    task->doing = "following the runs";
    for (unsigned pass = 0;; pass++) {
        /* A guard behind a silent choice cannot be watched. */
        bool reduces = !is_endless && pass <= MOST_CORRECTIONS && !program->has_picks;
        explorer e = {
            .pool = uw_pool_open(task), .sharing = reduces ? sharing : NULL, .is_endless = is_endless};
        bool ends = make_pass(&e, program);
        if (is_endless || (ends && !(reduces && uw_sharing_was_misled(sharing))))
            return e.x;
        is_endless = !ends;
        uw_pool_close(e.pool);
    }
}
