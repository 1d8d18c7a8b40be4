#include "search/records.h"

enum {
    SMALLEST_SLAB = 64 << 10,
    LARGEST_SLAB = 2 << 20,
    LARGEST_BLOCK = 1 << 20, /* bytes; a block of long records holds fewer */
    /* Each thread may open a block after the table has asked to grow, and that must still leave it far from
       full. */
    SLOTS_PER_THREAD = 16 * UW_BLOCK_STATES,
    FULL_PERCENT = 70
};

/* ---- Space ---- */

uint8_t *uw_take_record_space(uw_budget *budget, uw_record_space *space, size_t count, uint32_t width) {
    size_t size =
        (count * width + 2 * (size_t)UW_BLOCK_MARGIN + UW_CACHE_LINE - 1) / UW_CACHE_LINE * UW_CACHE_LINE;
    if (!space->slabs.count || space->used + size > space->slabs.items[space->slabs.count - 1].size) {
        size_t unit = space->total < LARGEST_SLAB ? SMALLEST_SLAB : LARGEST_SLAB;
        size_t wanted = space->total / 32 > size ? space->total / 32 : size;
        uw_slab slab = {.size = (wanted + unit - 1) / unit * unit};
        if (!UW_RESERVE(budget, space->slabs, space->slabs.count + 1))
            return NULL;
        slab.pages = uw_pages_new(budget, slab.size);
        if (!slab.pages)
            return NULL;
        space->slabs.items[space->slabs.count++] = slab;
        space->total += slab.size;
        space->used = 0;
    }
    space->used += size;
    return space->slabs.items[space->slabs.count - 1].pages + (space->used - size) + UW_BLOCK_MARGIN;
}

void uw_free_record_space(uw_budget *budget, uw_record_space *space) {
    for (size_t i = 0; i < space->slabs.count; i++)
        uw_pages_free(budget, space->slabs.items[i].pages, space->slabs.items[i].size);
    UW_RELEASE(budget, space->slabs);
    *space = (uw_record_space){0};
}

static void free_table(uw_store *store) {
    uw_pages_free(store->budget, (void *)store->slots, sizeof *store->slots << store->slot_bits);
    store->slots = NULL;
}

bool uw_make_table(uw_store *store, unsigned slot_bits) {
    size_t blocks = (size_t)1 << (slot_bits - UW_BLOCK_BITS);
    free_table(store);
    store->slot_bits = slot_bits;
    store->most_blocks = blocks * FULL_PERCENT / 100;
    if (UW_RESERVE(store->budget, store->blocks, blocks))
        store->slots = uw_pages_new(store->budget, sizeof *store->slots << slot_bits);
    return store->slots != NULL;
}

