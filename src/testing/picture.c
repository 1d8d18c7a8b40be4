#include "testing/picture.h"

#include <inttypes.h>

#include "base/markup.h"
#include "history/values.h"

enum { MOST_NODES = 200, LONGEST_TEXT = 48, MOST_VALUES = 3 };

typedef struct {
    const uw_picture *picture;
    const uw_sketch *sketch;
    const uw_visibility *graph;
    uw_arena *arena;
    uw_text text;
    uw_node_id first, failed; /* those before `first` are left out */
    bool *is_drawn;           /* by node */
} drawing;

void uw_picture_name(uw_picture *p, const uw_machine *m, uint32_t frame, uw_node_id node) {
    p->scratch.escape = p->arena->escape;
    while (p->names.count <= (uint32_t)node)
        UW_PUSH(&p->scratch, p->names, NULL);
    if (p->names.items[node])
        return;
    uw_text name = {.arena = &p->scratch};
    uw_name_thread(m, frame, &name);
    p->names.items[node] = uw_text_string(&name);
}

static void put_escaped(drawing *d, const char *string) {
    uw_put_dot(&d->text, uw_shorten(d->arena, string, LONGEST_TEXT));
}

static void put_value(drawing *d, uint32_t location, int64_t value) {
    const uw_graph_location *at = &d->graph->locations.items[location];
    uint32_t within = at->offset - d->graph->walk->facts->traced->layout.offsets[at->variable->id];
    put_escaped(d, uw_part_name(d->arena, at->variable, within, at->type));
    uw_put(&d->text, " = %" PRId64, value);
}

static const char *name_of(const drawing *d, uw_node_id node) {
    return (uint32_t)node < d->picture->names.count ? d->picture->names.items[node] : NULL;
}

static void put_writes(drawing *d, const uw_graph_node *node, size_t end) {
    unsigned shown = 0;
    for (size_t i = node->first_slot; i < end && i < d->sketch->sound_slots && shown <= MOST_VALUES; i++) {
        const uw_slot *slot = &d->graph->slots.items[i];
        if (slot->is_covered || (slot->waits && node->is_raw))
            continue;
        uw_text_add(&d->text, shown++ ? ", " : "\\nwrites ");
        if (shown > MOST_VALUES)
            uw_text_add(&d->text, "...");
        else
            put_value(d, slot->location, slot->value);
    }
}

static void put_node(drawing *d, uw_node_id id) {
    const uw_visibility *v = d->graph;
    const uw_graph_node *node = &v->nodes.items[id];
    bool is_last = (size_t)id + 1 == v->nodes.count;
    size_t steps = (is_last ? d->sketch->moves.count : node[1].first_move) - node->first_move;
    uw_put(&d->text, "    n%d [label=\"", id);
    if (!node->edge) {
        uw_text_add(&d->text, node->area ? "join\", shape=plain, style=\"\"];\n" : "end\", shape=oval];\n");
        return;
    }
    uw_put(&d->text, "line %" PRIu32 ": ", uw_position_line(uw_position_shown(node->edge->node->at)));
    put_escaped(d, node->edge->text);
    if (steps > 1)
        uw_put(&d->text, "\\nand %zu more step%s", steps - 1, steps > 2 ? "s" : "");
    put_writes(d, node, is_last ? v->slots.count : node[1].first_slot);
    uw_text_add(&d->text, node->is_raw && id != d->failed ? "\\nstill raw\"" : "\"");
    uw_text_add(&d->text, node->was_raw ? ", style=\"filled,rounded\"" : "");
    uw_text_add(&d->text, id == d->failed   ? ", fillcolor=\"#ffd6d6\", color=\"#b00020\", penwidth=2"
                          : !name_of(d, id) ? ", fontcolor=gray45, color=gray65"
                          : node->was_raw   ? ", fillcolor=\"#fff3c4\""
                                            : "");
    uw_text_add(&d->text, "];\n");
}

static uint32_t thread_of(const drawing *d, uw_node_id node) {
    return d->graph->areas.items[d->graph->nodes.items[node].area].thread;
}

/* The thread of `first`, from that node on. */
static void put_thread(drawing *d, uw_node_id first) {
    const uw_visibility *v = d->graph;
    uint32_t thread = thread_of(d, first);
    const char *name = NULL;
    uw_text_add(&d->text,
                thread ? uw_format(d->arena, "  subgraph cluster%" PRIu32 " {\n", thread) : "  {\n");
    for (uw_node_id node = first; (size_t)node < v->nodes.count; node++)
        if (thread_of(d, node) == thread) {
            name = name ? name : name_of(d, node);
            d->is_drawn[node] = true;
            put_node(d, node);
        }
    if (thread) {
        uw_text_add(&d->text, uw_format(d->arena, "    color=gray80; labeljust=l; label=\"%s%s ",
                                        name ? "thread " : "", name ? name : ""));
        put_escaped(d, v->walk->facts->model->named_by_pid ? v->areas.items[thread].unit->name : "");
        uw_text_add(&d->text, "\";\n");
    }
    uw_text_add(&d->text, "  }\n");
}

