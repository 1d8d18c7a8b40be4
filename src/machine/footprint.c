#include "machine/footprint.h"

#include "base/random.h"
#include "machine/runtime.h"

enum { PROCESS_TABLE = UINT32_MAX, EXISTENCE = UINT32_MAX - 1 }; /* offsets that nothing has */

static uint64_t combine(uint64_t key, uint64_t part) {
    return uw_scramble(key + 0x9e3779b97f4a7c15U * (part + 1));
}

static uint64_t area_of(uw_tracer *t, uint32_t frame) {
    const uw_machine *m = t->machine;
    if (t->areas_shape != m->shape) {
        t->areas.count = 0;
        t->areas_shape = m->shape;
    }
    if (!UW_RESERVE(m->budget, t->areas, (size_t)frame + 1)) {
        t->out_of_memory = true;
        return 0;
    }
    for (uint32_t i = (uint32_t)t->areas.count; i <= frame; t->areas.count = ++i) {
        const uw_unit *unit = uw_unit_of(m, i);
        uint64_t number =
            unit->number ? uw_read_u32(m->state.items + uw_variable_offset(m, unit->number, i)) : 0;
        t->areas.items[i] = unit->kind == UW_UNIT_PROCESS
                                ? combine(1, i)
                                : combine(~t->areas.items[m->frames.items[i].parent], number);
    }
    return t->areas.items[frame];
}

static uint64_t thread_of(uw_tracer *t, uint32_t frame) {
    return area_of(t, uw_thread_frame(t->machine, frame));
}

static uw_access access_in(uw_tracer *t, uw_access_kind kind, uint32_t frame, uint32_t offset) {
    uint64_t area = frame == UW_NOBODY ? 0 : area_of(t, frame);
    return (uw_access){.kind = kind,
                       .silent = t->silent,
                       .key = combine(area, offset),
                       .area = area,
                       .unit = frame == UW_NOBODY ? NULL : uw_unit_of(t->machine, frame),
                       .offset = offset};
}

static uw_access access_at(uw_tracer *t, uw_access_kind kind, uint32_t offset) {
    const uw_machine *m = t->machine;
    uint32_t frame = uw_frame_at(m, offset);
    uw_access access =
        access_in(t, kind, frame, frame == UW_NOBODY ? offset : offset - m->frames.items[frame].offset);
    access.is_data = true;
    return access;
}

static void add(uw_tracer *t, uw_access access) {
    uw_footprint *f = &t->footprint;
    if (UW_RESERVE(t->machine->budget, f->accesses, f->accesses.count + 1))
        f->accesses.items[f->accesses.count++] = access;
    else
        t->out_of_memory = true;
}

static void add_channel(uw_tracer *t, uw_access_kind kind, uint32_t number, uint32_t position) {
    const uw_machine *m = t->machine;
    if (number > m->program->layout.globals.channels.count) { /* It lasts only as long as its process. */
        uint32_t owner = (uint32_t)m->frames.count - 1;
        while (owner && m->frames.items[owner].first_channel > number)
            owner--;
        add(t, number <= m->channel_count ? access_in(t, UW_READS, owner, EXISTENCE)
                                          : access_in(t, UW_READS, UW_NOBODY, PROCESS_TABLE));
    }
    if (number - 1 >= m->channel_count || !m->channels[number].type->capacity)
        return;
    uw_access access = access_at(t, kind, m->channels[number].offset);
    access.position = position;
    access.length = uw_channel_length(m, &m->channels[number]);
    access.capacity = m->channels[number].type->capacity;
    add(t, access);
}

static void add_queue(uw_tracer *t, uw_access_kind kind, uint32_t queue, uint32_t position) {
    const uw_layout *layout = &t->machine->program->layout;
    uw_access access = access_at(t, kind, layout->offsets[layout->queues.items[queue]->id]);
    access.position = position;
    access.length = uw_queue_length(t->machine, queue);
    add(t, access);
}

static void add_frame(uw_tracer *t, uw_access_kind kind, uint32_t frame) {
    const uw_machine *m = t->machine;
    uw_access access = access_in(t, kind, frame, 0);
    bool is_process = uw_unit_of(m, frame)->kind == UW_UNIT_PROCESS;
    uint32_t starter = is_process ? t->frame : m->frames.items[frame].parent;
    access.key = thread_of(t, frame);
    access.other = thread_of(t, starter);
    access.other_area = area_of(t, starter);
    access.other_point = uw_stand_of(m, starter)->point;
    add(t, access);
    if (!is_process)
        return;
    add(t, access_in(t, UW_READS, UW_NOBODY, PROCESS_TABLE));
    add(t, access_in(t, UW_WRITES, UW_NOBODY, PROCESS_TABLE));
    add(t, access_in(t, UW_WRITES, frame, EXISTENCE));
}

