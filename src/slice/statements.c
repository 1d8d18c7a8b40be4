/* Each statement's values, what it reads and writes, and the declarations that it names. */
#include "slice/graph.h"

typedef struct {
    uw_graph *g;
    uint32_t *declarations;    /* by variable: its spot plus one */
    const uw_variable *widest; /* it makes the channels that have the most fields */
    uint32_t most_fields;
    uw_pair_list outputs;
    uw_cell_access reader; /* for the visitors */
    const uw_unit *unit;
} lister;

static void add_reads(lister *l, uw_cell_access reader, const uw_inputs_read *reads) {
    uw_graph *g = l->g;
    UW_EACH (cell, reads->cells) {
        const uw_variable *variable = uw_cell_variable(g->facts, *cell);
        uw_cell_access read = reader;
        read.cell = *cell;
        if (reader.time == UW_READ_AT_START && l->unit && l->unit->is_spawned &&
            (!variable || !variable->owner))
            read.time = UW_READ_ANY_TIME;
        if (!variable || !variable->internal) /* Those stay within one statement. */
            UW_PUSH(g->arena, g->reads, read);
    }
    UW_EACH (remote, reads->remote) {
        uw_id_range cells =
            (*remote)->right ? uw_regions_of(&g->facts->regions, (*remote)->right, NULL) : (uw_id_range){0};
        for (uint32_t cell = cells.first; cell < cells.end; cell++)
            UW_PUSH(
                g->arena, g->reads,
                (uw_cell_access){reader.vertex, reader.spot, cell, UW_NONE, UW_READ_ANY_TIME, false, false});
    }
    uw_link_system_reads(g, reader, l->unit, reads);
}

static void need_declaration(lister *l, uint32_t vertex, const uw_variable *variable) {
    uint32_t spot = l->declarations[variable->id];
    if (spot)
        uw_add_need(l->g, vertex, UW_NEED_DECLARATION, uw_vertex(spot - 1, UW_TEXT));
}

static bool note_name(const uw_expr *part, void *context) {
    lister *l = context;
    if (part->kind == UW_EXPR_VARIABLE)
        need_declaration(l, l->reader.vertex, part->variable);
    return false;
}

static void note_names(void *context, const uw_expr *expr) {
    uw_expr_find(expr, note_name, context);
}

static void note_value(void *context, const uw_expr *expr) {
    lister *l = context;
    uw_inputs_read reads = {0};
    uw_read_value(l->g->arena, l->g->facts, expr, &reads);
    add_reads(l, l->reader, &reads);
    note_names(l, expr);
}

static void note_hazards(void *context, const uw_expr *expr) {
    lister *l = context;
    uw_inputs_read reads = {0};
    uw_read_hazards(l->g->arena, l->g->facts, expr, &reads);
    add_reads(l, l->reader, &reads);
    note_names(l, expr);
}

/* A receive stores its fields from left to right, so an index may read what an earlier field has stored. */
static void link_within_receive(uw_graph *g, const uw_static_footprint *step, uint32_t text,
                                uint32_t first_write) {
    UW_EACH (cell, step->control.cells)
        for (uint32_t i = first_write; uw_cell_variable(g->facts, *cell) && i < g->writes.count; i++)
            if (g->writes.items[i].cell == *cell)
                uw_add_need(g, text, UW_NEED_LINK, g->writes.items[i].vertex);
}

static void measure_channels(lister *l, const uw_variable *variable, const uw_variable *part) {
    if (part->channel && (part->channel->fields.count > l->most_fields)) {
        l->widest = variable;
        l->most_fields = part->channel->fields.count;
    }
    if (part->type->has_defaults)
        UW_EACH (field, uw_element_type(part->type)->fields)
            measure_channels(l, variable, *field);
}

/* A message is refused if no channel has room for its fields, even one that is never passed. */
static void need_wide_channel(lister *l, uint32_t text, const uw_edge *edge) {
    const uw_footprints *facts = l->g->facts;
    const uw_variable *wide = l->widest;
    UW_EACH (id, facts->of_edge[edge->id].control.sites) {
        const uw_channel_site *site = &facts->aliases.sites.items[*id];
        if (site->region && site->fields >= uw_edge_action(edge)->arguments.count)
            wide = site->region->variable;
    }
    if (wide)
        uw_add_need(l->g, text, UW_NEED_DECLARATION, l->g->first_values + wide->id);
}

