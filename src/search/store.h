/* store.h: the set of states that a search has reached, shared by its threads.
 *
 * A state's record is appended to a block of the thread that found it, and its id is block and position.
 * The table is open addressing with 32-bit slots:
 *
 *     | spare bits of the hash | id + 1 |        0 = free
 *
 * A record is written before its slot is claimed by compare-and-swap, and never changes while threads run.
 * Each thread adds states through a writer, which gathers a batch, so that their cache misses overlap.
 * To grow, the table is dropped and rebuilt from the blocks, by all threads, while none is adding. */
#ifndef UW_STORE_H
#define UW_STORE_H

#include <pthread.h>

#include "search/packing.h"

enum { UW_BLOCK_BITS = 10, UW_BLOCK_STATES = 1 << UW_BLOCK_BITS, UW_BATCH = 64 };

/* States whose ids run on, within one block. */
typedef struct {
    uint32_t first, count;
} uw_range;

typedef struct {
    uint8_t *records;
    uint32_t width;
    uint32_t count; /* kept up only when its writer pauses or moves on */
} uw_block;

typedef struct {
    uint8_t *pages;
    size_t size;
} uw_slab;

typedef struct {
    UW_BUFFER(uw_slab) slabs;
    size_t used, total; /* of the last slab; of them all */
} uw_record_space;

typedef struct {
    /* These change only while every thread is paused. */
    uw_budget *budget;
    _Atomic uint32_t *slots;
    unsigned slot_bits;
    uint64_t encoding;          /* counts the times that the records have been re-encoded */
    UW_BUFFER(uw_block) blocks; /* but for `count`, and the new blocks that it admits */

    _Alignas(UW_CACHE_LINE) _Atomic bool wants_rebuild;
    _Atomic uint64_t packing_version;

    _Alignas(UW_CACHE_LINE) pthread_mutex_t lock; /* for the rest */
    uw_packing packing;
    uw_record_space space;
    size_t most_blocks; /* before the table must grow */

    /* During a rebuild */
    bool re_encodes;
    uw_packing old_packing;
    uw_record_space old_space;
    UW_BUFFER(uw_block) old_blocks;
    UW_BUFFER(uint64_t) scratch; /* a record and a state for each thread */
    size_t scratch_words;
    _Atomic size_t next_block;
} uw_store;

typedef struct {
    uw_store *store;
    uw_packing packing; /* a private copy */
    uint64_t packing_version, encoding;

    size_t batched, batch_limit;
    UW_BUFFER(uint64_t) batch, record;
    uint64_t hashes[UW_BATCH];

    uint32_t block, next_id, room; /* in its open block */
    uint8_t *next_record;
    UW_BUFFER(uw_range) fresh; /* the new states, until the caller empties it */
    uint64_t states;
} uw_store_writer;

/* Every function that returns false has run out of memory, or of ids. A store must be freed either way. */
bool uw_store_init(uw_store *store, uw_budget *budget, unsigned threads, const uint8_t *first, size_t size);
void uw_store_free(uw_store *store);

/* A writer starts as all zeros but for `store`. This brings its packing up to date; its batch must be empty.
 */
bool uw_writer_refresh(uw_store_writer *writer);
void uw_writer_free(uw_store_writer *writer);

/* The bytes that a state must have, or be padded to with zeros, for this writer. */
static inline size_t uw_writer_state_size(const uw_store_writer *writer) {
    return 8 * writer->packing.state.count;
}

/* Batches a state that the writer's packing covers. The batch must not be full. */
static inline void uw_writer_add(uw_store_writer *writer, const uint8_t *state) {
    size_t words = writer->packing.record.count;
    uint64_t *record = writer->batch.items + writer->batched * words;
    uw_pack(&writer->packing, state, record);
    uint64_t hash = writer->hashes[writer->batched++] = uw_hash_record(record, words);
    __builtin_prefetch(&writer->store->slots[hash >> (64 - writer->store->slot_bits)]);
}

/* Stores those of the batch that are new. Between two flushes, a thread must pause if a rebuild is wanted. */
bool uw_writer_flush(uw_store_writer *writer);
/* Makes the packing cover a state. The batch must be empty. */
bool uw_writer_widen(uw_store_writer *writer, const uint8_t *state, size_t size);
/* Writes uw_writer_state_size bytes. The writer must have been refreshed since the state was stored. */
void uw_writer_read(uw_store_writer *writer, uint32_t id, uint8_t *state);

/* A rebuild: every writer pauses; one thread begins it; all join in; one ends it; every writer refreshes.
 * Once `give_up` is set the table is left unfinished, but the records stay readable. */
void uw_writer_pause(uw_store_writer *writer);
bool uw_store_begin_rebuild(uw_store *store, unsigned threads);
void uw_store_join_rebuild(uw_store *store, unsigned thread, const _Atomic bool *give_up);
void uw_store_end_rebuild(uw_store *store);

#endif
