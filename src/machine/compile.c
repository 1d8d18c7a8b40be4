#include "machine/compiler.h"
#include "machine/machine.h"

/* Where each routine starts. */
typedef struct {
    uw_target *guards, *receives, *inner; /* by point */
    uw_target *own_guards, *passages;     /* by point */
    uw_target *effects;                   /* by edge */
    uw_target *setups;                    /* by unit */
    uw_target setup, monitor;
    bool *inverts_all; /* by point, where threads run alone: each of its options has an inverse routine */
} entries;

static uw_target entry(uw_compiler *c, uw_target *slot) {
    if (!*slot)
        *slot = uw_new_target(c);
    return *slot;
}

/* ---- Points and edges ---- */

/* Whether all that follows an option is shut out when that option is open. */
static bool shuts_out_the_rest(const uw_point *point, uint32_t index) {
    const uw_option *options = point->options.items;
    for (uint32_t i = index + 1; i < point->options.count && options[i].tier == options[index].tier; i++)
        if (!options[i].edge->otherwise)
            return false;
    return !point->unit->deterministic;
}

static void compile_guards(uw_compiler *c, entries *starts, const uw_point *point, bool as_receiver) {
    uw_target done = uw_new_target(c);
    if (point->unit->provided && point->options.count) {
        const uw_edge *first = point->options.items[0].edge;
        c->site = (uw_site){.edge = first, .offer = first, .resume = (uint32_t)done, .gates_all = true};
        c->next_register = UW_FIRST_TEMPORARY;
        uw_compile_branch(c, point->unit->provided, false, done);
    }
    if (!as_receiver)
        uw_place_target(c, entry(c, &starts->own_guards[point->id]));
    for (uint32_t i = 0; i < point->options.count; i++) {
        const uw_option *option = &point->options.items[i];
        if (i > 0 && option->tier != option[-1].tier)
            uw_emit_jump(c, (uw_instruction){.op = UW_OP_IF_OFFERED}, done);
        if (!as_receiver || uw_receives(option->edge))
            uw_compile_offer(c, option->edge, as_receiver, shuts_out_the_rest(point, i),
                             entry(c, &starts->effects[option->edge->id]));
    }
    if (point->unit->deterministic && point->options.count > 1) {
        c->site = (uw_site){.edge = point->options.items[0].edge};
        uw_emit(c, (uw_instruction){.op = UW_OP_ONE_OFFER});
    }
    c->site = (uw_site){0};
    uw_place_target(c, done);
    uw_emit(c, (uw_instruction){.op = UW_OP_DONE});
}

static bool changes_children(const uw_edge *edge) {
    UW_EACH (action, edge->actions)
        if (action->kind >= UW_DO_START)
            return true;
    return false;
}

/* Whether the next step may follow at once: the machine has nothing to do in between. */
static bool can_run_on(const uw_compiler *c, const uw_edge *edge) {
    return edge->keeps_control && !c->model->has_priorities && !uw_point_is_silent(edge->target) &&
           !changes_children(edge);
}

/* The step that is sure to follow, if there is one. */
static const uw_edge *certain_option(const uw_point *point) {
    if (point->options.count != 1 || point->unit->provided)
        return NULL;
    const uw_edge *only = point->options.items[0].edge;
    return uw_is_always_open(only) ? only : NULL;
}

/* Whether nothing could tell that the step had not ended: not a rendezvous partner, nor an expression. */
static bool can_merge(const uw_compiler *c, const uw_edge *edge) {
    const uw_model *model = c->model;
    uw_action_kind kind = uw_edge_action(edge)->kind;
    return c->options.merges && !model->has_last && !model->has_timeout && !model->reads_positions &&
           !edge->silent && kind != UW_DO_SEQUENCE && (kind != UW_DO_SEND || !model->has_rendezvous);
}

