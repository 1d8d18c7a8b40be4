/* Which lines of the main file a slice keeps, and which it drops. */
#include <string.h>

#include "base/names.h"
#include "slice/cut.h"

typedef enum { UNTOUCHED, DROPPED, KEPT } fate;

typedef struct {
    const uw_model *model;
    uint8_t *fates; /* by line */
    size_t statements;
} marker;

static void mark(marker *m, const uw_node *node, fate f) {
    uw_id_range lines = uw_lines_of(m->model, node);
    for (uint32_t line = lines.first; line < lines.end; line++)
        m->fates[line] = m->fates[line] > f ? m->fates[line] : (uint8_t)f;
}

static void mark_position(marker *m, uw_position at, fate f) {
    at.size = 0;
    mark(m, &(uw_node){.kind = UW_NODE_DECLARATION, .at = at}, f);
}

static bool is_counted(const uw_node *node) {
    return node->kind == UW_NODE_SHORTHAND ||
           (!node->implied && !uw_is_container(node) && !uw_is_choice(node) && !uw_is_inert(node));
}

static void mark_kept(marker *m, const uw_graph *g, const uw_node *node) {
    const uw_kept_node *copy = (const uw_kept_node *)node;
    const uw_node *original = copy->origin == UW_NONE ? NULL : g->spots[copy->origin].node;
    if (original && (!copy->stands_in || original->kind == UW_NODE_SKIP)) {
        mark(m, original, KEPT);
        m->statements += is_counted(original);
    }
    UW_EACH (child, node->children)
        mark_kept(m, g, *child);
}

static void mark_units(marker *m, const uw_cut *cut, uw_slice_result *result) {
    const uw_graph *g = cut->graph;
    for (uint32_t spot = 0; spot < g->flow->spots.count; spot++) {
        const uw_spot *at = &g->spots[spot];
        bool is_claim = at->unit->kind == UW_UNIT_CLAIM;
        mark(m, at->node, is_claim && uw_keeps(cut, spot, UW_TEXT) ? KEPT : DROPPED);
        result->statements += !is_claim && at->unit->kind != UW_UNIT_MONITOR && is_counted(at->node);
    }
    UW_EACH (unit, cut->model->units) {
        size_t before = m->statements;
        if (cut->bodies[(*unit)->id])
            mark_kept(m, g, cut->bodies[(*unit)->id]);
        if (!cut->model->is_one_tree)
            mark_position(m, (*unit)->at,
                          m->statements > before     ? KEPT
                          : cut->bodies[(*unit)->id] ? UNTOUCHED
                                                     : DROPPED);
    }
    result->kept_statements = m->statements;
}

static void mark_declarations(marker *m, const uw_cut *cut) {
    uw_names printed = {0};
    UW_EACH (global, cut->slice->globals)
        uw_names_set(cut->arena, &printed, (*global)->name, *global);
    UW_EACH (global, cut->model->globals)
        if (!cut->model->is_one_tree)
            mark_position(m, (*global)->at, uw_names_get(&printed, (*global)->name) ? KEPT : DROPPED);
    UW_EACH (property, cut->model->properties)
        if (property->claim || property->formula)
            mark_position(m, property->at,
                          cut->properties[property - cut->model->properties.items] ? KEPT : DROPPED);
}

static bool closes_something(const char *text) {
    static const char *const closers[] = {"}", "fi", "od", "end", "else", "{"};
    for (size_t i = 0; i < UW_COUNT(closers); i++)
        if (uw_starts_with(text, closers[i]))
            return true;
    return false;
}

/* A line that only closes something shares the fate of the last one that is indented as it is. */
static void list_original(const marker *m, uw_arena *arena, uw_slice_result *result) {
    enum { DEEPEST = 255 };
    const uw_source *source = m->model->inputs.sources.items[0];
    uw_slice_line *lines = UW_NEW_ARRAY(arena, uw_slice_line, source->line_starts.count);
    bool dropped_at[DEEPEST + 1] = {0};
    for (const char *at = source->text; *at; result->original_count++) {
        uw_slice_line *line = &lines[result->original_count];
        size_t size = strcspn(at, "\n");
        size_t indent = strspn(at, " \t");
        bool *opener_is_dropped = &dropped_at[indent < DEEPEST ? indent : DEEPEST];
        fate f = m->fates[result->original_count + 1];
        line->text = uw_copy(arena, at, size);
        line->is_dropped =
            f == DROPPED || (f == UNTOUCHED && closes_something(at + indent) && *opener_is_dropped);
        if (indent < size && !uw_starts_with(at + indent, "::"))
            *opener_is_dropped = line->is_dropped;
        at += size + (at[size] == '\n');
    }
    result->original = lines;
}

void uw_list_lines(const uw_cut *cut, uw_slice_result *result) {
    uint32_t count = cut->model->inputs.sources.items[0]->line_starts.count;
    marker m = {.model = cut->model, .fates = UW_NEW_ARRAY(cut->arena, uint8_t, count + 1)};
    mark_units(&m, cut, result);
    mark_declarations(&m, cut);
    uw_id_list lines = {0};
    for (uint32_t line = 1; line <= count; line++)
        if (m.fates[line] == KEPT)
            UW_PUSH(cut->arena, lines, line);
    result->lines = lines.items;
    result->line_count = lines.count;
    list_original(&m, cut->arena, result);
}
