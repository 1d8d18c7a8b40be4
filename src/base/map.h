/* map.h: a map from 64-bit keys to 64-bit values, in an arena. All zeros is an empty one. */
#ifndef UW_MAP_H
#define UW_MAP_H

#include "base/arena.h"

typedef struct {
    uint64_t key;
    union {
        uint64_t number;
        void *pointer;
    };
    bool is_used;
} uw_entry;

typedef struct {
    uw_entry *entries;
    size_t count, capacity;
} uw_map;

/* The key's entry, whose value is zero if it is new. Valid until the next call. */
uw_entry *uw_map_at(uw_arena *arena, uw_map *map, uint64_t key);
/* A copy of it, without adding one. */
uw_entry uw_map_get(const uw_map *map, uint64_t key);

#endif
