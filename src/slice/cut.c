#include "slice/cut.h"

#include <inttypes.h>
#include <string.h>

#include "front/front.h"
#include "front/print.h"

/* ---- Closure ---- */

bool uw_counts_need(const uw_cut *cut, const uw_need *need) {
    return !(cut->options->loose && need->kind >= UW_NEED_WAIT) &&
           !(cut->options->no_self_parallel && need->between_copies);
}

/* The others say what a statement needs in order to stand in a program, not what influences it. */
static bool carries_influence(const uw_need *need) {
    return need->kind < UW_NEED_RIVAL || need->kind == UW_NEED_WAIT || need->kind == UW_NEED_ROOM;
}

/* The needs to follow from each vertex. */
static uw_digraph index_needs(const uw_cut *cut, bool forwards) {
    const uw_graph *g = cut->graph;
    uw_pair_list pairs = {.items = UW_NEW_ARRAY(cut->arena, uw_pair, g->needs.count)};
    for (uint32_t i = 0; i < g->needs.count; i++) {
        const uw_need *need = &g->needs.items[i];
        if (uw_counts_need(cut, need) && (!forwards || carries_influence(need)))
            pairs.items[pairs.count++] = (uw_pair){forwards ? need->to : need->from, i};
    }
    return uw_digraph_from(cut->arena, g->vertices.count, pairs);
}

/* Breadth first, so that each vertex is reached by a shortest chain. */
static void spread(const uw_cut *cut, uw_digraph needs, uw_id_list *found, uint32_t *reached_by) {
    for (uint32_t i = 0; i < found->count; i++) {
        uint32_t vertex = found->items[i];
        UW_EACH (index, needs.of[vertex]) {
            const uw_need *need = &cut->graph->needs.items[*index];
            uint32_t next = need->from == vertex ? need->to : need->from;
            if (cut->needed[next])
                continue;
            cut->needed[next] = true;
            reached_by[next] = *index;
            UW_PUSH(cut->arena, *found, next);
        }
    }
}

static uw_id_list start_from(const uw_cut *cut, uint32_t first_criterion) {
    uw_id_list found = {0};
    for (uint32_t i = first_criterion; i < cut->criteria.count; i++) {
        uint32_t vertex = cut->criteria.items[i].vertex;
        if (!cut->needed[vertex])
            UW_PUSH(cut->arena, found, vertex);
        cut->needed[vertex] = true;
    }
    return found;
}

/* Of what is affected, only statements of processes stay: a junction would bring in all that it joins. */
static void keep_affected_statements(const uw_cut *cut, uw_id_list *found, uint32_t criteria) {
    const uw_graph *g = cut->graph;
    uint32_t count = criteria;
    for (uint32_t i = criteria; i < found->count; i++) {
        uint32_t vertex = found->items[i];
        const uw_vertex_info *info = &g->vertices.items[vertex];
        const uw_spot *spot = info->spot == UW_NONE ? NULL : &g->spots[info->spot];
        cut->needed[vertex] = spot ? !spot->is_closer && spot->node->kind != UW_NODE_EXCLUSIVE &&
                                         spot->unit->kind != UW_UNIT_CLAIM
                                   : info->variable != NULL;
        if (cut->needed[vertex])
            found->items[count++] = vertex;
    }
    found->count = count;
}

/* An order of iterations is chosen with the first step of each. It can be copied only if that step stays. */
static void keep_unordered_loops_whole(const uw_cut *cut) {
    uw_graph *g = cut->graph;
    for (uint32_t loop = 0; loop < g->flow->spots.count; loop++) {
        if (g->spots[loop].node->kind != UW_NODE_ANY_ORDER_FOR || !g->spots[loop].node->unit)
            continue;
        for (uint32_t spot = loop + 1; spot < g->spots[loop].end; spot++)
            uw_add_need(g, uw_vertex(loop, UW_TEXT), UW_NEED_STRUCTURE,
                        g->spots[spot].node->kind == UW_NODE_CALL ? g->system.all : uw_vertex(spot, UW_TEXT));
    }
}

