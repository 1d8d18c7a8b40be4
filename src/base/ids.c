#include "base/ids.h"

#include <stdlib.h>
#include <string.h>

uint32_t *uw_new_unset(uw_arena *arena, uint32_t count) {
    return memset(UW_NEW_ARRAY(arena, uint32_t, count), 0xff, count * sizeof(uint32_t));
}

static int compare_ids(const void *left, const void *right) {
    const uint32_t *a = left;
    const uint32_t *b = right;
    return (*a > *b) - (*a < *b);
}

void uw_sort_ids(uint32_t *ids, size_t count) {
    if (count > 1)
        qsort(ids, count, sizeof *ids, compare_ids);
}

uint32_t *uw_new_sets(uw_arena *arena, uint32_t count) {
    uint32_t *links = UW_NEW_ARRAY(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        links[i] = i;
    return links;
}
