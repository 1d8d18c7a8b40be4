#include "ndseq/order.h"

enum { MOST_PAIRS_FOR_A_CYCLE = 1 << 21, MOST_WORK_FOR_A_CYCLE = 1 << 26 };

/* The latest uses of a cell. Those of one batch commute with each other, and not with the batch before. */
typedef struct {
    uint32_t last, batch_before; /* uses plus one; each leads on to the one before it */
    uint32_t batch_size, size_before;
} cell_past;

typedef struct {
    uw_order *o;
    const uw_chronicle *r;
    bool *is_peeked;   /* by fork: its threads do more with its queue than add to it */
    uw_map is_signal;  /* by outermost fork and lock: some thread does not give back just what it took */
    uint32_t *earlier; /* by use: the relevant one before it on its cell, plus one */
    cell_past *pasts;
    uint32_t window; /* how many more earlier uses each is paired with than an order needs */
} linker;

static uint32_t thread_of(const uw_chronicle *r, uint32_t use) {
    return r->deeds.items[r->uses.items[use].deed].thread;
}

static bool is_locking(const uw_use *use) {
    return use->kind == UW_USE_LOCK || use->kind == UW_USE_UNLOCK;
}

/* ---- What gives no precedence ---- */

static uint64_t signal_key(const uw_chronicle *r, uint32_t thread, uint32_t cell) {
    while (r->threads.items[thread].depth > 1)
        thread = uw_parent_thread(r, thread);
    return (uint64_t)r->threads.items[thread].fork << 32 | cell;
}

static void find_signals(linker *l) {
    const uw_chronicle *r = l->r;
    uw_map held = {0};
    for (uint32_t i = 0; i < r->uses.count; i++) {
        const uw_use *use = &r->uses.items[i];
        if (!is_locking(use))
            continue;
        uw_entry *count = uw_map_at(l->o->arena, &held, (uint64_t)thread_of(r, i) << 32 | use->cell);
        if (use->kind == UW_USE_UNLOCK && !count->number)
            uw_map_at(l->o->arena, &l->is_signal, signal_key(r, thread_of(r, i), use->cell));
        else
            count->number += use->kind == UW_USE_LOCK ? 1 : UINT64_MAX;
    }
    for (const uw_entry *count = held.entries; count && count < held.entries + held.capacity; count++)
        if (count->number && r->threads.items[count->key >> 32].has_ended)
            uw_map_at(l->o->arena, &l->is_signal,
                      signal_key(r, (uint32_t)(count->key >> 32), (uint32_t)count->key));
}

static void find_peeks(linker *l) {
    const uw_chronicle *r = l->r;
    UW_EACH (use, r->uses) {
        if (r->cells.items[use->cell].variable->type->kind != UW_TYPE_QUEUE || use->kind == UW_USE_ADD ||
            !l->o->is_relevant[use->deed])
            continue;
        const uw_recorded_deed *deed = &r->deeds.items[use->deed];
        bool starts_its_thread =
            deed->edge->part == UW_PART_TAKE && deed->edge->node->kind == UW_NODE_PARALLEL_FOR;
        for (uint32_t thread = starts_its_thread ? uw_parent_thread(r, deed->thread) : deed->thread; thread;
             thread = uw_parent_thread(r, thread))
            l->is_peeked[r->threads.items[thread].fork] |=
                r->forks.items[r->threads.items[thread].fork].queue == use->cell;
    }
}

/* The sequential reading takes its items in any order, so it does not matter in which they were added. */
static bool is_work_list(const linker *l, uint32_t thread, uint32_t cell) {
    for (; thread; thread = uw_parent_thread(l->r, thread)) {
        uint32_t fork = l->r->threads.items[thread].fork;
        if (l->r->forks.items[fork].queue == cell && !l->is_peeked[fork])
            return true;
    }
    return false;
}

/* ---- Precedences ---- */