static void put_link(drawing *d, const uw_link *link) {
    static const char *const looks[] = {
        [UW_LINK_THREAD] = "weight=4",
        [UW_LINK_SOURCE] = "color=\"#1558b0\", fontcolor=\"#1558b0\", penwidth=1.6, label=\" ",
        [UW_LINK_HIDING] = "color=\"#c25100\", style=dashed",
        [UW_LINK_LATE_WRITE] = "color=\"#7b1fa2\", style=dotted, penwidth=1.6",
        [UW_LINK_SAME_OBJECT] = "color=\"#1b7a3d\""};
    const uw_visibility *v = d->graph;
    uw_put(&d->text, "  n%d -> n%d [%s", link->from, link->to, looks[link->kind]);
    if (link->kind == UW_LINK_SOURCE) {
        const uw_slot *slot = link->slot == UW_NOBODY ? NULL : &v->slots.items[link->slot];
        if (!slot || !slot->waits || !v->nodes.items[link->from].is_raw)
            put_value(d, link->location, slot ? slot->value : v->locations.items[link->location].first_value);
        uw_text_add(&d->text, "\"");
    }
    uw_text_add(&d->text, "];\n");
}

/* A source's edge is noted twice: when it is added, if it is new, and with its location at each read. A
 * lane's first node is tied to node 0 only if nothing else starts it. */
static void put_links(drawing *d) {
    const uw_precedence *g = &d->graph->order;
    uw_map drawn = {0};
    bool *is_started = UW_NEW_ARRAY(d->arena, bool, g->horizons.count);
    UW_EACH (link, g->links)
        is_started[link->to] |= link->kind == UW_LINK_THREAD && link->from >= d->first;
    UW_EACH (link, g->links) {
        uw_link shown = *link;
        bool is_source = link->kind == UW_LINK_SOURCE;
        if (link->to < d->first || (is_source && !link->location))
            continue;
        shown.from = (uw_node_id)(link->from < d->first ? 0 : link->from);
        if (!shown.from && !is_source && (link->kind != UW_LINK_THREAD || is_started[link->to]))
            continue;
        uint64_t key = (uint64_t)link->location << 32 | (uint64_t)shown.from << 16 | (uint64_t)link->to;
        if (!uw_map_at(d->arena, &drawn, key)->number++)
            put_link(d, &shown);
    }
}

static const char *draw(drawing *d) {
    const uw_visibility *v = d->graph;
    uw_text_add(
        &d->text,
        "digraph visibility {\n"
        "  graph [fontname=Helvetica, fontsize=11, newrank=true, ranksep=0.3, label=\"\\n"
        "An arrow says: earlier than. Black: by its thread. Blue: the write that a read saw.\\n"
        "Dashed orange: hides a write. Dotted purple: a late write. Green: same lock, queue or channel.\\n"
        "A rounded step was made raw, and got its values later. A grey one is not part of the run.\"];\n"
        "  node [fontname=Helvetica, fontsize=10, shape=box, style=filled, fillcolor=white, height=0.3];\n"
        "  edge [fontname=Helvetica, fontsize=10, arrowsize=0.7];\n");
    uw_text_add(&d->text,
                d->first > 1
                    ? uw_format(d->arena, "  n0 [label=\"%d earlier nodes\", shape=oval];\n", d->first - 1)
                    : "  n0 [label=\"start\", shape=oval];\n");
    for (uw_node_id node = d->first; (size_t)node < v->nodes.count; node++)
        if (!d->is_drawn[node])
            put_thread(d, node);
    put_links(d);
    uw_text_add(&d->text, "}\n");
    return uw_text_string(&d->text);
}

void uw_picture_take(uw_picture *p, const uw_sketch *s) {
    const uw_visibility *v = &s->graph;
    size_t count = v->nodes.count;
    bool fails = v->walk->is_over && uw_verdict_is_violation(v->walk->verdict);
    uint64_t merit =
        fails ? UINT64_MAX : (count < MOST_NODES ? count : MOST_NODES) * (v->order.lane_count > 1 ? 16 : 1);
    p->scratch.escape = p->arena->escape;
    if (merit > p->merit) {
        drawing d = {.picture = p,
                     .sketch = s,
                     .graph = v,
                     .arena = &p->scratch,
                     .text.arena = &p->scratch,
                     .first = (uw_node_id)(count > MOST_NODES ? count - MOST_NODES : 1),
                     .failed = (uw_node_id)(fails ? s->replayed : 0),
                     .is_drawn = UW_NEW_ARRAY(&p->scratch, bool, count)};
        const char *dot = draw(&d);
        p->dot = uw_copy(p->arena, dot, d.text.size);
        p->merit = merit;
    }
    uw_arena_free(&p->scratch);
    p->names.items = NULL;
    p->names.count = p->names.capacity = 0;
}

bool uw_write_test_graph(const uw_test_result *result, const uw_model *model, const char *path,
                         uw_diagnostics *diagnostics) {
    if (!result->dot) /* Memory may have run out before it was drawn. */
        uw_file_error(diagnostics, path, "no graph was drawn, so there is nothing to write");
    return result->dot && uw_write_file(path, result->dot, strlen(result->dot), model, diagnostics);
}
