/* Data dependence, one cell at a time.
 *
 * Within a thread, the writes that reach a read are found as in static single assignment form: where paths
 * meet there is a junction. Between threads, a read needs every write that the others can let it see. */
#include <stdlib.h>

#include "slice/graph.h"

enum { MOST_CALLS_FOLLOWED = 64 /* for one cell; past that, the order of its accesses is ignored */ };

/* What happens to the cell at a spot, in this order. */
typedef enum { MERGE, READ, WRITE } event_kind;

typedef struct {
    uint32_t rank, spot, vertex;
    event_kind kind;
    uw_need_kind need; /* a read's */
    bool fills;
    uint32_t above;    /* the event whose value it would see, or UW_NONE */
    uint32_t paths;    /* into the merge under study, that carry its value */
    uw_id_list inputs; /* of a merge: the events that have it in their frontier */
} event;

/* The visible writes of one unit, and of the units before and after it in its crowd. */
typedef struct {
    uint32_t unit, crowd;
    uint32_t own, with_earlier, with_later;
} writer;

/* A junction for a procedure, and the cell that it was made for, plus one. */
typedef struct {
    uint32_t cell, vertex;
} gate;

typedef struct {
    uw_graph *g;
    uw_dominance dominance;
    uw_digraph ranks_before; /* by spot: those of its predecessors, ascending */
    uw_digraph calls;        /* by body */
    gate *entries, *exits;   /* by body: what the cell holds as it starts; what it writes there */
    uint32_t *marks, mark;   /* by spot */
    uint32_t *merges;        /* by spot: its event, if it is marked */

    /* The cell under study */
    uint32_t cell;
    const uw_variable *variable;
    uw_id_list reads, writes;
    uint32_t initial, any_write;
    UW_LIST(event) events;
    UW_LIST(writer) writers;
} linker;

static uw_need *flow_into(linker *l, uint32_t vertex, uw_need_kind kind, uint32_t source) {
    uw_need *need = uw_add_need(l->g, vertex, kind, source);
    need->cell = l->cell;
    return need;
}

static uw_need_kind kind_of_read(const linker *l, const uw_cell_access *read, uw_need_kind usual) {
    if (l->variable)
        return usual;
    bool sends = read->spot != UW_NONE && l->g->spots[read->spot].node->action.kind == UW_DO_SEND;
    return sends && read->vertex == uw_vertex(read->spot, UW_TEXT) ? UW_NEED_ROOM : UW_NEED_MESSAGE;
}

static uint32_t any_write(linker *l) {
    if (l->any_write == UW_NONE) {
        l->any_write = uw_add_junction(l->g);
        uw_add_need(l->g, l->any_write, UW_NEED_LINK, l->initial);
        UW_EACH (write, l->writes)
            uw_add_need(l->g, l->any_write, UW_NEED_LINK, l->g->writes.items[*write].vertex);
    }
    return l->any_write;
}

/* ---- Procedures ---- */

/* Whether the spot is in a procedure, and the cell belongs to something around that. */
static bool is_foreign(const linker *l, uint32_t spot) {
    const uw_graph *g = l->g;
    uint32_t home = g->spots[spot].home;
    const uw_unit *owner = l->variable ? l->variable->owner : NULL;
    return g->spots[home].parent != UW_NONE && (!owner || g->spots[g->flow->bodies[owner->id]].home != home);
}

static void add_event(linker *l, event e) {
    e.rank = l->dominance.rank[e.spot];
    if (e.rank != UW_NONE)
        UW_PUSH(l->g->arena, l->events, e);
}

static uint32_t gate_of(linker *l, gate *gates, uint32_t body) {
    if (gates[body].cell != l->cell + 1)
        gates[body] = (gate){l->cell + 1, uw_add_junction(l->g)};
    return gates[body].vertex;
}

/* The calls that lead to one of the accesses. False if there are too many. */
static bool find_calls(linker *l, const uw_cell_access_list *all, uw_id_list accesses, uw_id_list *found) {
    l->mark++;
    for (uint32_t i = 0; i < accesses.count + found->count; i++) {
        bool is_argument = i < accesses.count && all->items[accesses.items[i]].is_argument;
        uint32_t spot =
            i < accesses.count ? all->items[accesses.items[i]].spot : found->items[i - accesses.count];
        if (spot == UW_NONE || is_argument || !is_foreign(l, spot) ||
            l->marks[l->g->spots[spot].home] == l->mark)
            continue;
        l->marks[l->g->spots[spot].home] = l->mark;
        UW_EACH (call, l->calls.of[l->g->spots[spot].home]) {
            if (found->count == MOST_CALLS_FOLLOWED)
                return false;
            UW_PUSH(l->g->arena, *found, *call);
        }
    }
    return true;
}

