#include "property/claim.h"

#include "machine/compiler.h"
#include "model/regions.h"

typedef struct {
    bool (*test)(const uw_expr *part, void *context);
    void *context;
    const uw_expr *found;
} finder;

static void find_in(void *context, const uw_expr *expr) {
    finder *f = context;
    f->found = f->found ? f->found : uw_expr_find(expr, f->test, f->context);
}

const uw_expr *uw_find_in_code(const uw_model *model, bool (*test)(const uw_expr *part, void *context),
                               void *context) {
    finder f = {test, context, NULL};
    UW_EACH (edge, model->edges)
        if (uw_edge_action(*edge)->kind != UW_DO_EXIT && (*edge)->unit->kind != UW_UNIT_CLAIM)
            uw_each_edge_expr(*edge, find_in, &f);
    UW_EACH (unit, model->units) {
        find_in(&f, (*unit)->provided);
        UW_EACH (variable, (*unit)->variables)
            if ((*unit)->kind != UW_UNIT_CLAIM)
                uw_each_initial_expr(*variable, find_in, &f);
    }
    return f.found;
}

/* One state, and one arc back to it. */
static uw_automaton loop(uw_arena *arena, uw_arc arc) {
    uw_automaton automaton = {0};
    uw_automaton_state state = {0};
    UW_PUSH(arena, state.arcs, arc);
    UW_PUSH(arena, automaton.states, state);
    return automaton;
}

/* A process at an accept label can make any cycle of the claim an accepted one. */
static void classify_with_labels(uw_arena *arena, uw_claim *claim) {
    uw_automaton *automaton = &claim->automaton;
    UW_EACH (point, claim->model->points)
        claim->accept_labels |= (*point)->unit->kind != UW_UNIT_CLAIM && (*point)->marks & UW_MARK_ACCEPT;
    if (claim->accept_labels)
        automaton->marks = 1; /* Every state is already in component 0. */
    else
        uw_classify(arena, automaton);
}

static bool keep_variable(const uw_expr *part, void *forgotten) {
    if (part->kind == UW_EXPR_VARIABLE)
        ((bool *)forgotten)[part->variable->id] = false;
    return false;
}

bool *uw_hidden_variables(uw_arena *arena, const uw_model *model) {
    bool *hidden = UW_NEW_ARRAY(arena, bool, model->variables.count);
    UW_EACH (global, model->globals)
        hidden[(*global)->id] = (*global)->hidden && !(*global)->channel && !(*global)->type->has_defaults;
    return hidden;
}

static void choose_forgotten(uw_arena *arena, uw_claim *claim) {
    claim->forgotten = uw_hidden_variables(arena, claim->model);
    uw_expr_find(claim->formula, keep_variable, claim->forgotten);
    UW_EACH (atom, claim->automaton.atoms)
        uw_expr_find(*atom, keep_variable, claim->forgotten);
    UW_EACH (assignment, claim->assignments) {
        uw_expr_find(assignment->target, keep_variable, claim->forgotten);
        uw_expr_find(assignment->value, keep_variable, claim->forgotten);
    }
}

/* The copy shares everything with the model but its lists of variables. */
static uw_model *copy_model(uw_arena *arena, const uw_model *model) {
    uw_model *copy = UW_NEW(arena, uw_model);
    *copy = *model;
    copy->arena = (uw_arena){0};
    copy->variables = copy->globals = (uw_variable_list){0};
    UW_EACH (variable, model->variables)
        UW_PUSH(arena, copy->variables, *variable);
    UW_EACH (global, model->globals)
        UW_PUSH(arena, copy->globals, *global);
    return copy;
}

const uw_variable *uw_add_memory(uw_arena *arena, uw_claim *claim, uw_model *model, uw_variable pattern) {
    uw_variable *variable = UW_NEW(arena, uw_variable);
    *variable = pattern;
    variable->id = model->variables.count;
    variable->owner = NULL;
    variable->hidden = false;

    UW_PUSH(arena, model->variables, variable);
    UW_PUSH(arena, model->globals, variable);
    claim->memory_size += variable->type->size;
    return variable;
}

