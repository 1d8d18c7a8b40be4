/* Strongly connected components on several threads: UFSCC, by Bloemen, Laarman and van de Pol.
 *
 * Each thread searches depth first, and unites the sets on its path whenever it meets one of them again. So a
 * set is always strongly connected. Its ring leads to the nodes whose edges nobody has finished yet, and any
 * thread in the set takes its work from there; that is how threads share one large component. A set with no
 * such node is a whole component, and is dead.
 *
 * What keeps the rings right:
 * - Rings are spliced only after unfinished nodes, which are held meanwhile, and only the links of finished
 *   nodes are shortened. So no link skips an unfinished node.
 * - A set is hung under another only while its root is held, and always under a higher rank. So two unions
 *   under way never splice the same two rings, and no threads wait for each other in a circle.
 * - The root is hung before the ring's nodes are let go. So no set can seem whole halfway through a union.
 *
 * A root's bits for its visitors may lag behind a union. Then a thread enters a set that is already on its
 * path, and notices one edge later. */
#include <assert.h>
#include <sched.h>

#include "search/cycles.h"

enum { ROOT_HELD = 1, RING_HELD = 2, FINISHED = 4, DEAD = 8, FLAG_BITS = 4 };
enum { STARTS_AT_A_TIME = 1024, STEPS_BETWEEN_LOOKS = 4096 };

typedef struct {
    uw_core *core;
    _Atomic bool failed;
    _Atomic size_t taken;
} splitter;

typedef struct {
    uint32_t node, edges_done;
} visit;

typedef struct {
    const uw_core *core;
    uw_core_node *nodes;
    unsigned member;
    uint32_t bit;
    UW_BUFFER(visit) path;
    UW_BUFFER(uint32_t) firsts; /* the places on the path where, as far as it knows, a new set starts */
    uint64_t steps;
} visitor;

/* ---- Sets ---- */

static bool is_root(const visitor *v, uint32_t node) {
    return atomic_load(&v->nodes[node].parent) == node;
}

static bool is_same_set(const visitor *v, uint32_t a, uint32_t b) {
    for (;;) {
        a = uw_root_of(v->core, a);
        b = uw_root_of(v->core, b);
        if (a == b || is_root(v, a))
            return a == b;
    }
}

/* Alone, a thread needs no atomic instruction. */
static uint32_t set_flags(const visitor *v, uint32_t node, uint32_t flags) {
    _Atomic uint32_t *word = &v->nodes[node].flags;
    if (v->core->crew->size > 1)
        return atomic_fetch_or(word, flags);
    uint32_t before = atomic_load_explicit(word, memory_order_relaxed);
    atomic_store_explicit(word, before | flags, memory_order_relaxed);
    return before;
}

static void clear_flag(const visitor *v, uint32_t node, uint32_t flag) {
    _Atomic uint32_t *word = &v->nodes[node].flags;
    if (v->core->crew->size > 1)
        atomic_fetch_and(word, ~flag);
    else
        atomic_store_explicit(word, atomic_load_explicit(word, memory_order_relaxed) & ~flag,
                              memory_order_relaxed);
}

/* Sets a flag of a node that is neither finished nor held. Returns whether it did. */
static bool set_if_unfinished(const visitor *v, uint32_t node, uint32_t flag) {
    _Atomic uint32_t *word = &v->nodes[node].flags;
    for (uint32_t flags = 0; !((flags = atomic_load(word)) & FINISHED);) {
        if (v->core->crew->size == 1) {
            atomic_store_explicit(word, flags | flag, memory_order_relaxed);
            return true;
        }
        if (flags & RING_HELD)
            sched_yield();
        else if (atomic_compare_exchange_weak(word, &flags, flags | flag))
            return true;
    }
    return false;
}

static void add_visitors(const visitor *v, uint32_t node, uint32_t bits) {
    do {
        node = uw_root_of(v->core, node);
        if (bits & ~atomic_load(&v->nodes[node].flags))
            set_flags(v, node, bits);
    } while (!is_root(v, node));
}

static uint32_t next_in_ring(const visitor *v, uint32_t node) {
    return atomic_load_explicit(&v->nodes[node].spare, memory_order_acquire);
}

static void link_ring(const visitor *v, uint32_t node, uint32_t next) {
    atomic_store_explicit(&v->nodes[node].spare, next, memory_order_release);
}

static bool is_finished(const visitor *v, uint32_t node) {
    return atomic_load(&v->nodes[node].flags) & FINISHED;
}

/* An unfinished node of the same ring, or UW_OUTSIDE. */
static uint32_t find_unfinished(const visitor *v, uint32_t node) {
    while (is_finished(v, node)) {
        uint32_t next = next_in_ring(v, node);
        if (next == node)
            return UW_OUTSIDE;
        if (!is_finished(v, next))
            return next;
        uint32_t beyond = next_in_ring(v, next);
        link_ring(v, node, beyond);
        node = beyond;
    }
    return node;
}

/* The set must be part of a larger component, so that it has an unfinished node. */
static uint32_t hold_ring(const visitor *v, uint32_t node) {
    do {
        node = find_unfinished(v, node);
        assert(node != UW_OUTSIDE);
    } while (!set_if_unfinished(v, node, RING_HELD));
    return node;
}

/* Any order that has nothing to do with the graph's keeps the trees flat. */
static uint32_t rank_of(uint32_t node) {
    return node * 0x9e3779b1U;
}

