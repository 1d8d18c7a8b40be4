/* A claim's moves on one state of the model. */
#include "machine/runtime.h"
#include "property/claim.h"

enum { PASSES_BETWEEN_LOOKS = 1024 };

static uw_verdict fail(uw_claim_reader *r) {
    return uw_fault_verdict(r->machine->fault.kind);
}

static uw_verdict fail_with(uw_claim_reader *r, uw_fault_kind kind) {
    uw_fail(r->machine, kind, 0);
    r->failed = NULL;
    return fail(r);
}

static uw_verdict run_out_of_memory(uw_claim_reader *r) {
    return fail_with(r, UW_FAULT_MEMORY);
}

static uint8_t *memory_of(const uw_claim_reader *r) {
    return r->machine->state.items + r->claim->memory_offset;
}

static bool evaluate(uw_claim_reader *r, uint32_t atom, bool *holds) {
    uint8_t *truth = &r->truths.items[atom];
    if (!*truth) {
        uw_routine test = r->claim->tests[atom];
        int64_t value = 0;
        if (!uw_run_query(r->machine, test.code, test.registers, 0, &value)) {
            r->failed = r->claim->automaton.atoms.items[atom];
            return false;
        }
        *truth = value ? 2 : 1;
    }
    *holds = *truth == 2;
    return true;
}

static bool test_guard(uw_claim_reader *r, const uw_arc *arc, bool *is_open) {
    *is_open = true;
    for (uint32_t i = 0; *is_open && i < arc->guard.count; i++) {
        if (!evaluate(r, arc->guard.items[i].atom, is_open))
            return false;
        *is_open = *is_open == arc->guard.items[i].holds;
    }
    return true;
}

static bool add_unpaid_marks(uw_claim_reader *r, const uw_arc *arc, uint64_t *owed) {
    for (uint64_t left = arc->awaited; left; left &= left - 1) {
        uw_literals payments = r->claim->automaton.payments[__builtin_ctzll(left)];
        bool is_paid = false;
        for (uint32_t i = 0; !is_paid && i < payments.count; i++) {
            if (!evaluate(r, payments.items[i].atom, &is_paid))
                return false;
            is_paid = is_paid == payments.items[i].holds;
        }
        *owed |= is_paid ? 0 : left & -left;
    }
    return true;
}

static uw_verdict take_effect(uw_claim_reader *r, const uw_arc *arc) {
    uw_action_kind kind = uw_edge_action(arc->edge)->kind;
    bool holds = true;
    if (arc->computes && !evaluate(r, arc->effect, &holds))
        return fail(r);
    if (kind == UW_DO_ASSIGN) {
        uw_routine effect = r->claim->effects[arc->effect];
        int64_t ignored = 0;
        r->failed = r->claim->assignments.items[arc->effect].target;
        if (!uw_run_query(r->machine, effect.code, effect.registers, 0, &ignored))
            return fail(r);
    }
    return holds || kind != UW_DO_ASSERT ? UW_OK : UW_CLAIM;
}

/* Two ways to one place are one move. A cycle could take each in turn, so it owes only what both do. */
static uw_verdict add_move(uw_claim_reader *r, uint32_t target, uint64_t owed) {
    uw_budget *budget = r->machine->budget;
    size_t size = r->claim->memory_size - sizeof target;
    const uint8_t *rest = memory_of(r) + sizeof target;
    for (uw_claim_move *move = r->moves.items; move && move < r->moves.items + r->moves.count; move++) {
        if (move->target == target && (!size || memcmp(r->memories.items + move->memory, rest, size) == 0)) {
            move->owed &= owed;
            return UW_OK;
        }
    }
    if (!UW_RESERVE(budget, r->moves, r->moves.count + 1) ||
        !UW_RESERVE(budget, r->memories, r->memories.count + size))
        return run_out_of_memory(r);
    r->moves.items[r->moves.count++] =
        (uw_claim_move){.target = target, .owed = owed, .memory = r->memories.count};
    uw_buffer_append(r->memories.items, &r->memories.count, rest, size, 1);
    return UW_OK;
}

static uw_verdict note_passage(uw_claim_reader *r) {
    uw_budget *budget = r->machine->budget;
    size_t count = r->passed.members.count;
    if (!UW_RESERVE(budget, r->sequels, count + 1) ||
        uw_byte_set_add(budget, &r->passed, memory_of(r), r->claim->memory_size) == UW_SET_FULL)
        return run_out_of_memory(r);
    r->sequels.items[count] = 0;
    return UW_OK;
}

/* A d_step goes on from `passage` to the one just noted. If that is known, it has either come round, or
 * joined another way through an atomic sequence. */
static uw_verdict note_sequel(uw_claim_reader *r, size_t passage) {
    size_t ahead = r->passed.last;
    while (ahead && ahead != passage)
        ahead = r->sequels.items[ahead];
    r->sequels.items[passage] = r->passed.last;
    return ahead ? fail_with(r, UW_FAULT_INNER_LOOP) : UW_OK;
}

static void recall_passage(uw_claim_reader *r, size_t index) {
    memcpy(memory_of(r), r->passed.bytes.items + r->passed.members.items[index].start, r->claim->memory_size);
}

