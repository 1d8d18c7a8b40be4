/* In a deadlock, each strand has finished, has not started, or waits at a P whose resource is full. Such
 * positions are the lower corners where forbidden boxes meet. They are put together strand by strand, and
 * each is kept if a run reaches it. */
#include "traces/reach.h"

enum { MOST_STRANDS_SORTED = 4096, MASKED = 64 /* the first resources, which have a bit each */ };

/* How much of a resource a strand can hold where it may stop. */
typedef struct {
    uint32_t resource;
    int32_t least, most;
} share;

typedef UW_LIST(share) share_list;

typedef struct {
    uw_pool *pool;
    const uw_strands *v;
    bool *may_wait;     /* by op */
    share_list *shares; /* by strand */
    /* By resource. The bounds cover the strands that have no position yet. */
    int32_t *held, *least, *most, *waiters;
    uint32_t *slot;
    uint64_t gates[MASKED]; /* the mutexes that any strand that stops with the resource must hold too */
    uint32_t *order;
    uint32_t *at, *stuck; /* by strand */
    uint32_t stuck_count;
} finder;

/* ---- Ruling out P's at which nothing can wait for ever ---- */

static share *share_of(finder *f, uint32_t strand, uint32_t resource) {
    share_list *shares = &f->shares[strand];
    uint32_t *slot = &f->slot[resource];
    if (*slot >= shares->count || shares->items[*slot].resource != resource) {
        *slot = shares->count;
        UW_PUSH(&f->pool->arena, *shares, (share){.resource = resource});
    }
    return &shares->items[*slot];
}

static void add_bounds(finder *f, uint32_t strand, int32_t sign) {
    UW_EACH (part, f->shares[strand]) {
        f->least[part->resource] += sign * part->least;
        f->most[part->resource] += sign * part->most;
    }
}

static void widen(finder *f, uint32_t strand, uint32_t first, uint32_t end) {
    for (const uw_op *op = f->v->ops.items + first; op < f->v->ops.items + end; op++) {
        share *part = share_of(f, strand, op->resource);
        int32_t held = f->held[op->resource];
        part->least = held < part->least ? held : part->least;
        part->most = held > part->most ? held : part->most;
    }
}

static uint64_t bit_of(uint32_t resource) {
    return resource < MASKED ? UINT64_C(1) << resource : 0;
}

/* `holds` has the bits of what the waiting strand holds. */
static bool can_be_full(const finder *f, uint32_t resource, uint64_t holds) {
    int32_t capacity = f->v->resources.items[resource].capacity;
    bool needs_other_holder = capacity > 0 && bit_of(resource) & ~holds;
    return f->held[resource] + f->most[resource] >= capacity &&
           !(needs_other_holder && f->gates[resource] & holds);
}

/* Drops the P's whose resource the others cannot fill, and works out the shares from the rest. `companions`
 * keeps, for each resource, what is held at every stop at which it is. */
static bool revise(finder *f, uint32_t s, bool drops, uint64_t *companions) {
    const uw_strand *strand = &f->v->strands.items[s];
    bool has_dropped = false;
    add_bounds(f, s, -1);
    f->shares[s].count = 0;
    uint32_t last_stop = strand->first;
    uint64_t holds = 0;
    for (uint32_t i = strand->first; i < strand->end; i++) {
        const uw_op *op = &f->v->ops.items[i];
        if (drops && f->may_wait[i] && !can_be_full(f, op->resource, holds)) {
            f->may_wait[i] = false;
            has_dropped = true;
        }
        if (f->may_wait[i] || !op->change) {
            widen(f, s, last_stop, i);
            last_stop = i;
            for (uint64_t rest = holds; rest; rest &= rest - 1)
                companions[__builtin_ctzll(rest)] &= holds;
        }
        f->held[op->resource] += op->change;
        holds = f->held[op->resource] > 0 ? holds | bit_of(op->resource) : holds & ~bit_of(op->resource);
    }
    UW_EACH (part, f->shares[s])
        f->held[part->resource] = 0;
    add_bounds(f, s, 1);
    uw_task_tick(f->pool->task, 4 * (size_t)(strand->end - strand->first));
    return has_dropped;
}

static bool revise_all(finder *f, unsigned round) {
    const uw_strands *v = f->v;
    uint64_t companions[MASKED];
    memset(companions, 0xff, sizeof companions);
    bool has_dropped = false;
    for (uint32_t i = 0; i < v->strands.count; i++)
        has_dropped |= revise(f, round % 2 ? v->strands.count - 1 - i : i, round > 0, companions);
    uint64_t exclusive = 0; /* mutexes that no strand releases for another */
    for (uint32_t r = 0; r < v->resources.count && r < MASKED; r++)
        exclusive |= v->resources.items[r].capacity == 1 && f->least[r] == 0 ? bit_of(r) : 0;
    for (uint32_t r = 0; r < MASKED; r++)
        f->gates[r] = companions[r] & exclusive;
    return has_dropped;
}

static bool narrow_down(finder *f) {
    for (uint32_t i = 0; i < f->v->ops.count; i++)
        f->may_wait[i] = f->v->ops.items[i].change > 0;
    for (unsigned round = 0; revise_all(f, round) || round == 0;)
        round++;
    return memchr(f->may_wait, true, f->v->ops.count);
}

/* ---- Putting positions together ---- */