static void add_process_table(uw_tracer *t) {
    uw_access access = access_in(t, UW_READS, UW_NOBODY, PROCESS_TABLE);
    access.is_data = true;
    add(t, access);
}

/* A guard routine tests every option, and every receiver; a move depends on only some of that. */
static bool concerns_the_move(const uw_tracer *t, const uw_touch_event *event) {
    const uw_move *move = t->testing;
    bool is_sender = event->frame == move->frame;
    const uw_edge *offer = event->site ? event->site->offer : NULL;
    bool is_its_own = offer && offer->id == (is_sender ? move->edge : move->partner_edge);
    if (!is_sender && event->frame != move->partner)
        return false;
    if (event->kind == UW_TOUCH_RECEIVERS && is_its_own)
        return false;
    return t->whole_guard[!is_sender] || is_its_own || (offer && event->site->gates_all);
}

static void touched(void *context, const uw_touch_event *event) {
    uw_tracer *t = context;
    if (t->testing && !concerns_the_move(t, event))
        return;
    switch (event->kind) {
    case UW_TOUCH_READ: add(t, access_at(t, UW_READS, event->where)); break;
    case UW_TOUCH_WRITE: add(t, access_at(t, UW_WRITES, event->where)); break;
    case UW_TOUCH_CHANNEL: add_channel(t, UW_READS, event->where, 0); break;
    case UW_TOUCH_SEND: add_channel(t, UW_PUTS, event->where, event->detail); break;
    case UW_TOUCH_RECEIVE: add_channel(t, UW_TAKES, event->where, event->detail); break;
    case UW_TOUCH_APPEND: add_queue(t, UW_PUTS, event->where, event->detail); break;
    case UW_TOUCH_DROP: add_queue(t, UW_TAKES, event->where, event->detail); break;
    case UW_TOUCH_PROCESSES: add_process_table(t); break;
    case UW_TOUCH_RECEIVERS:
    case UW_TOUCH_ALL: t->footprint.sees_all = true; break;
    case UW_TOUCH_BEGIN: add_frame(t, UW_BEGINS, event->where); break;
    case UW_TOUCH_END: add_frame(t, UW_ENDS, event->where); break;
    case UW_TOUCH_SETTLE: t->silent = true; break;
    case UW_TOUCH_EDGE:
        t->frame = event->where;
        if (t->machine->program->model->reads_positions)
            add(t, access_in(t, UW_WRITES, event->where, 0));
        break;
    case UW_TOUCH_RESTORE:
    case UW_TOUCH_FAILURE: break;
    }
}

void uw_trace_nothing(uw_tracer *t) {
    t->footprint = (uw_footprint){.accesses = t->footprint.accesses};
    t->footprint.accesses.count = 0;
    t->silent = t->out_of_memory = false;
}

static void listen(uw_tracer *t) {
    uw_trace_nothing(t);
    t->machine->listener = (uw_listener){touched, t};
}

static bool stop_listening(uw_tracer *t) {
    t->machine->listener = (uw_listener){0};
    return !t->out_of_memory || uw_fail(t->machine, UW_FAULT_MEMORY, 0);
}

/* Sets `is_blocked` if it has no move. */
static bool run_guards(uw_machine *m, uint32_t frame, bool *is_blocked) {
    size_t moves = m->moves.count;
    bool fine = uw_interpret(m, uw_stand_of(m, frame)->guards, frame, frame + 1) != UW_FAULTED;
    *is_blocked = m->moves.count == moves;
    m->moves.count = moves;
    return fine;
}

/* Whether the edge is open only because others are not. */
static bool yields(const uw_machine *m, uint32_t frame, uint32_t edge) {
    const uw_point *point = uw_stand_of(m, frame)->point;
    UW_EACH (option, point->options)
        if (option->edge->id == edge &&
            (option->edge->otherwise || option->tier != point->options.items[0].tier))
            return true;
    return point->unit->deterministic;
}