static void find_needed(uw_cut *cut) {
    uint32_t count = cut->graph->vertices.count;
    if (cut->for_replay)
        keep_unordered_loops_whole(cut);
    cut->needed = UW_NEW_ARRAY(cut->arena, bool, count);
    cut->needed_by = uw_new_unset(cut->arena, count);
    uw_id_list found = start_from(cut, 0);
    if (cut->options->forward) {
        uint32_t criteria = found.count;
        cut->affected_by = uw_new_unset(cut->arena, count);
        spread(cut, index_needs(cut, true), &found, cut->affected_by);
        keep_affected_statements(cut, &found, criteria);
    }
    uw_digraph needs = index_needs(cut, false);
    spread(cut, needs, &found, cut->needed_by);
    if (cut->options->loose)
        return;
    uint32_t first_reset = cut->criteria.count;
    uw_add_resets(cut);
    found = start_from(cut, first_reset);
    spread(cut, needs, &found, cut->needed_by);
}

/* ---- Text ---- */

static const char *make_promise(const uw_cut *cut) {
    const uw_slice_options *options = cut->options;
    uw_text subjects = {.arena = cut->arena};
    for (uint32_t i = 0; i < cut->subjects.count; i++) {
        uw_text_add(&subjects, i == 0 ? "" : i + 1 < cut->subjects.count ? ", " : " and ");
        uw_text_add(&subjects, cut->subjects.items[i]);
    }
    const char *kind = options->loose ? "loose" : options->no_self_parallel ? "partial" : "faithful";
    const char *warning =
        options->loose
            ? "\nIt ignores what can block or loop, so its verdict can differ from the original's.\n"
        : options->no_self_parallel
            ? "\nIt ignores how copies of a process affect each other, so its verdict "
              "can differ from the original's.\n"
            : " ";
    return uw_format(cut->arena, "A %s %sslice %s %s.%sIt keeps neither deadlocks nor runtime errors.", kind,
                     options->forward ? "forward " : "", options->forward ? "from" : "for",
                     uw_text_string(&subjects), warning);
}

static const uw_node *body_of(void *context, const uw_unit *unit) {
    const uw_cut *cut = context;
    return unit->kind == UW_UNIT_CLAIM ? unit->body : cut->bodies[unit->id];
}

static bool keeps_global(void *context, const uw_variable *global) {
    const uw_cut *cut = context;
    return cut->model->is_one_tree || cut->needed[cut->graph->first_values + global->id];
}

static bool keeps_property(void *context, const uw_property *property) {
    const uw_cut *cut = context;
    return cut->properties[property - cut->model->properties.items];
}

static void print(uw_cut *cut) {
    uw_print_hooks hooks = {
        .body = body_of, .keeps_global = keeps_global, .keeps_property = keeps_property, .context = cut};
    uw_text text = {.arena = cut->arena};
    char *promise = uw_format(cut->arena, "%s", make_promise(cut));
    uw_text_add(&text, "// ");
    for (char *at = promise; *at; at++) {
        uw_text_append(&text, at, 1);
        if (*at == '\n') {
            uw_text_add(&text, "// ");
            *at = ' ';
        }
    }
    uw_text_add(&text, "\n\n");
    uw_print_model(&text, cut->model, &hooks);
    cut->promise = promise;
    cut->text = uw_text_string(&text);
}

/* What is printed must load: nothing is handed over on the printer's word. */
static void load(uw_cut *cut) {
    uw_load_options options = {.language = cut->model->inputs.language};
    uw_diagnostics *own = uw_diagnostics_new();
    if (own)
        cut->slice = uw_model_load_text("slice", cut->text, strlen(cut->text), &options, own);
    if (!own || uw_diagnostics_out_of_memory(own))
        uw_out_of_memory(cut->diagnostics);
    for (size_t i = 0; own && !cut->slice && i < uw_diagnostics_count(own); i++) {
        const uw_diagnostic *problem = uw_diagnostics_get(own, i);
        if (problem->severity == UW_ERROR)
            uw_file_error(cut->diagnostics, uw_model_path(cut->model),
                          "internal error: the slice does not load (line %" PRIu32
                          ": %s); please report this",
                          problem->place.line, problem->message);
    }
    uw_diagnostics_free(own);
    if (!cut->slice)
        uw_arena_escape(cut->arena);
}

void uw_make_cut(uw_cut *cut) {
    uw_find_criteria(cut);
    find_needed(cut);
    uw_prune(cut);
    print(cut);
    load(cut);
}
