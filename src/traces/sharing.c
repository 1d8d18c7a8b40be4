/* A thread whose next steps touch nothing that another thread ever touches need not be interleaved.
 *
 * What other threads "ever" touch is learnt during the search itself, guards that stay closed included. If an
 * access turns up that an earlier decision had ruled out, the search is made again. A search that needs no
 * such correction has missed nothing, provided that all runs end: the first conflicting access on any run
 * that it left out would also have been made, or tested for, after the step that it preferred. */
#include "traces/stepper.h"

static const uint64_t anyone = 0; /* in place of a thread */

typedef struct {
    uint64_t thread;
    bool changes;
    uint32_t next;
} visitor;

typedef struct {
    uint32_t first_visitor;
    bool is_relied_on;
} location;

struct uw_sharing {
    uw_pool *pool;
    uw_byte_set *keys;
    UW_BUFFER(location) locations;
    UW_BUFFER(visitor) visitors;
    UW_BUFFER(uint64_t) family; /* the thread in question, and those that wait for it */
    bool reuses_numbers;        /* a thread may start before or after another ends, and then get its name */
    bool someone_sees_all, is_relied_on, was_misled;
};

uw_sharing *uw_sharing_new(uw_pool *pool) {
    uw_sharing *sharing = UW_NEW(&pool->arena, uw_sharing);
    *sharing = (uw_sharing){.pool = pool, .keys = uw_pool_set(pool)};
    UW_EACH (edge, pool->task->model->edges) {
        const uw_action *action = uw_edge_action(*edge);
        sharing->reuses_numbers |= action->kind == UW_DO_START && action->unit->is_iteration;
    }
    return sharing;
}

static location *location_of(uw_sharing *sharing, uint64_t key) {
    bool is_new = false;
    uint32_t index = uw_intern(sharing->pool->task, sharing->keys, &key, sizeof key, &is_new);
    if (is_new)
        UW_ADD(sharing->pool, sharing->locations, (location){UW_NONE, false});
    return &sharing->locations.items[index];
}

static bool counts(const uw_access *access) {
    return !access->silent && access->kind < UW_BEGINS;
}

static void note_access(uw_sharing *sharing, const uw_access *access, uint64_t thread) {
    location *place = location_of(sharing, access->key);
    bool changes = uw_access_changes(access);
    for (uint32_t i = place->first_visitor; i != UW_NONE; i = sharing->visitors.items[i].next)
        if (sharing->visitors.items[i].thread == thread && sharing->visitors.items[i].changes >= changes)
            return;
    UW_ADD(sharing->pool, sharing->visitors, (visitor){thread, changes, place->first_visitor});
    place->first_visitor = (uint32_t)sharing->visitors.count - 1;
    sharing->was_misled |= place->is_relied_on;
}

void uw_sharing_note(uw_sharing *sharing, const uw_footprint *footprint) {
    sharing->was_misled |= footprint->sees_all && !sharing->someone_sees_all && sharing->is_relied_on;
    sharing->someone_sees_all |= footprint->sees_all;
    uint64_t newborn =
        0; /* What a step puts in a frame that it starts comes before all of that frame's steps. */
    UW_EACH (access, footprint->accesses) {
        newborn = access->kind == UW_BEGINS ? access->area : newborn;
        if (counts(access) && !(newborn && access->area == newborn && access->is_data))
            note_access(sharing, access,
                        sharing->reuses_numbers && access->area != footprint->area ? anyone
                                                                                   : footprint->thread);
    }
}

static const uw_footprint *guards_of(uw_stepper *s, uint32_t frame) {
    if (!uw_trace_guards(&s->tracer, frame))
        uw_stepper_check_fault(s);
    return &s->tracer.footprint;
}

static bool has_channel_option(const uw_machine *m, uint32_t frame) {
    UW_EACH (option, uw_stand_of(m, frame)->point->options) {
        uw_action_kind kind = uw_edge_action(option->edge)->kind;
        if (kind == UW_DO_SEND || kind == UW_DO_RECEIVE || kind == UW_DO_SEQUENCE)
            return true;
    }
    return false;
}

void uw_sharing_note_guards(uw_sharing *sharing, uw_stepper *s) {
    const uw_machine *m = &s->machine;
    for (uint32_t frame = 0; frame < m->frames.count && !sharing->someone_sees_all; frame++)
        if (m->holder == UW_NOBODY || m->holder == frame)
            uw_sharing_note(sharing, guards_of(s, frame));
}

static bool is_family(const uw_sharing *sharing, uint64_t thread) {
    UW_EACH (member, sharing->family)
        if (*member == thread)
            return true;
    return false;
}

/* With `relies`, it notes that a decision depends on the answer. */
static bool is_private(uw_sharing *sharing, const uw_footprint *footprint, bool relies) {
    UW_EACH (access, footprint->accesses) {
        if (!counts(access))
            continue;
        location *place = location_of(sharing, access->key);
        place->is_relied_on |= relies;
        for (uint32_t i = place->first_visitor; i != UW_NONE; i = sharing->visitors.items[i].next) {
            const visitor *other = &sharing->visitors.items[i];
            if ((other->changes || uw_access_changes(access)) && !is_family(sharing, other->thread))
                return false;
        }
    }
    return !footprint->partner;
}

static bool keeps_to_itself(uw_sharing *sharing, uw_stepper *s, uint32_t frame, bool relies) {
    UW_EACH (transition, s->transitions) {
        for (uint32_t p = transition->last_piece; transition->frame == frame && p != UW_NONE;
             p = s->pieces.items[p].previous) {
            uw_footprint footprint = uw_piece_footprint(s, p);
            if (transition->failure != UW_OK || !is_private(sharing, &footprint, relies))
                return false;
        }
    }
    return is_private(sharing, guards_of(s, frame), relies);
}

static void find_family(uw_sharing *sharing, uw_stepper *s, uint32_t frame) {
    const uw_machine *m = &s->machine;
    sharing->family.count = 0;
    while (frame != UW_NOBODY) {
        UW_ADD(sharing->pool, sharing->family, guards_of(s, frame)->thread);
        frame = m->program->has_children && !sharing->reuses_numbers
                    ? m->frames.items[uw_thread_frame(m, frame)].parent
                    : UW_NOBODY;
    }
}

uint32_t uw_find_loner(uw_sharing *sharing, uw_stepper *s) {
    const uw_machine *m = &s->machine;
    uint32_t tried = UW_NONE;
    UW_EACH (transition, s->transitions) {
        uint32_t frame = transition->frame;
        if (sharing->someone_sees_all || frame == tried || frame == UW_NONE ||
            (m->program->model->has_rendezvous && has_channel_option(m, frame)))
            continue;
        tried = frame;
        find_family(sharing, s, frame);
        if (keeps_to_itself(sharing, s, frame, false)) {
            sharing->is_relied_on = keeps_to_itself(sharing, s, frame, true);
            return frame;
        }
    }
    return UW_NONE;
}

bool uw_sharing_was_misled(uw_sharing *sharing) {
    bool was_misled = sharing->was_misled;
    sharing->was_misled = sharing->is_relied_on = false;
    UW_EACH (place, sharing->locations)
        place->is_relied_on = false;
    return was_misled;
}
