/* Control dependence. Jumps are pseudo-predicates, as Ball and Horwitz have it; and what a thread reaches
 * depends on whatever can hold it up on the way. */
#include "slice/graph.h"

static uint32_t text_of(uint32_t spot) {
    return uw_vertex(spot, UW_TEXT);
}

void uw_need_first_steps(uw_graph *g, uint32_t from, uw_need_kind kind, uint32_t spot) {
    const uw_node *node = g->spots[spot].node;
    uint32_t first = uw_is_container(node) ? uw_first_part(g->flow, spot) : UW_NONE;
    if (first != UW_NONE && node->kind != UW_NODE_UNLESS) {
        uw_need_first_steps(g, from, kind, first);
        return;
    }
    bool is_test = node->kind == UW_NODE_CONDITION && node->action.kind == UW_DO_NOTHING;
    bool is_any_step =
        !node->children.count && node->kind != UW_NODE_ELSE && !is_test && uw_is_never_blocked(g, spot);
    uw_add_need(g, from, kind, uw_vertex(spot, is_any_step ? UW_STEP : UW_TEXT));
    if (node->kind == UW_NODE_UNLESS)
        uw_add_need(g, from, kind, uw_vertex(spot, UW_STEP));
}

static void need_whole(uw_graph *g, uint32_t from, uw_need_kind kind, uint32_t spot) {
    uw_add_need(g, from, kind, text_of(spot));
    UW_EACH (output, g->outputs.of[spot])
        uw_add_need(g, from, kind, *output);
}

/* An option of a `do` is a detour if it always comes back to the loop, and nothing can tell whether it is
 * open. A slice that needs nothing in it can leave it out, since the thread need never take it. */
static bool is_detour(const uw_graph *g, uint32_t option, bool loop_has_else) {
    const uw_spot *loop = &g->spots[g->spots[option].parent];
    if (loop->node->kind != UW_NODE_REPETITION || !g->loops[g->spots[option].parent] || loop->node->implied ||
        loop_has_else || loop->choice != UW_NONE || loop->atomic != UW_NONE || loop->escape != UW_NONE)
        return false;
    for (uint32_t spot = option; spot < g->spots[option].end; spot++) {
        const uw_spot *at = &g->spots[spot];
        bool leaves =
            uw_is_jump(at->node) && (at->destination <= option || at->destination >= g->spots[option].end);
        if (leaves || at->node->labels.count || at->node->kind == UW_NODE_UNLESS)
            return false;
    }
    return true;
}

static void link_choice(uw_graph *g, uint32_t choice, bool *detours) {
    bool has_else = uw_opens_with_else(g->flow, choice);
    uint32_t guards = uw_add_junction(g);
    UW_EACH_PART (option, g->flow, choice) {
        detours[option] = is_detour(g, option, has_else);
        uw_need_first_steps(g, text_of(option), UW_NEED_LINK, option);
        if (!detours[option])
            uw_add_need(g, text_of(choice), UW_NEED_RIVAL, text_of(option));
        if (uw_opens_with_else(g->flow, option))
            uw_add_need(g, text_of(uw_first_part(g->flow, option)), UW_NEED_CONTROL, guards);
        else if (has_else)
            uw_need_first_steps(g, guards, UW_NEED_LINK, option);
    }
}

/* Whether it starts with a jump, or has no statement at all. */
static bool leads_elsewhere(const uw_graph *g, uint32_t spot) {
    while (spot != UW_NONE && uw_is_container(g->spots[spot].node))
        spot = uw_first_part(g->flow, spot);
    return spot == UW_NONE || uw_is_jump(g->spots[spot].node);
}

