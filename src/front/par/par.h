/* par.h: the three passes of the .par front end. */
#ifndef UW_PAR_H
#define UW_PAR_H

#include "front/cursor.h"
#include "model/stars.h"

/* Text to a tree whose names are still UW_EXPR_NAME. Declares the arrays, queues and semaphores. */
uw_node *uw_par_parse(uw_cursor *cursor, const uw_type *integer);
/* Binds the names, and gives each procedure, branch and unordered loop body a unit. */
void uw_par_resolve(uw_cursor *cursor, uw_unit *program, const uw_type *integer);
/* Gives every unit its graph. */
void uw_par_build_graphs(uw_cursor *cursor, const uw_type *integer);

/* The first two passes for a formula or a query, once the program is whole. A lock reads as its number of
 * holders. With `may_be_whole`, the expression can be an array or a queue. */
uw_expr *uw_par_parse_line(uw_cursor *cursor, const uw_source *source, bool is_formula);
void uw_par_resolve_line(uw_cursor *cursor, uw_expr *expr, const uw_visible *visible, bool may_be_whole);

#endif
