/* Here an act is known by its index plus one, so that 0 is none. */
#include "explain/causes.h"

enum { READERS_SEARCHED = 16, MOST_ITEMS_LINKED = 64, LINKS_SEARCHED = 8 };

typedef struct uw_reader {
    uint64_t thread;
    uint32_t act;
    struct uw_reader *next;
} reader;

typedef struct {
    uint32_t writer;
    uint32_t source;     /* whose value it holds: a silent write only passes one on */
    uint32_t written_in; /* the life of its frame, as the act that began it */
    reader *readers;     /* since the write: each thread's last */
    /* Of a channel or queue. Plain puts and takes commute with each other, so they are not its writers. */
    uw_id_list items; /* who put each in */
    uw_id_list takes; /* since the write */
    uint32_t last_put;
} location;

typedef struct uw_thread_past {
    uw_id_list before; /* what its next step comes after */
    uint32_t last;
    bool is_handed_on; /* to threads that it has started and will join */
} thread_past;

typedef struct {
    uint32_t born;
    uint32_t decided_by; /* its start */
    uint32_t source;     /* of its first values */
} frame_past;

/* The act being added. */
typedef struct {
    uw_causes *c;
    const uw_footprint *footprint;
    uint32_t act, first_link;
    uint32_t silent_source;
    bool only_looks, is_plain;
} adding;

static void *record_for(uw_causes *c, uw_map *map, uint64_t key, size_t size) {
    uw_entry *entry = uw_map_at(c->arena, map, key);
    if (!entry->pointer)
        entry->pointer = uw_alloc(c->arena, 1, size);
    return entry->pointer;
}

static frame_past *frame_for(uw_causes *c, uint64_t area) {
    return record_for(c, &c->frames, area, sizeof(frame_past));
}

static thread_past *thread_for(uw_causes *c, uint64_t key) {
    thread_past *thread = record_for(c, &c->threads, key, sizeof *thread);
    if (c->threads.count > c->thread_list.count)
        UW_PUSH(c->arena, c->thread_list, thread);
    return thread;
}

/* Control implies no conflict, though it gives the order: races are sought among the conflicts. */
static bool implies(uw_link_kind known, uw_link_kind kind) {
    if (kind == UW_LINK_OVERWRITE)
        return known != UW_LINK_ORDER && known != UW_LINK_BRANCH && known != UW_LINK_SKIP;
    return known == kind || (known == UW_LINK_VALUE && kind == UW_LINK_ENABLE);
}

static void link_to(const adding *a, uint32_t act, uw_link_kind kind) {
    uw_causes *c = a->c;
    if (!act || act == a->act)
        return;
    for (uint32_t i = c->links.count; i > a->first_link && i + LINKS_SEARCHED > c->links.count; i--) {
        uw_dependence known = c->links.items[i - 1];
        if (known.act == act - 1 && implies(known.kind, kind))
            return;
    }
    if (c->links.count == INT32_MAX)
        uw_arena_escape(c->arena);
    UW_PUSH(c->arena, c->links, (uw_dependence){(act - 1) & (UW_MOST_ACTS * 2 - 1), kind & 7});
}

/* ---- Locations ---- */

static void note_reader(const adding *a, location *at) {
    uw_causes *c = a->c;
    reader *found = at->readers;
    for (unsigned searched = 1; found && found->thread != a->footprint->thread; searched++)
        found = searched < READERS_SEARCHED ? found->next : NULL;
    if (!found) {
        found = c->spare_readers ? c->spare_readers : UW_NEW(c->arena, reader);
        c->spare_readers = found->next;
        found->next = at->readers;
        at->readers = found;
    }
    found->thread = a->footprint->thread;
    found->act = a->act;
}

static uint32_t take_before(const location *at, uint32_t back) {
    return back && back <= at->takes.count ? at->takes.items[at->takes.count - back] : 0;
}

static void link_to_changes(const adding *a, const location *at, uw_link_kind kind) {
    link_to(a, at->writer, kind);
    link_to(a, at->last_put, kind);
    link_to(a, take_before(at, 1), kind);
}

static void note_writer(const adding *a, location *at) {
    link_to_changes(a, at, UW_LINK_OVERWRITE);
    at->last_put = at->takes.count = 0;
    while (at->readers) {
        reader *first = at->readers;
        link_to(a, first->act, UW_LINK_OVERWRITE);
        at->readers = first->next;
        first->next = a->c->spare_readers;
        a->c->spare_readers = first;
    }
    at->writer = at->source = a->act;
}

