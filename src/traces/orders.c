/* With mutexes alone, a class is an order in which each of them is taken.
 *
 * The search picks a strand that can move, and splits the classes in two: those in which its block comes
 * before every rival for its mutexes, and those in which it sleeps until a rival has come. So it meets each
 * class once. What lies below a split depends only on what each strand has left and on who sleeps, so counts
 * are remembered, and strands with the same blocks left are not told apart. Where the strands
 * that are left fall into parts that share nothing, a count is the product of theirs. */
#include "traces/blocks.h"

enum { LISTING_CACHE = 8 << 20, FEW_STRANDS = 32, DEEPEST_PRODUCT = 256 };

typedef struct {
    uint32_t *at, old;
} change;

typedef struct {
    size_t changes, limbs; /* how many there were */
    uint32_t strand;
    bool sleeps; /* this is the second half */
} split;

typedef struct {
    uint32_t resource, last; /* the last block of a strand that uses it */
} use;

typedef UW_LIST(use) use_list;

typedef struct {
    uint32_t strand, next;
} waiter;

typedef struct {
    uw_pool *pool;
    const uw_block *blocks;
    const uw_strand *strands;
    const uw_resource *resources;
    uint32_t head;  /* the number of strands: the running ones form a ring through it */
    use_list *uses; /* by strand, the latest first */
    uint32_t *rest; /* by block: equal for blocks that begin equal remainders */

    bool *leads_on; /* by strand: one that comes after it has a request */

    /* The state. Every change to it is recorded. */
    uint32_t *at, *asleep, *waits, *next, *previous; /* by strand */
    uint32_t *held, *takers;                         /* by resource */
    uint32_t *run, length;
    UW_BUFFER(change) changes;
    UW_BUFFER(split) splits;

    uint64_t stamp, *strand_seen, *resource_seen;
    uint32_t *first_waiter, *pending, *key, *links;
    UW_BUFFER(waiter) waiters;

    mpz_ptr total, part;
    mpz_ptr factors; /* two for each product under way */
    uint32_t products;
    UW_BUFFER(uint32_t) parted;
    UW_BUFFER(mp_limb_t) totals; /* as it was at each split */
    uw_byte_set *known;
    UW_BUFFER(mp_limb_t) counts;
    uw_indices count_ends; /* by member of `known`, after a leading 0 */
    size_t most_cached;
    uw_order_visitor *visit; /* if set, only counts of 0 are remembered */
    void *context;
} searcher;

/* ---- Moving ---- */

static inline void set(searcher *s, uint32_t *at, uint32_t value) {
    UW_ADD(s->pool, s->changes, (change){at, *at});
    *at = value;
}

static void undo(searcher *s, size_t changes) {
    for (; s->changes.count > changes; s->changes.count--)
        *s->changes.items[s->changes.count - 1].at = s->changes.items[s->changes.count - 1].old;
}

static inline const uw_block *block_of(const searcher *s, uint32_t strand) {
    return &s->blocks[s->at[strand]];
}

static inline bool fits(const searcher *s, const uw_request *request) {
    return (int32_t)s->held[request->resource] + request->takes <= s->resources[request->resource].capacity;
}

static inline bool can_move(const searcher *s, uint32_t strand) {
    if (s->asleep[strand])
        return false;
    UW_EACH (request, block_of(s, strand)->mutexes)
        if (!fits(s, request))
            return false;
    return true;
}

static inline bool has_rival(const searcher *s, uint32_t strand) {
    UW_EACH (request, block_of(s, strand)->mutexes)
        if (request->takes && s->takers[request->resource] > request->own)
            return true;
    return false;
}

static void join_up(searcher *s, uint32_t first, uint32_t second) {
    set(s, &s->next[first], second);
    set(s, &s->previous[second], first);
}