/* An escape can be taken between any two steps of the main part, so each of those stays a step. */
static void link_unless(uw_graph *g, uint32_t unless) {
    uint32_t escape = g->spots[unless + 1].end;
    const uw_node *node = g->spots[unless].node;
    if (node->labels.count) /* A label makes the first statement in its braces that of an option. */
        uw_add_need(g, text_of(unless), UW_NEED_STRUCTURE, g->first_labels + node->labels.items[0]->id);
    uw_need_first_steps(g, text_of(unless), UW_NEED_RIVAL, unless + 1);
    uw_need_first_steps(g, text_of(unless), UW_NEED_RIVAL, escape);
    /* Such a jump may take no step, and then the first steps are those of wherever it leads. */
    if (leads_elsewhere(g, unless + 1) || leads_elsewhere(g, escape))
        uw_add_need(g, text_of(unless), UW_NEED_SYSTEM, g->system.all);
    for (uint32_t spot = unless + 1; spot < escape; spot++) {
        const uw_spot *at = &g->spots[spot];
        if (g->stalls[spot] || g->loops[spot] || uw_is_jump(at->node) || at->node->kind == UW_NODE_UNLESS)
            uw_add_need(g, text_of(unless), UW_NEED_STRUCTURE, text_of(spot));
        if (g->flow->edges.of[spot].count && !at->in_d_step)
            uw_add_need(g, text_of(unless), UW_NEED_STRUCTURE, uw_vertex(spot, UW_STEP));
    }
}

static bool may_hand_over(const uw_graph *g, uint32_t spot) {
    UW_EACH (edge, g->flow->edges.of[spot])
        if (g->facts->of_edge[*edge].may_rendezvous)
            return g->spots[spot].node->action.kind == UW_DO_SEND;
    return false;
}

static void link_to_surroundings(uw_graph *g, uint32_t spot) {
    const uw_spot *at = &g->spots[spot];
    const uw_node *node = at->node;
    bool only_leads_on = uw_is_container(node) ? node->kind != UW_NODE_UNLESS
                                               : uw_is_inert(node) || (uw_is_jump(node) && !g->loops[spot]);
    uw_add_need(g, text_of(spot), UW_NEED_LINK, uw_vertex(spot, only_leads_on ? UW_PLACE : UW_STEP));
    uw_add_need(g, uw_vertex(spot, UW_STEP), UW_NEED_LINK, uw_vertex(spot, UW_PLACE));
    uw_add_need(g, uw_vertex(spot, UW_STEP), UW_NEED_LINK, uw_vertex(spot, UW_ARRIVAL));
    if (at->parent == UW_NONE)
        return;
    const uw_node *parent = g->spots[at->parent].node;
    uw_add_need(g, uw_vertex(spot, UW_PLACE),
                uw_is_choice(parent)                ? UW_NEED_CHOICE
                : parent->kind == UW_NODE_PROCEDURE ? UW_NEED_DECLARATION
                                                    : UW_NEED_CONTROL,
                text_of(at->parent));
    if (at->atomic != UW_NONE) { /* What an atomic sequence has done shows only when it lets go. */
        if (g->loops[spot])
            uw_add_need(g, text_of(at->atomic), UW_NEED_LOOP, text_of(spot));
        if (node->kind == UW_NODE_GOTO)
            uw_add_need(g, text_of(at->atomic), UW_NEED_STRUCTURE, text_of(spot));
        if (may_hand_over(g, spot)) /* The sender loses control, and the receiver may keep it. */
            uw_add_need(g, text_of(at->atomic), UW_NEED_SYSTEM, text_of(spot));
        if (node->kind == UW_NODE_CALL)
            uw_add_need(g, text_of(at->atomic), UW_NEED_LOOP,
                        uw_vertex(g->spots[at->destination].end - 1, UW_ARRIVAL));
    }
}

