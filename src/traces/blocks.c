#include "traces/blocks.h"

/* What the strands can ask of one resource. */
typedef struct {
    int32_t held, most, most_between; /* by the strand at hand: now, ever, and between its blocks */
    int64_t sum, sum_between;         /* of those, over the strands */
    int32_t rises[2];                 /* the two largest of `most - most_between` */
    uint32_t slot, takers;
} demand;

static void close_strand(demand *d) {
    int32_t rise = d->most - d->most_between;
    int32_t lesser = rise < d->rises[0] ? rise : d->rises[0];
    d->rises[1] = lesser > d->rises[1] ? lesser : d->rises[1];
    d->rises[0] = rise > d->rises[0] ? rise : d->rises[0];
    d->sum += d->most;
    d->sum_between += d->most_between;
    d->held = d->most = d->most_between = 0;
}

static demand *measure(uw_pool *pool, const uw_blocks *b) {
    const uw_op *ops = b->variant->ops.items;
    demand *demands = UW_ARRAY(pool, demand, b->variant->resources.count + 1);
    UW_EACH (block, b->blocks) {
        for (const uw_op *op = ops + block->ops.first; op < ops + block->ops.end; op++) {
            demand *d = &demands[op->resource];
            d->held += op->change;
            d->most = d->held > d->most ? d->held : d->most;
        }
        for (const uw_op *op = ops + block->ops.first; op < ops + block->ops.end; op++) {
            demand *d = &demands[op->resource];
            d->most_between = d->held > d->most_between ? d->held : d->most_between;
        }
        const uw_strand *strand = &b->variant->strands.items[block->ops.strand];
        for (uint32_t i = strand->first; block->is_last && i < strand->end; i++)
            close_strand(&demands[ops[i].resource]);
    }
    return demands;
}

/* With no `demands`, each strand is one block. */
static uw_blocks cut(uw_pool *pool, const uw_strands *variant, const demand *demands) {
    uw_blocks b = {.variant = variant, .first = UW_ARRAY(pool, uint32_t, variant->strands.count + 1)};
    for (uint32_t s = 0; s < variant->strands.count; s++) {
        const uw_strand *strand = &variant->strands.items[s];
        uint32_t first = strand->first;
        bool has_given = false;
        for (uint32_t i = first; demands && i + 1 < strand->end; i++) {
            const uw_op *op = &variant->ops.items[i];
            if (demands[op->resource].sum <= variant->resources.items[op->resource].capacity)
                continue;
            if (op->change > 0 && has_given) {
                UW_PUSH(&pool->arena, b.blocks, (uw_block){.ops = {s, first, i}});
                first = i;
            }
            has_given = op->change < 0;
        }
        UW_PUSH(&pool->arena, b.blocks, (uw_block){.ops = {s, first, strand->end}, .is_last = true});
        b.first[s + 1] = b.blocks.count;
    }
    return b;
}

static void add_requests(uw_pool *pool, uw_blocks *b, uw_block *block, demand *demands) {
    for (uint32_t i = block->ops.first; i + block->is_last < block->ops.end; i++) {
        const uw_op *op = &b->variant->ops.items[i];
        demand *d = &demands[op->resource];
        int32_t capacity = b->variant->resources.items[op->resource].capacity;
        if (d->sum_between + d->rises[0] + d->rises[1] <= capacity)
            continue;
        uw_request_list *requests = capacity > 1 ? &block->semaphores : &block->mutexes;
        if (d->slot >= requests->count || requests->items[d->slot].resource != op->resource) {
            d->slot = requests->count;
            UW_PUSH(&pool->arena, *requests, (uw_request){.resource = op->resource});
        }
        uw_request *request = &requests->items[d->slot];
        d->takers += op->change > 0 && !request->takes;
        *request = (uw_request){op->resource, request->takes + (op->change > 0), request->net + op->change,
                                d->takers};
        block->contested |= capacity > 1 && op->change > 0;
    }
    b->has_semaphores |= block->contested;
}

uw_blocks uw_cut_blocks(uw_pool *pool, const uw_strands *variant) {
    uw_blocks b = cut(pool, variant, NULL);
    b = cut(pool, variant, measure(pool, &b));
    demand *demands = measure(pool, &b);
    for (uint32_t s = 0; s < variant->strands.count; s++) {
        for (uint32_t i = b.first[s + 1]; i-- > b.first[s];)
            add_requests(pool, &b, &b.blocks.items[i], demands);
        for (uint32_t i = variant->strands.items[s].first; i < variant->strands.items[s].end; i++)
            demands[variant->ops.items[i].resource].takers = 0;
    }
    return b;
}

/* ---- Classes ---- */

typedef struct {
    uw_blocks blocks;
    uw_sweep *sweep;
    mpz_ptr total;
    uw_course_visitor visitor;
    uw_op_span *stretches;
} classifier;

static bool count_within(void *context, const uint32_t *order) {
    classifier *c = context;
    mpz_add_ui(c->total, c->total, uw_sweep_order(c->sweep, order));
    return true;
}

void uw_count_classes(uw_task *task, const uw_strands *variant, mpz_ptr total) {
    uw_pool *pool = uw_pool_open(task);
    classifier c = {.blocks = uw_cut_blocks(pool, variant), .total = total};
    if (c.blocks.has_semaphores) {
        c.sweep = uw_sweep_new(pool, &c.blocks, false);
        uw_each_order(pool, &c.blocks, count_within, &c);
    } else {
        uw_count_orders(pool, &c.blocks, total);
    }
    uw_pool_close(pool);
}

static bool pass_on(void *context, const uint32_t *run) {
    const classifier *c = context;
    for (uint32_t i = 0; i < c->blocks.blocks.count; i++)
        c->stretches[i] = c->blocks.blocks.items[run[i]].ops;
    uw_course course = {.stretches = c->stretches, .count = c->blocks.blocks.count};
    return c->visitor.visit(c->visitor.context, c->blocks.variant, &course);
}

static bool list_within(void *context, const uint32_t *order) {
    classifier *c = context;
    for (uint32_t i = 0, count = uw_sweep_order(c->sweep, order); i < count; i++)
        if (!pass_on(c, uw_sweep_run(c->sweep, i)))
            return false;
    return true;
}

bool uw_each_class(uw_task *task, const uw_strands *variant, uw_course_visitor visitor) {
    uw_pool *pool = uw_pool_open(task);
    classifier c = {.blocks = uw_cut_blocks(pool, variant), .visitor = visitor};
    c.stretches = UW_ARRAY(pool, uw_op_span, c.blocks.blocks.count);
    if (c.blocks.has_semaphores)
        c.sweep = uw_sweep_new(pool, &c.blocks, true);
    bool goes_on = uw_each_order(pool, &c.blocks, c.sweep ? list_within : pass_on, &c);
    uw_pool_close(pool);
    return goes_on;
}
