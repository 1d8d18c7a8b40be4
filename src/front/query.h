/* query.h: an expression that the user types about a model that is already loaded. */
#ifndef UW_QUERY_H
#define UW_QUERY_H

#include "front/cursor.h"

/* Where the expression stands. All zeros sees only the globals. */
typedef struct {
    const uw_unit *unit;
    const uw_visible *visible;
} uw_viewpoint;

/* It may be a whole array, structure or queue, and has no side effects. An error leaves the arena. */
const uw_expr *uw_parse_query(uw_arena *arena, const uw_model *model, uw_viewpoint from, const char *text,
                              uw_diagnostics *diagnostics);

/* The same, for each language, on a cursor whose model is a copy. */
const uw_expr *uw_parse_promela_query(uw_cursor cursor, const uw_unit *unit, const uw_source *source);

#endif