/* Neighbours are placed one after another, so that a contradiction shows early. */
static void sort_strands(finder *f) {
    const uw_strands *v = f->v;
    uint32_t *waits = UW_ARRAY(f->pool, uint32_t, v->strands.count);
    uint32_t *last_met = UW_ARRAY(f->pool, uint32_t, v->resources.count);
    for (uint32_t s = 0; s < v->strands.count; s++) {
        f->order[s] = s;
        waits[s] = v->strands.items[s].before.count;
    }
    for (uint32_t placed = 0; placed < v->strands.count && v->strands.count <= MOST_STRANDS_SORTED;
         placed++) {
        uint32_t best = UW_NONE;
        uint64_t best_score = 0;
        for (uint32_t s = 0; s < v->strands.count; s++) {
            uint64_t score = !waits[s];
            for (uint32_t i = 0; !waits[s] && i < f->shares[s].count; i++)
                score += last_met[f->shares[s].items[i].resource];
            best = score > best_score ? s : best;
            best_score = score > best_score ? score : best_score;
        }
        f->order[placed] = best;
        waits[best] = UW_NONE;
        UW_EACH (later, v->strands.items[best].after)
            waits[*later]--;
        UW_EACH (part, f->shares[best])
            last_met[part->resource] = placed + 1;
        uw_task_tick(f->pool->task, v->ops.count);
    }
}

static bool is_possible(const finder *f, uint32_t strand) {
    UW_EACH (part, f->shares[strand]) {
        uint32_t r = part->resource;
        int32_t capacity = f->v->resources.items[r].capacity;
        if (f->held[r] + f->least[r] > capacity || (f->waiters[r] && f->held[r] + f->most[r] < capacity))
            return false;
    }
    return true;
}

static void mark_stuck(finder *f, uint32_t s, bool is_stuck) {
    f->stuck[s] = is_stuck ? f->at[s] : UW_NONE;
    f->waiters[f->v->ops.items[f->at[s]].resource] += is_stuck ? 1 : -1;
    f->stuck_count += is_stuck ? 1 : UINT32_MAX;
}

/* Moves the strand to its first position that may do, or to its next. With none left, it is put back. */
static bool place(finder *f, uint32_t s, bool is_first) {
    const uw_strand *strand = &f->v->strands.items[s];
    const uw_op *ops = f->v->ops.items;
    bool runs = uw_has_started(f->v, f->at, s);
    if (is_first)
        add_bounds(f, s, -1);
    for (bool stays = is_first; stays || (runs && f->at[s] < strand->end); stays = false) {
        if (f->stuck[s] != UW_NONE)
            mark_stuck(f, s, false);
        if (!stays) {
            f->held[ops[f->at[s]].resource] += ops[f->at[s]].change;
            f->at[s]++;
        }
        bool stops_anyway = !runs || f->at[s] == strand->end;
        if (!stops_anyway && f->may_wait[f->at[s]])
            mark_stuck(f, s, true);
        uw_task_tick(f->pool->task, f->shares[s].count);
        if ((stops_anyway || f->stuck[s] != UW_NONE) && is_possible(f, s))
            return true;
    }
    for (; f->at[s] > strand->first; f->at[s]--)
        f->held[ops[f->at[s] - 1].resource] -= ops[f->at[s] - 1].change;
    add_bounds(f, s, 1);
    return false;
}

static bool visit_candidates(finder *f, uw_course_visitor visitor) {
    uint32_t count = f->v->strands.count;
    uw_reacher *reacher = uw_reacher_new(f->pool, f->v);
    for (uint32_t s = 0; s < count; s++) {
        f->at[s] = f->v->strands.items[s].first;
        f->stuck[s] = UW_NONE;
    }
    bool is_first = true;
    for (uint32_t depth = 0; depth != UW_NONE;) {
        uw_course course;
        if (depth < count) {
            is_first = place(f, f->order[depth], is_first);
        } else {
            is_first = false;
            if (f->stuck_count && uw_reach(reacher, f->at, &course)) {
                course.stuck = f->stuck;
                if (!visitor.visit(visitor.context, f->v, &course))
                    return false;
            }
        }
        depth += is_first ? 1 : UINT32_MAX;
    }
    return true;
}

bool uw_each_deadlock(uw_task *task, const uw_strands *variant, uw_course_visitor visitor) {
    uw_pool *pool = uw_pool_open(task);
    size_t strands = variant->strands.count;
    size_t resources = variant->resources.count + 1;
    finder f = {.pool = pool,
                .v = variant,
                .may_wait = UW_ARRAY(pool, bool, variant->ops.count),
                .shares = UW_ARRAY(pool, share_list, strands),
                .held = UW_ARRAY(pool, int32_t, resources),
                .least = UW_ARRAY(pool, int32_t, resources),
                .most = UW_ARRAY(pool, int32_t, resources),
                .waiters = UW_ARRAY(pool, int32_t, resources),
                .slot = UW_ARRAY(pool, uint32_t, resources),
                .order = UW_ARRAY(pool, uint32_t, strands),
                .at = UW_ARRAY(pool, uint32_t, strands),
                .stuck = UW_ARRAY(pool, uint32_t, strands)};
    bool goes_on = true;
    if (narrow_down(&f)) {
        sort_strands(&f);
        goes_on = visit_candidates(&f, visitor);
    }
    uw_pool_close(pool);
    return goes_on;
}

bool uw_each_end(uw_task *task, const uw_strands *variant, uw_course_visitor visitor) {
    uw_pool *pool = uw_pool_open(task);
    uint32_t *end = UW_ARRAY(pool, uint32_t, variant->strands.count);
    for (uint32_t s = 0; s < variant->strands.count; s++)
        end[s] = variant->strands.items[s].end;
    uw_course course;
    bool goes_on = !uw_reach(uw_reacher_new(pool, variant), end, &course) ||
                   visitor.visit(visitor.context, variant, &course);
    uw_pool_close(pool);
    return goes_on;
}
