/* The classes that semaphores make within one order of the mutexes.
 *
 * No swap changes that order, and under it only the contested blocks can fail to commute; the others are made
 * as soon as they can be. The sweep goes through the fronts reached after 0, 1, 2 ... contested blocks, with
 * the classes of runs up to each. Runs that differ so far may still merge later, when there is room for a
 * swap, so each layer's classes are those of the layer before, extended, and united across each square.
 * Only three layers exist at a time. */
#include "traces/blocks.h"

/* A way on from a front: the next contested block of one strand. */
typedef struct {
    uint32_t target;          /* UW_NONE if there is none */
    uint32_t first_extension; /* one for each class of its front */
} way;

typedef struct {
    uw_byte_set *fronts;    /* each strand's next block, then each resource's holders */
    uw_indices first_class; /* by front, and one more */
    UW_BUFFER(way) ways;    /* by front, then strand */
    uw_indices extensions;  /* first disjoint sets; then the class that each is, among its target's */
    size_t first_origin;
} layer;

typedef struct {
    uint32_t before; /* an index in `origins` */
    uint32_t strand;
} origin;

struct uw_sweep {
    uw_pool *pool;
    const uw_blocks *b;
    uint32_t strands, width, contested;
    uint32_t *first_need; /* by block, in `needs`: the blocks that must come before it, up to a UW_NONE */
    uw_indices needs;
    uint32_t *last_user; /* by resource */
    int32_t *extra;      /* by resource */
    uint32_t *front, *run, *picks, length;
    layer layers[3];
    bool keeps_runs;
    UW_BUFFER(origin) origins; /* of every class of every layer */
    size_t first_result;
};

uw_sweep *uw_sweep_new(uw_pool *pool, const uw_blocks *blocks, bool keeps_runs) {
    const uw_strands *v = blocks->variant;
    uw_sweep *s = UW_NEW(&pool->arena, uw_sweep);
    *s = (uw_sweep){.pool = pool,
                    .b = blocks,
                    .strands = v->strands.count,
                    .width = v->strands.count + v->resources.count,
                    .first_need = UW_ARRAY(pool, uint32_t, blocks->blocks.count),
                    .last_user = UW_ARRAY(pool, uint32_t, v->resources.count),
                    .extra = UW_ARRAY(pool, int32_t, v->resources.count),
                    .front = UW_ARRAY(pool, uint32_t, v->strands.count + v->resources.count),
                    .run = UW_ARRAY(pool, uint32_t, blocks->blocks.count),
                    .picks = UW_ARRAY(pool, uint32_t, blocks->blocks.count),
                    .keeps_runs = keeps_runs};
    for (size_t i = 0; i < UW_COUNT(s->layers); i++)
        s->layers[i].fronts = uw_pool_set(pool);
    UW_EACH (block, blocks->blocks)
        s->contested += block->contested;
    return s;
}

/* ---- Fronts ---- */

static void learn_order(uw_sweep *s, const uint32_t *order) {
    const uw_blocks *b = s->b;
    s->needs.count = 0;
    memset(s->last_user, 0xff, b->variant->resources.count * sizeof *s->last_user);
    for (const uint32_t *id = order; id < order + b->blocks.count; id++) {
        const uw_block *block = &b->blocks.items[*id];
        s->first_need[*id] = (uint32_t)s->needs.count;
        if (*id == b->first[block->ops.strand])
            UW_EACH (earlier, b->variant->strands.items[block->ops.strand].before)
                UW_ADD(s->pool, s->needs, b->first[*earlier + 1] - 1);
        UW_EACH (request, block->mutexes) {
            if (s->last_user[request->resource] != UW_NONE)
                UW_ADD(s->pool, s->needs, s->last_user[request->resource]);
            s->last_user[request->resource] = *id;
        }
        UW_ADD(s->pool, s->needs, UW_NONE);
    }
}