static void warn_of_unseen_labels(const uw_model *model, uw_diagnostics *diagnostics) {
    UW_EACH (edge, model->edges) {
        const uw_point *next = (*edge)->target;
        if (!next || !(*edge)->keeps_control || !(next->marks & UW_MARK_ACCEPT) || !next->options.count)
            continue;
        uw_position at = next->options.items[0].edge->node->at;
        if ((*edge)->unit->kind == UW_UNIT_PROCESS)
            uw_warning(diagnostics, at,
                       "this accept label is inside an atomic sequence, so it counts only if the process "
                       "blocks here; Spin sometimes counts it anyway");
        else if ((*edge)->unit->kind == UW_UNIT_CLAIM && !next->inner)
            uw_warning(diagnostics, at,
                       "this accept label is inside an atomic sequence, which the claim passes in one move, "
                       "so it does not count");
    }
    UW_EACH (point, model->points)
        if ((*point)->inner && (*point)->marks & UW_MARK_ACCEPT && (*point)->options.count)
            uw_warning(diagnostics, (*point)->options.items[0].edge->node->at,
                       "this accept label is inside a d_step, so it never counts");
}

uw_claim *uw_make_claim(uw_arena *arena, const uw_model *model, const uw_property *property,
                        uw_diagnostics *diagnostics) {
    uw_claim *claim = UW_NEW(arena, uw_claim);
    uw_model *copy = copy_model(arena, model);
    *claim = (uw_claim){.property = property,
                        .title = strcmp(property->name, "ltl") == 0 ? "the formula" : property->name,
                        .model = copy,
                        .stutters = property->kind != UW_PROPERTY_PROGRESS};
    claim->memory = uw_add_memory(arena, claim, copy,
                                  (uw_variable){.name = property->name,
                                                .at = property->at,
                                                .internal = true,
                                                .type = uw_scalar_type(arena, "int", 32, true)});
    if (property->kind == UW_PROPERTY_LTL) {
        claim->formula = uw_tidy_formula(arena, property->formula, diagnostics);
        claim->automaton = uw_translate(arena, claim->formula, model->arithmetic, diagnostics);
    } else if (property->kind == UW_PROPERTY_PROGRESS) {
        claim->automaton = loop(arena, (uw_arc){0});
    } else {
        if (property->kind == UW_PROPERTY_NEVER)
            uw_convert_never(arena, claim, copy);
        else
            claim->automaton = loop(arena, (uw_arc){.owed = 1});
        classify_with_labels(arena, claim);
        warn_of_unseen_labels(model, diagnostics);
    }
    UW_EACH (state, claim->automaton.states)
        claim->has_cycles |= state->component != UW_UNWATCHED;
    choose_forgotten(arena, claim);
    return claim;
}

void uw_ignore_cycles(uw_claim *claim) {
    UW_EACH (state, claim->automaton.states)
        state->component = UW_UNWATCHED;
    claim->has_cycles = false;
}

uw_routine uw_compile_test(uw_arena *arena, const uw_claim *claim, const uw_expr *expr) {
    uw_routine test = {0};
    test.code = uw_compile_query(arena, claim->program, NULL, expr, &test.registers);
    return test;
}

static uw_routine compile_assignment(uw_arena *arena, const uw_claim *claim, uw_assignment assignment) {
    uw_compiler c = {.arena = arena,
                     .model = claim->model,
                     .layout = &claim->program->layout,
                     .next_register = UW_FIRST_TEMPORARY,
                     .assigned = UW_NEW_ARRAY(arena, bool, claim->model->variables.count)};
    uw_compile_assignment(&c, assignment.target, assignment.value);
    uw_emit(&c, (uw_instruction){.op = UW_OP_RETURN});
    uw_link(&c);
    return (uw_routine){c.code.items, c.register_count};
}

void uw_compile_claim(uw_arena *arena, uw_claim *claim, bool merges, uw_diagnostics *diagnostics) {
    uw_compile_options variant = {.ignore_assertions = !claim->asserts,
                                  .merges = merges,
                                  .forgotten = claim->forgotten,
                                  .savings = merges ? claim->savings : NULL};
    claim->program = uw_compile(arena, claim->model, variant, diagnostics);
    claim->memory_offset = claim->program->layout.offsets[claim->memory->id];
    claim->tests = UW_NEW_ARRAY(arena, uw_routine, claim->automaton.atoms.count);
    for (uint32_t i = 0; i < claim->automaton.atoms.count; i++)
        claim->tests[i] = uw_compile_test(arena, claim, claim->automaton.atoms.items[i]);
    claim->effects = UW_NEW_ARRAY(arena, uw_routine, claim->assignments.count);
    for (uint32_t i = 0; i < claim->assignments.count; i++)
        claim->effects[i] = compile_assignment(arena, claim, claim->assignments.items[i]);
}