static void find_points_that_invert(const uw_compiler *c, bool *inverts_all) {
    UW_EACH (point, c->model->points) {
        bool all = true;
        UW_EACH (option, (*point)->options)
            all = all && !option->edge->silent && option->edge->target && uw_has_inverse(c, option->edge);
        inverts_all[(*point)->id] = all;
    }
}

/* Steps in a row share one record in the auxiliary store, so each must have an inverse routine. */
static bool can_go_on_alone(const uw_compiler *c, const entries *starts, const uw_edge *edge) {
    return !edge->silent && uw_has_inverse(c, edge) && !c->model->has_last && !c->model->has_timeout &&
           starts->inverts_all[edge->target->id];
}

static void compile_edge_alone(uw_compiler *c, entries *starts, const uw_edge *edge) {
    const uw_point *target = edge->target;
    uw_instruction ending = {.op = edge->keeps_control ? UW_OP_STEP_HOLD : UW_OP_STEP,
                             .x = target ? (int32_t)c->layout->pcs[target->id] : 0,
                             .z = (int32_t)edge->id};
    uw_target then = 0;
    if (target && can_go_on_alone(c, starts, edge)) {
        const uw_edge *only = certain_option(target);
        then = entry(c, only ? &starts->effects[only->id] : &starts->guards[target->id]);
        ending.op = UW_OP_STEP_ALONE;
        ending.a = edge->keeps_control ? UW_HELD : UW_RELEASED;
    }
    uw_place_target(c, starts->effects[edge->id]);
    uw_compile_effect(c, edge, ending, then, starts->inner);
}

/* Goes on to the effect of the point's only move. If it has none or several, the transition ends there. */
static void compile_passage(uw_compiler *c, entries *starts, const uw_point *point) {
    uw_target stop = uw_new_target(c);
    uw_place_target(c, starts->passages[point->id]);
    UW_EACH (option, point->options) {
        uw_target closed = uw_new_target(c);
        uw_compile_open_test(c, option->edge, closed);
        for (const uw_option *rival = option + 1; rival < point->options.items + point->options.count;
             rival++) {
            if (rival->edge->otherwise)
                continue;
            uw_target also_closed = uw_new_target(c);
            uw_compile_open_test(c, rival->edge, also_closed);
            uw_emit_goto(c, stop);
            uw_place_target(c, also_closed);
        }
        uw_emit_goto(c, entry(c, &starts->effects[option->edge->id]));
        uw_place_target(c, closed);
    }
    uw_place_target(c, stop);
    uw_emit(c, (uw_instruction){.op = UW_OP_STEP,
                                .x = (int32_t)c->layout->pcs[point->id],
                                .z = (int32_t)c->model->edges.count});
}

/* Returns the step that it falls into, which must be compiled next; or NULL. */
static const uw_edge *compile_running_on(uw_compiler *c, entries *starts, const uw_edge *edge) {
    const uw_edge *only = certain_option(edge->target);
    uw_target then = entry(c, only ? &starts->effects[only->id] : &starts->passages[edge->target->id]);
    uw_place_target(c, starts->effects[edge->id]);
    bool is_new = !uw_is_placed(c, then);
    bool falls = is_new && uw_edge_action(edge)->kind != UW_DO_SEQUENCE &&
                 !c->options.savings->of_edge[edge->id].may_repeat;
    uw_compile_effect(c, edge, (uw_instruction){.op = UW_OP_MARK, .z = (int32_t)edge->id}, falls ? 0 : then,
                      starts->inner);
    if (is_new && !only)
        compile_passage(c, starts, edge->target);
    return falls ? only : NULL;
}