/* Those that it sets going take its place in the ring. */
static void finish(searcher *s, uint32_t strand) {
    uint32_t last = s->previous[strand];
    UW_EACH (later, s->strands[strand].after) {
        set(s, &s->waits[*later], s->waits[*later] - 1);
        if (!s->waits[*later]) {
            join_up(s, last, *later);
            last = *later;
        }
    }
    join_up(s, last, s->next[strand]);
}

static void move(searcher *s, uint32_t strand) {
    const uw_block *block = block_of(s, strand);
    UW_EACH (request, block->mutexes) {
        if (request->net)
            set(s, &s->held[request->resource], s->held[request->resource] + (uint32_t)request->net);
        if (request->takes)
            set(s, &s->takers[request->resource], s->takers[request->resource] - 1);
    }
    s->run[s->length] = s->at[strand];
    set(s, &s->length, s->length + 1);
    if (block->is_last)
        finish(s, strand);
    else
        set(s, &s->at[strand], s->at[strand] + 1);
}

static void wake_rivals(searcher *s, uint32_t strand) {
    s->stamp++;
    UW_EACH (request, block_of(s, strand)->mutexes)
        if (request->takes)
            s->resource_seen[request->resource] = s->stamp;
    for (uint32_t other = s->next[s->head]; other != s->head; other = s->next[other])
        UW_EACH (request, block_of(s, other)->mutexes)
            if (s->asleep[other] && request->takes && s->resource_seen[request->resource] == s->stamp)
                set(s, &s->asleep[other], false);
}

static void make_unrivalled_moves(searcher *s) {
    for (bool moved = true; moved;) {
        moved = false;
        for (uint32_t strand = s->next[s->head]; strand != s->head;) {
            uint32_t before = s->previous[strand];
            bool moves = can_move(s, strand) && !has_rival(s, strand);
            if (moves)
                move(s, strand);
            moved |= moves;
            strand = s->next[moves ? before : strand];
            uw_task_tick(s->pool->task, 10);
        }
    }
}

/* ---- Choosing a strand ---- */

/* Returns how many strands cannot move, having listed them under the mutexes that could change that. */
static uint32_t list_waiters(searcher *s) {
    uint32_t count = 0;
    s->waiters.count = 0;
    for (uint32_t strand = s->next[s->head]; strand != s->head; strand = s->next[strand]) {
        if (can_move(s, strand)) {
            s->strand_seen[strand] = s->stamp;
            continue;
        }
        count++;
        UW_EACH (request, block_of(s, strand)->mutexes) {
            uint32_t r = request->resource;
            if (s->asleep[strand] ? !request->takes : fits(s, request))
                continue;
            UW_ADD(s->pool, s->waiters,
                   (waiter){strand, s->resource_seen[r] == s->stamp ? s->first_waiter[r] : UW_NONE});
            s->first_waiter[r] = (uint32_t)s->waiters.count - 1;
            s->resource_seen[r] = s->stamp;
        }
    }
    return count;
}

/* Counts off the waiters that this strand may set going, directly or not. Says whether any was asleep. */
static bool relieve(searcher *s, uint32_t first, uint32_t *waiting) {
    bool wakes = false;
    uint32_t count = 0;
    for (s->pending[count++] = first; count && *waiting;) {
        uint32_t strand = s->pending[--count];
        UW_EACH (used, s->uses[strand]) {
            if (used->last < s->at[strand] || s->resource_seen[used->resource] != s->stamp)
                continue;
            s->resource_seen[used->resource] = 0;
            for (uint32_t i = s->first_waiter[used->resource]; i != UW_NONE; i = s->waiters.items[i].next) {
                uint32_t other = s->waiters.items[i].strand;
                if (s->strand_seen[other] != s->stamp) {
                    s->strand_seen[s->pending[count++] = other] = s->stamp;
                    wakes |= s->asleep[other];
                    --*waiting;
                }
            }
        }
        UW_EACH (later, s->strands[strand].after)
            if (s->strand_seen[*later] != s->stamp)
                s->strand_seen[s->pending[count++] = *later] = s->stamp;
        uw_task_tick(s->pool->task, s->uses[strand].count);
    }
    return wakes;
}