static void list_edge(lister *l, uint32_t spot, const uw_edge *edge) {
    uw_graph *g = l->g;
    const uw_static_footprint *step = &g->facts->of_edge[edge->id];
    const uw_spot *at = &g->spots[spot];
    uint32_t text = uw_vertex(spot, UW_TEXT);
    uint32_t first_write = g->writes.count;
    l->reader = (uw_cell_access){.vertex = text, .spot = spot, .edge = edge->id};
    add_reads(l, l->reader, &step->control);
    uw_each_edge_expr(edge, note_names, l);
    UW_EACH (output, step->outputs) {
        uw_cell_access access = l->reader;
        access.vertex = uw_add_vertex(g, (uw_vertex_info){.spot = spot});
        UW_PUSH(g->arena, l->outputs, (uw_pair){spot, access.vertex});
        uw_add_need(g, access.vertex, UW_NEED_LINK, text);
        if (at->node->children.count) /* A loop of .par: its edges pass values through internal variables. */
            uw_add_need(g, text, UW_NEED_LINK, access.vertex);
        add_reads(l, access, &output->from);
        /* An escape can come before the step as well as after it. */
        access.fills = output->fills && at->escape == UW_NONE && !at->node->children.count;
        access.is_argument = output->is_argument;
        UW_EACH (cell, output->cells) {
            access.cell = *cell;
            UW_PUSH(g->arena, g->writes, access);
        }
    }
    if (uw_edge_action(edge)->kind == UW_DO_SEND || uw_edge_action(edge)->kind == UW_DO_RECEIVE)
        need_wide_channel(l, text, edge);
    if (uw_edge_action(edge)->kind == UW_DO_RECEIVE)
        link_within_receive(g, step, text, first_write);
}

/* In .par, what follows a `continue` has no edges; but if it is printed, it must load. */
static void note_names_in_text(lister *l, const uw_node *node) {
    const uw_expr *parts[] = {node->condition, node->action.target, node->action.value, node->action.limit};
    for (size_t i = 0; i < UW_COUNT(parts); i++)
        note_names(l, parts[i]);
    UW_EACH (argument, node->action.arguments)
        note_names(l, *argument);
}

static void list_spot(lister *l, uint32_t spot) {
    uw_graph *g = l->g;
    const uw_node *node = g->spots[spot].node;
    uint32_t text = uw_vertex(spot, UW_TEXT);
    l->unit = g->spots[spot].unit;
    UW_EACH (edge, g->flow->edges.of[spot])
        list_edge(l, spot, g->flow->model->edges.items[*edge]);
    UW_EACH (variable, node->mentions)
        need_declaration(l, text, *variable);
    l->reader = (uw_cell_access){.vertex = text, .spot = spot, .edge = UW_NONE, .time = UW_READ_AT_START};
    if (!g->flow->edges.of[spot].count)
        note_names_in_text(l, node);
    if (node->kind == UW_NODE_DECLARATION)
        uw_each_initial_expr(node->variable, note_hazards, l);
    l->reader.time = UW_READ_ANY_TIME;
    if (node == l->unit->body && l->unit->provided)
        note_value(l, l->unit->provided);
    if (node->kind == UW_NODE_DETERMINISTIC)
        uw_add_need(g, g->system.all, UW_NEED_LINK, text);
}

void uw_link_statements(uw_graph *g) {
    const uw_model *model = g->flow->model;
    lister l = {.g = g, .declarations = UW_NEW_ARRAY(g->arena, uint32_t, model->variables.count)};
    for (uint32_t spot = 0; spot < g->flow->spots.count; spot++)
        if (g->spots[spot].node->kind == UW_NODE_DECLARATION)
            l.declarations[g->spots[spot].node->variable->id] = spot + 1;
    UW_EACH (variable, model->variables)
        measure_channels(&l, *variable, *variable);
    for (uint32_t spot = 0; spot < g->flow->spots.count; spot++)
        if (!g->spots[spot].is_closer && g->spots[spot].unit->kind != UW_UNIT_MONITOR)
            list_spot(&l, spot);
    UW_EACH (variable, model->variables) {
        uint32_t declaration = l.declarations[(*variable)->id];
        l.unit = (*variable)->owner;
        l.reader = (uw_cell_access){.vertex = g->first_values + (*variable)->id,
                                    .spot = UW_NONE,
                                    .edge = UW_NONE,
                                    .time = UW_READ_AT_START};
        if (declaration && uw_is_inert(g->spots[declaration - 1].node)) {
            g->vertices.items[l.reader.vertex].spot = declaration - 1;
            uw_add_need(g, l.reader.vertex, UW_NEED_LINK, uw_vertex(declaration - 1, UW_TEXT));
            UW_PUSH(g->arena, l.outputs, (uw_pair){declaration - 1, l.reader.vertex});
        }
        uw_each_initial_expr(*variable, note_value, &l);
    }
    l.unit = NULL;
    for (uint32_t i = 0; i < model->properties.count; i++) {
        l.reader = (uw_cell_access){
            .vertex = g->first_formulas + i, .spot = UW_NONE, .edge = UW_NONE, .time = UW_READ_BY_CLAIM};
        note_value(&l, model->properties.items[i].formula);
    }
    g->outputs = uw_digraph_from(g->arena, g->flow->spots.count, l.outputs);
}
