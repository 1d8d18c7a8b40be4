/* cycles.h: seeking an accepted cycle in a graph, on several threads. No thread may be adding to the graph.
 *
 * First the nodes that lead only to dead ends are swept away, which is usually all of them. What is left, the
 * core, is split into strongly connected components. One accepts if no debt is on all of its edges. */
#ifndef UW_CYCLES_H
#define UW_CYCLES_H

#include "search/crew.h"
#include "search/graph.h"

/* A state, and which edge of its node to take. */
typedef struct {
    uint32_t id, edge;
} uw_hop;

enum { UW_MOST_CYCLES = 8 };

/* Cycles end to end. Each is shorter than the one before, and starts at a higher id. All zeros is none. */
typedef struct {
    UW_BUFFER(uw_hop) hops;
    size_t ends[UW_MOST_CYCLES];
    size_t count;
} uw_cycles;

/* Leaves `found` empty if there is none. Else the first starts at the lowest id that is in any accepting
 * component. Every id is below `id_limit`. False if memory ran out, or the crew was stopped. */
bool uw_find_cycle(uw_graph *graph, size_t id_limit, uw_crew *crew, uw_cycles *found);

/* ---- What the parts share ---- */

#define UW_OUTSIDE UINT32_MAX

/* 32 ids: which are in the core, and how many before them are. */
typedef struct {
    _Atomic uint32_t members;
    uint32_t before;
} uw_id_group;

/* Union-find, where each set is also a ring. `spare` is the ring's link until the components are known. */
typedef struct {
    _Atomic uint32_t parent, spare, flags;
} uw_core_node;

/* Its nodes are numbered in the order of their ids. */
typedef struct {
    uw_graph *graph;
    uw_crew *crew;
    uw_id_group *groups;
    size_t count;
    const uint8_t **records;
    uw_core_node *nodes;
} uw_core;

static inline bool uw_is_in_core(const uw_core *core, uint32_t id) {
    return atomic_load_explicit(&core->groups[id / 32].members, memory_order_relaxed) >> id % 32 & 1;
}

/* The built-in is a call, unless the target is recent. */
static inline uint32_t uw_count_bits(uint32_t bits) {
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

/* The number of the state's node, or UW_OUTSIDE. */
static inline uint32_t uw_core_number(const uw_core *core, uint32_t id) {
    const uw_id_group *group = &core->groups[id / 32];
    uint32_t up_to = atomic_load_explicit(&group->members, memory_order_relaxed) << (31 - id % 32);
    return up_to >> 31 ? group->before + uw_count_bits(up_to) - 1 : UW_OUTSIDE;
}

static inline uint32_t uw_root_of(const uw_core *core, uint32_t node) {
    for (;;) {
        uint32_t parent = atomic_load(&core->nodes[node].parent);
        uint32_t above = atomic_load(&core->nodes[parent].parent);
        if (above == parent)
            return parent;
        atomic_store_explicit(&core->nodes[node].parent, above, memory_order_release);
        node = above;
    }
}

/* ufscc.c: makes each strongly connected component one set. Each node must start as a set, and a ring, of its
 * own. Returns as uw_find_cycle does. */
bool uw_split_components(uw_core *core);
/* tour.c: accepted cycles, once each node's parent is its root, and a root's `spare` and `flags` are 0
 * exactly if its component accepts. */
bool uw_tour_components(uw_core *core, uw_cycles *found);

#endif
