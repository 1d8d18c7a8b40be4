/* records.h: what store.c and rebuild.c share: how records lie in blocks, and slots in the table. */
#ifndef UW_RECORDS_H
#define UW_RECORDS_H

#include "search/store.h"

/* Records are packed end to end, and handled in whole words. A write runs on past the record's end, into
 * space that nobody else can see yet. A read takes its last word backwards from the record's end, so it never
 * touches a record that is still being written. A block has a word of margin on either side for this. */
enum { UW_BLOCK_MARGIN = 8 };

static inline uint64_t uw_last_word(const uint8_t *record, uint32_t width) {
    return uw_read_u64(record + width - 8) >> (-width % 8 * 8);
}

/* Returns the number of words. */
static inline size_t uw_read_record(const uint8_t *record, uint32_t width, uint64_t *words) {
    size_t last = (width - 1) / 8;
    for (size_t i = 0; i < last; i++)
        words[i] = uw_read_u64(record + 8 * i);
    words[last] = uw_last_word(record, width);
    return last + 1;
}

static inline void uw_write_record(uint8_t *record, const uint64_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uw_write_u64(record + 8 * i, words[i]);
        __asm__("" : "+r"(i)); /* A call to memcpy would cost more than the copy. */
    }
}

/* What a slot holds besides the id. */
static inline uint32_t uw_fingerprint(uint64_t hash, unsigned slot_bits) {
    return (uint32_t)(hash << slot_bits);
}

/* Room for `count` records, or NULL. The caller holds the store's lock, or all threads are paused. */
uint8_t *uw_take_record_space(uw_budget *budget, uw_record_space *space, size_t count, uint32_t width);
void uw_free_record_space(uw_budget *budget, uw_record_space *space);
/* Replaces the table by an empty one. */
bool uw_make_table(uw_store *store, unsigned slot_bits);

#endif
