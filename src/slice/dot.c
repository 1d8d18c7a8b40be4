/* The dependence graph for Graphviz: a box for each statement, and an arrow to it from each that it depends
 * on. Junctions are looked through. What a statement needs only in order to be printed is left out. */
#include <inttypes.h>

#include "base/markup.h"
#include "slice/cut.h"

enum { MOST_ARROWS = 100000, MOST_WORK = 50000000, LONGEST_TITLE = 48 };

typedef struct {
    const uw_cut *cut;
    const uw_graph *g;
    uw_text text;
    uw_digraph needs;
    uint32_t *met; /* by vertex: the last search that met it */
    uint32_t search;
    uint32_t *drawn;  /* by box: the last box that it has an arrow to, plus one */
    uint16_t *styles; /* by box: the kinds of those arrows */
    uint32_t arrows, work;
} artist;

static void put(artist *a, const char *text) {
    uw_text_add(&a->text, text);
}

static void put_quoted(artist *a, const char *text) {
    put(a, "\"");
    uw_put_dot(&a->text, text);
    put(a, "\"");
}

/* The vertex that stands for a whole statement, a global or a question to the system; or UW_NONE. */
static uint32_t box_of(const uw_graph *g, uint32_t vertex) {
    const uw_vertex_info *info = &g->vertices.items[vertex];
    if (!uw_is_shown(g, vertex))
        return info->reason ? vertex : UW_NONE;
    return info->spot == UW_NONE ? vertex : uw_vertex(info->spot, UW_TEXT);
}

/* The system, and the ends of processes, are drawn only where they play a part. */
static bool is_drawn(const artist *a, uint32_t box) {
    const uw_vertex_info *info = &a->g->vertices.items[box];
    if (info->reason)
        return a->cut->needed[box] && a->needs.of[box].count;
    if (info->spot == UW_NONE)
        return true;
    const uw_spot *at = &a->g->spots[info->spot];
    return at->is_closer ? uw_keeps(a->cut, info->spot, UW_STEP)
                         : at->unit->kind != UW_UNIT_MONITOR && at->node->kind != UW_NODE_EXCLUSIVE;
}

static void draw_box(artist *a, uint32_t box, const bool *is_criterion) {
    uw_arena *arena = a->cut->arena;
    const uw_vertex_info *info = &a->g->vertices.items[box];
    put(a, uw_format(arena, "    v%" PRIu32 " [label=", box));
    if (info->reason) {
        put_quoted(a, info->reason);
        put(a, ", shape=note, fillcolor=white];\n");
        return;
    }
    const char *title = uw_shorten(arena, uw_statement_title(arena, a->g, box), LONGEST_TITLE);
    bool is_kept = a->cut->needed[box] || (info->spot != UW_NONE && a->g->spots[info->spot].is_closer);
    put_quoted(a,
               uw_format(arena, "%" PRIu32 ": %s", uw_position_line(uw_vertex_position(a->g, box)), title));
    put(a, is_criterion[box] ? ", fillcolor=\"#ffe9a8\", penwidth=2];\n"
           : is_kept         ? "];\n"
                             : ", fillcolor=white, color=gray70, fontcolor=gray55];\n");
}

static void draw_boxes(artist *a) {
    const uw_graph *g = a->g;
    bool *is_criterion = UW_NEW_ARRAY(g->arena, bool, g->vertices.count);
    UW_EACH (criterion, a->cut->criteria)
        if (box_of(g, criterion->vertex) != UW_NONE)
            is_criterion[box_of(g, criterion->vertex)] = true;
    uint32_t cluster_end = 0;
    for (uint32_t vertex = 0; vertex < g->vertices.count; vertex++) {
        uint32_t spot = vertex / UW_ASPECTS;
        if (vertex == cluster_end && vertex)
            put(a, "  }\n");
        if (vertex == cluster_end && spot < g->flow->spots.count) {
            put(a, uw_format(g->arena, "  subgraph cluster_%" PRIu32 " {\n    color=gray80;\n", spot));
            cluster_end = uw_vertex(g->spots[spot].end, UW_TEXT);
        }
        if (box_of(g, vertex) == vertex && is_drawn(a, vertex))
            draw_box(a, vertex, is_criterion);
    }
}

static bool contains(const uw_graph *g, uint32_t outer_box, uint32_t inner_box) {
    uint32_t outer = g->vertices.items[outer_box].spot;
    uint32_t inner = g->vertices.items[inner_box].spot;
    return outer != UW_NONE && outer <= inner && inner < g->spots[outer].end;
}