/* Nothing is needed unless the two are in different children of one fork. */
static void put_before(linker *l, uint32_t first, uint32_t second, bool is_needed_anyway) {
    const uw_chronicle *r = l->r;
    const uw_thread_life *threads = r->threads.items;
    uint32_t from = thread_of(r, first);
    uint32_t to = thread_of(r, second);
    while (from != to && threads[from].fork != threads[to].fork) {
        uint32_t *deeper = threads[from].depth >= threads[to].depth ? &from : &to;
        *deeper = uw_parent_thread(r, *deeper);
    }
    if (from != to && (is_needed_anyway || !is_work_list(l, from, r->uses.items[first].cell)))
        UW_PUSH(l->o->arena, l->o->precedences, (uw_sibling_order){from, to, first, second});
}

static bool commute(const linker *l, uint32_t first, uint32_t second) {
    const uw_use *a = &l->r->uses.items[first];
    return a->kind == l->r->uses.items[second].kind &&
           (a->kind == UW_USE_READ ||
            (a->kind == UW_USE_ADD && l->o->is_bag[l->r->cells.items[a->cell].variable->id]));
}

static void link_use(linker *l, uint32_t index) {
    const uw_use *use = &l->r->uses.items[index];
    cell_past *past = &l->pasts[use->cell];
    if (use->kind == UW_USE_TAKE && use->source != UW_NOBODY)
        put_before(l, use->source, index, true);
    if (!past->last || !commute(l, past->last - 1, index))
        *past = (cell_past){past->last, past->last, 0, past->batch_size};
    uint32_t left = past->size_before + l->window;
    for (uint32_t other = past->batch_before; other && left; other = l->earlier[other - 1], left--)
        if (!commute(l, other - 1, index))
            put_before(l, other - 1, index, false);
    l->earlier[index] = past->last;
    past->last = index + 1;
    past->batch_size++;
}

static void link_uses(uw_order *o, uint32_t window) {
    const uw_chronicle *r = o->record;
    linker l = {.o = o,
                .r = r,
                .is_peeked = UW_NEW_ARRAY(o->arena, bool, r->forks.count),
                .earlier = UW_NEW_ARRAY(o->arena, uint32_t, r->uses.count),
                .pasts = UW_NEW_ARRAY(o->arena, cell_past, r->cells.count),
                .window = window};
    o->precedences.count = 0;
    find_signals(&l);
    find_peeks(&l);
    for (uint32_t i = 0; i < r->uses.count; i++) {
        const uw_use *use = &r->uses.items[i];
        if (o->is_relevant[use->deed] && r->cells.items[use->cell].is_shared &&
            (!is_locking(use) || uw_map_get(&l.is_signal, signal_key(r, thread_of(r, i), use->cell)).is_used))
            link_use(&l, i);
    }
}

/* ---- The graph ---- */

/* Precedences plus one: the first from each thread, and the next from the same one. */
typedef struct {
    uint32_t *first, *next;
} successors;

static successors find_successors(const uw_order *o) {
    successors s = {UW_NEW_ARRAY(o->arena, uint32_t, o->record->threads.count),
                    UW_NEW_ARRAY(o->arena, uint32_t, o->precedences.count)};
    for (uint32_t i = o->precedences.count; i-- > 0;) {
        s.next[i] = s.first[o->precedences.items[i].from];
        s.first[o->precedences.items[i].from] = i + 1;
    }
    return s;
}

void uw_find_order(uw_order *o) {
    const uw_chronicle *r = o->record;
    uw_find_relevant(o);
    link_uses(o, 0);
    successors after = find_successors(o);
    uint32_t *sorted = UW_NEW_ARRAY(o->arena, uint32_t, r->threads.count);
    uint32_t count = 0;
    o->waits = UW_NEW_ARRAY(o->arena, uint32_t, r->threads.count);
    UW_EACH (precedence, o->precedences)
        o->waits[precedence->to]++;
    for (uint32_t thread = 1; thread < r->threads.count; thread++)
        if (!o->waits[thread])
            sorted[count++] = thread;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t arc = after.first[sorted[i]]; arc; arc = after.next[arc - 1])
            if (--o->waits[o->precedences.items[arc - 1].to] == 0)
                sorted[count++] = o->precedences.items[arc - 1].to;
    o->has_cycle = count + 1 < r->threads.count;
    o->first_child = UW_NEW_ARRAY(o->arena, uint32_t, r->forks.count);
    o->next_sibling = UW_NEW_ARRAY(o->arena, uint32_t, r->threads.count);
    while (count-- > 0) {
        uint32_t *first = &o->first_child[r->threads.items[sorted[count]].fork];
        o->next_sibling[sorted[count]] = *first;
        *first = sorted[count];
    }
}

