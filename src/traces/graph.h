/* graph.h: a reduced graph of runs, built breadth first. Vertex 0 is the start. */
#ifndef UW_GRAPH_H
#define UW_GRAPH_H

#include "traces/task.h"

/* An arc's label is one or more of these. */
typedef struct {
    uint32_t letter;
    uint32_t move; /* the K of `NAME:K` */
} uw_labelled_move;

typedef struct {
    uint32_t to, label;
} uw_arc;

typedef struct {
    uint32_t first_arc, end_arc;
    uint32_t parent, label, depth; /* on a shortest path to it */
    uw_verdict ending;             /* UW_INCOMPLETE if no run ends here */
    uint32_t tag;                  /* tells endings apart */
} uw_vertex;

typedef struct {
    uw_pool *pool;
    uw_byte_set *keys; /* a member for each vertex */
    uw_byte_set *labels;
    UW_BUFFER(uw_vertex) vertices;
    UW_BUFFER(uw_arc) arcs;
    UW_BUFFER(const uw_letter *) letters; /* they lie in the result's arena */
} uw_graph;

uw_graph uw_graph_new(uw_pool *pool, const void *start, size_t size);
/* Adds an arc, and its target if that is new. The arcs of one vertex must be added together. */
uint32_t uw_graph_link(uw_graph *g, uint32_t from, const uw_labelled_move *label, size_t length,
                       const void *key, size_t size);
uint32_t uw_graph_add_letter(uw_graph *g, uw_letter letter, uw_position at);
const uw_labelled_move *uw_graph_label(const uw_graph *g, uint32_t label, size_t *length);
/* Replaces `labels` with those of a shortest path to the vertex. */
void uw_graph_path(const uw_graph *g, uint32_t vertex, uw_indices *labels);
/* By vertex: the arcs on a shortest path to an ending, or UW_NONE. With `proper`, only UW_OK counts. */
uint32_t *uw_graph_distances(const uw_graph *g, bool proper);

/* Without what leads to no ending, with equal vertices merged, and with chains made single arrows. It is put
 * in the result, and written to the files that the options name (automaton.c). */
void uw_publish_automaton(const uw_graph *g);
/* export.c */
void uw_write_dot(uw_text *text, const uw_class_automaton *automaton);
void uw_write_program(uw_text *text, const uw_class_automaton *automaton, const uw_model *model, bool in_c);

#endif