/* A call reads what its procedure reads on entry, and may write what that writes. False if there are too many
 * calls to follow. */
static bool follow_calls(linker *l) {
    uw_graph *g = l->g;
    uw_id_list reading = {0};
    uw_id_list writing = {0};
    if (!find_calls(l, &g->reads, l->reads, &reading) || !find_calls(l, &g->writes, l->writes, &writing))
        return false;
    UW_EACH (call, reading)
        add_event(l, (event){.kind = READ,
                             .spot = *call,
                             .vertex = gate_of(l, l->entries, g->spots[*call].destination)});
    UW_EACH (index, l->writes) {
        const uw_cell_access *write = &g->writes.items[*index];
        if (!write->is_argument && is_foreign(l, write->spot))
            uw_add_need(g, gate_of(l, l->exits, g->spots[write->spot].home), UW_NEED_LINK, write->vertex);
    }
    UW_EACH (call, writing) {
        uint32_t written = gate_of(l, l->exits, g->spots[*call].destination);
        add_event(l, (event){.kind = WRITE, .spot = *call, .vertex = written});
        if (is_foreign(l, *call))
            uw_add_need(g, gate_of(l, l->exits, g->spots[*call].home), UW_NEED_LINK, written);
    }
    return true;
}

/* ---- Within a thread ---- */

static void add_merges(linker *l) {
    l->mark++;
    for (uint32_t i = 0; i < l->events.count; i++) {
        if (l->events.items[i].kind == READ)
            continue;
        uw_id_list frontier = l->dominance.frontiers.of[l->events.items[i].spot];
        UW_EACH (meeting, frontier) {
            if (l->marks[*meeting] != l->mark)
                add_event(l, (event){.kind = MERGE, .spot = *meeting, .vertex = uw_add_junction(l->g)});
            l->marks[*meeting] = l->mark;
        }
    }
}

static int compare_events(const void *one, const void *other) {
    const event *a = one;
    const event *b = other;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->vertex > b->vertex) - (a->vertex < b->vertex);
}

/* The value that an event sees, if nothing at its own spot changes it. */
static uint32_t value_above(linker *l, const event *e) {
    if (e->above != UW_NONE)
        return l->events.items[e->above].vertex;
    return is_foreign(l, e->spot) ? gate_of(l, l->entries, l->g->spots[e->spot].home) : l->initial;
}