/* UW_NONE if some strand can never move again. A strand that may wake a sleeper is best: few then sleep at
 * once, so few different counts need remembering. */
static uint32_t pick(searcher *s) {
    s->stamp++;
    uint32_t waiting = list_waiters(s);
    uint32_t first = UW_NONE;
    uint32_t waker = UW_NONE;
    for (uint32_t strand = s->next[s->head]; strand != s->head && (waiting || first == UW_NONE);
         strand = s->next[strand]) {
        if (!can_move(s, strand))
            continue;
        first = first == UW_NONE ? strand : first;
        if (relieve(s, strand, &waiting) && waker == UW_NONE)
            waker = strand;
    }
    return waiting ? UW_NONE : waker != UW_NONE ? waker : first;
}

/* ---- Remembering ---- */

/* Returns the size of `key`. */
static size_t make_key(searcher *s) {
    size_t count = 0;
    for (uint32_t strand = s->next[s->head]; strand != s->head; strand = s->next[strand]) {
        uint32_t word = s->rest[s->at[strand]] * 2 + s->asleep[strand];
        size_t i = count++;
        for (; i > 0 && count <= FEW_STRANDS && s->key[i - 1] > word; i--)
            s->key[i] = s->key[i - 1];
        s->key[i] = word;
    }
    if (count > FEW_STRANDS)
        uw_sort_ids(s->key, count);
    return count * sizeof *s->key;
}

static bool recall(searcher *s) {
    if (!s->known->members.count)
        return false;
    size_t index = uw_byte_set_find(s->known, (const uint8_t *)s->key, make_key(s));
    if (index == SIZE_MAX)
        return false;
    mpz_t count;
    const uint32_t *ends = s->count_ends.items + index;
    mpz_add(s->total, s->total, mpz_roinit_n(count, s->counts.items + ends[0], ends[1] - ends[0]));
    return true;
}

#define ADD_LIMBS(s, buffer, number)                                                             \
    (UW_ROOM((s)->pool, buffer, (buffer).count + mpz_size(number) + 1),                          \
     uw_buffer_append((buffer).items, &(buffer).count, mpz_limbs_read(number), mpz_size(number), \
                      sizeof(mp_limb_t)))

/* A full cache is emptied: that costs time, but never a wrong count. */
static void remember(searcher *s, const split *done) {
    mpz_t before;
    mpz_roinit_n(before, s->totals.items + done->limbs, (mp_size_t)(s->totals.count - done->limbs));
    mpz_sub(s->part, s->total, before);
    if (s->visit && mpz_sgn(s->part))
        return;
    if (s->known->bytes.count + s->known->members.count * 2 * sizeof(uw_member) +
            s->counts.count * sizeof(mp_limb_t) >
        s->most_cached) {
        uw_byte_set_clear(s->known);
        s->counts.count = 0;
        s->count_ends.count = 1;
    }
    bool is_new = false;
    uw_intern(s->pool->task, s->known, s->key, make_key(s), &is_new);
    if (is_new) {
        ADD_LIMBS(s, s->counts, s->part);
        UW_ADD(s->pool, s->count_ends, (uint32_t)s->counts.count);
    }
}

/* ---- The search ---- */

static bool search(searcher *s);

/* Unites the running strands that may yet compete. Returns whether that leaves more than one part. */
static bool falls_apart(searcher *s) {
    uint32_t *first_user = s->first_waiter;
    s->stamp++;
    for (uint32_t strand = s->next[s->head]; strand != s->head; strand = s->next[strand]) {
        if (s->leads_on[strand])
            return false;
        s->links[strand] = strand;
        UW_EACH (used, s->uses[strand]) {
            if (used->last < s->at[strand])
                break;
            if (s->resource_seen[used->resource] == s->stamp)
                uw_unite(s->links, strand, first_user[used->resource]);
            s->resource_seen[used->resource] = s->stamp;
            first_user[used->resource] = strand;
        }
    }
    for (uint32_t strand = s->next[s->head]; s->next[strand] != s->head; strand = s->next[strand])
        if (uw_leader(s->links, strand) != uw_leader(s->links, s->next[strand]))
            return true;
    return false;
}

