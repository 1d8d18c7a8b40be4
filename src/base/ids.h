/* ids.h: arrays of the small numbers by which things are known. */
#ifndef UW_IDS_H
#define UW_IDS_H

#include "base/arena.h"

#define UW_NONE UINT32_MAX

typedef UW_LIST(uint32_t) uw_id_list;

/* An array of UW_NONE. */
uint32_t *uw_new_unset(uw_arena *arena, uint32_t count);
/* Into ascending order. With a count of 0, `ids` may be NULL. */
void uw_sort_ids(uint32_t *ids, size_t count);

/* ---- Disjoint sets: each item names another of its set, and the least names itself ---- */

/* Each item alone. */
uint32_t *uw_new_sets(uw_arena *arena, uint32_t count);

static inline uint32_t uw_leader(uint32_t *links, uint32_t item) {
    while (links[item] != item)
        item = links[item] = links[links[item]];
    return item;
}

static inline void uw_unite(uint32_t *links, uint32_t a, uint32_t b) {
    a = uw_leader(links, a);
    b = uw_leader(links, b);
    links[a > b ? a : b] = a > b ? b : a;
}

#endif
