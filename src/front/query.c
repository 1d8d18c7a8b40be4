#include "front/query.h"

#include "front/par/par.h"

const uw_expr *uw_parse_query(uw_arena *arena, const uw_model *model, uw_viewpoint from, const char *text,
                              uw_diagnostics *diagnostics) {
    uw_model copy = *model; /* A parser notes there what it meets. */
    uw_cursor cursor = {.model = &copy, .arena = arena, .diagnostics = diagnostics};
    const uw_source *source = uw_source_new(arena, "<expression>", text, strlen(text));
    uint32_t errors = diagnostics->errors;
    const uw_expr *expr = NULL;
    if (model->inputs.language == UW_LANGUAGE_PROMELA) {
        expr = uw_parse_promela_query(cursor, from.unit, source);
    } else {
        uw_expr *parsed = uw_par_parse_line(&cursor, source, false);
        if (!cursor.last_error)
            uw_par_resolve_line(&cursor, parsed, from.visible, true);
        expr = parsed;
    }
    if (copy.has_last != model->has_last || copy.has_priorities != model->has_priorities)
        uw_error(diagnostics, expr->at, "the model does not use %s, so that is not kept",
                 copy.has_last != model->has_last ? "_last" : "priorities");
    if (diagnostics->errors != errors)
        uw_arena_escape(arena);
    return expr;
}