/* Counts the first part, and the rest, each with the other taken out of the ring. */
static void multiply_parts(searcher *s) {
    size_t first = s->parted.count;
    uint32_t leader = uw_leader(s->links, s->next[s->head]);
    for (uint32_t strand = s->next[s->head]; strand != s->head; strand = s->next[strand])
        UW_ADD(s->pool, s->parted, 2 * strand + (uw_leader(s->links, strand) == leader));
    mpz_ptr total = s->total;
    mpz_ptr factors = s->factors + 2 * (size_t)s->products++;
    for (uint32_t left_out = 0; left_out < 2 && (!left_out || mpz_sgn(factors)); left_out++) {
        size_t changes = s->changes.count;
        for (const uint32_t *word = s->parted.items + first; word < s->parted.items + s->parted.count; word++)
            if (*word % 2 == left_out)
                join_up(s, s->previous[*word / 2], s->next[*word / 2]);
        mpz_set_ui(s->total = factors + left_out, 0);
        search(s);
        undo(s, changes);
    }
    mpz_addmul(s->total = total, factors, factors + 1);
    s->products--;
    s->parted.count = first;
}

/* Goes on to the second half of the last split that has one left, above the first `floor`. */
static bool back_up(searcher *s, size_t floor) {
    for (; s->splits.count > floor; s->splits.count--) {
        split *last = &s->splits.items[s->splits.count - 1];
        undo(s, last->changes);
        if (!last->sleeps) {
            last->sleeps = true;
            set(s, &s->asleep[last->strand], true);
            return true;
        }
        remember(s, last);
        s->totals.count = last->limbs;
    }
    return false;
}

static bool search(searcher *s) {
    for (size_t floor = s->splits.count;;) {
        make_unrivalled_moves(s);
        uint32_t strand = UW_NONE;
        if (s->next[s->head] == s->head) {
            mpz_add_ui(s->total, s->total, 1);
            if (s->visit && !s->visit(s->context, s->run))
                return false;
        } else if (!s->visit && s->products < DEEPEST_PRODUCT && falls_apart(s)) {
            multiply_parts(s);
        } else if ((strand = pick(s)) != UW_NONE && !recall(s)) {
            UW_ADD(s->pool, s->splits, (split){s->changes.count, s->totals.count, strand, false});
            ADD_LIMBS(s, s->totals, s->total);
            wake_rivals(s, strand);
            move(s, strand);
            continue;
        }
        if (!back_up(s, floor))
            return true;
    }
}

/* Two remainders are equal if their requests are, and they end in the same join or fork. */
static void number_remainders(searcher *s, const uw_blocks *b) {
    uw_byte_set *seen = uw_pool_set(s->pool);
    uw_indices words = {0};
    for (uint32_t i = b->blocks.count; i-- > 0;) {
        const uw_block *block = &s->blocks[i];
        const uw_index_list *after = &s->strands[block->ops.strand].after;
        words.count = 0;
        UW_ADD(s->pool, words, block->is_last);
        UW_ADD(s->pool, words, !block->is_last ? s->rest[i + 1] : after->count ? after->items[0] : UW_NONE);
        UW_EACH (request, block->mutexes) {
            UW_ADD(s->pool, words, request->resource);
            UW_ADD(s->pool, words, (uint32_t)request->takes);
            UW_ADD(s->pool, words, (uint32_t)request->net);
        }
        s->rest[i] = uw_intern(s->pool->task, seen, words.items, words.count * sizeof *words.items, NULL);
    }
    for (uint32_t i = 0; i < b->blocks.count; i++) /* So that keys are nearly sorted as they are made. */
        s->rest[i] = (uint32_t)seen->members.count - s->rest[i];
}

