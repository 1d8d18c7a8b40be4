/* digraph.h: directed graphs on small numbers, and their dominators. */
#ifndef UW_DIGRAPH_H
#define UW_DIGRAPH_H

#include "base/ids.h"

typedef struct {
    uint32_t from, to;
} uw_pair;

typedef UW_LIST(uw_pair) uw_pair_list;

/* For each number below `count`, a list of numbers. */
typedef struct {
    uint32_t count;
    uw_id_list *of;
} uw_digraph;

/* Each list keeps the order of the pairs. */
uw_digraph uw_digraph_from(uw_arena *arena, uint32_t count, uw_pair_list pairs);
uw_digraph uw_digraph_reversed(uw_arena *arena, uw_digraph graph);
/* Marks all that can be reached from the vertices that are marked already. */
void uw_spread(uw_arena *arena, uw_digraph graph, bool *marked);
/* Marks all that can be reached from one more. `stack` is empty, and can be used again. */
void uw_spread_from(uw_arena *arena, uw_digraph graph, bool *marked, uint32_t vertex, uw_id_list *stack);

/* The vertices that a dominates are those whose rank lies from rank[a] to just before rank_end[a].
 * A vertex that the root does not reach has the rank UW_NONE. */
typedef struct {
    uint32_t *rank, *rank_end;
    uw_digraph frontiers;
    bool is_tangled; /* the frontiers would grow with the square of the graph, and are left empty */
} uw_dominance;

/* `backward` is `forward` reversed; nothing leads to the root. */
uw_dominance uw_find_dominance(uw_arena *arena, uw_digraph forward, uw_digraph backward, uint32_t root);

#endif
