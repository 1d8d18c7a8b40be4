/* From what the user asks about to the vertices at which a slice starts. */
#include <inttypes.h>
#include <string.h>

#include "base/names.h"
#include "property/stutter.h"
#include "slice/cut.h"

typedef struct {
    uw_cut *cut;
    uw_graph *g;
    const char **cell_reasons; /* by cell: why its accesses are criteria; or NULL */
} chooser;

static _Noreturn void refuse(const uw_cut *cut, const char *problem) {
    uw_file_error(cut->diagnostics, uw_model_path(cut->model), "%s", problem);
    uw_arena_escape(cut->arena);
}

static void add(chooser *c, uint32_t vertex, const char *reason) {
    UW_PUSH(c->cut->arena, c->cut->criteria, (uw_criterion){vertex, reason});
}

static void add_statement(chooser *c, uint32_t spot, const char *reason) {
    add(c, uw_vertex(spot, UW_TEXT), reason);
    UW_EACH (output, c->g->outputs.of[spot])
        add(c, *output, reason);
}

static bool runs_in_process(const uw_spot *spot) {
    return spot->unit->kind != UW_UNIT_CLAIM && spot->unit->kind != UW_UNIT_MONITOR && !spot->is_closer;
}

/* ---- Assertions and properties ---- */

static void add_assertions(chooser *c) {
    for (uint32_t spot = 0; spot < c->g->flow->spots.count; spot++)
        if (runs_in_process(&c->g->spots[spot]) && c->g->spots[spot].node->action.kind == UW_DO_ASSERT)
            add(c, uw_vertex(spot, UW_TEXT), "it is an assertion");

    UW_PUSH(c->cut->arena, c->cut->subjects, "the assertions");
}

static bool has_accepting_trace(const uw_model *model) {
    for (uint32_t i = 0; model->monitor && i < model->monitor->points.count; i++)
        if (model->monitor->points.items[i]->marks & UW_MARK_ACCEPT)
            return true;
    return false;
}

static void add_property(chooser *c, uint32_t index) {
    uw_graph *g = c->g;
    const uw_property *property = &c->cut->model->properties.items[index];
    const char *subject = property->formula && !strchr(property->name, ':')
                              ? "the formula"
                              : uw_format(g->arena, "the property %s", property->name);
    if ((property->claim || property->kind == UW_PROPERTY_ACCEPT) && has_accepting_trace(c->cut->model))
        refuse(c->cut, uw_format(g->arena, "a slice drops the %s, whose accept label counts for %s",
                                 c->cut->model->monitor->name, subject));
    const char *reason = uw_format(g->arena, "it is part of %s", subject);
    UW_PUSH(g->arena, c->cut->subjects, subject);
    add(c, g->first_formulas + index, uw_format(g->arena, "%s reads it", subject));
    uint32_t body = property->claim ? g->flow->bodies[property->claim->id] : 0;
    for (uint32_t spot = body; property->claim && spot < g->spots[body].end; spot++)
        add_statement(c, spot, reason);
    reason = uw_format(g->arena, "for %s", subject);
    add(c, g->system.loops, reason);
    add(c, property->kind == UW_PROPERTY_PROGRESS ? g->system.progress : g->system.accept, reason);
    if (property->kind == UW_PROPERTY_DETERMINISTIC)
        add(c, g->system.all, reason);
    else if (!uw_ignores_stuttering(g->arena, c->cut->model, property))
        add(c, g->system.steps, uw_format(g->arena, "for %s, which may count steps", subject));
}

static bool is_named(const char *name, const char *wanted) {
    return wanted && uw_starts_with(name, wanted) && (!name[strlen(wanted)] || name[strlen(wanted)] == ':');
}

static bool has_line(const uw_model *model, const uw_node *node, uint32_t line) {
    UW_EACH (child, node->children)
        if (has_line(model, *child, line))
            return true;
    return uw_is_on_line(model, node, line);
}

static bool is_chosen(const uw_cut *cut, const uw_property *property) {
    const uw_slice_options *options = cut->options;
    bool is_main = property->at.source == cut->model->inputs.sources.items[0];
    for (size_t i = 0; i < options->line_count; i++)
        if ((property->claim && has_line(cut->model, property->claim->body, options->lines[i])) ||
            (is_main && (property->claim || property->formula) &&
             uw_position_line(property->at) == options->lines[i]))
            return true;
    return is_named(property->name, options->property) ||
           (options->formula && strcmp(property->name, "ltl") == 0);
}

