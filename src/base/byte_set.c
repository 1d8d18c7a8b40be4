#include "base/byte_set.h"

#include <string.h>

#include "base/hash.h"

static size_t *find_slot(const uw_byte_set *set, uint64_t hash, const uint8_t *bytes, size_t size) {
    size_t mask = set->slots.count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        size_t *slot = &set->slots.items[at];
        if (!*slot)
            return slot;
        const uw_member *member = &set->members.items[*slot - 1];
        if (member->hash == hash && member->size == size &&
            memcmp(set->bytes.items + member->start, bytes, size) == 0)
            return slot;
    }
}

static bool grow_slots(uw_budget *budget, uw_byte_set *set) {
    size_t count = set->slots.count ? set->slots.count * 2 : 64;
    if (!UW_RESERVE(budget, set->slots, count))
        return false;
    set->slots.count = count;
    memset(set->slots.items, 0, count * sizeof *set->slots.items);
    for (size_t i = 0; i < set->members.count; i++) {
        const uw_member *member = &set->members.items[i];
        *find_slot(set, member->hash, set->bytes.items + member->start, member->size) = i + 1;
    }
    return true;
}

uw_set_result uw_byte_set_add(uw_budget *budget, uw_byte_set *set, const uint8_t *bytes, size_t size) {
    if (set->members.count * 2 >= set->slots.count && !grow_slots(budget, set))
        return UW_SET_FULL;
    uint64_t hash = uw_hash(bytes, size);
    size_t *slot = find_slot(set, hash, bytes, size);
    set->last = *slot ? *slot - 1 : set->members.count;
    if (*slot)
        return UW_SET_PRESENT;
    if (!UW_RESERVE(budget, set->bytes, set->bytes.count + size + 1) ||
        !UW_RESERVE(budget, set->members, set->members.count + 1))
        return UW_SET_FULL;
    memcpy(set->bytes.items + set->bytes.count, bytes, size);
    set->members.items[set->members.count++] = (uw_member){set->bytes.count, size, hash};
    set->bytes.count += size;
    *slot = set->members.count;
    return UW_SET_ADDED;
}

size_t uw_byte_set_find(const uw_byte_set *set, const uint8_t *bytes, size_t size) {
    return set->slots.count ? *find_slot(set, uw_hash(bytes, size), bytes, size) - 1 : SIZE_MAX;
}

void uw_byte_set_clear(uw_byte_set *set) {
    set->bytes.count = set->members.count = set->slots.count = 0;
}

void uw_byte_set_free(uw_budget *budget, uw_byte_set *set) {
    UW_RELEASE(budget, set->bytes);
    UW_RELEASE(budget, set->members);
    UW_RELEASE(budget, set->slots);
    uw_byte_set_clear(set);
}
