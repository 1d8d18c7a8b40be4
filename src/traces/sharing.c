#include "traces/sharing.h"

#include "traces/futures.h"

/* A point from which a thread has touched a location. */
typedef struct {
    uint32_t point, next;
    bool changes;
} visit;

/* A thread that has touched a location. */
typedef struct {
    uint64_t thread;
    uint32_t first_visit, next;
} visitor;

typedef struct {
    uint32_t first_visitor;
    bool readers_matter, writers_matter; /* some decision depends on who they are */
} location;

typedef struct {
    uint64_t lock, thread;
} holding;

/* A frame of the state at hand. */
typedef struct {
    uint64_t thread;
    uint32_t point, transitions;
    uint32_t first_rival, end_rival; /* in `rivals`, once `is_known` */
    bool is_known, needs_everyone;
} member;

/* A read by a guard within an atomic section. No transition's footprint has it if the option is closed. */
typedef struct {
    uint32_t frame;
    uw_access access;
} inner_read;

struct uw_sharing {
    uw_pool *pool;
    uw_futures futures;
    uw_byte_set *keys, *visit_keys, *holder_lists;
    UW_BUFFER(location) locations;
    UW_BUFFER(visitor) visitors;
    UW_BUFFER(visit) visits;
    UW_BUFFER(holding) holdings;
    bool someone_sees_all, has_odd_locking;
    bool has_reduced, has_trusted_locks, was_misled;

    UW_BUFFER(member) members;
    UW_BUFFER(inner_read) inner_reads;
    uw_indices rivals, chosen;
    UW_BUFFER(bool) is_rival, is_chosen; /* by frame */
};

uw_sharing *uw_sharing_new(uw_pool *pool) {
    uw_sharing *sharing = UW_NEW(&pool->arena, uw_sharing);
    *sharing = (uw_sharing){.pool = pool,
                            .futures = uw_find_futures(pool),
                            .keys = uw_pool_set(pool),
                            .visit_keys = uw_pool_set(pool),
                            .holder_lists = uw_pool_set(pool)};
    uw_intern(pool->task, sharing->holder_lists, "", 0, NULL);
    return sharing;
}

/* ---- Learning ---- */

static location *location_of(uw_sharing *sharing, uint64_t key) {
    bool is_new = false;
    uint32_t index = uw_intern(sharing->pool->task, sharing->keys, &key, sizeof key, &is_new);
    if (is_new)
        UW_ADD(sharing->pool, sharing->locations, (location){.first_visitor = UW_NONE});
    return &sharing->locations.items[index];
}

static bool counts(const uw_access *access) {
    return !access->silent && access->kind < UW_BEGINS;
}

static visitor *visitor_of(uw_sharing *sharing, location *place, uint64_t thread) {
    for (uint32_t i = place->first_visitor; i != UW_NONE; i = sharing->visitors.items[i].next) {
        if (sharing->visitors.items[i].thread == thread)
            return &sharing->visitors.items[i];
        uw_task_tick(sharing->pool->task, 0);
    }
    UW_ADD(sharing->pool, sharing->visitors, (visitor){thread, UW_NONE, place->first_visitor});
    place->first_visitor = (uint32_t)sharing->visitors.count - 1;
    return &sharing->visitors.items[place->first_visitor];
}

static void note_access(uw_sharing *sharing, const uw_access *access, uint64_t thread, uint32_t point) {
    bool changes = uw_access_changes(access);
    bool is_new = false;
    uint64_t key[] = {access->key, thread, point};
    uint32_t index = uw_intern(sharing->pool->task, sharing->visit_keys, key, sizeof key, &is_new);
    if (!is_new && sharing->visits.items[index].changes >= changes)
        return;
    location *place = location_of(sharing, access->key);
    if (is_new) {
        visitor *who = visitor_of(sharing, place, thread);
        UW_ADD(sharing->pool, sharing->visits, (visit){.point = point, .next = who->first_visit});
        who->first_visit = index;
    }
    sharing->visits.items[index].changes = changes;
    sharing->was_misled |= changes ? place->writers_matter : place->readers_matter;
}