/* Also compiles the steps that it runs straight into. */
static void compile_edge(uw_compiler *c, entries *starts, const uw_edge *edge) {
    for (const uw_edge *next = NULL; edge; edge = next) {
        if (c->options.savings && c->options.savings->of_edge[edge->id].runs_on) {
            next = compile_running_on(c, starts, edge);
            continue;
        }
        next = can_run_on(c, edge) ? certain_option(edge->target) : NULL;
        uw_target then = next                  ? entry(c, &starts->effects[next->id])
                         : can_run_on(c, edge) ? entry(c, &starts->guards[edge->target->id])
                                               : 0;
        uw_instruction ending = {.op = then                  ? UW_OP_STEP_ON
                                       : edge->keeps_control ? UW_OP_STEP_HOLD
                                                             : UW_OP_STEP,
                                 .x = edge->target ? (int32_t)c->layout->pcs[edge->target->id] : 0,
                                 .z = (int32_t)edge->id};
        uw_place_target(c, starts->effects[edge->id]);
        if (next && !uw_is_placed(c, then) && can_merge(c, edge))
            ending.op = UW_OP_MARK;
        else
            next = NULL;
        uw_compile_effect(c, edge, ending, next ? 0 : then, starts->inner);
    }
}

static void compile_point(uw_compiler *c, entries *starts, const uw_point *point) {
    uw_place_target(c, entry(c, &starts->guards[point->id]));
    compile_guards(c, starts, point, false);
    bool receives = false;
    UW_EACH (option, point->options) {
        receives |= uw_receives(option->edge);
        if (!uw_is_placed(c, starts->effects[option->edge->id]))
            (c->options.runs_alone ? compile_edge_alone : compile_edge)(c, starts, option->edge);
    }
    if (c->options.saves)
        uw_compile_arrivals(c, point);
    if (receives && c->model->has_rendezvous) {
        uw_place_target(c, entry(c, &starts->receives[point->id]));
        compile_guards(c, starts, point, true);
    }
}

/* ---- Initial values ---- */

/* `part` is a variable or one of its fields, and lies at `at`. */
static void compile_defaults(uw_compiler *c, const uw_variable *part, uw_address at) {
    const uw_type *element = uw_element_type(part->type);
    uint32_t length = part->is_parameter ? 0 : part->type->size / element->size;
    for (uint32_t i = 0; i < length && (i < part->initial.count || element->has_defaults); i++) {
        uw_address item = {at.base, at.offset + (int32_t)(i * element->size)};
        UW_EACH (field, element->fields)
            compile_defaults(c, *field, (uw_address){at.base, item.offset + (int32_t)(*field)->offset});
        c->next_register = UW_FIRST_TEMPORARY;
        if (i < part->initial.count)
            uw_compile_fill(c, item, element, i + 1 == part->initial.count ? length - i : 1,
                            uw_compile_value(c, part->initial.items[i]));
    }
}

static void compile_setup(uw_compiler *c, uw_variable_list variables, const uw_area *area) {
    uw_register base = c->unit ? UW_FRAME : UW_ZERO;
    c->next_register = UW_FIRST_TEMPORARY;
    uw_register value = uw_new_registers(c, 1);
    for (uint32_t i = 0; c->unit && i < c->unit->parameters.count; i++) {
        uw_emit(c, (uw_instruction){.op = UW_OP_ARGUMENT, .a = value, .x = (int32_t)i});
        uw_compile_store(c, c->unit->parameters.items[i], value);
    }
    for (uint32_t i = 0; i < area->channels.count; i++) {
        const uw_channel *channel = &area->channels.items[i];
        if (c->unit)
            uw_emit(c, (uw_instruction){.op = UW_OP_OWN_CHANNEL, .a = value, .x = (int32_t)i});
        else
            uw_emit(c, (uw_instruction){.op = UW_OP_CONSTANT, .a = value, .x = (int32_t)i + 1});
        uw_emit(
            c, (uw_instruction){.op = UW_OP_STORE_8,
                                .b = base,
                                .c = value,
                                .x = (int32_t)(c->layout->offsets[channel->variable->id] + channel->within)});
    }
    int32_t queues = 0;
    UW_EACH (variable, variables) {
        if ((*variable)->type->kind != UW_TYPE_QUEUE) {
            compile_defaults(c, *variable, (uw_address){base, (int32_t)c->layout->offsets[(*variable)->id]});
            continue;
        }
        UW_EACH (item, (*variable)->initial) {
            c->next_register = UW_FIRST_TEMPORARY;
            uw_emit(c, (uw_instruction){.op = UW_OP_APPEND, .c = uw_compile_value(c, *item), .x = queues});
        }
        queues++;
    }
    const uw_savings *savings = c->options.savings;
    if (savings)
        uw_compile_resets(c, c->unit ? savings->at_entry[c->unit->id] : savings->at_start);
    uw_emit(c, (uw_instruction){.op = UW_OP_RETURN});
}

