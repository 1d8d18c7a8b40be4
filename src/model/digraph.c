#include "model/digraph.h"

uw_digraph uw_digraph_from(uw_arena *arena, uint32_t count, uw_pair_list pairs) {
    uw_digraph graph = {count, UW_NEW_ARRAY(arena, uw_id_list, count)};
    uint32_t *room = UW_NEW_ARRAY(arena, uint32_t, pairs.count);
    UW_EACH (pair, pairs)
        graph.of[pair->from].capacity++;
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        graph.of[vertex].items = room;
        room += graph.of[vertex].capacity;
    }
    UW_EACH (pair, pairs)
        graph.of[pair->from].items[graph.of[pair->from].count++] = pair->to;
    return graph;
}

uw_digraph uw_digraph_reversed(uw_arena *arena, uw_digraph graph) {
    uw_pair_list pairs = {0};
    for (uint32_t vertex = 0; vertex < graph.count; vertex++)
        UW_EACH (next, graph.of[vertex])
            UW_PUSH(arena, pairs, (uw_pair){*next, vertex});
    return uw_digraph_from(arena, graph.count, pairs);
}

void uw_spread_from(uw_arena *arena, uw_digraph graph, bool *marked, uint32_t vertex, uw_id_list *stack) {
    marked[vertex] = true;
    UW_PUSH(arena, *stack, vertex);
    while (stack->count) {
        uw_id_list neighbours = graph.of[stack->items[--stack->count]];
        UW_EACH (next, neighbours) {
            if (!marked[*next])
                UW_PUSH(arena, *stack, *next);
            marked[*next] = true;
        }
    }
}

void uw_spread(uw_arena *arena, uw_digraph graph, bool *marked) {
    uw_id_list stack = {0};
    for (uint32_t vertex = 0; vertex < graph.count; vertex++)
        if (marked[vertex])
            uw_spread_from(arena, graph, marked, vertex, &stack);
}

/* ---- Dominators, by the semi-NCA method of Georgiadis, Tarjan and Werneck ---- */

enum { SPARE_FRONTIERS = 1000000, FRONTIERS_PER_VERTEX = 16 };

/* Vertices are known here by their place in a depth-first order. */
typedef struct {
    uint32_t vertex, parent, dominator, semi;
    uint32_t ancestor, least_semi; /* in the forest of those done so far */
    uint32_t next_edge, size;
} visit;

static uint32_t walk_depth_first(uw_digraph graph, uint32_t root, uint32_t *places, visit *visits) {
    uint32_t count = 1;
    visits[0].vertex = root;
    places[root] = 0;
    for (uint32_t at = 0;;) {
        uw_id_list edges = graph.of[visits[at].vertex];
        if (visits[at].next_edge == edges.count) {
            if (at == 0)
                return count;
            at = visits[at].parent;
            continue;
        }
        uint32_t next = edges.items[visits[at].next_edge++];
        if (places[next] != UW_NONE)
            continue;
        visits[count] = (visit){.vertex = next, .parent = at, .ancestor = at};
        at = places[next] = count++;
    }
}

/* The least semidominator on the way up from `at`, among the places above `done`. It shortens that way. */
static uint32_t least_semi(visit *visits, uint32_t at, uint32_t done, uint32_t *path) {
    uint32_t length = 0;
    for (uint32_t up = at; visits[up].ancestor > done; up = visits[up].ancestor)
        path[length++] = up;
    while (length) {
        visit *lower = &visits[path[--length]];
        const visit *upper = &visits[lower->ancestor];
        lower->least_semi = upper->least_semi < lower->least_semi ? upper->least_semi : lower->least_semi;
        lower->ancestor = upper->ancestor;
    }
    return visits[at].least_semi;
}

static void find_dominators(uw_arena *arena, uw_digraph backward, const uint32_t *places, visit *visits,
                            uint32_t count) {
    uint32_t *path = UW_NEW_ARRAY(arena, uint32_t, count);
    for (uint32_t at = count; --at > 0;) {
        uint32_t semi = visits[at].parent;
        UW_EACH (before, backward.of[visits[at].vertex]) {
            uint32_t place = places[*before];
            if (place != UW_NONE && place > at)
                place = least_semi(visits, place, at, path);
            semi = place < semi ? place : semi;
        }
        visits[at].semi = visits[at].least_semi = semi;
    }
    for (uint32_t at = 1; at < count; at++) {
        uint32_t dominator = visits[at].parent;
        while (dominator > visits[at].semi)
            dominator = visits[dominator].dominator;
        visits[at].dominator = dominator;
    }
}

uw_dominance uw_find_dominance(uw_arena *arena, uw_digraph forward, uw_digraph backward, uint32_t root) {
    uint32_t *places = uw_new_unset(arena, forward.count);
    visit *visits = UW_NEW_ARRAY(arena, visit, forward.count);
    uint32_t count = walk_depth_first(forward, root, places, visits);
    find_dominators(arena, backward, places, visits, count);

    uw_dominance result = {.rank = uw_new_unset(arena, forward.count),
                           .rank_end = uw_new_unset(arena, forward.count)};
    for (uint32_t at = count; --at > 0;)
        visits[visits[at].dominator].size += ++visits[at].size;
    result.rank[root] = 0;
    result.rank_end[root] = 1;
    uw_pair_list frontiers = {0};
    uint32_t *latest = uw_new_unset(arena, count);
    for (uint32_t at = 1; at < count; at++) {
        uint32_t vertex = visits[at].vertex;
        uint32_t *free_rank = &result.rank_end[visits[visits[at].dominator].vertex];
        result.rank[vertex] = *free_rank;
        result.rank_end[vertex] = *free_rank + 1;
        *free_rank += visits[at].size;
        result.is_tangled |= frontiers.count > SPARE_FRONTIERS + (uint64_t)FRONTIERS_PER_VERTEX * count;
        if (result.is_tangled)
            continue;
        UW_EACH (before, backward.of[vertex]) {
            for (uint32_t up = places[*before];
                 up != UW_NONE && up != visits[at].dominator && latest[up] != at; up = visits[up].dominator) {
                latest[up] = at;
                UW_PUSH(arena, frontiers, (uw_pair){visits[up].vertex, vertex});
            }
        }
    }
    result.frontiers =
        uw_digraph_from(arena, forward.count, result.is_tangled ? (uw_pair_list){0} : frontiers);
    return result;
}
