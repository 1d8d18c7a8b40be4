/* The chain of dependences that keeps a line. */
#include <inttypes.h>

#include "slice/cut.h"

/* How a statement bears on the next of a chain, which needs it; and on the one before, which affects it. */
static const struct {
    const char *name, *needed, *affected;
} kinds[] = {
    [UW_NEED_LINK] = {"control", "it decides whether the next is reached",
                      "the next decides whether it is reached"},
    [UW_NEED_CONTROL] = {"control", "it decides whether the next is reached",
                         "the next decides whether it is reached"},
    [UW_NEED_CHOICE] = {"choice", "the next is in one of its options", "it is in an option of the next"},
    [UW_NEED_JUMP] = {"jump", "it changes where control goes from the next, or whether it gets there",
                      "the next can jump past it, or to it"},
    [UW_NEED_DATA] = {"data", "the next reads what it writes", "it reads what the next writes"},
    [UW_NEED_SHARED] = {"shared", "the next reads, in another thread, what it writes",
                        "it reads what the next writes in another thread"},
    [UW_NEED_MESSAGE] = {"message", "it changes what the next finds", "the next changes what it finds"},
    [UW_NEED_RUN] = {"run", "it starts the next", "the next starts it"},
    [UW_NEED_CALL] = {"call", "it calls the procedure of the next", "the next calls its procedure"},
    [UW_NEED_RIVAL] = {"choice", "it opens an option of the next", NULL},
    [UW_NEED_STRUCTURE] = {"structure", "the next would mean something else without it", NULL},
    [UW_NEED_DECLARATION] = {"declaration", "the next names it", NULL},
    [UW_NEED_WAIT] = {"wait", "it can block, and so hold up the next", "the next can block ahead of it"},
    [UW_NEED_LOOP] = {"loop", "it can go on for ever, and so hold up the next", NULL},
    [UW_NEED_ROOM] = {"channel", "it changes whether the next can send",
                      "the next changes whether it can send"},
    [UW_NEED_SYSTEM] = {"system", "the next can observe it", NULL}};

const char *uw_need_name(uw_need_kind kind) {
    return kinds[kind].name;
}

bool uw_is_shown(const uw_graph *g, uint32_t vertex) {
    const uw_vertex_info *info = &g->vertices.items[vertex];
    if (info->spot == UW_NONE)
        return info->variable != NULL;
    const uw_spot *at = &g->spots[info->spot];
    return at->node->kind != UW_NODE_SEQUENCE || (at->parent == UW_NONE && !g->flow->model->is_one_tree) ||
           (at->is_closer && g->spots[at->parent].parent == UW_NONE);
}

uw_position uw_vertex_position(const uw_graph *g, uint32_t vertex) {
    const uw_vertex_info *info = &g->vertices.items[vertex];
    if (info->spot == UW_NONE)
        return uw_position_shown(info->variable->at);
    const uw_spot *at = &g->spots[info->spot];
    return uw_position_shown(at->parent == UW_NONE ? at->unit->at : at->node->at);
}

const char *uw_statement_title(uw_arena *arena, const uw_graph *g, uint32_t vertex) {
    const uw_vertex_info *info = &g->vertices.items[vertex];
    if (info->spot == UW_NONE)
        return uw_format(arena, "declaration of %s", info->variable->name);
    const uw_spot *at = &g->spots[info->spot];
    switch (at->node->kind) {
    case UW_NODE_SEQUENCE:
        return at->is_closer ? uw_format(arena, "the end of %s", at->unit->name) : at->unit->name;
    case UW_NODE_DECLARATION:
        return uw_is_inert(at->node) ? uw_format(arena, "declaration of %s", at->node->variable->name)
                                     : at->node->text;
    case UW_NODE_SELECTION: return "if";
    case UW_NODE_REPETITION: return at->node->implied ? at->node->text : "do";
    case UW_NODE_ATOMIC: return "atomic";
    case UW_NODE_D_STEP: return "d_step";
    case UW_NODE_BLOCK: return "{ }";
    case UW_NODE_UNLESS: return "unless";
    case UW_NODE_SCOPE: return "begin";
    default: return at->node->text;
    }
}

/* What has been passed since the last statement of the chain. */
typedef struct {
    const uw_need *need; /* the one that says most */
    const char *system;
    bool is_affected;
} passage;

static const char *describe(const uw_cut *cut, passage way) {
    const uw_need *need = way.need;
    if (way.system)
        return uw_format(cut->arena, "to the next, %s", way.system);
    const char *clause = way.is_affected ? kinds[need->kind].affected : kinds[need->kind].needed;
    const char *cell =
        need->cell == UW_NONE
            ? ""
            : uw_format(cut->arena, " in %s", uw_cell_name(cut->arena, cut->graph->facts, need->cell));
    return uw_format(cut->arena, "%s%s%s", clause, cell,
                     need->between_copies ? ", only because its process runs beside a copy of itself" : "");
}

static const uw_need *need_behind(const uw_cut *cut, uint32_t vertex, bool *is_affected) {
    uint32_t index = *is_affected ? UW_NONE : cut->needed_by[vertex];
    if (index == UW_NONE && cut->affected_by) {
        index = cut->affected_by[vertex];
        *is_affected = true;
    }
    return index == UW_NONE ? NULL : &cut->graph->needs.items[index];
}

