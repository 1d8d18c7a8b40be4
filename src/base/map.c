#include "base/map.h"

#include "base/random.h"

static uw_entry *find(const uw_map *map, uint64_t key) {
    size_t at = uw_scramble(key) & (map->capacity - 1);
    while (map->entries[at].is_used && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

uw_entry *uw_map_at(uw_arena *arena, uw_map *map, uint64_t key) {
    if (map->count * 2 >= map->capacity) {
        size_t capacity = map->capacity ? map->capacity * 2 : 16;
        uw_map larger = {UW_NEW_ARRAY(arena, uw_entry, capacity), map->count, capacity};
        for (size_t i = 0; i < map->capacity; i++)
            if (map->entries[i].is_used)
                *find(&larger, map->entries[i].key) = map->entries[i];
        *map = larger;
    }
    uw_entry *entry = find(map, key);
    map->count += !entry->is_used;
    entry->key = key;
    entry->is_used = true;
    return entry;
}

uw_entry uw_map_get(const uw_map *map, uint64_t key) {
    return map->capacity ? *find(map, key) : (uw_entry){0};
}
