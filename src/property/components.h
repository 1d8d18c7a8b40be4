/* components.h: the strongly connected components of a small graph, and which of them accept.
 *
 * Acceptance is by debts, here and everywhere else: each edge owes some marks, and an endless path is
 * accepted unless some mark is owed by all but finitely many of its edges. So a component accepts if it has
 * an edge inside it, and no mark is owed by all of those. */
#ifndef UW_COMPONENTS_H
#define UW_COMPONENTS_H

#include "base/arena.h"

typedef struct {
    uint32_t from, to;
    uint64_t owed;
} uw_link_between;

typedef UW_LIST(uw_link_between) uw_links;

typedef struct {
    uint32_t *of;  /* by node; no link leads to a higher number */
    bool *accepts; /* by component */
    uint32_t count;
} uw_components;

/* The links must be in order of `from`. */
uw_components uw_find_components(uw_arena *arena, uint32_t nodes, uw_links links);

#endif