/* The strand's next block, if all that must come before it has; or NULL. */
static const uw_block *next_in_order(const uw_sweep *s, const uint32_t *front, uint32_t strand) {
    const uw_block *blocks = s->b->blocks.items;
    if (front[strand] == s->b->first[strand + 1])
        return NULL;
    for (const uint32_t *need = s->needs.items + s->first_need[front[strand]]; *need != UW_NONE; need++)
        if (front[blocks[*need].ops.strand] <= *need)
            return NULL;
    return &blocks[front[strand]];
}

/* Beside `extra`. */
static bool fits(const uw_sweep *s, const uint32_t *front, const uw_block *block) {
    UW_EACH (request, block->semaphores)
        if ((int32_t)front[s->strands + request->resource] + s->extra[request->resource] + request->takes >
            s->b->variant->resources.items[request->resource].capacity)
            return false;
    return true;
}

static void make_block(uw_sweep *s, uint32_t strand) {
    UW_EACH (request, s->b->blocks.items[s->front[strand]].semaphores)
        s->front[s->strands + request->resource] += (uint32_t)request->net;
    s->run[s->length++] = s->front[strand]++;
}

static void make_uncontested_blocks(uw_sweep *s) {
    for (uint32_t before = UW_NONE; before != s->length;) {
        before = s->length;
        for (uint32_t strand = 0; strand < s->strands; strand++)
            for (const uw_block *block; (block = next_in_order(s, s->front, strand)) && !block->contested;)
                make_block(s, strand);
        uw_task_tick(s->pool->task, 2 * (size_t)s->width);
    }
}

static void go_to_start(uw_sweep *s) {
    memset(s->front, 0, s->width * sizeof *s->front);
    memcpy(s->front, s->b->first, s->strands * sizeof *s->front);
    s->length = 0;
    make_uncontested_blocks(s);
}

/* ---- Layers ---- */

static uint32_t classes_at(const layer *l, size_t front) {
    return l->first_class.items[front + 1] - l->first_class.items[front];
}

static uint32_t add_front(uw_sweep *s, layer *l) {
    return uw_intern(s->pool->task, l->fronts, s->front, s->width * sizeof *s->front, NULL);
}

static void extend(uw_sweep *s, layer *from, layer *to) {
    uw_byte_set_clear(to->fronts);
    from->ways.count = from->extensions.count = 0;
    for (size_t f = 0; f < from->fronts->members.count; f++) {
        const uint32_t *front = uw_member_at(from->fronts, f);
        for (uint32_t strand = 0; strand < s->strands; strand++) {
            const uw_block *block = next_in_order(s, front, strand);
            way on = {UW_NONE, (uint32_t)from->extensions.count};
            if (block && fits(s, front, block)) {
                memcpy(s->front, front, s->width * sizeof *front);
                s->length = 0;
                make_block(s, strand);
                make_uncontested_blocks(s);
                on.target = add_front(s, to);
                for (uint32_t i = classes_at(from, f); i > 0; i--)
                    UW_ADD(s->pool, from->extensions, (uint32_t)from->extensions.count);
                uw_task_tick(s->pool->task, classes_at(from, f));
            }
            UW_ADD(s->pool, from->ways, on);
        }
    }
}

static void set_aside(uw_sweep *s, const uw_block *block, int32_t sign) {
    UW_EACH (request, block->semaphores)
        s->extra[request->resource] += sign * request->takes;
}

