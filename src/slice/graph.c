#include "slice/graph.h"

uint32_t uw_add_vertex(uw_graph *g, uw_vertex_info info) {
    UW_PUSH(g->arena, g->vertices, info);
    return g->vertices.count - 1;
}

uint32_t uw_add_junction(uw_graph *g) {
    return uw_add_vertex(g, (uw_vertex_info){.spot = UW_NONE});
}

uw_need *uw_add_need(uw_graph *g, uint32_t from, uw_need_kind kind, uint32_t to) {
    UW_PUSH(g->arena, g->needs, (uw_need){.from = from, .to = to, .cell = UW_NONE, .kind = (uint8_t)kind});
    return &g->needs.items[g->needs.count - 1];
}

static uint32_t add_junctions(uw_graph *g, uint32_t count, const char *reason) {
    uint32_t first = g->vertices.count;
    while (count--)
        uw_add_vertex(g, (uw_vertex_info){.spot = UW_NONE, .reason = reason});
    return first;
}

static void add_fixed_vertices(uw_graph *g) {
    const uw_model *model = g->flow->model;
    for (uint32_t spot = 0; spot < g->flow->spots.count; spot++)
        for (unsigned aspect = 0; aspect < UW_ASPECTS; aspect++)
            uw_add_vertex(g, (uw_vertex_info){.spot = aspect == UW_ARRIVAL ? UW_NONE : spot});
    g->first_values = g->vertices.count;
    UW_EACH (variable, model->variables) {
        bool is_declared_outside = !model->is_one_tree && !(*variable)->owner;
        uw_add_vertex(g,
                      (uw_vertex_info){.spot = UW_NONE, .variable = is_declared_outside ? *variable : NULL});
    }
    g->first_labels = add_junctions(g, g->flow->label_spots.count, NULL);
    g->first_formulas = add_junctions(g, model->properties.count, NULL);
    g->first_stances = add_junctions(g, model->units.count, "where its process stands can be observed");
    g->first_readiness = add_junctions(g, g->facts->aliases.sites.count, NULL);
    g->first_pids = add_junctions(g, model->initial.count, "pids count the processes declared before");
    g->system = (uw_system_junctions){
        .loops = add_junctions(g, 1, "it matters whether anything at all can go on moving"),
        .table = add_junctions(g, 1, "it matters which processes exist"),
        .steps = add_junctions(g, 1, "each step can be observed"),
        .numbers = add_junctions(g, 1, "the numbers of channels matter"),
        .progress = add_junctions(g, 1, "it matters when a process is at a progress label"),
        .accept = add_junctions(g, 1, "it matters when a process is at an accept label"),
        .all = add_junctions(g, 1, "the whole program can be observed")};
}

uw_graph *uw_build_graph(uw_arena *arena, const uw_model *model, bool for_claim) {
    const uw_flow *flow = uw_find_flow(arena, model);
    uw_graph *g = UW_NEW(arena, uw_graph);
    *g = (uw_graph){.arena = arena,
                    .flow = flow,
                    .facts = flow->facts,
                    .spots = flow->spots.items,
                    .for_claim = for_claim,
                    .lifetimes_of = UW_NEW_ARRAY(arena, uint32_t, model->units.count),
                    .lifetimes = UW_NEW_ARRAY(arena, uint32_t, model->units.count)};
    add_fixed_vertices(g);
    uw_link_statements(g);
    g->exposure = uw_find_exposure(g);
    uw_link_data(g);
    uw_find_halting(g);
    uw_link_control(g);
    uw_link_system(g);
    return g;
}
