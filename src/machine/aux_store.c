#include "machine/aux_store.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_SIZE = 256 };

/* The size to grow a block to, or 0 if that is too much. The new room is not cleared, so that it takes no
 * memory until it is used. */
static size_t larger_size(const uw_aux_store *store, size_t size, uint64_t wanted) {
    uint64_t room = wanted + wanted / 2 + FIRST_SIZE;
    room -= room % sizeof(uint64_t);
    return !store->broken && room <= store->limit && uw_aux_bytes(store) <= store->limit - (room - size)
               ? room
               : 0;
}

bool uw_aux_grow_bytes(uw_aux_store *store, size_t bytes) {
    size_t size = larger_size(store, store->capacity, store->size + bytes);
    uint8_t *larger = size ? realloc(store->bytes, size) : NULL;
    store->broken = !larger;
    if (larger) {
        store->bytes = larger;
        store->capacity = size;
    }
    return !store->broken;
}

bool uw_aux_grow_bits(uw_aux_store *store, uint64_t bits) {
    size_t size = larger_size(store, store->bit_capacity / 8, (store->bit_count + bits) / 8);
    uint64_t *larger = size ? realloc(store->words, size) : NULL;
    store->broken = !larger;
    if (larger) {
        store->words = larger;
        store->bit_capacity = (uint64_t)size * 8;
    }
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
    size_t limit = store->limit;
    /* clang's analyser does not see a compound literal clear the pointers. */
    memset(store, 0, sizeof *store);
    store->limit = limit;
}

uint64_t uw_aux_entries(const uw_aux_store *store) {
    uint64_t entries = store->bit_count;
    for (size_t i = 0; i < store->size; i++)
        entries += store->bytes[i] < 0x80;
    return entries;
}
