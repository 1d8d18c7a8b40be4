/* What depends on the system as a whole: timeouts, pids, priorities, where processes stand, whether a
 * rendezvous has a partner, and how long a channel lives. */
#include <string.h>

#include "base/names.h"
#include "slice/graph.h"

static uint32_t body_of(const uw_graph *g, const uw_unit *unit) {
    return uw_vertex(g->flow->bodies[unit->id], UW_TEXT);
}

static uint32_t end_of(const uw_graph *g, const uw_unit *unit) {
    return uw_vertex(g->spots[g->flow->bodies[unit->id]].end - 1, UW_STEP);
}

static void need(uw_graph *g, uint32_t from, uint32_t to) {
    uw_add_need(g, from, UW_NEED_SYSTEM, to);
}

static bool is_live_process(const uw_graph *g, const uw_unit *unit) {
    return unit->kind != UW_UNIT_CLAIM && g->facts->instances[unit->id].count;
}

/* ---- What a reader needs ---- */

static void need_pids(uw_graph *g, uint32_t vertex, const uw_unit *unit) {
    uint32_t last_pid = g->facts->instances[unit->id].last_pid;
    if (unit->is_spawned)
        need(g, vertex, g->system.table);
    else if (last_pid)
        need(g, vertex, g->first_pids + last_pid - 1);
}

/* The point stays, with steps of its own out of it that are open when they were. */
static void watch_point(uw_graph *g, uint32_t vertex, const uw_point *point) {
    need(g, vertex, g->first_stances + point->unit->id);
    UW_EACH (option, point->options) {
        uint32_t spot = g->flow->edge_spots[option->edge->id];
        need(g, vertex, uw_vertex(spot, UW_STEP));
        if (g->spots[spot].is_closer) /* A process stays at its end until all younger ones have gone. */
            need(g, vertex, g->system.table);
        else
            uw_need_first_steps(g, vertex, UW_NEED_SYSTEM, spot);
    }
}

static void watch_label(uw_graph *g, uint32_t vertex, const uw_label *label) {
    uw_add_need(g, vertex, UW_NEED_DECLARATION, g->first_labels + label->id);
    uw_need_first_steps(g, vertex, UW_NEED_SYSTEM, g->flow->label_spots.items[label->id]);
}

static void link_remote(uw_graph *g, uint32_t vertex, const uw_expr *remote) {
    uw_add_need(g, vertex, UW_NEED_DECLARATION, body_of(g, remote->unit));
    if (remote->kind == UW_EXPR_REMOTE) { /* It is 0 once the process has been removed. */
        need(g, vertex, g->system.table);
        need(g, vertex, g->first_stances + remote->unit->id);
        return;
    }
    if (remote->left || remote->unit->is_spawned)
        need_pids(g, vertex, remote->unit);
    watch_point(g, vertex, remote->point);
    watch_label(g, vertex, remote->label);
}

/* A channel goes with its process, which goes when it and all younger ones have ended. A user that is younger
 * keeps it alive; one that may not be relies on the others to take as long as they did. */
static uint32_t lifetime(uw_graph *g, const uw_unit *owner, const uw_unit *user) {
    const uw_instances *instances = g->facts->instances;
    uint32_t user_key = user ? user->id + 1 : UW_NONE;
    if (g->lifetimes_of[owner->id] == user_key)
        return g->lifetimes[owner->id];
    uint32_t junction =
        uw_add_vertex(g, (uw_vertex_info){.spot = UW_NONE, .reason = "a channel must outlive its use"});
    g->lifetimes_of[owner->id] = user_key;
    g->lifetimes[owner->id] = junction;
    bool user_is_alone = user && instances[user->id].count < UW_MANY;
    if (user && !user->is_spawned && !owner->is_spawned &&
        instances[user->id].last_pid > instances[owner->id].last_pid)
        return junction;
    if (user == owner && user_is_alone)
        return junction;
    UW_EACH (unit, g->flow->model->units) {
        bool may_be_younger =
            (*unit)->is_spawned || (instances[owner->id].last_pid &&
                                    instances[(*unit)->id].last_pid > instances[owner->id].last_pid);
        if (is_live_process(g, *unit) && (*unit == owner || may_be_younger) &&
            !(*unit == user && user_is_alone))
            need(g, junction, end_of(g, *unit));
    }
    return junction;
}

void uw_link_system_reads(uw_graph *g, uw_cell_access reader, const uw_unit *unit,
                          const uw_inputs_read *reads) {
    const struct {
        unsigned questions;
        uint32_t junction;
    } answers[] = {{UW_ASKS_PROCESS_TABLE, g->system.table},
                   {UW_ASKS_TIMEOUT, unit && unit->kind != UW_UNIT_CLAIM ? g->system.loops : g->system.all},
                   {UW_ASKS_LAST | UW_ASKS_PRIORITY | UW_ASKS_ENABLED, g->system.steps},
                   {UW_ASKS_PC, g->system.all},
                   {UW_ASKS_PROGRESS, g->system.progress},
                   {UW_ASKS_CHANNEL_NUMBER, g->system.numbers}};
    for (size_t i = 0; i < UW_COUNT(answers); i++)
        if (reads->system & answers[i].questions)
            need(g, reader.vertex, answers[i].junction);
    g->asks_enabled |= unit && unit->kind != UW_UNIT_CLAIM && (reads->system & UW_ASKS_ENABLED);
    if (unit && (reads->system & UW_ASKS_PID))
        need_pids(g, reader.vertex, unit);
    UW_EACH (remote, reads->remote)
        link_remote(g, reader.vertex, *remote);
    UW_EACH (id, reads->sites) {
        const uw_channel_site *site = &g->facts->aliases.sites.items[*id];
        if (site->escapes && !site->reused)
            need(g, reader.vertex, lifetime(g, site->region->variable->owner, unit));
    }
}

