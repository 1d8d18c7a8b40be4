#include "ndseq/record.h"

#include "history/values.h"

enum { RANDOM_TRIES = 8, DELAY_ODDS = 31, FEW_FRAMES = 8, WORK_BETWEEN_POLLS = 1 << 16 };

/* What is known of each of the machine's frames. */
typedef struct {
    uint32_t life, thread, attempt;
    uint32_t fork; /* whose children it is starting */
} frame_note;

typedef UW_LIST(uint32_t) number_list;

typedef struct {
    uw_recorder *recorder;
    uw_machine *m;
    uw_arena *arena;
    uw_chronicle *record;
    UW_LIST(frame_note) frames;
    uw_map cells;        /* by life and offset: a number plus one */
    number_list *adders; /* by queue: a use for each item */
    uint32_t lives;
    uint32_t taker;     /* the thread that the take under way starts */
    bool is_setting_up; /* a new frame is being given its arguments */

    uw_random random;
    uint64_t loyalty; /* in eighths: how often the last thread to move goes on */
    uint32_t delayed; /* an edge at which threads are kept waiting, so that they gather there; or UW_NOBODY */
    bool is_eager;    /* a par-for over a queue starts its first few threads before they run */
    uint32_t last_mover, last_locker, last_taker; /* frames */
} scribe;

static bool is_attempt(const uw_node *node) {
    return node->kind == UW_NODE_IF && node->condition->kind == UW_EXPR_STAR && node->children.count == 1;
}

/* ---- Deeds ---- */

static uint32_t add_thread(scribe *s, uint32_t fork) {
    uw_chronicle *r = s->record;
    uw_thread_life thread = {.fork = fork, .first = UW_NOBODY, .last = UW_NOBODY};
    if (fork != UW_NOBODY) {
        thread.rank = r->forks.items[fork].children++;
        thread.depth = r->threads.items[r->forks.items[fork].thread].depth + 1;
    }
    UW_PUSH(s->arena, r->threads, thread);
    return r->threads.count - 1;
}

static uw_recorded_deed *add_deed(scribe *s, const uw_edge *edge, uint32_t thread, uint32_t attempt) {
    uw_chronicle *r = s->record;
    uw_thread_life *life = &r->threads.items[thread];
    *(life->first == UW_NOBODY ? &life->first : &r->deeds.items[life->last].next) = r->deeds.count;
    life->last = r->deeds.count;
    UW_PUSH(s->arena, r->deeds,
            (uw_recorded_deed){edge, r->steps, 0, thread, UW_NOBODY, attempt, UW_NOBODY, r->uses.count});
    return &r->deeds.items[life->last];
}

static uint32_t add_fork(scribe *s, const uw_node *node, uint32_t thread) {
    UW_PUSH(s->arena, s->record->forks, (uw_fork_made){node, thread, 0, UW_NOBODY});
    return s->record->forks.count - 1;
}

/* An edge outside an attempt that is still open shows that `continue` has left it. */
static void leave_attempts(scribe *s, frame_note *frame, const uw_edge *edge) {
    bool closes = is_attempt(edge->node) && edge->part == UW_PART_END;
    uint32_t depth = s->recorder->depths[edge->id];
    while (frame->attempt != UW_NOBODY) {
        uw_attempt_made *attempt = &s->record->attempts.items[frame->attempt];
        if (attempt->life != frame->life || attempt->depth <= depth)
            return;
        attempt->is_closed = closes && attempt->depth == depth + 1;
        frame->attempt = attempt->outer;
    }
}