/* ---- The monitor ---- */

static void test_event(uw_compiler *c, const uw_edge *edge, bool with_fields, uw_target otherwise) {
    const uw_action *action = uw_edge_action(edge);
    c->next_register = UW_FIRST_TEMPORARY;
    uw_compile_match(c, (uw_instruction){.op = UW_OP_UNLESS_EVENT, .z = action->kind == UW_DO_SEND},
                     action->target, with_fields ? action->arguments : (uw_expr_list){0}, otherwise);
}

static void test_monitor_edge(uw_compiler *c, const uw_edge *edge, uw_target otherwise) {
    if (edge->guard)
        uw_compile_branch(c, edge->guard, false, otherwise);
    if (edge->actions.count)
        test_event(c, edge, true, otherwise);
}

static void move_monitor(uw_compiler *c, const uw_point *to, uw_target then) {
    uw_register pc = uw_constant(c, to ? c->layout->pcs[to->id] : 0);
    uw_emit(c, (uw_instruction){.op = UW_OP_STORE_32, .c = pc, .x = (int32_t)c->layout->monitor_offset});
    if (to && !to->options.count && c->unit->forbids)
        uw_emit_fault(c, NULL, UW_FAULT_FORBIDDEN_EVENTS, UW_ZERO);
    uw_emit_goto(c, then);
}

/* `taken` says, by option, where to go once it has matched. No later one of its tier may match too. */
static void compile_rival_options(uw_compiler *c, const uw_point *point, const uw_target *taken) {
    const uw_option *options = point->options.items;
    for (uint32_t i = 1; i <= point->options.count; i++) {
        uw_place_target(c, taken[i - 1]);
        if (i == point->options.count || options[i].tier != options[i - 1].tier) {
            uw_emit(c, (uw_instruction){.op = UW_OP_RETURN});
        } else if (!options[i].edge->otherwise) {
            test_monitor_edge(c, options[i].edge, taken[i]);
            uw_emit_fault(c, NULL, UW_FAULT_AMBIGUOUS_EVENT, UW_ZERO);
        }
    }
}

static void compile_monitor_point(uw_compiler *c, const uw_point *point) {
    uw_target elsewhere = uw_new_target(c);
    c->next_register = UW_FIRST_TEMPORARY;
    uw_register pc = uw_new_registers(c, 1);
    uw_emit(c, (uw_instruction){.op = UW_OP_LOAD_32, .a = pc, .x = (int32_t)c->layout->monitor_offset});
    uw_emit_jump(c,
                 (uw_instruction){.op = UW_OP_IF_NE, .b = pc, .c = uw_constant(c, c->layout->pcs[point->id])},
                 elsewhere);
    uw_target *taken = UW_NEW_ARRAY(c->arena, uw_target, point->options.count);
    for (uint32_t i = 0; i < point->options.count; i++) {
        const uw_edge *edge = point->options.items[i].edge;
        uw_target next = uw_new_target(c);
        test_monitor_edge(c, edge, next);
        move_monitor(c, edge->target, entry(c, &taken[i]));
        uw_place_target(c, next);
    }
    uw_emit_goto(c, elsewhere);
    compile_rival_options(c, point, taken);
    uw_place_target(c, elsewhere);
}

