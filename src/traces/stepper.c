#include "traces/stepper.h"

#include <inttypes.h>

#include "base/hash.h"
#include "traces/sharing.h"

enum { LONGEST_ATOMIC_RUN = 100000, RECENT_JUNCTIONS = 64 };

static void release(uw_budget *budget, void *item, size_t size) {
    (void)budget, (void)size;
    uw_stepper *s = item;
    uw_tracer_free(&s->tracer);
    uw_machine_free(&s->machine);
}

static bool keep_going(void *context) {
    uw_stepper *s = context;
    s->interruption = uw_task_limit(s->pool->task);
    return !s->interruption;
}

uw_stepper *uw_stepper_new(uw_pool *pool, const uw_program *program) {
    uw_stepper *s = UW_NEW(&pool->arena, uw_stepper);
    s->pool = pool;
    s->tracer.machine = s->scheduler.machine = &s->machine;
    s->scheduler.thread.arena = &pool->arena;
    s->letter_keys = uw_pool_set(pool);
    s->names = uw_pool_set(pool);
    uw_pool_hold(pool, (uw_holding){release, s, 0});
    if (!uw_machine_init(&s->machine, program, &pool->task->budget))
        uw_task_stop(pool->task, UW_LIMIT_MEMORY);
    s->machine.observer = (uw_observer){.keep_going = keep_going, .context = s};
    return s;
}

void uw_stepper_check_fault(uw_stepper *s) {
    uw_fault_kind kind = s->machine.fault.kind;
    if (!uw_fault_is_error(kind))
        uw_task_stop(s->pool->task, s->interruption ? s->interruption : uw_fault_limit(kind));
}

static void require(uw_stepper *s, bool succeeded) {
    if (!succeeded) {
        uw_stepper_check_fault(s);
        uw_task_refuse(s->pool->task, (uw_position){0}, "%s",
                       uw_fault_message(s->pool->task->arena, s->pool->task->model, &s->machine.fault));
    }
}

/* ---- Letters ---- */

static void add_letter(uw_stepper *s, const uw_move *move, int64_t value) {
    uw_task *task = s->pool->task;
    const uw_edge *edge = task->model->edges.items[move->edge];
    uw_letter letter = {.thread = uw_copy(task->arena, s->scheduler.thread.bytes, s->scheduler.thread.size),
                        .text = edge->text};
    uw_letter_facts facts = {.edge = edge};
    if (uw_edge_action(edge)->kind == UW_DO_CHOOSE)
        letter.text = uw_format(task->arena, "%s: %" PRId64, edge->text, value);
    if (move->partner != UW_NOBODY) {
        facts.partner = uw_format(task->arena, "%" PRIu32, move->partner);
        facts.partner_edge = task->model->edges.items[move->partner_edge];
    }
    if (!uw_budget_charge(&task->budget, sizeof letter + s->scheduler.thread.size))
        uw_task_stop(task, UW_LIMIT_MEMORY);
    uw_graph_add_letter(s->graph, letter, edge->node->at);
    UW_ADD(s->pool, s->facts, facts);
}

/* A frame's index and a move's number change as other threads move, so neither is part of a letter. */
static uw_labelled_move spell_move(uw_stepper *s, uw_choice choice, const uw_move *move, int64_t value) {
    const uw_machine *m = &s->machine;
    uint64_t number = 0;
    require(s, uw_name_choice(&s->scheduler, choice, &number));
    s->key.count = 0;
    UW_ADD(s->pool, s->key, uw_hash(s->scheduler.thread.bytes, s->scheduler.thread.size));
    UW_ADD(s->pool, s->key, (uint64_t)move->edge << 32 | move->partner);
    UW_ADD(s->pool, s->key, move->partner == UW_NOBODY ? 0 : move->partner_edge);
    UW_ADD(s->pool, s->key, (uint64_t)value);
    for (uint32_t pick = move->picks; pick; pick = m->picks.items[pick - 1].next)
        UW_ADD(s->pool, s->key,
               (uint64_t)m->picks.items[pick - 1].edge << 32 | m->picks.items[pick - 1].value);
    bool is_new = false;
    uint32_t letter =
        uw_intern(s->pool->task, s->letter_keys, s->key.items, s->key.count * sizeof(uint64_t), &is_new);
    if (is_new)
        add_letter(s, move, value);
    return (uw_labelled_move){letter, (uint32_t)number};
}

void uw_spell_transition(uw_stepper *s, const uw_transition *transition) {
    size_t length = 0;
    for (uint32_t p = transition->last_piece; p != UW_NONE; p = s->pieces.items[p].previous)
        length++;
    UW_ROOM(s->pool, s->label, length);
    s->label.count = length;
    for (uint32_t p = transition->last_piece; p != UW_NONE; p = s->pieces.items[p].previous)
        s->label.items[--length] = s->pieces.items[p].spelling;
}

/* ---- Transitions ---- */

static size_t keep_state(uw_stepper *s) {
    size_t at = s->bytes.count;
    UW_ROOM(s->pool, s->bytes, at + s->machine.state.count);
    uw_buffer_append(s->bytes.items, &s->bytes.count, s->machine.state.items, s->machine.state.count, 1);
    return at;
}

static void add_transition(uw_stepper *s, uint32_t frame, uw_verdict failure) {
    uw_transition t = {.last_piece = (uint32_t)s->pieces.count - 1,
                       .frame = frame,
                       .failure = failure,
                       .state = keep_state(s),
                       .size = s->machine.state.count};
    s->key.count = 0;
    for (uint32_t p = t.last_piece; p != UW_NONE; p = s->pieces.items[p].previous)
        UW_ADD(s->pool, s->key, s->pieces.items[p].spelling.letter);
    t.name = uw_intern(s->pool->task, s->names, s->key.items, s->key.count * sizeof(uint64_t), NULL);
    UW_ADD(s->pool, s->transitions, t);
    uw_task_tick(s->pool->task, 10 * s->key.count);
}

