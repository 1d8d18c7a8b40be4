/* Who may move, and what a move involves beyond its own effect. */
#include "machine/records.h"
#include "machine/runtime.h"

enum { ABOVE_ALL_PRIORITIES = 256, MANY_FRAMES = 256 /* so that a silent edge is slow */ };

static bool run_guards(uw_machine *m, uint32_t first, uint32_t end) {
    return first >= end || uw_interpret(m, uw_stand_of(m, first)->guards, first, end) != UW_FAULTED;
}

static __attribute__((noinline)) uw_status run_saving(uw_machine *m, uint32_t frame, uint32_t edge) {
    uw_aux_store *store = m->store;
    uint32_t fuel = m->fuel;
    uw_status status = uw_interpret(m, m->program->effects[edge], frame, 0);
    uint32_t passed = fuel - m->fuel + (status != UW_FAULTED);
    if (passed > 1) {
        uw_save_number(store, passed);
        uw_record(store, UW_RECORD_STEPS, frame);
    } else if (passed && m->program->model->edges.items[edge]->target) {
        uw_record_edge(store, frame);
    }
    if (status == UW_FAULTED && passed) { /* It was a later step in a row. */
        store->opening = UW_OPENS_STEP;
        edge = m->fault.site && m->fault.site->edge ? m->fault.site->edge->id : edge;
    }
    if (status == UW_FAULTED)
        uw_record_failure(store, frame, edge);
    return status;
}

static inline uw_status run_effect(uw_machine *m, uint32_t frame, uint32_t edge, int64_t value) {
    m->registers.items[UW_CHOICE] = value;
    uw_touch(m, UW_TOUCH_EDGE, frame, edge);
    if (m->store)
        return run_saving(m, frame, edge);
    return uw_interpret(m, m->program->effects[edge], frame, 0);
}

static uw_status fail_move(uw_machine *m, const uw_move *move, uint32_t frame) {
    if (m->store)
        uw_record_failure(m->store, move->frame, move->edge);
    m->fault = (uw_fault){(uw_fault_kind)move->fault, frame, move->value, &m->program->sites[move->site]};
    return UW_FAULTED;
}

static bool is_in_atomic(const uw_machine *m, uint32_t frame) {
    return m->program->has_children && m->frames.items[frame].in_atomic;
}

/* ---- Silent edges ---- */

static bool may_go_on_slowly(uw_machine *m) {
    return m->frames.count <= MANY_FRAMES || uw_may_go_on(m);
}

/* The innermost call that is under way in a thread that has no threads of its own. */
static uint32_t active_frame(const uw_machine *m, uint32_t frame) {
    uint32_t active = uw_subtree_end(m, frame) - 1;
    while (uw_stand_of(m, active)->point == uw_unit_of(m, active)->dormant)
        active--;
    return active;
}

/* Sets `only` to the frame's silent move, if it has exactly one. */
static bool find_silent_move(uw_machine *m, uint32_t frame, uw_move *only) {
    size_t first = m->moves.count;
    only->frame = UW_NOBODY;
    if (!uw_stand_of(m, frame)->silent)
        return true;
    bool fine = run_guards(m, frame, frame + 1);
    if (m->moves.count == first + 1)
        *only = m->moves.items[first];
    m->moves.count = first;
    return fine;
}

static uw_status pass_silent_edges(uw_machine *m, uint32_t frame, uw_status status, bool reshaped) {
    uint32_t outermost = frame;
    while (frame < m->frames.count) {
        uw_move move;
        if (!find_silent_move(m, frame, &move))
            return UW_FAULTED;
        if (move.frame == UW_NOBODY) {
            if (!reshaped) /* No other frame can have been set going. */
                break;
            frame++;
            continue;
        }
        if (move.fault)
            return fail_move(m, &move, frame);
        uint64_t shape = m->shape;
        bool inherits_control = is_in_atomic(m, frame);
        uint32_t parent = m->program->has_children ? m->frames.items[frame].parent : UW_NOBODY;
        uw_status passed = run_effect(m, frame, move.edge, move.value);
        if (passed == UW_FAULTED || !may_go_on_slowly(m))
            return UW_FAULTED;
        if (passed == UW_RELEASED && !inherits_control)
            status = UW_RELEASED;
        reshaped |= m->shape != shape;
        if (!m->program->model->edges.items[move.edge]->target && parent != UW_NOBODY)
            frame = parent;
        outermost = frame < outermost ? frame : outermost;
    }
    m->holder = status == UW_HELD ? active_frame(m, outermost) : UW_NOBODY;
    return status;
}

uw_status uw_settle(uw_machine *m, uint32_t frame, uw_status status, bool reshaped) {
    uint32_t fuel = m->fuel;
    m->fuel = 0;
    uw_touch(m, UW_TOUCH_SETTLE, frame, 0);
    status = pass_silent_edges(m, frame, status, reshaped);
    m->fuel = fuel;
    return status;
}

static bool make_pick(uw_machine *m, uw_pick pick) {
    return run_effect(m, pick.frame, pick.edge, pick.value) != UW_FAULTED &&
           uw_settle(m, pick.frame, UW_RELEASED, true) != UW_FAULTED;
}

