#include "front/front.h"
#include "front/par/par.h"

enum { MOST_CALLS = 2000 };

static void add_given_formula(uw_cursor *cursor) {
    uw_expr *formula = uw_par_parse_line(cursor, uw_formula_source(cursor->model), true);
    if (!cursor->last_error)
        uw_par_resolve_line(cursor, formula, NULL, false);
    UW_PUSH(cursor->arena, cursor->model->properties,
            (uw_property){.kind = UW_PROPERTY_LTL, .name = "ltl", .at = formula->at, .formula = formula});
}

void uw_load_par(uw_model *model, uw_diagnostics *diagnostics) {
    model->arithmetic = UW_CHECK_64;
    model->most_calls = MOST_CALLS;
    model->has_sequential_reading = true;
    model->is_one_tree = true;
    model->most_processes = 1;

    uint32_t errors_before = diagnostics->errors;
    uw_cursor cursor = uw_cursor_new(model, diagnostics);
    const uw_type *integer = uw_scalar_type(&model->arena, "integer", 64, true);
    uw_unit *program = uw_model_add_unit(model, UW_UNIT_PROCESS, "program",
                                         (uw_position){.source = model->inputs.sources.items[0]});
    UW_PUSH(&model->arena, model->initial, program);
    program->body = uw_par_parse(&cursor, integer);
    if (!program->body->children.count && !cursor.last_error)
        uw_warning(diagnostics, program->at, "this program is empty");
    if (!cursor.last_error)
        uw_par_resolve(&cursor, program, integer);
    if (model->inputs.formula && diagnostics->errors == errors_before)
        add_given_formula(&cursor);
    if (diagnostics->errors == errors_before)
        uw_par_build_graphs(&cursor, integer);
}
