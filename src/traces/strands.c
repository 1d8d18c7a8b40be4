#include "traces/strands.h"

#include <inttypes.h>

typedef UW_BUFFER(uw_branch_taken) branch_buffer;

typedef struct {
    uw_pool *pool, *outer;
    const uw_division *division;
    uint64_t turns;
    uw_strands variant;
    branch_buffer *branches; /* followed as far as they go, then extended with first branches */
    const uw_pv_place *loop; /* the last one met */
} unroller;

static void add_op(unroller *u, uw_op op) {
    UW_PUSH(&u->pool->arena, u->variant.ops, op);
}

static uint32_t local_id(unroller *u, uint32_t global) {
    uint32_t *id = &u->division->local_ids[global];
    if (*id >= u->variant.resources.count || u->variant.resources.items[*id].global != global) {
        const uw_variable *lock = u->pool->task->model->globals.items[global];
        *id = u->variant.resources.count;
        UW_PUSH(&u->pool->arena, u->variant.resources,
                (uw_resource){lock->name, (int32_t)lock->capacity, global});
    }
    return *id;
}

static const uw_pv_way *choose(unroller *u, const uw_pv_place *place) {
    if (place->kind == UW_PV_LOOP) {
        uint32_t *made = &u->division->turns_made[place->id];
        bool leaves = *made == u->turns;
        *made = leaves ? 0 : *made + 1;
        u->loop = place;
        return &place->ways.items[leaves];
    }
    if (u->variant.branch_count == u->branches->count)
        UW_ADD(u->outer, *u->branches, (uw_branch_taken){place, 0});
    return &place->ways.items[u->branches->items[u->variant.branch_count++].way];
}

static void check_size(const unroller *u, const uw_pv_place *place) {
    if (u->variant.ops.count + u->variant.moves.count > 2 * UW_MOST_OPS)
        uw_task_refuse(u->pool->task, (u->loop ? u->loop : place)->node->at, "%s more than %d steps",
                       u->loop ? "unrolled, this program has" : "this program has", UW_MOST_OPS);
}

/* Adds the strand that starts at `*place`, and moves that on to the fork or the end that finishes it. */
static uint32_t add_strand(unroller *u, const uw_pv_place **place) {
    uw_strands *v = &u->variant;
    uw_arena *arena = &u->pool->arena;
    const uw_pv_place *at = *place;
    uint32_t first = v->ops.count;
    uw_op op = {.first_move = v->moves.count};
    for (uint32_t move = 0; uw_pv_is_step(at) || uw_pv_is_choice(at);) {
        check_size(u, at);
        if (uw_pv_is_step(at)) {
            UW_PUSH(arena, v->moves, move);
            add_op(u, (uw_op){at, local_id(u, at->resource), at->kind == UW_PV_TAKE ? 1 : -1, op.first_move,
                              op.follows_choice});
            op = (uw_op){.first_move = v->moves.count};
            move = 0;
            at = at->next;
            continue;
        }
        const uw_pv_way *way = choose(u, at);
        move += way->first_move;
        op.follows_choice = !way->takes_step;
        if (way->takes_step) {
            UW_PUSH(arena, v->moves, move);
            move = 0;
        }
        at = way->to;
    }
    op.place = *place = at;
    add_op(u, op);
    UW_PUSH(arena, v->strands,
            (uw_strand){.thread = at->thread,
                        .name_size = (uint32_t)strlen(at->thread->name),
                        .first = first,
                        .end = v->ops.count});
    return v->strands.count - 1;
}

static void connect(unroller *u, uint32_t earlier, uint32_t later) {
    UW_PUSH(&u->pool->arena, u->variant.strands.items[earlier].after, later);
    UW_PUSH(&u->pool->arena, u->variant.strands.items[later].before, earlier);
}

/* Returns the thread's last strand. */
static uint32_t add_thread(unroller *u, const uw_pv_thread *thread, uint32_t parent) {
    const uw_pv_place *place = thread->entry;
    uint32_t strand = add_strand(u, &place);
    if (parent != UW_NONE)
        connect(u, parent, strand);
    while (place->kind == UW_PV_FORK) {
        uint32_t count = place->children.count;
        uint32_t *lasts = UW_ARRAY(u->pool, uint32_t, count);
        for (uint32_t i = 0; i < count; i++)
            lasts[i] = add_thread(u, place->children.items[i], strand);
        place = place->next;
        strand = add_strand(u, &place);
        for (uint32_t i = 0; i < count; i++)
            connect(u, lasts[i], strand);
    }
    return strand;
}

