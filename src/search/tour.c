/* A cycle is made of legs, each found breadth first: to the nearest edge that pays a debt, until none is
 * left; and then home. A node's `spare` is where the leg came from, and its `flags` the number of that leg.
 */
#include "search/cycles.h"

enum {
    FIRST_LEG = 2, /* above the flags that weighing left */
    MOST_STARTS = 1024,
    SPARE_WORK = 1 << 20 /* for looking on, after the first cycle */
};

typedef struct {
    uw_core *core;
    uw_budget *budget;
    uint32_t root, home, leg;
    uint32_t owed[UW_MOST_WIDTH / 4 + 1];
    uint32_t words;
    UW_BUFFER(uint32_t) queue;
    uw_cycles *found;
    uint64_t work;    /* nodes reached */
    size_t most_hops; /* in `found`, with the cycle under way */
} tourist;

static bool owes(const tourist *t) {
    for (uint32_t word = 0; word < t->words; word++)
        if (t->owed[word])
            return true;
    return false;
}

static uint32_t count_paid(const tourist *t, uw_graph_node node, uint32_t edge) {
    uint32_t paid = 0;
    for (uint32_t word = 0; word < t->words; word++)
        paid += uw_count_bits(t->owed[word] & ~uw_edge_debts(node, edge, word));
    return paid;
}

/* UW_OUTSIDE if the edge leaves the component. */
static uint32_t target_of(const tourist *t, uw_graph_node node, uint32_t edge) {
    uint32_t target = uw_core_number(t->core, uw_edge_target(node, edge));
    return target != UW_OUTSIDE && t->core->nodes[target].parent == t->root ? target : UW_OUTSIDE;
}

/* Of the edges from one node to another, the one that pays most. */
static uw_hop best_hop(const tourist *t, uint32_t from, uint32_t to) {
    uw_graph_node node = uw_node_at(t->core->records[from]);
    uint32_t best = UW_OUTSIDE;
    for (uint32_t edge = 0; edge < node.count; edge++)
        if (target_of(t, node, edge) == to &&
            (best == UW_OUTSIDE || count_paid(t, node, edge) > count_paid(t, node, best)))
            best = edge;
    return (uw_hop){node.id, best};
}

/* Appends the leg from `start` by way of `last` to `end`. */
static bool add_leg(tourist *t, uint32_t start, uint32_t last, uint32_t end) {
    const uw_core_node *nodes = t->core->nodes;
    size_t length = 1;
    for (uint32_t node = last; node != start; node = nodes[node].spare)
        length++;
    if (!UW_RESERVE(t->budget, t->found->hops, t->found->hops.count + length))
        return false;
    t->found->hops.count += length;
    for (size_t i = 1; i <= length; i++, end = last, last = nodes[last].spare) {
        uw_hop hop = t->found->hops.items[t->found->hops.count - i] = best_hop(t, last, end);
        for (uint32_t word = 0; word < t->words; word++)
            t->owed[word] &= uw_edge_debts(uw_node_at(t->core->records[last]), hop.edge, word);
    }
    return true;
}

static bool reach(tourist *t, uint32_t node, uint32_t from) {
    if (t->core->nodes[node].flags == t->leg)
        return true;
    if (!UW_RESERVE(t->budget, t->queue, t->queue.count + 1))
        return false;
    atomic_store_explicit(&t->core->nodes[node].flags, t->leg, memory_order_relaxed);
    atomic_store_explicit(&t->core->nodes[node].spare, from, memory_order_relaxed);
    t->queue.items[t->queue.count++] = node;
    t->work++;
    return true;
}

/* Moves `at` to the leg's end. */
static bool travel(tourist *t, uint32_t *at) {
    uint32_t start = *at;
    bool is_last = !owes(t);
    t->leg++;
    t->queue.count = 0;
    bool fine = reach(t, start, start);
    for (size_t head = 0; fine && head < t->queue.count; head++) {
        uint32_t from = t->queue.items[head];
        uw_graph_node node = uw_node_at(t->core->records[from]);
        uint32_t best_worth = 0;
        for (uint32_t edge = 0; fine && edge < node.count; edge++) {
            uint32_t to = target_of(t, node, edge);
            if (to == UW_OUTSIDE)
                continue;
            uint32_t paid = count_paid(t, node, edge);
            uint32_t worth = 2 * paid + (to == t->home && (paid || is_last));
            *at = worth > best_worth ? to : *at;
            best_worth = worth > best_worth ? worth : best_worth;
            fine = reach(t, to, from);
        }
        if (fine && best_worth)
            return add_leg(t, start, from, *at);
    }
    return false;
}

/* A debt that no edge from home has is paid by the first step, whichever that is. */
static void take_on_debts(tourist *t) {
    uw_graph_node node = uw_node_at(t->core->records[t->home]);
    memset(t->owed, 0, sizeof t->owed);
    for (uint32_t edge = 0; edge < node.count; edge++)
        for (uint32_t word = 0; word < t->words && target_of(t, node, edge) != UW_OUTSIDE; word++)
            t->owed[word] |= uw_edge_debts(node, edge, word);
}

/* False if memory runs out. A cycle is given up as soon as it is no shorter than the last. */
static bool tour_from(tourist *t, uint32_t start) {
    uw_cycles *found = t->found;
    size_t first = found->hops.count;
    t->root = t->core->nodes[start].parent;
    t->home = start;
    take_on_debts(t);
    uint32_t at = start;
    bool fine = true;
    do
        fine = travel(t, &at);
    while (fine && (at != start || owes(t)) && found->hops.count <= t->most_hops);
    if (!fine || found->hops.count > t->most_hops) {
        found->hops.count = first;
        return fine;
    }
    found->ends[found->count++] = found->hops.count;
    t->most_hops = 2 * found->hops.count - first - 1;
    return true;
}

bool uw_tour_components(uw_core *core, uw_cycles *found) {
    uint32_t starts[MOST_STARTS];
    size_t count = 0;
    for (uint32_t number = 0; number < core->count && count < MOST_STARTS; number++) {
        const uw_core_node *root = &core->nodes[core->nodes[number].parent];
        if (!root->flags && !root->spare)
            starts[count++] = number;
    }
    tourist t = {.core = core,
                 .budget = core->graph->budget,
                 .leg = FIRST_LEG,
                 .words = (core->graph->widest + 3) / 4,
                 .found = found,
                 .most_hops = SIZE_MAX};
    for (size_t i = 0; i < count && found->count < UW_MOST_CYCLES && t.work < SPARE_WORK; i++)
        if (!tour_from(&t, starts[i]))
            break;
    UW_RELEASE(t.budget, t.queue);
    return !count || found->count;
}
