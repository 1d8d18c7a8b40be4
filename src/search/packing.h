/* packing.h: states as short records that hold only the bits that have ever varied.
 *
 * A state is compared with the first one, a 64-bit word at a time. Each bit that has been seen to differ has
 * a place in the record. Bits travel in pieces: a mask of one state word, rotated into free bits of one
 * record word. That needs no special instruction and no branch.
 *
 * A new bit gets a free place, and old records hold a zero there, which is right for them. So widening never
 * changes a record, nor its hash, which ignores trailing zeros. It only leaves more pieces than need be,
 * until the store re-encodes with a compact packing. */
#ifndef UW_PACKING_H
#define UW_PACKING_H

#include "base/budget.h"
#include "base/bytes.h"

typedef struct {
    uint64_t mask;
    uint32_t from; /* the state's word */
    uint32_t rotation;
} uw_piece;

typedef struct {
    uint64_t first;  /* the first state's */
    uint64_t unseen; /* bits that have no place */
} uw_state_word;

typedef struct {
    uint64_t first; /* what the pieces take from the first state */
    uint64_t used;
    size_t pieces_end;
} uw_record_word;

typedef struct {
    UW_BUFFER(uw_state_word) state;
    UW_BUFFER(uw_record_word) record;
    UW_BUFFER(uw_piece) pieces; /* by record word */
    uint32_t width;             /* a record's bytes */
    uint64_t bits;              /* how many have a place */
} uw_packing;

/* All of these return false if memory runs out, and leave a packing that can only be freed.
 * A state must be followed by zeros up to a whole word, and up to the packing's `state.count` words. */
bool uw_packing_start(uw_budget *budget, uw_packing *packing, const uint8_t *first, size_t size);
bool uw_packing_copy(uw_budget *budget, uw_packing *to, const uw_packing *from);
/* Gives every bit of the state a place. */
bool uw_packing_widen(uw_budget *budget, uw_packing *packing, const uint8_t *state, size_t size);
/* The same bits in fewer pieces. Records of one mean nothing to the other. */
bool uw_packing_compact(uw_budget *budget, uw_packing *to, const uw_packing *from);
void uw_packing_free(uw_budget *budget, uw_packing *packing);

static inline bool uw_packing_covers(const uw_packing *packing, const uint8_t *state, size_t size) {
    uint64_t strangers = 0;
    for (size_t i = 0; i < packing->state.count; i++)
        strangers |=
            (uw_read_u64(state + 8 * i) ^ packing->state.items[i].first) & packing->state.items[i].unseen;
    return !strangers && size <= 8 * packing->state.count;
}

static inline uint64_t uw_rotate(uint64_t bits, uint32_t by) {
    return bits << (by & 63) | bits >> (-by & 63);
}

/* Writes `record.count` words. The packing must cover the state. */
static inline void uw_pack(const uw_packing *packing, const uint8_t *state, uint64_t *restrict record) {
    const uw_piece *piece = packing->pieces.items;
    for (size_t i = 0; i < packing->record.count; i++) {
        uint64_t word = packing->record.items[i].first;
        for (const uw_piece *end = packing->pieces.items + packing->record.items[i].pieces_end; piece < end;
             piece++)
            word ^= uw_rotate(uw_read_u64(state + 8 * (size_t)piece->from) & piece->mask, piece->rotation);
        record[i] = word;
    }
}

/* Writes `state.count` words, from a record of `words` words. */
static inline void uw_unpack(const uw_packing *packing, const uint64_t *record, size_t words,
                             uint8_t *restrict state) {
    for (size_t i = 0; i < packing->state.count; i++)
        uw_write_u64(state + 8 * i, packing->state.items[i].first);
    const uw_piece *piece = packing->pieces.items;
    for (size_t i = 0; i < words; i++) {
        for (const uw_piece *end = packing->pieces.items + packing->record.items[i].pieces_end; piece < end;
             piece++) {
            uint8_t *word = state + 8 * (size_t)piece->from;
            uw_write_u64(word, uw_read_u64(word) ^ (uw_rotate(record[i], -piece->rotation) & piece->mask));
        }
    }
}

/* A zero word adds nothing, which a library hash would not promise. */
static inline uint64_t uw_hash_record(const uint64_t *record, size_t words) {
    uint64_t hash = 0;
    while (words--) {
        hash = (hash ^ record[words]) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    hash *= 0xd6e8feb86659fd93U;
    return hash ^ hash >> 32;
}

#endif
