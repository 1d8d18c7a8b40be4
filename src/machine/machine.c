/* A machine's life, and questions put to it from outside. */
#include "machine/runtime.h"

static bool make_registers(uw_machine *m, uint32_t count) {
    if (count <= m->level_size)
        return true;
    if (!UW_RESERVE(m->budget, m->registers, (size_t)count * UW_LEVELS))
        return false;
    m->level_size = count;
    for (size_t level = 0; level < UW_LEVELS; level++)
        memcpy(m->registers.items + level * count, m->program->constants, sizeof m->program->constants);
    return true;
}

bool uw_machine_init(uw_machine *m, const uw_program *program, uw_budget *budget) {
    const uw_area *globals = &program->layout.globals;
    *m = (uw_machine){.program = program,
                      .stands = program->stands,
                      .pc_mask = program->layout.pc_mask,
                      .holder = UW_NOBODY,
                      .blank_move = {.partner = UW_NOBODY, .special = !program->is_plain},
                      .budget = budget};
    UW_EACH (channel, globals->channels)
        m->channels[++m->channel_count] = *channel;
    size_t most_fields = 0;
    UW_EACH (type, program->model->channel_types)
        most_fields = (*type)->fields.count > most_fields ? (*type)->fields.count : most_fields;
    if (!make_registers(m, program->register_count + 1) || !UW_RESERVE(budget, m->frames, 8) ||
        !UW_RESERVE(budget, m->moves, 32) || !UW_RESERVE(budget, m->handshake_fields, most_fields) ||
        !UW_RESERVE(budget, m->taken, (size_t)program->model->edges.count + 1))
        return uw_fail(m, UW_FAULT_MEMORY, 0);
    return uw_reserve_state(m, (size_t)globals->size + UW_QUEUE_GAP);
}

void uw_machine_free(uw_machine *m) {
    UW_RELEASE(m->budget, m->state);
    UW_RELEASE(m->budget, m->frames);
    UW_RELEASE(m->budget, m->moves);
    UW_RELEASE(m->budget, m->registers);
    UW_RELEASE(m->budget, m->handshake_fields);
    UW_RELEASE(m->budget, m->saved);
    UW_RELEASE(m->budget, m->picks);
    UW_RELEASE(m->budget, m->taken);
    UW_RELEASE(m->budget, m->inner_watch.state);
}

static bool enter_first_state(uw_machine *m) {
    const uw_program *program = m->program;
    const uw_model *model = program->model;
    if (!uw_load(m, NULL, 0))
        return false;
    if (model->monitor)
        uw_write_u32(m->state.items + program->layout.monitor_offset,
                     program->layout.pcs[model->monitor->entry->id]);
    if (uw_interpret(m, program->setup, 0, 0) == UW_FAULTED)
        return false;
    UW_EACH (unit, model->initial)
        if (!uw_spawn(m, *unit, NULL, (*unit)->priority))
            return false;
    return !program->has_silent_edges || uw_settle(m, 0, UW_RELEASED, true) != UW_FAULTED;
}

bool uw_machine_start(uw_machine *m) {
    bool started = enter_first_state(m);
    if (m->store)
        uw_aux_free(m->store);
    return started;
}

bool uw_is_proper_end(const uw_machine *m) {
    for (uint32_t frame = 0; frame < m->frames.count; frame++)
        if (!(uw_stand_of(m, frame)->point->marks & UW_MARK_END))
            return false;
    return !uw_waiting_monitor(m);
}

const uw_point *uw_waiting_monitor(const uw_machine *m) {
    const uw_program *program = m->program;
    if (!program->model->monitor || !m->frames.count)
        return NULL;
    uint32_t pc = uw_read_u32(m->state.items + program->layout.monitor_offset);
    UW_EACH (point, program->model->monitor->points)
        if (program->layout.pcs[(*point)->id] == pc && !((*point)->marks & UW_MARK_END))
            return *point;
    return NULL;
}

bool uw_some_frame_has(const uw_machine *m, unsigned mark) {
    for (uint32_t frame = 0; frame < m->frames.count; frame++)
        if (uw_stand_of(m, frame)->point->marks & mark)
            return true;
    return false;
}

bool uw_run_query(uw_machine *m, const uw_instruction *query, uint32_t register_count, uint32_t frame,
                  int64_t *value) {
    bool known = (make_registers(m, register_count) || uw_fail(m, UW_FAULT_MEMORY, 0)) &&
                 uw_interpret(m, query, frame, 0) != UW_FAULTED;
    *value = m->registers.items[UW_CHOICE];
    return known;
}

static bool can_see(const uw_unit *unit, const uw_variable *variable) {
    while (unit && unit != variable->owner)
        unit = unit->outer;
    return unit == variable->owner;
}

bool uw_evaluate(uw_machine *m, uw_arena *arena, const uw_expr *expr, uint32_t frame, int64_t *value) {
    const uw_unit *unit = frame < m->frames.count ? uw_unit_of(m, frame) : NULL;
    /* The place in a remote reference is another frame's. */
    if (uw_expr_contains(expr, UW_EXPR_SPAWN) ||
        (uw_expr_is_place(expr) && !can_see(unit, uw_place_variable(expr))))
        return false;
    uint32_t register_count = 0;
    const uw_instruction *query = uw_compile_query(arena, m->program, unit, expr, &register_count);
    uw_fault fault = m->fault;
    bool known = uw_run_query(m, query, register_count, unit ? frame : 0, value);
    bool is_out_of_memory = !known && m->fault.kind == UW_FAULT_MEMORY;
    m->fault = fault;
    if (is_out_of_memory)
        uw_arena_escape(arena);
    return known;
}
