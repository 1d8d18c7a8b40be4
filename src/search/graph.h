/* graph.h: the transitions that may lie on an accepted cycle, noted as the search makes them, so that cycles
 * can be sought without running the model again.
 *
 *     node = | state's id: 32 | edges: 22, width: 10 | edge ... |
 *     edge = | target's id: 32 | debts: `width` bytes |
 *
 * A thread writes nodes on a sheet of its own, and hands in the whole sheet. A state with no such transition
 * has no node. */
#ifndef UW_GRAPH_H
#define UW_GRAPH_H

#include "search/store.h"

enum {
    UW_WIDTH_BITS = 10,
    UW_MOST_WIDTH = (1 << UW_WIDTH_BITS) - 1,
    UW_MOST_EDGES = (1 << (32 - UW_WIDTH_BITS)) - 1,
    UW_NODE_HEADER = 8,
    UW_SHEET_NODES = 256
};

typedef struct {
    const uint8_t *edges;
    uint32_t id, count, width;
} uw_graph_node;

static inline uw_graph_node uw_node_at(const uint8_t *at) {
    uint32_t sizes = uw_read_u32(at + 4);
    return (uw_graph_node){at + UW_NODE_HEADER, uw_read_u32(at), sizes >> UW_WIDTH_BITS,
                           sizes & UW_MOST_WIDTH};
}

/* With `count` as the edge, where the next node starts. */
static inline const uint8_t *uw_edge_at(uw_graph_node node, uint32_t edge) {
    return node.edges + (size_t)edge * (4 + node.width);
}

static inline uint32_t uw_edge_target(uw_graph_node node, uint32_t edge) {
    return uw_read_u32(uw_edge_at(node, edge));
}

/* Debts number 32 * `word` and up. */
static inline uint32_t uw_edge_debts(uw_graph_node node, uint32_t edge, uint32_t word) {
    const uint8_t *debts = uw_edge_at(node, edge) + 4;
    uint32_t owed = 0;
    for (uint32_t i = 4 * word; i < node.width && i < 4 * word + 4; i++)
        owed |= (uint32_t)debts[i] << i % 4 * 8;
    return owed;
}

typedef struct {
    const uint8_t *nodes;
    uint32_t count;
    uint32_t live; /* for whoever is seeking cycles */
} uw_filed_sheet;

/* Start with all zeros but for the first two. */
typedef struct {
    uw_budget *budget;
    pthread_mutex_t lock;
    UW_BUFFER(uw_filed_sheet) sheets;
    uw_slabs slabs;
    size_t nodes;
    uint32_t widest;
} uw_graph;

/* An edge's target is a place in a batch until that batch has been stored. All zeros is an empty sheet. */
typedef struct {
    UW_BUFFER(uint8_t) bytes;
    uint32_t nodes, widest;
    size_t node_at; /* the node being written */
    uint32_t edges, width;
    size_t unknown[UW_BATCH]; /* where those targets are */
    size_t unknown_count;
} uw_sheet;

/* Functions that return false or NULL have run out of memory. */
bool uw_sheet_begin_node(uw_budget *budget, uw_sheet *sheet, uint32_t id, uint32_t width);

/* Returns where the edge's debts go. */
static inline uint8_t *uw_sheet_add_edge(uw_budget *budget, uw_sheet *sheet, size_t place_in_batch) {
    size_t at = sheet->bytes.count;
    if (!UW_RESERVE(budget, sheet->bytes, at + 4 + sheet->width))
        return NULL;
    sheet->bytes.count += 4 + sheet->width;
    sheet->edges++;
    sheet->unknown[sheet->unknown_count++] = at;
    uw_write_u32(sheet->bytes.items + at, (uint32_t)place_in_batch);
    return sheet->bytes.items + at + 4;
}

/* False if the node is past the limits above. */
bool uw_sheet_end_node(uw_sheet *sheet);
/* `ids` are those of the batch's states. */
void uw_sheet_learn_ids(uw_sheet *sheet, const uint32_t *ids);
/* Empties the sheet, which must know all its targets, and hold at most UW_SHEET_NODES. */
bool uw_graph_file(uw_graph *graph, uw_sheet *sheet);
void uw_graph_free(uw_graph *graph);

#endif