void uw_sharing_note(uw_sharing *sharing, const uw_footprint *footprint, const uw_point *point) {
    sharing->was_misled |= footprint->sees_all && !sharing->someone_sees_all && sharing->has_reduced;
    sharing->someone_sees_all |= footprint->sees_all;
    UW_EACH (access, footprint->accesses)
        if (counts(access))
            note_access(sharing, access, footprint->thread, point->id);
}

static const uw_footprint *guards_of(uw_stepper *s, uint32_t frame) {
    if (!uw_trace_guards(&s->tracer, frame))
        uw_stepper_check_fault(s);
    return &s->tracer.footprint;
}

void uw_sharing_note_guards(uw_sharing *sharing, uw_stepper *s) {
    const uw_machine *m = &s->machine;
    UW_ROOM(sharing->pool, sharing->members, m->frames.count);
    sharing->members.count = m->frames.count;
    sharing->inner_reads.count = 0;
    for (uint32_t frame = 0; frame < m->frames.count && !sharing->someone_sees_all; frame++) {
        const uw_footprint *guards = guards_of(s, frame);
        const uw_point *point = uw_stand_of(m, frame)->point;
        uw_sharing_note(sharing, guards, point);
        sharing->members.items[frame] = (member){.thread = guards->thread, .point = point->id};
    }
}

void uw_sharing_note_inner_guards(uw_sharing *sharing, uw_stepper *s, uint32_t frame) {
    if (sharing->someone_sees_all)
        return;
    const uw_footprint *guards = guards_of(s, s->machine.holder);
    uw_sharing_note(sharing, guards, uw_stand_of(&s->machine, s->machine.holder)->point);
    UW_EACH (access, guards->accesses)
        if (counts(access))
            UW_ADD(sharing->pool, sharing->inner_reads, (inner_read){frame, *access});
}

bool uw_sharing_was_misled(uw_sharing *sharing) {
    bool was_misled = sharing->was_misled;
    sharing->was_misled = sharing->has_reduced = sharing->has_trusted_locks = false;
    UW_EACH (place, sharing->locations)
        place->readers_matter = place->writers_matter = false;
    return was_misled;
}

/* ---- Mutexes ---- */

static const uw_action *action_of(const uw_stepper *s, uint32_t piece) {
    return uw_edge_action(s->facts.items[s->pieces.items[piece].spelling.letter].edge);
}

/* The key of the mutex that the piece takes or releases, or 0. */
static uint64_t mutex_of(const uw_stepper *s, uint32_t piece) {
    const uw_action *action = action_of(s, piece);
    if ((action->kind != UW_DO_ACQUIRE && action->kind != UW_DO_RELEASE) ||
        uw_place_variable(action->target)->capacity != 1)
        return 0;
    uw_footprint footprint = uw_piece_footprint(s, piece);
    UW_EACH (access, footprint.accesses)
        if (access->kind == UW_WRITES && !access->silent)
            return access->key;
    return 0;
}

/* The list is kept in order. Returns false if the thread releases what it does not hold. */
static bool change_holding(uw_sharing *sharing, holding changed, bool takes) {
    UW_ROOM(sharing->pool, sharing->holdings, sharing->holdings.count + 1);
    holding *at = sharing->holdings.items;
    holding *end = at + sharing->holdings.count;
    while (at < end && at->lock < changed.lock)
        at++;
    if (takes) {
        memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
        *at = changed;
        sharing->holdings.count++;
        return true;
    }
    if (at == end || at->lock != changed.lock || at->thread != changed.thread)
        return false;
    memmove(at, at + 1, (size_t)(end - at - 1) * sizeof *at);
    sharing->holdings.count--;
    return true;
}