static bool trace_guard(uw_tracer *t, const uw_move *move) {
    uw_machine *m = t->machine;
    uw_footprint *f = &t->footprint;
    bool is_blocked = false;
    f->thread = thread_of(t, move->frame);
    f->area = area_of(t, move->frame);
    f->point = uw_stand_of(m, move->frame)->point;
    if (move->partner != UW_NOBODY) {
        f->partner = f->partner_area = area_of(t, move->partner);
        f->partner_point = uw_stand_of(m, move->partner)->point;
        t->whole_guard[1] = yields(m, move->partner, move->partner_edge);
    }
    t->whole_guard[0] = yields(m, move->frame, move->edge);
    t->testing = move;
    m->timeout = move->timeout;
    bool fine = run_guards(m, move->frame, &is_blocked);
    m->timeout = false;
    t->testing = NULL;
    return fine;
}

static bool trace_holder(uw_tracer *t) {
    size_t accesses = t->footprint.accesses.count;
    bool saw_all = t->footprint.sees_all;
    bool is_blocked = false;
    t->silent = false;
    bool fine = run_guards(t->machine, t->machine->holder, &is_blocked);
    if (!is_blocked) {
        t->footprint.accesses.count = accesses;
        t->footprint.sees_all = saw_all;
    }
    return fine;
}

uw_status uw_trace_move(uw_tracer *t, const uw_move *move, int64_t value) {
    uw_machine *m = t->machine;
    const uw_model *model = m->program->model;
    uw_move rest = *move;
    rest.picks = 0;
    listen(t);
    t->footprint.held = m->holder != UW_NOBODY;
    t->footprint.sees_all = move->timeout || model->has_priorities;
    t->silent = true;
    bool fine = uw_make_picks(m, move->picks);
    t->footprint.picked = t->footprint.accesses.count;
    t->silent = false;
    uw_status status = fine && trace_guard(t, &rest) ? uw_make_move(m, &rest, value) : UW_FAULTED;
    if (model->has_last)
        add(t, access_at(t, UW_WRITES, m->program->layout.last_offset));
    if (status == UW_HELD && !trace_holder(t))
        status = UW_FAULTED;
    return stop_listening(t) ? status : UW_FAULTED;
}

bool uw_trace_guards(uw_tracer *t, uint32_t frame) {
    bool is_blocked = false;
    listen(t);
    t->footprint.thread = thread_of(t, frame);
    t->footprint.area = area_of(t, frame);
    t->footprint.point = uw_stand_of(t->machine, frame)->point;
    bool fine = run_guards(t->machine, frame, &is_blocked);
    return stop_listening(t) && fine;
}

bool uw_trace_edit(uw_tracer *t, uint32_t offset) {
    uint32_t frame = uw_frame_at(t->machine, offset);
    listen(t);
    t->footprint.held = t->machine->holder != UW_NOBODY;
    t->footprint.thread = frame == UW_NOBODY ? 0 : thread_of(t, frame);
    add(t, access_at(t, UW_WRITES, offset));
    return stop_listening(t);
}

bool uw_trace_reads(uw_tracer *t, uw_arena *arena, const uw_expr *expr, uint32_t frame) {
    uw_machine *m = t->machine;
    uw_expr_list leaves = {0};
    uw_expr_flatten(arena, (uw_expr *)expr, &leaves);
    UW_EACH (leaf, leaves) {
        int64_t value = 0;
        m->listener = (uw_listener){touched, t};
        if (uw_evaluate(m, arena, *leaf, frame, &value) && uw_has_role((*leaf)->type, UW_ROLE_CHANNEL))
            add_channel(t, UW_READS, (uint32_t)value, 0);
    }
    return stop_listening(t);
}

bool uw_trace_offset(uw_tracer *t, uint32_t offset, uw_access *access) {
    t->silent = t->out_of_memory = false;
    *access = access_at(t, UW_READS, offset);
    return !t->out_of_memory;
}

void uw_tracer_free(uw_tracer *t) {
    UW_RELEASE(t->machine->budget, t->footprint.accesses);
    UW_RELEASE(t->machine->budget, t->areas);
}

static bool involves(const uw_footprint *f, uint64_t thread) {
    return thread && (f->thread == thread || f->partner == thread);
}

bool uw_footprints_conflict(const uw_footprint *a, const uw_footprint *b) {
    if (a->sees_all || b->sees_all || involves(a, b->thread) || involves(a, b->partner))
        return true;
    UW_EACH (one, a->accesses)
        UW_EACH (other, b->accesses)
            if (one->key == other->key && !one->silent && !other->silent && one->kind < UW_BEGINS &&
                other->kind < UW_BEGINS && (uw_access_changes(one) || uw_access_changes(other)))
                return true;
    return false;
}
