/* A depth-first search that seldom has to choose. A stretch after which its strand holds no more than at any
 * time during it cannot hinder another strand by coming first, so it is made at once. */
#include "traces/reach.h"

typedef struct {
    size_t stretches;
    uint32_t next_strand;
} fork_in_road;

struct uw_reacher {
    uw_pool *pool;
    const uw_strands *v;
    const uint32_t *target;
    uint32_t *at;                    /* by strand */
    int32_t *held, *wanted, *excess; /* by resource; `wanted` counts the P's left before the target */
    size_t ops_left;
    UW_BUFFER(uw_op_span) run;
    UW_BUFFER(fork_in_road) forks;
    uw_byte_set *seen;
};

uw_reacher *uw_reacher_new(uw_pool *pool, const uw_strands *variant) {
    uw_reacher *r = UW_NEW(&pool->arena, uw_reacher);
    size_t resources = variant->resources.count + 1;
    *r = (uw_reacher){.pool = pool,
                      .v = variant,
                      .at = UW_ARRAY(pool, uint32_t, variant->strands.count),
                      .held = UW_ARRAY(pool, int32_t, resources),
                      .wanted = UW_ARRAY(pool, int32_t, resources),
                      .excess = UW_ARRAY(pool, int32_t, resources),
                      .seen = uw_pool_set(pool)};
    return r;
}

static bool is_open(const uw_reacher *r, uint32_t strand) {
    const uw_op *op = &r->v->ops.items[r->at[strand]];
    return r->at[strand] < r->target[strand] &&
           (op->change <= 0 || r->held[op->resource] < r->v->resources.items[op->resource].capacity);
}

static void step(uw_reacher *r, uint32_t strand) {
    const uw_op *op = &r->v->ops.items[r->at[strand]++];
    r->held[op->resource] += op->change;
    r->wanted[op->resource] -= op->change > 0;
    r->ops_left--;
}

static void step_back_to(uw_reacher *r, uint32_t strand, uint32_t op_index) {
    for (; r->at[strand] > op_index; r->ops_left++) {
        const uw_op *op = &r->v->ops.items[--r->at[strand]];
        r->held[op->resource] -= op->change;
        r->wanted[op->resource] += op->change > 0;
    }
}

static bool may_hinder(const uw_reacher *r, uint32_t resource) {
    return r->excess[resource] && r->wanted[resource];
}

static bool make_harmless_stretch(uw_reacher *r, uint32_t strand) {
    const uw_op *ops = r->v->ops.items;
    uint32_t first = r->at[strand];
    uint32_t safe = first;
    for (int32_t hindrances = 0; is_open(r, strand);) {
        const uw_op *op = &ops[r->at[strand]];
        hindrances -= may_hinder(r, op->resource);
        step(r, strand);
        if (r->excess[op->resource] + op->change >= 0)
            r->excess[op->resource] += op->change;
        hindrances += may_hinder(r, op->resource);
        safe = hindrances ? safe : r->at[strand];
    }
    for (uint32_t i = first; i < r->at[strand]; i++)
        r->excess[ops[i].resource] = 0;
    uw_task_tick(r->pool->task, 3 * (size_t)(r->at[strand] - first));
    step_back_to(r, strand, safe);
    if (safe > first)
        UW_ADD(r->pool, r->run, (uw_op_span){strand, first, safe});
    return safe > first;
}

static void make_harmless_stretches(uw_reacher *r) {
    for (bool moved = true; moved;) {
        moved = false;
        for (uint32_t strand = 0; strand < r->v->strands.count; strand++)
            moved |=
                is_open(r, strand) && uw_has_started(r->v, r->at, strand) && make_harmless_stretch(r, strand);
        uw_task_tick(r->pool->task, r->v->strands.count);
    }
}

static bool try_next_strand(uw_reacher *r) {
    for (; r->forks.count; r->forks.count--) {
        fork_in_road *fork = &r->forks.items[r->forks.count - 1];
        for (; r->run.count > fork->stretches; r->run.count--)
            step_back_to(r, r->run.items[r->run.count - 1].strand, r->run.items[r->run.count - 1].first);
        while (fork->next_strand < r->v->strands.count) {
            uint32_t strand = fork->next_strand++;
            if (is_open(r, strand) && uw_has_started(r->v, r->at, strand)) {
                UW_ADD(r->pool, r->run, (uw_op_span){strand, r->at[strand], r->at[strand] + 1});
                step(r, strand);
                return true;
            }
        }
    }
    return false;
}

bool uw_reach(uw_reacher *r, const uint32_t *target, uw_course *course) {
    const uw_strands *v = r->v;
    r->target = target;
    r->ops_left = r->run.count = r->forks.count = 0;
    uw_byte_set_clear(r->seen);
    memset(r->held, 0, v->resources.count * sizeof *r->held);
    memset(r->wanted, 0, v->resources.count * sizeof *r->wanted);
    for (uint32_t strand = 0; strand < v->strands.count; strand++) {
        r->at[strand] = v->strands.items[strand].first;
        for (uint32_t i = r->at[strand]; i < target[strand]; i++, r->ops_left++)
            r->wanted[v->ops.items[i].resource] += v->ops.items[i].change > 0;
    }
    do {
        make_harmless_stretches(r);
        if (!r->ops_left) {
            *course = (uw_course){.stretches = r->run.items, .count = r->run.count};
            return true;
        }
        bool is_new = false;
        uw_intern(r->pool->task, r->seen, r->at, v->strands.count * sizeof *r->at, &is_new);
        if (is_new)
            UW_ADD(r->pool, r->forks, (fork_in_road){r->run.count, 0});
    } while (try_next_strand(r));
    return false;
}