/* Hangs `root`, which is held, under `above`. `lower` and `upper` are nodes of their sets. */
static void hang(const visitor *v, uint32_t root, uint32_t above, uint32_t lower, uint32_t upper) {
    lower = hold_ring(v, lower);
    upper = hold_ring(v, upper);
    uint32_t after_lower = next_in_ring(v, lower);
    link_ring(v, lower, next_in_ring(v, upper));
    link_ring(v, upper, after_lower);
    atomic_store(&v->nodes[root].parent, above);
    add_visitors(v, root, atomic_load(&v->nodes[root].flags) >> FLAG_BITS << FLAG_BITS);
    clear_flag(v, lower, RING_HELD);
    clear_flag(v, upper, RING_HELD);
}

/* A root that has been hung stays held. */
static void unite(const visitor *v, uint32_t a, uint32_t b) {
    for (;;) {
        uint32_t root_a = uw_root_of(v->core, a);
        uint32_t root_b = uw_root_of(v->core, b);
        if (root_a == root_b)
            return;
        bool is_a_lower = rank_of(root_a) < rank_of(root_b);
        uint32_t root = is_a_lower ? root_a : root_b;
        if (!(set_flags(v, root, ROOT_HELD) & ROOT_HELD)) {
            hang(v, root, is_a_lower ? root_b : root_a, is_a_lower ? a : b, is_a_lower ? b : a);
            return;
        }
        sched_yield();
    }
}

/* ---- Searching ---- */

static void look_ahead(const visitor *v, uint32_t node) {
    uw_graph_node record = uw_node_at(v->core->records[node]);
    for (uint32_t edge = 0; edge < record.count; edge++) {
        uint32_t target = uw_core_number(v->core, uw_edge_target(record, edge));
        if (target != UW_OUTSIDE) {
            __builtin_prefetch(&v->nodes[target]);
            __builtin_prefetch((const void *)&v->core->records[target]);
        }
    }
}

static bool enter(visitor *v, uint32_t node) {
    uw_budget *budget = v->core->graph->budget;
    if (!UW_RESERVE(budget, v->path, v->path.count + 1) ||
        !UW_RESERVE(budget, v->firsts, v->firsts.count + 1))
        return false;
    add_visitors(v, node, v->bit);
    v->firsts.items[v->firsts.count++] = (uint32_t)v->path.count;
    v->path.items[v->path.count++] = (visit){.node = node};
    look_ahead(v, node);
    return true;
}

/* The last visit's node is finished. Goes back if the set is dead, or holds the visit before; else takes up
 * another of its nodes. */
static void move_on(visitor *v) {
    visit *last = &v->path.items[v->path.count - 1];
    bool is_first = v->firsts.items[v->firsts.count - 1] == v->path.count - 1;
    if (is_first && (v->path.count == 1 || !is_same_set(v, last->node, last[-1].node))) {
        uint32_t other = find_unfinished(v, last->node);
        if (other != UW_OUTSIDE) {
            while (
                !is_same_set(v, last->node, other)) /* A union has spliced the rings, and is about to end. */
                sched_yield();
            *last = (visit){.node = other};
            return;
        }
        set_flags(v, uw_root_of(v->core, last->node), DEAD);
    }
    v->path.count--;
    v->firsts.count -= is_first;
}

static bool step(visitor *v) {
    visit *last = &v->path.items[v->path.count - 1];
    uint32_t node = last->node;
    uw_graph_node record = uw_node_at(v->core->records[node]);
    /* The members start from different edges, to spread out. */
    uint32_t first_edge = v->member ? (v->member + (rank_of(node) >> 8) * (v->member - 1)) % record.count : 0;
    while (last->edges_done < record.count && !is_finished(v, node)) {
        uint32_t edge = first_edge + last->edges_done++;
        uint32_t target =
            uw_core_number(v->core, uw_edge_target(record, edge < record.count ? edge : edge - record.count));
        uint32_t flags =
            target == UW_OUTSIDE ? DEAD : atomic_load(&v->nodes[uw_root_of(v->core, target)].flags);
        if (flags & DEAD)
            continue;
        if (!(flags & v->bit))
            return enter(v, target);
        while (!is_same_set(v, node, target)) {
            assert(v->firsts.count > 1);
            const visit *first = &v->path.items[v->firsts.items[--v->firsts.count]];
            unite(v, first->node, first[-1].node);
        }
    }
    set_if_unfinished(v, node, FINISHED);
    move_on(v);
    return true;
}

static bool search_from(visitor *v, uint32_t start) {
    if (atomic_load(&v->nodes[uw_root_of(v->core, start)].flags) & DEAD)
        return true;
    bool fine = enter(v, start);
    while (fine && v->path.count)
        fine = (++v->steps % STEPS_BETWEEN_LOOKS || uw_crew_goes_on(v->core->crew, v->member)) && step(v);
    return fine;
}

/* The latest first, so that most paths soon meet dead sets. */
static void work(void *context, unsigned member) {
    splitter *s = context;
    const uw_core *core = s->core;
    visitor v = {.core = core, .nodes = core->nodes, .member = member, .bit = 1U << (FLAG_BITS + member)};
    bool fine = true;
    for (size_t first = 0; fine && (first = atomic_fetch_add(&s->taken, STARTS_AT_A_TIME)) < core->count;)
        for (size_t i = first; fine && i < first + STARTS_AT_A_TIME && i < core->count; i++)
            fine = search_from(&v, (uint32_t)(core->count - 1 - i));
    if (!fine)
        atomic_store(&s->failed, true);
    UW_RELEASE(core->graph->budget, v.path);
    UW_RELEASE(core->graph->budget, v.firsts);
}

bool uw_split_components(uw_core *core) {
    splitter s = {.core = core};
    uw_crew_run(core->crew, work, &s);
    return !s.failed;
}