static bool choose_properties(uw_cut *cut) {
    const char *wanted = cut->options->property;
    bool any = false;
    bool is_known = !wanted || strcmp(wanted, "safety") == 0;
    uw_text names = {.arena = cut->arena};
    cut->properties = UW_NEW_ARRAY(cut->arena, bool, cut->model->properties.count);
    UW_EACH (property, cut->model->properties) {
        any |= cut->properties[property - cut->model->properties.items] = is_chosen(cut, property);
        is_known |= is_named(property->name, wanted);
        uw_text_add(&names, uw_format(cut->arena, ", %s", property->name));
    }
    if (!is_known)
        refuse(cut, uw_format(cut->arena, "there is no property '%s'; this model has safety%s", wanted,
                              uw_text_string(&names)));
    return any;
}

/* ---- Lines ---- */

uw_id_range uw_lines_of(const uw_model *model, const uw_node *node) {
    uw_position at = uw_position_shown(node->at);
    if (at.source != model->inputs.sources.items[0] || node->kind == UW_NODE_SEQUENCE)
        return (uw_id_range){0};
    uint32_t first = uw_position_line(at);
    at.offset += at.size && node->kind != UW_NODE_D_STEP ? at.size - 1 : 0;
    return (uw_id_range){first, uw_position_line(at) + 1};
}

bool uw_is_on_line(const uw_model *model, const uw_node *node, uint32_t line) {
    uw_id_range lines = uw_lines_of(model, node);
    return lines.first <= line && line < lines.end;
}

static void mark_cells(chooser *c, uw_id_range regions, const char *reason) {
    const uw_footprints *facts = c->g->facts;
    for (uint32_t cell = regions.first; cell < regions.end; cell++) {
        const uw_expr *place = facts->regions.all.items[cell].example;
        c->cell_reasons[cell] = reason;
        if (!uw_has_role(place->type, UW_ROLE_CHANNEL))
            continue;
        uw_id_list sites = uw_sites_of(c->g->arena, &facts->aliases, place);
        UW_EACH (site, sites)
            for (uint32_t part = 0; part <= facts->aliases.sites.items[*site].fields; part++)
                c->cell_reasons[facts->site_cells[*site] + part] = reason;
    }
}

/* A line that opens a block or calls an inline stands for all that is inside. */
static void add_line(chooser *c, uint32_t line) {
    const uw_model *model = c->cut->model;
    uint32_t before = c->cut->criteria.count;
    const char *reason = uw_format(c->g->arena, "it is on line %" PRIu32, line);
    bool is_in_property = false;
    for (uint32_t spot = 0, inside_until = 0; spot < c->g->flow->spots.count; spot++) {
        const uw_spot *at = &c->g->spots[spot];
        bool is_on_it = uw_is_on_line(model, at->node, line);
        if (is_on_it &&
            (at->node->kind == UW_NODE_INLINE || at->node->kind == UW_NODE_ATOMIC ||
             at->node->kind == UW_NODE_D_STEP) &&
            at->end > inside_until)
            inside_until = at->end;
        if ((is_on_it || spot < inside_until) && runs_in_process(at) && at->node->kind != UW_NODE_EXCLUSIVE)
            add_statement(c, spot, reason);
        is_in_property |= is_on_it && at->unit->kind == UW_UNIT_CLAIM;
    }
    UW_EACH (global, model->globals)
        if (!model->is_one_tree &&
            uw_is_on_line(model, &(uw_node){.kind = UW_NODE_DECLARATION, .at = (*global)->at}, line))
            add(c, c->g->first_values + (*global)->id, reason);
    UW_EACH (property, model->properties)
        is_in_property |=
            uw_is_on_line(model, &(uw_node){.kind = UW_NODE_DECLARATION, .at = property->at}, line);
    if (c->cut->criteria.count == before && !is_in_property)
        refuse(c->cut,
               uw_format(c->g->arena, "line %" PRIu32 " has no statement or declaration that the model uses",
                         line));
    if (!is_in_property)
        UW_PUSH(c->g->arena, c->cut->subjects, uw_format(c->g->arena, "line %" PRIu32, line));
}

/* ---- Variables ---- */