/* The items that it held from the start were put in by nobody. */
static void move_item(const adding *a, location *at, const uw_access *access) {
    uw_id_list *items = &at->items;
    items->count = items->count < access->length ? items->count : access->length;
    while (items->count < access->length)
        UW_PUSH(a->c->arena, *items, 0);
    size_t after = (size_t)(access->length - access->position) * sizeof(uint32_t);
    if (access->kind == UW_TAKES) {
        link_to(a, items->items[access->position], UW_LINK_VALUE);
        if (access->position) {
            memmove(items->items + access->position, items->items + access->position + 1,
                    after - sizeof(uint32_t));
        } else {
            items->items++;
            items->capacity--;
        }
        items->count--;
    } else {
        UW_PUSH(a->c->arena, *items, 0);
        memmove(items->items + access->position + 1, items->items + access->position, after);
        items->items[access->position] = a->act;
    }
}

/* A put comes after the last put, and after the take that made room for it; a take comes after the last take.
 */
static void move_item_plainly(const adding *a, location *at, const uw_access *access) {
    link_to(a, at->writer, UW_LINK_ENABLE);
    for (const reader *r = at->readers; r; r = r->next)
        link_to(a, r->act, UW_LINK_OVERWRITE);
    link_to(a, access->kind == UW_PUTS ? at->last_put : take_before(at, 1), UW_LINK_ENABLE);
    move_item(a, at, access);
    at->source = a->act;
    if (access->kind == UW_TAKES) {
        UW_PUSH(a->c->arena, at->takes, a->act);
        return;
    }
    link_to(a, take_before(at, access->capacity ? access->capacity - access->length : 0), UW_LINK_ENABLE);
    at->last_put = a->act;
}

static bool measures(const uw_expr *part, void *context) {
    (void)context;
    return part->kind >= UW_EXPR_LENGTH && part->kind <= UW_EXPR_POLL;
}

/* Whether it puts at the back or takes from the front, and in no other way looks at a channel or queue. */
static bool is_plain(const uw_footprint *f, const uw_edge *edge) {
    const uw_action *action = edge && f->point ? uw_edge_action(edge) : NULL;
    if (!action || action->sorted || action->anywhere || edge->unit->provided || edge->unit->deterministic ||
        f->held ||
        f->point->options.items[f->point->options.count - 1].tier != f->point->options.items[0].tier ||
        edge->keeps_control)
        return false;
    UW_EACH (argument, action->arguments)
        if (uw_expr_find(*argument, measures, NULL))
            return false;
    return (action->kind == UW_DO_SEND || action->kind == UW_DO_RECEIVE ||
            (action->kind >= UW_DO_APPEND && action->kind <= UW_DO_START)) &&
           !uw_expr_find(action->target, measures, NULL) && !uw_expr_find(action->value, measures, NULL);
}

/* The last tests since the value was written that could have led to another write of it. */
static void link_skips(const adding *a, const uw_access *access, uint32_t source) {
    const uw_causes *c = a->c;
    const uw_variable *variable = uw_variable_at(c->player->machine.program, access->unit, access->offset);
    for (uint32_t i = 0; variable && i < c->control->guarding.of[variable->id].count; i++) {
        uint32_t point = c->control->guarding.of[variable->id].items[i];
        bool is_own = variable->owner == c->player->machine.program->model->points.items[point]->unit;
        uint64_t test = is_own ? uw_map_get(&c->branches, access->area + point).number
                               : uw_map_get(&c->last_tests, point).number;
        if (test >> 32 == (uint32_t)test && (uint32_t)test > source)
            link_to(a, (uint32_t)test, UW_LINK_SKIP);
    }
}

/* Whether the step looks at the location only to see that it can go ahead and change it. */
static bool is_gate(const adding *a, const uw_access *access, const uw_edge *edge) {
    uw_action_kind kind = edge ? uw_edge_action(edge)->kind : UW_DO_NOTHING;
    bool is_lock = kind == UW_DO_ACQUIRE || kind == UW_DO_RELEASE;
    UW_EACH (other, a->footprint->accesses)
        if (other->key == access->key &&
            (other->kind == UW_PUTS || other->kind == UW_TAKES || (is_lock && other->kind == UW_WRITES)))
            return true;
    return false;
}

static void link_value(const adding *a, const location *at, const uw_access *access, uint32_t source) {
    link_to(a, source, UW_LINK_VALUE);
    for (uint32_t i = 0; i < at->items.count && i < MOST_ITEMS_LINKED; i++)
        link_to(a, at->items.items[i], UW_LINK_VALUE);
    if (a->c->links_skips)
        link_skips(a, access, source);
}