uint32_t uw_holders_after(uw_sharing *sharing, const uw_stepper *s, uint32_t holders,
                          const uw_transition *t) {
    bool is_odd = false;
    for (uint32_t p = t->last_piece; p != UW_NONE && !sharing->has_odd_locking;
         p = s->pieces.items[p].previous) {
        uw_action_kind kind = action_of(s, p)->kind;
        if (kind != UW_DO_ACQUIRE && kind != UW_DO_RELEASE)
            continue;
        holding changed = {mutex_of(s, p), s->pieces.items[p].footprint.thread};
        is_odd |= s->pieces.items[p].previous != UW_NONE || t->failure != UW_OK;
        if (!changed.lock || is_odd)
            continue;
        size_t size = sharing->holder_lists->members.items[holders].size;
        UW_ROOM(sharing->pool, sharing->holdings, size / sizeof changed + 1);
        memcpy(sharing->holdings.items, uw_member_at(sharing->holder_lists, holders), size);
        sharing->holdings.count = size / sizeof changed;
        is_odd = !change_holding(sharing, changed, kind == UW_DO_ACQUIRE);
        holders = uw_intern(sharing->pool->task, sharing->holder_lists, sharing->holdings.items,
                            sharing->holdings.count * sizeof changed, NULL);
    }
    sharing->was_misled |= is_odd && sharing->has_trusted_locks;
    sharing->has_odd_locking |= is_odd;
    return sharing->has_odd_locking ? 0 : holders;
}

/* ---- Rivals: the frames that might touch what a frame's next step does, before it ---- */

/* Whether `other` can do nothing until `frame` has moved. A loop over a queue goes on beside its threads. */
static bool waits_for(const uw_machine *m, uint32_t other, uint32_t frame) {
    if (other >= frame || uw_subtree_end(m, other) <= frame)
        return false;
    UW_EACH (option, uw_stand_of(m, other)->point->options)
        if (uw_edge_action(option->edge)->kind == UW_DO_START)
            return false;
    return true;
}

/* A frame that has children is held up by them, so they come too. */
static void add_rival(uw_sharing *sharing, const uw_machine *m, uint32_t rival) {
    for (uint32_t frame = rival, end = uw_subtree_end(m, rival); frame < end; frame++) {
        if (!sharing->is_rival.items[frame])
            UW_ADD(sharing->pool, sharing->rivals, frame);
        sharing->is_rival.items[frame] = true;
    }
}

/* Whether one of `ways` leads from `point` to a visit that conflicts with the access. */
static bool may_visit(uw_sharing *sharing, const visitor *who, uint32_t point, unsigned ways,
                      const uw_access *access) {
    for (uint32_t i = who->first_visit; i != UW_NONE; i = sharing->visits.items[i].next) {
        const visit *v = &sharing->visits.items[i];
        if ((v->changes || uw_access_changes(access)) &&
            uw_ways_between(&sharing->futures, point, v->point) & ways)
            return true;
        uw_task_tick(sharing->pool->task, 1);
    }
    return false;
}

static void find_rivals_for(uw_sharing *sharing, const uw_machine *m, uint32_t frame,
                            const uw_access *access) {
    const location *place = location_of(sharing, access->key);
    for (uint32_t i = place->first_visitor; i != UW_NONE; i = sharing->visitors.items[i].next) {
        const visitor *who = &sharing->visitors.items[i];
        for (uint32_t other = 0; other < sharing->members.count; other++) {
            const member *candidate = &sharing->members.items[other];
            bool is_named = candidate->thread == who->thread;
            if ((is_named || sharing->futures.starts_threads[candidate->point]) && other != frame &&
                !sharing->is_rival.items[other] && !waits_for(m, other, frame) &&
                may_visit(sharing, who, candidate->point, UW_BY_NEW_THREAD | (is_named ? UW_BY_ITSELF : 0),
                          access))
                add_rival(sharing, m, other);
        }
        uw_task_tick(sharing->pool->task, sharing->members.count);
    }
}

static void rely_on(uw_sharing *sharing, const uw_machine *m, uint32_t frame, const uw_access *access) {
    (void)m, (void)frame;
    location *place = location_of(sharing, access->key);
    place->writers_matter = true;
    place->readers_matter |= uw_access_changes(access);
}

typedef void access_handler(uw_sharing *sharing, const uw_machine *m, uint32_t frame,
                            const uw_access *access);

static void handle_all(uw_sharing *sharing, const uw_stepper *s, uint32_t frame,
                       const uw_footprint *footprint, uint64_t except, access_handler *handle) {
    UW_EACH (access, footprint->accesses)
        if (counts(access) && access->key != except)
            handle(sharing, &s->machine, frame, access);
}