/* Whether `wanted` is the region, or a record or array around it. Indices count only if it gives them. */
static bool names_region(const char *wanted, const char *region) {
    while (*wanted) {
        if (*region == '[' && *wanted != '[')
            region = strchr(region, ']') + 1;
        else if (*region++ != *wanted++)
            return false;
    }
    return !*region || *region == '.' || *region == '[';
}

static bool add_variable(chooser *c, const uw_variable *variable, const char *path) {
    const uw_regions *regions = &c->g->facts->regions;
    const char *reason = uw_format(c->g->arena, "it %s %s", c->cut->options->forward ? "uses" : "sets", path);
    uw_id_range range = regions->of_variable[variable->id];
    bool found = strcmp(variable->name, path) == 0;
    for (uint32_t cell = range.first; cell < range.end; cell++) {
        if (names_region(path, uw_region_name(c->g->arena, &regions->all.items[cell]))) {
            mark_cells(c, (uw_id_range){cell, cell + 1}, reason);
            found = true;
        }
    }
    if (found && (!c->cut->options->forward || strcmp(variable->name, path) == 0))
        add(c, c->g->first_values + variable->id, uw_format(c->g->arena, "it declares %s", variable->name));
    return found;
}

static void add_variables_named(chooser *c, const char *name) {
    const char *colon = strchr(name, ':');
    const char *path = colon ? colon + 1 : name;
    const char *owner = colon ? uw_copy(c->g->arena, name, (size_t)(colon - name)) : NULL;
    uw_suggestion suggestion = {.wanted = path};
    bool found = false;
    UW_EACH (item, c->cut->model->variables) {
        const uw_variable *variable = *item;
        if (variable->internal ||
            (owner && (!variable->owner || strcmp(variable->owner->name, owner) != 0)) ||
            (variable->owner && variable->owner->kind == UW_UNIT_CLAIM))
            continue;
        uw_suggest(&suggestion, variable->name);
        if (uw_starts_with(path, variable->name))
            found |= add_variable(c, variable, path);
    }
    if (!found)
        refuse(c->cut, uw_format(c->g->arena, "the model uses no variable '%s'%s", name,
                                 uw_suggestion_text(c->g->arena, &suggestion)));
    UW_PUSH(c->g->arena, c->cut->subjects, name);
}

/* Nothing depends on an assertion or a claim. So a forward slice starts from the variables that they read. */
static void mark_what_criteria_read(chooser *c) {
    bool *is_criterion = UW_NEW_ARRAY(c->g->arena, bool, c->g->vertices.count);
    UW_EACH (criterion, c->cut->criteria)
        is_criterion[criterion->vertex] = true;
    UW_EACH (read, c->g->reads)
        if (is_criterion[read->vertex] && !c->cell_reasons[read->cell])
            c->cell_reasons[read->cell] = uw_format(c->g->arena, "it uses %s, which a criterion reads",
                                                    uw_cell_name(c->g->arena, c->g->facts, read->cell));
}

static void add_accesses(chooser *c, uw_cell_access_list accesses) {
    UW_EACH (access, accesses)
        if (c->cell_reasons[access->cell] && access->spot != UW_NONE &&
            runs_in_process(&c->g->spots[access->spot]))
            add(c, access->vertex, c->cell_reasons[access->cell]);
}

void uw_find_criteria(uw_cut *cut) {
    const uw_slice_options *options = cut->options;
    bool has_property = choose_properties(cut);
    uw_graph *g = cut->graph = uw_build_graph(cut->arena, cut->model, has_property);
    if (g->is_tangled)
        refuse(cut, "too many jumps cross each other to slice this model; the most is about 1,000");
    chooser c = {cut, g, UW_NEW_ARRAY(cut->arena, const char *, g->facts->cell_count)};
    if (options->assertions || is_named("safety", options->property) ||
        (!has_property && !options->line_count && !options->variable_count))
        add_assertions(&c);
    for (uint32_t i = 0; i < cut->model->properties.count; i++)
        if (cut->properties[i])
            add_property(&c, i);
    if (options->forward)
        mark_what_criteria_read(&c);
    for (size_t i = 0; i < options->line_count; i++)
        add_line(&c, options->lines[i]);
    for (size_t i = 0; i < options->variable_count; i++)
        add_variables_named(&c, options->variables[i]);
    add_accesses(&c, g->writes);
    if (options->forward)
        add_accesses(&c, g->reads);
    if (cut->model->has_priorities && cut->criteria.count)
        add(&c, g->system.steps, "under priorities");
}