/* ---- What the junctions need ---- */

/* Whether it makes a difference that a send is blocked for a moment. Under fairness it always does. */
static bool notices_absent_partner(const uw_graph *g, uint32_t spot, const bool *has_else) {
    const uw_spot *at = &g->spots[spot];
    if (g->for_claim || at->atomic != UW_NONE || (at->choice != UW_NONE && has_else[at->choice]))
        return true;
    for (uint32_t outer = spot; at->choice != UW_NONE && outer != g->spots[at->choice].parent;
         outer = g->spots[outer].parent)
        if (g->spots[outer].node->kind == UW_NODE_UNLESS)
            return true;
    return false;
}

static void link_rendezvous(uw_graph *g, uint32_t spot, const uw_static_footprint *step,
                            const bool *has_else) {
    bool sends = g->spots[spot].node->action.kind == UW_DO_SEND;
    if (sends && !notices_absent_partner(g, spot, has_else))
        return;
    /* With atomic control and another option open, a receiver meets no sender. A dropped step may take it. */
    if (!sends && g->spots[spot].atomic != UW_NONE && g->spots[spot].choice != UW_NONE)
        need(g, uw_vertex(spot, UW_TEXT), g->first_stances + g->spots[spot].unit->id);
    UW_EACH (site, step->control.sites) {
        if (sends)
            need(g, uw_vertex(spot, UW_TEXT), g->first_readiness + *site);
        else
            need(g, g->first_readiness + *site, g->first_stances + g->spots[spot].unit->id);
    }
}

static bool makes_channels(const uw_variable *variable) {
    return variable->channel || variable->type->has_defaults;
}

static void link_spot(uw_graph *g, uint32_t spot, const bool *has_else) {
    const uw_spot *at = &g->spots[spot];
    const uw_node *node = at->node;
    uint32_t text = uw_vertex(spot, UW_TEXT);
    uint32_t stance = g->first_stances + at->unit->id;
    bool is_loop_option = at->parent != UW_NONE && g->spots[at->parent].node->kind == UW_NODE_REPETITION;
    if (g->loops[spot] || is_loop_option || node->kind == UW_NODE_WHILE)
        need(g, g->system.loops, text);
    if (is_loop_option || node->kind == UW_NODE_GOTO)
        need(g, stance, text);
    if (g->stalls[spot] || uw_is_choice(node) || uw_is_jump(node) ||
        (!g->spots[at->home].has_steps && node->kind == UW_NODE_DECLARATION))
        need(g, g->system.steps, text);
    if (g->flow->edges.of[spot].count && !at->in_d_step)
        need(g, g->system.steps, uw_vertex(spot, UW_STEP));
    if (node->kind != UW_NODE_EXCLUSIVE)
        need(g, g->system.all, text);
    UW_EACH (output, g->outputs.of[spot])
        need(g, g->system.all, *output);
    UW_EACH (edge, g->flow->edges.of[spot]) {
        const uw_static_footprint *step = &g->facts->of_edge[*edge];
        if (step->sets_priority)
            need(g, g->system.steps, text);
        if (step->may_rendezvous)
            link_rendezvous(g, spot, step, has_else);
    }
}

/* Even in a process that never starts: without the label, the slice would not have its property. */
static void link_labels(uw_graph *g, const uw_node *node) {
    UW_EACH (label, node->labels) {
        need(g, g->system.all, g->first_labels + (*label)->id);
        if (uw_starts_with((*label)->name, "accept"))
            watch_label(g, g->system.accept, *label);
        if (uw_starts_with((*label)->name, "progress"))
            watch_label(g, g->system.progress, *label);
    }
}

void uw_link_system(uw_graph *g) {
    const uw_model *model = g->flow->model;
    uw_system_junctions system = g->system;
    bool *has_else = UW_NEW_ARRAY(g->arena, bool, g->flow->spots.count);
    for (uint32_t spot = 0; spot < g->flow->spots.count; spot++) {
        const uw_spot *at = &g->spots[spot];
        has_else[spot] = uw_is_choice(at->node) && at->choice == UW_NONE && uw_opens_with_else(g->flow, spot);
        if (is_live_process(g, at->unit) && !at->is_closer)
            link_spot(g, spot, has_else);
        if (at->unit->kind == UW_UNIT_PROCESS)
            link_labels(g, at->node);
    }
    UW_EACH (point, model->points) {
        if ((*point)->marks & UW_MARK_ACCEPT && is_live_process(g, (*point)->unit))
            watch_point(g, system.accept, *point);
        if ((*point)->marks & UW_MARK_PROGRESS && is_live_process(g, (*point)->unit))
            watch_point(g, system.progress, *point);
    }
    UW_EACH (unit, model->units)
        if ((*unit)->kind == UW_UNIT_PROCESS && is_live_process(g, *unit))
            need(g, system.table, end_of(g, *unit));
    for (uint32_t pid = 0; pid < model->initial.count; pid++) {
        need(g, g->first_pids + pid, body_of(g, model->initial.items[pid]));
        if (pid)
            need(g, g->first_pids + pid, g->first_pids + pid - 1);
    }
    UW_EACH (variable, model->variables) {
        const uw_unit *owner = (*variable)->owner;
        if (!makes_channels(*variable) || (owner && !is_live_process(g, owner)))
            continue;
        need(g, system.numbers, g->first_values + (*variable)->id);
        if (owner)
            need(g, system.numbers, system.table);
    }
    need(g, system.steps, system.loops);
    need(g, system.steps, system.table);
    need(g, system.all, system.steps);
    if (!model->skip_is_step) /* Then nothing can stand in for one. */
        need(g, system.steps, system.all);
}
