#include "machine/aux_store.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_SIZE = 256 };

/* The new room is not cleared, so that it takes no memory until it is used. */
static void *enlarge(uw_aux_store *store, void *block, size_t *size, uint64_t wanted) {
    uint64_t room = wanted + wanted / 2 + FIRST_SIZE;
    room -= room % sizeof(uint64_t);
    bool fits =
        !store->broken && room <= store->limit && uw_aux_bytes(store) <= store->limit - (room - *size);
    void *larger = fits ? realloc(block, room) : NULL;
    store->broken = !larger;
    *size = larger ? room : *size;
    return larger ? larger : block;
}

bool uw_aux_grow_bytes(uw_aux_store *store, size_t bytes) {
    store->bytes = enlarge(store, store->bytes, &store->capacity, store->size + bytes);
    return !store->broken;
}

bool uw_aux_grow_bits(uw_aux_store *store, uint64_t bits) {
    size_t size = store->bit_capacity / 8;
    store->words = enlarge(store, store->words, &size, (store->bit_count + bits) / 8);
    store->bit_capacity = (uint64_t)size * 8;
    return !store->broken;
}

bool uw_aux_copy(uw_aux_store *to, const uw_aux_store *from) {
    uw_aux_free(to);
    if (from->broken || !uw_aux_grow_bytes(to, from->size) || !uw_aux_grow_bits(to, from->bit_count))
        return false;
    to->size = from->size;
    to->bit_count = from->bit_count;
    if (from->size)
        memcpy(to->bytes, from->bytes, from->size);
    if (from->bit_count)
        memcpy(to->words, from->words, (from->bit_count + 63) / 64 * sizeof *to->words);
    return true;
}

void uw_aux_free(uw_aux_store *store) {
    free(store->bytes);
    free(store->words);
    *store = (uw_aux_store){.limit = store->limit};
}

uint64_t uw_aux_entries(const uw_aux_store *store) {
    uint64_t entries = store->bit_count;
    for (size_t i = 0; i < store->size; i++)
        entries += store->bytes[i] < 0x80;
    return entries;
}