static uint32_t count_below(uw_id_list ascending, uint32_t limit) {
    uint32_t low = 0;
    for (uint32_t high = ascending.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (ascending.items[middle] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A value reaches a merge if its spot dominates more of the paths into it than the later values do.
 * Counting them, rather than following each, keeps a loop of n options over n variables linear. */
static void link_merge(linker *l, const event *merge) {
    event *events = l->events.items;
    uw_id_list ranks = l->ranks_before.of[merge->spot];
    uint32_t untouched = ranks.count;
    UW_EACH (input, merge->inputs) { /* Each comes after the one above it. */
        event *e = &events[*input];
        e->paths = count_below(ranks, l->dominance.rank_end[e->spot]) - count_below(ranks, e->rank);
        *(e->above == merge->above ? &untouched : &events[e->above].paths) -= e->paths;
    }
    UW_EACH (input, merge->inputs)
        if (events[*input].paths)
            uw_add_need(l->g, merge->vertex, UW_NEED_LINK, events[*input].vertex);
    if (untouched)
        uw_add_need(l->g, merge->vertex, UW_NEED_LINK, value_above(l, merge));
}

static void link_within_threads(linker *l) {
    uw_graph *g = l->g;
    add_merges(l);
    if (l->events.count)
        qsort(l->events.items, l->events.count, sizeof(event), compare_events);
    event *events = l->events.items;
    uint32_t latest = UW_NONE;
    for (uint32_t i = 0; i < l->events.count; i++) {
        event *e = &events[i];
        while (latest != UW_NONE && e->rank >= l->dominance.rank_end[events[latest].spot])
            latest = events[latest].above;
        e->above = latest;
        if (e->kind == READ) {
            flow_into(l, e->vertex, e->need, value_above(l, e));
            continue;
        }
        latest = i;
        if (e->kind == MERGE) {
            l->merges[e->spot] = i;
        } else if (!e->fills) {
            uint32_t either = uw_add_junction(g);
            uw_add_need(g, either, UW_NEED_LINK, e->vertex);
            uw_add_need(g, either, UW_NEED_LINK, value_above(l, e));
            e->vertex = either;
        }
    }
    for (uint32_t i = 0; i < l->events.count; i++)
        if (events[i].kind != READ)
            UW_EACH (meeting, l->dominance.frontiers.of[events[i].spot])
                UW_PUSH(g->arena, events[l->merges[*meeting]].inputs, i);
    UW_EACH (e, l->events)
        if (e->kind == MERGE)
            link_merge(l, e);
}

/* ---- Between threads ---- */

static int compare_writers(const void *one, const void *other) {
    const writer *a = one;
    const writer *b = other;
    if (a->crowd != b->crowd)
        return a->crowd < b->crowd ? -1 : 1;
    if (a->unit != b->unit)
        return a->unit < b->unit ? -1 : 1;
    return (a->own > b->own) - (a->own < b->own);
}

static uint32_t either_of(linker *l, uint32_t a, uint32_t b) {
    uint32_t junction = uw_add_junction(l->g);
    uw_add_need(l->g, junction, UW_NEED_LINK, a);
    uw_add_need(l->g, junction, UW_NEED_LINK, b);
    return junction;
}

static void gather_writers(linker *l) {
    uw_graph *g = l->g;
    UW_EACH (index, l->writes) {
        const uw_cell_access *write = &g->writes.items[*index];
        uint32_t unit = g->spots[write->spot].unit->id;
        uint32_t crowd = g->facts->instances[unit].crowd;
        if (crowd && g->facts->instances[unit].count && !write->is_argument &&
            uw_write_can_be_seen(l->g->exposure, write))
            UW_PUSH(g->arena, l->writers, (writer){.unit = unit, .crowd = crowd, .own = write->vertex});
    }
    if (!l->writers.count)
        return;
    writer *writers = l->writers.items;
    qsort(writers, l->writers.count, sizeof *writers, compare_writers);
    uint32_t count = 0;
    for (uint32_t i = 0; i < l->writers.count; i++) {
        writer next = writers[i];
        if (!count || writers[count - 1].unit != next.unit) {
            writers[count] = next;
            writers[count++].own = uw_add_junction(g);
        }
        uw_add_need(g, writers[count - 1].own, UW_NEED_LINK, next.own);
    }
    l->writers.count = count;
    for (writer *w = writers; w < writers + count; w++)
        w->with_earlier =
            w > writers && w[-1].crowd == w->crowd ? either_of(l, w->own, w[-1].with_earlier) : w->own;
    for (uint32_t i = count; i-- > 0;) {
        writer *w = &writers[i];
        w->with_later =
            i + 1 < count && w[1].crowd == w->crowd ? either_of(l, w->own, w[1].with_later) : w->own;
    }
}

static void link_to_other_threads(linker *l, const uw_cell_access *read) {
    const uw_unit *unit = l->g->spots[read->spot].unit;
    uw_instances instances = l->g->facts->instances[unit->id];
    const writer *writers = l->writers.items;
    writer wanted = {.unit = unit->id, .crowd = instances.crowd};
    uw_need_kind kind = kind_of_read(l, read, UW_NEED_SHARED);
    if (!l->writers.count || !uw_read_can_be_disturbed(l->g->exposure, read))
        return;
    uint32_t at = 0;
    for (uint32_t end = l->writers.count; at < end;) {
        uint32_t middle = at + (end - at) / 2;
        if (compare_writers(&writers[middle], &wanted) < 0)
            at = middle + 1;
        else
            end = middle;
    }
    if (at > 0 && writers[at - 1].crowd == wanted.crowd)
        flow_into(l, read->vertex, kind, writers[at - 1].with_earlier);
    if (at < l->writers.count && writers[at].unit == unit->id) {
        if (instances.count == UW_MANY && (!l->variable || l->variable->owner != unit))
            flow_into(l, read->vertex, kind, writers[at].own)->between_copies = true;
        at++;
    }
    if (at < l->writers.count && writers[at].crowd == wanted.crowd)
        flow_into(l, read->vertex, kind, writers[at].with_later);
}

/* ---- Each cell ---- */

static void link_read(linker *l, const uw_cell_access *read, bool is_ordered) {
    uw_need_kind kind = kind_of_read(l, read, UW_NEED_DATA);
    if (read->time == UW_READ_AT_START) {
        flow_into(l, read->vertex, kind, l->initial);
    } else if (read->time == UW_READ_IN_TURN) {
        add_event(l, (event){.kind = READ, .spot = read->spot, .vertex = read->vertex, .need = kind});
        link_to_other_threads(l, read);
        if (!is_ordered)
            flow_into(l, read->vertex, kind, any_write(l));
    } else if (read->time == UW_READ_ANY_TIME || l->g->flow->model->is_one_tree) {
        flow_into(l, read->vertex, kind_of_read(l, read, UW_NEED_SHARED), any_write(l));
    } else { /* Processes that are declared side by side are all of one crowd. */
        flow_into(l, read->vertex, kind, l->initial);
        if (l->writers.count)
            flow_into(l, read->vertex, kind_of_read(l, read, UW_NEED_SHARED), l->writers.items[0].with_later);
    }
}

static void link_cell(linker *l) {
    uw_graph *g = l->g;
    l->variable = uw_cell_variable(g->facts, l->cell);
    l->events.count = l->writers.count = 0;
    l->any_write = UW_NONE;
    l->initial = uw_add_junction(g);
    if (l->variable)
        uw_add_need(g, l->initial, UW_NEED_LINK, g->first_values + l->variable->id);
    UW_EACH (index, l->writes) {
        const uw_cell_access *write = &g->writes.items[*index];
        if (write->is_argument)
            uw_add_need(g, l->initial, UW_NEED_LINK, write->vertex);
        else
            add_event(
                l,
                (event){.kind = WRITE, .spot = write->spot, .vertex = write->vertex, .fills = write->fills});
    }
    bool is_ordered = follow_calls(l);
    /* Threads that stand inside one text share its local variables. */
    if (!l->variable || !l->variable->owner || g->flow->model->is_one_tree)
        gather_writers(l);
    UW_EACH (index, l->reads)
        link_read(l, &g->reads.items[*index], is_ordered);
    link_within_threads(l);
}

static uw_digraph by_cell(const uw_graph *g, uw_cell_access_list accesses) {
    uw_pair_list pairs = {0};
    for (uint32_t i = 0; i < accesses.count; i++)
        UW_PUSH(g->arena, pairs, (uw_pair){accesses.items[i].cell, i});
    return uw_digraph_from(g->arena, g->facts->cell_count, pairs);
}

static uw_digraph find_ranks_before(uw_arena *arena, uw_digraph flow, const uint32_t *ranks) {
    uint32_t *in_order = UW_NEW_ARRAY(arena, uint32_t, flow.count);
    uint32_t count = 0;
    for (uint32_t spot = 0; spot < flow.count; spot++) {
        if (ranks[spot] != UW_NONE) {
            in_order[ranks[spot]] = spot;
            count++;
        }
    }
    uw_pair_list pairs = {0};
    for (uint32_t rank = 0; rank < count; rank++)
        UW_EACH (next, flow.of[in_order[rank]])
            UW_PUSH(arena, pairs, (uw_pair){*next, rank});
    return uw_digraph_from(arena, flow.count, pairs);
}

void uw_link_data(uw_graph *g) {
    uw_arena *arena = g->arena;
    uw_digraph flow = g->flow->real;
    uint32_t spots = g->flow->spots.count;
    uw_pair_list calls = {0};
    for (uint32_t spot = 0; spot < spots; spot++)
        if (g->spots[spot].node->kind == UW_NODE_CALL)
            UW_PUSH(arena, calls, (uw_pair){g->spots[spot].destination, spot});
    linker l = {.g = g,
                .dominance = uw_find_dominance(arena, flow, uw_digraph_reversed(arena, flow), spots),
                .calls = uw_digraph_from(arena, spots, calls),
                .entries = UW_NEW_ARRAY(arena, gate, spots),
                .exits = UW_NEW_ARRAY(arena, gate, spots),
                .marks = UW_NEW_ARRAY(arena, uint32_t, spots),
                .merges = UW_NEW_ARRAY(arena, uint32_t, spots)};
    g->is_tangled |= l.dominance.is_tangled;
    l.ranks_before = find_ranks_before(arena, flow, l.dominance.rank);
    uw_digraph reads = by_cell(g, g->reads);
    uw_digraph writes = by_cell(g, g->writes);
    for (l.cell = 0; l.cell < reads.count; l.cell++) {
        l.reads = reads.of[l.cell];
        l.writes = writes.of[l.cell];
        if (l.reads.count)
            link_cell(&l);
    }
}