/* `passage` is the member of `passed` that the claim stands at. */
static uw_verdict take_arc(uw_claim_reader *r, const uw_arc *arc, uint64_t owed, size_t passage) {
    bool writes = arc->edge && (arc->goes_on || uw_edge_action(arc->edge)->kind == UW_DO_ASSIGN);
    uw_verdict verdict = writes && !r->passed.members.count ? note_passage(r) : UW_OK;
    if (verdict != UW_OK)
        return verdict;
    verdict = arc->edge ? take_effect(r, arc) : UW_OK;
    if (verdict == UW_OK && r->claim->automaton.states.items[arc->target].is_end) {
        verdict = UW_CLAIM;
    } else if (verdict == UW_OK && arc->goes_on) {
        uw_write_u32(memory_of(r), arc->target);
        verdict = note_passage(r);
        if (verdict == UW_OK && arc->edge->inner && r->claim->automaton.states.items[arc->target].takes_first)
            verdict = note_sequel(r, passage);
    } else if (verdict == UW_OK) {
        verdict = add_move(r, arc->target, owed);
    }
    if (writes)
        recall_passage(r, passage);
    return verdict;
}

/* In a never claim, what a move owes depends only on where it starts. */
static uint64_t least_owed(const uw_automaton_state *state) {
    uint64_t owed = UINT64_MAX;
    UW_EACH (arc, state->arcs)
        owed &= arc->owed;
    return owed;
}

static uw_verdict take_arcs(uw_claim_reader *r, const uw_automaton_state *origin, size_t passage) {
    const uw_automaton_state *state = &r->claim->automaton.states.items[uw_read_u32(memory_of(r))];
    const uw_arc *opened = NULL;
    memset(r->truths.items, 0, r->claim->automaton.atoms.count);
    UW_EACH (arc, state->arcs) {
        if (opened && (state->takes_first || arc->tier != opened->tier))
            break;
        bool is_open = !opened || !arc->edge || !arc->edge->otherwise;
        r->culprit = arc;
        if (is_open && !test_guard(r, arc, &is_open))
            return fail(r);
        if (!is_open)
            continue;
        opened = arc;
        uint64_t owed = passage ? least_owed(origin) : arc->owed;
        uw_verdict verdict = add_unpaid_marks(r, arc, &owed) ? take_arc(r, arc, owed, passage) : fail(r);
        if (verdict != UW_OK)
            return verdict;
    }
    return opened || !state->takes_first ? UW_OK : fail_with(r, UW_FAULT_INNER_BLOCK);
}

static bool is_at_accept_label(const uw_machine *m) {
    const uw_program *program = m->program;
    const uw_unit *monitor = program->model->monitor;
    for (uint32_t i = 0; monitor && i < monitor->points.count; i++)
        if (monitor->points.items[i]->marks & UW_MARK_ACCEPT &&
            program->layout.pcs[monitor->points.items[i]->id] ==
                uw_read_u32(m->state.items + program->layout.monitor_offset))
            return true;
    return uw_some_frame_has(m, UW_MARK_ACCEPT);
}

static void weigh_moves(uw_claim_reader *r, const uw_automaton_state *origin) {
    const uw_claim *claim = r->claim;
    bool is_paid = claim->accept_labels && is_at_accept_label(r->machine);
    bool may_watch = origin->component != UW_UNWATCHED &&
                     (claim->property->kind != UW_PROPERTY_PROGRESS || claim->progress_by_step ||
                      !uw_some_frame_has(r->machine, UW_MARK_PROGRESS));
    uint64_t marks = claim->automaton.marks && !is_paid ? UINT64_MAX >> (64 - claim->automaton.marks) : 0;
    for (size_t i = 0; i < r->moves.count; i++) {
        uw_claim_move *move = &r->moves.items[i];
        move->is_watched =
            may_watch && claim->automaton.states.items[move->target].component == origin->component;
        move->owed &= marks;
    }
}

uw_verdict uw_read_state(uw_claim_reader *reader) {
    uw_claim_reader *r = reader;
    const uw_automaton *automaton = &r->claim->automaton;
    const uw_automaton_state *origin = &automaton->states.items[uw_read_u32(memory_of(r))];
    r->moves.count = r->memories.count = 0;
    r->culprit = NULL;
    if (origin->is_end)
        return UW_CLAIM;
    if (!UW_RESERVE(r->machine->budget, r->truths, automaton->atoms.count))
        return run_out_of_memory(r);
    uw_verdict verdict = take_arcs(r, origin, 0);
    for (size_t passage = 1; verdict == UW_OK && passage < r->passed.members.count; passage++) {
        recall_passage(r, passage);
        verdict = passage % PASSES_BETWEEN_LOOKS || uw_may_go_on(r->machine) ? take_arcs(r, origin, passage)
                                                                             : fail(r);
    }
    if (r->passed.members.count) {
        recall_passage(r, 0);
        uw_byte_set_clear(&r->passed);
    }
    weigh_moves(r, origin);
    return verdict;
}

void uw_claim_reader_free(uw_claim_reader *reader) {
    uw_budget *budget = reader->machine->budget;
    UW_RELEASE(budget, reader->moves);
    UW_RELEASE(budget, reader->memories);
    UW_RELEASE(budget, reader->truths);
    UW_RELEASE(budget, reader->sequels);
    uw_byte_set_free(budget, &reader->passed);
}