/* Returns false if the frame's next step concerns every thread: it fails, or may be a rendezvous. */
static bool handle_next_accesses(uw_sharing *sharing, uw_stepper *s, uint32_t frame, access_handler *handle) {
    UW_EACH (option, uw_stand_of(&s->machine, frame)->point->options) {
        uw_action_kind kind = uw_edge_action(option->edge)->kind;
        if (s->machine.program->model->has_rendezvous &&
            (kind == UW_DO_SEND || kind == UW_DO_RECEIVE || kind == UW_DO_SEQUENCE))
            return false;
    }
    uint64_t released = 0;
    UW_EACH (t, s->transitions) {
        for (uint32_t p = t->last_piece; t->frame == frame && p != UW_NONE; p = s->pieces.items[p].previous) {
            uw_footprint footprint = uw_piece_footprint(s, p);
            if (t->failure != UW_OK || footprint.partner)
                return false;
            if (!sharing->has_odd_locking && s->pieces.items[p].previous == UW_NONE &&
                action_of(s, p)->kind == UW_DO_RELEASE)
                released = mutex_of(s, p);
            handle_all(sharing, s, frame, &footprint, released, handle);
        }
    }
    sharing->has_trusted_locks |= released && handle == rely_on;
    handle_all(sharing, s, frame, guards_of(s, frame), released, handle);
    UW_EACH (read, sharing->inner_reads)
        if (read->frame == frame)
            handle(sharing, &s->machine, frame, &read->access);
    return true;
}

static const member *learn_rivals(uw_sharing *sharing, uw_stepper *s, uint32_t frame) {
    member *it = &sharing->members.items[frame];
    if (!it->is_known) {
        it->is_known = true;
        it->first_rival = (uint32_t)sharing->rivals.count;
        memset(sharing->is_rival.items, 0, sharing->members.count);
        add_rival(sharing, &s->machine, frame);
        it->needs_everyone = !handle_next_accesses(sharing, s, frame, find_rivals_for);
        it->end_rival = (uint32_t)sharing->rivals.count;
    }
    return it;
}

/* Chooses the frame, its rivals, theirs and so on. Returns how many transitions they have, or `most`. */
static size_t choose_around(uw_sharing *sharing, uw_stepper *s, uint32_t seed, size_t most) {
    size_t transitions = 0;
    memset(sharing->is_chosen.items, 0, sharing->members.count);
    sharing->is_chosen.items[seed] = true;
    sharing->chosen.count = 0;
    UW_ADD(sharing->pool, sharing->chosen, seed);
    for (size_t i = 0; i < sharing->chosen.count; i++) {
        const member *it = learn_rivals(sharing, s, sharing->chosen.items[i]);
        if (it->needs_everyone || (transitions += it->transitions) >= most)
            return most;
        for (uint32_t r = it->first_rival; r < it->end_rival; r++) {
            uint32_t rival = sharing->rivals.items[r];
            if (!sharing->is_chosen.items[rival])
                UW_ADD(sharing->pool, sharing->chosen, rival);
            sharing->is_chosen.items[rival] = true;
        }
        uw_task_tick(sharing->pool->task, it->end_rival - it->first_rival);
    }
    return transitions;
}

const bool *uw_find_movers(uw_sharing *sharing, uw_stepper *s) {
    if (sharing->someone_sees_all || s->is_endless)
        return NULL;
    UW_ROOM(sharing->pool, sharing->is_rival, sharing->members.count);
    UW_ROOM(sharing->pool, sharing->is_chosen, sharing->members.count);
    sharing->rivals.count = 0;
    UW_EACH (t, s->transitions)
        sharing->members.items[t->frame].transitions++;
    size_t fewest = s->transitions.count;
    uint32_t best = UW_NONE;
    for (uint32_t frame = 0; frame < sharing->members.count; frame++) {
        uint32_t own = sharing->members.items[frame].transitions;
        size_t transitions = own && own < fewest ? choose_around(sharing, s, frame, fewest) : fewest;
        best = transitions < fewest ? frame : best;
        fewest = transitions;
    }
    if (best == UW_NONE)
        return NULL;
    choose_around(sharing, s, best, SIZE_MAX);
    UW_EACH (frame, sharing->chosen)
        handle_next_accesses(sharing, s, *frame, rely_on);
    sharing->has_reduced = true;
    return sharing->is_chosen.items;
}
