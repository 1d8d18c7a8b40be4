#include "search/graph.h"

bool uw_sheet_begin_node(uw_budget *budget, uw_sheet *sheet, uint32_t id, uint32_t width) {
    if (!UW_RESERVE(budget, sheet->bytes, sheet->bytes.count + UW_NODE_HEADER))
        return false;
    sheet->node_at = sheet->bytes.count;
    sheet->bytes.count += UW_NODE_HEADER;
    sheet->edges = 0;
    sheet->width = width;
    uw_write_u32(sheet->bytes.items + sheet->node_at, id);
    return true;
}

bool uw_sheet_end_node(uw_sheet *sheet) {
    if (!sheet->edges) {
        sheet->bytes.count = sheet->node_at;
        return true;
    }
    uw_write_u32(sheet->bytes.items + sheet->node_at + 4, sheet->edges << UW_WIDTH_BITS | sheet->width);
    sheet->nodes++;
    sheet->widest = sheet->width > sheet->widest ? sheet->width : sheet->widest;
    return sheet->edges <= UW_MOST_EDGES && sheet->width <= UW_MOST_WIDTH;
}

void uw_sheet_learn_ids(uw_sheet *sheet, const uint32_t *ids) {
    for (size_t i = 0; i < sheet->unknown_count; i++) {
        uint8_t *target = sheet->bytes.items + sheet->unknown[i];
        uw_write_u32(target, ids[uw_read_u32(target)]);
    }
    sheet->unknown_count = 0;
}

bool uw_graph_file(uw_graph *graph, uw_sheet *sheet) {
    if (!sheet->nodes)
        return true;
    pthread_mutex_lock(&graph->lock);
    uint8_t *space = UW_RESERVE(graph->budget, graph->sheets, graph->sheets.count + 1)
                         ? uw_slabs_take(graph->budget, &graph->slabs, sheet->bytes.count)
                         : NULL;
    if (space) {
        graph->sheets.items[graph->sheets.count++] = (uw_filed_sheet){.nodes = space, .count = sheet->nodes};
        graph->nodes += sheet->nodes;
        graph->widest = sheet->widest > graph->widest ? sheet->widest : graph->widest;
    }
    pthread_mutex_unlock(&graph->lock);
    if (space)
        memcpy(space, sheet->bytes.items, sheet->bytes.count);
    sheet->bytes.count = sheet->nodes = 0;
    return space != NULL;
}

void uw_graph_free(uw_graph *graph) {
    uw_slabs_free(graph->budget, &graph->slabs);
    UW_RELEASE(graph->budget, graph->sheets);
}