static uw_recorded_deed *begin_deed(scribe *s, uint32_t index, const uw_edge *edge) {
    uw_chronicle *r = s->record;
    frame_note *frame = &s->frames.items[index];
    const uw_node *node = edge->node;
    uw_action_kind action = uw_edge_action(edge)->kind;
    bool forks = (node->kind == UW_NODE_PARALLEL || node->kind == UW_NODE_PARALLEL_FOR) &&
                 (action == UW_DO_START || action == UW_DO_START_EACH);
    s->is_setting_up = false;
    s->taker = UW_NOBODY;
    leave_attempts(s, frame, edge);
    if (forks && edge->part == UW_PART_TAKE) {
        if (frame->fork == UW_NOBODY)
            frame->fork = add_deed(s, NULL, frame->thread, frame->attempt)->fork =
                add_fork(s, node, frame->thread);
        s->taker = add_thread(s, frame->fork);
        return add_deed(s, edge, s->taker, frame->attempt);
    }
    uw_recorded_deed *deed = add_deed(s, edge, frame->thread, frame->attempt);
    frame->fork = deed->fork = forks ? add_fork(s, node, frame->thread) : UW_NOBODY;
    if (is_attempt(node) && edge->part == UW_PART_TRUE) {
        UW_PUSH(s->arena, r->attempts,
                (uw_attempt_made){frame->attempt, frame->life, s->recorder->depths[edge->id] + 1,
                                  r->deeds.count - 1, false});
        frame->attempt = r->attempts.count - 1;
    }
    return deed;
}

static void pass_silent_edge(scribe *s, uint32_t frame, const uw_edge *edge) {
    const uw_machine *m = s->m;
    uw_recorded_deed *deed = begin_deed(s, frame, edge);
    if (uw_edge_action(edge)->kind == UW_DO_WAKE && frame + 2 < m->frames.count &&
        m->frames.items[frame + 2].parent == frame)
        deed->value = m->registers.items[UW_CHOICE];
}

/* ---- Frames ---- */

static void begin_frame(scribe *s, uint32_t index) {
    frame_note frame = {++s->lives, 0, UW_NOBODY, UW_NOBODY};
    const uw_unit *unit = uw_unit_of(s->m, index);
    if (unit->kind != UW_UNIT_PROCESS) {
        frame_note parent = s->frames.items[s->m->frames.items[index].parent];
        frame.attempt = parent.attempt;
        frame.thread = unit->kind != UW_UNIT_BRANCH ? parent.thread
                       : s->taker != UW_NOBODY      ? s->taker
                                                    : add_thread(s, parent.fork);
    }
    UW_PUSH(s->arena, s->frames, frame);
    memmove(s->frames.items + index + 1, s->frames.items + index,
            (s->frames.count - 1 - index) * sizeof frame);
    s->frames.items[index] = frame;
    s->last_locker += s->last_locker >= index;
    s->is_setting_up = true;
}

static void end_frame(scribe *s, uint32_t index) {
    if (uw_unit_of(s->m, index)->kind != UW_UNIT_PROCEDURE)
        s->record->threads.items[s->frames.items[index].thread].has_ended = true;
    memmove(s->frames.items + index, s->frames.items + index + 1,
            (--s->frames.count - index) * sizeof(frame_note));
    s->last_locker -= s->last_locker > index;
}

/* ---- Uses ---- */

/* UW_NOBODY for what only the machine uses. A declaration gives its variable a new life. */
static uint32_t cell_at(scribe *s, uint32_t offset, bool is_new) {
    const uw_machine *m = s->m;
    uw_location at = uw_locate(m, offset);
    if (!at.variable || at.variable->internal)
        return UW_NOBODY;
    uint64_t key =
        at.frame == UW_NOBODY ? offset : (uint64_t)s->frames.items[at.frame].life << 32 | at.variable->id;
    uw_entry *known = uw_map_at(s->arena, &s->cells, key);
    if (!known->number || is_new) {
        UW_PUSH(s->arena, s->record->cells,
                (uw_cell_life){at.variable, at.within, UW_NOBODY, UW_NOBODY, at.frame == UW_NOBODY});
        known->number = s->record->cells.count;
    }
    return (uint32_t)known->number - 1;
}