typedef struct {
    const uw_order *o;
    successors after;
    uint32_t *queue, *seen_from, *reached_by, *distance; /* by thread, but for the first */
    uint64_t work;
} cycle_search;

/* Breadth first. Returns the precedence that closes a cycle of fewer than `limit`, or UW_NOBODY. */
static uint32_t close_cycle(cycle_search *s, uint32_t start, uint32_t limit) {
    s->queue[0] = start;
    s->distance[start] = 0;
    for (uint32_t i = 0, count = 1; i < count && s->distance[s->queue[i]] + 1 < limit; i++) {
        for (uint32_t arc = s->after.first[s->queue[i]]; arc; arc = s->after.next[arc - 1], s->work++) {
            uint32_t to = s->o->precedences.items[arc - 1].to;
            if (to == start)
                return arc - 1;
            if (s->seen_from[to] == start)
                continue;
            s->seen_from[to] = start;
            s->reached_by[to] = arc - 1;
            s->distance[to] = s->distance[s->queue[i]] + 1;
            s->queue[count++] = to;
        }
    }
    return UW_NOBODY;
}

static uint64_t key_of(const uw_order *o, uint32_t from, uint32_t to, uint32_t use) {
    return uw_scramble((uint64_t)from << 32 | to) + o->record->uses.items[use].cell;
}

/* Two threads and one location are the easiest cycle to read. */
static bool find_simplest_cycle(const uw_order *o, uw_sibling_order cycle[2]) {
    uw_map seen = {0};
    UW_EACH (precedence, o->precedences) {
        const uw_sibling_order *back =
            uw_map_get(&seen, key_of(o, precedence->to, precedence->from, precedence->first)).pointer;
        if (back && back->from == precedence->to && back->to == precedence->from) {
            cycle[0] = back->first < precedence->first ? *back : *precedence;
            cycle[1] = back->first < precedence->first ? *precedence : *back;
            return true;
        }
        uw_map_at(o->arena, &seen, key_of(o, precedence->from, precedence->to, precedence->first))->pointer =
            precedence;
    }
    return false;
}

/* An order needs only the conflicts between neighbours, but a shortest cycle may use any. */
const uw_sibling_order *uw_shortest_cycle(uw_order *o, uint32_t *length) {
    uint32_t threads = o->record->threads.count;
    link_uses(o, MOST_PAIRS_FOR_A_CYCLE / o->record->uses.count);
    cycle_search s = {o,
                      find_successors(o),
                      UW_NEW_ARRAY(o->arena, uint32_t, threads),
                      UW_NEW_ARRAY(o->arena, uint32_t, threads),
                      UW_NEW_ARRAY(o->arena, uint32_t, threads),
                      UW_NEW_ARRAY(o->arena, uint32_t, threads),
                      0};
    uw_sibling_order *cycle = UW_NEW_ARRAY(o->arena, uw_sibling_order, threads);
    *length = find_simplest_cycle(o, cycle) ? 2 : 0;
    for (uint32_t start = 1; start < threads && *length != 2 && (!*length || s.work < MOST_WORK_FOR_A_CYCLE);
         start++) {
        uint32_t arc = o->waits[start] ? close_cycle(&s, start, *length ? *length : UINT32_MAX) : UW_NOBODY;
        if (arc == UW_NOBODY)
            continue;
        *length = s.distance[o->precedences.items[arc].from] + 1;
        for (uint32_t i = *length; i-- > 0; arc = s.reached_by[cycle[i].from])
            cycle[i] = o->precedences.items[arc];
    }
    return cycle;
}