static bool is_same_statement(const uw_graph *g, uint32_t a, uint32_t b) {
    return g->vertices.items[a].spot == g->vertices.items[b].spot &&
           g->vertices.items[a].variable == g->vertices.items[b].variable;
}

static uw_slice_link link_at(const uw_cut *cut, uint32_t vertex, const char *kind, const char *reason) {
    const char *title = uw_statement_title(cut->arena, cut->graph, vertex);
    uint32_t spot = cut->graph->vertices.items[vertex].spot;
    if (spot != UW_NONE && !uw_keeps(cut, spot, UW_TEXT) && !cut->graph->spots[spot].is_closer)
        reason = uw_format(cut->arena, "only its step stays: %s", reason);
    return (uw_slice_link){uw_position_place(cut->arena, uw_vertex_position(cut->graph, vertex)),
                           uw_format(cut->arena, "%s", title), kind, reason};
}

static void follow(const uw_cut *cut, uint32_t vertex, uw_slice_result *result) {
    const uw_graph *g = cut->graph;
    UW_LIST(uw_slice_link) chain = {0};
    uint32_t shown = vertex;
    passage way = {0};
    bool is_affected = false;
    for (const uw_need *need = NULL; (need = need_behind(cut, vertex, &is_affected));) {
        vertex = is_affected ? need->to : need->from;
        if (!way.need ||
            (need->kind != UW_NEED_LINK && (way.need->kind == UW_NEED_LINK || need->cell != UW_NONE)))
            way = (passage){need, way.system, is_affected};
        way.system = way.system ? way.system : g->vertices.items[vertex].reason;
        if (!uw_is_shown(g, vertex))
            continue;
        if (!is_same_statement(g, shown, vertex))
            UW_PUSH(cut->arena, chain,
                    link_at(cut, shown, uw_need_name(way.system ? UW_NEED_SYSTEM : way.need->kind),
                            describe(cut, way)));
        shown = vertex;
        way = (passage){0};
    }
    const uw_criterion *criterion = cut->criteria.items;
    while (criterion->vertex != vertex)
        criterion++;
    const char *reason = !way.system ? criterion->reason
                         : g->vertices.items[vertex].reason
                             ? uw_format(cut->arena, "%s, %s", criterion->reason, way.system)
                             : uw_format(cut->arena, "for the formula, %s", way.system);
    UW_PUSH(cut->arena, chain, link_at(cut, shown, "criterion", reason));
    result->chain = chain.items;
    result->chain_length = chain.count;
}

static uint32_t distance(const uw_cut *cut, uint32_t vertex) {
    uint32_t hops = 0;
    bool is_affected = false;
    for (const uw_need *need = NULL; (need = need_behind(cut, vertex, &is_affected)); hops++)
        vertex = is_affected ? need->to : need->from;
    return hops;
}

static bool touches(const uw_cut *cut, uint32_t vertex, uint32_t line) {
    const uw_graph *g = cut->graph;
    uint32_t spot = g->vertices.items[vertex].spot;
    if (spot != UW_NONE && g->spots[spot].node->kind != UW_NODE_SEQUENCE)
        return uw_is_on_line(cut->model, g->spots[spot].node, line);
    uw_node declaration = {.kind = UW_NODE_DECLARATION, .at = uw_vertex_position(g, vertex)};
    return uw_is_on_line(cut->model, &declaration, line);
}

void uw_explain_line(const uw_cut *cut, uint32_t line, uw_slice_result *result) {
    enum { MOST_COMPARED = 64 };
    const uw_graph *g = cut->graph;
    uint32_t best = UW_NONE;
    uint64_t best_rank = UINT64_MAX;
    bool exists = false;
    for (uint32_t vertex = 0, compared = 0; vertex < g->vertices.count && compared < MOST_COMPARED;
         vertex++) {
        if (!uw_is_shown(g, vertex) || !touches(cut, vertex, line))
            continue;
        exists = true;
        uint32_t spot = g->vertices.items[vertex].spot;
        if (!cut->needed[vertex] ||
            (spot != UW_NONE && !uw_keeps(cut, spot, UW_TEXT) && !uw_keeps(cut, spot, UW_STEP)))
            continue;
        bool is_bare =
            spot != UW_NONE && (!uw_keeps(cut, spot, UW_TEXT) || uw_is_container(g->spots[spot].node) ||
                                vertex == uw_vertex(spot, UW_STEP) || vertex == uw_vertex(spot, UW_PLACE));
        uint64_t rank = (uint64_t)is_bare << 32 | distance(cut, vertex);
        compared++;
        best = rank < best_rank ? vertex : best;
        best_rank = rank < best_rank ? rank : best_rank;
    }
    if (!exists) {
        uw_file_error(cut->diagnostics, uw_model_path(cut->model),
                      "line %" PRIu32 " has no statement or declaration that the model uses", line);
        return;
    }
    if (best != UW_NONE)
        follow(cut, best, result);
}