static uw_use *add_use(scribe *s, uw_use_kind kind, uint32_t number) {
    uw_chronicle *r = s->record;
    uw_cell_life *cell = &r->cells.items[number];
    uint32_t thread = r->deeds.items[r->deeds.count - 1].thread;
    cell->is_shared |= cell->thread != UW_NOBODY && cell->thread != thread;
    cell->thread = thread;
    UW_PUSH(s->arena, r->uses,
            (uw_use){kind, r->deeds.count - 1, number, kind == UW_USE_READ ? cell->last_write : UW_NOBODY});
    cell->last_write = kind == UW_USE_READ ? cell->last_write : r->uses.count - 1;
    return &r->uses.items[r->uses.count - 1];
}

static void use_offset(scribe *s, uint32_t offset, bool writes) {
    if (!s->record->deeds.count || (writes && s->is_setting_up))
        return;
    const uw_edge *edge = s->record->deeds.items[s->record->deeds.count - 1].edge;
    uint32_t cell = cell_at(s, offset, writes && edge->overwrites_zero);
    if (cell == UW_NOBODY)
        return;
    if (!uw_is_lock(s->record->cells.items[cell].variable))
        add_use(s, writes ? UW_USE_WRITE : UW_USE_READ, cell);
    else if (writes)
        add_use(s, uw_edge_action(edge)->kind == UW_DO_ACQUIRE ? UW_USE_LOCK : UW_USE_UNLOCK, cell);
}

static uint32_t queue_cell(scribe *s, uint32_t queue) {
    const uw_layout *layout = &s->m->program->layout;
    return cell_at(s, layout->offsets[layout->queues.items[queue]->id], false);
}

static void add_item(scribe *s, uint32_t queue) {
    bool is_initial = !s->record->deeds.count;
    if (!is_initial)
        add_use(s, UW_USE_ADD, queue_cell(s, queue));
    UW_PUSH(s->arena, s->adders[queue], is_initial ? UW_NOBODY : s->record->uses.count - 1);
}

static void take_item(scribe *s, uint32_t queue, uint32_t position) {
    uw_chronicle *r = s->record;
    number_list *adders = &s->adders[queue];
    uw_use *use = add_use(s, UW_USE_TAKE, queue_cell(s, queue));
    use->source = adders->items[position];
    memmove(adders->items + position, adders->items + position + 1,
            (--adders->count - position) * sizeof(uint32_t));
    r->deeds.items[use->deed].value =
        uw_read_i64(s->m->state.items + uw_queue_offset(s->m, queue) + (size_t)position * UW_QUEUE_ITEM);
    if (s->taker != UW_NOBODY)
        r->forks.items[r->threads.items[s->taker].fork].queue = use->cell;
}

static void touched(void *context, const uw_touch_event *event) {
    scribe *s = context;
    switch (event->kind) {
    case UW_TOUCH_READ:
    case UW_TOUCH_WRITE: use_offset(s, event->where, event->kind == UW_TOUCH_WRITE); break;
    case UW_TOUCH_APPEND: add_item(s, event->where); break;
    case UW_TOUCH_DROP: take_item(s, event->where, event->detail); break;
    case UW_TOUCH_BEGIN: begin_frame(s, event->where); break;
    case UW_TOUCH_END: end_frame(s, event->where); break;
    case UW_TOUCH_EDGE: {
        const uw_edge *edge = s->m->program->model->edges.items[event->detail];
        if (edge->silent)
            pass_silent_edge(s, event->where, edge);
        break;
    }
    default: break;
    }
}

/* ---- Steps ---- */