/* It follows only the channels and directions that it mentions. A notrace that loses the thread stops for
 * good. */
static void compile_monitor(uw_compiler *c) {
    uw_target covered = uw_new_target(c);
    uw_target done = uw_new_target(c);
    UW_EACH (edge, c->model->edges) {
        if ((*edge)->unit != c->unit || !(*edge)->actions.count)
            continue;
        uw_target next = uw_new_target(c);
        test_event(c, *edge, false, next);
        uw_emit_goto(c, covered);
        uw_place_target(c, next);
    }
    uw_place_target(c, done);
    uw_emit(c, (uw_instruction){.op = UW_OP_RETURN});
    uw_place_target(c, covered);
    UW_EACH (point, c->unit->points)
        compile_monitor_point(c, *point);
    if (c->unit->forbids)
        move_monitor(c, NULL, done);
    else
        uw_emit_fault(c, NULL, UW_FAULT_UNMATCHED_EVENT, UW_ZERO);
}

/* ---- The whole program ---- */

static void compile_unit(uw_compiler *c, entries *starts, const uw_unit *unit) {
    c->unit = unit;
    c->pid_bound = 0;
    for (uint32_t pid = 0; !unit->is_spawned && pid < c->model->initial.count; pid++)
        c->pid_bound = c->model->initial.items[pid] == unit ? pid + 1 : c->pid_bound;
    if (unit->kind == UW_UNIT_MONITOR) {
        uw_place_target(c, entry(c, &starts->monitor));
        c->saving = UW_SAVES_RECORDS;
        compile_monitor(c);
        c->saving = UW_SAVES_NOTHING;
    } else if (unit->kind != UW_UNIT_CLAIM) {
        uw_place_target(c, entry(c, &starts->setups[unit->id]));
        compile_setup(c, unit->variables, &c->layout->frames[unit->id]);
        UW_EACH (point, unit->points)
            if (!(*point)->inner)
                compile_point(c, starts, *point);
    }
}

static const uw_instruction *code_at(const uw_compiler *c, uw_target target) {
    return target ? c->code.items + c->targets.items[target - 1] : NULL;
}

static bool is_silent_choice(const uw_point *point) {
    uint32_t rivals = 0;
    UW_EACH (option, point->options)
        if (option->edge->silent && !option->edge->otherwise)
            rivals += uw_edge_action(option->edge)->kind == UW_DO_WAKE ? 2 : 1;
    return rivals > 1;
}

static void publish(uw_program *program, const uw_compiler *c, const entries *starts) {
    const uw_model *model = c->model;
    uw_stand *stands = UW_NEW_ARRAY(c->arena, uw_stand, c->layout->pc_count);
    program->own_guards = UW_NEW_ARRAY(c->arena, const uw_instruction *, model->points.count);
    UW_EACH (item, model->points) {
        const uw_point *point = *item;
        program->own_guards[point->id] = code_at(c, starts->own_guards[point->id]);
        program->has_picks |= is_silent_choice(point);
        if (starts->guards[point->id])
            stands[c->layout->pcs[point->id]] =
                (uw_stand){code_at(c, starts->guards[point->id]),
                           code_at(c, starts->receives[point->id]),
                           c->arrivals ? code_at(c, c->arrivals[point->id].routine) : NULL,
                           point,
                           c->layout->frames[point->unit->id].size,
                           c->layout->pc_mask & -c->layout->pc_spans[point->unit->id],
                           uw_point_is_silent(point)};
    }
    program->effects = UW_NEW_ARRAY(c->arena, const uw_instruction *, model->edges.count);
    UW_EACH (edge, model->edges) {
        program->effects[(*edge)->id] = code_at(c, starts->effects[(*edge)->id]);
        program->has_silent_edges |= (*edge)->silent;
    }
    program->setups = UW_NEW_ARRAY(c->arena, const uw_instruction *, model->units.count);
    UW_EACH (unit, model->units) {
        program->setups[(*unit)->id] = code_at(c, starts->setups[(*unit)->id]);
        program->has_children |= (*unit)->children != NULL;
    }
    program->is_plain = !program->has_silent_edges && !model->has_last;
    program->is_flat = !program->has_children && !c->layout->queues.count;
    program->stands = stands;
    program->code = c->code.items;
    program->code_size = c->code.count;
    program->sites = c->sites.items;
    program->setup = code_at(c, starts->setup);
    program->monitor = code_at(c, starts->monitor);
    program->assigned = c->assigned;
    program->fingerprint = c->options.saves ? uw_saving_fingerprint(c) : 0;
    program->register_count = c->register_count;
}