static void add_access(adding *a, const uw_access *access, const uw_edge *edge) {
    enum { MOST_SEARCHED = 256 };
    location *at = record_for(a->c, &a->c->locations, access->key, sizeof *at);
    const frame_past *frame = access->area ? frame_for(a->c, access->area) : &(frame_past){0};
    uint32_t source = at->written_in == frame->born ? at->source : frame->source;
    if (access->kind != UW_READS)
        at->written_in = frame->born;
    if (access->silent) {
        if (access->kind == UW_READS)
            a->silent_source = source;
        else
            at->source = a->silent_source;
    } else if (access->kind == UW_READS) {
        bool gates = a->footprint->accesses.count <= MOST_SEARCHED && is_gate(a, access, edge);
        if (gates && a->is_plain)
            return;
        if (access->is_data && !gates &&
            !(edge && !edge->target)) /* A process's removal only waits its turn. */
            link_value(a, at, access, source);
        link_to_changes(a, at, UW_LINK_ENABLE);
        if (!a->only_looks)
            note_reader(a, at);
    } else if (access->kind != UW_WRITES && a->is_plain) {
        move_item_plainly(a, at, access);
    } else {
        if (access->kind != UW_WRITES) {
            link_to_changes(a, at, UW_LINK_ENABLE);
            move_item(a, at, access);
        }
        note_writer(a, at);
    }
}

/* ---- Threads and frames ---- */

static void hand_over(uw_causes *c, uint64_t from, uint64_t to) {
    const thread_past *giver = thread_for(c, from);
    thread_past *taker = thread_for(c, to);
    if (from != to && taker->is_handed_on)
        taker->before.count = 0;
    taker->is_handed_on &= from == to;
    for (uint32_t i = 0; from != to && i < giver->before.count; i++) {
        bool is_known = false;
        for (uint32_t j = taker->before.count; j > 0 && j + LINKS_SEARCHED > taker->before.count; j--)
            is_known |= taker->before.items[j - 1] == giver->before.items[i];
        if (!is_known)
            UW_PUSH(c->arena, taker->before, giver->before.items[i]);
    }
}

static uint32_t decider_of(const adding *a, uint64_t area, const uw_point *point) {
    const frame_past *frame = frame_for(a->c, area);
    uint64_t latest = 0;
    UW_EACH (decider, a->c->control->deciders.of[point->id]) {
        uint64_t entry = uw_map_get(&a->c->branches, area + *decider).number;
        latest = entry > latest ? entry : latest;
    }
    return latest >> 32 > frame->born ? (uint32_t)latest : frame->decided_by;
}

static void begin_frame(const adding *a, const uw_access *begin) {
    uw_causes *c = a->c;
    uint32_t decided_by = begin->silent ? decider_of(a, begin->other_area, begin->other_point) : a->act;
    *frame_for(c, begin->area) =
        (frame_past){.born = a->act, .decided_by = decided_by, .source = begin->silent ? 0 : a->act};
    if (begin->key != begin->other) /* The last thread of that name has been joined or removed already. */
        thread_for(c, begin->key)->before.count = 0;
    hand_over(c, begin->other, begin->key);
    if (begin->key != begin->other && begin->silent)
        thread_for(c, begin->other)->is_handed_on = true;
}

static void end_frame(const adding *a, const uw_access *end) {
    /* A parent that goes on starting threads has numbered them by which were still there. */
    if (end->key != end->other && end->other_point->options.count > 1)
        link_to(a, thread_for(a->c, end->other)->last, UW_LINK_OVERWRITE);
    hand_over(a->c, end->key, end->other);
}

/* The branches map holds the step that was last taken at a point, above the act that decided the way. */
static void add_mover(const adding *a, uint64_t thread, uint64_t area, const uw_point *point,
                      const uw_edge *edge) {
    uw_causes *c = a->c;
    thread_past *past = thread_for(c, thread);
    UW_EACH (before, past->before)
        link_to(a, *before, UW_LINK_ORDER);
    uint32_t decider = point ? decider_of(a, area, point) : 0;
    link_to(a, decider, UW_LINK_BRANCH);
    if (a->only_looks)
        return;
    past->last = a->act;
    past->before.count = 0;
    UW_PUSH(c->arena, past->before, a->act);
    if (!point || !c->control->is_decider[point->id])
        return;
    uint64_t test = (uint64_t)a->act << 32 | (uw_edge_decides(edge) ? a->act : decider);
    uw_map_at(c->arena, &c->branches, area + point->id)->number = test;
    if (c->links_skips)
        uw_map_at(c->arena, &c->last_tests, point->id)->number = test;
}

static void add_accesses(adding *a, size_t first, size_t end, const uw_edge *edge) {
    for (size_t i = first; i < end; i++) {
        const uw_access *access = &a->footprint->accesses.items[i];
        if (access->kind == UW_BEGINS)
            begin_frame(a, access);
        else if (access->kind == UW_ENDS)
            end_frame(a, access);
        else
            add_access(a, access, edge);
    }
}

