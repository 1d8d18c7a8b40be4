/* cut.h: one slice in the making: its criteria, the vertices that they need, and the trees that are left. */
#ifndef UW_SLICE_CUT_H
#define UW_SLICE_CUT_H

#include "slice/graph.h"

typedef struct {
    uint32_t vertex;
    const char *reason; /* "it is an assertion" */
} uw_criterion;

/* A node of a slice's tree. */
typedef struct {
    uw_node node;    /* first, so that the tree's pointers lead back to the rest */
    uint32_t origin; /* the spot that it copies or stands in for; or UW_NONE */
    bool stands_in;
} uw_kept_node;

typedef struct {
    /* Given */
    uw_arena *arena;
    const uw_model *model;
    const uw_slice_options *options;
    uw_diagnostics *diagnostics;
    bool for_replay; /* prefer runs that are easy to follow in the original to a tidy text */

    uw_graph *graph;
    UW_LIST(uw_criterion) criteria;
    bool *properties; /* which are printed */

    uw_string_list subjects; /* the criteria, in words */

    bool *needed;          /* by vertex */
    uint32_t *needed_by;   /* by vertex: the index of the need that first led to it; or UW_NONE */
    uint32_t *affected_by; /* likewise, in a forward slice, of the need that it was first found to have */

    const uw_node **bodies; /* by unit; NULL if it is left out, or is part of another's text */
    const char *promise;
    const char *text;
    uw_model *slice; /* `text`, loaded. The caller frees it. */
} uw_cut;

/* An error leaves the arena. The steps are the functions below, in order. */
void uw_make_cut(uw_cut *cut);

/* criteria.c: also builds the graph. */
void uw_find_criteria(uw_cut *cut);
/* Whether the text of a statement, without its parts, touches a line of the main file. */
bool uw_is_on_line(const uw_model *model, const uw_node *node, uint32_t line);
/* The lines of the main file that it touches; none if it is in another file. */
uw_id_range uw_lines_of(const uw_model *model, const uw_node *node);

/* resets.c: adds as criteria the dead stores that keep the slice's states few. */
void uw_add_resets(uw_cut *cut);

/* cut.c */
bool uw_counts_need(const uw_cut *cut, const uw_need *need);

static inline bool uw_keeps(const uw_cut *cut, uint32_t spot, uw_aspect aspect) {
    return cut->needed[uw_vertex(spot, aspect)];
}

/* prune.c */
void uw_prune(uw_cut *cut);

/* ---- Accounts of a finished cut ---- */

/* lines.c */
void uw_list_lines(const uw_cut *cut, uw_slice_result *result);
/* why.c */
void uw_explain_line(const uw_cut *cut, uint32_t line, uw_slice_result *result);
/* Whether a reader would see the vertex as part of a statement or a declaration. */
bool uw_is_shown(const uw_graph *g, uint32_t vertex);
const char *uw_statement_title(uw_arena *arena, const uw_graph *g, uint32_t vertex);
uw_position uw_vertex_position(const uw_graph *g, uint32_t vertex);
const char *uw_need_name(uw_need_kind kind);
/* dot.c */
const char *uw_draw_graph(const uw_cut *cut);

#endif