const uw_program *uw_compile(uw_arena *arena, const uw_model *model, uw_compile_options options,
                             uw_diagnostics *diagnostics) {
    uw_program *program = UW_NEW(arena, uw_program);
    program->model = model;
    program->options = options;
    program->layout = uw_lay_out(arena, model, options.forgotten, diagnostics);
    uw_compiler c = {.arena = arena,
                     .model = model,
                     .layout = &program->layout,
                     .options = options,
                     .diagnostics = diagnostics,
                     .constants = program->constants,
                     .constant_end = UW_FIRST_CONSTANT,
                     .assigned = UW_NEW_ARRAY(arena, bool, model->variables.count)};
    entries starts = {.guards = UW_NEW_ARRAY(arena, uw_target, model->points.count),
                      .receives = UW_NEW_ARRAY(arena, uw_target, model->points.count),
                      .inner = UW_NEW_ARRAY(arena, uw_target, model->points.count),
                      .own_guards = UW_NEW_ARRAY(arena, uw_target, model->points.count),
                      .passages = UW_NEW_ARRAY(arena, uw_target, model->points.count),
                      .effects = UW_NEW_ARRAY(arena, uw_target, model->edges.count),
                      .setups = UW_NEW_ARRAY(arena, uw_target, model->units.count),
                      .inverts_all = UW_NEW_ARRAY(arena, bool, model->points.count)};
    if (options.saves)
        uw_find_arrivals(&c);
    if (options.runs_alone)
        find_points_that_invert(&c, starts.inverts_all);
    uw_place_target(&c, entry(&c, &starts.setup));
    c.in_first_state = true;
    compile_setup(&c, model->globals, &program->layout.globals);
    c.in_first_state = false;
    UW_EACH (unit, model->units)
        compile_unit(&c, &starts, *unit);
    uw_link(&c);
    publish(program, &c, &starts);
    return program;
}

const uw_instruction *uw_compile_query(uw_arena *arena, const uw_program *program, const uw_unit *unit,
                                       const uw_expr *expr, uint32_t *register_count) {
    uw_compiler c = {.arena = arena,
                     .model = program->model,
                     .layout = &program->layout,
                     .options.footprints = program->options.footprints,
                     .unit = unit,
                     .next_register = UW_FIRST_TEMPORARY};
    uw_emit(&c, (uw_instruction){.op = UW_OP_MOVE, .a = UW_CHOICE, .b = uw_compile_value(&c, expr)});
    uw_emit(&c, (uw_instruction){.op = UW_OP_RETURN});
    uw_link(&c);
    *register_count = c.register_count;
    return c.code.items;
}

const uw_instruction *uw_compile_bare_step(uw_arena *arena, const uw_program *program, const uw_edge *edge) {
    const uw_action *action = uw_edge_action(edge);
    uw_instruction *code = UW_NEW_ARRAY(arena, uw_instruction, 2);
    uw_instruction *next = code;
    if (action->kind == UW_DO_START)
        *next++ = (uw_instruction){.op = UW_OP_START, .x = (int32_t)action->unit->id};
    *next = (uw_instruction){
        .op = UW_OP_STEP, .x = (int32_t)program->layout.pcs[edge->target->id], .z = (int32_t)edge->id};
    return code;
}