static void link_statement(uw_graph *g, uint32_t spot, bool *detours) {
    const uw_spot *at = &g->spots[spot];
    const uw_node *node = at->node;
    if (uw_is_choice(node)) {
        link_choice(g, spot, detours);
    } else if (node->kind == UW_NODE_UNLESS) {
        link_unless(g, spot);
    } else if (node->kind == UW_NODE_GOTO) {
        uw_add_need(g, text_of(spot), UW_NEED_STRUCTURE, g->first_labels + node->destination->id);
    } else if (node->kind == UW_NODE_DECLARATION && node->labels.count) { /* The label makes it a step. */
        uw_add_need(g, text_of(spot), UW_NEED_STRUCTURE, g->first_labels + node->labels.items[0]->id);
    } else if (node->kind == UW_NODE_BREAK) {
        uint32_t loop = at->parent;
        while (g->spots[loop].node->kind != UW_NODE_REPETITION)
            loop = g->spots[loop].parent;
        uw_add_need(g, text_of(loop), UW_NEED_JUMP, text_of(spot));
    } else if (node->kind == UW_NODE_SHORTHAND) { /* All that it stands for is printed, or none. */
        const uw_node *body = uw_shorthand_body(node);
        for (uint32_t part = spot + 1; part < at->end;) {
            bool is_body = g->spots[part].node == body;
            need_whole(g, text_of(spot), UW_NEED_LINK, part);
            part = is_body ? g->spots[part].end : part + 1;
        }
    } else if (node->kind == UW_NODE_CALL) {
        uw_add_need(g, text_of(spot), UW_NEED_DECLARATION, text_of(at->destination));
        uw_add_need(g, text_of(at->destination), UW_NEED_CALL, text_of(spot));
    }
    UW_EACH (edge, g->flow->edges.of[spot]) {
        const uw_unit *started = g->facts->of_edge[*edge].starts;
        if (!started)
            continue;
        uw_add_need(g, text_of(spot), UW_NEED_DECLARATION, text_of(g->flow->bodies[started->id]));
        uw_add_need(g, text_of(g->flow->bodies[started->id]), UW_NEED_RUN, text_of(spot));
    }
}

static void link_predicates(uw_graph *g) {
    uw_digraph flow = g->flow->augmented;
    uint32_t count = g->flow->spots.count;
    uw_dominance after = uw_find_dominance(g->arena, uw_digraph_reversed(g->arena, flow), flow, count);
    g->is_tangled |= after.is_tangled;
    for (uint32_t spot = 0; spot < count; spot++) {
        UW_EACH (predicate, after.frontiers.of[spot]) {
            const uw_spot *at = &g->spots[*predicate];
            bool encloses = *predicate <= spot && spot < at->end;
            uint32_t decider =
                at->escape == UW_NONE || uw_is_jump(at->node) ? *predicate : g->spots[at->escape].parent;
            if (!encloses && !g->spots[spot].is_closer)
                uw_add_need(g, uw_vertex(spot, UW_PLACE),
                            uw_is_jump(at->node) ? UW_NEED_JUMP : UW_NEED_CONTROL, text_of(decider));
        }
    }
}

/* If a spot from which the thread can never end were dropped, control would fall through to what follows it
 * in the text. So that is taken to come after it. */
static void link_arrivals(uw_graph *g, const bool *detours) {
    uint32_t count = g->flow->spots.count;
    bool *can_end = UW_NEW_ARRAY(g->arena, bool, count + 1);
    for (uint32_t spot = 0; spot < count; spot++)
        can_end[spot] = spot + 1 == g->spots[g->spots[spot].home].end;
    uw_spread(g->arena, uw_digraph_reversed(g->arena, g->flow->real), can_end);
    for (uint32_t spot = 0; spot < count; spot++) {
        const uw_spot *at = &g->spots[spot];
        UW_EACH (next, (can_end[spot] ? g->flow->real : g->flow->augmented).of[spot]) {
            if (*next == count)
                continue;
            uint32_t later =
                at->is_closer && detours[at->parent] ? text_of(at->parent) : uw_vertex(*next, UW_ARRIVAL);
            if (g->stalls[spot] || g->loops[spot])
                uw_add_need(g, later, g->loops[spot] ? UW_NEED_LOOP : UW_NEED_WAIT, text_of(spot));
            else
                uw_add_need(g, later, at->is_closer ? UW_NEED_WAIT : UW_NEED_LINK,
                            uw_vertex(spot, UW_ARRIVAL));
            if (at->node->kind == UW_NODE_CALL)
                uw_add_need(g, later, UW_NEED_WAIT, uw_vertex(g->spots[at->destination].end - 1, UW_ARRIVAL));
        }
    }
}

void uw_link_control(uw_graph *g) {
    const uw_flow *flow = g->flow;
    bool *detours = UW_NEW_ARRAY(g->arena, bool, flow->spots.count);
    for (uint32_t spot = 0; spot < flow->spots.count; spot++) {
        link_to_surroundings(g, spot);
        link_statement(g, spot, detours);
    }
    for (uint32_t label = 0; label < flow->label_spots.count; label++)
        uw_add_need(g, g->first_labels + label, UW_NEED_LINK,
                    uw_vertex(flow->label_spots.items[label], UW_PLACE));
    link_predicates(g);
    link_arrivals(g, detours);
}
