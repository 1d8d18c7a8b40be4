/* order.h: which steps of a recorded run matter, and the order that their conflicts put its threads in. This
 * is conflict serializability, without the reads whose values `*` makes harmless (Burnim, Elmas, Necula and
 * Sen). */
#ifndef UW_ORDER_H
#define UW_ORDER_H

#include "ndseq/record.h"

/* Two children of one fork, and the uses within them that put one before the other. */
typedef struct {
    uint32_t from, to;
    uint32_t first, second;
} uw_sibling_order;

typedef struct {
    /* Given */
    uw_arena *arena;
    const uw_chronicle *record;
    const bool *is_bag; /* by variable: see uw_find_bags */
    /* By variable: the globals whose writes matter even if nobody reads them. NULL for all that is shared. */
    const bool *matters;

    bool *is_relevant; /* by deed */
    bool *is_kept;     /* by attempt */
    UW_LIST(uw_sibling_order) precedences;
    uint32_t *first_child, *next_sibling; /* by fork, and by thread: the order; 0 ends a list */
    uint32_t *waits;                      /* by thread: not 0 if it is in or behind a cycle */
    bool has_cycle;
} uw_order;

/* relevance.c */
void uw_find_relevant(uw_order *o);

/* order.c */
void uw_find_order(uw_order *o);
/* For an order that has a cycle: the precedences of a shortest one. */
const uw_sibling_order *uw_shortest_cycle(uw_order *o, uint32_t *length);

#endif