static void add_footprint(uw_causes *c, const uw_edge *edge, const uw_edge *partner_edge, bool only_looks) {
    const uw_footprint *f = &c->player->tracer.footprint;
    adding a = {c, f, c->acts.count + 1, c->links.count, 0, only_looks, is_plain(f, edge)};
    add_accesses(&a, 0, f->picked, edge);
    if (f->thread)
        add_mover(&a, f->thread, f->area, f->point, edge);
    /* A silent choice is made with this step, for every thread that it starts. */
    for (size_t i = 0; i < f->picked; i++)
        if (f->accesses.items[i].kind == UW_BEGINS)
            hand_over(c, f->thread, f->accesses.items[i].key);
    if (f->partner)
        add_mover(&a, f->partner, f->partner_area, f->partner_point, partner_edge);
    link_to(&a, c->last_seeing_all, UW_LINK_OVERWRITE);
    for (uint32_t i = 0; f->sees_all && i < c->thread_list.count; i++)
        UW_EACH (last, c->thread_list.items[i]->before)
            link_to(&a, *last, UW_LINK_STOPPED);
    if (f->sees_all && !only_looks)
        c->last_seeing_all = a.act;
    add_accesses(&a, f->picked, f->accesses.count, edge);
    UW_PUSH(c->arena, c->acts, (uw_linked_act){c->links.count & INT32_MAX, f->held});
}

void uw_link_played(uw_causes *c, uw_act act) {
    uw_edge *const *edges = c->player->machine.program->model->edges.items;
    const uw_act_detail *detail = &c->player->cast->details.items[act.detail];
    add_footprint(c, uw_is_edit(act) ? NULL : edges[act.edge],
                  detail->partner == UW_NOBODY ? NULL : edges[detail->partner_edge], false);
}

void uw_link_acts(uw_causes *c, uw_acts acts) {
    uw_player_restart(c->player);
    c->player->traces = true;
    UW_EACH (act, acts) {
        uw_play_again(c->player, *act);
        uw_link_played(c, *act);
    }
}

void uw_link_guards(uw_causes *c, uint32_t frame) {
    if (!uw_trace_guards(&c->player->tracer, frame))
        uw_arena_escape(c->arena);
    add_footprint(c, NULL, NULL, true);
}

static bool is_temporal(const uw_expr *part, void *context) {
    (void)context;
    return part->kind >= UW_EXPR_ALWAYS;
}

static void trace_atoms(uw_causes *c, const uw_expr *expr, uint32_t frame) {
    if (uw_expr_find(expr, is_temporal, NULL)) {
        trace_atoms(c, expr->left, frame);
        trace_atoms(c, expr->right, frame);
    } else if (expr && !uw_trace_reads(&c->player->tracer, c->arena, expr, frame)) {
        uw_arena_escape(c->arena);
    }
}

void uw_link_expression(uw_causes *c, const uw_expr *expr, uint32_t frame) {
    uw_trace_nothing(&c->player->tracer);
    trace_atoms(c, expr, frame);
    add_footprint(c, NULL, NULL, true);
}

/* ---- Closures ---- */

uint32_t uw_group_start(const uw_causes *c, uint32_t act) {
    while (act && c->acts.items[act].held)
        act--;
    return act;
}

uint32_t uw_group_end(const uw_causes *c, uint32_t act) {
    do
        act++;
    while (act < c->acts.count && c->acts.items[act].held);
    return act;
}

void uw_mark_causes(const uw_causes *c, bool *marked, unsigned kinds, bool whole_groups) {
    for (uint32_t end = c->acts.count; end;) {
        uint32_t start = uw_group_start(c, end - 1);
        bool is_marked = whole_groups && memchr(marked + start, true, end - start);
        while (end > start) {
            end--;
            marked[end] |= is_marked;
            uw_link_span links = uw_links_of(c, end);
            for (uint32_t i = 0; marked[end] && i < links.count; i++)
                marked[links.items[i].act] |= kinds >> links.items[i].kind & 1;
        }
    }
}

void uw_mark_effects(const uw_causes *c, bool *marked, uint32_t first, uint32_t end) {
    while (first < end) {
        uint32_t after = uw_group_end(c, first);
        bool depends = false;
        after = after < end ? after : end;
        for (uint32_t act = first; act < after; act++) {
            uw_link_span links = uw_links_of(c, act);
            depends |= marked[act];
            UW_EACH (link, links)
                depends |= marked[link->act];
        }
        memset(marked + first, depends, after - first);
        first = after;
    }
}