bool uw_try_picks(uw_machine *m, uint32_t picks) {
    uw_aux_store *store = m->store;
    uw_aux_store unused = {0}; /* It has no room, so it keeps nothing. */
    m->store = store ? &unused : NULL;
    bool fine = uw_make_picks(m, picks);
    m->store = store;
    return fine;
}

bool uw_make_picks(uw_machine *m, uint32_t picks) {
    for (; picks; picks = m->picks.items[picks - 1].next)
        if (!make_pick(m, m->picks.items[picks - 1]))
            return false;
    return true;
}

/* Whether all that a choice does, as far as any guard can tell, is to put a child at its first step. */
static bool only_wakes(const uw_machine *m, uw_pick pick) {
    return uw_edge_action(m->program->model->edges.items[pick.edge])->kind == UW_DO_WAKE &&
           !uw_point_is_silent(uw_unit_of(m, pick.frame + pick.value)->entry);
}

static bool offer_as_if_woken(uw_machine *m, uint32_t child) {
    const uw_unit *unit = uw_unit_of(m, child);
    const uint32_t *pcs = m->program->layout.pcs;
    uint32_t offset = m->frames.items[child].offset;
    uw_write_pc(m, m->state.items + offset, (int32_t)pcs[unit->entry->id]);
    bool fine = run_guards(m, child, child + 1);
    uw_write_pc(m, m->state.items + offset, (int32_t)pcs[unit->dormant->id]);
    return fine;
}

static bool offer_on_trial(uw_machine *m, uw_pick pick) {
    uw_snapshot before;
    if (!may_go_on_slowly(m) || !uw_save(m, &before))
        return false;
    if (!UW_RESERVE(m->budget, m->picks, m->picks.count + 1))
        return uw_fail(m, UW_FAULT_MEMORY, 0);
    m->picks.items[m->picks.count] = pick;
    if (uw_try_picks(m, (uint32_t)m->picks.count + 1)) {
        /* A state from a forged checkpoint may let the frame end without a step. */
        if (pick.frame < m->frames.count && !uw_offer_frames(m, pick.frame, uw_subtree_end(m, pick.frame)))
            return false;
    } else if (!uw_fault_is_error(m->fault.kind) || !uw_push_move(m, pick.frame, pick.edge)) {
        return false; /* Otherwise the move just pushed will fail as this did. */
    }
    uw_restore(m, &before);
    uw_discard(m, &before);
    return true;
}

/* Pushes the moves that are open once a silent choice has been made, each marked with that choice. */
static bool offer_after_pick(uw_machine *m, uw_pick pick) {
    size_t first = m->moves.count;
    if (!(only_wakes(m, pick) ? offer_as_if_woken(m, pick.frame + pick.value) : offer_on_trial(m, pick)))
        return false;
    for (size_t i = first; i < m->moves.count; i++) {
        if (!UW_RESERVE(m->budget, m->picks, m->picks.count + 1))
            return uw_fail(m, UW_FAULT_MEMORY, 0);
        pick.next = m->moves.items[i].picks;
        m->picks.items[m->picks.count++] = pick;
        m->moves.items[i].picks = (uint32_t)m->picks.count;
    }
    return true;
}

/* A choice that takes no step belongs to the step after it. */
static __attribute__((noinline)) bool replace_picks(uw_machine *m, size_t first) {
    size_t end = m->moves.count;
    for (size_t i = first; i < end; i++) {
        uw_move move = m->moves.items[i];
        if (m->program->model->edges.items[move.edge]->silent) {
            if (!offer_after_pick(m, (uw_pick){move.frame, move.edge, (uint32_t)move.value, 0}))
                return false;
        } else {
            uw_move *copy = uw_push_move(m, 0, 0);
            if (!copy)
                return false;
            *copy = move;
        }
    }
    memmove(m->moves.items + first, m->moves.items + end, (m->moves.count - end) * sizeof(uw_move));
    m->moves.count -= end - first;
    return true;
}

/* ---- Offering ---- */

inline bool uw_offer_frames(uw_machine *m, uint32_t first, uint32_t end) {
    size_t first_move = m->moves.count;
    return run_guards(m, first, end) && (!m->program->has_picks || replace_picks(m, first_move));
}

static unsigned priority_of(const uw_machine *m, uint32_t frame) {
    return m->state.items[m->frames.items[frame].offset + m->program->layout.pc_size];
}

/* The moves of the highest priority that has any, down to `lowest`. */
static __attribute__((noinline)) bool offer_by_priority(uw_machine *m, unsigned lowest) {
    size_t first_move = m->moves.count;
    for (unsigned level = ABOVE_ALL_PRIORITIES; level > lowest && m->moves.count == first_move;) {
        unsigned next = lowest;
        for (uint32_t frame = 0; frame < m->frames.count; frame++)
            if (priority_of(m, frame) < level && priority_of(m, frame) > next)
                next = priority_of(m, frame);
        level = next;
        for (uint32_t frame = 0; frame < m->frames.count; frame++)
            if (priority_of(m, frame) == level && !uw_offer_frames(m, frame, frame + 1))
                return false;
    }
    return true;
}

