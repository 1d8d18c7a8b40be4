#include "front/query.h"

#include "front/promela/parser.h"
#include "front/promela/preprocessor.h"

static void resolve_label(uw_parser *p, const uw_remote_label *remote) {
    const uw_label *label = uw_find_remote_label(p, remote);
    if (label && label->point)
        remote->expr->point = label->point;
    else if (label)
        uw_complain(&p->cursor, remote->expr->at, "no process ever stands at '%s'", label->name);
}

const uw_expr *uw_parse_promela_query(uw_cursor cursor, const uw_unit *unit, const uw_source *source) {
    const uw_parser *loaded = cursor.model->front;
    uw_parser p = {.cursor = cursor,
                   .symbol_type = loaded->symbol_type,
                   .types = loaded->types,
                   .symbols = loaded->symbols,
                   .inlines = loaded->inlines,
                   .proctypes = loaded->proctypes,
                   .globals = loaded->globals};
    uw_scope locals = {.outer = &p.globals};
    uw_proctype process = {.unit = (uw_unit *)unit};
    for (uint32_t i = 0; unit && i < unit->variables.count; i++)
        uw_names_set(cursor.arena, &locals.variables, unit->variables.items[i]->name,
                     unit->variables.items[i]);
    p.proctype = unit ? &process : NULL;
    p.scope = &locals;
    p.cursor.at = uw_preprocess_line(cursor, loaded->macros, source);
    const uw_expr *expr = uw_parse_expression(&p);
    if (uw_peek(&p.cursor)->kind != UW_TOKEN_END)
        uw_expected(&p.cursor, "an operator, or nothing more");
    uw_forbid_run(&p, expr);
    UW_EACH (remote, p.remote_labels)
        resolve_label(&p, remote);
    return expr;
}