/* Its guard is run once more, to hear what that reads. */
static bool make_step(scribe *s, uw_choice choice) {
    uw_machine *m = s->m;
    uw_move move = m->moves.items[choice.move];
    int64_t value = (int64_t)((uint64_t)move.value + choice.within);
    const uw_edge *edge = m->program->model->edges.items[move.edge];
    m->listener = (uw_listener){touched, s};
    bool fine = uw_make_picks(m, move.picks);
    if (fine) {
        uw_recorded_deed *deed = begin_deed(s, move.frame, edge);
        deed->value = value;
        for (uint32_t t = deed->thread; t != UW_NOBODY && !s->record->threads.items[t].has_steps;
             t = uw_parent_thread(s->record, t))
            s->record->threads.items[t].has_steps = true;
        s->last_mover = move.frame;
        s->last_taker = s->taker != UW_NOBODY ? move.frame : s->last_taker;
        s->last_locker = uw_edge_action(edge)->kind == UW_DO_ACQUIRE ? move.frame : s->last_locker;
        move.picks = 0;
    }
    s->record->last_step = s->record->deeds.count - 1;
    fine = fine &&
           uw_interpret(m, uw_stand_of(m, move.frame)->guards, move.frame, move.frame + 1) != UW_FAULTED &&
           uw_make_move(m, &move, value) != UW_FAULTED;
    m->listener = (uw_listener){0};
    s->record->steps++;
    return fine;
}

static bool offer_unless_found(uw_machine *m, uint64_t frame) {
    return m->moves.count || frame >= m->frames.count ||
           uw_offer_frames(m, (uint32_t)frame, (uint32_t)frame + 1);
}

/* A delayed thread is let through now and then, since the others may be spinning for it. */
static bool offer_unless_delayed(scribe *s, uint64_t frame) {
    uw_machine *m = s->m;
    if (m->moves.count)
        return true;
    bool fine = offer_unless_found(m, frame);
    if (m->moves.count && m->moves.items->edge == s->delayed && uw_random_up_to(&s->random, DELAY_ODDS))
        m->moves.count = m->picks.count = 0;
    return fine;
}

/* Asking a thousand threads for each step would take most of the time, so a few are tried at random, and then
 * those that the rest are likely to be waiting for. */
static uw_choice_status choose_at_random(scribe *s, uw_choice *choice) {
    uw_machine *m = s->m;
    m->moves.count = m->picks.count = 0;
    bool fine = m->holder == UW_NOBODY || uw_offer_held(m);
    if (s->is_eager && m->frames.count <= FEW_FRAMES && uw_random_up_to(&s->random, 3))
        fine = fine && offer_unless_found(m, s->last_taker);
    if (uw_random_up_to(&s->random, 7) < s->loyalty)
        fine = fine && offer_unless_delayed(s, s->last_mover);
    for (unsigned tries = 0; fine && m->frames.count && !m->moves.count && tries < RANDOM_TRIES; tries++)
        fine = offer_unless_delayed(s, uw_random_up_to(&s->random, m->frames.count - 1));
    if (!fine || !offer_unless_found(m, s->last_locker) || !offer_unless_found(m, s->last_mover) ||
        (!m->moves.count && !uw_offer_all(m)))
        return UW_CANNOT_OFFER;
    if (!m->moves.count)
        return UW_NOTHING_ENABLED;
    *choice = uw_choose_at_random(m, &s->random);
    return UW_CHOSEN;
}

static void conclude_with_fault(uw_chronicle *record, const uw_machine *m) {
    record->verdict = uw_fault_verdict(m->fault.kind);
    record->limit = uw_fault_is_error(m->fault.kind) ? UW_LIMIT_NONE : uw_fault_limit(m->fault.kind);
}