static void offer(uw_stepper *s) {
    uw_choice unused;
    s->has_snapshot = false;
    require(s, uw_choose(&s->scheduler, true, &unused) != UW_CANNOT_OFFER);
}

/* The junction's moves can be used again for as long as no others have been offered. */
static void go_to(uw_stepper *s, const uw_junction *junction) {
    if (s->has_snapshot) {
        uw_restore(&s->machine, &s->snapshot);
        return;
    }
    require(s, uw_load(&s->machine, s->bytes.items + junction->state, junction->size));
    s->machine.holder = junction->holder;
    offer(s);
    require(s, s->has_snapshot = uw_save(&s->machine, &s->snapshot));
}

static void add_junction(uw_stepper *s, uint32_t last_piece) {
    const uw_machine *m = &s->machine;
    uint64_t hash = uw_hash(m->state.items, m->state.count) + m->holder;
    bool repeats = s->junctions.count > LONGEST_ATOMIC_RUN;
    for (size_t i = s->junctions.count; i-- > 0 && s->junctions.count - i <= RECENT_JUNCTIONS;)
        repeats |= s->junctions.items[i].hash == hash;
    if (s->junctions.count) /* Brent's method, for a longer loop */
        repeats |=
            s->junctions.items[((size_t)1 << (63 - __builtin_clzll(s->junctions.count))) - 1].hash == hash;
    s->is_endless |= repeats;
    if (!repeats)
        UW_ADD(s->pool, s->junctions,
               (uw_junction){keep_state(s), m->state.count, hash, m->holder, last_piece, {0}, false});
}

/* Or a long atomic section would keep a state for each of its steps. */
static void spend(uw_stepper *s, uw_junction *junction) {
    junction->is_spent = true;
    if (junction->state + junction->size == s->bytes.count)
        s->bytes.count = junction->state;
}

static uw_status add_piece(uw_stepper *s, uw_choice choice, uint32_t previous) {
    uw_move move = s->machine.moves.items[choice.move];
    int64_t value = (int64_t)((uint64_t)move.value + choice.within);
    uw_labelled_move spelling = spell_move(s, choice, &move, value);
    const uw_point *point = s->sharing ? uw_stand_of(&s->machine, move.frame)->point : NULL;
    uw_status status = uw_trace_move(&s->tracer, &move, value);
    if (status == UW_FAULTED)
        uw_stepper_check_fault(s);
    const uw_footprint *footprint = &s->tracer.footprint;
    UW_ADD(s->pool, s->pieces, (uw_piece){previous, spelling, *footprint, s->accesses.count});
    UW_ROOM(s->pool, s->accesses, s->accesses.count + footprint->accesses.count);
    uw_buffer_append(s->accesses.items, &s->accesses.count, footprint->accesses.items,
                     footprint->accesses.count, sizeof(uw_access));
    if (s->sharing)
        uw_sharing_note(s->sharing, footprint, point);
    uw_task_tick(s->pool->task, 100 + s->machine.state.count + 10 * footprint->accesses.count);
    return status;
}

void uw_find_transitions(uw_stepper *s, const uint8_t *state, size_t size) {
    uw_machine *m = &s->machine;
    s->transitions.count = s->pieces.count = s->accesses.count = s->bytes.count = 0;
    s->is_endless = false;
    require(s, uw_load(m, state, size));
    if (s->sharing)
        uw_sharing_note_guards(s->sharing, s);
    add_junction(s, UW_NONE);
    uint32_t frame = 0;
    while (s->junctions.count) {
        uw_junction *junction = &s->junctions.items[s->junctions.count - 1];
        if (!junction->is_spent)
            go_to(s, junction);
        uw_choice choice = junction->next;
        if (junction->is_spent || choice.move == m->moves.count) {
            s->junctions.count--;
            s->has_snapshot = false;
            continue;
        }
        const uw_move *move = &m->moves.items[choice.move];
        junction->next = choice.within < move->span ? (uw_choice){choice.move, choice.within + 1}
                                                    : (uw_choice){choice.move + 1, 0};
        if (s->junctions.count == 1)
            frame = move->frame;
        else if (junction->next.move == m->moves.count)
            spend(s, junction);
        if (add_piece(s, choice, junction->last_piece) == UW_FAULTED) {
            add_transition(s, frame, uw_fault_verdict(m->fault.kind));
            continue;
        }
        if (m->holder != UW_NOBODY)
            offer(s);
        if (m->holder == UW_NOBODY) {
            add_transition(s, frame, UW_OK);
            continue;
        }
        if (s->sharing)
            uw_sharing_note_inner_guards(s->sharing, s, frame);
        add_junction(s, (uint32_t)s->pieces.count - 1);
    }
}

uw_footprint uw_piece_footprint(const uw_stepper *s, uint32_t piece) {
    uw_footprint footprint = s->pieces.items[piece].footprint;
    footprint.accesses.items = s->accesses.items + s->pieces.items[piece].first_access;
    return footprint;
}

bool uw_transitions_conflict(const uw_stepper *s, const uw_transition *a, const uw_transition *b) {
    for (uint32_t i = a->last_piece; i != UW_NONE; i = s->pieces.items[i].previous) {
        uw_footprint one = uw_piece_footprint(s, i);
        for (uint32_t j = b->last_piece; j != UW_NONE; j = s->pieces.items[j].previous) {
            uw_footprint other = uw_piece_footprint(s, j);
            uw_task_tick(s->pool->task, one.accesses.count * other.accesses.count);
            if (uw_footprints_conflict(&one, &other))
                return true;
        }
    }
    return false;
}
