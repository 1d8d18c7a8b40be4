/* People reset a variable that is no longer needed, so that its old values tell no states apart. Nothing
 * depends on such a store; but without it, a slice can have far more states than its original. */
#include "slice/cut.h"

static bool stores_constant(const uw_graph *g, uint32_t spot, int64_t *value) {
    const uw_node *node = g->spots[spot].node;
    return node->action.kind == UW_DO_ASSIGN &&
           uw_fold(node->action.value, g->flow->model->arithmetic, false, value);
}

/* Whether keeping it would bring in no choice or loop, and the process has some way to go, or has copies. */
static bool lies_on_the_way(const uw_cut *cut, uint32_t spot) {
    const uw_graph *g = cut->graph;
    while (!uw_keeps(cut, g->spots[spot].parent, UW_TEXT)) {
        spot = g->spots[spot].parent;
        if (g->spots[spot].parent == UW_NONE || !uw_is_container(g->spots[spot].node) ||
            uw_is_choice(g->spots[g->spots[spot].parent].node))
            return false;
    }
    return uw_keeps(cut, spot, UW_ARRIVAL) || g->facts->instances[g->spots[spot].unit->id].count == UW_MANY;
}

/* What the kept statements store in a cell. */
typedef struct {
    bool is_set, varies;
    int64_t value; /* the only one, unless it varies */
} contents;

/* Over a single other value, only 0, a symbol or the first value is taken for a reset. */
static bool is_reset(const uw_graph *g, const uw_cell_access *write, contents kept) {
    int64_t value = 0;
    int64_t first = 0;
    if (!kept.is_set || !stores_constant(g, write->spot, &value))
        return false;
    const uw_action *action = &g->spots[write->spot].node->action;
    bool is_first = uw_fold(action->target, g->flow->model->arithmetic, true, &first) && first == value;
    return kept.varies || (value != kept.value && (value == 0 || action->value->type || is_first));
}

void uw_add_resets(uw_cut *cut) {
    const uw_graph *g = cut->graph;
    contents *cells = UW_NEW_ARRAY(cut->arena, contents, g->facts->cell_count);
    UW_EACH (write, g->writes) {
        contents *cell = &cells[write->cell];
        int64_t value = 0;
        if (!uw_keeps(cut, write->spot, UW_TEXT))
            continue;
        cell->varies |= !stores_constant(g, write->spot, &value) || (cell->is_set && value != cell->value);
        cell->is_set = true;
        cell->value = value;
    }
    UW_EACH (write, g->writes) {
        if (uw_keeps(cut, write->spot, UW_TEXT) || !is_reset(g, write, cells[write->cell]) ||
            !lies_on_the_way(cut, write->spot) || !uw_write_can_be_seen(g->exposure, write))
            continue;
        const char *reason =
            uw_format(cut->arena, "it resets %s, whose old values would otherwise tell states apart",
                      uw_cell_name(cut->arena, g->facts, write->cell));
        UW_PUSH(cut->arena, cut->criteria, (uw_criterion){write->vertex, reason});
    }
}