static void unite_across_squares(uw_sweep *s, const layer *corners, layer *middle) {
    for (size_t f = 0; f < corners->fronts->members.count; f++) {
        const uint32_t *front = uw_member_at(corners->fronts, f);
        const way *ways = corners->ways.items + f * s->strands;
        for (uint32_t a = 0; a < s->strands; a++) {
            if (ways[a].target == UW_NONE)
                continue;
            set_aside(s, &s->b->blocks.items[front[a]], 1);
            for (uint32_t b = a + 1; b < s->strands; b++) {
                if (ways[b].target == UW_NONE || !fits(s, front, &s->b->blocks.items[front[b]]))
                    continue;
                uint32_t ab = middle->ways.items[(size_t)ways[a].target * s->strands + b].first_extension;
                uint32_t ba = middle->ways.items[(size_t)ways[b].target * s->strands + a].first_extension;
                for (uint32_t i = 0; i < classes_at(corners, f); i++)
                    uw_unite(middle->extensions.items,
                             ab + corners->extensions.items[ways[a].first_extension + i],
                             ba + corners->extensions.items[ways[b].first_extension + i]);
                uw_task_tick(s->pool->task, 4 * (size_t)classes_at(corners, f));
            }
            set_aside(s, &s->b->blocks.items[front[a]], -1);
        }
    }
}

/* Any extension of a class will do as its origin. */
static void note_origins(uw_sweep *s, const layer *from, layer *to) {
    size_t count = to->first_class.items[to->fronts->members.count];
    to->first_origin = s->origins.count;
    UW_ROOM(s->pool, s->origins, s->origins.count + count);
    s->origins.count += count;
    for (size_t at = from->ways.count; at-- > 0;) {
        way on = from->ways.items[at];
        size_t f = at / s->strands;
        for (uint32_t i = 0; on.target != UW_NONE && i < classes_at(from, f); i++)
            s->origins.items[to->first_origin + to->first_class.items[on.target] +
                             from->extensions.items[on.first_extension + i]] = (origin){
                (uint32_t)from->first_origin + from->first_class.items[f] + i, (uint32_t)(at % s->strands)};
    }
}

/* A link always leads to an earlier extension, which has its class by then. */
static void number_classes(uw_sweep *s, layer *from, layer *to) {
    size_t fronts = to->fronts->members.count;
    UW_ROOM(s->pool, to->first_class, fronts + 1);
    uint32_t *ends = memset(to->first_class.items, 0, (fronts + 1) * sizeof *ends);
    uint32_t *links = from->extensions.items;
    for (size_t at = 0; at < from->ways.count; at++) {
        way on = from->ways.items[at];
        uint32_t end = on.target == UW_NONE ? 0 : on.first_extension + classes_at(from, at / s->strands);
        for (uint32_t i = on.first_extension; i < end; i++)
            links[i] = links[i] == i ? ends[on.target + 1]++ : links[links[i]];
    }
    for (size_t f = 0; f < fronts; f++)
        ends[f + 1] += ends[f];
    if (s->keeps_runs)
        note_origins(s, from, to);
}

uint32_t uw_sweep_order(uw_sweep *s, const uint32_t *order) {
    learn_order(s, order);
    go_to_start(s);
    layer *current = s->layers;
    uw_byte_set_clear(current->fronts);
    add_front(s, current);
    current->first_class.count = current->first_origin = s->origins.count = 0;
    UW_ADD(s->pool, current->first_class, 0);
    UW_ADD(s->pool, current->first_class, 1);
    UW_ADD(s->pool, s->origins, (origin){0});
    for (uint32_t depth = 0; depth < s->contested; depth++) {
        layer *next = &s->layers[(depth + 1) % 3];
        extend(s, current, next);
        if (!next->fronts->members.count)
            return 0;
        if (depth > 0)
            unite_across_squares(s, &s->layers[(depth + 2) % 3], current);
        number_classes(s, current, next);
        current = next;
    }
    s->first_result = current->first_origin;
    return classes_at(current, 0);
}

const uint32_t *uw_sweep_run(uw_sweep *s, uint32_t class) {
    const origin *at = &s->origins.items[s->first_result + class];
    for (uint32_t i = s->contested; i-- > 0; at = &s->origins.items[at->before])
        s->picks[i] = at->strand;
    go_to_start(s);
    for (uint32_t i = 0; i < s->contested; i++) {
        make_block(s, s->picks[i]);
        make_uncontested_blocks(s);
    }
    return s->run;
}
