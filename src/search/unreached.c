#include "search/unreached.h"

#include <stdlib.h>
#include <string.h>

#include "history/story.h"

/* Inside a d_step the machine marks only the edges that it chose between; the others follow from them. */
static void mark_onwards(const uw_point *point, uint8_t *taken) {
    for (; point && point->options.count == 1 && !taken[point->options.items[0].edge->id];
         point = point->options.items[0].edge->target)
        taken[point->options.items[0].edge->id] = 1;
}

typedef struct {
    const uw_edge *edge;
    uw_position shown;
} candidate;

static int compare_positions(uw_position a, uw_position b) {
    int by_file = a.source == b.source ? 0 : strcmp(a.source->path, b.source->path);
    return by_file ? by_file : (a.offset > b.offset) - (a.offset < b.offset);
}

static int compare_candidates(const void *left, const void *right) {
    const candidate *a = left;
    const candidate *b = right;
    int order = compare_positions(a->shown, b->shown);
    return order ? order : compare_positions(a->edge->node->at, b->edge->node->at);
}

const uw_statement *uw_find_unreached(uw_arena *arena, const uw_model *model, uint8_t *taken, size_t *count) {
    UW_LIST(candidate) candidates = {0};
    UW_EACH (item, model->edges) {
        const uw_edge *edge = *item;
        if (taken[edge->id])
            mark_onwards(edge->inner ? edge->target : uw_edge_action(edge)->body, taken);
        if (!edge->implied && edge->unit->kind != UW_UNIT_CLAIM && edge->unit->kind != UW_UNIT_MONITOR)
            UW_PUSH(arena, candidates, (candidate){edge, uw_position_shown(edge->node->at)});
    }
    if (candidates.count)
        qsort(candidates.items, candidates.count, sizeof *candidates.items, compare_candidates);
    UW_LIST(uw_statement) unreached = {0};
    for (uint32_t first = 0, end = 0; first < candidates.count; first = end) {
        bool reached = false;
        for (; end < candidates.count &&
               compare_candidates(&candidates.items[first], &candidates.items[end]) == 0;
             end++)
            reached |= taken[candidates.items[end].edge->id];
        if (reached)
            continue;
        uw_statement statement = uw_describe_edge(arena, model, candidates.items[first].edge);
        statement.text = candidates.items[first].edge->node->text;
        UW_PUSH(arena, unreached, statement);
    }
    *count = unreached.count;
    return unreached.items;
}