bool uw_store_init(uw_store *store, uw_budget *budget, unsigned threads, const uint8_t *first, size_t size) {
    *store = (uw_store){.budget = budget, .packing_version = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    unsigned slot_bits = UW_BLOCK_BITS;
    while (((size_t)1 << slot_bits) < (size_t)threads * SLOTS_PER_THREAD)
        slot_bits++;
    return uw_make_table(store, slot_bits) && uw_packing_start(budget, &store->packing, first, size);
}

void uw_store_free(uw_store *store) {
    uw_store_end_rebuild(store);
    free_table(store);
    UW_RELEASE(store->budget, store->blocks);
    uw_packing_free(store->budget, &store->packing);
    uw_free_record_space(store->budget, &store->space);
}

/* ---- Writers ---- */

static uint32_t block_capacity(uint32_t width) {
    return width > LARGEST_BLOCK / UW_BLOCK_STATES ? LARGEST_BLOCK / width + 1 : UW_BLOCK_STATES;
}

void uw_writer_pause(uw_store_writer *writer) {
    if (writer->next_record)
        writer->store->blocks.items[writer->block].count = writer->next_id - (writer->block << UW_BLOCK_BITS);
}

static void close_block(uw_store_writer *writer) {
    uw_writer_pause(writer);
    writer->next_record = NULL;
    writer->room = 0;
}

static bool open_block(uw_store_writer *writer) {
    uw_store *store = writer->store;
    uint32_t width = writer->packing.width;
    close_block(writer);
    pthread_mutex_lock(&store->lock);
    size_t block = store->blocks.count;
    /* The last block would hold the id whose slot reads as free. */
    if (block + 1 < (size_t)1 << (store->slot_bits - UW_BLOCK_BITS))
        writer->next_record =
            uw_take_record_space(store->budget, &store->space, block_capacity(width), width);
    if (writer->next_record) {
        store->blocks.items[store->blocks.count++] =
            (uw_block){.records = writer->next_record, .width = width};
        if (store->blocks.count >= store->most_blocks)
            atomic_store(&store->wants_rebuild, true);
        writer->block = (uint32_t)block;
        writer->next_id = writer->block << UW_BLOCK_BITS;
        writer->room = block_capacity(width);
    }
    pthread_mutex_unlock(&store->lock);
    return writer->next_record != NULL;
}

/* The caller holds the lock. */
static bool copy_packing(uw_store_writer *writer) {
    uw_store *store = writer->store;
    const uw_packing *packing = &store->packing;
    if (packing->width != writer->packing.width || store->encoding != writer->encoding)
        close_block(writer);
    writer->encoding = store->encoding;
    /* A batch that fits in a block opens at most one. */
    writer->batch_limit =
        block_capacity(packing->width) < UW_BATCH ? block_capacity(packing->width) : UW_BATCH;
    bool copied = uw_packing_copy(store->budget, &writer->packing, packing) &&
                  UW_RESERVE(store->budget, writer->batch, writer->batch_limit * packing->record.count) &&
                  UW_RESERVE(store->budget, writer->record, packing->record.count);
    writer->packing_version = copied ? store->packing_version : 0;
    return copied;
}

bool uw_writer_refresh(uw_store_writer *writer) {
    uw_store *store = writer->store;
    if (writer->packing_version == atomic_load(&store->packing_version))
        return true;
    pthread_mutex_lock(&store->lock);
    bool copied = copy_packing(writer);
    pthread_mutex_unlock(&store->lock);
    return copied;
}

bool uw_writer_widen(uw_store_writer *writer, const uint8_t *state, size_t size) {
    uw_store *store = writer->store;
    pthread_mutex_lock(&store->lock);
    /* Done on the private copy, so that a failure leaves the shared one whole. */
    uw_packing *own = &writer->packing;
    uint32_t width = own->width;
    bool fine = uw_packing_copy(store->budget, own, &store->packing) &&
                uw_packing_widen(store->budget, own, state, size);
    if (fine && (own->bits != store->packing.bits || own->state.count != store->packing.state.count)) {
        uw_packing widened = *own;
        *own = store->packing;
        store->packing = widened;
        store->packing_version++;
    }
    own->width = width;
    writer->packing_version = 0;
    fine = fine && copy_packing(writer);
    pthread_mutex_unlock(&store->lock);
    return fine;
}

void uw_writer_free(uw_store_writer *writer) {
    uw_budget *budget = writer->store->budget;
    uw_packing_free(budget, &writer->packing);
    UW_RELEASE(budget, writer->batch);
    UW_RELEASE(budget, writer->record);
    UW_RELEASE(budget, writer->fresh);
}

static const uint8_t *record_of(const uw_block *block, uint32_t id) {
    return block->records + (size_t)(id % UW_BLOCK_STATES) * block->width;
}

void uw_writer_read(uw_store_writer *writer, uint32_t id, uint8_t *state) {
    const uw_block *block = &writer->store->blocks.items[id >> UW_BLOCK_BITS];
    size_t words = uw_read_record(record_of(block, id), block->width, writer->record.items);
    uw_unpack(&writer->packing, writer->record.items, words, state);
}

/* The shorter of the two counts as padded with zeros. */
static inline bool is_same_record(const uw_block *block, uint32_t id, const uint64_t *words, size_t count) {
    const uint8_t *record = record_of(block, id);
    size_t last = (block->width - 1) / 8;
    uint64_t difference = uw_last_word(record, block->width) ^ (last < count ? words[last] : 0);
    for (size_t i = 0; i < last; i++)
        difference |= uw_read_u64(record + 8 * i) ^ (i < count ? words[i] : 0);
    for (size_t i = last + 1; i < count; i++)
        difference |= words[i];
    return difference == 0;
}

static bool note_fresh(uw_store_writer *writer, uint32_t first) {
    uint32_t count = writer->next_id - first;
    if (!count)
        return true;
    writer->states += count;
    uw_range *last = writer->fresh.count ? &writer->fresh.items[writer->fresh.count - 1] : NULL;
    if (last && last->first + last->count == first && first % UW_BLOCK_STATES) {
        last->count += count;
        return true;
    }
    if (!UW_RESERVE(writer->store->budget, writer->fresh, writer->fresh.count + 1))
        return false;
    writer->fresh.items[writer->fresh.count++] = (uw_range){first, count};
    return true;
}

bool uw_writer_flush(uw_store_writer *writer) {
    _Atomic uint32_t *slots = writer->store->slots;
    const uw_block *blocks = writer->store->blocks.items;
    const unsigned slot_bits = writer->store->slot_bits;
    const uint32_t mask = (uint32_t)((UINT64_C(1) << slot_bits) - 1);
    const size_t words = writer->packing.record.count;
    const size_t count = writer->batched;
    writer->batched = 0;

    /* Find each state's first likely slot, and fetch the record there. */
    uint32_t places[UW_BATCH];
    for (size_t i = 0; i < count; i++) {
        uint32_t fingerprint = uw_fingerprint(writer->hashes[i], slot_bits);
        uint32_t at = (uint32_t)(writer->hashes[i] >> (64 - slot_bits));
        for (uint32_t slot = 0; (slot = atomic_load_explicit(&slots[at], memory_order_acquire)) != 0;
             at = (at + 1) & mask) {
            if ((slot & ~mask) == fingerprint) {
                uint32_t id = (slot & mask) - 1;
                const uw_block *block = &blocks[id >> UW_BLOCK_BITS];
                __builtin_prefetch(record_of(block, id));
                __builtin_prefetch(record_of(block, id) + block->width - 1);
                break;
            }
        }
        places[i] = at;
    }

    uint32_t first_fresh = writer->next_id;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *record = writer->batch.items + i * words;
        uint32_t fingerprint = uw_fingerprint(writer->hashes[i], slot_bits);
        for (uint32_t at = places[i];; at = (at + 1) & mask) {
            uint32_t slot = atomic_load_explicit(&slots[at], memory_order_acquire);
            if (slot == 0) {
                if (!writer->room) {
                    if (!note_fresh(writer, first_fresh) || !open_block(writer))
                        return false;
                    first_fresh = writer->next_id;
                }
                uw_write_record(writer->next_record, record, words);
                if (atomic_compare_exchange_strong(&slots[at], &slot, fingerprint | (writer->next_id + 1))) {
                    writer->next_record += writer->packing.width;
                    writer->next_id++;
                    writer->room--;
                    break;
                }
            }
            uint32_t id = (slot & mask) - 1;
            if ((slot & ~mask) == fingerprint &&
                is_same_record(&blocks[id >> UW_BLOCK_BITS], id, record, words))
                break;
        }
    }
    return note_fresh(writer, first_fresh);
}