static void make_steps(scribe *s, uw_chronicle_plan plan) {
    uw_chronicle *record = s->record;
    uw_scheduler scheduler = {.machine = s->m,
                              .diagnostics = s->recorder->diagnostics,
                              .schedule.schedule = plan.schedule,
                              .thread.arena = s->arena};
    uw_schedule_writer writer = {.text.arena = s->arena};
    for (size_t work = 0; !record->limit && record->verdict == UW_INCOMPLETE;
         work += 16 + s->m->frames.count) {
        uw_choice choice;
        uint64_t number = 0;
        scheduler.step = record->steps;
        uw_choice_status status =
            plan.schedule ? uw_choose(&scheduler, false, &choice) : choose_at_random(s, &choice);
        bool polls = work >= WORK_BETWEEN_POLLS;
        work = polls ? 0 : work;
        if (status == UW_CANNOT_FOLLOW)
            uw_arena_escape(s->arena);
        if (status == UW_NOTHING_ENABLED) {
            record->verdict = uw_is_proper_end(s->m) ? UW_OK : UW_DEADLOCK;
        } else if (status == UW_NOTHING_PLANNED || record->steps == plan.most_steps) {
            record->limit = UW_LIMIT_STEPS;
        } else if (polls && !s->recorder->keep_going(s->recorder->context)) {
            record->limit = UW_LIMIT_CANCELLED;
        } else if (status != UW_CHOSEN ||
                   (plan.writes_schedule && !uw_name_choice(&scheduler, choice, &number))) {
            conclude_with_fault(record, s->m);
        } else {
            if (plan.writes_schedule)
                uw_schedule_add(&writer, scheduler.thread.bytes, number);
            if (!make_step(s, choice))
                conclude_with_fault(record, s->m);
        }
    }
    record->schedule = uw_schedule_finish(&writer);
}

uw_chronicle *uw_chronicle_run(uw_recorder *r, uw_arena *arena, uw_chronicle_plan plan) {
    static const uint64_t loyalties[] = {0, 0, 4, 7};
    scribe s = {.recorder = r,
                .m = &r->machine,
                .arena = arena,
                .record = UW_NEW(arena, uw_chronicle),
                .adders = UW_NEW_ARRAY(arena, number_list, r->machine.program->layout.queues.count),
                .taker = UW_NOBODY,
                .random = {plan.seed}};
    s.loyalty = loyalties[uw_random_up_to(&s.random, UW_COUNT(loyalties) - 1)];
    s.delayed = uw_random_up_to(&s.random, 2)
                    ? (uint32_t)uw_random_up_to(&s.random, s.m->program->model->edges.count - 1)
                    : UW_NOBODY;
    s.is_eager = uw_random_up_to(&s.random, 1);
    *s.record = (uw_chronicle){.verdict = UW_INCOMPLETE, .last_step = UW_NOBODY, .schedule = ""};
    add_thread(&s, UW_NOBODY);
    s.m->listener = (uw_listener){touched, &s};
    bool has_started = uw_machine_start(s.m);
    s.m->listener = (uw_listener){0};
    if (has_started)
        make_steps(&s, plan);
    else
        conclude_with_fault(s.record, s.m);
    return s.record;
}

/* ---- The recorder ---- */

static void note_depths(uw_arena *arena, uw_map *depths, const uw_node *node, uint32_t depth) {
    uw_map_at(arena, depths, (uintptr_t)node)->number = depth;
    UW_EACH (child, node->children)
        note_depths(arena, depths, *child, depth + is_attempt(node));
}

void uw_open_recorder(uw_recorder *r, uw_arena *arena, const uw_model *model, bool ignore_assertions) {
    uw_map depths = {0};
    note_depths(arena, &depths, model->initial.items[0]->body, 0);
    r->depths = UW_NEW_ARRAY(arena, uint32_t, model->edges.count);
    UW_EACH (edge, model->edges)
        r->depths[(*edge)->id] = (uint32_t)uw_map_get(&depths, (uintptr_t)(*edge)->node).number;
    uw_compile_options variant = {.footprints = true, .ignore_assertions = ignore_assertions};
    r->budget.limit = UINT64_MAX;
    if (!uw_machine_init(&r->machine, uw_compile(arena, model, variant, r->diagnostics), &r->budget))
        uw_arena_escape(arena);
    r->machine.observer = (uw_observer){.keep_going = r->keep_going, .context = r->context};
}

void uw_free_recorder(uw_recorder *r) {
    if (r->machine.budget)
        uw_machine_free(&r->machine);
}
