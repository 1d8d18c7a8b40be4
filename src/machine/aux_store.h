/* aux_store.h: the auxiliary store, packed: all that an annotated run has lost, and its inverse needs.
 *
 * It is two stacks. One holds bits. The other holds numbers, seven bits to a byte, to be read from the top:
 * low bits first, and a byte's top bit says that more lie below. records.h says what the numbers mean. */
#ifndef UW_AUX_STORE_H
#define UW_AUX_STORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros but for `limit` is an empty store. */
typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
    uint64_t *words;
    uint64_t bit_count, bit_capacity;
    uint64_t limit;   /* bytes that it may grow to */
    unsigned opening; /* what the next record begins, if anything, */
    uint32_t holder;  /* and who has control */
    bool broken;      /* memory ran out, or more was taken than it held: it is of no more use */
} uw_aux_store;

enum { UW_LONGEST_NUMBER = 10 };

/* Each makes room for at least that many more, or sets `broken`. */
bool uw_aux_grow_bytes(uw_aux_store *store, size_t bytes);
bool uw_aux_grow_bits(uw_aux_store *store, uint64_t bits);
bool uw_aux_copy(uw_aux_store *to, const uw_aux_store *from);
void uw_aux_free(uw_aux_store *store);
/* Numbers and bits. */
uint64_t uw_aux_entries(const uw_aux_store *store);

static inline uint64_t uw_aux_bytes(const uw_aux_store *store) {
    return store->size + (store->bit_count + 7) / 8;
}

static inline void uw_save_number(uw_aux_store *store, uint64_t number) {
    if (store->capacity - store->size < UW_LONGEST_NUMBER && !uw_aux_grow_bytes(store, UW_LONGEST_NUMBER))
        return;
    size_t size = 1;
    for (uint64_t rest = number >> 7; rest; rest >>= 7)
        size++;
    uint8_t *at = store->bytes + (store->size += size);
    for (; number > 0x7f; number >>= 7)
        *--at = (uint8_t)(number | 0x80);
    *--at = (uint8_t)number;
}

static inline uint64_t uw_take_saved_number(uw_aux_store *store) {
    uint64_t number = 0;
    for (unsigned shift = 0; store->size && shift < 64; shift += 7) {
        uint8_t byte = store->bytes[--store->size];
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    store->broken = true;
    return 0;
}

/* A value near zero is short, whichever its sign. */
static inline void uw_save_value(uw_aux_store *store, int64_t value) {
    uw_save_number(store, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

static inline int64_t uw_take_saved_value(uw_aux_store *store) {
    uint64_t number = uw_take_saved_number(store);
    return (int64_t)(number >> 1 ^ (0 - (number & 1)));
}

/* The newest bit is the lowest of the last word. */
static inline void uw_save_bit(uw_aux_store *store, uint64_t bit) {
    if (store->bit_count == store->bit_capacity && !uw_aux_grow_bits(store, 1))
        return;
    uint64_t *word = &store->words[store->bit_count / 64];
    *word = store->bit_count++ % 64 ? *word << 1 | bit : bit;
}

static inline bool uw_take_saved_bit(uw_aux_store *store) {
    if (!store->bit_count) {
        store->broken = true;
        return false;
    }
    uint64_t *word = &store->words[--store->bit_count / 64];
    bool bit = *word & 1;
    *word >>= 1;
    return bit;
}

#endif