static void draw_arrow(artist *a, uint32_t from, uint32_t to, const uw_need *need) {
    static const char *const colours[] = {
        [UW_NEED_DATA] = "#1f62b4", [UW_NEED_SHARED] = "#c2361f", [UW_NEED_MESSAGE] = "#1d8a3f",
        [UW_NEED_ROOM] = "#1d8a3f", [UW_NEED_RUN] = "#7b3fb0",    [UW_NEED_CALL] = "#7b3fb0",
        [UW_NEED_WAIT] = "#b36b00", [UW_NEED_LOOP] = "#b36b00",   [UW_NEED_SYSTEM] = "#b36b00"};
    uw_arena *arena = a->cut->arena;
    uw_need_kind kind = need->kind == UW_NEED_LINK ? UW_NEED_CONTROL : need->kind;
    if ((kind == UW_NEED_WAIT || kind == UW_NEED_LOOP) && contains(a->g, from, to))
        return;
    uint16_t style = (uint16_t)(1U << (kind == UW_NEED_LOOP || kind == UW_NEED_WAIT || kind == UW_NEED_CHOICE
                                           ? UW_NEED_CONTROL
                                           : kind));
    a->styles[from] = a->drawn[from] == to + 1 ? a->styles[from] : 0;
    a->drawn[from] = to + 1;
    if (a->styles[from] & style || !is_drawn(a, from) || (from == to && need->cell == UW_NONE))
        return;
    a->styles[from] |= style;
    a->arrows++;
    const char *label = need->cell != UW_NONE    ? uw_cell_name(arena, a->g->facts, need->cell)
                        : kind == UW_NEED_CHOICE ? "ND"
                        : kind == UW_NEED_CONTROL || kind == UW_NEED_SYSTEM ? ""
                                                                            : uw_need_name(kind);
    label = kind == UW_NEED_ROOM ? uw_format(arena, "room in %s", label) : label;
    const char *colour = colours[kind] ? colours[kind] : "#333333";
    put(a, uw_format(arena,
                     "  v%" PRIu32 " -> v%" PRIu32 " [class=%s, color=\"%s\", fontcolor=\"%s\", label=", from,
                     to, uw_need_name(kind), colour, colour));
    put_quoted(a, need->between_copies ? uw_format(arena, "%s (self-parallel)", label) : label);
    put(a, need->between_copies                           ? ", style=dotted"
           : kind >= UW_NEED_WAIT || kind == UW_NEED_JUMP ? ", style=dashed"
                                                          : "");
    put(a, contains(a->g, to, from) || kind == UW_NEED_ROOM ? ", constraint=false];\n"
           : kind <= UW_NEED_CHOICE                         ? ", weight=4];\n"
                                                            : "];\n");
}

typedef struct {
    uint32_t vertex;
    const uw_need *need; /* the one that says most, on the way here */
} lead;

/* An option's first step hangs from its choice, and the rest of the option from that step. */
static bool is_followed(const artist *a, uint32_t box, const uw_need *need) {
    const uw_graph *g = a->g;
    if (!uw_counts_need(a->cut, need) || (need->kind >= UW_NEED_RIVAL && need->kind <= UW_NEED_DECLARATION))
        return false;
    uint32_t via = g->vertices.items[need->from].spot;
    uint32_t spot = g->vertices.items[box].spot;
    bool leaves_option = via != UW_NONE && g->spots[via].parent != UW_NONE &&
                         uw_is_choice(g->spots[g->spots[via].parent].node);
    if (!leaves_option || spot == UW_NONE || need->kind == UW_NEED_JUMP)
        return true;
    return need->kind == UW_NEED_CHOICE
               ? spot == uw_first_part(g->flow, via)
               : need->kind == UW_NEED_LINK &&
                     (need->to == uw_vertex(via, UW_PLACE) || spot != uw_first_part(g->flow, via));
}

static void draw_arrows_along(artist *a, uint32_t box, const uw_need *first) {
    const uw_graph *g = a->g;
    UW_LIST(lead) waiting = {0};
    a->search++;
    UW_PUSH(g->arena, waiting, (lead){first->to, first});
    for (uint32_t i = 0; i < waiting.count; i++, a->work++) {
        lead at = waiting.items[i];
        if (box_of(g, at.vertex) != UW_NONE) {
            draw_arrow(a, box_of(g, at.vertex), box, at.need);
            continue;
        }
        UW_EACH (index, a->needs.of[at.vertex]) {
            const uw_need *need = &g->needs.items[*index];
            if (a->met[need->to] == a->search || !is_followed(a, box, need))
                continue;
            a->met[need->to] = a->search;
            bool says_more = at.need->kind <= UW_NEED_CONTROL && need->kind != UW_NEED_LINK;
            UW_PUSH(g->arena, waiting, (lead){need->to, says_more ? need : at.need});
        }
    }
}

const char *uw_draw_graph(const uw_cut *cut) {
    const uw_graph *g = cut->graph;
    uint32_t count = g->vertices.count;
    uw_pair_list by_vertex = {0};
    uw_pair_list by_box = {0};
    for (uint32_t i = 0; i < g->needs.count; i++) {
        UW_PUSH(g->arena, by_vertex, (uw_pair){g->needs.items[i].from, i});
        if (box_of(g, g->needs.items[i].from) != UW_NONE)
            UW_PUSH(g->arena, by_box, (uw_pair){box_of(g, g->needs.items[i].from), i});
    }
    artist a = {.cut = cut,
                .g = g,
                .text.arena = g->arena,
                .needs = uw_digraph_from(g->arena, count, by_vertex),
                .met = UW_NEW_ARRAY(g->arena, uint32_t, count),
                .drawn = UW_NEW_ARRAY(g->arena, uint32_t, count),
                .styles = UW_NEW_ARRAY(g->arena, uint16_t, count)};
    uw_digraph boxes = uw_digraph_from(g->arena, count, by_box);
    put(&a, "digraph dependences {\n"
            "  node [shape=box, style=\"filled,rounded\", fillcolor=\"#e4eefb\", fontname=monospace, "
            "fontsize=11, height=0.3];\n"
            "  edge [fontname=\"sans-serif\", fontsize=9, arrowsize=0.7];\n");
    draw_boxes(&a);
    for (uint32_t box = 0; box < count; box++) {
        UW_EACH (index, boxes.of[box]) {
            if (is_drawn(&a, box) && is_followed(&a, box, &g->needs.items[*index]))
                draw_arrows_along(&a, box, &g->needs.items[*index]);
            if (a.arrows > MOST_ARROWS || a.work > MOST_WORK) {
                uw_file_error(cut->diagnostics, uw_model_path(cut->model),
                              "the dependence graph is too large to draw; the most is %d arrows",
                              MOST_ARROWS);
                return NULL;
            }
        }
    }
    put(&a, "}\n");
    return uw_text_string(&a.text);
}