static bool next_branches(branch_buffer *branches) {
    for (; branches->count; branches->count--) {
        uw_branch_taken *last = &branches->items[branches->count - 1];
        if (++last->way < last->place->ways.count)
            return true;
    }
    return false;
}

bool uw_each_variant(uw_task *task, const uw_division *division, const uw_group *group, uint64_t turns,
                     bool (*visit)(void *context, const uw_strands *variant), void *context) {
    enum { SETTING_UP = 1000, PER_OP = 20 };
    uw_pool *outer = uw_pool_open(task);
    branch_buffer branches = {0};
    bool goes_on = true;
    do {
        unroller u = {uw_pool_open(task), outer, division, turns, .branches = &branches};
        UW_EACH (thread, *group)
            add_thread(&u, *thread, UW_NONE);
        add_op(&u, (uw_op){.first_move = u.variant.moves.count});
        u.variant.ops.count--;
        u.variant.branches = branches.items;
        uw_task_tick(task, SETTING_UP + PER_OP * (size_t)u.variant.ops.count);
        goes_on = visit(context, &u.variant);
        uw_pool_close(u.pool);
    } while (goes_on && next_branches(&branches));
    uw_pool_close(outer);
    return goes_on;
}

const char *uw_branches_text(uw_arena *arena, const uw_strands *variant) {
    uw_text text = {.arena = arena};
    for (size_t i = 0; i < variant->branch_count; i++) {
        uw_place place = uw_position_place(arena, variant->branches[i].place->node->at);
        uw_text_add(&text, uw_format(arena, "%sbranch %" PRIu32 " at %" PRIu32 ":%" PRIu32, i ? ", " : "",
                                     variant->branches[i].way + 1, place.line, place.column));
    }
    return uw_text_string(&text);
}

/* ---- Groups ---- */

static bool only_forks(const uw_pv_thread *thread) {
    return thread->entry->kind == UW_PV_FORK && thread->entry->next->kind == UW_PV_END;
}

uw_division *uw_find_groups(uw_pool *pool, const uw_skeleton *skeleton) {
    uint32_t count = skeleton->threads.count;
    uint32_t resources = pool->task->model->globals.count;
    uw_division *d = UW_NEW(&pool->arena, uw_division);
    *d = (uw_division){.skeleton = skeleton,
                       .group_of = UW_ARRAY(pool, uint32_t, count),
                       .turns_made = UW_ARRAY(pool, uint32_t, skeleton->places.count),
                       .local_ids = UW_ARRAY(pool, uint32_t, resources)};
    UW_PUSH(&pool->arena, d->whole, skeleton->threads.items[0]);

    uint32_t *links = uw_new_sets(&pool->arena, count + resources);
    for (uint32_t i = 0; i < count; i++) {
        const uw_pv_thread *thread = skeleton->threads.items[i];
        if (thread->fork && d->group_of[thread->fork->thread->id] != UW_NONE)
            uw_unite(links, i, thread->fork->thread->id);
        else if (only_forks(thread))
            d->group_of[i] = UW_NONE;
    }
    UW_EACH (place, skeleton->places)
        if (uw_pv_is_step(*place))
            uw_unite(links, (*place)->thread->id, count + (*place)->resource);

    for (uint32_t i = 0; i < count; i++) {
        const uw_pv_thread *thread = skeleton->threads.items[i];
        if (d->group_of[i] == UW_NONE)
            continue;
        uint32_t leader = uw_leader(links, i);
        d->group_of[i] = leader == i ? d->groups.count : d->group_of[leader];
        if (leader == i)
            UW_PUSH(&pool->arena, d->groups, (uw_group){0});
        if (!thread->fork || d->group_of[thread->fork->thread->id] == UW_NONE)
            UW_PUSH(&pool->arena, d->groups.items[d->group_of[i]], thread);
    }
    return d;
}
