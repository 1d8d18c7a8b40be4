/* store.h: the set of states that a search has reached, shared by its threads.
 *
 * A state is packed into a record (packing.h), which is perhaps folded to a root (tree.h), and that goes into
 * a record set, which gives it its id. Each thread adds states through a writer, a batch at a time.
 * While all threads pause for the table to grow, the store may recode its records; their ids stay. */
#ifndef UW_STORE_H
#define UW_STORE_H

#include "search/flips.h"
#include "search/tree.h"
#include "unweave.h"

enum { UW_WORTH_SIFTING = 20 }; /* records of a batch that is still growing */

/* What a record means. */
typedef struct {
    uw_bit_list bits;
    size_t sorted_bits; /* these first ones are in the state's order, so that neighbours share a word */
    uw_tree *tree;      /* NULL if records are not folded */
} uw_coding;

/* What is written often keeps off the cache lines that are only read. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
typedef struct {
    uw_record_set records;

    /* These change only while every thread is paused. */
    _Alignas(UW_CACHE_LINE) uw_budget *budget;
    bool may_fold;  /* when memory runs short */
    bool uses_bmi2; /* it may be changed before any writer starts */
    uint32_t recodings;
    /* If a recoding was cut short, the blocks from this one on are as they were, and nothing can be added. */
    size_t first_former_block;
    uw_coding former;
    uw_slabs former_slabs;

    _Alignas(UW_CACHE_LINE) _Atomic bool wants_rebuild;
    _Atomic size_t known_bits; /* the length of `coding.bits` */

    _Alignas(UW_CACHE_LINE) pthread_mutex_t lock; /* for `coding.bits` */
    uw_coding coding;
} uw_store;

typedef struct {
    uw_store *store;
    uw_packer packer;
    uw_flips flips;
    uint32_t recodings; /* that it knows of */

    size_t batched, batch_limit;
    UW_BUFFER(uint64_t) batch;
    uint32_t *ids;        /* if set, each flush puts here the id of each state of the batch */
    uw_inserter inserter; /* it lists the new states */

    const uw_tree *tree;
    uw_inserter folder;
    uint64_t base_root; /* of the packer's base, */
    bool has_base_root; /* if that is known */
} uw_store_writer;

/* Every function that returns false has run out of memory, or of ids. What was begun must still be freed. */
bool uw_store_init(uw_store *store, uw_budget *budget, unsigned threads, uw_store_kind kind);
/* Gives up the tables. The records stay readable, and nothing more can be added. */
void uw_store_close(uw_store *store);
void uw_store_free(uw_store *store);

/* Every id is below this. */
static inline size_t uw_store_id_bound(const uw_store *store) {
    return store->records.blocks.count << UW_BLOCK_BITS;
}

/* A rebuild: every writer pauses, with its batch empty; one thread begins it, which may take long; all join
 * in; then each writer is refreshed. Once `give_up` is set it is left unfinished, but the states stay
 * readable. */
bool uw_store_begin_rebuild(uw_store *store, const _Atomic bool *give_up);
void uw_store_join_rebuild(uw_store *store, const _Atomic bool *give_up);
/* Whether it is time to try folding records of that width. */
bool uw_store_is_short_of_memory(const uw_store *store, uint32_t width);
/* Tells of the words in which a stored record differs from `previous`, an earlier root or 0. If the coding
 * has no tree, it tells of each whole word. Returns the next `previous`. */
uint64_t uw_decode(const uw_coding *coding, const uw_block *block, uint32_t id, uint64_t previous,
                   const uw_flipper *flipper);

/* recode.c, while all pause: sorts the bits, and folds the records if asked to. With `only_if_it_pays` it
 * first tries a sample. It closes the record set. */
bool uw_recode(uw_store *store, bool folds, bool only_if_it_pays, const _Atomic bool *give_up);
void uw_coding_free(uw_budget *budget, uw_coding *coding);

/* ---- writer.c ---- */

/* A writer starts as all zeros but for `store` and `ids`. All of a store's writers must be given the same
 * first state. */
bool uw_writer_start(uw_store_writer *writer, const uint8_t *first, size_t size);
/* One writer does this, before any other state is added. Its id is 0. */
bool uw_writer_add_first(uw_store_writer *writer);
/* Learns the bits that other writers have met, and any new coding. Its batch must be empty. */
bool uw_writer_refresh(uw_store_writer *writer);
void uw_writer_pause(uw_store_writer *writer);
void uw_writer_free(uw_store_writer *writer);

static inline uint64_t *uw_next_in_batch(const uw_store_writer *writer) {
    return writer->batch.items + writer->batched * writer->packer.base_record.count;
}

/* Batches a state; see uw_pack for `size`. The batch must not be full.
 * Returns false, and does nothing, if the writer must first be widened for it. */
static inline __attribute__((always_inline)) bool uw_writer_add(uw_store_writer *writer, const uint8_t *state,
                                                                size_t size) {
    bool fits = uw_pack(&writer->packer, state, size, uw_next_in_batch(writer));
    writer->batched += fits;
    return fits;
}

/* Optional: starts on the batch so far, if that is long enough. */
static inline void uw_writer_sift(uw_store_writer *writer) {
    if (writer->batched >= writer->inserter.sifted + UW_WORTH_SIFTING && !writer->tree)
        uw_inserter_sift(&writer->inserter, writer->batch.items, writer->batched);
}

/* Writes a record for each successor of the packer's base, whose size is given. False if one does not fit. */
static inline bool uw_writer_pack_changes(uw_store_writer *writer, const uw_change *changes,
                                          const uw_change *end, size_t size, uint64_t *records) {
    return (uw_flips_are_ready(&writer->flips, &writer->packer, size) ||
            uw_flips_learn(writer->store->budget, &writer->flips, &writer->packer, size)) &&
           uw_pack_changes(&writer->flips, &writer->packer, changes, end, records);
}

/* Batches them; the batch must have room. Returns false, and does nothing, if they must be added one by one.
 */
static inline bool uw_writer_add_changes(uw_store_writer *writer, const uw_change *changes,
                                         const uw_change *end, size_t successors, size_t size) {
    if (!uw_writer_pack_changes(writer, changes, end, size, uw_next_in_batch(writer)))
        return false;
    writer->batched += successors;
    uw_writer_sift(writer);
    return true;
}

/* Whether the state has a bit that no stored state has, as far as this writer knows. */
bool uw_writer_finds_strange(uw_store_writer *writer, const uint8_t *state, size_t size);
/* Makes the state fit. The batch must be empty. */
bool uw_writer_widen(uw_store_writer *writer, const uint8_t *state, size_t size);
/* Stores those of the batch that are new. Between two flushes, a thread must pause if a rebuild is wanted. */
bool uw_writer_flush(uw_store_writer *writer);
/* Makes a stored state the packer's base. The writer must have been refreshed since it was stored. */
void uw_writer_read(uw_store_writer *writer, uint32_t id);

#endif
