/* Growing the store's table, and re-encoding its records on the way if that pays. */
#include "search/records.h"

enum {
    MOST_SLOT_BITS = 32,
    CROWDED_PERCENT = 90,
    /* Re-encoding holds two copies of the records, so past this size only a great gain is worth it. */
    CHEAP_TO_RE_ENCODE = 32 << 20,
    BLOCKS_AT_A_TIME = 4,
    HASHES_AHEAD = 32
};

static bool is_worth_it(const uw_store *store, const uw_packing *compact) {
    size_t now = store->packing.pieces.count;
    size_t then = compact->pieces.count;
    return store->space.total < CHEAP_TO_RE_ENCODE ? then + then / 8 < now : 2 * then < now;
}

/* Gets everything that re-encoding needs first, so that it cannot fail half way. */
static void plan_re_encoding(uw_store *store) {
    uw_budget *budget = store->budget;
    uw_packing compact = {0};
    uw_record_space space = {0};
    bool ready = uw_packing_compact(budget, &compact, &store->packing) && is_worth_it(store, &compact) &&
                 UW_RESERVE(budget, store->old_blocks, store->blocks.count);
    for (size_t i = 0; ready && i < store->blocks.count; i++) {
        uint32_t count = store->blocks.items[i].count;
        store->old_blocks.items[i] =
            (uw_block){uw_take_record_space(budget, &space, count, compact.width), compact.width, count};
        ready = store->old_blocks.items[i].records != NULL;
    }
    store->re_encodes = ready;
    store->old_packing = ready ? store->packing : compact;
    store->old_space = ready ? store->space : space;
    if (!ready)
        return;
    for (size_t i = 0; i < store->blocks.count; i++) {
        uw_block old = store->blocks.items[i];
        store->blocks.items[i] = store->old_blocks.items[i];
        store->old_blocks.items[i] = old;
    }
    store->packing = compact;
    store->space = space;
    store->encoding++;
    store->packing_version++;
}

bool uw_store_begin_rebuild(uw_store *store, unsigned threads) {
    uw_budget *budget = store->budget;
    size_t table_size = sizeof *store->slots << store->slot_bits;
    size_t crowded = ((size_t)1 << (store->slot_bits - UW_BLOCK_BITS)) * CROWDED_PERCENT / 100;
    atomic_store(&store->wants_rebuild, false);
    atomic_store(&store->next_block, store->blocks.count);
    if (store->slot_bits == MOST_SLOT_BITS || budget->limit - budget->used < table_size + table_size / 4) {
        /* No room to grow: fill what there is, at some cost in speed. */
        store->most_blocks = crowded - threads;
        return store->blocks.count < store->most_blocks;
    }
    store->scratch_words = store->packing.record.count + store->packing.state.count + UW_CACHE_LINE;
    if (!UW_RESERVE(budget, store->scratch, threads * store->scratch_words) ||
        !uw_make_table(store, store->slot_bits + 1))
        return false;
    plan_re_encoding(store);
    atomic_store(&store->next_block, 0);
    return true;
}

static void re_encode(uw_store *store, size_t index, uint64_t *scratch) {
    const uw_block *old = &store->old_blocks.items[index];
    const uw_block *new = &store->blocks.items[index];
    uint8_t *state = (uint8_t *)(scratch + store->scratch_words - store->packing.state.count);
    for (size_t i = 0; i < old->count; i++) {
        size_t words = uw_read_record(old->records + i * old->width, old->width, scratch);
        uw_unpack(&store->old_packing, scratch, words, state);
        uw_pack(&store->packing, state, scratch);
        uw_write_record(new->records + i *new->width, scratch, store->packing.record.count);
    }
}

static void enter_block(uw_store *store, size_t index, uint64_t *scratch) {
    const uw_block *block = &store->blocks.items[index];
    _Atomic uint32_t *slots = store->slots;
    const unsigned slot_bits = store->slot_bits;
    const uint32_t mask = (uint32_t)((UINT64_C(1) << slot_bits) - 1);
    uint64_t hashes[HASHES_AHEAD] = {0};
    for (size_t i = 0; i < (size_t)block->count + HASHES_AHEAD; i++) {
        uint64_t *hash = &hashes[i % HASHES_AHEAD];
        if (i >= HASHES_AHEAD) {
            uint32_t entry = uw_fingerprint(*hash, slot_bits) |
                             (uint32_t)((index << UW_BLOCK_BITS) + i - HASHES_AHEAD + 1);
            for (uint32_t at = (uint32_t)(*hash >> (64 - slot_bits));; at = (at + 1) & mask) {
                uint32_t slot = atomic_load_explicit(&slots[at], memory_order_relaxed);
                if (slot == 0 && atomic_compare_exchange_strong(&slots[at], &slot, entry))
                    break;
            }
        }
        if (i < block->count) {
            *hash = uw_hash_record(scratch,
                                   uw_read_record(block->records + i * block->width, block->width, scratch));
            __builtin_prefetch(&slots[*hash >> (64 - slot_bits)], 1);
        }
    }
}

void uw_store_join_rebuild(uw_store *store, unsigned thread, const _Atomic bool *give_up) {
    for (size_t first = 0;
         (first = atomic_fetch_add(&store->next_block, BLOCKS_AT_A_TIME)) < store->blocks.count;) {
        uint64_t *scratch = store->scratch.items + thread * store->scratch_words;
        for (size_t index = first; index < first + BLOCKS_AT_A_TIME && index < store->blocks.count; index++) {
            if (store->re_encodes)
                re_encode(store, index, scratch);
            if (!atomic_load(give_up))
                enter_block(store, index, scratch);
        }
    }
}

void uw_store_end_rebuild(uw_store *store) {
    store->re_encodes = false;
    uw_packing_free(store->budget, &store->old_packing);
    uw_free_record_space(store->budget, &store->old_space);
    UW_RELEASE(store->budget, store->old_blocks);
    UW_RELEASE(store->budget, store->scratch);
}