static void set_out(searcher *s, const uw_blocks *b) {
    s->next[s->head] = s->previous[s->head] = s->head;
    for (uint32_t strand = 0; strand < s->head; strand++) {
        s->at[strand] = b->first[strand];
        s->waits[strand] = s->strands[strand].before.count;
        if (!s->waits[strand]) {
            join_up(s, s->previous[s->head], strand);
            join_up(s, strand, s->head);
        }
        s->stamp++;
        for (uint32_t i = b->first[strand + 1]; i-- > b->first[strand];) {
            UW_EACH (request, s->blocks[i].mutexes) {
                s->takers[request->resource] += request->takes > 0;
                if (s->resource_seen[request->resource] != s->stamp)
                    UW_PUSH(&s->pool->arena, s->uses[strand], (use){request->resource, i});
                s->resource_seen[request->resource] = s->stamp;
            }
        }
    }
    for (uint32_t strand = s->head; strand-- > 0;)
        UW_EACH (later, s->strands[strand].after)
            s->leads_on[strand] |= s->leads_on[*later] || s->uses[*later].count;
}

static searcher *new_searcher(uw_pool *pool, const uw_blocks *b) {
    uint32_t strands = b->variant->strands.count;
    uint32_t resources = b->variant->resources.count;
    searcher *s = UW_NEW(&pool->arena, searcher);
    *s = (searcher){.pool = pool,
                    .blocks = b->blocks.items,
                    .strands = b->variant->strands.items,
                    .resources = b->variant->resources.items,
                    .head = strands,
                    .uses = UW_ARRAY(pool, use_list, strands),
                    .rest = UW_ARRAY(pool, uint32_t, b->blocks.count),
                    .leads_on = UW_ARRAY(pool, bool, strands),
                    .run = UW_ARRAY(pool, uint32_t, b->blocks.count),
                    .strand_seen = UW_ARRAY(pool, uint64_t, strands),
                    .resource_seen = UW_ARRAY(pool, uint64_t, resources),
                    .part = uw_pool_numbers(pool, 1),
                    .known = uw_pool_set(pool)};
    uint32_t **by_strand[] = {&s->at,       &s->asleep,  &s->waits, &s->next,
                              &s->previous, &s->pending, &s->key,   &s->links};
    for (size_t i = 0; i < UW_COUNT(by_strand); i++)
        *by_strand[i] = UW_ARRAY(pool, uint32_t, strands + 1);
    uint32_t **by_resource[] = {&s->held, &s->takers, &s->first_waiter};
    for (size_t i = 0; i < UW_COUNT(by_resource); i++)
        *by_resource[i] = UW_ARRAY(pool, uint32_t, resources);
    UW_ADD(pool, s->count_ends, 0);
    number_remainders(s, b);
    set_out(s, b);
    s->most_cached = pool->task->budget.limit / 4; /* Buffers double, and are copied when they do. */
    return s;
}

void uw_count_orders(uw_pool *pool, const uw_blocks *blocks, mpz_ptr total) {
    searcher *s = new_searcher(pool, blocks);
    s->total = total;
    s->factors = uw_pool_numbers(pool, 2 * (size_t)DEEPEST_PRODUCT);
    search(s);
}

bool uw_each_order(uw_pool *pool, const uw_blocks *blocks, uw_order_visitor *visit, void *context) {
    searcher *s = new_searcher(pool, blocks);
    s->total = uw_pool_numbers(pool, 1);
    s->most_cached = s->most_cached < LISTING_CACHE ? s->most_cached : LISTING_CACHE;
    s->visit = visit;
    s->context = context;
    return search(s);
}
