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

void uw_add_resets(uw_cut *cut) {
    const uw_graph *g = cut->graph;
    bool *is_computed = UW_NEW_ARRAY(cut->arena, bool, g->facts->cell_count);
    bool *is_set = UW_NEW_ARRAY(cut->arena, bool, g->facts->cell_count); /* to something other than 0 */
    int64_t value = 0;
    UW_EACH (write, g->writes) {
        if (!uw_keeps(cut, write->spot, UW_TEXT))
            continue;
        bool is_constant = stores_constant(g, write->spot, &value);
        is_computed[write->cell] |= !is_constant;
        is_set[write->cell] |= !is_constant || value != 0;
    }
    UW_EACH (write, g->writes) {
        if (uw_keeps(cut, write->spot, UW_TEXT) || !stores_constant(g, write->spot, &value) ||
            !(value ? is_computed : is_set)[write->cell] || !lies_on_the_way(cut, write->spot) ||
            !uw_write_can_be_seen(g->exposure, write))
            continue;
        const char *reason =
            uw_format(cut->arena, "it resets %s, whose old values would otherwise tell states apart",
                      uw_cell_name(cut->arena, g->facts, write->cell));
        UW_PUSH(cut->arena, cut->criteria, (uw_criterion){write->vertex, reason});
    }
}