static bool offer_everyone(uw_machine *m) {
    return m->program->model->has_priorities ? offer_by_priority(m, 0)
                                             : uw_offer_frames(m, 0, (uint32_t)m->frames.count);
}

bool uw_offer_all(uw_machine *m) {
    size_t first_move = m->moves.count;
    if (!offer_everyone(m))
        return false;
    if (m->moves.count > first_move || !m->program->model->has_timeout)
        return true;
    m->timeout = true;
    bool fine = offer_everyone(m);
    m->timeout = false;
    for (uw_move *move = m->moves.items + first_move; move < m->moves.items + m->moves.count; move++)
        move->timeout = move->special = true;
    return fine;
}

bool uw_offer_held(uw_machine *m) {
    size_t first_move = m->moves.count;
    if (m->program->model->has_priorities && !offer_by_priority(m, priority_of(m, m->holder) + 1))
        return false;
    if (m->moves.count > first_move)
        m->moves.count = first_move;
    else if (!uw_offer_frames(m, m->holder, m->holder + 1))
        return false;
    if (m->moves.count == first_move)
        m->holder = UW_NOBODY;
    return true;
}

/* Only claims and queries ask, so there is a level to spare. */
bool uw_has_timed_out(uw_machine *m, int64_t *timed_out) {
    size_t first_move = m->moves.count;
    m->level++;
    bool fine = offer_everyone(m);
    m->level--;
    *timed_out = m->moves.count == first_move;
    m->moves.count = first_move;
    return fine;
}

bool uw_is_enabled(uw_machine *m, int64_t pid, int64_t *enabled) {
    size_t first_move = m->moves.count;
    uw_message handshake = m->handshake;
    m->handshake.channel = 0;
    bool fine = pid < 0 || pid >= (int64_t)m->frames.count ||
                uw_interpret_nested(m, m->program->own_guards[uw_stand_of(m, (uint32_t)pid)->point->id],
                                    (uint32_t)pid) != UW_FAULTED;
    for (size_t i = first_move; i < m->moves.count; i++)
        if (m->moves.items[i].fault == UW_FAULT_CIRCULAR_ENABLED)
            fine = uw_fail(m, UW_FAULT_CIRCULAR_ENABLED, 0);
    *enabled = m->moves.count > first_move;
    m->moves.count = first_move;
    m->handshake = handshake;
    return fine;
}

/* ---- Moving ---- */

/* The sender's half of a rendezvous. It leaves the message for the receiver, and never keeps control. */
static bool make_send(uw_machine *m, const uw_move *move) {
    uint32_t fuel = m->fuel;
    m->fuel = 0;
    bool fine = run_effect(m, move->frame, move->edge, 0) != UW_FAULTED;
    m->fuel = fuel;
    return fine;
}

static uw_status make_step(uw_machine *m, uint32_t frame, uint32_t edge, int64_t value) {
    const uw_program *program = m->program;
    uint64_t shape = m->shape;
    if (!program->model->has_last) {
        uw_status status = run_effect(m, frame, edge, value);
        if (!program->has_silent_edges || status >= UW_BRANCHED)
            return status;
        if (status == UW_RELEASED && is_in_atomic(m, frame))
            status = UW_HELD;
        return uw_settle(m, frame, status, m->shape != shape);
    }
    /* The step itself still sees who moved before it, so it must not run on into the next. */
    uint32_t fuel = m->fuel;
    m->fuel = 0;
    uw_status status = run_effect(m, frame, edge, value);
    m->fuel = fuel;
    if (status == UW_FAULTED)
        return status;
    if (m->store)
        uw_record_write(m, program->layout.last_offset, 1);
    m->state.items[program->layout.last_offset] = (uint8_t)frame;
    return status;
}

static inline uw_status make_move(uw_machine *m, const uw_move *move, int64_t value) {
    bool is_rendezvous = move->partner != UW_NOBODY;
    uint32_t frame = is_rendezvous ? move->partner : move->frame;
    uint32_t edge = is_rendezvous ? move->partner_edge : move->edge;
    if (move->picks && !uw_make_picks(m, move->picks))
        return UW_FAULTED;
    if (move->fault)
        return fail_move(m, move, frame);
    m->timeout = move->timeout;
    m->holder = frame;
    uw_status status = is_rendezvous && !make_send(m, move) ? UW_FAULTED : make_step(m, frame, edge, value);
    m->timeout = false;
    m->handshake.channel = 0;
    if (status == UW_RELEASED)
        m->holder = UW_NOBODY;
    return status;
}

uw_status uw_make_move(uw_machine *m, const uw_move *move, int64_t value) {
    uw_aux_store *store = m->store;
    if (store) {
        store->opening = m->holder == UW_NOBODY ? UW_OPENS_STEP : UW_OPENS_HELD_STEP;
        store->holder = m->holder;
    }
    uw_status status = make_move(m, move, value);
    return store && store->broken && !uw_fail(m, UW_FAULT_MEMORY, 0) ? UW_FAULTED : status;
}
